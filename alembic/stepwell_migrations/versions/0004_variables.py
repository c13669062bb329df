"""An instance counts its entries into tasks, from which `task.key` is made."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("ALTER TABLE stepwell.instances ADD COLUMN entries bigint NOT NULL DEFAULT 0")
