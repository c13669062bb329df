"""Workers as they join and leave. Leases, and not this table, decide who holds a step."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from stepwell_engine.store.database import Connection

HEARTBEAT_S = 2
LIVE_FOR_S = 10
KEPT_FOR_S = 3600

_RECORD = """
    INSERT INTO stepwell.workers (id, name, pools, slots, stopping)
    VALUES (%(id)s, %(name)s, %(pools)s::text[], %(slots)s, %(stopping)s)
    ON CONFLICT (id) DO UPDATE
    SET pools = excluded.pools, stopping = excluded.stopping, seen_at = stepwell.now()
"""

_LIVE = f"""
    SELECT name, pools, slots, started_at, stopping FROM stepwell.workers
    WHERE seen_at > stepwell.now() - interval '{LIVE_FOR_S} s' ORDER BY name, started_at
"""

_REMOVE_STALE = f"""
    DELETE FROM stepwell.workers WHERE seen_at < stepwell.now() - interval '{KEPT_FOR_S} s'
"""

_REMOVE_FUTURE = "DELETE FROM stepwell.workers WHERE seen_at > stepwell.now() + interval '1 s'"

_MARK_UNSENT = """
    UPDATE stepwell.instances SET expected_at = NULL
    WHERE id = ANY(ARRAY(
        SELECT i.id FROM unnest(%s::uuid[], %s::bigint[]) AS given (id, step),
            LATERAL (
                SELECT id FROM stepwell.instances
                WHERE id = given.id AND step = given.step
                    AND claim IS NULL AND expected_at IS NOT NULL
                FOR NO KEY UPDATE SKIP LOCKED
            ) i))
"""


class Worker(NamedTuple):
    name: str
    pools: list[str]
    slots: int
    started_at: datetime
    stopping: bool
    """It is finishing its steps, and takes no more."""


def live_workers(connection: Connection) -> list[Worker]:
    """List the live workers by name. One that was killed is listed for up to `LIVE_FOR_S`."""
    return [Worker(*row) for row in connection.execute(_LIVE)]


def record_heartbeat(
    connection: Connection,
    worker_id: str,
    *,
    name: str,
    pools: Sequence[str],
    slots: int,
    stopping: bool,
) -> None:
    row = {"id": worker_id, "name": name, "pools": [*pools], "slots": slots, "stopping": stopping}
    connection.execute(_RECORD, row)


def remove(connection: Connection, worker_id: str) -> None:
    connection.execute("DELETE FROM stepwell.workers WHERE id = %s", [worker_id])


def remove_stale(connection: Connection) -> None:
    connection.execute(_REMOVE_STALE)


def remove_future(connection: Connection) -> None:
    """Forget heartbeats from before the clock stepped back. Live workers soon write new ones."""
    connection.execute(_REMOVE_FUTURE)


def mark_unsent(connection: Connection, steps: Sequence[tuple[str, int]]) -> None:
    """Have the next round of any reconciler send these steps, if they still wait to be begun."""
    ids, numbers = zip(*steps, strict=True)
    connection.execute(_MARK_UNSENT, [list(ids), list(numbers)])
