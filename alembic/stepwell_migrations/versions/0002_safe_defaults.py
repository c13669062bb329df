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
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
