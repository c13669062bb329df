"""Events that nothing has read yet, the ids of recent events, and the waits for events."""

from alembic import op

revision = "0006"
down_revision = "0005"

# An address is the digest of a key, followed by a name. See stepwell_engine.store.events.
_CHANGES = """
-- See `EventWait` in stepwell_engine.machine.state.
ALTER TABLE stepwell.waits ADD COLUMN event jsonb;

-- A row for each name that a wait accepts.
CREATE TABLE stepwell.event_waits (
    instance_id  uuid NOT NULL,
    number       bigint NOT NULL,
    address      text COLLATE "C" NOT NULL,
    started_at   timestamptz NOT NULL,
    PRIMARY KEY (instance_id, number, address)
);
CREATE INDEX event_waits_by_address ON stepwell.event_waits (address, started_at, instance_id);

CREATE TABLE stepwell.events (
    number      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    address     text COLLATE "C" NOT NULL,
    name        text COLLATE "C" NOT NULL,
    key         text COLLATE "C" NOT NULL,
    id          text,               -- the sender's
    answer      text NOT NULL,      -- what the wait that takes it is answered with
    created_at  timestamptz NOT NULL DEFAULT stepwell.now(),
    expires_at  timestamptz NOT NULL
);
CREATE INDEX events_by_address ON stepwell.events (address, number);
CREATE INDEX events_by_name ON stepwell.events (name, number);
CREATE INDEX events_by_key ON stepwell.events (key, number);
CREATE INDEX events_by_expiry ON stepwell.events (expires_at);

CREATE TABLE stepwell.event_ids (
    name          text COLLATE "C" NOT NULL,
    id            text COLLATE "C" NOT NULL,
    delivered_to  uuid,             -- null if the first event was kept
    expires_at    timestamptz NOT NULL,
    PRIMARY KEY (name, id)
);
CREATE INDEX event_ids_by_expiry ON stepwell.event_ids (expires_at);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
