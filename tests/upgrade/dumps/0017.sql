SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA stepwell;
CREATE FUNCTION stepwell.now() RETURNS timestamp with time zone
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$SELECT statement_timestamp()$$;
CREATE FUNCTION stepwell.on_hold() RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN (
        SELECT bool_and(accepted.id = this.id AND accepted.written_by = accepted.xmin) IS NOT TRUE
        FROM stepwell.accepted_copy accepted, stepwell.this_copy this
    );
END
$$;
CREATE TABLE stepwell.accepted_copy (
    id uuid NOT NULL,
    written_by xid DEFAULT (pg_current_xact_id())::xid NOT NULL
);
ALTER TABLE ONLY stepwell.accepted_copy REPLICA IDENTITY FULL;
CREATE TABLE stepwell.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE stepwell.answers (
    instance_id uuid NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    process text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL COLLATE pg_catalog."C",
    answered_at timestamp with time zone NOT NULL
);
CREATE TABLE stepwell.channels (
    name text NOT NULL COLLATE pg_catalog."C",
    channel text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    actor text
);
CREATE TABLE stepwell.clock (
    only_row boolean DEFAULT true NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    CONSTRAINT clock_only_row_check CHECK (only_row)
);
CREATE TABLE stepwell.definitions (
    name text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    document text NOT NULL,
    raises text[] NOT NULL,
    pins text NOT NULL,
    digest bytea,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    actor text,
    synced_tasks text[],
    CONSTRAINT definitions_version_check CHECK ((version > 0))
);
CREATE SEQUENCE stepwell.disk_full_at
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE stepwell.event_ids (
    name text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    delivered_to uuid,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE stepwell.event_waits (
    instance_id uuid NOT NULL,
    number bigint NOT NULL,
    address text NOT NULL COLLATE pg_catalog."C",
    started_at timestamp with time zone NOT NULL
);
CREATE TABLE stepwell.events (
    number bigint NOT NULL,
    address text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text,
    answer text NOT NULL,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
ALTER TABLE stepwell.events ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME stepwell.events_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE stepwell.idempotency_keys (
    key text NOT NULL COLLATE pg_catalog."C",
    instance_id uuid NOT NULL,
    digest bytea NOT NULL
);
CREATE TABLE stepwell.instances (
    id uuid NOT NULL,
    process text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    root_id uuid NOT NULL,
    parent_id uuid,
    depth integer NOT NULL,
    parent_step bigint,
    "position" integer,
    status text NOT NULL,
    task text NOT NULL COLLATE pg_catalog."C",
    phase text NOT NULL,
    pool text NOT NULL COLLATE pg_catalog."C",
    calls boolean DEFAULT false NOT NULL,
    closed boolean DEFAULT false NOT NULL,
    retry_count bigint DEFAULT 0 NOT NULL,
    error_code text COLLATE pg_catalog."C",
    error text,
    spawn_step bigint,
    children integer DEFAULT 0 NOT NULL,
    unsettled_children integer DEFAULT 0 NOT NULL,
    concurrency integer,
    rate_key text COLLATE pg_catalog."C",
    ticket timestamp with time zone,
    waits bigint DEFAULT 0 NOT NULL,
    step bigint DEFAULT 0 NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    due_at timestamp with time zone,
    expected_at timestamp with time zone,
    claim uuid,
    lease_until timestamp with time zone,
    expiries integer DEFAULT 0 NOT NULL,
    retries bigint[],
    repeatable boolean DEFAULT false NOT NULL,
    lacks_config_since timestamp with time zone,
    signals jsonb,
    entries bigint DEFAULT 0 NOT NULL,
    undos jsonb,
    ending jsonb,
    hold jsonb,
    joining jsonb,
    risk text,
    resumes text,
    times_out_at timestamp with time zone,
    keeps_only_once boolean DEFAULT false NOT NULL,
    acted boolean DEFAULT false NOT NULL,
    apart boolean DEFAULT false NOT NULL,
    abandoned boolean DEFAULT false NOT NULL,
    scheduled_at timestamp with time zone,
    root_process text COLLATE pg_catalog."C",
    audience jsonb,
    side jsonb,
    on_end jsonb,
    owes_below boolean DEFAULT false NOT NULL,
    priority text DEFAULT 'normal'::text NOT NULL,
    lock jsonb,
    call_queue text,
    spins bigint DEFAULT 0 NOT NULL,
    lacks_room boolean DEFAULT false NOT NULL,
    trace jsonb,
    CONSTRAINT instances_check CHECK (((parent_id IS NULL) = (root_id = id))),
    CONSTRAINT instances_check1 CHECK (((unsettled_children >= 0) AND (unsettled_children <= children))),
    CONSTRAINT instances_check2 CHECK (((claim IS NULL) = (lease_until IS NULL))),
    CONSTRAINT instances_check6 CHECK (((expected_at IS NULL) OR (due_at IS NOT NULL))),
    CONSTRAINT instances_check7 CHECK (((error_code IS NOT NULL) = (status = ANY (ARRAY['failing'::text, 'failed'::text, 'raised'::text])))),
    CONSTRAINT instances_check8 CHECK (((status <> ALL (ARRAY['completed'::text, 'raised'::text, 'failed'::text, 'cancelled'::text])) OR ((due_at IS NULL) AND (claim IS NULL) AND (unsettled_children = 0)))),
    CONSTRAINT instances_concurrency_check CHECK ((concurrency > 0))
)
WITH (fillfactor='70');
CREATE TABLE stepwell.labels (
    instance_id uuid NOT NULL,
    label text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE stepwell.lock_entries (
    instance_id uuid NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    queued_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    priority text NOT NULL,
    max_holders integer NOT NULL,
    state text NOT NULL,
    place bigint,
    is_told boolean DEFAULT false NOT NULL,
    CONSTRAINT lock_entries_check CHECK (((place IS NOT NULL) = (state = ANY (ARRAY['held'::text, 'shared'::text])))),
    CONSTRAINT lock_entries_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'paused'::text, 'held'::text, 'shared'::text])))
);
ALTER TABLE stepwell.lock_entries ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME stepwell.lock_entries_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE stepwell.locks (
    digest text NOT NULL COLLATE pg_catalog."C",
    passes jsonb DEFAULT '{}'::jsonb NOT NULL
);
CREATE TABLE stepwell.log_gaps (
    instance_id uuid NOT NULL,
    "time" timestamp with time zone NOT NULL,
    id bigint NOT NULL,
    dropped bigint NOT NULL
);
CREATE TABLE stepwell.logs (
    instance_id uuid NOT NULL,
    "time" timestamp with time zone NOT NULL,
    id bigint NOT NULL,
    level text NOT NULL,
    event text NOT NULL,
    task text,
    message text,
    code text,
    data text,
    meta text,
    CONSTRAINT logs_level_check CHECK ((level = ANY (ARRAY['debug'::text, 'info'::text, 'warn'::text, 'error'::text])))
);
ALTER TABLE stepwell.logs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME stepwell.logs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE stepwell.metrics (
    subject text NOT NULL COLLATE pg_catalog."C",
    metric text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL COLLATE pg_catalog."C",
    total double precision NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE stepwell.payloads (
    instance_id uuid NOT NULL,
    slot text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    value text NOT NULL
);
CREATE TABLE stepwell.pools (
    name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stepwell.rate_limits (
    digest text NOT NULL COLLATE pg_catalog."C",
    free_at timestamp with time zone NOT NULL,
    tail timestamp with time zone NOT NULL,
    slid_us bigint DEFAULT 0 NOT NULL,
    restarted boolean DEFAULT false NOT NULL,
    spacing_us bigint DEFAULT 0 NOT NULL,
    process text COLLATE pg_catalog."C",
    task text COLLATE pg_catalog."C",
    held_until timestamp with time zone,
    seen_at timestamp with time zone NOT NULL,
    last_ticket timestamp with time zone NOT NULL,
    contested integer DEFAULT 0 NOT NULL,
    call_at timestamp with time zone
);
CREATE TABLE stepwell.rulesets (
    name text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    document text NOT NULL,
    digest bytea NOT NULL,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    actor text,
    CONSTRAINT rulesets_version_check CHECK ((version > 0))
);
CREATE TABLE stepwell.schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL,
    version integer NOT NULL,
    revision uuid DEFAULT gen_random_uuid() NOT NULL,
    timing text,
    next_at timestamp with time zone,
    retry_at timestamp with time zone,
    last_at timestamp with time zone,
    last_instance uuid,
    last_error text,
    skipped bigint DEFAULT 0 NOT NULL,
    last_skipped_at timestamp with time zone,
    paused_timing text,
    paused_next_at timestamp with time zone,
    actor text,
    process text COLLATE pg_catalog."C",
    CONSTRAINT schedules_check CHECK (((timing IS NULL) = (next_at IS NULL)))
);
CREATE TABLE stepwell.sessions (
    digest bytea NOT NULL,
    token_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE stepwell.signal_keys (
    instance_id uuid NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    delivered boolean NOT NULL
);
CREATE TABLE stepwell.signals (
    instance_id uuid NOT NULL,
    task text NOT NULL,
    id bigint NOT NULL,
    answer text NOT NULL,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL
);
ALTER TABLE stepwell.signals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME stepwell.signals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE MATERIALIZED VIEW stepwell.this_copy AS
 SELECT gen_random_uuid() AS id
  WITH NO DATA;
CREATE TABLE stepwell.tokens (
    id uuid NOT NULL,
    digest bytea NOT NULL,
    label text,
    perms text[] NOT NULL,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    last_used_at timestamp with time zone,
    revoked_at timestamp with time zone,
    seed text,
    subject text,
    groups text[] DEFAULT '{}'::text[] NOT NULL,
    processes text[],
    expires_at timestamp with time zone,
    CONSTRAINT tokens_perms_check CHECK ((cardinality(perms) > 0)),
    CONSTRAINT tokens_processes_check CHECK ((cardinality(processes) > 0)),
    CONSTRAINT tokens_seed_check CHECK ((seed = ANY (ARRAY['listed'::text, 'removed'::text])))
);
CREATE TABLE stepwell.tree_room (
    instance_id uuid NOT NULL,
    share integer NOT NULL,
    room integer NOT NULL,
    is_full boolean DEFAULT false NOT NULL,
    counted_at timestamp with time zone,
    CONSTRAINT tree_room_room_check CHECK ((room >= 0))
);
CREATE TABLE stepwell.undos (
    instance_id uuid NOT NULL,
    number integer NOT NULL,
    task text NOT NULL COLLATE pg_catalog."C",
    pool text NOT NULL COLLATE pg_catalog."C",
    calls boolean NOT NULL,
    spawn_step bigint,
    concurrency integer,
    scope text
);
CREATE TABLE stepwell.waits (
    instance_id uuid NOT NULL,
    number bigint NOT NULL,
    process text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    task text NOT NULL COLLATE pg_catalog."C",
    offered boolean NOT NULL,
    started_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone,
    claims bigint NOT NULL,
    claimed_by text,
    claim_expires timestamp with time zone,
    reclaimable boolean NOT NULL,
    expired_claims integer NOT NULL,
    offer_at timestamp with time zone,
    crash text,
    event jsonb,
    root_process text COLLATE pg_catalog."C",
    assignee text[],
    exclude text[],
    notifies boolean DEFAULT false NOT NULL,
    link text COLLATE pg_catalog."C",
    CONSTRAINT waits_check CHECK (((claimed_by IS NULL) = (claim_expires IS NULL)))
)
WITH (fillfactor='70');
CREATE TABLE stepwell.webhook_deliveries (
    webhook text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    count bigint DEFAULT 1 NOT NULL,
    reason text,
    event text,
    key text,
    instance_id uuid
);
ALTER TABLE stepwell.webhook_deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME stepwell.webhook_deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE stepwell.webhooks (
    name text NOT NULL COLLATE pg_catalog."C",
    document text NOT NULL,
    actor text,
    updated_at timestamp with time zone NOT NULL
);
CREATE TABLE stepwell.workers (
    id uuid NOT NULL,
    name text NOT NULL,
    pools text[] NOT NULL,
    slots integer NOT NULL,
    stopping boolean NOT NULL,
    started_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    seen_at timestamp with time zone DEFAULT stepwell.now() NOT NULL
);
INSERT INTO stepwell.accepted_copy VALUES ('b0a0143e-3f0e-40a0-beb8-99d1cc86b517', '724');
INSERT INTO stepwell.alembic_version VALUES ('0017');
INSERT INTO stepwell.channels VALUES ('pay-once', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('pay-paced', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('pay-later', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('batch', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('ask', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('ask-once', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('ask-until', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('score', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('pay', 'stable', 1, NULL);
INSERT INTO stepwell.channels VALUES ('saga', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('saga-batch', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('locked', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('settle', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('approve', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('timed', 'latest', 1, NULL);
INSERT INTO stepwell.channels VALUES ('pay', 'latest', 2, NULL);
INSERT INTO stepwell.definitions VALUES ('pay', 1, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v1 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xb224a5e25c2e63245c503adc3a8193b8f12bdb452f5cb28dc0656fe27f07970c', '2024-06-03 09:00:00.044088+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('pay-once', 1, '{"name":"pay-once","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["only_once.interrupted"],"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.send"}', '{}', '{"processes":{},"rulesets":{}}', '\xb8a67a82cb4d9076d68b5831120fc1c50fe8907fae47634eaff3fda8d090b09d', '2024-06-03 09:00:00.04495+00', NULL, '{send}');
INSERT INTO stepwell.definitions VALUES ('pay-paced', 1, '{"name":"pay-paced","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end","rate_limit":{"key":"bank","calls":1,"per":"1h"}}],"output":"$: outputs.send"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xc17cc7be785daf7495eb55e8f8db7aed7947020c04ae0e8056bb13993baf1a4c', '2024-06-03 09:00:00.045409+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('pay-later', 1, '{"name":"pay-later","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"note","output":"noted ${ input.ref }","switch":"next"},{"id":"rest","action":{"type":"delay","for":"1d"},"switch":"next"},{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":["$: outputs.note","$: outputs.send"]}', '{declined}', '{"processes":{},"rulesets":{}}', '\x3375375b7522166584b705817c9bece9fdb06797ec387add35e9d9d0781a9abb', '2024-06-03 09:00:00.045855+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('batch', 1, '{"name":"batch","input_schema":{"type":"object","required":["payments","width"],"properties":{"payments":{"type":"array","items":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}}},"width":{"type":"integer"}}},"tasks":[{"id":"each","action":{"type":"child_list","name":"pay","over":"$: input.payments","concurrency":"$: input.width","result_schema":{"type":"string"}},"switch":"end"}],"output":"$: outputs.each"}', '{}', '{"processes":{"pay":1},"rulesets":{}}', '\x3e46a63ba7fde18fc67946e46b4bf3399bd6ef73d0fbaae147b9b10006b11ebb', '2024-06-03 09:00:00.046318+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('ask', 1, '{"name":"ask","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"goto":"end"}],"switch":"end"}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x7f378d45480efd95ef279a05a76397ce0884e6782cf81313c6b0b8f8a0e877b8', '2024-06-03 09:00:00.046738+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('ask-once', 1, '{"name":"ask-once","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\xafdd6c2ceaa98463b88f99bb1a0618e4c7750074c1fdf66f0263547bf6f679c5', '2024-06-03 09:00:00.047153+00', NULL, '{ask}');
INSERT INTO stepwell.definitions VALUES ('ask-until', 1, '{"name":"ask-until","input_schema":{"type":"integer"},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"goto":"end"}],"switch":"end","timeout":{"until":"$: input"}}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\xfd86743eaf530224233fb0c757f5e3655e0ce93178ca8772e508c73cd56be2ca', '2024-06-03 09:00:00.047417+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('score', 1, '{"name":"score","tasks":[{"id":"score","action":{"type":"rules","name":"points","input":{"data":{}},"result_schema":{}},"switch":"end"}],"output":"$: outputs.score"}', '{}', '{"processes":{},"rulesets":{"points":1}}', '\xd2c22b2f995d12bd3e0903fc607191036142b3b1074fea6a6a458e5f6c510c8a', '2024-06-03 09:00:00.047637+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('saga', 1, '{"name":"saga","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"vars_schema":{"properties":{"passed":{"type":"integer","default":0}}},"tasks":[{"id":"reserve","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }-reserve"},"set":{"passed":"$: vars.passed + 1"},"undo":{"action":{"type":"fetch","url":"${ config.bank }/${ input.ref }-release"}},"switch":"next"},{"id":"charge","only_once":true,"action":{"type":"fetch","url":"${ config.bank }/${ input.ref }-charge"},"set":{"passed":"$: vars.passed + 1"},"switch":"end"}],"output":"$: vars.passed","on_end":{"action":{"type":"fetch","url":"${ config.bank }/${ input.ref }-${ ending.status }"}}}', '{}', '{"processes":{},"rulesets":{}}', '\x5997120bd8c86c6b8acfb686158ccf11ad6aac6fdce94f59a0203da8ee53c0b0', '2024-06-03 09:00:00.241494+00', NULL, '{reserve,reserve.undo,charge,on_end}');
INSERT INTO stepwell.definitions VALUES ('saga-batch', 1, '{"name":"saga-batch","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"}}},"tasks":[{"id":"each","action":{"type":"child_list","name":"saga","over":["$: input"],"join":"settled"},"switch":"end"}],"output":"$: map(outputs.each, child => child.status)"}', '{}', '{"processes":{"saga":1},"rulesets":{}}', '\xb4a7e7493fba12cbc70d0a884707ebc8ea3e99579643498249bb0e272fd509be', '2024-06-03 09:00:00.24184+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('locked', 1, '{"name":"locked","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"priority":"high","lock":{"key":"seller"},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }-send"},"switch":"end"}]}', '{}', '{"processes":{},"rulesets":{}}', '\xa21be0e2e631a7fd791245f465163a89ddfb1abf825f605af8d2a9771a330c0b', '2024-06-03 09:00:00.242087+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('settle', 1, '{"name":"settle","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"}}},"tasks":[{"id":"settled","action":{"type":"external","event":{"name":"settled","key":"$: input.ref"},"result_schema":{"type":"string"}},"switch":"end"}],"output":"$: outputs.settled"}', '{}', '{"processes":{},"rulesets":{}}', '\x4c8c6d394bc2791684ded86dc1688da2390e35a585e4cacbf91c460bed39d2b4', '2024-06-03 09:00:00.242411+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('approve', 1, '{"name":"approve","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"approve","action":{"type":"external","assignee":"finance"},"notify":{"every":"1d","times":2,"action":{"type":"fetch","url":"${ config.bank }/${ input.ref }-notice-${ wait.count }","body":{"link":"$: wait.url"}}},"output":{"by":"$: self.actor"},"switch":"end"}],"output":"$: outputs.approve.by"}', '{}', '{"processes":{},"rulesets":{}}', '\x65013a62059b7d178d3e780a8f349c6f798e50b5e006527ebe8e7e2d866f9286', '2024-06-03 09:00:00.243053+00', NULL, '{approve.notify}');
INSERT INTO stepwell.definitions VALUES ('timed', 1, '{"name":"timed","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"}}},"timeout":"1h","tasks":[{"id":"wait","action":{"type":"external"},"switch":"end"}]}', '{}', '{"processes":{},"rulesets":{}}', '\xb51475f50271380e6674f944edad31c5294af4000355ada0aa5707d90d7c061f', '2024-06-03 09:00:00.243349+00', NULL, '{}');
INSERT INTO stepwell.definitions VALUES ('pay', 2, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v2 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', NULL, '2024-06-03 09:00:00.331534+00', NULL, '{}');
INSERT INTO stepwell.event_waits VALUES ('01a2cc55-8411-7528-af1d-f540b3961085', 1, '244a1efeab942c2693e71bf8bc3873308b91a26e0bca13625ce56f6682a8b819settled', '2024-06-03 09:00:00.301303+00');
INSERT INTO stepwell.events OVERRIDING SYSTEM VALUE VALUES (1, 'cc5fff36680e8c1cfd8fc6a65f633cc372edf8d1d5a167b28c844c901e13e810settled', 'settled', 'early-event', NULL, '{"result":"sent before","details":{"event":"settled"},"posted":{}}', '2024-06-03 09:00:00.308428+00', '2250-01-01 00:00:00+00');
INSERT INTO stepwell.idempotency_keys VALUES ('order-7', '01a2cc55-834d-7838-973a-5a29601947b2', '\xab00dbf2d71bf9103578de92deb69f96627e3c23e8edad3023e47a9da14c77a1');
INSERT INTO stepwell.instances VALUES ('01a2cc55-831e-7e28-bc70-8c30eb3e4c96', 'pay', 1, '2024-06-03 09:00:00.059358+00', '2024-06-03 09:00:00.059358+00', '01a2cc55-831e-7e28-bc70-8c30eb3e4c96', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.059358+00', '2024-06-03 09:00:00.059358+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8324-7c11-b85a-3e7ead99f664', 'pay', 1, '2024-06-03 09:00:00.062731+00', '2024-06-03 09:00:00.062731+00', '01a2cc55-8324-7c11-b85a-3e7ead99f664', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.062731+00', '2024-06-03 09:00:00.062731+00', '01a2cc55-8329-7bc0-85fd-1fce531751f1', '2024-06-03 09:01:00.069366+00', 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8326-7bcd-96c5-418e464bb499', 'pay-once', 1, '2024-06-03 09:00:00.066163+00', '2024-06-03 09:00:00.066163+00', '01a2cc55-8326-7bcd-96c5-418e464bb499', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.066163+00', '2024-06-03 09:00:00.066163+00', '01a2cc55-8329-71a0-aefd-721ee52c38bc', '2024-06-03 09:01:00.069366+00', 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', 'pay', 1, '2024-06-03 09:00:00.107684+00', '2024-06-03 09:00:00.110468+00', '01a2cc55-8351-7aa3-a33b-40d915afd032', NULL, 0, NULL, NULL, 'raised', 'send', 'ready', 'default', true, false, 0, 'declined', 'The bank declined', NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-832d-7140-96c7-1f0a17d4e571', 'pay', 1, '2024-06-03 09:00:00.072141+00', '2024-06-03 09:00:00.077631+00', '01a2cc55-832d-7140-96c7-1f0a17d4e571', NULL, 0, NULL, NULL, 'running', 'send', 'backoff', 'default', true, false, 1, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, '2024-06-03 09:35:11.179206+00', NULL, NULL, NULL, 0, '{1,0}', false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', 'pay-paced', 1, '2024-06-03 09:00:00.081324+00', '2024-06-03 09:00:00.087539+00', '01a2cc55-8335-72e4-909b-03fa8d260501', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-835c-7e89-90cd-fb9f74956dcb', 'pay', 1, '2024-06-03 09:00:00.118745+00', '2024-06-03 09:00:00.13653+00', '01a2cc55-835c-7e89-90cd-fb9f74956dcb', NULL, 0, NULL, NULL, 'cancelled', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-833e-7991-847b-d517c86ce042', 'pay-paced', 1, '2024-06-03 09:00:00.08897+00', '2024-06-03 09:00:00.093033+00', '01a2cc55-833e-7991-847b-d517c86ce042', NULL, 0, NULL, NULL, 'running', 'send', 'rate_limit', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, '4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 09:00:00.091468+00', 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', 'pay', 1, '2024-06-03 09:00:00.111785+00', '2024-06-03 09:00:00.114059+00', '01a2cc55-8355-74d1-8b99-deb237ac43c7', NULL, 0, NULL, NULL, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', 'pay-later', 1, '2024-06-03 09:00:00.097326+00', '2024-06-03 09:00:00.100516+00', '01a2cc55-8344-79a4-b106-da7cc161d6f7', NULL, 0, NULL, NULL, 'running', 'rest', 'delay', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, '2024-06-04 09:00:00.100234+00', NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-834c-7533-bd66-d3ac939ba1a5', 'score', 1, '2024-06-03 09:00:00.101869+00', '2024-06-03 09:00:00.101869+00', '01a2cc55-834c-7533-bd66-d3ac939ba1a5', NULL, 0, NULL, NULL, 'running', 'score', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.101869+00', '2024-06-03 09:00:00.101869+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', 'pay', 1, '2024-06-03 09:00:00.103519+00', '2024-06-03 09:00:00.106624+00', '01a2cc55-834d-7838-973a-5a29601947b2', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-836f-726c-a437-78de8354fa2d', 'batch', 1, '2024-06-03 09:00:00.140068+00', '2024-06-03 09:00:00.140068+00', '01a2cc55-836f-726c-a437-78de8354fa2d', NULL, 0, NULL, NULL, 'running', 'each', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.140068+00', '2024-06-03 09:00:00.140068+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8359-7104-a571-78049d85482c', 'pay', 1, '2024-06-03 09:00:00.115298+00', '2024-06-03 09:00:00.124481+00', '01a2cc55-8359-7104-a571-78049d85482c', NULL, 0, NULL, NULL, 'pausing', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 1, '2024-06-03 09:00:00.115298+00', '2024-06-03 09:00:00.115298+00', '01a2cc55-835b-716e-9741-97b85da3cc3f', '2024-06-03 09:01:00.11701+00', 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-835b-7a34-b504-751e28df7fd6', 'pay', 1, '2024-06-03 09:00:00.117764+00', '2024-06-03 09:00:00.129433+00', '01a2cc55-835b-7a34-b504-751e28df7fd6', NULL, 0, NULL, NULL, 'paused', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 1, '2024-06-03 09:00:00.117764+00', NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-835a-7b5b-88e2-f04b2c845c90', 'pay', 1, '2024-06-03 09:00:00.116315+00', '2024-06-03 09:00:00.133009+00', '01a2cc55-835a-7b5b-88e2-f04b2c845c90', NULL, 0, NULL, NULL, 'cancelling', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 1, '2024-06-03 09:00:00.116315+00', '2024-06-03 09:00:00.116315+00', '01a2cc55-835b-76d6-b65c-9fc52c2e65ef', '2024-06-03 09:01:00.11701+00', 0, NULL, false, NULL, NULL, 0, NULL, '{"status": "cancelled"}', NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8373-74bc-9768-d0ab9b85a579', 'batch', 1, '2024-06-03 09:00:00.14145+00', '2024-06-03 09:00:00.145608+00', '01a2cc55-8373-74bc-9768-d0ab9b85a579', NULL, 0, NULL, NULL, 'running', 'each', 'waiting', 'default', false, false, 0, NULL, NULL, 0, 2, 2, 1, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8378-7076-88e5-8a598249dc80', 'pay', 1, '2024-06-03 09:00:00.146154+00', '2024-06-03 09:00:00.146154+00', '01a2cc55-8373-74bc-9768-d0ab9b85a579', '01a2cc55-8373-74bc-9768-d0ab9b85a579', 1, 0, 0, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.146154+00', '2024-06-03 09:00:00.146154+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, 'batch', NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8378-7c77-8e08-eecac8ba0610', 'pay', 1, '2024-06-03 09:00:00.146154+00', '2024-06-03 09:00:00.146154+00', '01a2cc55-8373-74bc-9768-d0ab9b85a579', '01a2cc55-8373-74bc-9768-d0ab9b85a579', 1, 0, 1, 'running', 'send', 'window', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, 'batch', NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', 'pay', 1, '2024-06-03 09:00:00.151958+00', '2024-06-03 09:00:00.156728+00', '01a2cc55-8379-7746-beb0-106efe64f0fe', '01a2cc55-8379-7746-beb0-106efe64f0fe', 1, 0, 0, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, 'batch', NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', 'pay', 1, '2024-06-03 09:00:00.151958+00', '2024-06-03 09:00:00.156728+00', '01a2cc55-8379-7746-beb0-106efe64f0fe', '01a2cc55-8379-7746-beb0-106efe64f0fe', 1, 0, 1, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, 'batch', NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8379-7746-beb0-106efe64f0fe', 'batch', 1, '2024-06-03 09:00:00.147681+00', '2024-06-03 09:00:00.15792+00', '01a2cc55-8379-7746-beb0-106efe64f0fe', NULL, 0, NULL, NULL, 'running', 'each', 'collecting', 'default', false, false, 0, NULL, NULL, 0, 2, 0, NULL, NULL, NULL, 0, 2, 2, '2024-06-03 09:00:00.15792+00', '2024-06-03 09:00:00.15792+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8389-73dd-8acb-00dfc9911f66', 'pay', 1, '2024-06-03 09:00:00.163199+00', '2024-06-03 09:00:00.163199+00', '01a2cc55-8385-748b-b8b0-40045bfa88d7', '01a2cc55-8385-748b-b8b0-40045bfa88d7', 1, 0, 1, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.163199+00', '2024-06-03 09:00:00.163199+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, 'batch', NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8389-7d15-b31d-ad573a1888d7', 'pay', 1, '2024-06-03 09:00:00.163199+00', '2024-06-03 09:00:00.169224+00', '01a2cc55-8385-748b-b8b0-40045bfa88d7', '01a2cc55-8385-748b-b8b0-40045bfa88d7', 1, 0, 0, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, 'batch', NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8385-748b-b8b0-40045bfa88d7', 'batch', 1, '2024-06-03 09:00:00.15953+00', '2024-06-03 09:00:00.170325+00', '01a2cc55-8385-748b-b8b0-40045bfa88d7', NULL, 0, NULL, NULL, 'failing', 'each', 'waiting', 'default', false, false, 0, 'http.400', 'task "send": http.400: null', 0, 2, 1, NULL, NULL, NULL, 0, 1, 2, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8391-7682-a0be-f840650826f1', 'ask', 1, '2024-06-03 09:00:00.172665+00', '2024-06-03 09:00:00.177046+00', '01a2cc55-8391-7682-a0be-f840650826f1', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 2, 2, '2024-06-03 09:00:30.180425+00', NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83a7-7519-88af-c7028b47572a', 'ask-once', 1, '2024-06-03 09:00:00.194+00', '2024-06-03 09:00:00.196097+00', '01a2cc55-83a7-7519-88af-c7028b47572a', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 2, 2, '2024-06-03 09:00:30.197684+00', NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'only_once', NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', 'ask', 1, '2024-06-03 09:00:00.181885+00', '2024-06-03 09:00:00.185166+00', '01a2cc55-839b-7930-b9da-5dcc56916266', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 2, 3, '2024-06-03 09:00:30.187316+00', NULL, NULL, NULL, 0, NULL, false, NULL, '{"ask": 1}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83a2-7511-b9d9-570fbb6cf45b', 'ask', 1, '2024-06-03 09:00:00.188423+00', '2024-06-03 09:00:00.206772+00', '01a2cc55-83a2-7511-b9d9-570fbb6cf45b', NULL, 0, NULL, NULL, 'running', 'ask', 'answered', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 3, 3, '2024-06-03 09:00:00.206772+00', '2024-06-03 09:00:00.206772+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83b6-770a-ac30-22b9593d437d', 'ask', 1, '2024-06-03 09:00:00.208185+00', '2024-06-03 09:00:00.210859+00', '01a2cc55-83b6-770a-ac30-22b9593d437d', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83ba-7b72-b934-3d9b12787225', 'ask-until', 1, '2024-06-03 09:00:00.213095+00', '2024-06-03 09:00:00.21591+00', '01a2cc55-83ba-7b72-b934-3d9b12787225', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1, 1, '2025-06-03 09:00:00+00', NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', 'ask-until', 1, '2024-06-03 09:00:00.217005+00', '2024-06-03 09:00:00.218995+00', '01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1, 1, '2250-06-03 09:00:00+00', NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', 'saga', 1, '2024-06-03 09:00:00.263632+00', '2024-06-03 09:00:00.268097+00', '01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', NULL, 0, NULL, NULL, 'failed', 'charge', 'ready', 'default', true, false, 0, 'http.timeout', 'task "charge": http.timeout: no answer', NULL, 0, 0, NULL, NULL, NULL, 0, 2, 3, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 1, '{"newest": {"pool": "default", "task": "reserve.undo", "calls": true, "number": 1}, "pending": 1, "has_had_own": true}', NULL, '{"code": "http.timeout", "reason": "only_once", "message": "task \"charge\" of instance 01a2cc55-83ed-7899-a6be-d0e3f0cb99e6 may or may not have taken effect (http.timeout)"}', NULL, NULL, NULL, NULL, false, true, false, false, NULL, NULL, NULL, NULL, '{"pool": "default", "reads": ["input"]}', false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83c2-7c56-ac06-c322dae581bc', 'ask', 1, '2024-06-03 09:00:00.219997+00', '2024-06-03 09:00:00.219997+00', '01a2cc55-83c2-7c56-ac06-c322dae581bc', NULL, 0, NULL, NULL, 'running', 'ask', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 2, '2024-06-03 09:00:00.219997+00', '2024-06-03 09:00:00.219997+00', NULL, NULL, 0, NULL, false, NULL, '{"ask": 2}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83dc-7210-8729-bdbee186d3a9', 'saga', 1, '2024-06-03 09:00:00.248702+00', '2024-06-03 09:00:00.254583+00', '01a2cc55-83dc-7210-8729-bdbee186d3a9', NULL, 0, NULL, NULL, 'running', 'charge', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 1, '2024-06-03 09:00:00.254583+00', '2024-06-03 09:00:00.254583+00', NULL, NULL, 0, NULL, false, NULL, NULL, 1, '{"newest": {"pool": "default", "task": "reserve.undo", "calls": true, "number": 1}, "pending": 1, "has_had_own": true}', NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, '{"pool": "default", "reads": ["input"], "is_owed": true}', false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', 'saga', 1, '2024-06-03 09:00:00.256411+00', '2024-06-03 09:00:00.262508+00', '01a2cc55-83e6-789a-9202-68742af138c1', NULL, 0, NULL, NULL, 'undoing', 'reserve.undo', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 3, 2, '2024-06-03 09:00:00.262508+00', '2024-06-03 09:00:00.262508+00', NULL, NULL, 0, NULL, false, NULL, NULL, 2, '{"newest": {"pool": "default", "task": "reserve.undo", "calls": true, "number": 1}, "pending": 1, "has_had_own": true}', '{"code": "http.400", "error": "task \"charge\": http.400: null", "status": "failed", "stopped_at": {"task": "charge"}}', NULL, NULL, NULL, NULL, NULL, false, true, false, false, NULL, NULL, NULL, NULL, '{"pool": "default", "reads": ["input"], "is_owed": true}', false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', 'saga', 1, '2024-06-03 09:00:00.275779+00', '2024-06-03 09:00:00.280584+00', '01a2cc55-83f9-7567-bb4b-e8a329ce7b03', NULL, 0, NULL, NULL, 'completed', 'charge', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 2, 3, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 1, '{"has_had_own": true}', NULL, NULL, NULL, NULL, NULL, NULL, false, true, false, false, NULL, NULL, NULL, NULL, '{"pool": "default", "reads": ["input"]}', false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('8f2ab74c-321a-5762-9841-5c439741343f', 'saga', 1, '2024-06-03 09:00:00.269212+00', '2024-06-03 09:00:00.274617+00', '01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', 1, NULL, NULL, 'completed', 'on_end', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 3, 2, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, '{"count": 1, "is_sending": true, "started_at": "2024-06-03T09:00:00.263632Z"}', NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('67660fc7-60ff-5f7d-a91d-33b14772ae0e', 'saga', 1, '2024-06-03 09:00:00.28153+00', '2024-06-03 09:00:00.282689+00', '01a2cc55-83f9-7567-bb4b-e8a329ce7b03', '01a2cc55-83f9-7567-bb4b-e8a329ce7b03', 1, NULL, NULL, 'running', 'on_end', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 0, '2024-06-03 09:00:00.282689+00', '2024-06-03 09:00:00.282689+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, '{"started_at": "2024-06-03T09:00:00.275779Z"}', NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8401-7347-9b24-b5f55480b848', 'saga-batch', 1, '2024-06-03 09:00:00.284619+00', '2024-06-03 09:00:00.287127+00', '01a2cc55-8401-7347-9b24-b5f55480b848', NULL, 0, NULL, NULL, 'running', 'each', 'waiting', 'default', false, false, 0, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, '{"kind": "settled"}', NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8406-76be-a122-1c9b98da558f', 'saga', 1, '2024-06-03 09:00:00.287549+00', '2024-06-03 09:00:00.287549+00', '01a2cc55-8401-7347-9b24-b5f55480b848', '01a2cc55-8401-7347-9b24-b5f55480b848', 1, 0, 0, 'running', 'reserve', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.287549+00', '2024-06-03 09:00:00.287549+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, 'saga-batch', NULL, NULL, '{"pool": "default", "reads": ["input"], "is_owed": true}', false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8406-768e-b6dc-a557c5476037', 'locked', 1, '2024-06-03 09:00:00.289594+00', '2024-06-03 09:00:00.289594+00', '01a2cc55-8406-768e-b6dc-a557c5476037', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 1, '2024-06-03 09:00:00.294033+00', '2024-06-03 09:00:00.294033+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'high', '{"key": "seller", "limit": 1, "digest": "a4279eae47aaa7417da62434795a011ccb0ec870f7f56646d181b5500a892a9a", "is_held": true}', NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-840d-75c1-b407-47d3d9c297ee', 'locked', 1, '2024-06-03 09:00:00.295436+00', '2024-06-03 09:00:00.298119+00', '01a2cc55-840d-75c1-b407-47d3d9c297ee', NULL, 0, NULL, NULL, 'running', 'send', 'lock', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'high', '{"key": "seller", "limit": 1, "digest": "a4279eae47aaa7417da62434795a011ccb0ec870f7f56646d181b5500a892a9a"}', NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8411-7528-af1d-f540b3961085', 'settle', 1, '2024-06-03 09:00:00.300186+00', '2024-06-03 09:00:00.304058+00', '01a2cc55-8411-7528-af1d-f540b3961085', NULL, 0, NULL, NULL, 'running', 'settled', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8418-707b-8ce1-87504e0426ff', 'settle', 1, '2024-06-03 09:00:00.306331+00', '2024-06-03 09:00:00.306331+00', '01a2cc55-8418-707b-8ce1-87504e0426ff', NULL, 0, NULL, NULL, 'running', 'settled', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, 0, '2024-06-03 09:00:00.306331+00', '2024-06-03 09:00:00.306331+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-841b-7016-94c5-7eafd5215881', 'timed', 1, '2024-06-03 09:00:00.310416+00', '2024-06-03 09:00:00.313548+00', '01a2cc55-841b-7016-94c5-7eafd5215881', NULL, 0, NULL, NULL, 'running', 'wait', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, '2024-06-03 10:00:00.310416+00', false, false, false, false, NULL, NULL, NULL, NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8421-7834-96f3-2157d8c915aa', 'approve', 1, '2024-06-03 09:00:00.316086+00', '2024-06-03 09:00:00.317599+00', '01a2cc55-8421-7834-96f3-2157d8c915aa', NULL, 0, NULL, NULL, 'running', 'approve', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, '{"assignee": ["finance"]}', NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('c6d7c6b0-88c2-54cd-bc7c-b97c13e75991', 'approve', 1, '2024-06-03 09:00:00.317199+00', '2024-06-03 09:00:00.318706+00', '01a2cc55-8421-7834-96f3-2157d8c915aa', '01a2cc55-8421-7834-96f3-2157d8c915aa', 1, NULL, NULL, 'running', 'approve.notify', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 1, 0, '2024-06-03 09:00:00.318706+00', '2024-06-03 09:00:00.318706+00', NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, '{"started_at": "2024-06-03T09:00:00.316086Z"}', NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', 'approve', 1, '2024-06-03 09:00:00.319704+00', '2024-06-03 09:00:00.321047+00', '01a2cc55-8425-7586-9e44-9a46ef5652e3', NULL, 0, NULL, NULL, 'running', 'approve', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, '{"assignee": ["finance"]}', NULL, NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.instances VALUES ('31dc0f20-99ff-538e-9688-f873349ec854', 'approve', 1, '2024-06-03 09:00:00.320691+00', '2024-06-03 09:00:00.325986+00', '01a2cc55-8425-7586-9e44-9a46ef5652e3', '01a2cc55-8425-7586-9e44-9a46ef5652e3', 1, NULL, NULL, 'running', 'approve.notify', 'delay', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 3, 2, '2024-06-04 09:00:00.320691+00', NULL, NULL, NULL, 0, NULL, false, NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, NULL, NULL, NULL, '{"count": 1, "started_at": "2024-06-03T09:00:00.319704Z"}', NULL, false, 'normal', NULL, NULL, 0, false, NULL);
INSERT INTO stepwell.labels VALUES ('01a2cc55-831e-7e28-bc70-8c30eb3e4c96', 'case:ready', '2024-06-03 09:00:00.059358+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8324-7c11-b85a-3e7ead99f664', 'case:lapsed', '2024-06-03 09:00:00.062731+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8326-7bcd-96c5-418e464bb499', 'case:lapsed-once', '2024-06-03 09:00:00.066163+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-832d-7140-96c7-1f0a17d4e571', 'case:backoff', '2024-06-03 09:00:00.072141+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', 'case:took-the-turn', '2024-06-03 09:00:00.081324+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-833e-7991-847b-d517c86ce042', 'case:rate-limit', '2024-06-03 09:00:00.08897+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', 'case:delay', '2024-06-03 09:00:00.097326+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-834c-7533-bd66-d3ac939ba1a5', 'case:rules', '2024-06-03 09:00:00.101869+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', 'case:completed', '2024-06-03 09:00:00.103519+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', 'case:raised', '2024-06-03 09:00:00.107684+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', 'case:failed', '2024-06-03 09:00:00.111785+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8359-7104-a571-78049d85482c', 'case:pausing', '2024-06-03 09:00:00.115298+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-835a-7b5b-88e2-f04b2c845c90', 'case:cancelling', '2024-06-03 09:00:00.116315+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-835b-7a34-b504-751e28df7fd6', 'case:paused', '2024-06-03 09:00:00.117764+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-835c-7e89-90cd-fb9f74956dcb', 'case:cancelled', '2024-06-03 09:00:00.118745+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-836f-726c-a437-78de8354fa2d', 'case:unspawned', '2024-06-03 09:00:00.140068+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8373-74bc-9768-d0ab9b85a579', 'case:window', '2024-06-03 09:00:00.14145+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8379-7746-beb0-106efe64f0fe', 'case:collecting', '2024-06-03 09:00:00.147681+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8385-748b-b8b0-40045bfa88d7', 'case:failing', '2024-06-03 09:00:00.15953+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-8391-7682-a0be-f840650826f1', 'case:claimed', '2024-06-03 09:00:00.172665+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', 'case:signal-behind-claim', '2024-06-03 09:00:00.181885+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-83a2-7511-b9d9-570fbb6cf45b', 'case:answered', '2024-06-03 09:00:00.188423+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-83a7-7519-88af-c7028b47572a', 'case:claimed-once', '2024-06-03 09:00:00.194+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-83b6-770a-ac30-22b9593d437d', 'case:unclaimed', '2024-06-03 09:00:00.208185+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-83ba-7b72-b934-3d9b12787225', 'case:deadline-passed', '2024-06-03 09:00:00.213095+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', 'case:deadline-ahead', '2024-06-03 09:00:00.217005+00');
INSERT INTO stepwell.labels VALUES ('01a2cc55-83c2-7c56-ac06-c322dae581bc', 'case:early-signals', '2024-06-03 09:00:00.219997+00');
INSERT INTO stepwell.lock_entries OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8406-768e-b6dc-a557c5476037', 'a4279eae47aaa7417da62434795a011ccb0ec870f7f56646d181b5500a892a9a', 1, '2024-06-03 09:00:00.291168+00', 'high', 1, 'held', 1, true);
INSERT INTO stepwell.lock_entries OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-840d-75c1-b407-47d3d9c297ee', 'a4279eae47aaa7417da62434795a011ccb0ec870f7f56646d181b5500a892a9a', 2, '2024-06-03 09:00:00.296601+00', 'high', 1, 'waiting', NULL, false);
INSERT INTO stepwell.locks VALUES ('a4279eae47aaa7417da62434795a011ccb0ec870f7f56646d181b5500a892a9a', '{}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-831e-7e28-bc70-8c30eb3e4c96', '2024-06-03 09:00:00.059358+00', 1, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"ready","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8324-7c11-b85a-3e7ead99f664', '2024-06-03 09:00:00.062731+00', 2, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8326-7bcd-96c5-418e464bb499', '2024-06-03 09:00:00.066163+00', 3, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed-once","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-832d-7140-96c7-1f0a17d4e571', '2024-06-03 09:00:00.072141+00', 4, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"backoff","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-832d-7140-96c7-1f0a17d4e571', '2024-06-03 09:00:00.076206+00', 5, 'debug', 'action_failed', 'send', 'null', 'http.503', 'null', '{"status":503}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-832d-7140-96c7-1f0a17d4e571', '2024-06-03 09:00:00.076206+00', 6, 'warn', 'retry_scheduled', 'send', 'retry 1 of 1 at 2024-06-03T09:35:11.179Z', 'http.503', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', '2024-06-03 09:00:00.081324+00', 7, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"took-the-turn","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', '2024-06-03 09:00:00.086189+00', 8, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', '2024-06-03 09:00:00.086189+00', 9, 'info', 'inst_completed', 'send', NULL, NULL, '"paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-833e-7991-847b-d517c86ce042', '2024-06-03 09:00:00.08897+00', 10, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"rate-limit","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', '2024-06-03 09:00:00.097326+00', 11, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"delay","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', '2024-06-03 09:00:00.100234+00', 12, 'info', 'task_completed', 'note', 'on to rest', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', '2024-06-03 09:00:00.100234+00', 13, 'info', 'delay_armed', 'rest', 'until 2024-06-04T09:00:00.100Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-834c-7533-bd66-d3ac939ba1a5', '2024-06-03 09:00:00.101869+00', 14, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', '2024-06-03 09:00:00.103519+00', 15, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"completed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', '2024-06-03 09:00:00.106227+00', 16, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', '2024-06-03 09:00:00.106227+00', 17, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', '2024-06-03 09:00:00.107684+00', 18, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"raised","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', '2024-06-03 09:00:00.110104+00', 19, 'debug', 'action_failed', 'send', 'null', 'http.402', 'null', '{"status":402}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', '2024-06-03 09:00:00.110104+00', 20, 'info', 'inst_raised', 'send', 'The bank declined', 'declined', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', '2024-06-03 09:00:00.111785+00', 21, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', '2024-06-03 09:00:00.113244+00', 22, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', '2024-06-03 09:00:00.113244+00', 23, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8359-7104-a571-78049d85482c', '2024-06-03 09:00:00.115298+00', 24, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"pausing","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835a-7b5b-88e2-f04b2c845c90', '2024-06-03 09:00:00.116315+00', 25, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelling","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835b-7a34-b504-751e28df7fd6', '2024-06-03 09:00:00.117764+00', 26, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"paused","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835c-7e89-90cd-fb9f74956dcb', '2024-06-03 09:00:00.118745+00', 27, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelled","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8359-7104-a571-78049d85482c', '2024-06-03 09:00:00.124481+00', 28, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8359-7104-a571-78049d85482c', '2024-06-03 09:00:00.124481+00', 29, 'debug', 'inst_pausing', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835b-7a34-b504-751e28df7fd6', '2024-06-03 09:00:00.129433+00', 30, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835b-7a34-b504-751e28df7fd6', '2024-06-03 09:00:00.129433+00', 31, 'debug', 'inst_paused', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835a-7b5b-88e2-f04b2c845c90', '2024-06-03 09:00:00.133009+00', 32, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835a-7b5b-88e2-f04b2c845c90', '2024-06-03 09:00:00.133009+00', 33, 'debug', 'inst_cancelling', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835c-7e89-90cd-fb9f74956dcb', '2024-06-03 09:00:00.13653+00', 34, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-835c-7e89-90cd-fb9f74956dcb', '2024-06-03 09:00:00.13653+00', 35, 'debug', 'inst_cancelled', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-836f-726c-a437-78de8354fa2d', '2024-06-03 09:00:00.140068+00', 36, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"***"},{"ref":"unspawned-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8373-74bc-9768-d0ab9b85a579', '2024-06-03 09:00:00.14145+00', 37, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"***"},{"ref":"window-2","amount":10.50,"pin":"***"}],"width":1}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8373-74bc-9768-d0ab9b85a579', '2024-06-03 09:00:00.143117+00', 38, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8378-7076-88e5-8a598249dc80', '2024-06-03 09:00:00.146154+00', 39, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8378-7c77-8e08-eecac8ba0610', '2024-06-03 09:00:00.146154+00', 40, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8379-7746-beb0-106efe64f0fe', '2024-06-03 09:00:00.147681+00', 41, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"***"},{"ref":"collecting-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8379-7746-beb0-106efe64f0fe', '2024-06-03 09:00:00.149444+00', 42, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', '2024-06-03 09:00:00.151958+00', 43, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', '2024-06-03 09:00:00.151958+00', 44, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', '2024-06-03 09:00:00.153976+00', 45, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', '2024-06-03 09:00:00.153976+00', 46, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', '2024-06-03 09:00:00.154756+00', 47, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', '2024-06-03 09:00:00.154756+00', 48, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8385-748b-b8b0-40045bfa88d7', '2024-06-03 09:00:00.15953+00', 49, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"***"},{"ref":"failing-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8385-748b-b8b0-40045bfa88d7', '2024-06-03 09:00:00.161108+00', 50, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8389-7d15-b31d-ad573a1888d7', '2024-06-03 09:00:00.163199+00', 51, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8389-73dd-8acb-00dfc9911f66', '2024-06-03 09:00:00.163199+00', 52, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8389-7d15-b31d-ad573a1888d7', '2024-06-03 09:00:00.167019+00', 53, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8389-7d15-b31d-ad573a1888d7', '2024-06-03 09:00:00.167019+00', 54, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8391-7682-a0be-f840650826f1', '2024-06-03 09:00:00.172665+00', 55, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8391-7682-a0be-f840650826f1', '2024-06-03 09:00:00.174043+00', 56, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', '2024-06-03 09:00:00.181885+00', 57, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', '2024-06-03 09:00:00.18327+00', 58, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83a2-7511-b9d9-570fbb6cf45b', '2024-06-03 09:00:00.188423+00', 59, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83a2-7511-b9d9-570fbb6cf45b', '2024-06-03 09:00:00.189541+00', 60, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83a7-7519-88af-c7028b47572a', '2024-06-03 09:00:00.194+00', 61, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83a7-7519-88af-c7028b47572a', '2024-06-03 09:00:00.195262+00', 62, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83b6-770a-ac30-22b9593d437d', '2024-06-03 09:00:00.208185+00', 63, 'info', 'inst_created', NULL, NULL, NULL, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83b6-770a-ac30-22b9593d437d', '2024-06-03 09:00:00.209837+00', 64, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ba-7b72-b934-3d9b12787225', '2024-06-03 09:00:00.213095+00', 65, 'info', 'inst_created', NULL, NULL, NULL, '1748941200000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ba-7b72-b934-3d9b12787225', '2024-06-03 09:00:00.214623+00', 66, 'info', 'extern_armed', 'ask', 'until 2025-06-03T09:00:00.000Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', '2024-06-03 09:00:00.217005+00', 67, 'info', 'inst_created', NULL, NULL, NULL, '8849206800000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', '2024-06-03 09:00:00.218085+00', 68, 'info', 'extern_armed', 'ask', 'until 2250-06-03T09:00:00.000Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83c2-7c56-ac06-c322dae581bc', '2024-06-03 09:00:00.219997+00', 69, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83dc-7210-8729-bdbee186d3a9', '2024-06-03 09:00:00.248702+00', 70, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"undo-pending"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83dc-7210-8729-bdbee186d3a9', '2024-06-03 09:00:00.251762+00', 71, 'debug', 'action_succeeded', 'reserve', NULL, NULL, NULL, '{"status":200,"bytes":4}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83dc-7210-8729-bdbee186d3a9', '2024-06-03 09:00:00.251762+00', 72, 'info', 'task_completed', 'reserve', 'on to charge', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', '2024-06-03 09:00:00.256411+00', 73, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"undoing"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', '2024-06-03 09:00:00.257972+00', 74, 'debug', 'action_succeeded', 'reserve', NULL, NULL, NULL, '{"status":200,"bytes":4}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', '2024-06-03 09:00:00.257972+00', 75, 'info', 'task_completed', 'reserve', 'on to charge', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', '2024-06-03 09:00:00.262237+00', 76, 'debug', 'action_failed', 'charge', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', '2024-06-03 09:00:00.262237+00', 77, 'error', 'inst_failed', 'charge', 'task "charge": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', '2024-06-03 09:00:00.262237+00', 78, 'info', 'inst_undoing', 'charge', 'before it ends failed with http.400', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.263632+00', 79, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"held"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.265035+00', 80, 'debug', 'action_succeeded', 'reserve', NULL, NULL, NULL, '{"status":200,"bytes":4}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.265035+00', 81, 'info', 'task_completed', 'reserve', 'on to charge', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.267815+00', 82, 'debug', 'action_failed', 'charge', 'no answer', 'http.timeout', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.267815+00', 83, 'error', 'inst_failed', 'charge', 'task "charge": http.timeout: no answer', 'http.timeout', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.267815+00', 84, 'warn', 'undos_held', 'charge', 'task "charge" of instance 01a2cc55-83ed-7899-a6be-d0e3f0cb99e6 may or may not have taken effect (http.timeout)', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.273968+00', 85, 'debug', 'action_succeeded', 'on_end', NULL, NULL, NULL, '{"status":200,"bytes":4}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', '2024-06-03 09:00:00.273968+00', 86, 'info', 'on_end_completed', 'on_end', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', '2024-06-03 09:00:00.275779+00', 87, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"owes-on-end"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', '2024-06-03 09:00:00.2771+00', 88, 'debug', 'action_succeeded', 'reserve', NULL, NULL, NULL, '{"status":200,"bytes":4}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', '2024-06-03 09:00:00.2771+00', 89, 'info', 'task_completed', 'reserve', 'on to charge', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', '2024-06-03 09:00:00.279727+00', 90, 'debug', 'action_succeeded', 'charge', NULL, NULL, NULL, '{"status":200,"bytes":4}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', '2024-06-03 09:00:00.279727+00', 91, 'info', 'inst_completed', 'charge', NULL, NULL, '2', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8401-7347-9b24-b5f55480b848', '2024-06-03 09:00:00.284619+00', 92, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"join"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8401-7347-9b24-b5f55480b848', '2024-06-03 09:00:00.285801+00', 93, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8406-76be-a122-1c9b98da558f', '2024-06-03 09:00:00.287549+00', 94, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"join"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8406-768e-b6dc-a557c5476037', '2024-06-03 09:00:00.289594+00', 95, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"holds-lock"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-840d-75c1-b407-47d3d9c297ee', '2024-06-03 09:00:00.295436+00', 96, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"waits-for-lock"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-840d-75c1-b407-47d3d9c297ee', '2024-06-03 09:00:00.298119+00', 97, 'info', 'lock_waiting', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8411-7528-af1d-f540b3961085', '2024-06-03 09:00:00.300186+00', 98, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"waits-for-event"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8411-7528-af1d-f540b3961085', '2024-06-03 09:00:00.301303+00', 99, 'info', 'extern_armed', 'settled', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8418-707b-8ce1-87504e0426ff', '2024-06-03 09:00:00.306331+00', 100, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"early-event"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-841b-7016-94c5-7eafd5215881', '2024-06-03 09:00:00.310416+00', 101, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"timed-out"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-841b-7016-94c5-7eafd5215881', '2024-06-03 09:00:00.313264+00', 102, 'info', 'extern_armed', 'wait', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8421-7834-96f3-2157d8c915aa', '2024-06-03 09:00:00.316086+00', 103, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"assigned"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8421-7834-96f3-2157d8c915aa', '2024-06-03 09:00:00.317199+00', 104, 'info', 'extern_armed', 'approve', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', '2024-06-03 09:00:00.319704+00', 105, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"link"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', '2024-06-03 09:00:00.320691+00', 106, 'info', 'extern_armed', 'approve', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', '2024-06-03 09:00:00.325451+00', 107, 'debug', 'action_succeeded', 'approve.notify', NULL, NULL, NULL, '{"status":200,"bytes":4}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', '2024-06-03 09:00:00.325451+00', 108, 'info', 'notify_completed', 'approve.notify', NULL, NULL, NULL, '{"count":1}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-831e-7e28-bc70-8c30eb3e4c96', 'input', 0, '{"ref":"ready","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-831e-7e28-bc70-8c30eb3e4c96', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8324-7c11-b85a-3e7ead99f664', 'input', 0, '{"ref":"lapsed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8324-7c11-b85a-3e7ead99f664', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8326-7bcd-96c5-418e464bb499', 'input', 0, '{"ref":"lapsed-once","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8326-7bcd-96c5-418e464bb499', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-832d-7140-96c7-1f0a17d4e571', 'input', 0, '{"ref":"backoff","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-832d-7140-96c7-1f0a17d4e571', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', 'input', 0, '{"ref":"took-the-turn","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', 'outputs.send', 2, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8335-72e4-909b-03fa8d260501', 'output', 3, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-833e-7991-847b-d517c86ce042', 'input', 0, '{"ref":"rate-limit","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-833e-7991-847b-d517c86ce042', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', 'input', 0, '{"ref":"delay","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8344-79a4-b106-da7cc161d6f7', 'outputs.note', 2, '"noted delay"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-834c-7533-bd66-d3ac939ba1a5', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', 'input', 0, '{"ref":"completed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', 'outputs.send', 2, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-834d-7838-973a-5a29601947b2', 'output', 3, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', 'input', 0, '{"ref":"raised","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8351-7aa3-a33b-40d915afd032', 'final_error', 2, '{"code":"http.402","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', 'input', 0, '{"ref":"failed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8355-74d1-8b99-deb237ac43c7', 'final_error', 2, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8359-7104-a571-78049d85482c', 'input', 0, '{"ref":"pausing","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8359-7104-a571-78049d85482c', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-835a-7b5b-88e2-f04b2c845c90', 'input', 0, '{"ref":"cancelling","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-835a-7b5b-88e2-f04b2c845c90', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-835b-7a34-b504-751e28df7fd6', 'input', 0, '{"ref":"paused","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-835b-7a34-b504-751e28df7fd6', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-835c-7e89-90cd-fb9f74956dcb', 'input', 0, '{"ref":"cancelled","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-835c-7e89-90cd-fb9f74956dcb', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-836f-726c-a437-78de8354fa2d', 'input', 0, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"pin-4711"},{"ref":"unspawned-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-836f-726c-a437-78de8354fa2d', 'marks', 1, '{"slots":{"input":{"payments":{"[]":{"pin":true}}}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8373-74bc-9768-d0ab9b85a579', 'input', 0, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"pin-4711"},{"ref":"window-2","amount":10.50,"pin":"pin-4711"}],"width":1}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8373-74bc-9768-d0ab9b85a579', 'marks', 1, '{"slots":{"input":{"payments":{"[]":{"pin":true}}}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8378-7076-88e5-8a598249dc80', 'input', 0, '{"ref":"window-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8378-7c77-8e08-eecac8ba0610', 'input', 0, '{"ref":"window-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8378-7076-88e5-8a598249dc80', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8378-7c77-8e08-eecac8ba0610', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8379-7746-beb0-106efe64f0fe', 'input', 0, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"},{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8379-7746-beb0-106efe64f0fe', 'marks', 1, '{"slots":{"input":{"payments":{"[]":{"pin":true}}}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', 'input', 0, '{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', 'input', 0, '{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', 'outputs.send', 2, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7c96-97a4-ff2a22b8a95d', 'output', 3, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', 'outputs.send', 2, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-837e-7224-93c9-bbce23d2f890', 'output', 3, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8385-748b-b8b0-40045bfa88d7', 'input', 0, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"pin-4711"},{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8385-748b-b8b0-40045bfa88d7', 'marks', 1, '{"slots":{"input":{"payments":{"[]":{"pin":true}}}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8389-7d15-b31d-ad573a1888d7', 'input', 0, '{"ref":"failing-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8389-73dd-8acb-00dfc9911f66', 'input', 0, '{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8389-7d15-b31d-ad573a1888d7', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8389-73dd-8acb-00dfc9911f66', 'marks', 1, '{"slots":{"input":{"pin":true}}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8389-7d15-b31d-ad573a1888d7', 'final_error', 2, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8391-7682-a0be-f840650826f1', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8391-7682-a0be-f840650826f1', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83a2-7511-b9d9-570fbb6cf45b', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83a2-7511-b9d9-570fbb6cf45b', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83a7-7519-88af-c7028b47572a', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83a7-7519-88af-c7028b47572a', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83a2-7511-b9d9-570fbb6cf45b', 'answer', 0, '{"result":"answered before","by":{"actor":null,"subject":null,"groups":[],"is_admin":true}}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83b6-770a-ac30-22b9593d437d', 'input', 0, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83b6-770a-ac30-22b9593d437d', 'external_input', 1, '{"about":"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83ba-7b72-b934-3d9b12787225', 'input', 0, '1748941200000');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83ba-7b72-b934-3d9b12787225', 'external_input', 1, '{"about":1748941200000}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', 'input', 0, '8849206800000');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', 'external_input', 1, '{"about":8849206800000}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83c2-7c56-ac06-c322dae581bc', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83dc-7210-8729-bdbee186d3a9', 'input', 0, '{"ref":"undo-pending"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83dc-7210-8729-bdbee186d3a9', 'vars', 1, '{"passed":1}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', 'input', 0, '{"ref":"undoing"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', 'vars', 1, '{"passed":1}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', 'final_error', 2, '{"code":"http.400","message":"null","task":"charge"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', 'input', 0, '{"ref":"held"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', 'vars', 1, '{"passed":1}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', 'final_error', 2, '{"code":"http.timeout","message":"no answer","task":"charge"}');
INSERT INTO stepwell.payloads VALUES ('8f2ab74c-321a-5762-9841-5c439741343f', 'input', 0, '{"ref":"held"}');
INSERT INTO stepwell.payloads VALUES ('8f2ab74c-321a-5762-9841-5c439741343f', 'ending', 0, '{"status":"failed","error_code":"http.timeout","error":"task \"charge\": http.timeout: no answer"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', 'input', 0, '{"ref":"owes-on-end"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', 'vars', 1, '{"passed":2}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-83f9-7567-bb4b-e8a329ce7b03', 'output', 2, '2');
INSERT INTO stepwell.payloads VALUES ('67660fc7-60ff-5f7d-a91d-33b14772ae0e', 'input', 0, '{"ref":"owes-on-end"}');
INSERT INTO stepwell.payloads VALUES ('67660fc7-60ff-5f7d-a91d-33b14772ae0e', 'ending', 0, '{"status":"completed","error_code":null,"error":null}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8401-7347-9b24-b5f55480b848', 'input', 0, '{"ref":"join"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8406-76be-a122-1c9b98da558f', 'input', 0, '{"ref":"join"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8406-76be-a122-1c9b98da558f', 'vars', 1, '{"passed":0}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8406-768e-b6dc-a557c5476037', 'input', 0, '{"ref":"holds-lock"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-840d-75c1-b407-47d3d9c297ee', 'input', 0, '{"ref":"waits-for-lock"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8411-7528-af1d-f540b3961085', 'input', 0, '{"ref":"waits-for-event"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8411-7528-af1d-f540b3961085', 'external_input', 1, '{}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8418-707b-8ce1-87504e0426ff', 'input', 0, '{"ref":"early-event"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-841b-7016-94c5-7eafd5215881', 'input', 0, '{"ref":"timed-out"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-841b-7016-94c5-7eafd5215881', 'external_input', 1, '{}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8421-7834-96f3-2157d8c915aa', 'input', 0, '{"ref":"assigned"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8421-7834-96f3-2157d8c915aa', 'external_input', 1, '{}');
INSERT INTO stepwell.payloads VALUES ('c6d7c6b0-88c2-54cd-bc7c-b97c13e75991', 'input', 0, '{"ref":"assigned"}');
INSERT INTO stepwell.payloads VALUES ('c6d7c6b0-88c2-54cd-bc7c-b97c13e75991', 'wait', 0, '{"token":"01a2cc55-8421-7834-96f3-2157d8c915aa.1"}');
INSERT INTO stepwell.payloads VALUES ('c6d7c6b0-88c2-54cd-bc7c-b97c13e75991', 'link_key', 0, '"stepwell_link_ad78d55bea38a0bfadb55be0d65e03ad58a1881e9f724e24"');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', 'input', 0, '{"ref":"link"}');
INSERT INTO stepwell.payloads VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', 'external_input', 1, '{}');
INSERT INTO stepwell.payloads VALUES ('31dc0f20-99ff-538e-9688-f873349ec854', 'input', 0, '{"ref":"link"}');
INSERT INTO stepwell.payloads VALUES ('31dc0f20-99ff-538e-9688-f873349ec854', 'link_key', 0, '"stepwell_link_e8bbed564c2b21d39688421a4117d1534a2790f1d00baaec"');
INSERT INTO stepwell.payloads VALUES ('31dc0f20-99ff-538e-9688-f873349ec854', 'wait', 0, '{"token":"01a2cc55-8425-7586-9e44-9a46ef5652e3.1","url":"https://stepwell.example/console/answer/stepwell_link_e8bbed564c2b21d39688421a4117d1534a2790f1d00baaec","count":1}');
INSERT INTO stepwell.payloads VALUES ('31dc0f20-99ff-538e-9688-f873349ec854', 'marks', 3, '{"slots":{"link_key":true,"wait":{"url":true}}}');
INSERT INTO stepwell.pools VALUES ('default');
INSERT INTO stepwell.rate_limits VALUES ('4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 10:00:00.084612+00', '2024-06-03 10:00:00.084612+00', 481, false, 3600000000, 'pay-paced', 'send', NULL, '2024-06-03 09:00:00.091468+00', '2024-06-03 09:00:00.091468+00', 0, '2024-06-03 09:59:59.684612+00');
INSERT INTO stepwell.rulesets VALUES ('points', 1, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":1}]}}}]}]}', '\x2e1e6f207bbda642dc2aefea4aac09fc3c4820a6f650d617eaa04d02f01803d7', '2024-06-03 09:00:00.02825+00', NULL);
INSERT INTO stepwell.rulesets VALUES ('points', 2, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":2}]}}}]}]}', '\x2aec989ae5a86c1deb3b633b31025bd2a2a83c657fd81ed58b944ca564f88115', '2024-06-03 09:00:00.328454+00', NULL);
INSERT INTO stepwell.schedules VALUES ('yearly', '{"name":"yearly","process":"score","cron":"0 0 1 1 *","tz":"Asia/Tokyo"}', 1, '93befd71-f9c8-4b1a-9269-2cb63f924548', '0 0 1 1 * Asia/Tokyo', '2024-12-31 15:00:00+00', NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'score');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', 'ask', 1, '{"result":"signalled","by":{"actor":null,"subject":null,"groups":[],"is_admin":true}}', '2024-06-03 09:00:00.201877+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83c2-7c56-ac06-c322dae581bc', 'ask', 2, '{"result":"first","by":{"actor":null,"subject":null,"groups":[],"is_admin":true}}', '2024-06-03 09:00:00.222899+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2cc55-83c2-7c56-ac06-c322dae581bc', 'ask', 3, '{"result":"second","by":{"actor":null,"subject":null,"groups":[],"is_admin":true}}', '2024-06-03 09:00:00.225811+00');
INSERT INTO stepwell.tokens VALUES ('01a2cc55-82ec-798d-a4d0-9c3efbf49ab9', '\x466ffb2eee5c15f0a6bdb3bf458008fdfb0e666977e38bec2dd71d66abf973e3', 'ops', '{admin}', '2024-06-03 09:00:00.006693+00', NULL, NULL, 'listed', NULL, '{}', NULL, NULL);
INSERT INTO stepwell.tokens VALUES ('01a2cc55-842d-7b5f-b317-3f079f01c209', '\x8be1b87f6f98f6a15797ba89061a8bd00fd27b272bfe1685472435033047c8b7', NULL, '{worker}', '2024-06-03 09:00:00.327215+00', NULL, NULL, NULL, 'controller', '{finance}', NULL, NULL);
INSERT INTO stepwell.tree_room VALUES ('01a2cc55-8373-74bc-9768-d0ab9b85a579', 6, 124997, false, NULL);
INSERT INTO stepwell.tree_room VALUES ('01a2cc55-8379-7746-beb0-106efe64f0fe', 6, 124997, false, NULL);
INSERT INTO stepwell.tree_room VALUES ('01a2cc55-8385-748b-b8b0-40045bfa88d7', 6, 124997, false, NULL);
INSERT INTO stepwell.tree_room VALUES ('01a2cc55-8401-7347-9b24-b5f55480b848', 6, 124998, false, NULL);
INSERT INTO stepwell.undos VALUES ('01a2cc55-83dc-7210-8729-bdbee186d3a9', 1, 'reserve.undo', 'default', true, NULL, NULL, '{"values":{"self":{"result":null,"status":200},"vars":{"passed":1},"outputs":{}}}');
INSERT INTO stepwell.undos VALUES ('01a2cc55-83e6-789a-9202-68742af138c1', 1, 'reserve.undo', 'default', true, NULL, NULL, '{"values":{"self":{"result":null,"status":200},"vars":{"passed":1},"outputs":{}}}');
INSERT INTO stepwell.undos VALUES ('01a2cc55-83ed-7899-a6be-d0e3f0cb99e6', 1, 'reserve.undo', 'default', true, NULL, NULL, '{"values":{"self":{"result":null,"status":200},"vars":{"passed":1},"outputs":{}}}');
INSERT INTO stepwell.waits VALUES ('01a2cc55-8391-7682-a0be-f840650826f1', 1, 'ask', 1, 'ask', true, '2024-06-03 09:00:00.174043+00', NULL, 1, 'desk', '2024-06-03 09:00:30.180425+00', true, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-83a7-7519-88af-c7028b47572a', 1, 'ask-once', 1, 'ask', true, '2024-06-03 09:00:00.195262+00', NULL, 1, 'desk', '2024-06-03 09:00:30.197684+00', false, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-839b-7930-b9da-5dcc56916266', 1, 'ask', 1, 'ask', true, '2024-06-03 09:00:00.18327+00', NULL, 1, 'desk', '2024-06-03 09:00:30.187316+00', false, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-83b6-770a-ac30-22b9593d437d', 1, 'ask', 1, 'ask', true, '2024-06-03 09:00:00.209837+00', NULL, 0, NULL, NULL, true, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-83ba-7b72-b934-3d9b12787225', 1, 'ask-until', 1, 'ask', true, '2024-06-03 09:00:00.214623+00', '2025-06-03 09:00:00+00', 0, NULL, NULL, true, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-83bf-7eed-a34e-2ce5e1cb5fb8', 1, 'ask-until', 1, 'ask', true, '2024-06-03 09:00:00.218085+00', '2250-06-03 09:00:00+00', 0, NULL, NULL, true, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-8411-7528-af1d-f540b3961085', 1, 'settle', 1, 'settled', false, '2024-06-03 09:00:00.301303+00', NULL, 0, NULL, NULL, true, 0, NULL, NULL, '{"key": "waits-for-event", "names": ["settled"], "digest": "244a1efeab942c2693e71bf8bc3873308b91a26e0bca13625ce56f6682a8b819"}', NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-841b-7016-94c5-7eafd5215881', 1, 'timed', 1, 'wait', true, '2024-06-03 09:00:00.313264+00', NULL, 0, NULL, NULL, true, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO stepwell.waits VALUES ('01a2cc55-8421-7834-96f3-2157d8c915aa', 1, 'approve', 1, 'approve', true, '2024-06-03 09:00:00.317199+00', NULL, 0, NULL, NULL, true, 0, NULL, NULL, NULL, NULL, '{finance}', NULL, true, '26cafc74d5ea4b9d4161d86ba557ae7aaf7dd5f23612c9a6bdacb315d78b390f');
INSERT INTO stepwell.waits VALUES ('01a2cc55-8425-7586-9e44-9a46ef5652e3', 1, 'approve', 1, 'approve', true, '2024-06-03 09:00:00.320691+00', NULL, 0, NULL, NULL, true, 0, NULL, NULL, NULL, NULL, '{finance}', NULL, true, '842fa9e4cfacb2ffe0d3fe8dca7bb3bd29d60d972f59ea12b64d03da5fcc3812');
INSERT INTO stepwell.webhooks VALUES ('bank', '{"kind":"webhook","name":"bank","verify":{"scheme":"token","header":"X-Bank","secret":"made-up-secret-for-the-upgrade-test"},"event":{"name":"settled","key":"$: body.ref","data":"by webhook"}}', NULL, '2024-06-03 09:00:00.245776+00');
SELECT pg_catalog.setval('stepwell.disk_full_at', 1, false);
SELECT pg_catalog.setval('stepwell.events_number_seq', 1, true);
SELECT pg_catalog.setval('stepwell.lock_entries_number_seq', 2, true);
SELECT pg_catalog.setval('stepwell.logs_id_seq', 108, true);
SELECT pg_catalog.setval('stepwell.signals_id_seq', 3, true);
SELECT pg_catalog.setval('stepwell.webhook_deliveries_id_seq', 1, false);
ALTER TABLE ONLY stepwell.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY stepwell.channels
    ADD CONSTRAINT channels_pkey PRIMARY KEY (name, channel);
ALTER TABLE ONLY stepwell.clock
    ADD CONSTRAINT clock_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY stepwell.definitions
    ADD CONSTRAINT definitions_name_digest_key UNIQUE (name, digest);
ALTER TABLE ONLY stepwell.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (name, version);
ALTER TABLE ONLY stepwell.event_ids
    ADD CONSTRAINT event_ids_pkey PRIMARY KEY (name, id);
ALTER TABLE ONLY stepwell.event_waits
    ADD CONSTRAINT event_waits_pkey PRIMARY KEY (instance_id, number, address);
ALTER TABLE ONLY stepwell.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (number);
ALTER TABLE ONLY stepwell.idempotency_keys
    ADD CONSTRAINT idempotency_keys_instance_id_key UNIQUE (instance_id);
ALTER TABLE ONLY stepwell.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key);
ALTER TABLE stepwell.instances
    ADD CONSTRAINT instances_phase_check CHECK ((phase = ANY (ARRAY['ready'::text, 'backoff'::text, 'rate_limit'::text, 'delay'::text, 'waiting'::text, 'collecting'::text, 'external'::text, 'answered'::text, 'window'::text, 'lock'::text]))) NOT VALID;
ALTER TABLE ONLY stepwell.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (id);
ALTER TABLE stepwell.instances
    ADD CONSTRAINT instances_status_check CHECK ((status = ANY (ARRAY['running'::text, 'pausing'::text, 'paused'::text, 'cancelling'::text, 'failing'::text, 'undoing'::text, 'completed'::text, 'raised'::text, 'failed'::text, 'cancelled'::text]))) NOT VALID;
ALTER TABLE ONLY stepwell.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (instance_id, label);
ALTER TABLE ONLY stepwell.lock_entries
    ADD CONSTRAINT lock_entries_pkey PRIMARY KEY (instance_id);
ALTER TABLE ONLY stepwell.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY stepwell.log_gaps
    ADD CONSTRAINT log_gaps_pkey PRIMARY KEY (instance_id);
ALTER TABLE ONLY stepwell.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (instance_id, "time", id);
ALTER TABLE ONLY stepwell.metrics
    ADD CONSTRAINT metrics_pkey PRIMARY KEY (subject, metric, detail);
ALTER TABLE ONLY stepwell.payloads
    ADD CONSTRAINT payloads_pkey PRIMARY KEY (instance_id, slot);
ALTER TABLE ONLY stepwell.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stepwell.rate_limits
    ADD CONSTRAINT rate_limits_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY stepwell.rulesets
    ADD CONSTRAINT rulesets_pkey PRIMARY KEY (name, version);
ALTER TABLE ONLY stepwell.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stepwell.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY stepwell.signal_keys
    ADD CONSTRAINT signal_keys_pkey PRIMARY KEY (instance_id, key);
ALTER TABLE ONLY stepwell.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (instance_id, task, id);
ALTER TABLE ONLY stepwell.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);
ALTER TABLE ONLY stepwell.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stepwell.tree_room
    ADD CONSTRAINT tree_room_pkey PRIMARY KEY (instance_id, share);
ALTER TABLE ONLY stepwell.undos
    ADD CONSTRAINT undos_pkey PRIMARY KEY (instance_id, number);
ALTER TABLE ONLY stepwell.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (instance_id, number);
ALTER TABLE ONLY stepwell.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (webhook, outcome, id);
ALTER TABLE ONLY stepwell.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stepwell.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX answers_by_instance ON stepwell.answers USING btree (instance_id);
CREATE INDEX answers_by_subject ON stepwell.answers USING btree (subject, answered_at);
CREATE INDEX assigned_by_both ON stepwell.waits USING btree ((((process || '
'::text) || task)), started_at, instance_id) WHERE (offered AND (assignee IS NOT NULL));
CREATE INDEX assigned_by_name ON stepwell.waits USING gin (assignee) WITH (fastupdate=off) WHERE (offered AND (assignee IS NOT NULL));
CREATE INDEX assigned_by_process ON stepwell.waits USING btree (process, started_at, instance_id) WHERE (offered AND (assignee IS NOT NULL));
CREATE INDEX assigned_by_task ON stepwell.waits USING btree (task, started_at, instance_id) WHERE (offered AND (assignee IS NOT NULL));
CREATE INDEX assigned_by_version ON stepwell.waits USING btree ((((process || '
'::text) || (version)::text)), started_at, instance_id) WHERE (offered AND (assignee IS NOT NULL));
CREATE INDEX assigned_offered ON stepwell.waits USING btree (started_at, instance_id) WHERE (offered AND (assignee IS NOT NULL));
CREATE INDEX channels_by_channel ON stepwell.channels USING btree (channel, name);
CREATE INDEX definitions_by_created ON stepwell.definitions USING btree (created_at, name, version);
CREATE INDEX event_ids_by_expiry ON stepwell.event_ids USING btree (expires_at);
CREATE INDEX event_waits_by_address ON stepwell.event_waits USING btree (address, started_at, instance_id);
CREATE INDEX events_by_address ON stepwell.events USING btree (address, number);
CREATE INDEX events_by_expiry ON stepwell.events USING btree (expires_at);
CREATE INDEX events_by_key ON stepwell.events USING btree (key, number);
CREATE INDEX events_by_name ON stepwell.events USING btree (name, number);
CREATE INDEX instances_apart ON stepwell.instances USING btree (root_id) WHERE apart;
CREATE INDEX instances_by_created ON stepwell.instances USING btree (created_at, id);
CREATE INDEX instances_by_error_code ON stepwell.instances USING btree (error_code, created_at, id) WHERE (error_code IS NOT NULL);
CREATE INDEX instances_by_process ON stepwell.instances USING btree (process, created_at, id);
CREATE INDEX instances_by_rate_key ON stepwell.instances USING btree (rate_key, due_at, priority, ticket) WHERE ((rate_key IS NOT NULL) AND (status <> 'paused'::text));
CREATE INDEX instances_by_root_process ON stepwell.instances USING btree (root_process, created_at, id) WHERE (root_process IS NOT NULL);
CREATE UNIQUE INDEX instances_by_spawn ON stepwell.instances USING btree (parent_id, parent_step, "position") WHERE (parent_id IS NOT NULL);
CREATE INDEX instances_by_status ON stepwell.instances USING btree (status, created_at, id);
CREATE INDEX instances_by_timeout ON stepwell.instances USING btree (times_out_at) WHERE ((times_out_at IS NOT NULL) AND (status = ANY (ARRAY['running'::text, 'failing'::text])));
CREATE INDEX instances_by_updated ON stepwell.instances USING btree (updated_at, id);
CREATE INDEX instances_expected ON stepwell.instances USING btree (pool, expected_at) WHERE ((expected_at IS NOT NULL) AND (status <> 'paused'::text));
CREATE INDEX instances_held ON stepwell.instances USING btree (created_at) WHERE ((status = 'failed'::text) AND (hold IS NOT NULL) AND (((hold ->> 'reason'::text) = 'undo'::text) OR (undos ? 'newest'::text)) AND ((parent_id IS NULL) OR apart));
CREATE INDEX instances_held_back ON stepwell.instances USING btree (pool, call_queue, due_at) WHERE ((call_queue IS NOT NULL) AND (status <> 'paused'::text));
CREATE INDEX instances_in_window ON stepwell.instances USING btree (parent_id, "position") WHERE ((phase = 'window'::text) AND (status <> 'cancelled'::text));
CREATE INDEX instances_needing_attention ON stepwell.instances USING btree (created_at, id) WHERE ((status = 'failed'::text) AND ((parent_id IS NULL) OR apart) AND ((NOT abandoned) OR (hold IS NOT NULL)));
CREATE INDEX instances_settled_roots ON stepwell.instances USING btree (updated_at) WHERE ((parent_id IS NULL) AND (status = ANY (ARRAY['completed'::text, 'raised'::text, 'failed'::text, 'cancelled'::text])));
CREATE INDEX instances_side_runs ON stepwell.instances USING btree (root_id) WHERE ((side IS NOT NULL) AND (status <> ALL (ARRAY['completed'::text, 'cancelled'::text])));
CREATE INDEX instances_unsent ON stepwell.instances USING btree (pool, due_at) WHERE ((due_at IS NOT NULL) AND (expected_at IS NULL) AND (status <> 'paused'::text));
CREATE INDEX labels_by_label ON stepwell.labels USING btree (label, created_at, instance_id);
CREATE INDEX lock_entries_in_order ON stepwell.lock_entries USING btree (digest, state, priority, number);
CREATE INDEX lock_entries_shared ON stepwell.lock_entries USING btree (place) WHERE (state = 'shared'::text);
CREATE INDEX lock_entries_untold ON stepwell.lock_entries USING btree (digest) WHERE ((place IS NOT NULL) AND (NOT is_told));
CREATE INDEX payloads_by_short_id ON stepwell.payloads USING btree (substr(uuid_send(instance_id), 13)) WHERE ((slot || ''::text) = 'input'::text);
CREATE INDEX rate_limits_by_call ON stepwell.rate_limits USING btree (call_at) WHERE (call_at IS NOT NULL);
CREATE INDEX rate_limits_by_seen ON stepwell.rate_limits USING btree (seen_at);
CREATE INDEX rate_limits_by_tail ON stepwell.rate_limits USING btree (tail);
CREATE INDEX rulesets_by_created ON stepwell.rulesets USING btree (created_at, name, version);
CREATE INDEX schedules_by_next ON stepwell.schedules USING btree (next_at);
CREATE INDEX waits_by_both ON stepwell.waits USING btree ((((process || '
'::text) || task)), started_at, instance_id) WHERE (offered AND (assignee IS NULL));
CREATE INDEX waits_by_link ON stepwell.waits USING btree (link) WHERE (link IS NOT NULL);
CREATE INDEX waits_by_process ON stepwell.waits USING btree (process, started_at, instance_id) WHERE (offered AND (assignee IS NULL));
CREATE INDEX waits_by_root_process ON stepwell.waits USING btree (root_process, started_at, instance_id) WHERE (offered AND (root_process IS NOT NULL));
CREATE INDEX waits_by_task ON stepwell.waits USING btree (task, started_at, instance_id) WHERE (offered AND (assignee IS NULL));
CREATE INDEX waits_by_version ON stepwell.waits USING btree ((((process || '
'::text) || (version)::text)), started_at, instance_id) WHERE (offered AND (assignee IS NULL));
CREATE INDEX waits_offered ON stepwell.waits USING btree (started_at, instance_id) WHERE (offered AND (assignee IS NULL));
CREATE UNIQUE INDEX webhook_deliveries_by_reason ON stepwell.webhook_deliveries USING btree (webhook, reason) WHERE (outcome = 'unverified'::text);
ALTER TABLE ONLY stepwell.channels
    ADD CONSTRAINT channels_name_version_fkey FOREIGN KEY (name, version) REFERENCES stepwell.definitions(name, version);
ALTER TABLE ONLY stepwell.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES stepwell.tokens(id);
ALTER TABLE ONLY stepwell.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_webhook_fkey FOREIGN KEY (webhook) REFERENCES stepwell.webhooks(name) ON DELETE CASCADE;
REFRESH MATERIALIZED VIEW stepwell.this_copy;
