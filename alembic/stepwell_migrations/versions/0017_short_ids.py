"""An index that finds an instance by the end of its id."""

from alembic import op

revision = "0017"
down_revision = "0016"

# An index on `instances` would get an entry, at a random place, with every step. Each instance has
# one input, which is written once. `|| ''` keeps the planner from scanning this index for the
# queries that ask for `slot = 'input'`.
_CHANGES = """
CREATE INDEX payloads_by_short_id ON stepwell.payloads (substr(uuid_send(instance_id), 13))
    WHERE slot || '' = 'input';
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
