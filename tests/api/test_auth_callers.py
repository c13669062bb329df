"""Every route and page, tried on one approval by callers who should get little or nothing of it.

The process `payroll` waits at a task that is assigned to ana and excludes eve.
"""

import json
import pkgutil
import re
import uuid
from contextlib import closing

import pytest
from flask import Flask

from stepwell_api.app import create_app
from stepwell_api.console import views
from stepwell_api.routing import declarations_of
from stepwell_api.waiters import Waiters
from stepwell_engine.operations import commands, tokens
from stepwell_engine.store.database import Database
from stepwell_workers.shared.broker import Broker
from tests.support.callers import NO_REDIS, RULESET, Caller
from tests.support.engine import Rig

SECRET = "salary-of-91000"
ACTION = {"type": "external", "input": "$: input", "assignee": "ana", "exclude": "eve"}
APPROVE = {"id": "approve", "action": ACTION, "switch": "end"}
DEFINITION = {"name": "$process", "input_schema": {"type": "string"}, "tasks": [APPROVE]}
MAIL = {"type": "fetch", "url": "http://mail.invalid/", "body": {"link": "$: wait.url"}}
LINKED = APPROVE | {"action": {"type": "external", "assignee": "zoe"}, "notify": {"action": MAIL}}
START = {"process": "$process", "input": SECRET, "idempotency_key": "$key"}
SCHEDULE = {"name": "$schedule", "process": "$process", "every": "999h", "input": SECRET}
WEBHOOK = {
    "name": "$schedule",
    "verify": {"scheme": "token", "header": "X-Token", "secret": "0123456789abcdef" * 2},
    "start": {"process": "$process", "input": SECRET},
}
CHANNEL = {"name": "$process", "channel": "a"}
SUPPLY = {"task": "approve", "reason": "by phone"}
BULK_CANCEL = json.dumps({"command": "cancel", "pending": [["$id", "$state", 1]]})
SEEN = {"state": "$state"}
SUPPLIED = {"outcome": "result", "result": "1", "why-result": "by phone"}

