"""The trace that an instance belongs to."""

from alembic import op

revision = "0016"
down_revision = "0015"

_CHANGES = """
ALTER TABLE stepwell.instances
    ADD COLUMN trace jsonb;  -- see stepwell_engine.machine.traces
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
