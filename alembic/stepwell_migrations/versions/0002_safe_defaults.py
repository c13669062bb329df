"""What the safe defaults have to remember."""

from alembic import op

revision = "0002"
down_revision = "0001"

_CHANGES = """
-- How many retries each `on_error` rule of the current task has spent, by the rule's position.
ALTER TABLE stepwell.instances ADD COLUMN retries integer[];
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
