"""An instance's path and children, at a cost that a long log or a wide spawn does not raise.

Nothing here holds a value or an error's text, so there is no secret to mask.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from msgspec import convert

from stepwell_engine.engine import Engine
from stepwell_engine.machine.state import STATUSES
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import (
    Record,
    Status,
)
from stepwell_engine.store import progress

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
    "undo_completed",
    "undo_failed",
)
ENDS_ROUND = (
    *("notify_completed", "notify_failed"),
    *("on_end_completed", "on_end_failed"),
)
# It names the task at which the instance stopped, whose visit may have had no end.
_BEGINS_UNDOING = "inst_undoing"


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
    winners: set[str]
    """The children that won a `join: first`."""


class Child(Record):
    id: str
    parent_step: int
    position: int
    process: str
    status: Status
    task: str
    error_code: str | None
    children: int
    unsettled_children: int
    apart: bool
    abandoned: bool
    was_undone: bool
    has_undos: bool


def get_duration(engine: Engine, instance_id: UUID) -> timedelta | None:
    """Measure from its start to its last change, which the API gives only to the second."""
    with engine.database.connection() as connection:
        return progress.read_duration(connection, instance_id)


def get_path(engine: Engine, instance_id: UUID) -> Path:
    with engine.database.connection() as connection:
        visits, entries, has_final_error = progress.read_visits(
            connection,
            instance_id,
            endings=(*ENDS_VISIT, _BEGINS_UNDOING),
            beside=ENDS_ROUND,
            from_each_end=PATH_ENTRIES,
        )
        winners = progress.read_winners(connection, instance_id, entries=PATH_ENTRIES)
    rounds = {it.task: it.event for it in visits if it.event in ENDS_ROUND}
    visits = [it for it in visits if it.event not in ENDS_ROUND]
    undos = {it.task: it.event for it in visits if it.event.startswith("undo_")}
    visits = [
        it for it in visits if it.event != _BEGINS_UNDOING and not it.event.startswith("undo_")
    ]

    def moves(event: str) -> set[tuple[str, str]]:
        return {(it.task, it.next_task) for it in visits if it.event == event and it.next_task}

    latest = {it.task: it.event for it in visits}
    failed = {task for task, event in latest.items() if event == "error_routed"}
    failed |= {task for task, event in (undos | rounds).items() if event.endswith("_failed")}
    # Once undos have run, the final error may be one of theirs.
    is_its_own = not undos or (visits and visits[-1].event in ("inst_failed", "inst_raised"))
    if has_final_error and visits and is_its_own:
        failed.add(visits[-1].task)
    return Path(
        visited={*latest, *undos, *rounds},
        moves=moves("task_completed"),
        error_moves=moves("error_routed"),
        failed=failed,
        failed_with_child=bool(visits) and visits[-1].event == "inst_settled",
        is_whole=entries < 2 * PATH_ENTRIES,
        winners=winners,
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