# The status for: the assignee and a stranger, who have only `worker`; the excluded admin; and an
# admin of another process. `-` is a 403 for want of the permission. A name that begins with `$`
# is filled in. Every caller whose token has expired, or who has only the link, is turned away.
TABLE = [
    ("- - 200 403", "GET /metrics"),
    ("- - 200 403", "GET /api/metrics"),
    ("- - 200 403", "PUT /api/definitions", DEFINITION),
    ("- - 200 403", "PUT /api/definitions/batch", {"definitions": [DEFINITION]}),
    ("- - 200 403", "POST /api/definitions/validate", [DEFINITION]),
    ("- - 200 200", "GET /api/definitions"),
    ("- - 200 200", "GET /api/definitions?name=$process"),
    ("- - 200 404", "GET /api/definitions/$process"),
    ("- - 404 404", "GET /api/definitions/$process?version=9999"),
    ("- - 200 403", "PUT /api/channels", CHANNEL | {"version": 1}),
    ("- - 200 403", "DELETE /api/channels", CHANNEL),
    ("- - 200 200", "GET /api/channels?name=$process"),
    ("- - 200 200", "POST /api/channels/promote", {"from": "latest", "to": "b"}),
    ("- - 200 403", "POST /api/channels/promote", {"from": "a", "to": "b", "process": "$process"}),
    ("- - 200 200", "POST /api/channels/status", {"channel": "latest"}),
    ("- - 200 403", "POST /api/instances", START),
    ("- - 200 200", "GET /api/instances"),
    ("- - 200 200", "GET /api/instances?process=$process&status=running&sort=updated"),
    ("- - 200 404", "GET /api/instances/$id"),
    ("- - 200 404", "GET /api/instances/$id?wait_ms=1"),
    ("- - 200 404", "GET /api/instances/$id/logs?recursive=true"),
    ("- - 200 404", "GET /api/instances/$id/why"),
    ("- - 409 404", "GET /api/instances/$id/export"),
    ("- - 200 404", "POST /api/instances/$id/pause"),
    ("- - 409 404", "POST /api/instances/$id/resume"),
    ("- - 200 404", "POST /api/instances/$id/cancel"),
    ("- - 409 404", "POST /api/instances/$id/retry"),
    ("- - 409 404", "POST /api/instances/$id/abandon"),
    ("- - 403 404", "POST /api/instances/$id/supply", SUPPLY),
    ("- - 200 404", "POST /api/instances/$id/upgrade", {"version": 1}),
    ("- - 200 404", "POST /api/upgrades/preview", {"process": "$process", "version": 1}),
    ("200 200 200 200", "GET /api/external-tasks"),
    ("200 200 200 200", "GET /api/external-tasks?process=$process&task=approve"),
    ("200 200 200 200", "POST /api/external-tasks/claim", {"worker_id": "w"}),
    ("200 200 200 200", "POST /api/external-tasks/renew", {"worker_id": "w", "tokens": ["$claim"]}),
    ("200 403 403 409", "POST /api/external-tasks/release", {"token": "$claim"}),
    ("200 403 403 409", "POST /api/external-tasks/crash", {"token": "$claim", "message": "m"}),
    ("200 403 403 404", "POST /api/external-tasks/resolve", {"token": "$claim"}),
    ("200 403 403 404", "POST /api/external-tasks/resolve", {"token": "$id.1"}),
    (
        "200 403 403 404",
        "POST /api/external-tasks/signal",
        {"instance_id": "$id", "task": "approve"},
    ),
    ("200 403 403 404", "POST /api/instances/$id/signal", {"task_id": "approve"}),
    ("403 403 403 403", "POST /api/events", {"name": "paid", "key": "k"}),
    ("- - 200 403", "GET /api/events"),
    ("- - 200 403", "GET /api/limits"),
    ("- - 404 403", "POST /api/limits/reset", {"key": "none"}),
    ("- - 200 403", "PUT /api/rulesets", RULESET),
    ("- - 200 200", "GET /api/rulesets"),
    ("- - 200 200", "GET /api/rulesets/r"),
    ("- - 200 200", "POST /api/rulesets/r/evaluate", {"data": {}}),
    ("- - 200 403", "PUT /api/schedules", SCHEDULE),
    ("- - 200 200", "GET /api/schedules"),
    ("- - 200 404", "GET /api/schedules/$schedule"),
    ("- - 200 404", "DELETE /api/schedules/$schedule"),
    ("- - 200 404", "POST /api/schedules/$schedule/pause"),
    ("- - 200 404", "POST /api/schedules/$schedule/resume"),
    ("- - 200 404", "POST /api/schedules/$schedule/run"),
    ("- - 200 403", "PUT /api/webhooks", WEBHOOK),
    ("- - 200 403", "GET /api/webhooks"),
    ("- - 200 403", "GET /api/webhooks/$schedule"),
    ("- - 200 403", "GET /api/webhooks/$schedule/deliveries"),
    ("- - 200 403", "DELETE /api/webhooks/$schedule"),
    ("- - 200 403", "POST /api/tokens", {"perms": ["admin"]}),
    ("- - 200 403", "GET /api/tokens"),
    ("- - 200 403", "DELETE /api/tokens/$token_id"),
    ("303 303 200 200", "GET /"),
    ("- - 200 200", "GET /console/processes"),
    ("- - 200 404", "GET /console/process?name=$process"),
    ("- - 200 404", "GET /console/process/upgrade?name=$process"),
    ("- - 200 404", "GET /console/process/upgrade?name=$process&version=1"),
    ("- - 303 403", "GET /console/start?name=$process"),
    ("- - 303 403", "POST /console/start?name=$process", {"nonce": "$key", "input": "x"}),
    ("- - 200 200", "GET /console/instances"),
    ("- - 303 303", "GET /console/instances/bulk"),
    ("- - 200 404", "POST /console/instances/bulk", {"command": "cancel", "instance": "$id"}),
    ("- - 200 200", "POST /console/instances/bulk", {"command": "cancel", "all": "1"}),
    ("- - 200 200", "POST /console/instances/bulk/run", {"job": BULK_CANCEL}),
    ("- - 303 200", "GET /console/search?find=$id"),
    ("- - 303 200", "GET /console/search?find=$process"),
    ("- - 200 404", "GET /console/instances/$id"),
    ("- - 409 404", "GET /console/instances/$id/export"),
    ("- - 200 404", "GET /console/instances/$id/value?part=input"),
    ("- - 404 404", "GET /console/instances/$id/kept?number=0"),
    ("- - 303 404", "POST /console/instances/$id/pause", SEEN),
    ("- - 409 404", "POST /console/instances/$id/resume", SEEN),
    ("- - 303 404", "GET /console/instances/$id/retry"),
    ("- - 409 404", "POST /console/instances/$id/retry", SEEN),
    ("- - 200 404", "GET /console/instances/$id/cancel"),
    ("- - 303 404", "POST /console/instances/$id/cancel", SEEN),
    ("- - 409 404", "GET /console/instances/$id/abandon"),
    ("- - 409 404", "POST /console/instances/$id/abandon", SEEN),
    ("- - 403 404", "GET /console/instances/$id/supply?state=$state&entries=$entries"),
    ("- - 403 404", "POST /console/instances/$id/supply?state=$state&entries=$entries", SUPPLIED),
    ("- - 200 404", "GET /console/instances/$id/upgrade"),
    ("- - 303 404", "POST /console/instances/$id/upgrade", SEEN | {"version": "1"}),
    ("200 200 200 200", "GET /console/inbox"),
    ("200 200 200 200", "GET /console/inbox?q=approve&show=all"),
    ("303 403 403 404", "GET /console/inbox/$id"),
    ("200 403 403 404", "GET /console/inbox/$id/1"),
    ("303 403 403 404", "POST /console/inbox/$id/1", {"outcome": "result", "result": "1"}),
    ("- - 200 403", "GET /console/events"),
    ("- - 200 403", "GET /console/limits"),
    ("- - 200 403", "GET /console/limits/$schedule/reset"),
    ("- - 404 403", "POST /console/limits/$schedule/reset"),
    ("- - 200 403", "GET /console/webhooks"),
    ("- - 200 403", "GET /console/webhooks/$schedule"),
    ("- - 200 200", "GET /console/schedules"),
    ("- - 303 404", "POST /console/schedules/$schedule/pause"),
    ("- - 303 404", "POST /console/schedules/$schedule/resume"),
    ("- - 200 404", "GET /console/schedules/$schedule/run"),
    ("- - 303 404", "POST /console/schedules/$schedule/run"),
    ("- - 200 200", "GET /console/rulesets"),
    ("- - 200 200", "GET /console/rulesets/r"),
    ("- - 200 200", "POST /console/rulesets/r", {"data": "{}"}),
]


