"""Pause, resume and cancel, and the stop at a definition's timeout. Each changes a whole tree."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Literal
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.errors import NotFound
from stepwell_engine.machine.state import SETTLED, Status
from stepwell_engine.operations.commands import Locked, find, find_top, run_command
from stepwell_engine.records import Count, Record, about
from stepwell_engine.store import trees

TIMEOUT_BATCH = 100

_run_on_unsettled = partial(run_command, with_unsettled=True)


class Cancellation(Record):
    """The whole tree has stopped, or will once its actions in flight and its undos have ended."""

    outcome: Annotated[Literal["applied", "accepted"], about(example="applied")]
    status: Annotated[Status, about("The root's status.", "cancelled")]
    instances: Annotated[Count, about("How many this call changed.", 1)]


def pause(
    engine: Engine, instance_id: UUID, *, actor: str | None = None, if_state: str | None = None
) -> None:
    top = find_top(engine, instance_id)
    _run_on_unsettled(
        engine, top, lambda locked: locked.tree.pause(locked.instance, actor), if_state
    )


def resume(
    engine: Engine, instance_id: UUID, *, actor: str | None = None, if_state: str | None = None
) -> None:
    top = find_top(engine, instance_id)
    _run_on_unsettled(
        engine, top, lambda locked: locked.tree.resume(locked.instance, actor), if_state
    )


def cancel(
    engine: Engine,
    instance_id: UUID,
    *,
    undo: bool = True,
    actor: str | None = None,
    if_state: str | None = None,
) -> Cancellation | None:
    """Cancel a tree. Returns None if it had settled already."""

    def decide(locked: Locked) -> Cancellation | None:
        tree, top = locked.tree, locked.instance
        if top.status in SETTLED:
            return None
        tree.cancel(top, actor, undo=undo)
        status = tree.current(top).status
        return Cancellation("applied" if status in SETTLED else "accepted", status, tree.moves)

    top = find_top(engine, instance_id)
    return None if top.status in SETTLED else _run_on_unsettled(engine, top, decide, if_state)


def stop_timed_out(engine: Engine) -> bool:
    """Stop one batch of instances whose timeout has passed. Say whether more may be due."""
    with engine.database.connection() as connection:
        due = trees.past_deadline(connection, limit=TIMEOUT_BATCH)
    for instance_id in due:
        with suppress(NotFound):
            seen = find(engine, UUID(instance_id))
            run_command(engine, seen, lambda locked: locked.tree.time_out(locked.instance))
    return len(due) == TIMEOUT_BATCH
