"""Where servers tell each other of a full disk, and of the time that the database's clock read."""

from alembic import op

revision = "0010"
down_revision = "0009"

_CHANGES = """
-- The Unix time at which a write last found no room. A sequence is overwritten in place, so it
-- can be set on a full disk.
CREATE SEQUENCE stepwell.disk_full_at;

-- See stepwell_engine.store.clock.
CREATE TABLE stepwell.clock (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    seen_at   timestamptz NOT NULL
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
