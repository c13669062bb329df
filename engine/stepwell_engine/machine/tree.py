"""The rules of a tree: what a settled child does to its relatives, and a command to all members."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol, Self

from msgspec.structs import replace

from stepwell_engine.errors import Conflict
from stepwell_engine.machine import holds, log
from stepwell_engine.machine.advance import apply
from stepwell_engine.machine.events import (
    Admitted,
    Cancel,
    ChildSettled,
    Command,
    DescendantFailed,
    Pause,
    Restart,
    Resume,
    UndoAll,
)
from stepwell_engine.machine.lifecycle import MOVES, timeout_ending
from stepwell_engine.machine.lock_state import is_lacking
from stepwell_engine.machine.state import SETTLED, UNSETTLED, Instance, Status, Transition
from stepwell_engine.machine.undo_state import Ending
from stepwell_schema.values import Json

_CANCELLED = Ending(status="cancelled")
_CHANGES_BETWEEN_RESTS = 600


class Relatives(Protocol):
    """Reads stored instances for a `Tree`. Nobody else changes them until the tree is saved."""

    def instance(self, instance_id: str) -> Instance: ...

    def members(self, top_id: str, statuses: Collection[Status]) -> Sequence[Instance]:
        """Walk down from `top_id` through instances with these statuses, parents first.

        Only the children of current tasks are met, and none that has been set apart.
        """

    def next_in_window(self, room: Mapping[str, int]) -> Sequence[Instance]:
        """Given a number for each parent, return its first so many children behind the window."""

    def children_with_undos(self, parent: Instance) -> Sequence[Instance]:
        """Return the current task's children that have pending undos, and are not set apart."""


class Part(NamedTuple):
    """Some of the unsettled members of a tree, parents first."""

    members: Sequence[Instance]
    below_undoing: Collection[str]
    """The ids of those that have an ancestor which is undoing."""
    any_undos: bool
    """Whether any member of the whole tree has pending undos."""

    @classmethod
    def whole(cls, members: Sequence[Instance]) -> Self:
        undoing, below = {one.id for one in members if one.is_undoing}, set[str]()
        for member in members if undoing else ():
            if member.parent_id in undoing or member.parent_id in below:
                below.add(member.id)
        return cls(members, below, any(one.has_undos for one in members))


