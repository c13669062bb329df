"""Finding and waking the steps that are held back. `machine/call_queues.py` parks them."""

from collections.abc import Sequence

from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.instances import WAKE_UP
from stepwell_engine.wake_ups import WakeUp

_IN_INDEX = "call_queue IS NOT NULL AND status <> 'paused'"
_IS_HELD = f"{_IN_INDEX} AND due_at > stepwell.now()"

# The walk jumps from one queue to the next in the index, so long queues cost no more than short.
_QUEUES = f"""
WITH RECURSIVE found AS (
    SELECT pool, '' AS name FROM unnest(%s::text[]) AS pool
    UNION ALL
    SELECT found.pool, next.call_queue FROM found, LATERAL (
        SELECT call_queue FROM stepwell.instances
        WHERE pool = found.pool AND call_queue > found.name AND {_IS_HELD}
        ORDER BY call_queue LIMIT 1
    ) next
)
SELECT pool, name FROM found WHERE name <> ''
"""


def queues(connection: Connection, pools: Sequence[str]) -> list[tuple[str, str]]:
    """List the pool and name of each queue in which a step is held."""
    return [(pool, name) for pool, name in connection.execute(_QUEUES, [list(pools)]).fetchall()]


_WAKE_FIRST = f"""
UPDATE stepwell.instances i SET due_at = stepwell.now(), expected_at = stepwell.now()
WHERE {NOT_ON_HOLD} AND id = ANY(ARRAY(
    SELECT id FROM stepwell.instances WHERE pool = %s AND call_queue = %s AND {_IS_HELD}
    ORDER BY due_at LIMIT %s FOR NO KEY UPDATE SKIP LOCKED))
RETURNING {WAKE_UP}
"""


def wake_first(connection: Connection, pool: str, queue: str, count: int) -> list[WakeUp]:
    """Make the first steps of a queue due, and return their messages."""
    rows = connection.execute(_WAKE_FIRST, [pool, queue, count]).fetchall()
    return [WakeUp(*row) for row in rows]


_COUNTS = f"""
SELECT given.pool, (
    SELECT count(*) FROM (
        SELECT FROM stepwell.instances WHERE pool = given.pool AND {_IS_HELD} LIMIT %s) held)
FROM unnest(%s::text[]) AS given (pool)
"""


def counts(connection: Connection, pools: Sequence[str], *, most: int) -> dict[str, int]:
    return dict(connection.execute(_COUNTS, [most, list(pools)]).fetchall())
