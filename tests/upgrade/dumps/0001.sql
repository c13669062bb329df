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
INSERT INTO stepwell.definitions VALUES ('pay', 1, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v1 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xb224a5e25c2e63245c503adc3a8193b8f12bdb452f5cb28dc0656fe27f07970c', '2024-06-03 09:00:00.272498+00');
INSERT INTO stepwell.definitions VALUES ('pay-once', 1, '{"name":"pay-once","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["only_once.interrupted"],"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.send"}', '{}', '{"processes":{},"rulesets":{}}', '\xb8a67a82cb4d9076d68b5831120fc1c50fe8907fae47634eaff3fda8d090b09d', '2024-06-03 09:00:00.279766+00');
INSERT INTO stepwell.definitions VALUES ('pay-paced', 1, '{"name":"pay-paced","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end","rate_limit":{"key":"bank","calls":1,"per":"1h"}}],"output":"$: outputs.send"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xc17cc7be785daf7495eb55e8f8db7aed7947020c04ae0e8056bb13993baf1a4c', '2024-06-03 09:00:00.28306+00');
INSERT INTO stepwell.definitions VALUES ('pay-later', 1, '{"name":"pay-later","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"note","output":"noted ${ input.ref }","switch":"next"},{"id":"rest","action":{"type":"delay","for":"1d"},"switch":"next"},{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":["$: outputs.note","$: outputs.send"]}', '{declined}', '{"processes":{},"rulesets":{}}', '\x3375375b7522166584b705817c9bece9fdb06797ec387add35e9d9d0781a9abb', '2024-06-03 09:00:00.284328+00');
INSERT INTO stepwell.definitions VALUES ('batch', 1, '{"name":"batch","input_schema":{"type":"object","required":["payments","width"],"properties":{"payments":{"type":"array","items":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}}},"width":{"type":"integer"}}},"tasks":[{"id":"each","action":{"type":"child_list","name":"pay","over":"$: input.payments","concurrency":"$: input.width","result_schema":{"type":"string"}},"switch":"end"}],"output":"$: outputs.each"}', '{}', '{"processes":{"pay":1},"rulesets":{}}', '\x3e46a63ba7fde18fc67946e46b4bf3399bd6ef73d0fbaae147b9b10006b11ebb', '2024-06-03 09:00:00.284931+00');
INSERT INTO stepwell.definitions VALUES ('ask', 1, '{"name":"ask","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end"}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x2aa4334523a71a835847e57c79b0efc544ebf5bb6d537a6d211d04e024770be2', '2024-06-03 09:00:00.292665+00');
INSERT INTO stepwell.definitions VALUES ('ask-once', 1, '{"name":"ask-once","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x574192f0df79a1a0fc0df39057e73702a96583ef470ad560a0958a8d789b68c5', '2024-06-03 09:00:00.29547+00');
INSERT INTO stepwell.definitions VALUES ('ask-until', 1, '{"name":"ask-until","input_schema":{"type":"integer"},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end","timeout":{"until":"$: input"}}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x96054053b0968cfd634e5e24f61e97111c82336d32d34a97be8fed52e5829040', '2024-06-03 09:00:00.303725+00');
INSERT INTO stepwell.definitions VALUES ('score', 1, '{"name":"score","tasks":[{"id":"score","action":{"type":"rules","name":"points","input":{"data":{}},"result_schema":{}},"switch":"end"}],"output":"$: outputs.score"}', '{}', '{"processes":{},"rulesets":{"points":1}}', '\xd2c22b2f995d12bd3e0903fc607191036142b3b1074fea6a6a458e5f6c510c8a', '2024-06-03 09:00:00.308433+00');
INSERT INTO stepwell.definitions VALUES ('pay', 2, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v2 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', NULL, '2024-06-03 09:00:01.688289+00');
INSERT INTO stepwell.idempotency_keys VALUES ('order-7', '01a2b14f-c762-7ee4-82b4-3ac1c253bee5', '\xab00dbf2d71bf9103578de92deb69f96627e3c23e8edad3023e47a9da14c77a1');
INSERT INTO stepwell.instances VALUES ('01a2b14f-c667-7d3d-a07b-f9331c9cce86', 'pay', 1, '2024-06-03 09:00:00.364826+00', '2024-06-03 09:00:00.364826+00', '01a2b14f-c667-7d3d-a07b-f9331c9cce86', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.364826+00', '2024-06-03 09:00:00.364826+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c675-7662-b64d-6d22ed0b206e', 'pay', 1, '2024-06-03 09:00:00.383032+00', '2024-06-03 09:00:00.383032+00', '01a2b14f-c675-7662-b64d-6d22ed0b206e', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.383032+00', '2024-06-03 09:00:00.383032+00', '01a2b14f-c697-7f60-a2de-7b613b84dc0e', '2024-06-03 09:01:00.411511+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c683-78fb-85c1-4435cf02fa1f', 'pay-once', 1, '2024-06-03 09:00:00.401141+00', '2024-06-03 09:00:00.401141+00', '01a2b14f-c683-78fb-85c1-4435cf02fa1f', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.401141+00', '2024-06-03 09:00:00.401141+00', '01a2b14f-c697-709b-9b54-804b759eb702', '2024-06-03 09:01:00.411511+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c79a-713f-b328-d5af0ed9bee6', 'pay', 1, '2024-06-03 09:00:00.673352+00', '2024-06-03 09:00:00.702012+00', '01a2b14f-c79a-713f-b328-d5af0ed9bee6', NULL, 0, NULL, NULL, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c69c-7e48-b4d8-abd10afc38c6', 'pay', 1, '2024-06-03 09:00:00.418401+00', '2024-06-03 09:00:00.438124+00', '01a2b14f-c69c-7e48-b4d8-abd10afc38c6', NULL, 0, NULL, NULL, 'running', 'send', 'backoff', 'default', true, false, 1, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-03 09:46:14.667124+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', 'pay-paced', 1, '2024-06-03 09:00:00.461671+00', '2024-06-03 09:00:00.486174+00', '01a2b14f-c6c1-7a25-a508-2f5808872bbb', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c6e8-7f59-87dd-9c05ceeb7c5a', 'pay-paced', 1, '2024-06-03 09:00:00.49757+00', '2024-06-03 09:00:00.529524+00', '01a2b14f-c6e8-7f59-87dd-9c05ceeb7c5a', NULL, 0, NULL, NULL, 'running', 'send', 'rate_limit', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, '4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 10:00:00.476712+00', 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-03 10:00:00.476712+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c716-79b0-a210-e25915a65021', 'pay-later', 1, '2024-06-03 09:00:00.555846+00', '2024-06-03 09:00:00.581119+00', '01a2b14f-c716-79b0-a210-e25915a65021', NULL, 0, NULL, NULL, 'running', 'rest', 'delay', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-04 09:00:00.574307+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c751-7492-84f2-9ab4e416b204', 'score', 1, '2024-06-03 09:00:00.599924+00', '2024-06-03 09:00:00.599924+00', '01a2b14f-c751-7492-84f2-9ab4e416b204', NULL, 0, NULL, NULL, 'running', 'score', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.599924+00', '2024-06-03 09:00:00.599924+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', 'pay', 1, '2024-06-03 09:00:00.620446+00', '2024-06-03 09:00:00.642609+00', '01a2b14f-c762-7ee4-82b4-3ac1c253bee5', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c784-71db-b6b3-965863ffd7fa', 'pay', 1, '2024-06-03 09:00:00.651619+00', '2024-06-03 09:00:00.664379+00', '01a2b14f-c784-71db-b6b3-965863ffd7fa', NULL, 0, NULL, NULL, 'raised', 'send', 'ready', 'default', true, false, 0, 'declined', 'The bank declined', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c7c5-7746-818b-763b2a60ed82', 'pay', 1, '2024-06-03 09:00:00.716807+00', '2024-06-03 09:00:00.776637+00', '01a2b14f-c7c5-7746-818b-763b2a60ed82', NULL, 0, NULL, NULL, 'pausing', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.716807+00', '2024-06-03 09:00:00.716807+00', '01a2b14f-c7db-7b6c-b9ec-42688ac8152d', '2024-06-03 09:01:00.73471+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c7e8-780c-907f-ed6ba9f22a16', 'pay', 1, '2024-06-03 09:00:00.752171+00', '2024-06-03 09:00:00.800856+00', '01a2b14f-c7e8-780c-907f-ed6ba9f22a16', NULL, 0, NULL, NULL, 'paused', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.752171+00', '2024-06-03 09:00:00.752171+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c7d0-727c-b04f-6dbedb400bce', 'pay', 1, '2024-06-03 09:00:00.728619+00', '2024-06-03 09:00:00.810486+00', '01a2b14f-c7d0-727c-b04f-6dbedb400bce', NULL, 0, NULL, NULL, 'cancelling', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.728619+00', '2024-06-03 09:00:00.728619+00', '01a2b14f-c7db-7112-aebb-f789d62ea6c6', '2024-06-03 09:01:00.73471+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c7f8-7b40-a315-8a9e7cb75160', 'pay', 1, '2024-06-03 09:00:00.765135+00', '2024-06-03 09:00:00.827236+00', '01a2b14f-c7f8-7b40-a315-8a9e7cb75160', NULL, 0, NULL, NULL, 'cancelled', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c849-7232-add3-519a0fe4e2de', 'batch', 1, '2024-06-03 09:00:00.856211+00', '2024-06-03 09:00:00.856211+00', '01a2b14f-c849-7232-add3-519a0fe4e2de', NULL, 0, NULL, NULL, 'running', 'each', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.856211+00', '2024-06-03 09:00:00.856211+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c85f-7c20-8e70-b87c1b6de751', 'batch', 1, '2024-06-03 09:00:00.867589+00', '2024-06-03 09:00:00.894924+00', '01a2b14f-c85f-7c20-8e70-b87c1b6de751', NULL, 0, NULL, NULL, 'running', 'each', 'waiting', 'default', false, false, 0, NULL, NULL, 0, 2, 2, 1, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c87d-74c2-a174-f37147a06808', 'pay', 1, '2024-06-03 09:00:00.895544+00', '2024-06-03 09:00:00.895544+00', '01a2b14f-c85f-7c20-8e70-b87c1b6de751', '01a2b14f-c85f-7c20-8e70-b87c1b6de751', 1, 0, 0, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.895544+00', '2024-06-03 09:00:00.895544+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c87d-73b7-8e55-35f4533ecc1b', 'pay', 1, '2024-06-03 09:00:00.895544+00', '2024-06-03 09:00:00.895544+00', '01a2b14f-c85f-7c20-8e70-b87c1b6de751', '01a2b14f-c85f-7c20-8e70-b87c1b6de751', 1, 0, 1, 'running', 'send', 'window', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c89b-7ea1-873c-cf002bf4e823', 'pay', 1, '2024-06-03 09:00:00.931119+00', '2024-06-03 09:00:00.994884+00', '01a2b14f-c881-7666-93c0-6284d7e83b77', '01a2b14f-c881-7666-93c0-6284d7e83b77', 1, 0, 0, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c89b-783b-b755-9b41a207d293', 'pay', 1, '2024-06-03 09:00:00.931119+00', '2024-06-03 09:00:00.994884+00', '01a2b14f-c881-7666-93c0-6284d7e83b77', '01a2b14f-c881-7666-93c0-6284d7e83b77', 1, 0, 1, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c881-7666-93c0-6284d7e83b77', 'batch', 1, '2024-06-03 09:00:00.900729+00', '2024-06-03 09:00:01.017054+00', '01a2b14f-c881-7666-93c0-6284d7e83b77', NULL, 0, NULL, NULL, 'running', 'each', 'collecting', 'default', false, false, 0, NULL, NULL, 0, 2, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 2, 3, '2024-06-03 09:00:01.017054+00', '2024-06-03 09:00:01.017054+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c933-7838-9701-e678ceea2fc0', 'pay', 1, '2024-06-03 09:00:01.080783+00', '2024-06-03 09:00:01.080783+00', '01a2b14f-c901-7590-9736-6d906159c4b3', '01a2b14f-c901-7590-9736-6d906159c4b3', 1, 0, 1, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:01.080783+00', '2024-06-03 09:00:01.080783+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c933-7bc8-8e13-803f4704637f', 'pay', 1, '2024-06-03 09:00:01.080783+00', '2024-06-03 09:00:01.118272+00', '01a2b14f-c901-7590-9736-6d906159c4b3', '01a2b14f-c901-7590-9736-6d906159c4b3', 1, 0, 0, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c901-7590-9736-6d906159c4b3', 'batch', 1, '2024-06-03 09:00:01.0339+00', '2024-06-03 09:00:01.121716+00', '01a2b14f-c901-7590-9736-6d906159c4b3', NULL, 0, NULL, NULL, 'failing', 'each', 'waiting', 'default', false, false, 0, 'http.400', 'task "send": http.400: null', 0, 2, 1, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 3, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c96c-792d-8184-1bbec5905207', 'ask', 1, '2024-06-03 09:00:01.153296+00', '2024-06-03 09:00:01.192129+00', '01a2b14f-c96c-792d-8184-1bbec5905207', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:01.192129+00', NULL, 1, 'desk', '2024-06-03 09:00:31.217779+00', true, 0, 2, 2, '2024-06-03 09:00:31.217779+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-ca57-762e-b037-2ee9d5368436', 'ask-once', 1, '2024-06-03 09:00:01.381474+00', '2024-06-03 09:00:01.431842+00', '01a2b14f-ca57-762e-b037-2ee9d5368436', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:01.431109+00', NULL, 1, 'desk', '2024-06-03 09:00:31.444908+00', false, 0, 2, 2, '2024-06-03 09:00:31.444908+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-ca0c-7625-9264-3b5abd05ddf3', 'ask', 1, '2024-06-03 09:00:01.300601+00', '2024-06-03 09:00:01.499215+00', '01a2b14f-ca0c-7625-9264-3b5abd05ddf3', NULL, 0, NULL, NULL, 'running', 'ask', 'answered', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, NULL, NULL, 1, NULL, NULL, true, 0, 3, 3, '2024-06-03 09:00:01.499215+00', '2024-06-03 09:00:01.499215+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', 'ask', 1, '2024-06-03 09:00:01.228656+00', '2024-06-03 09:00:01.269112+00', '01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:01.269112+00', NULL, 1, 'desk', '2024-06-03 09:00:31.289068+00', false, 1, 2, 3, '2024-06-03 09:00:31.289068+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-cae5-7d2b-9709-98a81e37e2fb', 'ask', 1, '2024-06-03 09:00:01.522227+00', '2024-06-03 09:00:01.547388+00', '01a2b14f-cae5-7d2b-9709-98a81e37e2fb', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:01.545192+00', NULL, 0, NULL, NULL, true, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-cb10-7630-b288-9fa470ed7d6f', 'ask-until', 1, '2024-06-03 09:00:01.568561+00', '2024-06-03 09:00:01.582702+00', '01a2b14f-cb10-7630-b288-9fa470ed7d6f', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:01.582434+00', '2025-06-03 09:00:00+00', 0, NULL, NULL, true, 0, 1, 1, '2025-06-03 09:00:00+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-cb36-7e50-a945-cfc1ab330d7f', 'ask-until', 1, '2024-06-03 09:00:01.596569+00', '2024-06-03 09:00:01.608606+00', '01a2b14f-cb36-7e50-a945-cfc1ab330d7f', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:01.608606+00', '2250-06-03 09:00:00+00', 0, NULL, NULL, true, 0, 1, 1, '2250-06-03 09:00:00+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b14f-cb50-73a3-972a-a75761ac5367', 'ask', 1, '2024-06-03 09:00:01.622365+00', '2024-06-03 09:00:01.622365+00', '01a2b14f-cb50-73a3-972a-a75761ac5367', NULL, 0, NULL, NULL, 'running', 'ask', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 2, 0, 2, '2024-06-03 09:00:01.622365+00', '2024-06-03 09:00:01.622365+00', NULL, NULL, 0);
INSERT INTO stepwell.labels VALUES ('01a2b14f-c667-7d3d-a07b-f9331c9cce86', 'case:ready', '2024-06-03 09:00:00.364826+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c675-7662-b64d-6d22ed0b206e', 'case:lapsed', '2024-06-03 09:00:00.383032+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c683-78fb-85c1-4435cf02fa1f', 'case:lapsed-once', '2024-06-03 09:00:00.401141+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c69c-7e48-b4d8-abd10afc38c6', 'case:backoff', '2024-06-03 09:00:00.418401+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', 'case:took-the-turn', '2024-06-03 09:00:00.461671+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c6e8-7f59-87dd-9c05ceeb7c5a', 'case:rate-limit', '2024-06-03 09:00:00.49757+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c716-79b0-a210-e25915a65021', 'case:delay', '2024-06-03 09:00:00.555846+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c751-7492-84f2-9ab4e416b204', 'case:rules', '2024-06-03 09:00:00.599924+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', 'case:completed', '2024-06-03 09:00:00.620446+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c784-71db-b6b3-965863ffd7fa', 'case:raised', '2024-06-03 09:00:00.651619+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c79a-713f-b328-d5af0ed9bee6', 'case:failed', '2024-06-03 09:00:00.673352+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c7c5-7746-818b-763b2a60ed82', 'case:pausing', '2024-06-03 09:00:00.716807+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c7d0-727c-b04f-6dbedb400bce', 'case:cancelling', '2024-06-03 09:00:00.728619+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c7e8-780c-907f-ed6ba9f22a16', 'case:paused', '2024-06-03 09:00:00.752171+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c7f8-7b40-a315-8a9e7cb75160', 'case:cancelled', '2024-06-03 09:00:00.765135+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c849-7232-add3-519a0fe4e2de', 'case:unspawned', '2024-06-03 09:00:00.856211+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c85f-7c20-8e70-b87c1b6de751', 'case:window', '2024-06-03 09:00:00.867589+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c881-7666-93c0-6284d7e83b77', 'case:collecting', '2024-06-03 09:00:00.900729+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c901-7590-9736-6d906159c4b3', 'case:failing', '2024-06-03 09:00:01.0339+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c96c-792d-8184-1bbec5905207', 'case:claimed', '2024-06-03 09:00:01.153296+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', 'case:signal-behind-claim', '2024-06-03 09:00:01.228656+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-ca0c-7625-9264-3b5abd05ddf3', 'case:answered', '2024-06-03 09:00:01.300601+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-ca57-762e-b037-2ee9d5368436', 'case:claimed-once', '2024-06-03 09:00:01.381474+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-cae5-7d2b-9709-98a81e37e2fb', 'case:unclaimed', '2024-06-03 09:00:01.522227+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-cb10-7630-b288-9fa470ed7d6f', 'case:deadline-passed', '2024-06-03 09:00:01.568561+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-cb36-7e50-a945-cfc1ab330d7f', 'case:deadline-ahead', '2024-06-03 09:00:01.596569+00');
INSERT INTO stepwell.labels VALUES ('01a2b14f-cb50-73a3-972a-a75761ac5367', 'case:early-signals', '2024-06-03 09:00:01.622365+00');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c667-7d3d-a07b-f9331c9cce86', '2024-06-03 09:00:00.364826+00', 1, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"ready","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c675-7662-b64d-6d22ed0b206e', '2024-06-03 09:00:00.383032+00', 2, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c683-78fb-85c1-4435cf02fa1f', '2024-06-03 09:00:00.401141+00', 3, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed-once","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c69c-7e48-b4d8-abd10afc38c6', '2024-06-03 09:00:00.418401+00', 4, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"backoff","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c69c-7e48-b4d8-abd10afc38c6', '2024-06-03 09:00:00.438124+00', 5, 'debug', 'action_failed', 'send', 'null', 'http.503', 'null', '{"status":503}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c69c-7e48-b4d8-abd10afc38c6', '2024-06-03 09:00:00.438124+00', 6, 'warn', 'retry_scheduled', 'send', 'retry 1 of 1 at 2024-06-03T09:46:14.667Z', 'http.503', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', '2024-06-03 09:00:00.461671+00', 7, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"took-the-turn","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', '2024-06-03 09:00:00.485164+00', 8, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', '2024-06-03 09:00:00.485164+00', 9, 'info', 'inst_completed', 'send', NULL, NULL, '"paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c6e8-7f59-87dd-9c05ceeb7c5a', '2024-06-03 09:00:00.49757+00', 10, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"rate-limit","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c716-79b0-a210-e25915a65021', '2024-06-03 09:00:00.555846+00', 11, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"delay","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c716-79b0-a210-e25915a65021', '2024-06-03 09:00:00.574307+00', 12, 'info', 'task_completed', 'note', 'on to rest', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c716-79b0-a210-e25915a65021', '2024-06-03 09:00:00.574307+00', 13, 'info', 'delay_armed', 'rest', 'until 2024-06-04T09:00:00.574Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c751-7492-84f2-9ab4e416b204', '2024-06-03 09:00:00.599924+00', 14, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', '2024-06-03 09:00:00.620446+00', 15, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"completed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', '2024-06-03 09:00:00.639599+00', 16, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', '2024-06-03 09:00:00.639599+00', 17, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c784-71db-b6b3-965863ffd7fa', '2024-06-03 09:00:00.651619+00', 18, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"raised","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c784-71db-b6b3-965863ffd7fa', '2024-06-03 09:00:00.663883+00', 19, 'debug', 'action_failed', 'send', 'null', 'http.402', 'null', '{"status":402}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c784-71db-b6b3-965863ffd7fa', '2024-06-03 09:00:00.663883+00', 20, 'info', 'inst_raised', 'send', 'The bank declined', 'declined', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c79a-713f-b328-d5af0ed9bee6', '2024-06-03 09:00:00.673352+00', 21, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c79a-713f-b328-d5af0ed9bee6', '2024-06-03 09:00:00.69987+00', 22, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c79a-713f-b328-d5af0ed9bee6', '2024-06-03 09:00:00.69987+00', 23, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7c5-7746-818b-763b2a60ed82', '2024-06-03 09:00:00.716807+00', 24, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"pausing","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7d0-727c-b04f-6dbedb400bce', '2024-06-03 09:00:00.728619+00', 25, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelling","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7e8-780c-907f-ed6ba9f22a16', '2024-06-03 09:00:00.752171+00', 26, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"paused","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7f8-7b40-a315-8a9e7cb75160', '2024-06-03 09:00:00.765135+00', 27, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelled","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7c5-7746-818b-763b2a60ed82', '2024-06-03 09:00:00.780511+00', 28, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7c5-7746-818b-763b2a60ed82', '2024-06-03 09:00:00.783136+00', 29, 'debug', 'inst_pausing', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7e8-780c-907f-ed6ba9f22a16', '2024-06-03 09:00:00.80224+00', 30, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7e8-780c-907f-ed6ba9f22a16', '2024-06-03 09:00:00.803233+00', 31, 'debug', 'inst_paused', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7d0-727c-b04f-6dbedb400bce', '2024-06-03 09:00:00.814631+00', 32, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7d0-727c-b04f-6dbedb400bce', '2024-06-03 09:00:00.816399+00', 33, 'debug', 'inst_cancelling', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7f8-7b40-a315-8a9e7cb75160', '2024-06-03 09:00:00.836722+00', 34, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c7f8-7b40-a315-8a9e7cb75160', '2024-06-03 09:00:00.841395+00', 35, 'debug', 'inst_cancelled', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c849-7232-add3-519a0fe4e2de', '2024-06-03 09:00:00.856211+00', 36, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"***"},{"ref":"unspawned-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c85f-7c20-8e70-b87c1b6de751', '2024-06-03 09:00:00.867589+00', 37, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"***"},{"ref":"window-2","amount":10.50,"pin":"***"}],"width":1}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c85f-7c20-8e70-b87c1b6de751', '2024-06-03 09:00:00.88613+00', 38, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c87d-74c2-a174-f37147a06808', '2024-06-03 09:00:00.895544+00', 39, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c87d-73b7-8e55-35f4533ecc1b', '2024-06-03 09:00:00.895544+00', 40, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c881-7666-93c0-6284d7e83b77', '2024-06-03 09:00:00.900729+00', 41, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"***"},{"ref":"collecting-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c881-7666-93c0-6284d7e83b77', '2024-06-03 09:00:00.913869+00', 42, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c89b-7ea1-873c-cf002bf4e823', '2024-06-03 09:00:00.931119+00', 43, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c89b-783b-b755-9b41a207d293', '2024-06-03 09:00:00.931119+00', 44, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c89b-7ea1-873c-cf002bf4e823', '2024-06-03 09:00:00.979104+00', 45, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c89b-7ea1-873c-cf002bf4e823', '2024-06-03 09:00:00.979104+00', 46, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c89b-783b-b755-9b41a207d293', '2024-06-03 09:00:00.979745+00', 47, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c89b-783b-b755-9b41a207d293', '2024-06-03 09:00:00.979745+00', 48, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c901-7590-9736-6d906159c4b3', '2024-06-03 09:00:01.0339+00', 49, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"***"},{"ref":"failing-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c901-7590-9736-6d906159c4b3', '2024-06-03 09:00:01.061121+00', 50, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c933-7bc8-8e13-803f4704637f', '2024-06-03 09:00:01.080783+00', 51, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c933-7838-9701-e678ceea2fc0', '2024-06-03 09:00:01.080783+00', 52, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c933-7bc8-8e13-803f4704637f', '2024-06-03 09:00:01.114888+00', 53, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c933-7bc8-8e13-803f4704637f', '2024-06-03 09:00:01.114888+00', 54, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c96c-792d-8184-1bbec5905207', '2024-06-03 09:00:01.153296+00', 55, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c96c-792d-8184-1bbec5905207', '2024-06-03 09:00:01.192129+00', 56, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', '2024-06-03 09:00:01.228656+00', 57, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', '2024-06-03 09:00:01.269112+00', 58, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-ca0c-7625-9264-3b5abd05ddf3', '2024-06-03 09:00:01.300601+00', 59, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-ca0c-7625-9264-3b5abd05ddf3', '2024-06-03 09:00:01.32915+00', 60, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-ca57-762e-b037-2ee9d5368436', '2024-06-03 09:00:01.381474+00', 61, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-ca57-762e-b037-2ee9d5368436', '2024-06-03 09:00:01.431109+00', 62, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cae5-7d2b-9709-98a81e37e2fb', '2024-06-03 09:00:01.522227+00', 63, 'info', 'inst_created', NULL, NULL, NULL, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cae5-7d2b-9709-98a81e37e2fb', '2024-06-03 09:00:01.545192+00', 64, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cb10-7630-b288-9fa470ed7d6f', '2024-06-03 09:00:01.568561+00', 65, 'info', 'inst_created', NULL, NULL, NULL, '1748941200000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cb10-7630-b288-9fa470ed7d6f', '2024-06-03 09:00:01.582434+00', 66, 'info', 'extern_armed', 'ask', 'until 2025-06-03T09:00:00Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cb36-7e50-a945-cfc1ab330d7f', '2024-06-03 09:00:01.596569+00', 67, 'info', 'inst_created', NULL, NULL, NULL, '8849206800000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cb36-7e50-a945-cfc1ab330d7f', '2024-06-03 09:00:01.608606+00', 68, 'info', 'extern_armed', 'ask', 'until 2250-06-03T09:00:00Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cb50-73a3-972a-a75761ac5367', '2024-06-03 09:00:01.622365+00', 69, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c667-7d3d-a07b-f9331c9cce86', 'input', 0, '{"ref":"ready","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c675-7662-b64d-6d22ed0b206e', 'input', 0, '{"ref":"lapsed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c683-78fb-85c1-4435cf02fa1f', 'input', 0, '{"ref":"lapsed-once","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c69c-7e48-b4d8-abd10afc38c6', 'input', 0, '{"ref":"backoff","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', 'input', 0, '{"ref":"took-the-turn","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c6c1-7a25-a508-2f5808872bbb', 'output', 2, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c6e8-7f59-87dd-9c05ceeb7c5a', 'input', 0, '{"ref":"rate-limit","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c716-79b0-a210-e25915a65021', 'input', 0, '{"ref":"delay","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c716-79b0-a210-e25915a65021', 'outputs.note', 1, '"noted delay"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c751-7492-84f2-9ab4e416b204', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', 'input', 0, '{"ref":"completed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c762-7ee4-82b4-3ac1c253bee5', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c784-71db-b6b3-965863ffd7fa', 'input', 0, '{"ref":"raised","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c784-71db-b6b3-965863ffd7fa', 'final_error', 1, '{"code":"http.402","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c79a-713f-b328-d5af0ed9bee6', 'input', 0, '{"ref":"failed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c79a-713f-b328-d5af0ed9bee6', 'final_error', 1, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c7c5-7746-818b-763b2a60ed82', 'input', 0, '{"ref":"pausing","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c7d0-727c-b04f-6dbedb400bce', 'input', 0, '{"ref":"cancelling","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c7e8-780c-907f-ed6ba9f22a16', 'input', 0, '{"ref":"paused","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c7f8-7b40-a315-8a9e7cb75160', 'input', 0, '{"ref":"cancelled","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c849-7232-add3-519a0fe4e2de', 'input', 0, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"pin-4711"},{"ref":"unspawned-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c85f-7c20-8e70-b87c1b6de751', 'input', 0, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"pin-4711"},{"ref":"window-2","amount":10.50,"pin":"pin-4711"}],"width":1}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c87d-74c2-a174-f37147a06808', 'input', 0, '{"ref":"window-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c87d-73b7-8e55-35f4533ecc1b', 'input', 0, '{"ref":"window-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c881-7666-93c0-6284d7e83b77', 'input', 0, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"},{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c89b-7ea1-873c-cf002bf4e823', 'input', 0, '{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c89b-783b-b755-9b41a207d293', 'input', 0, '{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c89b-7ea1-873c-cf002bf4e823', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c89b-7ea1-873c-cf002bf4e823', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c89b-783b-b755-9b41a207d293', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c89b-783b-b755-9b41a207d293', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c901-7590-9736-6d906159c4b3', 'input', 0, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"pin-4711"},{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c933-7bc8-8e13-803f4704637f', 'input', 0, '{"ref":"failing-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c933-7838-9701-e678ceea2fc0', 'input', 0, '{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c933-7bc8-8e13-803f4704637f', 'final_error', 1, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c96c-792d-8184-1bbec5905207', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c96c-792d-8184-1bbec5905207', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-ca0c-7625-9264-3b5abd05ddf3', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-ca0c-7625-9264-3b5abd05ddf3', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-ca57-762e-b037-2ee9d5368436', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-ca57-762e-b037-2ee9d5368436', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-ca0c-7625-9264-3b5abd05ddf3', 'answer', 0, '{"result":"answered before"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-cae5-7d2b-9709-98a81e37e2fb', 'input', 0, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-cae5-7d2b-9709-98a81e37e2fb', 'external_input', 1, '{"about":"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-cb10-7630-b288-9fa470ed7d6f', 'input', 0, '1748941200000');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-cb10-7630-b288-9fa470ed7d6f', 'external_input', 1, '{"about":1748941200000}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-cb36-7e50-a945-cfc1ab330d7f', 'input', 0, '8849206800000');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-cb36-7e50-a945-cfc1ab330d7f', 'external_input', 1, '{"about":8849206800000}');
INSERT INTO stepwell.payloads VALUES ('01a2b14f-cb50-73a3-972a-a75761ac5367', 'input', 0, 'null');
INSERT INTO stepwell.pools VALUES ('default');
INSERT INTO stepwell.rate_limits VALUES ('4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 10:00:00.476712+00', '2024-06-03 11:00:00.476712+00', 0, false);
INSERT INTO stepwell.rulesets VALUES ('points', 1, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":1}]}}}]}]}', '\x2e1e6f207bbda642dc2aefea4aac09fc3c4820a6f650d617eaa04d02f01803d7', '2024-06-03 09:00:00.168657+00');
INSERT INTO stepwell.rulesets VALUES ('points', 2, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":2}]}}}]}]}', '\x2aec989ae5a86c1deb3b633b31025bd2a2a83c657fd81ed58b944ca564f88115', '2024-06-03 09:00:01.669384+00');
INSERT INTO stepwell.schedules VALUES ('yearly', '{"name":"yearly","process":"score","cron":"0 0 1 1 *","tz":"Asia/Tokyo","overlap":"skip","paused":false}', 1, '4a0cae84-280b-4d4e-b8b5-463b6063ebe7', '0 0 1 1 * Asia/Tokyo', '2024-12-31 15:00:00+00', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-c9c4-7ad8-8a4d-e7a99544ec69', 'ask', 1, '{"result":"signalled"}', '2024-06-03 09:00:01.475683+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cb50-73a3-972a-a75761ac5367', 'ask', 2, '{"result":"first"}', '2024-06-03 09:00:01.638206+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b14f-cb50-73a3-972a-a75761ac5367', 'ask', 3, '{"result":"second"}', '2024-06-03 09:00:01.652456+00');
INSERT INTO stepwell.tokens VALUES ('01a2b14f-c511-744a-a6cf-f28fc002cbb0', '\x466ffb2eee5c15f0a6bdb3bf458008fdfb0e666977e38bec2dd71d66abf973e3', 'ops', '{admin}', '2024-06-03 09:00:00.023691+00', NULL, NULL);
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