class World:
    def __init__(self, rig, app):
        self.rig, self.app = rig, app
        self.ops = self._caller(["admin"], label="ops")
        self.assignee = self._caller(["worker"], subject="ana")
        self.stranger = self._caller(["worker"], subject="bob", groups=["sales"])
        self.excluded = self._caller(["admin"], subject="eve")
        self.outsider = self._caller(["admin"], label="shop", processes=["order"])
        self.expired = self._caller(["admin"], expires_in_ms=3_600_000)
        rig.advance_clock(hours=1)
        self.ops.ok("PUT", "/api/rulesets", RULESET)
        self.ops.ok("PUT", "/api/definitions", fill(DEFINITION, {"process": "payroll"}))
        # With a process of its own, the outsider is shown counts and not a welcome.
        self.ops.ok("PUT", "/api/definitions", fill(DEFINITION, {"process": "order"}))
        self.outsider.ok("POST", "/api/channels/promote", {"from": "latest", "to": "b"})
        rig.engine.environ["STEPWELL_PUBLIC_URL"] = "https://stepwell.invalid"
        self.ops.ok("PUT", "/api/definitions", {"name": "bonus", "tasks": [LINKED]})
        id, key = self.start_linked()
        # Paused, it stays out of the others' lists, and its link still works.
        self.ops.ok("POST", f"/api/instances/{id}/pause")
        self.link = self.ops.posing_with(key)
        assert self.link.browser.get(f"/console/answer/{key}").status_code == 200

    def start_linked(self):
        """Start a task whose link is mailed, and return its instance and the link's key."""
        id = self.ops.ok("POST", "/api/instances", {"process": "bonus"})["id"]
        self.rig.settle()
        query = """
            SELECT value FROM stepwell.payloads JOIN stepwell.instances ON id = instance_id
            WHERE root_id = %s
        """
        values = self.rig.sql(query, id)
        return id, re.search(r"stepwell_link_\w+", str(values))[0]

    def _caller(self, perms, **fields):
        caller = Caller(self.app, self.rig.engine.database, perms, **fields)
        caller.sign_in()
        return caller

    def set_scene(self, *, is_claimed):
        """Make payroll's only instance wait, and return the names for the table."""
        names = {"process": "payroll", "schedule": "monthly", "key": uuid.uuid4().hex}
        live = (
            "SELECT id FROM stepwell.instances WHERE process = 'payroll' AND status <> 'cancelled'"
        )
        for (id,) in self.rig.sql(live):
            self.ops.send("POST", f"/api/instances/{id}/cancel")
        self.ops.ok("PUT", "/api/schedules", fill(SCHEDULE, names))
        self.ops.ok("PUT", "/api/webhooks", fill(WEBHOOK, names))
        id = self.ops.ok("POST", "/api/instances", fill(START, names))["id"]
        self.rig.settle()
        if is_claimed:
            self.assignee.ok("POST", "/api/external-tasks/claim", {"worker_id": "w"})
        instance = commands.find(self.rig.engine, uuid.UUID(id))
        return names | {
            "id": id,
            "claim": f"{id}.1.1",
            "state": commands.state_tag(instance),
            "entries": str(instance.entries),
            "token_id": tokens.create_token(self.rig.engine.database, ["read"]).id,
        }

    def stored(self):
        """Return a digest of everything in the database but the tokens' times of use."""
        tables = self.rig.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'stepwell'")
        digests = [
            f"(SELECT sum(hashtext((to_jsonb(t) - 'last_used_at')::text)) FROM stepwell.{name} t)"
            for (name,) in tables
        ]
        return self.rig.sql(f"SELECT {', '.join(digests)}")


