"""Limits on growth: the room in trees, the gaps in logs, and loops that never wait."""

from alembic import op

revision = "0014"
down_revision = "0013"

_CHANGES = """
ALTER TABLE stepwell.instances
    ADD COLUMN spins bigint NOT NULL DEFAULT 0,
    ADD COLUMN lacks_room boolean NOT NULL DEFAULT false;

-- See stepwell_engine.store.tree_room.
CREATE TABLE stepwell.tree_room (
    instance_id  uuid NOT NULL,     -- the root
    share        integer NOT NULL,
    room         integer NOT NULL CHECK (room >= 0),
    is_full      boolean NOT NULL DEFAULT false,    -- a spawn was refused since the last count
    counted_at   timestamptz,
    PRIMARY KEY (instance_id, share)
);

-- A row for each log that has dropped entries, with the place of its entry `entries_dropped`.
CREATE TABLE stepwell.log_gaps (
    instance_id  uuid PRIMARY KEY,
    time         timestamptz NOT NULL,
    id           bigint NOT NULL,
    dropped      bigint NOT NULL
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
