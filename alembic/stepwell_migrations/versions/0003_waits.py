"""Waits at external tasks move from the instance's row to a table of their own."""

from alembic import op

revision = "0003"
down_revision = "0002"

_CHANGES = """
-- An older worker could not save its step afterwards, and a payment in flight would be interrupted.
DO $$ BEGIN
    IF EXISTS (SELECT FROM stepwell.workers WHERE seen_at > now() - interval '10 s') THEN
        RAISE 'workers of the previous release are still running. Stop them and the API first. '
            'A worker that was killed counts as running for 10 more seconds';
    END IF;
END $$;

-- See `Wait` in stepwell_engine.machine.state. Lock the instance's row before changing one.
CREATE TABLE stepwell.waits (
    instance_id     uuid NOT NULL,
    number          bigint NOT NULL,
    process         text COLLATE "C" NOT NULL,
    version         integer NOT NULL,
    task            text COLLATE "C" NOT NULL,
    offered         boolean NOT NULL,       -- its instance is running
    started_at      timestamptz NOT NULL,
    deadline        timestamptz,
    claims          bigint NOT NULL,
    claimed_by      text,
    claim_expires   timestamptz,
    reclaimable     boolean NOT NULL,
    expired_claims  integer NOT NULL,
    offer_at        timestamptz,
    crash           text,
    PRIMARY KEY (instance_id, number),
    CHECK ((claimed_by IS NULL) = (claim_expires IS NULL))
) WITH (fillfactor = 70);

-- The numbers carry over, so tokens that were given out stay valid.
INSERT INTO stepwell.waits
SELECT id, arming, process, version, task, status = 'running', parked_at, deadline, grants,
    claimed_by, claim_expires, reclaimable, expired_claims, offer_at, crash
FROM stepwell.instances
WHERE phase = 'external' AND (status <> 'cancelled' OR claimed_by IS NOT NULL);

-- One for each way to filter a claim or a listing.
CREATE INDEX waits_offered ON stepwell.waits (started_at, instance_id) WHERE offered;
CREATE INDEX waits_by_process ON stepwell.waits (process, started_at, instance_id) WHERE offered;
CREATE INDEX waits_by_task ON stepwell.waits (task, started_at, instance_id) WHERE offered;
CREATE INDEX waits_by_both
    ON stepwell.waits ((process || E'\\n' || task), started_at, instance_id) WHERE offered;
CREATE INDEX waits_by_version
    ON stepwell.waits ((process || E'\\n' || version::text), started_at, instance_id) WHERE offered;

ALTER TABLE stepwell.instances RENAME COLUMN arming TO waits;
ALTER TABLE stepwell.instances RENAME COLUMN lapses TO expiries;
ALTER TABLE stepwell.instances RENAME COLUMN line TO rate_key;
ALTER TABLE stepwell.instances
    DROP COLUMN parked_at, DROP COLUMN deadline, DROP COLUMN grants, DROP COLUMN claimed_by,
    DROP COLUMN claim_expires, DROP COLUMN reclaimable, DROP COLUMN expired_claims,
    DROP COLUMN offer_at, DROP COLUMN crash, DROP COLUMN signals;

-- How many signals are buffered, by task.
ALTER TABLE stepwell.instances ADD COLUMN signals jsonb;
UPDATE stepwell.instances SET signals = buffered.by_task
FROM (
    SELECT instance_id, jsonb_object_agg(task, count) AS by_task
    FROM (SELECT instance_id, task, count(*) FROM stepwell.signals GROUP BY 1, 2) counted
    GROUP BY instance_id
) buffered
WHERE id = buffered.instance_id;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)
