"""A run that stops wherever something could go several ways, and can be copied to try each."""

import heapq
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from datetime import timedelta
from typing import Literal, NamedTuple, Self, TypeAlias

from stepwell_engine.exploring.choices import Choice, Choices, Written, choice_of
from stepwell_engine.exploring.findings import Fault
from stepwell_engine.exploring.keys import Keys, place_of
from stepwell_engine.exploring.stand_ins import is_stand_in
from stepwell_engine.exploring.watching import Subject, Watched
from stepwell_engine.exporting.writing import duration_text
from stepwell_engine.machine import http
from stepwell_engine.machine.actions.joins import members
from stepwell_engine.machine.outcomes import Observed
from stepwell_engine.machine.state import SETTLED, Call, Transition
from stepwell_engine.machine.step import MAX_TASKS_PER_STEP
from stepwell_engine.machine.tree import Tree
from stepwell_engine.offline.agenda import Due
from stepwell_engine.offline.memory import Node
from stepwell_engine.offline.outcomes import Outcome
from stepwell_engine.offline.scenario import Scenario
from stepwell_schema.definition import Child, ChildList, ChildMap, Task
from stepwell_schema.schemas import Schema
from stepwell_schema.values import Json, dumps

MAX_INSTANCES = 500
MAX_VALUE_BYTES = 256 * 1024
"""Of the values that one step writes, and of a request."""
FAULTY_CHILDREN = 2

_STEPS_AT_ONCE = 200
_IDLE_STEPS = 20
"""After so many steps with no wait or call, each state is compared with those before it."""
_WAITS = ("delay", "external", "backoff", "rate_limit")
_MS = timedelta(milliseconds=1)

Move: TypeAlias = Choice | Literal["go on", "cancel"]
Pause: TypeAlias = Literal["attempt", "wait", "long", "ended", "endless", "stuck"]
"""Why a run has stopped. `long` is only to give other runs a turn."""


class TooLarge(Exception):
    """The run is beyond what the search holds. The text says how."""


class Made(NamedTuple):
    """One outcome that a run was given, and those before it."""

    name: tuple[str, str]
    written: Written
    before: "Made | None"


class Key(NamedTuple):
    places: Hashable
    """Where the instances stand, whatever their values."""
    whole: Hashable
    burdens: frozenset[Hashable]
    """Pending undos and standing effects. Each acts alone, so combinations need no search."""


