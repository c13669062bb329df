"""What the safe defaults have to remember."""

from alembic import op

revision = "0002"
down_revision = "0001"

_CHANGES = """
-- See `Instance` in stepwell_engine.machine.state.
ALTER TABLE stepwell.instances
    ADD COLUMN retries bigint[],
    ADD COLUMN repeatable boolean NOT NULL DEFAULT false,
    ADD COLUMN lacks_config_since timestamptz;

-- `listed` while the seed-token file has the token, and `removed` once that has revoked it.
ALTER TABLE stepwell.tokens ADD COLUMN seed text CHECK (seed IN ('listed', 'removed'));

-- Work goes on only in the copy of the tables that was accepted. See stepwell_engine.store.hold.
CREATE MATERIALIZED VIEW stepwell.this_copy AS SELECT gen_random_uuid() AS id;

-- It has no key, so that pg_repack and its like, which would rewrite the row, leave it alone.
CREATE TABLE stepwell.accepted_copy (
    id          uuid NOT NULL,
    written_by  xid NOT NULL DEFAULT pg_current_xact_id()::xid
);
ALTER TABLE stepwell.accepted_copy REPLICA IDENTITY FULL;
INSERT INTO stepwell.accepted_copy (id) SELECT id FROM stepwell.this_copy;

-- In PL/pgSQL, so that its scans stay out of the plans of the statements that call it.
CREATE FUNCTION stepwell.on_hold() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT bool_and(accepted.id = this.id AND accepted.written_by = accepted.xmin) IS NOT TRUE
        FROM stepwell.accepted_copy accepted, stepwell.this_copy this
    );
END
$$;

ALTER TABLE stepwell.schedules
    ADD COLUMN skipped bigint NOT NULL DEFAULT 0,   -- occurrences that it passed over
    ADD COLUMN last_skipped_at timestamptz;

-- The idempotency key of each signal that had one, and the reply that it got.
CREATE TABLE stepwell.signal_keys (
    instance_id  uuid NOT NULL,
    key          text COLLATE "C" NOT NULL,
    digest       bytea NOT NULL,    -- of the task and the outcome, as they were sent
    delivered    boolean NOT NULL,
    PRIMARY KEY (instance_id, key)
);

-- Outside claims that ended without an outcome. The last two mean something only beside claimed_by.
ALTER TABLE stepwell.instances
    ADD COLUMN expired_claims integer NOT NULL DEFAULT 0,   -- of the current wait
    ADD COLUMN offer_at timestamptz,    -- null until the claim's expiry has been logged
    ADD COLUMN crash text;              -- what the claim's holder reported
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
