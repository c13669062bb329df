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

-- See `Audience` in stepwell_engine.machine.people. A wait has copies of its names.
ALTER TABLE stepwell.instances ADD COLUMN audience jsonb;
ALTER TABLE stepwell.waits ADD COLUMN assignee text[], ADD COLUMN exclude text[];

-- Tasks with an assignee are indexed apart, so that a worker's claim never walks past them.
DROP INDEX stepwell.waits_offered, stepwell.waits_by_process, stepwell.waits_by_task,
    stepwell.waits_by_both, stepwell.waits_by_version;
DO $$ DECLARE name text; key text; BEGIN
    FOR name, key IN VALUES
        ('offered', ''),
        ('by_process', 'process,'),
        ('by_task', 'task,'),
        ('by_both', $k$(process || E'\\n' || task),$k$),
        ('by_version', $k$(process || E'\\n' || version::text),$k$)
    LOOP
        EXECUTE 'CREATE INDEX waits_' || name || ' ON stepwell.waits (' || key
            || 'started_at, instance_id) WHERE offered AND assignee IS NULL';
        EXECUTE 'CREATE INDEX assigned_' || name || ' ON stepwell.waits (' || key
            || 'started_at, instance_id) WHERE offered AND assignee IS NOT NULL';
    END LOOP;
END $$;
CREATE INDEX assigned_by_name ON stepwell.waits USING gin (assignee) WITH (fastupdate = off)
    WHERE offered AND assignee IS NOT NULL;

-- What each person has answered, for their inbox.
CREATE TABLE stepwell.answers (
    instance_id  uuid NOT NULL,
    subject      text COLLATE "C" NOT NULL,
    process      text COLLATE "C" NOT NULL,
    task         text COLLATE "C" NOT NULL,
    answered_at  timestamptz NOT NULL
);
CREATE INDEX answers_by_instance ON stepwell.answers (instance_id);
CREATE INDEX answers_by_subject ON stepwell.answers (subject, answered_at);
"""


def upgrade() -> None:
    execute = op.get_bind().exec_driver_sql
    execute(_CHANGES)
    # Read here, since Postgres refuses JSON that holds a NUL, as a schedule's input may.
    for name, request in execute("SELECT name, request FROM stepwell.schedules").all():
        process = json.loads(request, parse_int=str)["process"]
        execute("UPDATE stepwell.schedules SET process = %s WHERE name = %s", (process, name))
