"""Tokens for people and for chosen processes, and who stored each version."""

import json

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

ALTER TABLE stepwell.definitions ADD COLUMN actor text;
ALTER TABLE stepwell.rulesets ADD COLUMN actor text;
ALTER TABLE stepwell.channels ADD COLUMN actor text;
ALTER TABLE stepwell.schedules ADD COLUMN actor text, ADD COLUMN process text COLLATE "C";

-- See stepwell_engine.store.reach.
ALTER TABLE stepwell.instances ADD COLUMN root_process text COLLATE "C";
UPDATE stepwell.instances child SET root_process = root.process FROM stepwell.instances root
WHERE child.parent_id IS NOT NULL AND root.id = child.root_id AND root.process <> child.process;
CREATE INDEX instances_by_root_process ON stepwell.instances (root_process, created_at, id)
    WHERE root_process IS NOT NULL;

ALTER TABLE stepwell.waits ADD COLUMN root_process text COLLATE "C";
UPDATE stepwell.waits SET root_process = i.root_process FROM stepwell.instances i
WHERE i.id = instance_id AND i.root_process IS NOT NULL;
CREATE INDEX waits_by_root_process ON stepwell.waits (root_process, started_at, instance_id)
    WHERE offered AND root_process IS NOT NULL;
"""


def upgrade() -> None:
    execute = op.get_bind().exec_driver_sql
    execute(_CHANGES)
    # Read here, since Postgres refuses JSON that holds a NUL, as a schedule's input may.
    for name, request in execute("SELECT name, request FROM stepwell.schedules").all():
        process = json.loads(request, parse_int=str)["process"]
        execute("UPDATE stepwell.schedules SET process = %s WHERE name = %s", (process, name))
