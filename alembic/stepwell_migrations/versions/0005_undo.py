"""Pending undos, joins, timeouts, and what a repair has to know."""

from alembic import op

revision = "0005"
down_revision = "0004"

_CHANGES = """
-- See `Undo` in stepwell_engine.machine.undo_state.
CREATE TABLE stepwell.undos (
    instance_id  uuid NOT NULL,
    number       integer NOT NULL,
    task         text COLLATE "C" NOT NULL,
    pool         text COLLATE "C" NOT NULL,
    calls        boolean NOT NULL,
    spawn_step   bigint,
    concurrency  integer,
    scope        text,
    PRIMARY KEY (instance_id, number)
);

-- See `Instance` in stepwell_engine.machine.state.
ALTER TABLE stepwell.instances
    ADD COLUMN undos jsonb,
    ADD COLUMN ending jsonb,
    ADD COLUMN hold jsonb,
    ADD COLUMN joining jsonb,
    ADD COLUMN risk text,
    ADD COLUMN resumes text,
    ADD COLUMN times_out_at timestamptz,
    ADD COLUMN keeps_only_once boolean NOT NULL DEFAULT false,
    ADD COLUMN acted boolean NOT NULL DEFAULT false,
    ADD COLUMN apart boolean NOT NULL DEFAULT false,
    ADD COLUMN abandoned boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT instances_status_check,
    ADD CONSTRAINT instances_status_check CHECK (status IN (
        'running', 'pausing', 'paused', 'cancelling', 'failing', 'undoing',
        'completed', 'raised', 'failed', 'cancelled')) NOT VALID;

CREATE INDEX instances_by_timeout ON stepwell.instances (times_out_at)
    WHERE times_out_at IS NOT NULL AND status IN ('running', 'failing');
CREATE INDEX instances_apart ON stepwell.instances (root_id) WHERE apart;
CREATE INDEX instances_needing_attention ON stepwell.instances (created_at, id)
    WHERE status = 'failed' AND (parent_id IS NULL OR apart)
        AND (NOT abandoned OR hold IS NOT NULL);
CREATE INDEX instances_held ON stepwell.instances (created_at)
    WHERE status = 'failed' AND hold IS NOT NULL
        AND (hold ->> 'reason' = 'undo' OR undos ? 'newest') AND (parent_id IS NULL OR apart);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
