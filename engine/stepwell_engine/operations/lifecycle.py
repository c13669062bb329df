"""An operator's commands. Each addresses a root, and changes its tree in one transaction.

Given `if_state`, a `state_tag`, a command is refused unless the root is still in that state.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine import tree
from stepwell_engine.machine.state import UNSETTLED, Instance, Status, Transition
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.records import (
    Count,
    Record,
    about,
)
from stepwell_engine.store import instances, trees
from stepwell_schema.definition import Definition

# The writer's plan may have been made while the table was small, and then be quadratic in its rows.
_ROWS_PER_STATEMENT = 500


class Cancellation(Record):
    """The whole tree has stopped, or will stop when an action in flight ends."""

    outcome: Annotated[Literal["applied", "accepted"], about(example="applied")]
    status: Annotated[Status, about("The root's status.", "cancelled")]
    instances: Annotated[Count, about("How many this call changed.", 1)]


def state_tag(status: Status, revision: int) -> str:
    """Name a root's state. One pause or failure differs from the next, but steps do not count."""
    return f"{status}.{revision}" if status in ("paused", "failed") else status


def pause(engine: Engine, instance_id: UUID, *, if_state: str | None = None) -> None:
    _command(engine, _root_id(engine, instance_id), UNSETTLED, tree.pause, if_state)


def resume(engine: Engine, instance_id: UUID, *, if_state: str | None = None) -> None:
    _command(engine, _root_id(engine, instance_id), UNSETTLED, tree.resume, if_state)


def cancel(
    engine: Engine, instance_id: UUID, *, if_state: str | None = None
) -> Cancellation | None:
    """Cancel a tree. Returns None if it had settled already."""
    root_id = _root_id(engine, instance_id)
    members, saved = _command(engine, root_id, UNSETTLED, tree.cancel, if_state)
    if not members:
        return None
    root = next((one.instance for one in saved if one.instance.id == root_id), members[0])
    changed = sum(one.instance.status != one.before.status for one in saved)
    is_over = root.status != "cancelling"
    return Cancellation("applied" if is_over else "accepted", root.status, changed)


def retry(
    engine: Engine, instance_id: UUID, *, force: bool = False, if_state: str | None = None
) -> None:
    def definition_of(instance: Instance) -> Definition | None:
        registered = engine.catalog.get(instance.process, instance.version)
        return registered.definition if registered else None

    root_id = _root_id(engine, instance_id)
    # A first look, since definitions cannot be loaded inside the transaction.
    with engine.database.connection() as connection:
        seen = trees.read_members(connection, root_id, ["failed"]).instances
    tree.require_retryable(seen)
    _require_state(seen, if_state)
    if not force:
        tree.require_nothing_repeated(seen, definition_of)

    def decide(failed: Sequence[Instance], now: datetime) -> list[Transition]:
        transitions = tree.retry(failed, now, force=force)
        if failed[0].revision != seen[0].revision:
            raise Conflict("someone else has just retried this instance; read it again")
        return transitions

    _command(engine, root_id, ["failed"], decide, None)


def _command(
    engine: Engine,
    root_id: str,
    statuses: Collection[Status],
    decide: Callable[[Sequence[Instance], datetime], list[Transition]],
    if_state: str | None,
) -> tuple[list[Instance], list[Transition]]:
    """Lock the members that have these statuses, and save what is decided. Returns both."""

    def work(changes: Changes) -> tuple[list[Instance], list[Transition]]:
        members, now = trees.lock_members(changes.connection, root_id, statuses)
        _require_state(members, if_state)
        transitions = decide(members, now)
        for start in range(0, len(transitions), _ROWS_PER_STATEMENT):
            changes.save(transitions[start : start + _ROWS_PER_STATEMENT])
        changes.shorten_rate_limit_queues()
        return members, transitions

    return commit(engine, work)


def _root_id(engine: Engine, instance_id: UUID) -> str:
    with engine.database.connection() as connection:
        found = instances.read(connection, [str(instance_id)]).instances
    if not found:
        raise no_instance(str(instance_id))
    if found[0].parent_id:
        raise Invalid(
            f"this is a child, and the command acts on a whole tree; its root is {found[0].root_id}"
        )
    return found[0].id


def _require_state(members: Sequence[Instance], tag: str | None) -> None:
    """Refuse a command if the root, which is the first member, has left the state `tag`."""
    if members and tag not in (None, state_tag(members[0].status, members[0].revision)):
        raise Conflict(f"the instance has changed since you saw it, and is {members[0].status} now")
