"""The installation's running totals, and the gauges that Postgres can tell."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Literal, TypeAlias

from stepwell_engine.counts import BY_PROCESS, Key
from stepwell_engine.machine.ending import UNDO_FAILED
from stepwell_engine.store.database import Connection
from stepwell_engine.store.reading import IS_HELD, NEEDS_ATTENTION
from stepwell_engine.store.waits import OFFERED
from stepwell_schema.values import dumps

# Every process locks the rows in one order, so none deadlocks.
_ADD = """
    INSERT INTO stepwell.metrics AS m (metric, subject, detail, total)
    SELECT r ->> 0, r ->> 1, r ->> 2, (r ->> 3)::float8 FROM jsonb_array_elements(%s::jsonb) AS r
    ORDER BY 1, 2, 3
    ON CONFLICT (subject, metric, detail) DO UPDATE SET total = m.total + excluded.total
"""


def add(connection: Connection, amounts: Mapping[Key, float]) -> None:
    connection.execute(_ADD, [dumps([[*key, repr(amount)] for key, amount in amounts.items()])])


def totals(connection: Connection) -> dict[Key, float]:
    query = "SELECT metric, subject, detail, total FROM stepwell.metrics ORDER BY subject, metric"
    return {row[:3]: row[3] for row in connection.execute(query).fetchall()}


def keys_of(connection: Connection, processes: Collection[str]) -> list[Key]:
    """Read the keys of the totals that these processes have."""
    query = """
        SELECT metric, subject, detail FROM stepwell.metrics
        WHERE subject = ANY(%s) AND metric = ANY(%s)
    """
    return connection.execute(query, [list(processes), list(BY_PROCESS)]).fetchall()


def count_processes(connection: Connection) -> int:
    query = "SELECT count(DISTINCT subject) FROM stepwell.metrics WHERE metric = ANY(%s)"
    return int(connection.execute(query, [list(BY_PROCESS)]).fetchall()[0][0])


_PARKED = f"SELECT process, count(*) FROM {OFFERED} w GROUP BY process ORDER BY 2 DESC, 1"


def parked_by_process(connection: Connection) -> list[tuple[str, int]]:
    """Count each process's waiting external tasks. The process with most comes first."""
    return connection.execute(_PARKED).fetchall()


Concern: TypeAlias = Literal["undoing", "needing_attention", "held", "undo_failed"]

# Each part reads a bounded stretch of an index. The held have a limit of their own, so that a flood
# of ordinary failures cannot hide them.
_CONCERNS = f"""
    SELECT concern, process, count(*), min(updated_at) FROM (
        (SELECT 'undoing' AS concern, process, updated_at FROM stepwell.instances
         WHERE status = ANY(ARRAY['undoing']) ORDER BY status, created_at LIMIT %(most)s)
        UNION ALL
        (SELECT 'needing_attention', process, updated_at FROM stepwell.instances
         WHERE {NEEDS_ATTENTION} ORDER BY created_at DESC LIMIT %(most)s)
        UNION ALL
        (SELECT CASE hold ->> 'code' WHEN '{UNDO_FAILED}' THEN 'undo_failed' ELSE 'held' END,
            process, updated_at
         FROM stepwell.instances WHERE {IS_HELD} AND (parent_id IS NULL OR apart)
         ORDER BY created_at DESC LIMIT %(most)s)
    ) AS found
    GROUP BY 1, 2 ORDER BY 3 DESC, 2
"""


def concerns(connection: Connection, *, most: int) -> list[tuple[Concern, str, int, datetime]]:
    """Count instances by concern and process, most first, with the oldest time of a last change."""
    return connection.execute(_CONCERNS, {"most": most}).fetchall()


# A schedule that was set aside is not waiting for a worker until its pause is over.
_OLDEST_DUE = """
    SELECT
        (SELECT min(greatest(next_at, retry_at)) FROM (
            SELECT next_at, retry_at FROM stepwell.schedules WHERE next_at <= stepwell.now()
            ORDER BY next_at LIMIT 1000) AS due),
        (SELECT times_out_at FROM stepwell.instances
         WHERE times_out_at <= stepwell.now() AND status IN ('running', 'failing')
         ORDER BY times_out_at LIMIT 1)
"""


def oldest_due(connection: Connection) -> tuple[datetime | None, datetime | None]:
    """Return since when a schedule has been due, and since when an instance's timeout."""
    schedule, timeout = connection.execute(_OLDEST_DUE).fetchall()[0]
    return schedule, timeout


def now(connection: Connection) -> datetime:
    moment: datetime = connection.execute("SELECT stepwell.now()").fetchall()[0][0]
    return moment
