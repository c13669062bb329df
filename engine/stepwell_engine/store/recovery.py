"""Finding the instances that need a message."""

from collections.abc import Collection
from datetime import datetime

from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.instances import WAKE_UP
from stepwell_engine.wake_ups import WakeUp


def _expect(selection: str) -> str:
    return f"""
        UPDATE stepwell.instances i SET expected_at = greatest(due_at, stepwell.now())
        WHERE id = ANY(ARRAY({selection} LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED))
            AND {NOT_ON_HOLD}
        RETURNING {WAKE_UP}
    """


_TAKE_UNSENT = _expect("""
    SELECT id FROM stepwell.instances
    WHERE pool = %(pool)s AND expected_at IS NULL AND status <> 'paused'
        AND due_at <= stepwell.now() + %(horizon_ms)s * interval '1 millisecond'
    ORDER BY due_at
""")


def take_unsent(connection: Connection, pool: str, *, horizon_ms: int, limit: int) -> list[WakeUp]:
    """Mark the timers that are due within the horizon as sent, and return their messages."""
    params = {"pool": pool, "horizon_ms": horizon_ms, "limit": limit}
    return [WakeUp(*row) for row in connection.execute(_TAKE_UNSENT, params).fetchall()]


_FORGET_SENT_TIMERS = """
    UPDATE stepwell.instances SET expected_at = NULL
    WHERE id = ANY(ARRAY(
        SELECT id FROM stepwell.instances
        WHERE pool = %s AND expected_at > stepwell.now() AND status <> 'paused'
        FOR NO KEY UPDATE SKIP LOCKED))
"""


def forget_sent_timers(connection: Connection, pool: str) -> None:
    """Mark the pool's coming timers as unsent. Each process limits how many it has sent."""
    connection.execute(_FORGET_SENT_TIMERS, [pool])


_SINCE = "expected_at >= coalesce(%(since)s::timestamptz, '-infinity')"

_OLDEST_EXPECTED = f"""
    SELECT least(min(expected_at), stepwell.now() - %(margin_ms)s * interval '1 millisecond')
    FROM stepwell.instances WHERE pool = %(pool)s AND status <> 'paused' AND {_SINCE}
    HAVING {NOT_ON_HOLD}
"""


def oldest_expected(
    connection: Connection, pool: str, *, since: datetime | None, margin_ms: int
) -> datetime | None:
    """Return the earliest time from `since` on for which a message is out, or a moment ago.

    On hold it returns None, since a restore may still be adding older rows.
    """
    params = {"pool": pool, "since": since, "margin_ms": margin_ms}
    row = connection.execute(_OLDEST_EXPECTED, params).fetchone()
    return row[0] if row else None


_TAKE_LOST = _expect(f"""
    SELECT id FROM stepwell.instances
    WHERE pool = %(pool)s AND status <> 'paused' AND {_SINCE}
        AND expected_at < least(%(consumed_until)s::timestamptz, stepwell.now())
            - %(grace_ms)s * interval '1 millisecond'
        AND (claim IS NULL OR (%(take_expired)s AND lease_until < stepwell.now()))
        AND coalesce(root_process, process) <> ALL(%(but_for)s::text[])
    ORDER BY expected_at
""")


def take_lost(
    connection: Connection,
    pool: str,
    *,
    since: datetime | None,
    consumed_until: datetime | None,
    but_for: Collection[str],
    grace_ms: int,
    take_expired: bool,
    limit: int,
) -> list[WakeUp]:
    """Return new messages for steps that left the queue a while ago, and that nobody holds."""
    params = {
        "pool": pool,
        "since": since,
        "consumed_until": consumed_until,
        "but_for": list(but_for),
        "grace_ms": grace_ms,
        "take_expired": take_expired,
        "limit": limit,
    }
    return [WakeUp(*row) for row in connection.execute(_TAKE_LOST, params).fetchall()]
