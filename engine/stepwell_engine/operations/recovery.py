"""Sending the messages that nobody has sent yet, and those that went missing."""

from collections.abc import Collection
from datetime import datetime

from stepwell_engine.engine import Engine
from stepwell_engine.store import recovery

BATCH = 1000
GRACE_MS = 3000
"""How long a message may take from the commit to the queue, or from the queue to the claim."""
LATE_COMMIT_MS = 6000
"""How long a transaction may usually stay open after it has marked a message as sent."""


def send_near_timers(engine: Engine, pool: str, *, horizon_ms: int) -> int:
    """Send one batch, and say how many were in it."""
    with engine.database.connection() as connection:
        wake_ups = recovery.take_unsent(connection, pool, horizon_ms=horizon_ms, limit=BATCH)
    engine.notifier.wake(wake_ups)
    return len(wake_ups)


def forget_sent_timers(engine: Engine, pool: str) -> None:
    """Have the near timers sent again, since the workers that held them may have dropped them."""
    with engine.database.connection() as connection:
        recovery.forget_sent_timers(connection, pool)


def search_start(engine: Engine, pool: str, *, after: datetime | None) -> datetime | None:
    """Return a time before which the pool expects no message, given an earlier answer.

    While any snapshot is open, the index keeps an entry for every step that has run since.
    A search from this time on does not walk over them again.
    """
    with engine.database.connection() as connection:
        return recovery.oldest_expected(connection, pool, since=after, margin_ms=LATE_COMMIT_MS)


def resend_lost(
    engine: Engine,
    pool: str,
    *,
    since: datetime | None = None,
    oldest_queued: datetime | None,
    but_for: Collection[str] = (),
    take_expired: bool,
) -> int:
    """Send one batch, and say how many were in it.

    `oldest_queued` is when the message at the head of the pool's queue was sent. Whatever was
    sent after it is only waiting its turn, and sending that again would multiply the backlog.
    The trees of the processes in `but_for` are passed over.
    """
    with engine.database.connection() as connection:
        wake_ups = recovery.take_lost(
            connection,
            pool,
            since=since,
            consumed_until=oldest_queued,
            but_for=but_for,
            grace_ms=GRACE_MS,
            take_expired=take_expired,
            limit=BATCH,
        )
    engine.notifier.wake(wake_ups)
    return len(wake_ups)
