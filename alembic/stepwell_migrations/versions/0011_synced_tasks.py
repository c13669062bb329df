"""A definition lists the tasks whose claims wait for the disk. Null, as in older ones, is all."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute("ALTER TABLE stepwell.definitions ADD COLUMN synced_tasks text[]")
