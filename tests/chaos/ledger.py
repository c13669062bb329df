"""The bank's books of effects and their undos, and the trouble that it makes on purpose."""

import itertools
import random
import threading
from collections import defaultdict
from dataclasses import dataclass, field

from tests.support.remote import Reply

ONLY_ONCE = ("seal", "pay")
"""The tasks of `sagas.yaml` that are `only_once`. So is the undo of `pay`; `seal` has none."""
RENAMED = {"open": "begin"}
"""From the task ids of `careful` to those of its version 2. Only a root's tasks can be renamed."""

_HANG_UP = Reply(disconnect=True)
_DO_TROUBLE = {None: 88, "hangs up after": 6, "hangs up before": 3, "busy": 3}
_UNDO_TROUBLE = {None: 82, "hangs up after": 6, "hangs up before": 3, "busy": 3, "refuses": 6}


@dataclass(kw_only=True)
class Effect:
    """Its times are places in the order of all that happened at the bank."""

    ticket: str
    order: str
    instance: str
    task: str
    lap: int = 0
    winner: int = -1
    """The child that won the instance's `join: first`, as the call said."""
    made_at: int
    undo_asked_at: int | None = None
    undone_at: int | None = None
    undo_versions: list = field(default_factory=list)
    """For each arrival of its undo, the version of the definition that wrote it."""
    undo_trouble: str | None = None
    forced: bool = False
    """An operator had its refused `only_once` undo sent again."""
    by_hand: bool = False

    def __str__(self):
        return f"{self.task} {self.lap} of {self.instance} ({self.order})"

    @property
    def is_refused(self):
        return self.undo_trouble == "refuses" and bool(self.undo_versions) and not self.undone_at


class Ledger:
    """A call with a known `task.key` has no second effect, and neither has a second undo."""

    def __init__(self, seed):
        self.effects = {}
        """By ticket, oldest first."""
        self.arrivals = defaultdict(list)
        """By `task.key`, the task of each `/do`, even one that had no effect."""
        self.unknown_tickets = []
        self.refused = set()
        """The orders that the bank gave a reason to fail."""
        self.mended = set()
        """The orders that `/check` now accepts."""
        self._seed = seed
        self._by_instance = defaultdict(list)
        self._closed = set()
        self._clock = itertools.count(1)
        self._lock = threading.Lock()

    def now(self):
        return next(self._clock)

    def answer(self, path, body):
        """Return None if the path is not the ledger's."""
        act = {"/do": self._do, "/undo": self._undo, "/check": self._check}.get(path)
        with self._lock:
            return act and act(body)

    def _do(self, body):
        ticket, task, dice = body["key"], first_name(body["task"]), self._dice(body)
        self.arrivals[ticket].append(task)
        trouble = _pick(dice, _DO_TROUBLE) if len(self.arrivals[ticket]) == 1 else None
        if trouble in ("busy", "hangs up before"):
            return Reply(status=503) if trouble == "busy" else _HANG_UP
        if ticket not in self.effects:
            if (body["instance"], task, body["lap"]) in self._closed:
                return Reply(status=410)
            effect = self.effects[ticket] = Effect(
                ticket=ticket,
                task=task,
                made_at=self.now(),
                undo_trouble=_pick(dice, _UNDO_TROUBLE),
                **{name: body[name] for name in ("order", "instance", "lap", "winner")},
            )
            self._by_instance[effect.instance].append(effect)
        return _HANG_UP if trouble else Reply(json={"ticket": ticket})

    def _undo(self, body):
        if not (effect := self.effects.get(body["ticket"])):
            self.unknown_tickets.append(body["ticket"])
            return Reply(status=404)
        effect.undo_asked_at = effect.undo_asked_at or self.now()
        effect.undo_versions.append(body["version"])
        if effect.is_refused:
            return Reply(status=400)
        trouble = effect.undo_trouble if len(effect.undo_versions) == 1 else None
        if trouble in ("busy", "hangs up before"):
            return Reply(status=503) if trouble == "busy" else _HANG_UP
        effect.undone_at = effect.undone_at or self.now()
        return _HANG_UP if trouble else Reply()

    def _check(self, body):
        is_leg = body["part"] >= 0
        odds = {200: 80, 400: 12, 402: 8} if is_leg else {200: 55, 400: 30, 402: 15}
        status = 200 if body["order"] in self.mended else _pick(self._dice(body), odds)
        if status != 200:
            self.refused.add(body["order"])
        return Reply(status=status)

    def _dice(self, body):
        place = [body["order"], body["part"], first_name(body["task"]), body["lap"]]
        return random.Random(f"{self._seed} {place}")

    # What an operator asks of the bank

    def effects_of(self, instance):
        with self._lock:
            return list(self._by_instance[instance])

    def close(self, order, instance, task, lap):
        """Return the task's standing effect. If it has none, refuse a call still on its way."""
        place = first_name(task), lap
        with self._lock:
            for effect in reversed(self._by_instance[instance]):
                if (effect.task, effect.lap) == place and not effect.undone_at:
                    return effect
            self._closed.add((instance, *place))
            self.refused.add(order)
            return None

    def undo_by_hand(self, effect):
        with self._lock:
            effect.by_hand = True
            effect.undo_asked_at = effect.undo_asked_at or self.now()
            effect.undone_at = effect.undone_at or self.now()


def second_version_of(process):
    """Return the options of an upgrade."""
    return {"version": 2, "tasks": RENAMED if process == "careful" else None}


def first_name(task):
    """Return the id that a task has in version 1."""
    return next((old for old, new in RENAMED.items() if new == task), task)


def _pick(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]
