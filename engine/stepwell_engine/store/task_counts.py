"""Counts of one version's instances by the task that they are at."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from stepwell_engine.machine.state import UNSETTLED
from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.overview import walk
from stepwell_engine.store.reading import NEEDS_ATTENTION
from stepwell_engine.store.side_runs import IS_NO_SIDE_RUN

_COLUMNS = "process, root_process, version, task, status, side, parent_id, apart, abandoned, hold"

# No index has both the process and the status, so either is walked for a bounded stretch. The
# arrays keep the planner to that index. Each `part` of a walk has a limit of its own.
_OF_PROCESS = f"""
    SELECT {_COLUMNS}, 0 AS part FROM stepwell.instances
    WHERE process = ANY(ARRAY[%(process)s::text])
    ORDER BY process DESC, created_at DESC LIMIT %(most)s
"""
_UNSETTLED = f"""
    SELECT newest.*, part FROM unnest(%(statuses)s::text[]) AS part, LATERAL (
        SELECT {_COLUMNS} FROM stepwell.instances WHERE status = ANY(ARRAY[part])
        ORDER BY status DESC, created_at DESC LIMIT %(most)s
    ) AS newest
"""
_NEEDING_ATTENTION = f"""
    SELECT {_COLUMNS}, 0 AS part FROM stepwell.instances WHERE {NEEDS_ATTENTION}
    ORDER BY created_at DESC, id DESC LIMIT %(most)s
"""

# The task is null for the rows that were read and do not count.
_COUNT = f"""
    SELECT part, CASE WHEN process = %(process)s AND version = %(version)s AND {IS_NO_SIDE_RUN}
        AND {{condition}} AND {{{{in_reach}}}} THEN task END, count(*)
    FROM ({{rows}}) AS walked GROUP BY 1, 2
"""


class ByTask(NamedTuple):
    counts: Mapping[str, int]
    is_whole: bool
    """If not, any task may have more."""


def waiting(
    connection: Connection, process: str, version: int, *, most: int, processes: reach.Reach
) -> ByTask:
    """Count the instances that have not settled."""
    values = {"process": process, "version": version, "most": most, "statuses": list(UNSETTLED)}
    return _count(connection, _UNSETTLED, "status = ANY(%(statuses)s::text[])", values, processes)


def failed(
    connection: Connection, process: str, version: int, *, most: int, processes: reach.Reach
) -> ByTask:
    """Count the instances that need attention."""
    values = {"process": process, "version": version, "most": most}
    return _count(connection, _NEEDING_ATTENTION, NEEDS_ATTENTION, values, processes)


def _count(
    connection: Connection,
    of_all_processes: str,
    condition: str,
    values: Mapping[str, object],
    processes: reach.Reach,
) -> ByTask:
    """Walk the rows that meet the condition and, if those are too many, the process's rows."""
    found: Counter[str] = Counter()
    for rows in (of_all_processes, _OF_PROCESS):
        query = _COUNT.format(rows=rows, condition=condition)
        by_task, by_part = Counter[str](), Counter[object]()
        for part, task, number in walk(connection, query, values, processes):
            by_part[part] += number
            if task is not None:
                by_task[task] += number
        # The walks may meet the same rows, so only the higher count is certain.
        found |= by_task
        if values["most"] not in by_part.values():
            return ByTask(by_task, is_whole=True)
    return ByTask(found, is_whole=False)
