SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA stepwell;
CREATE FUNCTION stepwell.now() RETURNS timestamp with time zone
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$SELECT statement_timestamp()$$;
CREATE TABLE stepwell.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE stepwell.channels (
    name text NOT NULL COLLATE pg_catalog."C",
    channel text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL
);
CREATE TABLE stepwell.definitions (
    name text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    document text NOT NULL,
    raises text[] NOT NULL,
    pins text NOT NULL,
    digest bytea,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    CONSTRAINT definitions_version_check CHECK ((version > 0))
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
    line text COLLATE pg_catalog."C",
    ticket timestamp with time zone,
    arming bigint DEFAULT 0 NOT NULL,
    parked_at timestamp with time zone,
    deadline timestamp with time zone,
    grants bigint DEFAULT 0 NOT NULL,
    claimed_by text,
    claim_expires timestamp with time zone,
    reclaimable boolean DEFAULT false NOT NULL,
    signals integer DEFAULT 0 NOT NULL,
    step bigint DEFAULT 0 NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    due_at timestamp with time zone,
    expected_at timestamp with time zone,
    claim uuid,
    lease_until timestamp with time zone,
    lapses integer DEFAULT 0 NOT NULL,
    CONSTRAINT instances_check CHECK (((parent_id IS NULL) = (root_id = id))),
    CONSTRAINT instances_check1 CHECK (((unsettled_children >= 0) AND (unsettled_children <= children))),
    CONSTRAINT instances_check2 CHECK (((claim IS NULL) = (lease_until IS NULL))),
    CONSTRAINT instances_check3 CHECK (((parked_at IS NOT NULL) = (phase = 'external'::text))),
    CONSTRAINT instances_check4 CHECK (((claimed_by IS NULL) = (claim_expires IS NULL))),
    CONSTRAINT instances_check5 CHECK (((claimed_by IS NULL) OR (phase = 'external'::text))),
    CONSTRAINT instances_check6 CHECK (((expected_at IS NULL) OR (due_at IS NOT NULL))),
    CONSTRAINT instances_check7 CHECK (((error_code IS NOT NULL) = (status = ANY (ARRAY['failing'::text, 'failed'::text, 'raised'::text])))),
    CONSTRAINT instances_check8 CHECK (((status <> ALL (ARRAY['completed'::text, 'raised'::text, 'failed'::text, 'cancelled'::text])) OR ((due_at IS NULL) AND (claim IS NULL) AND (unsettled_children = 0)))),
    CONSTRAINT instances_concurrency_check CHECK ((concurrency > 0)),
    CONSTRAINT instances_phase_check CHECK ((phase = ANY (ARRAY['ready'::text, 'backoff'::text, 'rate_limit'::text, 'delay'::text, 'waiting'::text, 'collecting'::text, 'external'::text, 'answered'::text, 'window'::text]))),
    CONSTRAINT instances_status_check CHECK ((status = ANY (ARRAY['running'::text, 'pausing'::text, 'paused'::text, 'cancelling'::text, 'failing'::text, 'completed'::text, 'raised'::text, 'failed'::text, 'cancelled'::text])))
)
WITH (fillfactor='70');
CREATE TABLE stepwell.labels (
    instance_id uuid NOT NULL,
    label text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL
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
    restarted boolean DEFAULT false NOT NULL
);
CREATE TABLE stepwell.rulesets (
    name text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    document text NOT NULL,
    digest bytea NOT NULL,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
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
    CONSTRAINT schedules_check CHECK (((timing IS NULL) = (next_at IS NULL)))
);
CREATE TABLE stepwell.sessions (
    digest bytea NOT NULL,
    token_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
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
CREATE TABLE stepwell.tokens (
    id uuid NOT NULL,
    digest bytea NOT NULL,
    label text,
    perms text[] NOT NULL,
    created_at timestamp with time zone DEFAULT stepwell.now() NOT NULL,
    last_used_at timestamp with time zone,
    revoked_at timestamp with time zone,
    CONSTRAINT tokens_perms_check CHECK ((cardinality(perms) > 0))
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
INSERT INTO stepwell.alembic_version VALUES ('0001');
INSERT INTO stepwell.channels VALUES ('pay-once', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('pay-paced', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('pay-later', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('batch', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('ask', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('ask-once', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('ask-until', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('score', 'latest', 1);
INSERT INTO stepwell.channels VALUES ('pay', 'stable', 1);
INSERT INTO stepwell.channels VALUES ('pay', 'latest', 2);
INSERT INTO stepwell.definitions VALUES ('pay', 1, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v1 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xb224a5e25c2e63245c503adc3a8193b8f12bdb452f5cb28dc0656fe27f07970c', '2024-06-03 09:00:00.062694+00');
INSERT INTO stepwell.definitions VALUES ('pay-once', 1, '{"name":"pay-once","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["only_once.interrupted"],"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.send"}', '{}', '{"processes":{},"rulesets":{}}', '\xb8a67a82cb4d9076d68b5831120fc1c50fe8907fae47634eaff3fda8d090b09d', '2024-06-03 09:00:00.06477+00');
INSERT INTO stepwell.definitions VALUES ('pay-paced', 1, '{"name":"pay-paced","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end","rate_limit":{"key":"bank","calls":1,"per":"1h"}}],"output":"$: outputs.send"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xc17cc7be785daf7495eb55e8f8db7aed7947020c04ae0e8056bb13993baf1a4c', '2024-06-03 09:00:00.066725+00');
INSERT INTO stepwell.definitions VALUES ('pay-later', 1, '{"name":"pay-later","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"note","output":"noted ${ input.ref }","switch":"next"},{"id":"rest","action":{"type":"delay","for":"1d"},"switch":"next"},{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":["$: outputs.note","$: outputs.send"]}', '{declined}', '{"processes":{},"rulesets":{}}', '\x3375375b7522166584b705817c9bece9fdb06797ec387add35e9d9d0781a9abb', '2024-06-03 09:00:00.067737+00');
INSERT INTO stepwell.definitions VALUES ('batch', 1, '{"name":"batch","input_schema":{"type":"object","required":["payments","width"],"properties":{"payments":{"type":"array","items":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}}},"width":{"type":"integer"}}},"tasks":[{"id":"each","action":{"type":"child_list","name":"pay","over":"$: input.payments","concurrency":"$: input.width","result_schema":{"type":"string"}},"switch":"end"}],"output":"$: outputs.each"}', '{}', '{"processes":{"pay":1},"rulesets":{}}', '\x3e46a63ba7fde18fc67946e46b4bf3399bd6ef73d0fbaae147b9b10006b11ebb', '2024-06-03 09:00:00.068766+00');
INSERT INTO stepwell.definitions VALUES ('ask', 1, '{"name":"ask","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end"}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x2aa4334523a71a835847e57c79b0efc544ebf5bb6d537a6d211d04e024770be2', '2024-06-03 09:00:00.070561+00');
INSERT INTO stepwell.definitions VALUES ('ask-once', 1, '{"name":"ask-once","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x574192f0df79a1a0fc0df39057e73702a96583ef470ad560a0958a8d789b68c5', '2024-06-03 09:00:00.071765+00');
INSERT INTO stepwell.definitions VALUES ('ask-until', 1, '{"name":"ask-until","input_schema":{"type":"integer"},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end","timeout":{"until":"$: input"}}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x96054053b0968cfd634e5e24f61e97111c82336d32d34a97be8fed52e5829040', '2024-06-03 09:00:00.072747+00');
INSERT INTO stepwell.definitions VALUES ('score', 1, '{"name":"score","tasks":[{"id":"score","action":{"type":"rules","name":"points","input":{"data":{}},"result_schema":{}},"switch":"end"}],"output":"$: outputs.score"}', '{}', '{"processes":{},"rulesets":{"points":1}}', '\xd2c22b2f995d12bd3e0903fc607191036142b3b1074fea6a6a458e5f6c510c8a', '2024-06-03 09:00:00.07383+00');
INSERT INTO stepwell.definitions VALUES ('pay', 2, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v2 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', NULL, '2024-06-03 09:00:00.331796+00');
INSERT INTO stepwell.idempotency_keys VALUES ('order-7', '01a2b154-8f0b-7a7d-a600-ef76b19b960b', '\xab00dbf2d71bf9103578de92deb69f96627e3c23e8edad3023e47a9da14c77a1');
INSERT INTO stepwell.instances VALUES ('01a2b154-8ec3-79d9-8b86-a1b608bafca2', 'pay', 1, '2024-06-03 09:00:00.08674+00', '2024-06-03 09:00:00.08674+00', '01a2b154-8ec3-79d9-8b86-a1b608bafca2', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.08674+00', '2024-06-03 09:00:00.08674+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8ec8-72c8-ad9c-31440d9059b6', 'pay', 1, '2024-06-03 09:00:00.090646+00', '2024-06-03 09:00:00.090646+00', '01a2b154-8ec8-72c8-ad9c-31440d9059b6', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.090646+00', '2024-06-03 09:00:00.090646+00', '01a2b154-8ed1-76a0-b84a-a1a8566edc58', '2024-06-03 09:01:00.100169+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8eca-7cf5-931d-ba786881a461', 'pay-once', 1, '2024-06-03 09:00:00.096558+00', '2024-06-03 09:00:00.096558+00', '01a2b154-8eca-7cf5-931d-ba786881a461', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.096558+00', '2024-06-03 09:00:00.096558+00', '01a2b154-8ed1-7260-8ec4-02399eeabb46', '2024-06-03 09:01:00.100169+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f1b-704f-b736-89a0914942b3', 'pay', 1, '2024-06-03 09:00:00.174188+00', '2024-06-03 09:00:00.179593+00', '01a2b154-8f1b-704f-b736-89a0914942b3', NULL, 0, NULL, NULL, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8ed4-740e-8b76-d31c53ffaae2', 'pay', 1, '2024-06-03 09:00:00.102725+00', '2024-06-03 09:00:00.110911+00', '01a2b154-8ed4-740e-8b76-d31c53ffaae2', NULL, 0, NULL, NULL, 'running', 'send', 'backoff', 'default', true, false, 1, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-03 09:47:31.427982+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', 'pay-paced', 1, '2024-06-03 09:00:00.117654+00', '2024-06-03 09:00:00.12813+00', '01a2b154-8edf-78e2-a8ab-b35fa2990c20', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8ef0-7842-b81e-2d2f5b03daf7', 'pay-paced', 1, '2024-06-03 09:00:00.130809+00', '2024-06-03 09:00:00.142227+00', '01a2b154-8ef0-7842-b81e-2d2f5b03daf7', NULL, 0, NULL, NULL, 'running', 'send', 'rate_limit', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, '4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 10:00:00.124451+00', 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-03 10:00:00.124451+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8efe-7456-be48-dc0558eff271', 'pay-later', 1, '2024-06-03 09:00:00.147022+00', '2024-06-03 09:00:00.151589+00', '01a2b154-8efe-7456-be48-dc0558eff271', NULL, 0, NULL, NULL, 'running', 'rest', 'delay', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-04 09:00:00.151042+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f07-7856-a3b9-3426faa27be3', 'score', 1, '2024-06-03 09:00:00.154874+00', '2024-06-03 09:00:00.154874+00', '01a2b154-8f07-7856-a3b9-3426faa27be3', NULL, 0, NULL, NULL, 'running', 'score', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.154874+00', '2024-06-03 09:00:00.154874+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', 'pay', 1, '2024-06-03 09:00:00.159618+00', '2024-06-03 09:00:00.164665+00', '01a2b154-8f0b-7a7d-a600-ef76b19b960b', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f14-7578-bb37-19cd8f792597', 'pay', 1, '2024-06-03 09:00:00.166907+00', '2024-06-03 09:00:00.171946+00', '01a2b154-8f14-7578-bb37-19cd8f792597', NULL, 0, NULL, NULL, 'raised', 'send', 'ready', 'default', true, false, 0, 'declined', 'The bank declined', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f23-70b3-9dc8-8343bb874240', 'pay', 1, '2024-06-03 09:00:00.181868+00', '2024-06-03 09:00:00.195832+00', '01a2b154-8f23-70b3-9dc8-8343bb874240', NULL, 0, NULL, NULL, 'pausing', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.181868+00', '2024-06-03 09:00:00.181868+00', '01a2b154-8f28-736c-b8c5-d856baea45b3', '2024-06-03 09:01:00.186529+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f2a-743d-8e51-9cdc2a838324', 'pay', 1, '2024-06-03 09:00:00.188605+00', '2024-06-03 09:00:00.199302+00', '01a2b154-8f2a-743d-8e51-9cdc2a838324', NULL, 0, NULL, NULL, 'paused', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.188605+00', '2024-06-03 09:00:00.188605+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f26-7239-8ad2-082c2bdd3a97', 'pay', 1, '2024-06-03 09:00:00.184635+00', '2024-06-03 09:00:00.203071+00', '01a2b154-8f26-7239-8ad2-082c2bdd3a97', NULL, 0, NULL, NULL, 'cancelling', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.184635+00', '2024-06-03 09:00:00.184635+00', '01a2b154-8f28-7ea6-9858-b41ee73173c6', '2024-06-03 09:01:00.186529+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f2d-7f39-9f52-7cd14d6a749e', 'pay', 1, '2024-06-03 09:00:00.1917+00', '2024-06-03 09:00:00.207782+00', '01a2b154-8f2d-7f39-9f52-7cd14d6a749e', NULL, 0, NULL, NULL, 'cancelled', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f41-72f1-9238-ef4c89114cfd', 'batch', 1, '2024-06-03 09:00:00.215171+00', '2024-06-03 09:00:00.215171+00', '01a2b154-8f41-72f1-9238-ef4c89114cfd', NULL, 0, NULL, NULL, 'running', 'each', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.215171+00', '2024-06-03 09:00:00.215171+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f47-7857-a33e-adf3d3aee394', 'batch', 1, '2024-06-03 09:00:00.217906+00', '2024-06-03 09:00:00.223888+00', '01a2b154-8f47-7857-a33e-adf3d3aee394', NULL, 0, NULL, NULL, 'running', 'each', 'waiting', 'default', false, false, 0, NULL, NULL, 0, 2, 2, 1, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f4f-7757-a20c-f5f4c8cd6cdb', 'pay', 1, '2024-06-03 09:00:00.224447+00', '2024-06-03 09:00:00.224447+00', '01a2b154-8f47-7857-a33e-adf3d3aee394', '01a2b154-8f47-7857-a33e-adf3d3aee394', 1, 0, 0, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.224447+00', '2024-06-03 09:00:00.224447+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f4f-7744-aff7-abe08b6cafe9', 'pay', 1, '2024-06-03 09:00:00.224447+00', '2024-06-03 09:00:00.224447+00', '01a2b154-8f47-7857-a33e-adf3d3aee394', '01a2b154-8f47-7857-a33e-adf3d3aee394', 1, 0, 1, 'running', 'send', 'window', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f57-7548-88ac-e9eeb05296ec', 'pay', 1, '2024-06-03 09:00:00.232586+00', '2024-06-03 09:00:00.236794+00', '01a2b154-8f50-778d-a957-3ec568499dcd', '01a2b154-8f50-778d-a957-3ec568499dcd', 1, 0, 0, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f57-7f5d-8509-6f177d7a529a', 'pay', 1, '2024-06-03 09:00:00.232586+00', '2024-06-03 09:00:00.236794+00', '01a2b154-8f50-778d-a957-3ec568499dcd', '01a2b154-8f50-778d-a957-3ec568499dcd', 1, 0, 1, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f50-778d-a957-3ec568499dcd', 'batch', 1, '2024-06-03 09:00:00.226812+00', '2024-06-03 09:00:00.238634+00', '01a2b154-8f50-778d-a957-3ec568499dcd', NULL, 0, NULL, NULL, 'running', 'each', 'collecting', 'default', false, false, 0, NULL, NULL, 0, 2, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 2, 3, '2024-06-03 09:00:00.238634+00', '2024-06-03 09:00:00.238634+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f64-739a-89c4-60cf54976967', 'pay', 1, '2024-06-03 09:00:00.245507+00', '2024-06-03 09:00:00.245507+00', '01a2b154-8f5e-7207-8182-32887b32e826', '01a2b154-8f5e-7207-8182-32887b32e826', 1, 0, 1, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.245507+00', '2024-06-03 09:00:00.245507+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f64-7c5a-b3a5-691b3f6e447e', 'pay', 1, '2024-06-03 09:00:00.245507+00', '2024-06-03 09:00:00.252918+00', '01a2b154-8f5e-7207-8182-32887b32e826', '01a2b154-8f5e-7207-8182-32887b32e826', 1, 0, 0, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f5e-7207-8182-32887b32e826', 'batch', 1, '2024-06-03 09:00:00.2404+00', '2024-06-03 09:00:00.253919+00', '01a2b154-8f5e-7207-8182-32887b32e826', NULL, 0, NULL, NULL, 'failing', 'each', 'waiting', 'default', false, false, 0, 'http.400', 'task "send": http.400: null', 0, 2, 1, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 3, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f70-7d89-a2af-57c3ca983159', 'ask', 1, '2024-06-03 09:00:00.259364+00', '2024-06-03 09:00:00.263651+00', '01a2b154-8f70-7d89-a2af-57c3ca983159', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.263532+00', NULL, 1, 'desk', '2024-06-03 09:00:30.265725+00', true, 0, 2, 2, '2024-06-03 09:00:30.265725+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f8b-7a52-8c81-2b785d45be97', 'ask-once', 1, '2024-06-03 09:00:00.286832+00', '2024-06-03 09:00:00.290872+00', '01a2b154-8f8b-7a52-8c81-2b785d45be97', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.29034+00', NULL, 1, 'desk', '2024-06-03 09:00:30.292712+00', false, 0, 2, 2, '2024-06-03 09:00:30.292712+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f82-7753-a4d7-e836ea042bc0', 'ask', 1, '2024-06-03 09:00:00.277466+00', '2024-06-03 09:00:00.29872+00', '01a2b154-8f82-7753-a4d7-e836ea042bc0', NULL, 0, NULL, NULL, 'running', 'ask', 'answered', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, NULL, NULL, 1, NULL, NULL, true, 0, 3, 3, '2024-06-03 09:00:00.29872+00', '2024-06-03 09:00:00.29872+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f79-7746-8e95-fb5c66562235', 'ask', 1, '2024-06-03 09:00:00.268586+00', '2024-06-03 09:00:00.271741+00', '01a2b154-8f79-7746-8e95-fb5c66562235', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.271432+00', NULL, 1, 'desk', '2024-06-03 09:00:30.274218+00', false, 1, 2, 3, '2024-06-03 09:00:30.274218+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8f9a-7c6a-a702-d795112aec05', 'ask', 1, '2024-06-03 09:00:00.30047+00', '2024-06-03 09:00:00.304609+00', '01a2b154-8f9a-7c6a-a702-d795112aec05', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.30342+00', NULL, 0, NULL, NULL, true, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8fa0-75e2-9cc7-88bc270e0d19', 'ask-until', 1, '2024-06-03 09:00:00.307633+00', '2024-06-03 09:00:00.311201+00', '01a2b154-8fa0-75e2-9cc7-88bc270e0d19', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.310977+00', '2025-06-03 09:00:00+00', 0, NULL, NULL, true, 0, 1, 1, '2025-06-03 09:00:00+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8fa7-7cfa-8675-21b405006466', 'ask-until', 1, '2024-06-03 09:00:00.312905+00', '2024-06-03 09:00:00.315321+00', '01a2b154-8fa7-7cfa-8675-21b405006466', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.314965+00', '2250-06-03 09:00:00+00', 0, NULL, NULL, true, 0, 1, 1, '2250-06-03 09:00:00+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b154-8fab-72b2-8835-a2ddb35a0a45', 'ask', 1, '2024-06-03 09:00:00.316658+00', '2024-06-03 09:00:00.316658+00', '01a2b154-8fab-72b2-8835-a2ddb35a0a45', NULL, 0, NULL, NULL, 'running', 'ask', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 2, 0, 2, '2024-06-03 09:00:00.316658+00', '2024-06-03 09:00:00.316658+00', NULL, NULL, 0);
INSERT INTO stepwell.labels VALUES ('01a2b154-8ec3-79d9-8b86-a1b608bafca2', 'case:ready', '2024-06-03 09:00:00.08674+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8ec8-72c8-ad9c-31440d9059b6', 'case:lapsed', '2024-06-03 09:00:00.090646+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8eca-7cf5-931d-ba786881a461', 'case:lapsed-once', '2024-06-03 09:00:00.096558+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8ed4-740e-8b76-d31c53ffaae2', 'case:backoff', '2024-06-03 09:00:00.102725+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', 'case:took-the-turn', '2024-06-03 09:00:00.117654+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8ef0-7842-b81e-2d2f5b03daf7', 'case:rate-limit', '2024-06-03 09:00:00.130809+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8efe-7456-be48-dc0558eff271', 'case:delay', '2024-06-03 09:00:00.147022+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f07-7856-a3b9-3426faa27be3', 'case:rules', '2024-06-03 09:00:00.154874+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', 'case:completed', '2024-06-03 09:00:00.159618+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f14-7578-bb37-19cd8f792597', 'case:raised', '2024-06-03 09:00:00.166907+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f1b-704f-b736-89a0914942b3', 'case:failed', '2024-06-03 09:00:00.174188+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f23-70b3-9dc8-8343bb874240', 'case:pausing', '2024-06-03 09:00:00.181868+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f26-7239-8ad2-082c2bdd3a97', 'case:cancelling', '2024-06-03 09:00:00.184635+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f2a-743d-8e51-9cdc2a838324', 'case:paused', '2024-06-03 09:00:00.188605+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f2d-7f39-9f52-7cd14d6a749e', 'case:cancelled', '2024-06-03 09:00:00.1917+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f41-72f1-9238-ef4c89114cfd', 'case:unspawned', '2024-06-03 09:00:00.215171+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f47-7857-a33e-adf3d3aee394', 'case:window', '2024-06-03 09:00:00.217906+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f50-778d-a957-3ec568499dcd', 'case:collecting', '2024-06-03 09:00:00.226812+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f5e-7207-8182-32887b32e826', 'case:failing', '2024-06-03 09:00:00.2404+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f70-7d89-a2af-57c3ca983159', 'case:claimed', '2024-06-03 09:00:00.259364+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f79-7746-8e95-fb5c66562235', 'case:signal-behind-claim', '2024-06-03 09:00:00.268586+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f82-7753-a4d7-e836ea042bc0', 'case:answered', '2024-06-03 09:00:00.277466+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f8b-7a52-8c81-2b785d45be97', 'case:claimed-once', '2024-06-03 09:00:00.286832+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8f9a-7c6a-a702-d795112aec05', 'case:unclaimed', '2024-06-03 09:00:00.30047+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8fa0-75e2-9cc7-88bc270e0d19', 'case:deadline-passed', '2024-06-03 09:00:00.307633+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8fa7-7cfa-8675-21b405006466', 'case:deadline-ahead', '2024-06-03 09:00:00.312905+00');
INSERT INTO stepwell.labels VALUES ('01a2b154-8fab-72b2-8835-a2ddb35a0a45', 'case:early-signals', '2024-06-03 09:00:00.316658+00');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8ec3-79d9-8b86-a1b608bafca2', '2024-06-03 09:00:00.08674+00', 1, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"ready","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8ec8-72c8-ad9c-31440d9059b6', '2024-06-03 09:00:00.090646+00', 2, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8eca-7cf5-931d-ba786881a461', '2024-06-03 09:00:00.096558+00', 3, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed-once","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8ed4-740e-8b76-d31c53ffaae2', '2024-06-03 09:00:00.102725+00', 4, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"backoff","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8ed4-740e-8b76-d31c53ffaae2', '2024-06-03 09:00:00.109982+00', 5, 'debug', 'action_failed', 'send', 'null', 'http.503', 'null', '{"status":503}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8ed4-740e-8b76-d31c53ffaae2', '2024-06-03 09:00:00.109982+00', 6, 'warn', 'retry_scheduled', 'send', 'retry 1 of 1 at 2024-06-03T09:47:31.427Z', 'http.503', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', '2024-06-03 09:00:00.117654+00', 7, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"took-the-turn","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', '2024-06-03 09:00:00.127515+00', 8, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', '2024-06-03 09:00:00.127515+00', 9, 'info', 'inst_completed', 'send', NULL, NULL, '"paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8ef0-7842-b81e-2d2f5b03daf7', '2024-06-03 09:00:00.130809+00', 10, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"rate-limit","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8efe-7456-be48-dc0558eff271', '2024-06-03 09:00:00.147022+00', 11, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"delay","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8efe-7456-be48-dc0558eff271', '2024-06-03 09:00:00.151042+00', 12, 'info', 'task_completed', 'note', 'on to rest', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8efe-7456-be48-dc0558eff271', '2024-06-03 09:00:00.151042+00', 13, 'info', 'delay_armed', 'rest', 'until 2024-06-04T09:00:00.151Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f07-7856-a3b9-3426faa27be3', '2024-06-03 09:00:00.154874+00', 14, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', '2024-06-03 09:00:00.159618+00', 15, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"completed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', '2024-06-03 09:00:00.16406+00', 16, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', '2024-06-03 09:00:00.16406+00', 17, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f14-7578-bb37-19cd8f792597', '2024-06-03 09:00:00.166907+00', 18, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"raised","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f14-7578-bb37-19cd8f792597', '2024-06-03 09:00:00.171652+00', 19, 'debug', 'action_failed', 'send', 'null', 'http.402', 'null', '{"status":402}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f14-7578-bb37-19cd8f792597', '2024-06-03 09:00:00.171652+00', 20, 'info', 'inst_raised', 'send', 'The bank declined', 'declined', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f1b-704f-b736-89a0914942b3', '2024-06-03 09:00:00.174188+00', 21, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f1b-704f-b736-89a0914942b3', '2024-06-03 09:00:00.178998+00', 22, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f1b-704f-b736-89a0914942b3', '2024-06-03 09:00:00.178998+00', 23, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f23-70b3-9dc8-8343bb874240', '2024-06-03 09:00:00.181868+00', 24, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"pausing","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f26-7239-8ad2-082c2bdd3a97', '2024-06-03 09:00:00.184635+00', 25, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelling","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f2a-743d-8e51-9cdc2a838324', '2024-06-03 09:00:00.188605+00', 26, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"paused","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f2d-7f39-9f52-7cd14d6a749e', '2024-06-03 09:00:00.1917+00', 27, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelled","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f23-70b3-9dc8-8343bb874240', '2024-06-03 09:00:00.196616+00', 28, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f23-70b3-9dc8-8343bb874240', '2024-06-03 09:00:00.197245+00', 29, 'debug', 'inst_pausing', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f2a-743d-8e51-9cdc2a838324', '2024-06-03 09:00:00.199687+00', 30, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f2a-743d-8e51-9cdc2a838324', '2024-06-03 09:00:00.200008+00', 31, 'debug', 'inst_paused', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f26-7239-8ad2-082c2bdd3a97', '2024-06-03 09:00:00.204641+00', 32, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f26-7239-8ad2-082c2bdd3a97', '2024-06-03 09:00:00.205593+00', 33, 'debug', 'inst_cancelling', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f2d-7f39-9f52-7cd14d6a749e', '2024-06-03 09:00:00.209134+00', 34, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f2d-7f39-9f52-7cd14d6a749e', '2024-06-03 09:00:00.209677+00', 35, 'debug', 'inst_cancelled', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f41-72f1-9238-ef4c89114cfd', '2024-06-03 09:00:00.215171+00', 36, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"***"},{"ref":"unspawned-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f47-7857-a33e-adf3d3aee394', '2024-06-03 09:00:00.217906+00', 37, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"***"},{"ref":"window-2","amount":10.50,"pin":"***"}],"width":1}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f47-7857-a33e-adf3d3aee394', '2024-06-03 09:00:00.221656+00', 38, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f4f-7757-a20c-f5f4c8cd6cdb', '2024-06-03 09:00:00.224447+00', 39, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f4f-7744-aff7-abe08b6cafe9', '2024-06-03 09:00:00.224447+00', 40, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f50-778d-a957-3ec568499dcd', '2024-06-03 09:00:00.226812+00', 41, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"***"},{"ref":"collecting-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f50-778d-a957-3ec568499dcd', '2024-06-03 09:00:00.230597+00', 42, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f57-7548-88ac-e9eeb05296ec', '2024-06-03 09:00:00.232586+00', 43, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f57-7f5d-8509-6f177d7a529a', '2024-06-03 09:00:00.232586+00', 44, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f57-7548-88ac-e9eeb05296ec', '2024-06-03 09:00:00.235766+00', 45, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f57-7548-88ac-e9eeb05296ec', '2024-06-03 09:00:00.235766+00', 46, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f57-7f5d-8509-6f177d7a529a', '2024-06-03 09:00:00.236066+00', 47, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f57-7f5d-8509-6f177d7a529a', '2024-06-03 09:00:00.236066+00', 48, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f5e-7207-8182-32887b32e826', '2024-06-03 09:00:00.2404+00', 49, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"***"},{"ref":"failing-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f5e-7207-8182-32887b32e826', '2024-06-03 09:00:00.243539+00', 50, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f64-7c5a-b3a5-691b3f6e447e', '2024-06-03 09:00:00.245507+00', 51, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f64-739a-89c4-60cf54976967', '2024-06-03 09:00:00.245507+00', 52, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f64-7c5a-b3a5-691b3f6e447e', '2024-06-03 09:00:00.249969+00', 53, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f64-7c5a-b3a5-691b3f6e447e', '2024-06-03 09:00:00.249969+00', 54, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f70-7d89-a2af-57c3ca983159', '2024-06-03 09:00:00.259364+00', 55, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f70-7d89-a2af-57c3ca983159', '2024-06-03 09:00:00.263532+00', 56, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f79-7746-8e95-fb5c66562235', '2024-06-03 09:00:00.268586+00', 57, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f79-7746-8e95-fb5c66562235', '2024-06-03 09:00:00.271432+00', 58, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f82-7753-a4d7-e836ea042bc0', '2024-06-03 09:00:00.277466+00', 59, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f82-7753-a4d7-e836ea042bc0', '2024-06-03 09:00:00.282135+00', 60, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f8b-7a52-8c81-2b785d45be97', '2024-06-03 09:00:00.286832+00', 61, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f8b-7a52-8c81-2b785d45be97', '2024-06-03 09:00:00.29034+00', 62, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f9a-7c6a-a702-d795112aec05', '2024-06-03 09:00:00.30047+00', 63, 'info', 'inst_created', NULL, NULL, NULL, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f9a-7c6a-a702-d795112aec05', '2024-06-03 09:00:00.30342+00', 64, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8fa0-75e2-9cc7-88bc270e0d19', '2024-06-03 09:00:00.307633+00', 65, 'info', 'inst_created', NULL, NULL, NULL, '1748941200000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8fa0-75e2-9cc7-88bc270e0d19', '2024-06-03 09:00:00.310977+00', 66, 'info', 'extern_armed', 'ask', 'until 2025-06-03T09:00:00Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8fa7-7cfa-8675-21b405006466', '2024-06-03 09:00:00.312905+00', 67, 'info', 'inst_created', NULL, NULL, NULL, '8849206800000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8fa7-7cfa-8675-21b405006466', '2024-06-03 09:00:00.314965+00', 68, 'info', 'extern_armed', 'ask', 'until 2250-06-03T09:00:00Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8fab-72b2-8835-a2ddb35a0a45', '2024-06-03 09:00:00.316658+00', 69, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.payloads VALUES ('01a2b154-8ec3-79d9-8b86-a1b608bafca2', 'input', 0, '{"ref":"ready","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8ec8-72c8-ad9c-31440d9059b6', 'input', 0, '{"ref":"lapsed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8eca-7cf5-931d-ba786881a461', 'input', 0, '{"ref":"lapsed-once","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8ed4-740e-8b76-d31c53ffaae2', 'input', 0, '{"ref":"backoff","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', 'input', 0, '{"ref":"took-the-turn","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8edf-78e2-a8ab-b35fa2990c20', 'output', 2, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8ef0-7842-b81e-2d2f5b03daf7', 'input', 0, '{"ref":"rate-limit","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8efe-7456-be48-dc0558eff271', 'input', 0, '{"ref":"delay","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8efe-7456-be48-dc0558eff271', 'outputs.note', 1, '"noted delay"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f07-7856-a3b9-3426faa27be3', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', 'input', 0, '{"ref":"completed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f0b-7a7d-a600-ef76b19b960b', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f14-7578-bb37-19cd8f792597', 'input', 0, '{"ref":"raised","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f14-7578-bb37-19cd8f792597', 'final_error', 1, '{"code":"http.402","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f1b-704f-b736-89a0914942b3', 'input', 0, '{"ref":"failed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f1b-704f-b736-89a0914942b3', 'final_error', 1, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f23-70b3-9dc8-8343bb874240', 'input', 0, '{"ref":"pausing","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f26-7239-8ad2-082c2bdd3a97', 'input', 0, '{"ref":"cancelling","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f2a-743d-8e51-9cdc2a838324', 'input', 0, '{"ref":"paused","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f2d-7f39-9f52-7cd14d6a749e', 'input', 0, '{"ref":"cancelled","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f41-72f1-9238-ef4c89114cfd', 'input', 0, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"pin-4711"},{"ref":"unspawned-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f47-7857-a33e-adf3d3aee394', 'input', 0, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"pin-4711"},{"ref":"window-2","amount":10.50,"pin":"pin-4711"}],"width":1}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f4f-7757-a20c-f5f4c8cd6cdb', 'input', 0, '{"ref":"window-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f4f-7744-aff7-abe08b6cafe9', 'input', 0, '{"ref":"window-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f50-778d-a957-3ec568499dcd', 'input', 0, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"},{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f57-7548-88ac-e9eeb05296ec', 'input', 0, '{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f57-7f5d-8509-6f177d7a529a', 'input', 0, '{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f57-7548-88ac-e9eeb05296ec', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f57-7548-88ac-e9eeb05296ec', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f57-7f5d-8509-6f177d7a529a', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f57-7f5d-8509-6f177d7a529a', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f5e-7207-8182-32887b32e826', 'input', 0, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"pin-4711"},{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f64-7c5a-b3a5-691b3f6e447e', 'input', 0, '{"ref":"failing-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f64-739a-89c4-60cf54976967', 'input', 0, '{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f64-7c5a-b3a5-691b3f6e447e', 'final_error', 1, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f70-7d89-a2af-57c3ca983159', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f70-7d89-a2af-57c3ca983159', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f79-7746-8e95-fb5c66562235', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f79-7746-8e95-fb5c66562235', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f82-7753-a4d7-e836ea042bc0', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f82-7753-a4d7-e836ea042bc0', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f8b-7a52-8c81-2b785d45be97', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f8b-7a52-8c81-2b785d45be97', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f82-7753-a4d7-e836ea042bc0', 'answer', 0, '{"result":"answered before"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f9a-7c6a-a702-d795112aec05', 'input', 0, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8f9a-7c6a-a702-d795112aec05', 'external_input', 1, '{"about":"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8fa0-75e2-9cc7-88bc270e0d19', 'input', 0, '1748941200000');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8fa0-75e2-9cc7-88bc270e0d19', 'external_input', 1, '{"about":1748941200000}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8fa7-7cfa-8675-21b405006466', 'input', 0, '8849206800000');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8fa7-7cfa-8675-21b405006466', 'external_input', 1, '{"about":8849206800000}');
INSERT INTO stepwell.payloads VALUES ('01a2b154-8fab-72b2-8835-a2ddb35a0a45', 'input', 0, 'null');
INSERT INTO stepwell.pools VALUES ('default');
INSERT INTO stepwell.rate_limits VALUES ('4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 10:00:00.124451+00', '2024-06-03 11:00:00.124451+00', 0, false);
INSERT INTO stepwell.rulesets VALUES ('points', 1, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":1}]}}}]}]}', '\x2e1e6f207bbda642dc2aefea4aac09fc3c4820a6f650d617eaa04d02f01803d7', '2024-06-03 09:00:00.045515+00');
INSERT INTO stepwell.rulesets VALUES ('points', 2, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":2}]}}}]}]}', '\x2aec989ae5a86c1deb3b633b31025bd2a2a83c657fd81ed58b944ca564f88115', '2024-06-03 09:00:00.326245+00');
INSERT INTO stepwell.schedules VALUES ('yearly', '{"name":"yearly","process":"score","cron":"0 0 1 1 *","tz":"Asia/Tokyo","overlap":"skip","paused":false}', 1, '607a6345-7716-44db-91b6-5d369c33e26c', '0 0 1 1 * Asia/Tokyo', '2024-12-31 15:00:00+00', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8f79-7746-8e95-fb5c66562235', 'ask', 1, '{"result":"signalled"}', '2024-06-03 09:00:00.296511+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8fab-72b2-8835-a2ddb35a0a45', 'ask', 2, '{"result":"first"}', '2024-06-03 09:00:00.319541+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b154-8fab-72b2-8835-a2ddb35a0a45', 'ask', 3, '{"result":"second"}', '2024-06-03 09:00:00.322645+00');
INSERT INTO stepwell.tokens VALUES ('01a2b154-8e74-7049-8d1c-07b30b115dca', '\x466ffb2eee5c15f0a6bdb3bf458008fdfb0e666977e38bec2dd71d66abf973e3', 'ops', '{admin}', '2024-06-03 09:00:00.006876+00', NULL, NULL);
SELECT pg_catalog.setval('stepwell.logs_id_seq', 69, true);
SELECT pg_catalog.setval('stepwell.signals_id_seq', 3, true);
ALTER TABLE ONLY stepwell.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY stepwell.channels
    ADD CONSTRAINT channels_pkey PRIMARY KEY (name, channel);
ALTER TABLE ONLY stepwell.definitions
    ADD CONSTRAINT definitions_name_digest_key UNIQUE (name, digest);
ALTER TABLE ONLY stepwell.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (name, version);
ALTER TABLE ONLY stepwell.idempotency_keys
    ADD CONSTRAINT idempotency_keys_instance_id_key UNIQUE (instance_id);
ALTER TABLE ONLY stepwell.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key);
ALTER TABLE ONLY stepwell.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stepwell.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (instance_id, label);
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
ALTER TABLE ONLY stepwell.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (instance_id, task, id);
ALTER TABLE ONLY stepwell.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);
ALTER TABLE ONLY stepwell.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stepwell.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX channels_by_channel ON stepwell.channels USING btree (channel, name);
CREATE INDEX definitions_by_created ON stepwell.definitions USING btree (created_at, name, version);
CREATE INDEX instances_armed ON stepwell.instances USING btree (parked_at, id) WHERE ((phase = 'external'::text) AND (status = 'running'::text));
CREATE INDEX instances_armed_by_both ON stepwell.instances USING btree ((((process || '
'::text) || task)), parked_at, id) WHERE ((phase = 'external'::text) AND (status = 'running'::text));
CREATE INDEX instances_armed_by_process ON stepwell.instances USING btree (process, parked_at, id) WHERE ((phase = 'external'::text) AND (status = 'running'::text));
CREATE INDEX instances_armed_by_task ON stepwell.instances USING btree (task, parked_at, id) WHERE ((phase = 'external'::text) AND (status = 'running'::text));
CREATE INDEX instances_armed_by_version ON stepwell.instances USING btree ((((process || '
'::text) || (version)::text)), parked_at, id) WHERE ((phase = 'external'::text) AND (status = 'running'::text));
CREATE INDEX instances_by_created ON stepwell.instances USING btree (created_at, id);
CREATE INDEX instances_by_error_code ON stepwell.instances USING btree (error_code, created_at, id) WHERE (error_code IS NOT NULL);
CREATE INDEX instances_by_process ON stepwell.instances USING btree (process, created_at, id);
CREATE UNIQUE INDEX instances_by_spawn ON stepwell.instances USING btree (parent_id, parent_step, "position") WHERE (parent_id IS NOT NULL);
CREATE INDEX instances_by_status ON stepwell.instances USING btree (status, created_at, id);
CREATE INDEX instances_by_updated ON stepwell.instances USING btree (updated_at, id);
CREATE INDEX instances_expected ON stepwell.instances USING btree (pool, expected_at) WHERE ((expected_at IS NOT NULL) AND (status <> 'paused'::text));
CREATE INDEX instances_in_line ON stepwell.instances USING btree (line, ticket) WHERE ((line IS NOT NULL) AND (status <> 'cancelled'::text));
CREATE INDEX instances_in_window ON stepwell.instances USING btree (parent_id, "position") WHERE ((phase = 'window'::text) AND (status <> 'cancelled'::text));
CREATE INDEX instances_settled_roots ON stepwell.instances USING btree (updated_at) WHERE ((parent_id IS NULL) AND (status = ANY (ARRAY['completed'::text, 'raised'::text, 'failed'::text, 'cancelled'::text])));
CREATE INDEX instances_unsent ON stepwell.instances USING btree (pool, due_at) WHERE ((due_at IS NOT NULL) AND (expected_at IS NULL) AND (status <> 'paused'::text));
CREATE INDEX labels_by_label ON stepwell.labels USING btree (label, created_at, instance_id);
CREATE INDEX rate_limits_by_tail ON stepwell.rate_limits USING btree (tail);
CREATE INDEX rulesets_by_created ON stepwell.rulesets USING btree (created_at, name, version);
CREATE INDEX schedules_by_next ON stepwell.schedules USING btree (next_at);
ALTER TABLE ONLY stepwell.channels
    ADD CONSTRAINT channels_name_version_fkey FOREIGN KEY (name, version) REFERENCES stepwell.definitions(name, version);
ALTER TABLE ONLY stepwell.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES stepwell.tokens(id);
