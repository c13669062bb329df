"""What a token with `processes` can do with its own, and the actors that tokens leave behind."""

from contextlib import closing

import pytest

from stepwell_api.app import create_app
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_api.waiters import Waiters
from stepwell_workers.shared.broker import Broker
from tests.support.callers import NO_REDIS, RULESET, Caller

ASK = {"id": "ask", "action": {"type": "external"}, "switch": "end"}


def asks(name):
    return {"name": name, "tasks": [ASK]}


def calls(name, child):
    return {"name": name, "tasks": [ASK | {"action": {"type": "child", "name": child}}]}


@pytest.fixture
def app(rig, redis_url):
    with closing(Waiters(Broker(redis_url, "test"), poll=lambda topics: [])) as waiters:
        yield create_app(rig.engine, waiters, broker=NO_REDIS, auth=True)


@pytest.fixture
def admin(app, database):
    return Caller(app, database, ["admin"], label="ops")


@pytest.fixture
def shop(app, database):
    return Caller(app, database, ["admin"], label="shop", processes=["order", "pack"])


def test_a_route_that_does_not_say_how_it_is_scoped_is_closed(app, admin, shop):
    routes = Routes("forgetful", "")

    @routes.route("GET", "/forgotten", permission="read", confirms="reached")
    def forgotten() -> None:
        """Reach everything."""

    app.register_blueprint(routes.blueprint)
    assert admin.send("GET", "/api/forgotten").status_code == 200
    assert shop.send("GET", "/api/forgotten").status_code == 403


def test_it_acts_on_every_member_of_its_trees_and_on_no_member_of_others(rig, admin, shop):
    batch = [asks("ship"), calls("order", "ship"), asks("pack"), calls("payroll", "pack")]
    admin.ok("PUT", "/api/definitions/batch", {"definitions": batch})
    root = shop.ok("POST", "/api/instances", {"process": "order"})["id"]
    admin.ok("POST", "/api/instances", {"process": "payroll"})
    rig.settle()
    ids = {one["process"]: one["id"] for one in admin.ok("GET", "/api/instances")["items"]}

    assert shop.send("GET", f"/api/instances/{ids['pack']}").status_code == 404
    assert shop.send("GET", f"/console/instances/{ids['ship']}").status_code == 200
    assert shop.send("GET", "/api/definitions/ship").status_code == 404
    (task,) = shop.ok("POST", "/api/external-tasks/claim", {"worker_id": "w", "limit": 9})["items"]
    renewal = {"worker_id": "w", "tokens": [task["token"]]}
    assert shop.ok("POST", "/api/external-tasks/renew", renewal)["renewed"] == [task["token"]]
    shop.ok("POST", "/api/external-tasks/resolve", {"token": task["token"]})
    rig.settle()
    assert shop.ok("GET", f"/api/instances/{root.upper()}")["status"] == "completed"


@pytest.mark.parametrize("child", ["payroll", "nowhere"])
def test_it_deploys_no_definition_with_a_child_outside_its_processes(admin, shop, child):
    admin.ok("PUT", "/api/definitions", asks("payroll"))
    call = {"action": {"type": "child", "name": child}}
    tasks = [
        call,
        {"action": {"type": "child_list", "name": child, "over": "$: [1]"}},
        {"action": {"type": "child_map", "children": {"a": {"name": child}}}},
        {"undo": call},
        {"notify": call},
    ]
    for keys in [{"on_end": call}, *({"tasks": [ASK | task]} for task in tasks)]:
        one = asks("order") | keys
        for request in [
            ("PUT", "/api/definitions", one),
            ("PUT", "/api/definitions/batch", {"definitions": [asks("pack"), one]}),
            ("POST", "/api/definitions/validate", [one]),
            ("POST", "/api/upgrades/preview", {"process": "order", "definitions": [one]}),
        ]:
            reply = shop.send(*request)
            assert reply.status_code == 403, reply.text
            assert f'"{child}"' in reply.json["error"]
    assert shop.ok("GET", "/api/definitions")["items"] == []
    shop.ok(
        "PUT", "/api/definitions/batch", {"definitions": [asks("pack"), calls("order", "pack")]}
    )


def test_a_hint_names_no_other_process(admin, shop):
    admin.ok("PUT", "/api/definitions", asks("packs"))
    errors = [
        who.send("PUT", "/api/definitions", calls("order", "pack")).json["error"]
        for who in (admin, shop)
    ]
    assert ["packs" in error for error in errors] == [True, False]


