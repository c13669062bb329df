"""Webhooks and their last deliveries, and what schedules remember of their occurrences."""

from alembic import op

revision = "0007"
down_revision = "0006"

_CHANGES = """
CREATE TABLE stepwell.webhooks (
    name        text COLLATE "C" PRIMARY KEY,
    document    text NOT NULL,      -- what was put, with its secret
    actor       text,
    updated_at  timestamptz NOT NULL
);

-- See `Delivery` in stepwell_engine.operations.webhooks.
CREATE TABLE stepwell.webhook_deliveries (
    webhook      text COLLATE "C" NOT NULL REFERENCES stepwell.webhooks ON DELETE CASCADE,
    outcome      text COLLATE "C" NOT NULL,
    id           bigint GENERATED ALWAYS AS IDENTITY,
    time         timestamptz NOT NULL,
    count        bigint NOT NULL DEFAULT 1,
    reason       text,
    event        text,
    key          text,
    instance_id  uuid,
    PRIMARY KEY (webhook, outcome, id)
);
CREATE UNIQUE INDEX webhook_deliveries_by_reason ON stepwell.webhook_deliveries (webhook, reason)
    WHERE outcome = 'unverified';

-- A pause moves `timing` and `next_at` here, so that the schedule can resume on the same beat.
ALTER TABLE stepwell.schedules
    ADD COLUMN paused_timing text,
    ADD COLUMN paused_next_at timestamptz;

-- See `Instance` in stepwell_engine.machine.state.
ALTER TABLE stepwell.instances ADD COLUMN scheduled_at timestamptz;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
