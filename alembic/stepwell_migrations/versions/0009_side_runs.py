"""Notices, links and `on_end`: rows of `instances` that run a side task for their parent."""

from alembic import op

revision = "0009"
down_revision = "0008"

_CHANGES = """
-- See stepwell_engine.machine.side_state.
ALTER TABLE stepwell.instances
    ADD COLUMN side jsonb,
    ADD COLUMN on_end jsonb,
    ADD COLUMN owes_below boolean NOT NULL DEFAULT false;
CREATE INDEX instances_side_runs ON stepwell.instances (root_id)
    WHERE side IS NOT NULL AND status NOT IN ('completed', 'cancelled');

ALTER TABLE stepwell.waits
    ADD COLUMN notifies boolean NOT NULL DEFAULT false,
    ADD COLUMN link text COLLATE "C";       -- SHA-256 of the link's key
CREATE INDEX waits_by_link ON stepwell.waits (link) WHERE link IS NOT NULL;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
