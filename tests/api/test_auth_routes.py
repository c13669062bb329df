"""Every route of the app, against every kind of token."""

import re
import uuid
from contextlib import closing

import pytest

from stepwell_api.app import create_app
from stepwell_api.fields import MAX_BODY_BYTES
from stepwell_api.routing import Routes
from stepwell_api.waiters import Waiters
from stepwell_engine.operations import registration, tokens
from stepwell_engine.store.database import Database
from stepwell_workers.shared.broker import Broker
from tests.support.engine import Rig

PERMISSIONS = ("read", "operate", "deploy", "worker", "admin")
PUBLIC = [
    "GET /api/healthz",
    "GET /healthz",
    "GET /api/process-schema.json",
    "GET /api/openapi.json",
]
HOOK = "POST /api/hooks/<name>"
NO_REDIS = Broker("unix:///dev/null/redis", "test")
NEEDS = {
    "GET /metrics": "read",
    "GET /api/metrics": "read",
    "PUT /api/definitions": "deploy",
    "PUT /api/definitions/batch": "deploy",
    "POST /api/definitions/validate": "read",
    "GET /api/definitions": "read",
    "GET /api/definitions/<name:name>": "read",
    "PUT /api/channels": "deploy",
    "DELETE /api/channels": "deploy",
    "GET /api/channels": "read",
    "POST /api/channels/promote": "deploy",
    "POST /api/channels/status": "read",
    "POST /api/instances": "operate",
    "GET /api/instances": "read",
    "GET /api/instances/<id>": "read",
    "GET /api/instances/<id>/logs": "read",
    "GET /api/instances/<id>/why": "read",
    "GET /api/instances/<id>/export": "read",
    "POST /api/instances/<id>/pause": "operate",
    "POST /api/instances/<id>/resume": "operate",
    "POST /api/instances/<id>/cancel": "operate",
    "POST /api/instances/<id>/retry": "operate",
    "POST /api/instances/<id>/upgrade": "operate",
    "POST /api/upgrades/preview": "read",
    "POST /api/instances/<id>/supply": "operate",
    "POST /api/instances/<id>/abandon": "operate",
    "POST /api/instances/<id>/signal": "worker",
    "GET /api/external-tasks": "worker",
    "POST /api/external-tasks/claim": "worker",
    "POST /api/external-tasks/renew": "worker",
    "POST /api/external-tasks/release": "worker",
    "POST /api/external-tasks/crash": "worker",
    "POST /api/external-tasks/resolve": "worker",
    "POST /api/external-tasks/signal": "worker",
    "POST /api/events": "worker",
    "GET /api/events": "read",
    "GET /api/limits": "read",
    "POST /api/limits/reset": "operate",
    "PUT /api/rulesets": "deploy",
    "GET /api/rulesets": "read",
    "GET /api/rulesets/<name>": "read",
    "POST /api/rulesets/<name>/evaluate": "operate",
    "PUT /api/schedules": "deploy",
    "GET /api/schedules": "read",
    "GET /api/schedules/<name>": "read",
    "DELETE /api/schedules/<name>": "deploy",
    "POST /api/schedules/<name>/pause": "operate",
    "POST /api/schedules/<name>/resume": "operate",
    "POST /api/schedules/<name>/run": "operate",
    "PUT /api/webhooks": "deploy",
    "GET /api/webhooks": "read",
    "GET /api/webhooks/<name>": "read",
    "GET /api/webhooks/<name>/deliveries": "read",
    "DELETE /api/webhooks/<name>": "deploy",
    "POST /api/tokens": "admin",
    "GET /api/tokens": "admin",
    "DELETE /api/tokens/<id>": "admin",
}


@pytest.fixture(scope="module")
def engine(databases):
    with databases.postgres() as url, closing(Database(url)) as database:
        yield Rig(database).engine


@pytest.fixture(scope="module")
def waiters(databases):
    with (
        databases.redis() as url,
        closing(Waiters(Broker(url, "test"), poll=lambda topics: [])) as waiters,
    ):
        yield waiters


@pytest.fixture(scope="module")
def app(engine, waiters):
    return create_app(engine, waiters, broker=NO_REDIS, auth=True)


@pytest.fixture(scope="module")
def bearer(engine):
    """Makes the headers of a new token."""

    def make(*perms, revoked=False):
        made = tokens.create_token(engine.database, list(perms))
        if revoked:
            tokens.revoke_token(engine.database, made.id)
        return {"Authorization": f"Bearer {made.token}"}

    return make