def fill(template, names):
    return json.loads(re.sub(r"\$(\w+)", lambda found: names[found[1]], json.dumps(template)))


@pytest.fixture(scope="module")
def world(databases):
    with (
        databases.postgres() as url,
        databases.redis() as redis_url,
        closing(Database(url)) as database,
        closing(Waiters(Broker(redis_url, "test"), poll=lambda topics: [])) as waiters,
    ):
        rig = Rig(database)
        yield World(rig, create_app(rig.engine, waiters, broker=NO_REDIS, auth=True))


def test_every_route_and_page_says_how_it_is_scoped_and_is_in_the_table(world):
    console = Flask(__name__, static_folder=None)
    declared = {name: (it.permission, it.scope) for name, it in declarations_of(world.app).items()}
    pages = {}
    for module in pkgutil.iter_modules(views.__path__):
        group = pkgutil.resolve_name(f"{views.__name__}.{module.name}:pages")
        console.register_blueprint(group.blueprint)
        pages |= {name: (needed, group.scopes[name]) for name, needed in group.permissions.items()}

    requests = [re.sub(r"\$|\?.*", "", row[1]).split() for row in TABLE]
    for app, endpoints in [(world.app, declared), (console, pages)]:
        guarded = {name: scope for name, (needed, scope) in endpoints.items() if needed != "public"}
        assert [name for name, scope in guarded.items() if scope is None] == []
        urls = app.url_map.bind("")
        tried = {urls.match(path, verb)[0] for verb, path in requests if urls.test(path, verb)}
        assert tried == set(guarded)


