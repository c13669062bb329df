"""Which workers are alive. No step depends on it: leases decide who holds what."""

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
    SELECT name, pools, slots, started_at, seen_at, stopping FROM stepwell.workers
    WHERE seen_at > stepwell.now() - interval '{LIVE_FOR_S} s' ORDER BY name, started_at
"""

_REMOVE_STALE = f"""
    DELETE FROM stepwell.workers WHERE seen_at < stepwell.now() - interval '{KEPT_FOR_S} s'
"""


class Worker(NamedTuple):
    name: str
    pools: list[str]
    slots: int
    started_at: datetime
    seen_at: datetime
    stopping: bool
    """It is finishing its steps, and takes no more."""


def live_workers(connection: Connection) -> list[Worker]:
    """By name. One that was killed is among them for up to `LIVE_FOR_S`."""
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
