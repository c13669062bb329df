"""Counts of instances, each of which reads a bounded stretch of one index."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.reading import NEEDS_ATTENTION
from stepwell_engine.store.side_runs import IS_NO_SIDE_RUN

# With `status = given.status`, the planner may look for a rare status by walking every instance
# in order of creation. Only the index on status can give this order.
_TALLY = f"""
    SELECT given.status, process, coalesce(error_code, ''), count(*),
        count(*) FILTER (WHERE updated_at >= %(since)s), max(updated_at)
    FROM unnest(%(statuses)s::text[], %(created_after)s::timestamptz[]) AS given (status, since),
        LATERAL (
            SELECT process, error_code, updated_at FROM stepwell.instances
            WHERE status = ANY(ARRAY[given.status]) AND {IS_NO_SIDE_RUN}
                AND created_at >= coalesce(given.since, '-infinity') AND {{in_reach}}
            ORDER BY status DESC, created_at DESC LIMIT %(most)s
        ) AS newest
    GROUP BY 1, 2, 3
"""

_NEEDING_ATTENTION = f"""
    SELECT 'failed', process, coalesce(error_code, ''), count(*),
        count(*) FILTER (WHERE updated_at >= %(since)s), max(updated_at)
    FROM (
        SELECT process, error_code, updated_at FROM stepwell.instances
        WHERE {NEEDS_ATTENTION} AND {{in_reach}}
        ORDER BY created_at DESC, id DESC LIMIT %(most)s
    ) AS newest
    GROUP BY 2, 3
"""

# Not Redis's queue, which lacks the timers that no worker was there to publish.
_BACKLOGS = """
    SELECT given.pool, count(*), min(due_at) FROM unnest(%(pools)s::text[]) AS given (pool),
        LATERAL (
            (SELECT due_at FROM stepwell.instances
             WHERE pool = given.pool AND expected_at IS NULL AND status <> 'paused'
                 AND due_at <= stepwell.now() AND (claim IS NULL OR lease_until < stepwell.now())
             ORDER BY due_at LIMIT %(most)s)
            UNION ALL
            (SELECT due_at FROM stepwell.instances
             WHERE pool = given.pool AND expected_at <= stepwell.now() AND status <> 'paused'
                 AND (claim IS NULL OR lease_until < stepwell.now())
             ORDER BY expected_at LIMIT %(most)s)
        ) AS due
    GROUP BY 1
"""


class Tally(NamedTuple):
    status: str
    process: str
    error_code: str
    instances: int
    updated_lately: int
    last_updated_at: datetime


def tally(
    connection: Connection,
    created_after: Mapping[str, datetime | None],
    *,
    updated_since: datetime,
    most: int,
    processes: reach.Reach = None,
) -> list[Tally]:
    """Count the `most` newest instances of each status in `created_after`, by process and code."""
    values = {
        "statuses": list(created_after),
        "created_after": list(created_after.values()),
        "since": updated_since,
        "most": most,
    }
    return [Tally(*row) for row in walk(connection, _TALLY, values, processes)]


def needing_attention(
    connection: Connection, *, updated_since: datetime, most: int, processes: reach.Reach = None
) -> list[Tally]:
    """Count the `most` newest instances that need attention, by process and code."""
    values = {"since": updated_since, "most": most}
    return [Tally(*row) for row in walk(connection, _NEEDING_ATTENTION, values, processes)]


def backlogs(
    connection: Connection, pools: Sequence[str], *, most: int
) -> dict[str, tuple[int, datetime]]:
    """Count each pool's due steps that no worker has claimed, and say since when they wait."""
    rows = walk(connection, _BACKLOGS, {"pools": list(pools), "most": most})
    return {pool: (min(steps, most), since) for pool, steps, since in rows}


def walk(
    connection: Connection, query: str, values: Mapping[str, object], processes: reach.Reach = None
) -> list[Any]:
    """Run a query along its index. A planner that expects few rows would sort them all."""
    query = query.replace("{in_reach}", reach.condition(processes))
    with connection.transaction():
        connection.execute("SET LOCAL enable_sort = off")
        return connection.execute(query, {**values, "reach": reach.names(processes)}).fetchall()