class Tree:
    """Decides for several instances at once. A driver saves all its `transitions` together.

    A driver may give `parts`, which yields the unsettled members from a top down, the deepest part
    first. Between two parts it may save the transitions and call `forget`, so that a command on a
    huge tree needs little memory. `rest` is called now and then, so that other work can run.
    """

    def __init__(
        self,
        relatives: Relatives,
        now: datetime,
        parts: Callable[[str], Iterable[Part]] | None = None,
        rest: Callable[[], None] = lambda: None,
    ) -> None:
        self.now = now
        self._rest = rest
        self._relatives = relatives
        self._parts = parts or (lambda top_id: [Part.whole(self.members(top_id, UNSETTLED))])
        self._forgotten_moves = 0
        self._changed: dict[str, Transition] = {}
        self._room: Counter[str] = Counter()
        """How many children each parent's window can admit."""

    @property
    def transitions(self) -> list[Transition]:
        return list(self._changed.values())

    @property
    def moves(self) -> int:
        """Count the instances whose status has changed, the forgotten ones too."""
        moved = sum(one.instance.status != one.before.status for one in self._changed.values())
        return self._forgotten_moves + moved

    def forget(self) -> None:
        """Drop the transitions, which the driver has saved."""
        self._forgotten_moves, self._changed = self.moves, {}

    def paced(self, members: Iterable[Instance]) -> Iterator[Instance]:
        """Yield the members, with a rest now and then. A loop that changes them needs none."""
        for number, member in enumerate(members, 1):
            if number % _CHANGES_BETWEEN_RESTS == 0:
                self._rest()
            yield member

    def current(self, instance: Instance) -> Instance:
        """Return the instance with what has been decided for it so far."""
        return self._changed[instance.id].instance if instance.id in self._changed else instance

    def get(self, instance_id: str) -> Instance:
        changed = self._changed.get(instance_id)
        return changed.instance if changed else self._relatives.instance(instance_id)

    def members(self, top_id: str, statuses: Collection[Status]) -> list[Instance]:
        found = map(self.current, self._relatives.members(top_id, statuses))
        return [member for member in found if member.status in statuses]

    def change(self, instance: Instance) -> Transition:
        if instance.id not in self._changed:
            self._changed[instance.id] = Transition.begin(instance, self.now)
            if len(self._changed) % _CHANGES_BETWEEN_RESTS == 0:
                self._rest()
        return self._changed[instance.id]

    def tell(self, instance: Instance, command: Command) -> Instance:
        return apply(self.change(instance), command).instance

    def log_request(self, top: Instance, event: str, actor: str | None, **meta: Json) -> None:
        """Put an operator's request in the log, before the entries of what it did."""
        entry = log.entry(event, meta=meta | ({"actor": actor} if actor else {}))
        self.change(self.get(top.id)).log.insert(0, entry)

    # After steps

    def follow(self, steps: Sequence[Transition]) -> None:
        """Decide what these steps, which have been saved, do to their relatives."""
        # Winners last, so that those who stop a join's losers find them all counted.
        for step in sorted(steps, key=lambda step: step.instance.status == "completed"):
            if step.undoes_children:
                self._undo_children(self.get(step.instance.id))
            elif step.settles_a_child:
                self._child_settled(step.instance)
        self._admit()

    def _undo_children(self, parent: Instance) -> None:
        transition = self.change(parent)
        parent, begun = transition.instance, 0
        children = self._relatives.children_with_undos(parent)
        for child in children:
            # One whose undo has failed goes on only when a person says so.
            if child.is_undoing and child.hold:
                holds.add(parent, child.hold)
            else:
                self.tell(child, UndoAll(behind_window=begun >= (parent.concurrency or begun + 1)))
                begun += 1
        parent.children, parent.unsettled_children = len(children), begun
        parent.closed |= begun > 0
        if not begun:
            parent.park("collecting", until=self.now)
            parent.step += 1

    def _child_settled(self, child: Instance) -> None:
        """Count a child off its parent, and pass on what follows from the way it ended."""
        arrived = [child]
        while arrived:
            if len(arrived) % _CHANGES_BETWEEN_RESTS == 0:
                self._rest()
            child = self.current(arrived.pop())
            parent = self.get(child.parent_id or "")
            if _is_given_up(parent, child) and not self._give_up(parent, child):
                continue
            if _is_wanted_again(parent, child):
                self.tell(self.get(child.id), Restart(behind_window=False))
                continue
            parent = self.tell(parent, ChildSettled(self.current(child)))
            self._room[parent.id] += parent.concurrency is not None
            if child.status == "failed":
                self._mark_failing(parent, child)
            if parent.joining and parent.joining.kind == "fail_fast" and _raises(child):
                parent.joining = replace(parent.joining, has_raise=True)
            if _decides_join(parent, child):
                arrived += self._stop_others(parent, child)

    def _give_up(self, parent: Instance, child: Instance) -> bool:
        """Undo a child that its parent does without, or set it apart. Say if it stays settled."""
        if child.status == "failed" and child.hold:
            apart = self.change(self.get(child.id)).instance
            apart.apart = True
            if parent.joining and parent.joining.kind == "first":
                # However it is repaired, only the winner's work may stand.
                apart.ending = apart.ending or _CANCELLED
        elif child.has_undos:
            self.tell(self.get(child.id), UndoAll())
            return False
        return True

    def _mark_failing(self, parent: Instance, failed: Instance) -> None:
        above: Instance | None = parent
        while above and above.status in MOVES[DescendantFailed] and passes_failures_up(above):
            self.tell(above, DescendantFailed(failed))
            above = None if above.is_top else self.get(above.parent_id or "")

    def _stop_others(self, parent: Instance, child: Instance) -> list[Instance]:
        """Stop the siblings of the child that has decided a join. Return those that settle now."""
        assert parent.joining, "only a join is decided"
        parent.joining = replace(parent.joining, decided_by=child.position)
        if parent.joining.kind == "first":
            for loser in self.paced(self._relatives.members(parent.id, [parent.status, "failed"])):
                loser = self.current(loser)
                is_counted_off = loser.parent_id == parent.id and loser.status == "failed"
                if is_counted_off and not self._give_up(parent, loser):
                    parent.unsettled_children += 1
                    parent.park("waiting")
            parent.hold = None
        members = self.members(parent.id, UNSETTLED)[1:]
        siblings = {one.id for one in members if one.parent_id == parent.id}
        return self._stop(Part.whole(members), siblings, Cancel(_CANCELLED))

    def admit_children(self, parent: Instance) -> list[Instance]:
        """Let in the children that a repair left behind the window until the parent had its lock.

        Return all who are let in, at any depth.
        """
        self._room[parent.id] = width(parent)
        return self._admit()

    def _admit(self) -> list[Instance]:
        everybody: list[Instance] = []
        # Only after a retry can a child behind the window have children, which are behind it too.
        while room := +self._room:
            waiting = map(self.current, self._relatives.next_in_window(room))
            admitted = [self.tell(one, Admitted()) for one in waiting if one.phase == "window"]
            self._room = Counter({one.id: _opening(one) for one in admitted})
            everybody += admitted
        return everybody

    # Commands

    def pause(self, top: Instance, actor: str | None = None) -> None:
        """Pause the unsettled members that are running or undoing."""
        if not (paused := self._tell_all(top, Pause())):
            raise Conflict("no instance of this tree is running, so there is nothing to pause")
        self.log_request(top, "inst_pause_requested", actor, instances=paused)

    def resume(self, top: Instance, actor: str | None = None) -> None:
        if not (resumed := self._tell_all(top, Resume())):
            raise Conflict("no instance of this tree is paused, so there is nothing to resume")
        if actor:
            self.log_request(top, "inst_resume_requested", actor, instances=resumed)

    def _tell_all(self, top: Instance, command: Command) -> int:
        told = 0
        for part in self._parts(top.id):
            moved = [one for one in part.members if one.status in MOVES[type(command)]]
            told += len([self.tell(member, command) for member in moved])
        return told

    def cancel(self, top: Instance, actor: str | None = None, *, undo: bool = True) -> None:
        """Stop the tree for good. Once it is at rest its undos run, unless `undo` is off."""
        if self.current(top).status in SETTLED:
            return
        self.change(top).instance.closed = True
        for part in self._parts(top.id):
            self._stop(part, {top.id}, Cancel(_CANCELLED, not undo, is_final=True))
            self._admit()
        if (changed := self.moves) or not undo:
            dropped: dict[str, Json] = {} if undo else {"undo": False}
            self.log_request(top, "inst_cancel_requested", actor, instances=changed, **dropped)

    def time_out(self, instance: Instance) -> None:
        """Stop an instance and its descendants, if its definition's timeout has passed."""
        deadline = instance.times_out_at
        is_under_way = instance.status in ("running", "failing") and instance.phase != "window"
        if deadline and deadline <= self.now and is_under_way:
            for part in self._parts(instance.id):
                for settled in self._stop(part, {instance.id}, Cancel(timeout_ending(deadline))):
                    if not settled.is_top:
                        self._child_settled(settled)
                self._admit()

    def _stop(self, part: Part, tops: Collection[str], for_tops: Cancel) -> list[Instance]:
        """Cancel the members from the leaves up, and return the tops that could settle at once."""
        for_tops = dataclasses.replace(for_tops, any_undos=part.any_undos)
        # With no undos to wait for, each member is told to drop its own.
        for_rest = for_tops if for_tops.drops_undos else dataclasses.replace(for_tops, ending=None)
        settled_tops = []
        for member in map(self.current, reversed(part.members)):
            # The work below an instance that is undoing is part of that undoing, and goes on.
            is_below = member.id in part.below_undoing
            stays_behind = member.phase == "window" and self._waits_for_lock_above(member)
            if (is_below or member.is_undoing) and not for_tops.drops_undos:
                if member.status in MOVES[Resume]:
                    self.tell(member, Resume())
                # The siblings that it waited for are being stopped, and will not make room.
                if member.phase == "window" and not (is_below or stays_behind):
                    self._room[member.id] = _opening(self.tell(member, Admitted()))
                continue
            is_top = member.id in tops
            member = self.tell(member, for_tops if is_top else for_rest)
            if member.status in SETTLED and is_top:
                settled_tops.append(member)
            elif member.status in SETTLED:
                self.tell(self.get(member.parent_id or ""), ChildSettled(member))
            elif stays_behind:
                member.park("window")
        return settled_tops

    def _waits_for_lock_above(self, member: Instance) -> bool:
        """Whether what keeps the member behind the window is a lock that an ancestor lacks."""
        while member.phase == "window" and not member.is_top:
            member = self.get(member.parent_id or "")
        return is_lacking(member.lock)


