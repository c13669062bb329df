"""Side runs: the rows that run a `notify` or an `on_end` for their owner, and when one is owed."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal
from uuid import UUID, uuid5

from msgspec.structs import replace

from stepwell_engine.errors import Conflict
from stepwell_engine.machine import ending, slots, undo_stack
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.side_state import SideRun
from stepwell_engine.machine.state import (
    SETTLED,
    Change,
    Instance,
    NewSideRun,
)
from stepwell_schema.values import Json, dumps


def new_side_run(
    owner: Instance,
    run_id: str,
    now: datetime,
    *,
    task: str,
    pool: str,
    copies: Iterable[str],
    values: dict[str, Json],
    deadline: datetime | None = None,
) -> NewSideRun:
    instance = Instance(
        id=run_id,
        process=owner.process,
        version=owner.version,
        created_at=now,
        scheduled_at=owner.scheduled_at,
        priority=owner.priority,
        root_id=owner.root_id,
        root_process=owner.root_process,
        # With no `parent_step` it belongs to no spawn, so no walk of a tree meets it.
        parent_id=owner.id,
        depth=owner.depth + 1,
        task=task,
        pool=pool,
        side=SideRun(started_at=owner.created_at, deadline=deadline),
        # A step 0 would be logged as the start of an instance.
        step=1,
        due_at=now,
    )
    texts = {slot: dumps(value) for slot, value in values.items()}
    return NewSideRun(instance, (*copies, slots.MARKS, slots.ECHOES), texts)


def reminders_id(owner: Instance, wait: int) -> str:
    return str(uuid5(UUID(owner.id), f"notify {wait}"))


def finish(change: Change, status: Literal["completed", "cancelled"]) -> None:
    """Settle a side run. It never fails, and a child that it ran is never undone."""
    change.instance.hold = None
    undo_stack.drop(change)
    ending.end(change, status, log=lambda: None)


def for_owner(entries: Iterable[Entry]) -> list[Entry]:
    """Leave out what a side run logs of its own status, which would read as its owner's."""
    return [entry for entry in entries if not entry.event.startswith("inst_")]


def require_sending(
    named: Instance, task: str, find: Callable[[Instance, str], Instance | None]
) -> Instance:
    """Return the side run that a signal or a supply means by an instance and a side task."""
    run = named if named.side else find(named, task)
    if not (run and run.side and run.side.is_sending):
        raise Conflict(
            f"{dumps(task)} of instance {named.owner_id} is not under way, so it takes no outcome"
        )
    return run


# Owing an `on_end`


def owe_again(instance: Instance) -> None:
    """As a repair reopens an instance: it will end again, unless it is only being undone."""
    is_only_undone = instance.ending is not None and instance.ending.has_settled
    if instance.on_end and instance.status in SETTLED and not is_only_undone:
        instance.on_end = replace(instance.on_end, is_owed=True)
    elif is_only_undone:
        owe_untold_ending(instance)


def owe_untold_ending(instance: Instance) -> None:
    """As a child's failed undo is taken up again: owe the ending whose place that failure took.

    A top is left out. Only an abandon brings it here, and after that it stays failed.
    """
    if instance.on_end and instance.on_end.told_failed_undo and not instance.is_top:
        instance.on_end = replace(instance.on_end, is_owed=True)


def note_settled_child(parent: Instance, child: Instance) -> None:
    """Remember that the child, or one below it, has an `on_end` that waits for undos."""
    is_put_off = _owes_on_end(child) and not is_on_end_due(child)
    parent.owes_below |= is_put_off or child.owes_below


def _owes_on_end(instance: Instance) -> bool:
    return instance.on_end is not None and instance.on_end.is_owed and instance.status in SETTLED


def is_on_end_due(instance: Instance, *, is_held: bool = False) -> bool:
    """A child that failed or was stopped is about to be undone, unless its top `is_held`."""
    if not _owes_on_end(instance):
        return False
    return is_held or instance.is_top or instance.status == "completed" or not instance.has_undos