class World(Watched):
    def __init__(
        self, subject: Subject, scenario: Scenario, start: Written, choices: Choices, keys: Keys
    ) -> None:
        self.start = start
        """The test's fields with which it began."""
        self.made: Made | None = None
        self.cancelled_at: timedelta | None = None
        self.pause: Pause = "long"
        self.length = self.faults = 0
        """How many moves it has been given, and how many of them were faults."""
        self.work = 0
        """In steps, since it was copied."""
        self.loop: list[tuple[str, str]] = []
        self._choices, self._keys = choices, keys
        config = start.get("config")
        named = config.items() if isinstance(config, dict) else ()
        self._config = dumps([{name.rpartition(".")[2]: one} for name, one in named])
        self._asking: tuple[str, Call | None] | None = None
        self._given: Outcome | None = None
        self._latest: dict[str, Choice] = {}
        self._may_cancel = False
        self._was_late = False
        self._waited = timedelta()
        self._idle = 0
        self._idle_keys: frozenset[Hashable] = frozenset()
        self._entered: set[tuple[str, str]] = set()
        super().__init__(subject, scenario)
        self._requests = {}

    def fork(self) -> Self:
        twin = copy(self)
        twin._memory = self._memory.copy(twin._wake, shares=self._is_past)
        twin._root = twin._memory.nodes[self._root.instance.id]
        twin._agenda = [*self._agenda]
        twin._rate_limits = self._rate_limits.copy(twin._memory, twin._plan_sleepers_call)
        twin._undone, twin._entered, twin.spotted = [], {*self._entered}, {}
        twin.work = len(self._memory.nodes) // 10
        return twin

    def _is_past(self, node: Node) -> bool:
        """Whether the instance has ended, and nothing can change it or read it any more."""
        one = node.instance
        return self._is_left_behind(node) and not (
            one.has_undos or one.owes_below or (one.on_end and one.on_end.is_owed)
        )

    def _is_left_behind(self, node: Node) -> bool:
        one = node.instance
        if one.status not in SETTLED or one.parent_id is None:
            return False
        parent = self._memory.instance(one.parent_id)
        is_awaited = parent.spawn_step == one.parent_step and parent.status not in SETTLED
        return bool(one.side) or not is_awaited

    # Going on

    def make(self, move: Move) -> None:
        """Make a move, and run until the next pause."""
        if move == "cancel":
            self.length, self.faults = self.length + 1, self.faults + 1
            self.cancelled_at = self._elapsed_ms()
            self._now = self._scenario.now + self.cancelled_at
            tree = Tree(self._memory, self._now)
            tree.cancel(self._root.instance)
            self._save(tree)
        elif move != "go on":
            self.length, self.faults = self.length + 1, self.faults + move.is_fault
            self._may_cancel |= not self._asker.only_reminds
            self._give(move)
        elif self.pause == "wait":
            self._may_cancel = False
        self.pause = self._run_to_pause()
        if self.pause == "ended":
            self.judge_ending()

    def _run_to_pause(self) -> Pause:
        limit = self.work + _STEPS_AT_ONCE
        while True:
            if self._asking:
                if (repeated := self._repeated_choice()) is None:
                    return "attempt"
                self._give(repeated)
            while self._agenda and self._is_stale(self._agenda[0]):
                heapq.heappop(self._agenda)
            if self._has_nothing_due():
                return "ended" if self._root.instance.status in SETTLED else "stuck"
            if self._can_be_cancelled():
                return "wait"
            if self.work >= limit or self.subject.is_late:
                return "long"
            if self._take_step():
                return "endless"

    def _take_step(self) -> bool:
        """Do the next thing that is due. Say whether that has closed an endless loop."""
        due, tasks = self._agenda[0], self._tasks
        node = self._memory.nodes[due.node_id]
        if node.instance.phase in ("delay", "external") and due.method == "_claim_and_step":
            self._waited += due.at - self._now
        self._run_next()
        node.path.clear()
        entered, self._tasks = self._tasks - tasks, 0
        self.work += 1 + entered // 10
        self._idle += _IDLE_STEPS if entered >= MAX_TASKS_PER_STEP else 1
        if self._idle < _IDLE_STEPS:
            self._entered = set()
            return False
        self.work += len(self._memory.nodes) // 5
        if (key := self.key().whole) not in self._idle_keys:
            self._entered = self._entered if self._idle_keys else set()
            self._idle_keys |= {key}
            return False
        return self._spot_loop()

    def _spot_loop(self) -> bool:
        if "now" in self._deciding():
            raise TooLarge("a loop with no wait reads `now`, which stands still offline")
        self.loop = [
            (definition.name, task)
            for definition in self.subject.family
            for task in definition.tasks
            if (definition.name, task) in self._entered
        ]
        if self.loop:
            self._spot(Fault("endless", *self.loop[0]))
        return bool(self.loop)

    def _is_stale(self, due: Due) -> bool:
        """Whether it would do nothing."""
        instance = self._memory.instance(due.node_id)
        if due.method == "_claim_and_step":
            return instance.step != due.arguments[0] or instance.status in SETTLED
        return due.method == "_time_out" and instance.status not in ("running", "failing")

    def _can_be_cancelled(self) -> bool:
        """Whether time is about to pass at a wait or call where no cancel has been tried."""
        is_new = self._may_cancel and self.cancelled_at is None
        is_running = is_new and self._root.instance.status in ("running", "failing")
        return is_running and self._agenda[0].at > self._scenario.now + self._elapsed_ms()

    def _elapsed_ms(self) -> timedelta:
        return -((self._scenario.now - self._now) // _MS) * _MS

    def _note(self, node: Node, task: Task, what: Observed) -> None:
        super()._note(node, task, what)
        if what is None:
            self._entered.add((node.instance.process, task.id))

    def _commit(self, node: Node, transition: Transition) -> None:
        if len(self._memory.nodes) + len(transition.spawn) > MAX_INSTANCES:
            raise TooLarge(f"a run has over {MAX_INSTANCES} instances")
        texts = [*transition.values.values(), *(one.input for one in transition.spawn)]
        self._count_size(sum(map(len, texts)))
        scopes = sum(len(one.scope or "") for one in transition.new_undos.values())
        self.work += scopes // 1000 + len(node.undos) // 20 + len(node.values) // 50
        instance = transition.instance
        if instance.phase in _WAITS:
            self._idle, self._idle_keys = 0, frozenset()
            self._may_cancel |= instance.retry_count <= 1 and not node.only_reminds
        super()._commit(node, transition)

    def _count_size(self, size: int) -> None:
        """Charge the budget for text that this state keeps in memory."""
        if size > MAX_VALUE_BYTES:
            raise TooLarge(f"a step writes or sends over {MAX_VALUE_BYTES // 1024} KiB of values")
        self.work += size // 1000

    # Attempts

    def _call(self, node: Node, call: Call) -> None:
        if isinstance(request := call.request, http.Request):
            parts = (request.url, request.body or "", *request.headers.values())
            self._count_size(sum(map(len, parts)))
        else:
            self._count_size(len(dumps(request.message)))
        self._asking = node.instance.id, call
        self._idle, self._idle_keys = 0, frozenset()

    def _await_answer(self, node: Node) -> None:
        self._asking = node.instance.id, None

    def _attempt(self, node: Node, body: Json, sent: http.Request | None = None) -> Outcome | None:
        self._cover_side_task(node.instance)
        return self._given

    @property
    def _asker(self) -> Node:
        assert self._asking, "the run has stopped at an attempt"
        return self._memory.nodes[self._asking[0]]

    def _task_of(self, node: Node) -> Task:
        return self._definition_of(node.instance).all_tasks[node.instance.task]

    def _give(self, choice: Choice) -> None:
        assert self._asking, "the run has stopped at an attempt"
        node, call = self._asker, self._asking[1]
        self._asking, self._given = None, choice.outcome
        self._latest = self._latest | {node.instance.id: choice}
        self.made = Made((node.instance.process, node.instance.task), choice.written, self.made)
        self._was_late |= choice.is_late
        if call:
            super()._call(node, call)
        else:
            super()._await_answer(node)

    def _repeated_choice(self) -> Choice | None:
        """From a second retry or reminder on, each attempt turns out as the one before it did."""
        one = self._asker.instance
        is_repeat = one.retry_count > 1 and "attempt" not in self.subject.clues.deciding
        is_repeat |= bool(one.side and one.side.count > 1)
        return self._latest.get(one.id) if is_repeat else None

    def moves(self) -> Sequence[Move]:
        """Return what can happen next, with the faults last."""
        if self.pause == "attempt":
            return self._outcomes(self._asker)
        if self.pause == "wait":
            return ["go on", "cancel"]
        return ["go on"] if self.pause == "long" else []

    def _outcomes(self, node: Node) -> Sequence[Choice]:
        one, task = node.instance, self._task_of(node)
        listed = self._choices.of(one.process, task, self._wanted_of(node))
        if any(map(self._is_later_in_list, (node, *self.above(node)))):
            return [choice for choice in listed if not choice.is_fault]
        if task.side and one.retry_count and not self._choices.is_first_retry(one.process, task):
            return listed[:1]
        is_plain_retry = one.retry_count and not one.hold and one.id in self._latest
        if is_plain_retry and "attempt" not in self.subject.clues.deciding:
            # Any other outcome leads where it would have led at the first attempt.
            return [*listed[:1], self._latest[one.id]]
        return [*listed, *timed] if (timed := [*self._timed(node, task, listed)]) else listed

    def _is_later_in_list(self, node: Node) -> bool:
        """Whether it is past the first two children of a list, which meet the faults for all."""
        if (node.instance.position or 0) < FAULTY_CHILDREN:
            return False
        parent = self._memory.nodes[node.instance.parent_id or ""]
        return isinstance(self._task_of(parent).action, ChildList)

    def _wanted_of(self, node: Node) -> tuple[str, Schema] | None:
        """Return the name and the schema under which the parent reads a stand-in's output."""
        if not is_stand_in(self._definition_of(node.instance)):
            return None
        task, position = self._task_of(next(self.above(node))), node.instance.position or 0
        assert isinstance(task.action, Child | ChildMap | ChildList), "it has children"
        key, _, schema, _ = members(task.action, position + 1)[position]
        return (key if isinstance(key, str) else task.id, schema) if schema else None

    def _timed(self, node: Node, task: Task, listed: Sequence[Choice]) -> Iterator[Choice]:
        """Yield outcomes that come late: after a sibling's, or after a definition's timeout."""
        for span in self._telling_delays(node):
            for choice in (one for one in listed if "after" in one.written):
                written = choice.written | {"after": duration_text(span)}
                if late := choice_of(written, task, is_fault=True):
                    yield late._replace(is_late=True)

    def _telling_delays(self, node: Node) -> Iterator[timedelta]:
        if self._was_late or node.side_run or node.instance.retry_count:
            return
        call, wait = self._asking and self._asking[1], node.instance.wait
        most = timedelta.max
        if call and isinstance(call.request, http.Request):
            most = timedelta(milliseconds=call.request.timeout_ms)
        elif wait and wait.deadline:
            most = wait.deadline - self._now
        line = [one.instance for one in (node, *self.above(node))]
        if any(one.is_undoing for one in line):
            return
        deadlines = [one.times_out_at for one in line if one.times_out_at]
        for deadline in sorted({one for one in deadlines if one > self._now}):
            if (span := deadline - self._now + timedelta(seconds=1)) < most:
                yield span
        if any(one.unsettled_children > 1 for one in line):
            others = [due.at for due in self._agenda if due.method != "_time_out"]
            span = min(max([self._now, *others]) - self._now + timedelta(seconds=10), most / 2)
            if span > 2 * _MS:
                yield span

    # Comparing

    def _deciding(self) -> frozenset[str]:
        clues = self.subject.clues
        names = clues.at_end
        for one in (node.instance for node in self._memory.nodes.values()):
            if one.status not in SETTLED and not one.is_undoing:
                more = clues.deciding_from(one.process, one.task, one.spawn_step is not None)
                names = more if more >= names else names | more
        return names

    def key(self) -> Key:
        names, keys, nodes = self._deciding(), self._keys, self._memory.nodes.values()
        present = [node for node in nodes if not self._is_left_behind(node)]
        numbers = {node.instance.id: number for number, node in enumerate(present)}
        burdens: set[Hashable] = {
            (one.process, one.task, len(one.covered_by)) for one in self.standing
        }
        for node in nodes:
            burdens.update(keys.of_undos(node, self.subject.clues.at_end))
        agenda = {
            (numbers.get(due.node_id), due.method, due.at > self._now, self._awaited(due)): None
            for due in sorted(self._agenda)
            if not self._is_stale(due)
        }
        is_timed = "now" in names or any(node.instance.times_out_at for node in present)
        asker = self._asking and numbers[self._asking[0]]
        places = (*map(place_of, present), asker, self.cancelled_at is None)
        whole = (
            places,
            *(keys.of_node(node, names) for node in present),
            tuple(agenda),
            tuple((numbers[id], task) for id, task in self.doubts.items() if id in numbers),
            tuple(self._retried(present)),
            frozenset((+self.effects).items()) if self.effects else None,
            keys.of_text(self._config, "config", names),
            is_timed and (self._waited // timedelta(seconds=1), self._scenario.now),
            "scheduled_at" in names and self._scenario.root.scheduled_at,
        )
        return Key(places, whole, frozenset(burdens))

    def _awaited(self, due: Due) -> tuple[str, bool] | None:
        """Identify the outcome that is on its way, if this is one."""
        if due.method not in ("_step", "_answer"):
            return None
        choice = self._latest[due.node_id]
        return choice.identity, choice.is_late

    def _retried(self, nodes: Sequence[Node]) -> Iterator[str]:
        """Identify each outcome that is going to repeat."""
        for one in (node.instance for node in nodes):
            is_repeating = one.retry_count > 1 or (one.side and one.side.count)
            if is_repeating and one.status not in SETTLED and one.id in self._latest:
                yield self._latest[one.id].identity
