"""An instance's priority, and locks by key with their queues."""

from alembic import op

revision = "0012"
down_revision = "0011"

_CHANGES = """
-- The new check only allows more, so the rows need not be read.
ALTER TABLE stepwell.instances
    ADD COLUMN priority text NOT NULL DEFAULT 'normal',
    ADD COLUMN lock jsonb,      -- see stepwell_engine.machine.lock_state
    DROP CONSTRAINT instances_phase_check,
    ADD CONSTRAINT instances_phase_check CHECK (phase IN (
        'ready', 'backoff', 'rate_limit', 'delay', 'waiting', 'collecting', 'external', 'answered',
        'window', 'lock')) NOT VALID;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