def width(parent: Instance) -> int:
    """Return how many of a parent's unsettled children may be under way at once."""
    return parent.concurrency or parent.unsettled_children


def _opening(parent: Instance) -> int:
    """Return how many children may begin as their parent is let in. None do before its lock."""
    return width(parent) if parent.unsettled_children and not is_lacking(parent.lock) else 0


def passes_failures_up(parent: Instance) -> bool:
    """Whether a child's failure is at once the parent's failure too."""
    return not parent.is_undoing and (parent.joining is None or parent.joining.kind == "fail_fast")


def _is_given_up(parent: Instance, child: Instance) -> bool:
    """Whether the parent will go on without this child's work."""
    join = parent.joining
    if join is None or parent.status == "cancelling":
        return False
    if join.kind == "settled":
        return child.status == "failed"
    return join.kind == "first" and join.decided_by is not None


def _is_wanted_again(parent: Instance, child: Instance) -> bool:
    """Whether a repair took a join's stop back while this child still had undos to run."""
    join = parent.joining
    if join is None or join.decided_by is not None or parent.status == "cancelling":
        return False
    return child.status == "cancelled" and not child.acted


def _raises(child: Instance) -> bool:
    """Whether the child has raised, or will once an undo that failed has been mended."""
    return (child.ending or child).status == "raised"


def _decides_join(parent: Instance, child: Instance) -> bool:
    join = parent.joining
    if join is None or join.decided_by is not None or parent.status == "cancelling":
        return False
    if join.kind == "fail_fast":
        return child.status in ("failed", "raised")
    return join.kind == "first" and child.status == "completed"
