"""An instance's path and children, at a cost that a long log or a wide spawn does not raise.

Nothing here holds a value or an error's text, so there is no secret to mask.
"""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from msgspec import convert

from stepwell_engine.engine import Engine
from stepwell_engine.machine.state import STATUSES
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import (
    Record,
    Status,
)
from stepwell_engine.store import progress
from stepwell_engine.store.progress import TreePosition as TreePosition

PATH_ENTRIES = 2000
"""How many entries are read from each end of the log."""
MAX_COUNTED_CHILDREN = 1000

ENDS_VISIT = (
    "task_completed",
    "error_routed",
    "error_handled",
    "inst_completed",
    "inst_raised",
    "inst_failed",
    "inst_settled",
)


@dataclass(frozen=True, slots=True)
class Path:
    visited: set[str]
    moves: set[tuple[str, str]]
    """Along switch arms."""
    error_moves: set[tuple[str, str]]
    failed: set[str]
    """The tasks whose latest visit ended in an error."""
    failed_with_child: bool
    is_whole: bool


class Child(Record):
    id: str
    position: int
    process: str
    status: Status
    task: str
    error_code: str | None
    children: int
    unsettled_children: int


def get_tree_position(engine: Engine, instance_id: UUID) -> TreePosition:
    with engine.database.connection() as connection:
        position = progress.read_tree_position(connection, instance_id)
    if position is None:
        raise no_instance(str(instance_id))
    return position


def get_path(engine: Engine, instance_id: UUID) -> Path:
    with engine.database.connection() as connection:
        visits, entries, has_final_error = progress.read_visits(
            connection, instance_id, endings=ENDS_VISIT, from_each_end=PATH_ENTRIES
        )

    def moves(event: str) -> set[tuple[str, str]]:
        return {(it.task, it.next_task) for it in visits if it.event == event and it.next_task}

    latest = {it.task: it.event for it in visits}
    failed = {task for task, event in latest.items() if event == "error_routed"}
    if has_final_error and visits:
        failed.add(visits[-1].task)
    return Path(
        visited=set(latest),
        moves=moves("task_completed"),
        error_moves=moves("error_routed"),
        failed=failed,
        failed_with_child=bool(visits) and visits[-1].event == "inst_settled",
        is_whole=entries < 2 * PATH_ENTRIES,
    )


def count_children(
    engine: Engine, instance_id: UUID, *, however_many: bool = False
) -> dict[str, int] | None:
    """Count the children of all its spawns by status. Returns None if there are too many."""
    most = None if however_many else MAX_COUNTED_CHILDREN + 1
    with engine.database.connection() as connection:
        counts = progress.count_children(connection, instance_id, most=most)
    if sum(counts.values()) == most:
        return None
    return {status: counts[status] for status in STATUSES if status in counts}


def list_children(
    engine: Engine, instance_id: UUID, statuses: Collection[str], request: PageRequest
) -> PageOf[Child]:
    """List the children in the order in which they were spawned. Empty `statuses` keeps all."""
    with engine.database.connection() as connection:
        page = progress.list_children(connection, instance_id, statuses, request)
    return page.of(lambda row: convert(row, Child))