def test_a_key_or_a_name_that_another_process_has_is_refused_without_naming_it(admin, shop):
    admin.ok("PUT", "/api/definitions/batch", {"definitions": [asks("order"), asks("payroll")]})
    theirs = admin.ok("POST", "/api/instances", {"process": "payroll", "idempotency_key": "k"})
    reply = shop.send("POST", "/api/instances", {"process": "order", "idempotency_key": "k"})
    assert (reply.status_code, theirs["id"] in reply.text) == (409, False)

    admin.ok("PUT", "/api/schedules", {"name": "s", "process": "payroll", "every": "24h"})
    reply = shop.send("PUT", "/api/schedules", {"name": "s", "process": "order", "every": "24h"})
    assert (reply.status_code, "payroll" in reply.text) == (403, False)
    shop.ok("PUT", "/api/schedules", {"name": "t", "process": "order", "every": "24h"})
    assert [one["name"] for one in shop.ok("GET", "/api/schedules")["items"]] == ["t"]


@pytest.mark.parametrize("only", [{}, {"process": "order"}])
def test_a_promotion_moves_only_its_own_processes(admin, shop, only):
    batch = {"definitions": [asks("ship"), calls("order", "ship")], "channel": "a"}
    admin.ok("PUT", "/api/definitions/batch", batch)
    moved = shop.ok("POST", "/api/channels/promote", {"from": "a", "to": "b"} | only)["promoted"]
    assert moved == [{"name": "order", "version": 1}]
    assert admin.ok("POST", "/api/channels/status", {"channel": "b"}) == moved


def test_a_long_poll_ends_when_its_token_expires(app, database, admin):
    admin.ok("PUT", "/api/definitions", asks("order"))
    id = admin.ok("POST", "/api/instances", {"process": "order"})["id"]
    asked = []

    def watch(*topics, wait_ms):
        asked.append(wait_ms)
        return real_watch(*topics, wait_ms=0)

    with app.app_context():
        waiters = services().waiters
    real_watch, waiters.watch = waiters.watch, watch
    for who in (admin, Caller(app, database, ["admin"], expires_in_ms=29_000)):
        who.ok("GET", f"/api/instances/{id}?wait_ms=30000")
        who.ok("POST", "/api/instances", {"process": "order", "wait_ms": 30_000})
        who.ok("POST", "/api/external-tasks/claim", {"worker_id": "w", "wait_ms": 30_000})
    assert asked[:3] == [30_000] * 3
    assert [0 < wait_ms <= 29_000 for wait_ms in asked[3:]] == [True] * 3


def test_starts_and_deployments_record_who_made_them(app, database, admin):
    ana = Caller(app, database, ["admin"], label="laptop", subject="<ana>")
    batch = {"definitions": [asks("order")], "channel": "a"}
    ana.ok("PUT", "/api/definitions/batch", batch)
    # This stores nothing, and moves nothing.
    admin.ok("PUT", "/api/definitions/batch", batch)
    admin.ok("PUT", "/api/definitions", asks("order"))
    ana.ok("POST", "/api/channels/promote", {"from": "latest", "to": "b"})
    admin.ok("PUT", "/api/channels", {"name": "order", "channel": "c", "version": 1})
    ana.ok("PUT", "/api/rulesets", RULESET)
    ana.ok("PUT", "/api/schedules", {"name": "s", "process": "order", "every": "24h"})

    def actors(path):
        return [item["actor"] for item in admin.ok("GET", path)["items"]]

    assert actors("/api/definitions") == ["ops", "<ana>"]
    assert actors("/api/channels?name=order") == ["<ana>", "<ana>", "ops", "ops"]
    assert actors("/api/rulesets") == actors("/api/schedules") == ["<ana>"]
    for path in ("/api/definitions/order?version=1", "/api/rulesets/r"):
        assert admin.ok("GET", path)["actor"] == "<ana>"
    for path, count in [("/console/process?name=order", 3), ("/console/rulesets/r", 1)]:
        assert admin.send("GET", path).text.count("by &lt;ana&gt;") == count

    ana.ok("POST", "/api/instances", {"process": "order"})
    ana.ok("POST", "/api/schedules/s/run")
    assert ana.send("POST", "/console/start?name=order", {"nonce": "n"}).status_code == 303
    created = [
        admin.ok("GET", f"/api/instances/{one['id']}/logs")["items"][-1]["meta"]
        for one in admin.ok("GET", "/api/instances")["items"]
    ]
    assert created == [{"actor": "<ana>"}] * 3
