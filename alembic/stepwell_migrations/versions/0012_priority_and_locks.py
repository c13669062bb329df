"""An instance's priority, and locks by key with their queues."""

from alembic import op

revision = "0012"
down_revision = "0011"

_CHANGES = """
-- The new check only allows more, so the rows need not be read.
ALTER TABLE stepwell.instances
    ADD COLUMN priority text NOT NULL DEFAULT 'normal',
    ADD COLUMN lock jsonb,      -- see stepwell_engine.machine.lock_state
    DROP CONSTRAINT instances_phase_check,
    ADD CONSTRAINT instances_phase_check CHECK (phase IN (
        'ready', 'backoff', 'rate_limit', 'delay', 'waiting', 'collecting', 'external', 'answered',
        'window', 'lock')) NOT VALID;

-- A key that is in use. Whoever changes its entries locks this row first.
CREATE TABLE stepwell.locks (
    digest  text COLLATE "C" PRIMARY KEY,
    passes  jsonb NOT NULL DEFAULT '{}'         -- by priority: how often others have gone first
);

CREATE TABLE stepwell.lock_entries (
    instance_id  uuid PRIMARY KEY,
    digest       text COLLATE "C" NOT NULL,
    number       bigint GENERATED ALWAYS AS IDENTITY,   -- the order of arrival
    queued_at    timestamptz NOT NULL DEFAULT stepwell.now(),
    priority     text NOT NULL,
    max_holders  integer NOT NULL,
    state        text NOT NULL CHECK (state IN ('waiting', 'paused', 'held', 'shared')),
    place        bigint,        -- the number of the holder that took it; sharers have the same
    is_told      boolean NOT NULL DEFAULT false,        -- its instance knows that it has a place
    CHECK ((place IS NOT NULL) = (state IN ('held', 'shared')))
);
CREATE INDEX lock_entries_in_order ON stepwell.lock_entries (digest, state, priority, number);
CREATE INDEX lock_entries_shared ON stepwell.lock_entries (place) WHERE state = 'shared';
CREATE INDEX lock_entries_untold ON stepwell.lock_entries (digest)
    WHERE place IS NOT NULL AND NOT is_told;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
