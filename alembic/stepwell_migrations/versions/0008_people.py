"""Tokens for people and for chosen processes, and who stored each version."""

from alembic import op

revision = "0008"
down_revision = "0007"

_CHANGES = """
-- See `Principal` in stepwell_engine.principal.
ALTER TABLE stepwell.tokens
    ADD COLUMN subject text,
    ADD COLUMN groups text[] NOT NULL DEFAULT '{}',
    ADD COLUMN processes text[] CHECK (cardinality(processes) > 0),    -- null is all of them
    ADD COLUMN expires_at timestamptz;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
