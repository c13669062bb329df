"""What an instance has left to undo and what it has undone, at a cost that a huge tree keeps low.

Nothing here holds a value or an error's text, so there is no secret to mask.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from stepwell_engine.engine import Engine
from stepwell_engine.machine.state import Instance
from stepwell_engine.operations.progress import MAX_COUNTED_CHILDREN, PATH_ENTRIES
from stepwell_engine.store import standing
from stepwell_engine.store.database import Connection
from stepwell_engine.store.standing import Member, Members

MAX_ROWS = 20
MAX_NAMED = 3
"""Of any group of children, so many are named and the rest are counted."""

_BOUNDS = {"first": MAX_NAMED, "most": MAX_COUNTED_CHILDREN + 1}


@dataclass(frozen=True, slots=True)
class Pending:
    """One pending undo, or the heading for those of one task's children, which follow it."""

    owner: Member | None
    """The descendant that it belongs to. None for the instance's own."""
    depth: int
    task: str
    children: int | None = None
    """For a heading, how many of the children have pending undos."""


@dataclass(frozen=True, slots=True)
class Standing:
    pending: Sequence[Pending]
    """Newest first, which is the order in which they would run."""
    has_more: bool
    undone: Mapping[str, int]
    """How often each of its own undos has run."""
    undone_children: Members
    set_apart: Members


def get_standing(engine: Engine, instance: Instance) -> Standing:
    pending: list[Pending] = []
    undone: dict[str, int] = {}
    children = Members([], 0)
    with engine.database.connection() as connection:
        if instance.undos:
            pending = [*islice(_pending(connection, instance.id, None, 0), MAX_ROWS + 1)]
            undone = standing.undone_tasks(connection, instance.id, entries=PATH_ENTRIES)
            children = standing.undone_children(connection, instance.id, **_BOUNDS)
        apart = standing.set_apart(connection, instance, **_BOUNDS)
    return Standing(pending[:MAX_ROWS], len(pending) > MAX_ROWS, undone, children, apart)


def _pending(
    connection: Connection, instance_id: str, owner: Member | None, depth: int
) -> Iterator[Pending]:
    """Yield the stack from its top. It reads only as far as the caller takes."""
    for undo in standing.newest_undos(connection, instance_id, limit=MAX_ROWS + 1):
        if undo.spawn_step is None:
            yield Pending(owner, depth, undo.task)
            continue
        children = standing.children_with_undos(connection, instance_id, undo.spawn_step, **_BOUNDS)
        if children.number:
            yield Pending(owner, depth, undo.task, children.number)
        for child in children.first:
            yield from _pending(connection, child.id, child, depth + 1)
