"""The queues of rate limits, by the digest of their key."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from stepwell_engine.machine.pacing import RateQueue
from stepwell_engine.store.database import Connection

_MICROSECOND = timedelta(microseconds=1)

_LOCK = """
INSERT INTO stepwell.rate_limits AS queue (digest, free_at, tail)
SELECT digest, stepwell.now(), stepwell.now() FROM unnest(%s::text[]) digest ORDER BY digest
ON CONFLICT (digest) DO UPDATE SET tail = queue.tail WHERE false
"""

# A statement of its own, so that the time is from after the wait for the locks.
_READ = """
SELECT stepwell.now(), digest, free_at, tail, slid_us, restarted FROM stepwell.rate_limits
WHERE digest = ANY(%s::text[])
"""

_SAVE = """
UPDATE stepwell.rate_limits queue
SET free_at = new.free_at, tail = new.tail, slid_us = new.slid_us, restarted = new.restarted
FROM unnest(%(digests)s::text[], %(free_at)s::timestamptz[], %(tail)s::timestamptz[],
    %(slid_us)s::bigint[], %(restarted)s::boolean[]
) AS new(digest, free_at, tail, slid_us, restarted)
WHERE queue.digest = new.digest AND queue.digest = ANY(%(digests)s::text[])
"""

_SHORTEN = """
UPDATE stepwell.rate_limits SET tail = least(tail, greatest(free_at, (
    SELECT max(ticket) FROM stepwell.instances WHERE rate_key = digest AND status <> 'cancelled'
) + (slid_us + 1) * interval '1 microsecond'))
WHERE digest = ANY(%s::text[])
"""

_DELETE_IDLE = """
DELETE FROM stepwell.rate_limits WHERE digest = ANY(ARRAY(
    SELECT digest FROM stepwell.rate_limits WHERE tail < stepwell.now() - interval '1 day'
    LIMIT %s FOR UPDATE SKIP LOCKED))
"""


def lock_queues(
    connection: Connection, digests: Collection[str]
) -> tuple[dict[str, RateQueue], datetime]:
    """Lock and read the queues, creating those that are new. Also return the time."""
    connection.execute(_LOCK, [list(digests)])
    rows = connection.execute(_READ, [list(digests)]).fetchall()
    queues = {row[1]: RateQueue(row[2], row[3], row[4] * _MICROSECOND, row[5]) for row in rows}
    return queues, rows[0][0]


def save_queues(connection: Connection, queues: Mapping[str, RateQueue]) -> None:
    params = {
        "digests": list(queues),
        "free_at": [queue.free_at for queue in queues.values()],
        "tail": [queue.tail for queue in queues.values()],
        "slid_us": [queue.slid // _MICROSECOND for queue in queues.values()],
        "restarted": [queue.restarted for queue in queues.values()],
    }
    connection.execute(_SAVE, params)


def shorten_queues(connection: Connection, digests: Collection[str]) -> None:
    """Let these queues end with their last remaining waiter."""
    connection.execute(_SHORTEN, [list(digests)])


def delete_idle(connection: Connection, *, limit: int) -> int:
    return connection.execute(_DELETE_IDLE, [limit]).rowcount
