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
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
