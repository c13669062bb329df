"""Definitions, rulesets, instances with their values, signals and log, and API tokens."""

from alembic import op

revision = "0001"
down_revision = None

# Payloads are JSON in `text`: jsonb refuses \u0000, reorders keys and expands exponents.
_SCHEMA = """
-- The one clock. Tests replace it.
CREATE FUNCTION stepwell.now() RETURNS timestamptz
    LANGUAGE sql STABLE PARALLEL SAFE AS 'SELECT statement_timestamp()';

CREATE TABLE stepwell.definitions (
    name        text COLLATE "C" NOT NULL,
    version     integer NOT NULL CHECK (version > 0),
    document    text NOT NULL,      -- as submitted
    raises      text[] NOT NULL,
    pins        text NOT NULL,      -- {"processes": {name: version}, "rulesets": {name: version}}
    digest      bytea,              -- of document and pins, on versions stored by a batch
    created_at  timestamptz NOT NULL DEFAULT stepwell.now(),
    PRIMARY KEY (name, version),
    UNIQUE (name, digest)
);
CREATE INDEX definitions_by_created ON stepwell.definitions (created_at, name, version);

CREATE TABLE stepwell.channels (
    name     text COLLATE "C" NOT NULL,
    channel  text COLLATE "C" NOT NULL,
    version  integer NOT NULL,
    PRIMARY KEY (name, channel),
    FOREIGN KEY (name, version) REFERENCES stepwell.definitions
);
CREATE INDEX channels_by_channel ON stepwell.channels (channel, name);

CREATE TABLE stepwell.rulesets (
    name        text COLLATE "C" NOT NULL,
    version     integer NOT NULL CHECK (version > 0),
    document    text NOT NULL,      -- the body that was put
    digest      bytea NOT NULL,     -- equal for bodies that are equal as JSON values
    created_at  timestamptz NOT NULL DEFAULT stepwell.now(),
    PRIMARY KEY (name, version)
);
CREATE INDEX rulesets_by_created ON stepwell.rulesets (created_at, name, version);

-- No foreign keys from here on: each would lock a hot row on every insert.
CREATE TABLE stepwell.instances (
    id           uuid PRIMARY KEY,
    process      text COLLATE "C" NOT NULL,
    version      integer NOT NULL,
    created_at   timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL,

    root_id      uuid NOT NULL,
    parent_id    uuid,
    depth        integer NOT NULL,
    parent_step  bigint,            -- the parent's step that spawned it
    position     integer,           -- among the children of that spawn

    status       text NOT NULL CHECK (status IN (
        'running', 'pausing', 'paused', 'cancelling', 'failing',
        'completed', 'raised', 'failed', 'cancelled')),
    task         text COLLATE "C" NOT NULL,
    phase        text NOT NULL CHECK (phase IN (
        'ready', 'backoff', 'rate_limit', 'delay', 'waiting', 'collecting', 'external', 'answered',
        'window')),
    pool         text COLLATE "C" NOT NULL,
    calls        boolean NOT NULL DEFAULT false,    -- the task is a fetch or a rules action
    closed       boolean NOT NULL DEFAULT false,    -- on a root that may never be reopened
    retry_count  bigint NOT NULL DEFAULT 0,
    error_code   text COLLATE "C",
    error        text,

    spawn_step          bigint,     -- the step at which the current task spawned its children
    children            integer NOT NULL DEFAULT 0,
    unsettled_children  integer NOT NULL DEFAULT 0,
    concurrency         integer CHECK (concurrency > 0),    -- the most of them under way at once

    line    text COLLATE "C",       -- the rate limit that it waits for
    ticket  timestamptz,            -- its place there

    -- The arming of an external task, and an outside worker's claim on it.
    arming         bigint NOT NULL DEFAULT 0,   -- counts the instance's armings
    parked_at      timestamptz,
    deadline       timestamptz,
    grants         bigint NOT NULL DEFAULT 0,   -- counts the instance's outside claims
    claimed_by     text,
    claim_expires  timestamptz,
    reclaimable    boolean NOT NULL DEFAULT false,  -- an expired claim may be granted again
    signals        integer NOT NULL DEFAULT 0,      -- buffered, for any of its tasks

    step         bigint NOT NULL DEFAULT 0,     -- rises with each transition; messages name it
    revision     bigint NOT NULL DEFAULT 0,     -- rises with each change of state, by anyone
    due_at       timestamptz,                   -- when a worker is next wanted
    expected_at  timestamptz,                   -- when its message is ready; null until one is sent

    -- The record of an attempt. Not indexed, so that claiming touches no index.
    claim        uuid,
    lease_until  timestamptz,
    lapses       integer NOT NULL DEFAULT 0,    -- claims in a row whose lease ran out

    CHECK ((parent_id IS NULL) = (root_id = id)),
    CHECK (unsettled_children BETWEEN 0 AND children),
    CHECK ((claim IS NULL) = (lease_until IS NULL)),
    CHECK ((parked_at IS NOT NULL) = (phase = 'external')),
    CHECK ((claimed_by IS NULL) = (claim_expires IS NULL)),
    CHECK (claimed_by IS NULL OR phase = 'external'),
    CHECK (expected_at IS NULL OR due_at IS NOT NULL),
    CHECK ((error_code IS NOT NULL) = (status IN ('failing', 'failed', 'raised'))),
    CHECK (status NOT IN ('completed', 'raised', 'failed', 'cancelled')
           OR (due_at IS NULL AND claim IS NULL AND unsettled_children = 0))
) WITH (fillfactor = 70);

CREATE INDEX instances_unsent ON stepwell.instances (pool, due_at)
    WHERE due_at IS NOT NULL AND expected_at IS NULL AND status <> 'paused';
CREATE INDEX instances_expected ON stepwell.instances (pool, expected_at)
    WHERE expected_at IS NOT NULL AND status <> 'paused';
CREATE UNIQUE INDEX instances_by_spawn ON stepwell.instances (parent_id, parent_step, position)
    WHERE parent_id IS NOT NULL;
CREATE INDEX instances_in_window ON stepwell.instances (parent_id, position)
    WHERE phase = 'window' AND status <> 'cancelled';
CREATE INDEX instances_in_line ON stepwell.instances (line, ticket)
    WHERE line IS NOT NULL AND status <> 'cancelled';
CREATE INDEX instances_armed ON stepwell.instances (parked_at, id)
    WHERE phase = 'external' AND status = 'running';
CREATE INDEX instances_armed_by_process ON stepwell.instances (process, parked_at, id)
    WHERE phase = 'external' AND status = 'running';
CREATE INDEX instances_armed_by_task ON stepwell.instances (task, parked_at, id)
    WHERE phase = 'external' AND status = 'running';
CREATE INDEX instances_armed_by_both
    ON stepwell.instances ((process || E'\\n' || task), parked_at, id)
    WHERE phase = 'external' AND status = 'running';
CREATE INDEX instances_armed_by_version
    ON stepwell.instances ((process || E'\\n' || version::text), parked_at, id)
    WHERE phase = 'external' AND status = 'running';
CREATE INDEX instances_by_created ON stepwell.instances (created_at, id);
CREATE INDEX instances_by_updated ON stepwell.instances (updated_at, id);
CREATE INDEX instances_settled_roots ON stepwell.instances (updated_at)
    WHERE parent_id IS NULL AND status IN ('completed', 'raised', 'failed', 'cancelled');
CREATE INDEX instances_by_process ON stepwell.instances (process, created_at, id);
CREATE INDEX instances_by_status ON stepwell.instances (status, created_at, id);
CREATE INDEX instances_by_error_code ON stepwell.instances (error_code, created_at, id)
    WHERE error_code IS NOT NULL;

-- A row for each value, so that a step writes only what it changed.
CREATE TABLE stepwell.payloads (
    instance_id  uuid NOT NULL,
    slot         text COLLATE "C" NOT NULL,     -- see stepwell_engine.machine.slots
    position     integer NOT NULL,              -- the order in which slots were first written
    value        text NOT NULL,
    PRIMARY KEY (instance_id, slot)
);

-- Keys and labels are kept apart, so that an instance with none pays nothing for them.
CREATE TABLE stepwell.idempotency_keys (
    key          text COLLATE "C" PRIMARY KEY,
    instance_id  uuid NOT NULL UNIQUE,
    digest       bytea NOT NULL     -- of the request that used it
);

CREATE TABLE stepwell.labels (
    instance_id  uuid NOT NULL,
    label        text COLLATE "C" NOT NULL,     -- key:value
    created_at   timestamptz NOT NULL,          -- the instance's, so that the index has list order
    PRIMARY KEY (instance_id, label)
);
CREATE INDEX labels_by_label ON stepwell.labels (label, created_at, instance_id);

-- Outcomes that came before their external task could take them.
CREATE TABLE stepwell.signals (
    instance_id  uuid NOT NULL,
    task         text NOT NULL,
    id           bigint GENERATED ALWAYS AS IDENTITY,
    answer       text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT stepwell.now(),
    PRIMARY KEY (instance_id, task, id)
);

-- See stepwell_engine.machine.pacing.
CREATE TABLE stepwell.rate_limits (
    digest     text COLLATE "C" PRIMARY KEY,    -- SHA-256 of the key, which may hold a secret
    free_at    timestamptz NOT NULL,
    tail       timestamptz NOT NULL,
    slid_us    bigint NOT NULL DEFAULT 0,
    restarted  boolean NOT NULL DEFAULT false
);
CREATE INDEX rate_limits_by_tail ON stepwell.rate_limits (tail);

CREATE TABLE stepwell.logs (
    instance_id  uuid NOT NULL,
    time         timestamptz NOT NULL,
    id           bigint GENERATED ALWAYS AS IDENTITY,   -- orders entries of one time
    level        text NOT NULL CHECK (level IN ('debug', 'info', 'warn', 'error')),
    event        text NOT NULL,
    task         text,
    message      text,
    code         text,
    data         text,
    meta         text,
    PRIMARY KEY (instance_id, time, id)
);

CREATE TABLE stepwell.schedules (
    name           text COLLATE "C" PRIMARY KEY,
    request        text NOT NULL,       -- what was put
    version        integer NOT NULL,    -- of the process at the put, which says what is secret
    revision       uuid NOT NULL DEFAULT gen_random_uuid(),     -- new with each write
    timing         text,                -- equal for spellings of one timing; null while paused
    next_at        timestamptz,
    retry_at       timestamptz,         -- after a firing that crashed
    last_at        timestamptz,
    last_instance  uuid,
    last_error     text,
    CHECK ((timing IS NULL) = (next_at IS NULL))
);
CREATE INDEX schedules_by_next ON stepwell.schedules (next_at);

-- Every pool that a definition has named.
CREATE TABLE stepwell.pools (
    name  text COLLATE "C" PRIMARY KEY
);

CREATE TABLE stepwell.workers (
    id          uuid PRIMARY KEY,       -- a restarted container has its old name
    name        text NOT NULL,
    pools       text[] NOT NULL,
    slots       integer NOT NULL,
    stopping    boolean NOT NULL,
    started_at  timestamptz NOT NULL DEFAULT stepwell.now(),
    seen_at     timestamptz NOT NULL DEFAULT stepwell.now()
);

-- Running totals, to which every process adds. See stepwell_engine.counts.
CREATE TABLE stepwell.metrics (
    subject  text COLLATE "C" NOT NULL,     -- a process, a pool, or empty
    metric   text COLLATE "C" NOT NULL,
    detail   text COLLATE "C" NOT NULL,     -- a status, a code, a bucket, or empty
    total    double precision NOT NULL,
    PRIMARY KEY (subject, metric, detail)
) WITH (fillfactor = 50);

CREATE TABLE stepwell.tokens (
    id            uuid PRIMARY KEY,
    digest        bytea NOT NULL UNIQUE,    -- SHA-256; the token itself is never stored
    label         text,
    perms         text[] NOT NULL CHECK (cardinality(perms) > 0),
    created_at    timestamptz NOT NULL DEFAULT stepwell.now(),
    last_used_at  timestamptz,
    revoked_at    timestamptz
);

-- Browsers that have signed in to the console.
CREATE TABLE stepwell.sessions (
    digest      bytea PRIMARY KEY,      -- SHA-256 of the key in the cookie
    token_id    uuid NOT NULL REFERENCES stepwell.tokens,
    expires_at  timestamptz NOT NULL
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_SCHEMA)
