"""Queues of calls that are held back because their origin has its share of a worker's slots."""

from alembic import op

revision = "0013"
down_revision = "0012"

_CHANGES = """
ALTER TABLE stepwell.instances
    ADD COLUMN call_queue text;  -- see stepwell_engine.machine.call_queues

CREATE INDEX instances_held_back ON stepwell.instances (pool, call_queue, due_at)
    WHERE call_queue IS NOT NULL AND status <> 'paused';
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
