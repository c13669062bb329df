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
INSERT INTO stepwell.definitions VALUES ('pay', 1, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v1 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xb224a5e25c2e63245c503adc3a8193b8f12bdb452f5cb28dc0656fe27f07970c', '2024-06-03 09:00:00.052957+00');
INSERT INTO stepwell.definitions VALUES ('pay-once', 1, '{"name":"pay-once","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["only_once.interrupted"],"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.send"}', '{}', '{"processes":{},"rulesets":{}}', '\xb8a67a82cb4d9076d68b5831120fc1c50fe8907fae47634eaff3fda8d090b09d', '2024-06-03 09:00:00.053912+00');
INSERT INTO stepwell.definitions VALUES ('pay-paced', 1, '{"name":"pay-paced","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end","rate_limit":{"key":"bank","calls":1,"per":"1h"}}],"output":"$: outputs.send"}', '{declined}', '{"processes":{},"rulesets":{}}', '\xc17cc7be785daf7495eb55e8f8db7aed7947020c04ae0e8056bb13993baf1a4c', '2024-06-03 09:00:00.054606+00');
INSERT INTO stepwell.definitions VALUES ('pay-later', 1, '{"name":"pay-later","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"note","output":"noted ${ input.ref }","switch":"next"},{"id":"rest","action":{"type":"delay","for":"1d"},"switch":"next"},{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":["$: outputs.note","$: outputs.send"]}', '{declined}', '{"processes":{},"rulesets":{}}', '\x3375375b7522166584b705817c9bece9fdb06797ec387add35e9d9d0781a9abb', '2024-06-03 09:00:00.055245+00');
INSERT INTO stepwell.definitions VALUES ('batch', 1, '{"name":"batch","input_schema":{"type":"object","required":["payments","width"],"properties":{"payments":{"type":"array","items":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}}},"width":{"type":"integer"}}},"tasks":[{"id":"each","action":{"type":"child_list","name":"pay","over":"$: input.payments","concurrency":"$: input.width","result_schema":{"type":"string"}},"switch":"end"}],"output":"$: outputs.each"}', '{}', '{"processes":{"pay":1},"rulesets":{}}', '\x3e46a63ba7fde18fc67946e46b4bf3399bd6ef73d0fbaae147b9b10006b11ebb', '2024-06-03 09:00:00.055844+00');
INSERT INTO stepwell.definitions VALUES ('ask', 1, '{"name":"ask","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end"}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x2aa4334523a71a835847e57c79b0efc544ebf5bb6d537a6d211d04e024770be2', '2024-06-03 09:00:00.056573+00');
INSERT INTO stepwell.definitions VALUES ('ask-once', 1, '{"name":"ask-once","input_schema":{},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end","only_once":true}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x574192f0df79a1a0fc0df39057e73702a96583ef470ad560a0958a8d789b68c5', '2024-06-03 09:00:00.057117+00');
INSERT INTO stepwell.definitions VALUES ('ask-until', 1, '{"name":"ask-until","input_schema":{"type":"integer"},"tasks":[{"id":"ask","action":{"type":"external","input":{"about":"$: input"},"result_schema":{"type":"string"}},"on_error":[{"code":["external.%"],"goto":"end"}],"switch":"end","timeout":{"until":"$: input"}}],"output":"$: error.code ?? outputs.ask"}', '{}', '{"processes":{},"rulesets":{}}', '\x96054053b0968cfd634e5e24f61e97111c82336d32d34a97be8fed52e5829040', '2024-06-03 09:00:00.057668+00');
INSERT INTO stepwell.definitions VALUES ('score', 1, '{"name":"score","tasks":[{"id":"score","action":{"type":"rules","name":"points","input":{"data":{}},"result_schema":{}},"switch":"end"}],"output":"$: outputs.score"}', '{}', '{"processes":{},"rulesets":{"points":1}}', '\xd2c22b2f995d12bd3e0903fc607191036142b3b1074fea6a6a458e5f6c510c8a', '2024-06-03 09:00:00.058158+00');
INSERT INTO stepwell.definitions VALUES ('pay', 2, '{"name":"pay","input_schema":{"type":"object","required":["ref"],"properties":{"ref":{"type":"string"},"amount":{"type":"number","default":10.50},"pin":{"type":"string","secret":true,"default":"pin-4711"}}},"config_schema":{"type":"object","required":["bank"],"properties":{"bank":{"type":"string"}}},"tasks":[{"id":"send","action":{"type":"fetch","url":"${ config.bank }/${ input.ref }","body":{"amount":"$: input.amount","pin":"$: input.pin"},"result_schema":{"type":"string"}},"on_error":[{"code":["http.503"],"retry":{"attempts":1,"delay":"1h"}},{"code":["http.402"],"raise":{"code":"declined","message":"The bank declined"}}],"switch":"end"}],"output":"v2 ${ outputs.send }"}', '{declined}', '{"processes":{},"rulesets":{}}', NULL, '2024-06-03 09:00:00.253872+00');
INSERT INTO stepwell.idempotency_keys VALUES ('order-7', '01a2b1a7-66e0-7acd-90c2-e18475bfba35', '\xab00dbf2d71bf9103578de92deb69f96627e3c23e8edad3023e47a9da14c77a1');
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66a7-75af-b174-b95255f2d322', 'pay', 1, '2024-06-03 09:00:00.071944+00', '2024-06-03 09:00:00.071944+00', '01a2b1a7-66a7-75af-b174-b95255f2d322', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.071944+00', '2024-06-03 09:00:00.071944+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66ad-7ec9-8a32-e552a05a4637', 'pay', 1, '2024-06-03 09:00:00.076605+00', '2024-06-03 09:00:00.076605+00', '01a2b1a7-66ad-7ec9-8a32-e552a05a4637', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.076605+00', '2024-06-03 09:00:00.076605+00', '01a2b1a7-66b7-73a9-ae66-0a932a031353', '2024-06-03 09:01:00.087467+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66af-7dea-ba96-94c06363a940', 'pay-once', 1, '2024-06-03 09:00:00.08314+00', '2024-06-03 09:00:00.08314+00', '01a2b1a7-66af-7dea-ba96-94c06363a940', NULL, 0, NULL, NULL, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.08314+00', '2024-06-03 09:00:00.08314+00', '01a2b1a7-66b7-7ab5-b827-b495ee8ac700', '2024-06-03 09:01:00.087467+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', 'pay', 1, '2024-06-03 09:00:00.138551+00', '2024-06-03 09:00:00.142098+00', '01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', NULL, 0, NULL, NULL, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66ba-777a-9784-f90fb041079a', 'pay', 1, '2024-06-03 09:00:00.089713+00', '2024-06-03 09:00:00.096252+00', '01a2b1a7-66ba-777a-9784-f90fb041079a', NULL, 0, NULL, NULL, 'running', 'send', 'backoff', 'default', true, false, 1, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-03 09:49:19.226114+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', 'pay-paced', 1, '2024-06-03 09:00:00.10138+00', '2024-06-03 09:00:00.108148+00', '01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66cf-7695-84fa-1c1b4202f37b', 'pay-paced', 1, '2024-06-03 09:00:00.110119+00', '2024-06-03 09:00:00.115939+00', '01a2b1a7-66cf-7695-84fa-1c1b4202f37b', NULL, 0, NULL, NULL, 'running', 'send', 'rate_limit', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, '4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 10:00:00.105458+00', 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-03 10:00:00.105458+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66d7-7dcb-921c-33def879d8da', 'pay-later', 1, '2024-06-03 09:00:00.120608+00', '2024-06-03 09:00:00.124035+00', '01a2b1a7-66d7-7dcb-921c-33def879d8da', NULL, 0, NULL, NULL, 'running', 'rest', 'delay', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, '2024-06-04 09:00:00.123476+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66de-7145-96e4-df0c0320fdef', 'score', 1, '2024-06-03 09:00:00.125622+00', '2024-06-03 09:00:00.125622+00', '01a2b1a7-66de-7145-96e4-df0c0320fdef', NULL, 0, NULL, NULL, 'running', 'score', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.125622+00', '2024-06-03 09:00:00.125622+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', 'pay', 1, '2024-06-03 09:00:00.128056+00', '2024-06-03 09:00:00.132022+00', '01a2b1a7-66e0-7acd-90c2-e18475bfba35', NULL, 0, NULL, NULL, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', 'pay', 1, '2024-06-03 09:00:00.13351+00', '2024-06-03 09:00:00.137044+00', '01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', NULL, 0, NULL, NULL, 'raised', 'send', 'ready', 'default', true, false, 0, 'declined', 'The bank declined', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66f1-78fe-9705-13b66a3be498', 'pay', 1, '2024-06-03 09:00:00.143509+00', '2024-06-03 09:00:00.151712+00', '01a2b1a7-66f1-78fe-9705-13b66a3be498', NULL, 0, NULL, NULL, 'pausing', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.143509+00', '2024-06-03 09:00:00.143509+00', '01a2b1a7-66f3-7bb2-98c4-ecdb188da88b', '2024-06-03 09:01:00.14614+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66f4-7cbb-a967-2ff57319701e', 'pay', 1, '2024-06-03 09:00:00.147657+00', '2024-06-03 09:00:00.154365+00', '01a2b1a7-66f4-7cbb-a967-2ff57319701e', NULL, 0, NULL, NULL, 'paused', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.147657+00', '2024-06-03 09:00:00.147657+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66f2-7783-840a-09320764e716', 'pay', 1, '2024-06-03 09:00:00.144888+00', '2024-06-03 09:00:00.157272+00', '01a2b1a7-66f2-7783-840a-09320764e716', NULL, 0, NULL, NULL, 'cancelling', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, '2024-06-03 09:00:00.144888+00', '2024-06-03 09:00:00.144888+00', '01a2b1a7-66f3-788c-bec1-a85dcab55e28', '2024-06-03 09:01:00.14614+00', 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-66f6-78bd-a80c-fc17ae9c49c6', 'pay', 1, '2024-06-03 09:00:00.149395+00', '2024-06-03 09:00:00.160219+00', '01a2b1a7-66f6-78bd-a80c-fc17ae9c49c6', NULL, 0, NULL, NULL, 'cancelled', 'send', 'ready', 'default', true, true, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6704-7155-89ad-1bb5a76b44e7', 'batch', 1, '2024-06-03 09:00:00.165176+00', '2024-06-03 09:00:00.165176+00', '01a2b1a7-6704-7155-89ad-1bb5a76b44e7', NULL, 0, NULL, NULL, 'running', 'each', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.165176+00', '2024-06-03 09:00:00.165176+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6708-7c52-bd51-e4800e48b4b9', 'batch', 1, '2024-06-03 09:00:00.166587+00', '2024-06-03 09:00:00.171205+00', '01a2b1a7-6708-7c52-bd51-e4800e48b4b9', NULL, 0, NULL, NULL, 'running', 'each', 'waiting', 'default', false, false, 0, NULL, NULL, 0, 2, 2, 1, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-670d-70b5-9cf4-25cc40cf6fcb', 'pay', 1, '2024-06-03 09:00:00.171746+00', '2024-06-03 09:00:00.171746+00', '01a2b1a7-6708-7c52-bd51-e4800e48b4b9', '01a2b1a7-6708-7c52-bd51-e4800e48b4b9', 1, 0, 0, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.171746+00', '2024-06-03 09:00:00.171746+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-670d-736b-808b-877674f1ac21', 'pay', 1, '2024-06-03 09:00:00.171746+00', '2024-06-03 09:00:00.171746+00', '01a2b1a7-6708-7c52-bd51-e4800e48b4b9', '01a2b1a7-6708-7c52-bd51-e4800e48b4b9', 1, 0, 1, 'running', 'send', 'window', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6713-7152-9f3f-b63e7d81b5e5', 'pay', 1, '2024-06-03 09:00:00.177795+00', '2024-06-03 09:00:00.181828+00', '01a2b1a7-670e-741e-b459-330bda2a4f97', '01a2b1a7-670e-741e-b459-330bda2a4f97', 1, 0, 0, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6713-7c98-a48b-75a076bd6c94', 'pay', 1, '2024-06-03 09:00:00.177795+00', '2024-06-03 09:00:00.181828+00', '01a2b1a7-670e-741e-b459-330bda2a4f97', '01a2b1a7-670e-741e-b459-330bda2a4f97', 1, 0, 1, 'completed', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-670e-741e-b459-330bda2a4f97', 'batch', 1, '2024-06-03 09:00:00.173137+00', '2024-06-03 09:00:00.183234+00', '01a2b1a7-670e-741e-b459-330bda2a4f97', NULL, 0, NULL, NULL, 'running', 'each', 'collecting', 'default', false, false, 0, NULL, NULL, 0, 2, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 2, 3, '2024-06-03 09:00:00.183234+00', '2024-06-03 09:00:00.183234+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-671e-71e4-b393-e8e9072ce574', 'pay', 1, '2024-06-03 09:00:00.188748+00', '2024-06-03 09:00:00.188748+00', '01a2b1a7-671a-7688-9642-e70b4643e6bb', '01a2b1a7-671a-7688-9642-e70b4643e6bb', 1, 0, 1, 'running', 'send', 'ready', 'default', true, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 0, 0, '2024-06-03 09:00:00.188748+00', '2024-06-03 09:00:00.188748+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-671e-7468-9279-eeaefe31c33d', 'pay', 1, '2024-06-03 09:00:00.188748+00', '2024-06-03 09:00:00.194896+00', '01a2b1a7-671a-7688-9642-e70b4643e6bb', '01a2b1a7-671a-7688-9642-e70b4643e6bb', 1, 0, 0, 'failed', 'send', 'ready', 'default', true, false, 0, 'http.400', 'task "send": http.400: null', NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-671a-7688-9642-e70b4643e6bb', 'batch', 1, '2024-06-03 09:00:00.184491+00', '2024-06-03 09:00:00.195744+00', '01a2b1a7-671a-7688-9642-e70b4643e6bb', NULL, 0, NULL, NULL, 'failing', 'each', 'waiting', 'default', false, false, 0, 'http.400', 'task "send": http.400: null', 0, 2, 1, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 0, 1, 3, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6727-72d9-a434-0a156af30dd2', 'ask', 1, '2024-06-03 09:00:00.199139+00', '2024-06-03 09:00:00.203576+00', '01a2b1a7-6727-72d9-a434-0a156af30dd2', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.202824+00', NULL, 1, 'desk', '2024-06-03 09:00:30.205802+00', true, 0, 2, 2, '2024-06-03 09:00:30.205802+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-673d-7d11-a503-18adb3e6bc82', 'ask-once', 1, '2024-06-03 09:00:00.221324+00', '2024-06-03 09:00:00.225215+00', '01a2b1a7-673d-7d11-a503-18adb3e6bc82', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.224739+00', NULL, 1, 'desk', '2024-06-03 09:00:30.226859+00', false, 0, 2, 2, '2024-06-03 09:00:30.226859+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6735-7f62-8890-126a0d7de1ab', 'ask', 1, '2024-06-03 09:00:00.213001+00', '2024-06-03 09:00:00.230748+00', '01a2b1a7-6735-7f62-8890-126a0d7de1ab', NULL, 0, NULL, NULL, 'running', 'ask', 'answered', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, NULL, NULL, 1, NULL, NULL, true, 0, 3, 3, '2024-06-03 09:00:00.230748+00', '2024-06-03 09:00:00.230748+00', NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', 'ask', 1, '2024-06-03 09:00:00.207018+00', '2024-06-03 09:00:00.209105+00', '01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.20888+00', NULL, 1, 'desk', '2024-06-03 09:00:30.211052+00', false, 1, 2, 3, '2024-06-03 09:00:30.211052+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6749-78cf-a5e0-bf9d9bae7973', 'ask', 1, '2024-06-03 09:00:00.232156+00', '2024-06-03 09:00:00.236152+00', '01a2b1a7-6749-78cf-a5e0-bf9d9bae7973', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.234677+00', NULL, 0, NULL, NULL, true, 0, 1, 1, NULL, NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-674f-7183-9b05-86da38957a8c', 'ask-until', 1, '2024-06-03 09:00:00.238925+00', '2024-06-03 09:00:00.241027+00', '01a2b1a7-674f-7183-9b05-86da38957a8c', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.240827+00', '2025-06-03 09:00:00+00', 0, NULL, NULL, true, 0, 1, 1, '2025-06-03 09:00:00+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6754-7e4a-8a64-b3fdbcba3ec4', 'ask-until', 1, '2024-06-03 09:00:00.242202+00', '2024-06-03 09:00:00.243827+00', '01a2b1a7-6754-7e4a-8a64-b3fdbcba3ec4', NULL, 0, NULL, NULL, 'running', 'ask', 'external', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 1, '2024-06-03 09:00:00.243636+00', '2250-06-03 09:00:00+00', 0, NULL, NULL, true, 0, 1, 1, '2250-06-03 09:00:00+00', NULL, NULL, NULL, 0);
INSERT INTO stepwell.instances VALUES ('01a2b1a7-6756-754a-88a3-937e3dd37033', 'ask', 1, '2024-06-03 09:00:00.244907+00', '2024-06-03 09:00:00.244907+00', '01a2b1a7-6756-754a-88a3-937e3dd37033', NULL, 0, NULL, NULL, 'running', 'ask', 'ready', 'default', false, false, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, false, 2, 0, 2, '2024-06-03 09:00:00.244907+00', '2024-06-03 09:00:00.244907+00', NULL, NULL, 0);
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66a7-75af-b174-b95255f2d322', 'case:ready', '2024-06-03 09:00:00.071944+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66ad-7ec9-8a32-e552a05a4637', 'case:lapsed', '2024-06-03 09:00:00.076605+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66af-7dea-ba96-94c06363a940', 'case:lapsed-once', '2024-06-03 09:00:00.08314+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66ba-777a-9784-f90fb041079a', 'case:backoff', '2024-06-03 09:00:00.089713+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', 'case:took-the-turn', '2024-06-03 09:00:00.10138+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66cf-7695-84fa-1c1b4202f37b', 'case:rate-limit', '2024-06-03 09:00:00.110119+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66d7-7dcb-921c-33def879d8da', 'case:delay', '2024-06-03 09:00:00.120608+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66de-7145-96e4-df0c0320fdef', 'case:rules', '2024-06-03 09:00:00.125622+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', 'case:completed', '2024-06-03 09:00:00.128056+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', 'case:raised', '2024-06-03 09:00:00.13351+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', 'case:failed', '2024-06-03 09:00:00.138551+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66f1-78fe-9705-13b66a3be498', 'case:pausing', '2024-06-03 09:00:00.143509+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66f2-7783-840a-09320764e716', 'case:cancelling', '2024-06-03 09:00:00.144888+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66f4-7cbb-a967-2ff57319701e', 'case:paused', '2024-06-03 09:00:00.147657+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-66f6-78bd-a80c-fc17ae9c49c6', 'case:cancelled', '2024-06-03 09:00:00.149395+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6704-7155-89ad-1bb5a76b44e7', 'case:unspawned', '2024-06-03 09:00:00.165176+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6708-7c52-bd51-e4800e48b4b9', 'case:window', '2024-06-03 09:00:00.166587+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-670e-741e-b459-330bda2a4f97', 'case:collecting', '2024-06-03 09:00:00.173137+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-671a-7688-9642-e70b4643e6bb', 'case:failing', '2024-06-03 09:00:00.184491+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6727-72d9-a434-0a156af30dd2', 'case:claimed', '2024-06-03 09:00:00.199139+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', 'case:signal-behind-claim', '2024-06-03 09:00:00.207018+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6735-7f62-8890-126a0d7de1ab', 'case:answered', '2024-06-03 09:00:00.213001+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-673d-7d11-a503-18adb3e6bc82', 'case:claimed-once', '2024-06-03 09:00:00.221324+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6749-78cf-a5e0-bf9d9bae7973', 'case:unclaimed', '2024-06-03 09:00:00.232156+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-674f-7183-9b05-86da38957a8c', 'case:deadline-passed', '2024-06-03 09:00:00.238925+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6754-7e4a-8a64-b3fdbcba3ec4', 'case:deadline-ahead', '2024-06-03 09:00:00.242202+00');
INSERT INTO stepwell.labels VALUES ('01a2b1a7-6756-754a-88a3-937e3dd37033', 'case:early-signals', '2024-06-03 09:00:00.244907+00');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66a7-75af-b174-b95255f2d322', '2024-06-03 09:00:00.071944+00', 1, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"ready","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66ad-7ec9-8a32-e552a05a4637', '2024-06-03 09:00:00.076605+00', 2, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66af-7dea-ba96-94c06363a940', '2024-06-03 09:00:00.08314+00', 3, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"lapsed-once","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66ba-777a-9784-f90fb041079a', '2024-06-03 09:00:00.089713+00', 4, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"backoff","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66ba-777a-9784-f90fb041079a', '2024-06-03 09:00:00.095114+00', 5, 'debug', 'action_failed', 'send', 'null', 'http.503', 'null', '{"status":503}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66ba-777a-9784-f90fb041079a', '2024-06-03 09:00:00.095114+00', 6, 'warn', 'retry_scheduled', 'send', 'retry 1 of 1 at 2024-06-03T09:49:19.226Z', 'http.503', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', '2024-06-03 09:00:00.10138+00', 7, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"took-the-turn","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', '2024-06-03 09:00:00.107343+00', 8, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', '2024-06-03 09:00:00.107343+00', 9, 'info', 'inst_completed', 'send', NULL, NULL, '"paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66cf-7695-84fa-1c1b4202f37b', '2024-06-03 09:00:00.110119+00', 10, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"rate-limit","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66d7-7dcb-921c-33def879d8da', '2024-06-03 09:00:00.120608+00', 11, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"delay","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66d7-7dcb-921c-33def879d8da', '2024-06-03 09:00:00.123476+00', 12, 'info', 'task_completed', 'note', 'on to rest', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66d7-7dcb-921c-33def879d8da', '2024-06-03 09:00:00.123476+00', 13, 'info', 'delay_armed', 'rest', 'until 2024-06-04T09:00:00.123Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66de-7145-96e4-df0c0320fdef', '2024-06-03 09:00:00.125622+00', 14, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', '2024-06-03 09:00:00.128056+00', 15, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"completed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', '2024-06-03 09:00:00.131429+00', 16, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', '2024-06-03 09:00:00.131429+00', 17, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', '2024-06-03 09:00:00.13351+00', 18, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"raised","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', '2024-06-03 09:00:00.136501+00', 19, 'debug', 'action_failed', 'send', 'null', 'http.402', 'null', '{"status":402}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', '2024-06-03 09:00:00.136501+00', 20, 'info', 'inst_raised', 'send', 'The bank declined', 'declined', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', '2024-06-03 09:00:00.138551+00', 21, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failed","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', '2024-06-03 09:00:00.141583+00', 22, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', '2024-06-03 09:00:00.141583+00', 23, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f1-78fe-9705-13b66a3be498', '2024-06-03 09:00:00.143509+00', 24, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"pausing","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f2-7783-840a-09320764e716', '2024-06-03 09:00:00.144888+00', 25, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelling","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f4-7cbb-a967-2ff57319701e', '2024-06-03 09:00:00.147657+00', 26, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"paused","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f6-78bd-a80c-fc17ae9c49c6', '2024-06-03 09:00:00.149395+00', 27, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"cancelled","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f1-78fe-9705-13b66a3be498', '2024-06-03 09:00:00.15228+00', 28, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f1-78fe-9705-13b66a3be498', '2024-06-03 09:00:00.15272+00', 29, 'debug', 'inst_pausing', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f4-7cbb-a967-2ff57319701e', '2024-06-03 09:00:00.154819+00', 30, 'info', 'inst_pause_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f4-7cbb-a967-2ff57319701e', '2024-06-03 09:00:00.155177+00', 31, 'debug', 'inst_paused', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f2-7783-840a-09320764e716', '2024-06-03 09:00:00.158013+00', 32, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f2-7783-840a-09320764e716', '2024-06-03 09:00:00.158467+00', 33, 'debug', 'inst_cancelling', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f6-78bd-a80c-fc17ae9c49c6', '2024-06-03 09:00:00.161336+00', 34, 'info', 'inst_cancel_requested', NULL, NULL, NULL, NULL, '{"instances":1}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-66f6-78bd-a80c-fc17ae9c49c6', '2024-06-03 09:00:00.16164+00', 35, 'debug', 'inst_cancelled', 'send', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6704-7155-89ad-1bb5a76b44e7', '2024-06-03 09:00:00.165176+00', 36, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"***"},{"ref":"unspawned-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6708-7c52-bd51-e4800e48b4b9', '2024-06-03 09:00:00.166587+00', 37, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"***"},{"ref":"window-2","amount":10.50,"pin":"***"}],"width":1}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6708-7c52-bd51-e4800e48b4b9', '2024-06-03 09:00:00.169645+00', 38, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-670d-70b5-9cf4-25cc40cf6fcb', '2024-06-03 09:00:00.171746+00', 39, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-670d-736b-808b-877674f1ac21', '2024-06-03 09:00:00.171746+00', 40, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"window-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-670e-741e-b459-330bda2a4f97', '2024-06-03 09:00:00.173137+00', 41, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"***"},{"ref":"collecting-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-670e-741e-b459-330bda2a4f97', '2024-06-03 09:00:00.175743+00', 42, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6713-7152-9f3f-b63e7d81b5e5', '2024-06-03 09:00:00.177795+00', 43, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6713-7c98-a48b-75a076bd6c94', '2024-06-03 09:00:00.177795+00', 44, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"collecting-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6713-7152-9f3f-b63e7d81b5e5', '2024-06-03 09:00:00.18048+00', 45, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6713-7152-9f3f-b63e7d81b5e5', '2024-06-03 09:00:00.18048+00', 46, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6713-7c98-a48b-75a076bd6c94', '2024-06-03 09:00:00.181004+00', 47, 'debug', 'action_succeeded', 'send', NULL, NULL, '"paid before"', '{"status":200}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6713-7c98-a48b-75a076bd6c94', '2024-06-03 09:00:00.181004+00', 48, 'info', 'inst_completed', 'send', NULL, NULL, '"v1 paid before"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-671a-7688-9642-e70b4643e6bb', '2024-06-03 09:00:00.184491+00', 49, 'info', 'inst_created', NULL, NULL, NULL, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"***"},{"ref":"failing-2","amount":10.50,"pin":"***"}],"width":2}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-671a-7688-9642-e70b4643e6bb', '2024-06-03 09:00:00.187151+00', 50, 'info', 'child_spawned', 'each', NULL, NULL, NULL, '{"children":2}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-671e-7468-9279-eeaefe31c33d', '2024-06-03 09:00:00.188748+00', 51, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-1","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-671e-71e4-b393-e8e9072ce574', '2024-06-03 09:00:00.188748+00', 52, 'info', 'inst_created', NULL, NULL, NULL, '{"ref":"failing-2","amount":10.50,"pin":"***"}', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-671e-7468-9279-eeaefe31c33d', '2024-06-03 09:00:00.191866+00', 53, 'debug', 'action_failed', 'send', 'null', 'http.400', 'null', '{"status":400}');
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-671e-7468-9279-eeaefe31c33d', '2024-06-03 09:00:00.191866+00', 54, 'error', 'inst_failed', 'send', 'task "send": http.400: null', 'http.400', NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6727-72d9-a434-0a156af30dd2', '2024-06-03 09:00:00.199139+00', 55, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6727-72d9-a434-0a156af30dd2', '2024-06-03 09:00:00.202824+00', 56, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', '2024-06-03 09:00:00.207018+00', 57, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', '2024-06-03 09:00:00.20888+00', 58, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6735-7f62-8890-126a0d7de1ab', '2024-06-03 09:00:00.213001+00', 59, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6735-7f62-8890-126a0d7de1ab', '2024-06-03 09:00:00.216426+00', 60, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-673d-7d11-a503-18adb3e6bc82', '2024-06-03 09:00:00.221324+00', 61, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-673d-7d11-a503-18adb3e6bc82', '2024-06-03 09:00:00.224739+00', 62, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6749-78cf-a5e0-bf9d9bae7973', '2024-06-03 09:00:00.232156+00', 63, 'info', 'inst_created', NULL, NULL, NULL, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6749-78cf-a5e0-bf9d9bae7973', '2024-06-03 09:00:00.234677+00', 64, 'info', 'extern_armed', 'ask', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-674f-7183-9b05-86da38957a8c', '2024-06-03 09:00:00.238925+00', 65, 'info', 'inst_created', NULL, NULL, NULL, '1748941200000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-674f-7183-9b05-86da38957a8c', '2024-06-03 09:00:00.240827+00', 66, 'info', 'extern_armed', 'ask', 'until 2025-06-03T09:00:00Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6754-7e4a-8a64-b3fdbcba3ec4', '2024-06-03 09:00:00.242202+00', 67, 'info', 'inst_created', NULL, NULL, NULL, '8849206800000', NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6754-7e4a-8a64-b3fdbcba3ec4', '2024-06-03 09:00:00.243636+00', 68, 'info', 'extern_armed', 'ask', 'until 2250-06-03T09:00:00Z', NULL, NULL, NULL);
INSERT INTO stepwell.logs OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6756-754a-88a3-937e3dd37033', '2024-06-03 09:00:00.244907+00', 69, 'info', 'inst_created', NULL, NULL, NULL, 'null', NULL);
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66a7-75af-b174-b95255f2d322', 'input', 0, '{"ref":"ready","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66ad-7ec9-8a32-e552a05a4637', 'input', 0, '{"ref":"lapsed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66af-7dea-ba96-94c06363a940', 'input', 0, '{"ref":"lapsed-once","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66ba-777a-9784-f90fb041079a', 'input', 0, '{"ref":"backoff","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', 'input', 0, '{"ref":"took-the-turn","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66c3-77f6-b186-70dfcbcb22c6', 'output', 2, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66cf-7695-84fa-1c1b4202f37b', 'input', 0, '{"ref":"rate-limit","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66d7-7dcb-921c-33def879d8da', 'input', 0, '{"ref":"delay","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66d7-7dcb-921c-33def879d8da', 'outputs.note', 1, '"noted delay"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66de-7145-96e4-df0c0320fdef', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', 'input', 0, '{"ref":"completed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66e0-7acd-90c2-e18475bfba35', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', 'input', 0, '{"ref":"raised","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66e6-7ac0-9e62-93408bae8bf3', 'final_error', 1, '{"code":"http.402","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', 'input', 0, '{"ref":"failed","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66ec-7c30-9f55-ae9810dd8dbd', 'final_error', 1, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66f1-78fe-9705-13b66a3be498', 'input', 0, '{"ref":"pausing","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66f2-7783-840a-09320764e716', 'input', 0, '{"ref":"cancelling","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66f4-7cbb-a967-2ff57319701e', 'input', 0, '{"ref":"paused","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-66f6-78bd-a80c-fc17ae9c49c6', 'input', 0, '{"ref":"cancelled","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6704-7155-89ad-1bb5a76b44e7', 'input', 0, '{"payments":[{"ref":"unspawned-1","amount":10.50,"pin":"pin-4711"},{"ref":"unspawned-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6708-7c52-bd51-e4800e48b4b9', 'input', 0, '{"payments":[{"ref":"window-1","amount":10.50,"pin":"pin-4711"},{"ref":"window-2","amount":10.50,"pin":"pin-4711"}],"width":1}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-670d-70b5-9cf4-25cc40cf6fcb', 'input', 0, '{"ref":"window-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-670d-736b-808b-877674f1ac21', 'input', 0, '{"ref":"window-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-670e-741e-b459-330bda2a4f97', 'input', 0, '{"payments":[{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"},{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6713-7152-9f3f-b63e7d81b5e5', 'input', 0, '{"ref":"collecting-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6713-7c98-a48b-75a076bd6c94', 'input', 0, '{"ref":"collecting-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6713-7152-9f3f-b63e7d81b5e5', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6713-7152-9f3f-b63e7d81b5e5', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6713-7c98-a48b-75a076bd6c94', 'outputs.send', 1, '"paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6713-7c98-a48b-75a076bd6c94', 'output', 2, '"v1 paid before"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-671a-7688-9642-e70b4643e6bb', 'input', 0, '{"payments":[{"ref":"failing-1","amount":10.50,"pin":"pin-4711"},{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}],"width":2}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-671e-7468-9279-eeaefe31c33d', 'input', 0, '{"ref":"failing-1","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-671e-71e4-b393-e8e9072ce574', 'input', 0, '{"ref":"failing-2","amount":10.50,"pin":"pin-4711"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-671e-7468-9279-eeaefe31c33d', 'final_error', 1, '{"code":"http.400","message":"null","task":"send"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6727-72d9-a434-0a156af30dd2', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6727-72d9-a434-0a156af30dd2', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6735-7f62-8890-126a0d7de1ab', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6735-7f62-8890-126a0d7de1ab', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-673d-7d11-a503-18adb3e6bc82', 'input', 0, 'null');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-673d-7d11-a503-18adb3e6bc82', 'external_input', 1, '{"about":null}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6735-7f62-8890-126a0d7de1ab', 'answer', 0, '{"result":"answered before"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6749-78cf-a5e0-bf9d9bae7973', 'input', 0, '"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6749-78cf-a5e0-bf9d9bae7973', 'external_input', 1, '{"about":"ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000ž\u0000"}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-674f-7183-9b05-86da38957a8c', 'input', 0, '1748941200000');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-674f-7183-9b05-86da38957a8c', 'external_input', 1, '{"about":1748941200000}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6754-7e4a-8a64-b3fdbcba3ec4', 'input', 0, '8849206800000');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6754-7e4a-8a64-b3fdbcba3ec4', 'external_input', 1, '{"about":8849206800000}');
INSERT INTO stepwell.payloads VALUES ('01a2b1a7-6756-754a-88a3-937e3dd37033', 'input', 0, 'null');
INSERT INTO stepwell.pools VALUES ('default');
INSERT INTO stepwell.rate_limits VALUES ('4381dc2ab14285160c808659aee005d51255add7264b318d07c7417292c7442c', '2024-06-03 10:00:00.105458+00', '2024-06-03 11:00:00.105458+00', 0, false);
INSERT INTO stepwell.rulesets VALUES ('points', 1, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":1}]}}}]}]}', '\x2e1e6f207bbda642dc2aefea4aac09fc3c4820a6f650d617eaa04d02f01803d7', '2024-06-03 09:00:00.033624+00');
INSERT INTO stepwell.rulesets VALUES ('points', 2, '{"name":"points","rules":[{"id":"r","name":"Rule","tasks":[{"id":"t0","name":"Task","function":{"name":"map","input":{"mappings":[{"path":"data.points","logic":2}]}}}]}]}', '\x2aec989ae5a86c1deb3b633b31025bd2a2a83c657fd81ed58b944ca564f88115', '2024-06-03 09:00:00.250131+00');
INSERT INTO stepwell.schedules VALUES ('yearly', '{"name":"yearly","process":"score","cron":"0 0 1 1 *","tz":"Asia/Tokyo","overlap":"skip","paused":false}', 1, 'dca39e79-e436-428f-9bbf-143e42399dd3', '0 0 1 1 * Asia/Tokyo', '2024-12-31 15:00:00+00', NULL, NULL, NULL, NULL);
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6730-7c41-b7fa-11bd7e8580b9', 'ask', 1, '{"result":"signalled"}', '2024-06-03 09:00:00.228984+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6756-754a-88a3-937e3dd37033', 'ask', 2, '{"result":"first"}', '2024-06-03 09:00:00.246983+00');
INSERT INTO stepwell.signals OVERRIDING SYSTEM VALUE VALUES ('01a2b1a7-6756-754a-88a3-937e3dd37033', 'ask', 3, '{"result":"second"}', '2024-06-03 09:00:00.248684+00');
INSERT INTO stepwell.tokens VALUES ('01a2b1a7-6666-7599-a03e-5d8e3a8c355c', '\x466ffb2eee5c15f0a6bdb3bf458008fdfb0e666977e38bec2dd71d66abf973e3', 'ops', '{admin}', '2024-06-03 09:00:00.005669+00', NULL, NULL);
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
