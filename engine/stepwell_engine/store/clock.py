"""Noticing that the database's clock has stepped back, and freeing what then lies in its future.

`stepwell.clock` holds the time at which a worker last looked. A clock that reads earlier than that
has stepped back, even if no worker was running when it did.
"""

from datetime import timedelta

from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD

# Not on hold, when a restore may be about to load its own row.
_BEGIN = f"""
    INSERT INTO stepwell.clock (seen_at) SELECT stepwell.now() WHERE {NOT_ON_HOLD}
    ON CONFLICT DO NOTHING
"""

# The time is brought up to after the lock, so that a slow statement does not look like a step.
_LOOK = """
    UPDATE stepwell.clock SET seen_at = stepwell.now() + (clock_timestamp() - statement_timestamp())
    FROM (SELECT seen_at FROM stepwell.clock FOR UPDATE SKIP LOCKED) AS old
    RETURNING old.seen_at - clock.seen_at
"""


def look(connection: Connection) -> timedelta:
    """Record the time, and return how much later the last record was. Only one worker is told."""
    if row := connection.execute(_LOOK).fetchone():
        back: timedelta = row[0]
        return back
    if not connection.execute("SELECT FROM stepwell.clock").rowcount:
        connection.execute(_BEGIN)
    return timedelta()


_WAS_DUE = "due_at <= updated_at OR phase IN ('ready', 'collecting', 'answered', 'rate_limit')"

# Timers keep their time. A row that is locked is being written anew.
_FREE_STEPS = f"""
    UPDATE stepwell.instances SET
        due_at = least(due_at, stepwell.now()),
        expected_at = CASE WHEN claim IS NOT NULL THEN stepwell.now() END,
        lease_until = CASE WHEN claim IS NOT NULL
            THEN least(lease_until, stepwell.now() + %(lease_ms)s * interval '1 millisecond') END
    WHERE id = ANY(ARRAY(
        SELECT id FROM stepwell.instances
        WHERE status <> 'paused' AND (claim IS NOT NULL OR {_WAS_DUE})
            AND (expected_at > stepwell.now() OR (expected_at IS NULL AND due_at > stepwell.now()))
        FOR NO KEY UPDATE SKIP LOCKED))
"""

# Apart, since the indexes that serve the other statement leave paused instances out.
_FREE_PAUSED_STEPS = f"""
    UPDATE stepwell.instances SET due_at = stepwell.now()
    WHERE id = ANY(ARRAY(
        SELECT id FROM stepwell.instances
        WHERE status = 'paused' AND due_at > stepwell.now() AND ({_WAS_DUE})
        FOR NO KEY UPDATE SKIP LOCKED))
"""


def free_steps(connection: Connection, *, lease_ms: int) -> None:
    """Make the steps that were due before the clock's step due again, and shorten their leases."""
    connection.execute(_FREE_STEPS, {"lease_ms": lease_ms})
    connection.execute(_FREE_PAUSED_STEPS)