@pytest.mark.parametrize("row", TABLE, ids=lambda row: row[1])
def test_each_caller_gets_only_what_is_theirs(world, row):
    statuses, route, *body = row
    for_assignee, for_stranger, for_excluded, for_outsider = (
        403 if status == "-" else int(status) for status in statuses.split()
    )
    template = [*route.split(), *body]
    names = world.set_scene(is_claimed="$claim" in json.dumps(body))
    request, before = fill(template, names), world.stored()
    is_about_tasks = not statuses.startswith("-") and route != "GET /"

    def assert_tells_nothing(reply, status):
        assert reply.status_code == status, reply.text
        # A page's header names whoever is signed in.
        text = reply.text.rpartition("Sign out</button>")[2]
        for hidden in (SECRET, names["id"], "payroll", "monthly", "ana"):
            is_shown = re.search(rf"\b{hidden}\b", text)
            assert not is_shown or (hidden != SECRET and hidden in json.dumps(request)), hidden
        assert world.stored() == before

    turned_away = 401 if "/api/" in route or "metrics" in route else 303 if "GET" in route else 403
    assert_tells_nothing(world.expired.send(*request), turned_away)
    assert_tells_nothing(world.link.send(*request), turned_away)
    assert_tells_nothing(world.stranger.send(*request), for_stranger)

    # The outsider cannot tell payroll's things from things that do not exist.
    reply = world.outsider.send(*request)
    assert_tells_nothing(reply, for_outsider)
    nobody = str(uuid.uuid4())
    absent = {"process": "unheard", "schedule": "never", "id": nobody, "claim": f"{nobody}.1.1"}
    text = world.outsider.send(*fill(template, names | absent)).text
    for name, other in absent.items():
        text = text.replace(other, names[name])
    assert steady(text.replace(nobody[-8:], names["id"][-8:])) == steady(reply.text)

    if is_about_tasks or for_excluded == 403:
        assert_tells_nothing(world.excluded.send(*request), for_excluded)
    reply = world.assignee.send(*request)
    if for_assignee == 403 or route == "GET /":
        assert_tells_nothing(reply, for_assignee)
        assert world.excluded.send(*request).status_code == for_excluded
    else:
        assert reply.status_code == for_assignee, reply.text
        assert names["id"] in reply.text or world.stored() != before


def steady(text):
    """Drop what differs between any two replies: the times."""
    return re.sub(r"[\d-]{10}T[\d:.]+Z|since=\d+|created_after=\d+", "", text)


def test_a_link_answers_its_one_task_and_tells_nothing_else(world):
    names = world.set_scene(is_claimed=False)
    id, key = world.start_linked()
    path, browser = f"/console/answer/{key}", world.app.test_client()
    page = browser.get(path)
    assert page.status_code == 200
    assert [text for text in (SECRET, "payroll", names["id"], "zoe") if text in page.text] == []
    for reader in (f"/api/instances/{id}", f"/api/instances/{id}/why", f"/console/instances/{id}"):
        assert key not in world.ops.send("GET", reader).text
    assert key not in world.ops.send("GET", f"/api/instances/{id}/logs?recursive=true").text

    answer = {"outcome": "result", "result": "1"}
    assert [browser.post(path, data=answer).status_code for _ in range(2)] == [200, 404]
    world.rig.settle()
    statuses = [world.ops.ok("GET", f"/api/instances/{one}")["status"] for one in (id, names["id"])]
    assert statuses == ["completed", "running"]


def test_counts_leave_out_what_the_caller_may_not_see(world):
    world.set_scene(is_claimed=False)

    def tiles(caller):
        found = re.findall(r'id="count-(\w+)".*?<strong>(\d+)', caller.send("GET", "/").text)
        return {name: int(count) for name, count in found if name != "cancelled" and int(count)}

    assert tiles(world.ops)["running"] == tiles(world.ops)["inbox"] == 1
    assert "inbox" not in tiles(world.excluded)
    assert tiles(world.outsider) == {}
    for path in ("/api/instances", "/api/external-tasks", "/api/schedules"):
        page = world.outsider.ok("GET", f"{path}?limit=1")["page"]
        assert (page["items_before"], page["items_after"]) == (0, 0)
    overview = world.outsider.send("GET", "/").text
    assert [
        part for part in ("/console/events", "/console/webhooks", "Pools") if part in overview
    ] == []
