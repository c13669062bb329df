"""How side runs follow their owners: when one begins, and when a wait's reminders rest or stop.

A driver saves its transitions, and in the same transaction calls `follow` with those that
`concerns` picks. So this sees every way in which a wait or an instance can end.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias
from uuid import UUID, uuid5

from msgspec.structs import replace

from stepwell_engine.machine import slots
from stepwell_engine.machine.events import Pause, Resume
from stepwell_engine.machine.lifecycle import MOVES
from stepwell_engine.machine.side_runs import (
    finish,
    for_owner,
    is_on_end_due,
    new_side_run,
    reminders_id,
)
from stepwell_engine.machine.state import (
    SETTLED,
    UNSETTLED,
    Instance,
    Transition,
)
from stepwell_engine.machine.tree import Tree
from stepwell_engine.machine.undo_state import Join
from stepwell_schema.values import Json

OwingBelow: TypeAlias = Callable[[Instance], Sequence[Instance]]
"""Returns the settled descendants that owe their `on_end`, without those that were set apart."""


def concerns(transition: Transition) -> bool:
    """Whether the transition begins, moves or stops a side run."""
    before, after = transition.before, transition.instance
    if not (after.waits or after.on_end or after.owes_below):
        return False
    return (
        _reminders_of(before) != _reminders_of(after)
        or is_on_end_due(after)
        or _frees_descendants(transition)
    )


def to_read(transitions: Iterable[Transition]) -> Iterator[str]:
    """Yield the ids that `follow` will ask its tree for, so that they can be read together."""
    for transition in transitions:
        if run_id := _moved_reminders(transition):
            yield run_id
        if is_on_end_due(transition.instance) or _frees_descendants(transition):
            yield transition.instance.id


def follow(tree: Tree, transitions: Sequence[Transition], owing_below: OwingBelow) -> None:
    """Decide what these transitions, which have been saved, mean for side runs."""
    for transition in transitions:
        if run_id := _moved_reminders(transition):
            _move_reminders(tree, tree.get(run_id), transition)
        if is_on_end_due(transition.instance) or _frees_descendants(transition):
            # As it is now, since its parent may have opened it again meanwhile.
            instance = tree.get(transition.instance.id)
            if is_on_end_due(instance):
                _begin_on_end(tree, instance)
            below = owing_below(instance) if _frees_descendants(transition) else ()
            for one in map(tree.current, below):
                if is_on_end_due(one, is_held=_is_settled_top(instance)):
                    _begin_on_end(tree, one)


# Reminders


def _reminders_of(owner: Instance) -> tuple[int, bool] | None:
    """Return the number of the wait that is to have reminders, and whether they rest."""
    wait = owner.wait
    if wait and wait.notifies and owner.status in ("running", "pausing", "paused"):
        return wait.number, owner.status != "running"
    return None


def _moved_reminders(transition: Transition) -> str | None:
    """Return the id of the side run that the transition pauses, resumes or stops."""
    before = _reminders_of(transition.before)
    if before is None or before == _reminders_of(transition.instance):
        return None
    return reminders_id(transition.before, before[0])


def _move_reminders(tree: Tree, run: Instance, cause: Transition) -> None:
    assert run.side, "only a side run has that id"
    if run.status in SETTLED or run.side.is_stopped:
        return
    change, wanted = tree.change(run), _reminders_of(cause.instance)
    if wanted and wanted[0] == cause.before.waits:
        command = Pause() if wanted[1] else Resume()
        for member in tree.members(run.id, UNSETTLED) if run.unsettled_children else [run]:
            if member.status in MOVES[type(command)]:
                tree.tell(member, command)
    else:
        change.instance.side = replace(run.side, is_stopped=True)
        _stop(tree, change)
    change.log = for_owner(change.log)


def _stop(tree: Tree, change: Transition) -> None:
    run = change.instance
    run.status = "running"
    if run.unsettled_children:
        # As when a join is decided, the child is undone, or else set apart for a person.
        run.joining = Join("settled", decided_by=0)
        for child in tree.members(run.id, UNSETTLED)[1:2]:
            tree.cancel(child)
            tree.follow([tree.change(child)])
    elif not run.in_flight:
        finish(change, "cancelled")


# `on_end`


def _is_settled_top(instance: Instance) -> bool:
    return instance.is_top and instance.status in SETTLED


def _frees_descendants(transition: Transition) -> bool:
    """Whether it holds or drops the undos that some descendant's `on_end` may be waiting for."""
    before, after = transition.before, transition.instance
    if not after.owes_below:
        return False
    drops = transition.drops_children_from is not None
    return drops or (_is_settled_top(after) and not _is_settled_top(before))


def _begin_on_end(tree: Tree, instance: Instance) -> None:
    change, on_end = tree.change(instance), instance.on_end
    assert on_end, "the instance owes it"
    change.instance.on_end = replace(on_end, is_owed=False, told_failed_undo=instance.is_undoing)
    has_output = instance.status == "completed"
    told: Json = {
        "status": instance.status,
        "error_code": instance.error_code,
        "error": instance.error,
    }
    change.side_run = new_side_run(
        instance,
        # Each repair raises the step, so each ending has an id of its own.
        str(uuid5(UUID(instance.id), f"on_end {instance.step}")),
        tree.now,
        task="on_end",
        pool=on_end.pool,
        copies=[slot for slot in on_end.reads if has_output or slot != slots.OUTPUT],
        values={slots.ENDING: told},
    )
