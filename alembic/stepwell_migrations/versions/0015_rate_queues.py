"""Rate limits whose waiters sleep until they are called, in order of priority."""

from alembic import op

revision = "0015"
down_revision = "0014"

_CHANGES = """
-- See stepwell_engine.machine.pacing.
ALTER TABLE stepwell.rate_limits
    ADD COLUMN spacing_us bigint NOT NULL DEFAULT 0,
    ADD COLUMN process text COLLATE "C",
    ADD COLUMN task text COLLATE "C",
    ADD COLUMN held_until timestamptz,
    ADD COLUMN seen_at timestamptz,
    ADD COLUMN last_ticket timestamptz,
    ADD COLUMN contested integer NOT NULL DEFAULT 0,
    ADD COLUMN call_at timestamptz;     -- null if it has no sleepers

-- Every waiter had a timer for its turn. Its ticket now gives it the same place among sleepers.
UPDATE stepwell.instances SET rate_key = NULL, ticket = NULL
WHERE rate_key IS NOT NULL AND status = 'cancelled';
UPDATE stepwell.instances SET due_at = NULL, expected_at = NULL, revision = revision + 1
WHERE rate_key IS NOT NULL AND claim IS NULL AND status IN ('running', 'undoing', 'paused');
INSERT INTO stepwell.rate_limits (digest, free_at, tail)
SELECT DISTINCT rate_key, stepwell.now(), stepwell.now() FROM stepwell.instances
WHERE rate_key IS NOT NULL ON CONFLICT DO NOTHING;
UPDATE stepwell.rate_limits
SET last_ticket = tail - slid_us * interval '1 microsecond', tail = free_at,
    seen_at = stepwell.now(), call_at = stepwell.now();

ALTER TABLE stepwell.rate_limits
    ALTER COLUMN seen_at SET NOT NULL,
    ALTER COLUMN last_ticket SET NOT NULL;
CREATE INDEX rate_limits_by_call ON stepwell.rate_limits (call_at) WHERE call_at IS NOT NULL;
CREATE INDEX rate_limits_by_seen ON stepwell.rate_limits (seen_at);

DROP INDEX stepwell.instances_in_line;
CREATE INDEX instances_by_rate_key ON stepwell.instances (rate_key, due_at, priority, ticket)
    WHERE rate_key IS NOT NULL AND status <> 'paused';
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