def routes_of(app):
    return [
        f"{method} {rule.rule}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    ]


def call(app, route, headers=None, **options):
    method, rule = route.split()
    path = re.sub(r"<.*?>", str(uuid.uuid4()), rule)
    return app.test_client().open(path, method=method, headers=headers, **options)


def test_every_route_has_its_line_in_these_tables(app):
    assert sorted(routes_of(app)) == sorted([*PUBLIC, HOOK, *NEEDS])


def test_only_the_public_routes_answer_without_a_token(app):
    statuses = {route: call(app, route).status_code for route in routes_of(app)}
    answered = {route: status for route, status in statuses.items() if status != 401}
    assert answered == dict.fromkeys(PUBLIC, 200) | {HOOK: 404}


@pytest.mark.parametrize("route", NEEDS)
def test_a_route_admits_its_own_permission_and_admin_and_nobody_else(app, bearer, route):
    needed = NEEDS[route]
    unknown = {"Authorization": "Bearer stepwell_sk_" + "A" * 43}
    for headers in (None, unknown, bearer("admin", revoked=True)):
        reply = call(app, route, headers)
        assert (reply.status_code, reply.json["code"]) == (401, "unauthenticated")
        assert reply.headers["WWW-Authenticate"] == "Bearer"

    others = [name for name in PERMISSIONS if name not in (needed, "admin")]
    for perms in [*([name] for name in others), others]:
        reply = call(app, route, bearer(*perms))
        assert (reply.status_code, reply.json["code"]) == (403, "forbidden")
        assert f'"{needed}"' in reply.json["error"]

    for perms in ([needed], ["admin"], [*others, needed]):
        assert call(app, route, bearer(*perms)).status_code in (200, 400, 404)


@pytest.mark.parametrize(
    ("route", "size", "status"),
    [
        ("GET /api/nowhere", 0, 404),
        ("GET /nowhere", 0, 404),
        ("PATCH /api/instances", 0, 405),
        ("POST /healthz", 0, 405),
        ("HEAD /api/instances", 0, 200),
        ("OPTIONS /api/instances", 0, 200),
        ("PUT /api/definitions", 1, 400),
        ("PUT /api/definitions", MAX_BODY_BYTES + 2, 413),
    ],
)
def test_the_token_is_checked_before_the_target_and_the_body(app, bearer, route, size, status):
    assert call(app, route, data=b"x" * size).status_code == 401
    assert call(app, route, {"Authorization": "Bearer no"}, data=b"x" * size).status_code == 401
    assert call(app, route, bearer("admin"), data=b"x" * size).status_code == status


@pytest.mark.parametrize(
    ("header", "status"),
    [("bearer  {}", 200), ("{}", 401), ("Basic {}", 401), ("Bearer", 401), ("Bearer {}é", 401)],
)
def test_only_the_bearer_scheme_counts(app, bearer, header, status):
    token = bearer("read")["Authorization"].split()[1]
    reply = call(app, "GET /api/instances", {"Authorization": header.format(token)})
    assert reply.status_code == status


def test_with_authentication_on_another_site_needs_only_a_token(app, bearer):
    foreign = {"Origin": "https://elsewhere.example", "Host": "stepwell.example"}
    assert call(app, "GET /api/instances", foreign).status_code == 401
    assert call(app, "GET /api/instances", foreign | bearer("read")).status_code == 200


@pytest.mark.parametrize("auth", [True, False])
def test_a_route_with_no_permission_is_denied_even_to_an_admin(engine, waiters, bearer, auth):
    app = create_app(engine, waiters, broker=NO_REDIS, auth=auth)
    app.add_url_rule("/api/forgotten", "forgotten", lambda: "reached")
    assert call(app, "GET /api/forgotten", bearer("admin")).status_code == 403


def test_a_route_cannot_be_declared_without_a_permission():
    with pytest.raises(TypeError, match="permission"):
        Routes("forgetful", "").route("GET", "/forgotten")


def test_a_token_that_cannot_be_looked_up_is_a_503(rig, waiters):
    app = create_app(rig.engine, waiters, broker=NO_REDIS, auth=True)
    token = tokens.create_token(rig.engine.database, ["admin"]).token
    rig.sql("ALTER TABLE stepwell.tokens RENAME TO elsewhere")

    reply = call(app, "GET /api/instances", {"Authorization": f"Bearer {token}"})
    assert (reply.status_code, reply.json["code"]) == (503, "unavailable")
    assert call(app, "GET /api/instances").status_code == 401


def test_metrics_are_served_without_redis_and_make_no_claim_about_its_queues(engine, app, bearer):
    registration.put_definition(engine, {"name": "p", "tasks": [{"id": "t", "switch": "end"}]})
    lines = call(app, "GET /metrics", bearer("read")).text.splitlines()
    assert {"stepwell_redis_up 0.0", 'stepwell_workers{pool="default"} 0.0'} <= set(lines)
    assert not [line for line in lines if line.startswith("stepwell_queue")]


@pytest.mark.parametrize("label", ["night shift", None])
def test_a_command_is_logged_with_the_tokens_label_or_else_its_id(app, engine, label):
    made = tokens.create_token(engine.database, ["admin"], label=label)
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {made.token}"
    client.put("/api/definitions", json={"name": "asked", "tasks": [{"id": "a", "switch": "end"}]})
    id = client.post("/api/instances", json={"process": "asked"}).json["id"]
    for command in ("pause", "resume", "cancel"):
        assert client.post(f"/api/instances/{id}/{command}").status_code == 200
    entries = client.get(f"/api/instances/{id}/logs").json["items"]
    actors = [entry["meta"]["actor"] for entry in entries if entry["event"].endswith("requested")]
    assert actors == [label or made.id] * 3
