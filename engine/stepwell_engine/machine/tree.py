"""The rules of a tree: what a settled child does to its relatives, and a command to all members.

A driver locks the instances that it passes in, and saves the transitions that come back together.
A command's `members` begin with the root, and list parents before their children.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TypeAlias

from stepwell_engine.errors import Conflict
from stepwell_engine.machine import log
from stepwell_engine.machine.advance import apply
from stepwell_engine.machine.events import (
    Admitted,
    Cancel,
    ChildSettled,
    Command,
    DescendantFailed,
    Pause,
    Resume,
    Retry,
)
from stepwell_engine.machine.lifecycle import MOVES
from stepwell_engine.machine.state import Instance, Transition
from stepwell_schema.definition import Definition
from stepwell_schema.values import Json, dumps

NextInWindow: TypeAlias = Callable[[Mapping[str, int]], Sequence[Instance]]
"""Given a number for each parent, returns its first so many children in the phase `window`."""


class NeedsForce(Conflict):
    """A retry would run an `only_once` task again."""


# Children


def tell_relatives(
    settled: Sequence[Instance],
    ancestors: Mapping[str, Instance],
    next_in_window: NextInWindow,
    now: datetime,
) -> list[Transition]:
    """Count settled children off their parents, pass failures up, and admit waiting siblings.

    `ancestors` holds each child's parent, and above a failed child all that are not yet `failing`.
    """
    changed: dict[str, Transition] = {}

    def current(instance: Instance) -> Instance:
        return changed[instance.id].instance if instance.id in changed else instance

    def tell(instance: Instance, command: Command) -> Instance:
        transition = changed.get(instance.id) or Transition.begin(instance, now)
        changed[instance.id] = apply(transition, command)
        return transition.instance

    room: Counter[str] = Counter()
    for child in settled:
        parent = ancestors[child.parent_id or ""]
        if tell(parent, ChildSettled()).concurrency:
            room[parent.id] += 1
        above = parent if child.status == "failed" else None
        while above and (status := current(above).status) != "failing":
            if status in MOVES[DescendantFailed]:
                tell(above, DescendantFailed(child))
            above = ancestors.get(above.parent_id or "")

    # Only after a retry can a child behind the window have children, which are behind it too.
    while room:
        admitted = [tell(child, Admitted()) for child in next_in_window(room)]
        room = Counter({one.id: _width(one) for one in admitted if one.unsettled_children})
    return list(changed.values())


def _width(parent: Instance) -> int:
    """How many of its unsettled children may be under way at once."""
    return parent.concurrency or parent.unsettled_children


# Commands


def pause(members: Sequence[Instance], now: datetime) -> list[Transition]:
    """Pause the unsettled members that are running."""
    paused = _apply_to_all(members, Pause(), now)
    if not paused:
        raise Conflict("no instance of this tree is running")
    return _logged(members[0], paused, "inst_pause_requested", instances=len(paused))


def resume(members: Sequence[Instance], now: datetime) -> list[Transition]:
    """Resume the unsettled members that are paused."""
    resumed = _apply_to_all(members, Resume(), now)
    if not resumed:
        raise Conflict("no instance of this tree is paused")
    return resumed


def cancel(members: Sequence[Instance], now: datetime) -> list[Transition]:
    """Cancel the unsettled members. An action in flight holds up its instance and the ancestors."""
    busy_children: Counter[str | None] = Counter()
    for member in reversed(members):
        if member.in_flight or busy_children[member.id]:
            busy_children[member.parent_id] += 1
    transitions = [
        apply(Transition.begin(member, now), Cancel(busy_children[member.id])) for member in members
    ]
    if changed := sum(one.instance.status != one.before.status for one in transitions):
        return _logged(members[0], transitions, "inst_cancel_requested", instances=changed)
    return []


def retry(failed: Sequence[Instance], now: datetime, *, force: bool) -> list[Transition]:
    """Reopen the failed members. Those that a window has no room for wait behind it."""
    require_retryable(failed)
    children = Counter(member.parent_id for member in failed)
    room: dict[str | None, int] = {None: 1}
    transitions = []
    for member in sorted(failed, key=lambda member: (member.depth, member.position)):
        room[member.parent_id] -= 1
        command = Retry(children[member.id], behind_window=room[member.parent_id] < 0)
        transitions.append(apply(Transition.begin(member, now), command))
        room[member.id] = 0 if command.behind_window else _width(transitions[-1].instance)
    return _logged(failed[0], transitions, "inst_retried", force=force)


def require_retryable(failed: Sequence[Instance]) -> None:
    if not failed:
        raise Conflict("only a failed instance can be retried")
    if failed[0].closed:
        raise Conflict("the instance was cancelled, or is being deleted, and that is final")


def require_nothing_repeated(
    failed: Sequence[Instance], definition_of: Callable[[Instance], Definition | None]
) -> None:
    """Raise `NeedsForce` if a retry would run an `only_once` task that may have taken effect."""
    parents = {member.parent_id for member in failed}
    for member in failed:
        if member.id in parents or member.repeatable:
            continue
        if (definition := definition_of(member)) and definition.tasks[member.task].only_once:
            raise NeedsForce(
                f"task {dumps(member.task)} of instance {member.id} is only_once, and may have "
                "taken effect; to run it again all the same, retry with force"
            )


def _apply_to_all(members: Sequence[Instance], command: Command, now: datetime) -> list[Transition]:
    statuses = MOVES[type(command)]
    return [apply(Transition.begin(one, now), command) for one in members if one.status in statuses]


def _logged(
    root: Instance, transitions: list[Transition], event: str, **meta: Json
) -> list[Transition]:
    """Put the request in the root's log, even if the command changes only its descendants."""
    if transitions[0].instance.id != root.id:
        transitions.insert(0, Transition.begin(root, transitions[0].now))
    transitions[0].log.insert(0, log.entry(event, meta=meta))
    return transitions
