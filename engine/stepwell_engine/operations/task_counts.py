"""How many instances of a version wait, or have failed, at each of its tasks."""

from typing import NamedTuple

from stepwell_engine.engine import Engine
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store import task_counts
from stepwell_engine.store.task_counts import ByTask

MAX_WALKED = 20_000


class TaskCounts(NamedTuple):
    waiting: ByTask
    """Those that have not settled."""
    failed: ByTask
    """Those that need attention."""

    @property
    def is_whole(self) -> bool:
        return self.waiting.is_whole and self.failed.is_whole


def count_by_task(
    engine: Engine,
    process: str,
    version: int,
    *,
    most: int = MAX_WALKED,
    caller: Principal = EVERYONE,
) -> TaskCounts:
    """Count roots and children alike. A walk along an index stops after `most` rows."""
    only = caller.processes
    with engine.database.connection() as connection:
        return TaskCounts(
            task_counts.waiting(connection, process, version, most=most, processes=only),
            task_counts.failed(connection, process, version, most=most, processes=only),
        )
