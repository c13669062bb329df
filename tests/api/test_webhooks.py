"""Webhooks through the app, on an empty database and with authentication off."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import standardwebhooks
from stripe import WebhookSignature

from stepwell_api.app import create_app
from stepwell_api.services import EXTENSION
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations.webhooks import KEPT_PER_OUTCOME
from stepwell_engine.store.database import Database
from stepwell_schema.values import dumps
from tests.support.callers import NO_REDIS

SECRET = "whsec_b25seSBmb3IgdGhlc2UgdGVzdHM="
TOKEN = {"scheme": "token", "header": "X-Token", "secret": SECRET}
EVENT = {"name": "paid", "key": "$: body.order", "id": "$: body.id", "data": "$: body.fee"}
START = {
    "process": "p",
    "input": "$: body.fee",
    "idempotency_key": "$: body.id",
    "labels": {"order": "$: body.order", "shop": "$: query.shop"},
}
BODY = {"id": "e1", "order": 7, "fee": 3}


class Server:
    def __init__(self, rig):
        self.rig, self.environ = rig, {}
        engine = replace(rig.engine, environ=self.environ)
        self.app = create_app(engine, None, broker=NO_REDIS, auth=False)
        self.http = self.app.test_client()

    def put(self, **fields):
        return self.http.put("/api/webhooks", json={"name": "w", "verify": TOKEN} | fields)

    def send(self, body=BODY, headers=None, path="/api/hooks/w"):
        headers = {"X-Token": SECRET} if headers is None else headers
        return self.app.test_client().post(path, data=dumps(body), headers=headers)

    def deliveries(self):
        self.app.extensions[EXTENSION].hooks.save_unverified()
        return self.http.get("/api/webhooks/w/deliveries").json["items"]

    def stored(self):
        tables = ("events", "instances")
        return sum(self.rig.sql(f"SELECT count(*) FROM stepwell.{one}")[0][0] for one in tables)


@pytest.fixture
def server(rig):
    rig.define("{name: p, input_schema: {type: integer}, tasks: [{id: t, switch: end}]}")
    return Server(rig)


def sign(scheme, moment):
    seconds = int(moment.timestamp())
    if scheme == "stripe":
        header = WebhookSignature.generate_signature_header(dumps(BODY), SECRET, timestamp=seconds)
        return {"Stripe-Signature": header}
    signature = standardwebhooks.Webhook(SECRET).sign("m1", moment, dumps(BODY))
    return {"webhook-id": "m1", "webhook-timestamp": str(seconds), "webhook-signature": signature}


@pytest.mark.parametrize("effect", [{"event": EVENT}, {"start": START}], ids=["event", "start"])
@pytest.mark.parametrize("scheme", ["stripe", "standard"])
def test_altered_stale_and_unsigned_requests_store_nothing(server, rig, scheme, effect):
    server.environ["STEPWELL_CONFIG_GLOBAL_HOOK_SECRET"] = SECRET
    server.put(verify={"scheme": scheme, "secret_config": "hookSecret"}, **effect)
    now = datetime(2031, 5, 4, 12, tzinfo=UTC)
    rig.set_clock(now)
    refused = [
        server.send(BODY | {"fee": 4}, sign(scheme, now)),
        server.send(BODY, sign(scheme, now.replace(hour=11, minute=54))),
        server.send(BODY, {}),
        server.http.post("/api/hooks/w?%ff", data=b"\xff{", headers=sign(scheme, now)),
    ]
    assert {(one.status_code, one.json["error"]) for one in refused} == {
        (401, "the signature is missing, wrong or out of date")
    }
    assert server.stored() == 0

    first, again = (server.send(BODY, sign(scheme, now)) for _ in range(2))
    assert (first.status_code, again.json) == (200, first.json | {"replayed": True})
    assert server.stored() == 1


def test_an_event_names_its_webhook_and_when_filters(server, rig):
    server.put(event=EVENT, when="body.fee > 0")
    assert server.send(BODY | {"fee": 0}).json == {"ignored": True}
    assert server.send({"fee": 1}).status_code == 400
    assert server.stored() == 0
    assert server.send().json == {"delivered": False, "buffered": True}
    [(key, answer)] = rig.sql("SELECT key, answer FROM stepwell.events")
    assert (key, "webhook:w" in answer) == ("7", True)
    assert [one["outcome"] for one in server.deliveries()] == ["buffered", "refused", "ignored"]


def test_a_webhook_gives_its_starts_a_priority_that_no_sender_can_choose(server, rig):
    assert server.put(start=START | {"priority": "$: body.priority"}).status_code == 400
    server.put(start=START | {"priority": "high"})
    server.send(path="/api/hooks/w?shop=a")
    assert rig.sql("SELECT priority FROM stepwell.instances") == [("high",)]


def test_racing_repeats_start_one_instance(server, rig):
    server.put(start=START)
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda _: server.send(path="/api/hooks/w?shop=a"), range(6)))
    [started] = {reply.json["instance_id"] for reply in replies}
    assert sorted(rig.sql("SELECT label FROM stepwell.labels")) == [("order:7",), ("shop:a",)]
    [entry] = server.http.get(f"/api/instances/{started}/logs").json["items"]
    assert entry["meta"] == {"actor": "webhook:w"}

    assert server.send(BODY | {"fee": 4}).status_code == 409
    assert server.send(BODY | {"id": "e2", "fee": "private"}).status_code == 400
    assert server.stored() == 1
    assert "private" not in dumps(server.deliveries())


def test_a_fault_on_this_side_asks_the_sender_to_try_again(server, monkeypatch):
    server.http.put("/api/channels", json={"name": "p", "channel": "prod", "version": 1})
    verify = {"scheme": "token", "header": "X-Token", "secret_config": "k"}
    server.put(verify=verify, start=START | {"channel": "prod"})
    for secret in ("", " "):
        server.environ["GENROC_GLOBAL_K"] = secret
        reply = server.send(headers={"X-Token": secret})
        assert (reply.status_code, "GLOBAL" in reply.text) == (503, False)
    assert all("STEPWELL_CONFIG_GLOBAL_K" in one["reason"] for one in server.deliveries())

    server.environ["GENROC_GLOBAL_K"] = SECRET
    server.http.delete("/api/channels", json={"name": "p", "channel": "prod"})
    assert server.send().status_code == 503
    assert 'not on channel "prod"' in server.deliveries()[0]["reason"]

    def down(*_, **__):
        raise Unavailable("the database cannot be reached")

    monkeypatch.setattr(Database, "connection", down)
    assert server.send().status_code == 503


@pytest.mark.parametrize(
    "foreign",
    [{"X-Forwarded-For": "192.0.2.1"}, {"Origin": "https://pay.example"}, {"Host": "a.example"}],
)
def test_only_the_hook_route_is_open_to_proxies_and_other_sites(server, foreign):
    server.put(event=EVENT)
    headers = foreign | {"X-Token": SECRET}
    assert server.send(headers=headers).status_code == 200
    for path in ("/api/instances", "/api/hooks/w/../../instances", "/api/hooks/", "/api/webhooks"):
        assert server.send(headers=headers, path=path).status_code == 403
    for path in ("/api/hooks/w", "/api/webhooks/w", "/console/webhooks/w"):
        assert server.http.get(path, headers=headers).status_code == 403


def test_a_large_body_is_refused_unread(server):
    server.put(event=EVENT)
    stream = io.BytesIO(b" " * (2**20 + 2))
    reply = server.http.post("/api/hooks/w", input_stream=stream)
    assert (reply.status_code, stream.tell()) == (413, 0)
    assert "1 MiB" in reply.json["error"]


def test_a_flood_costs_no_writes_and_pushes_out_no_delivery(server, rig):
    server.put(event=EVENT, when="body.fee > 0")
    server.send()
    for number in range(KEPT_PER_OUTCOME + 5):
        server.send(headers={"X-Token": f"guess-{number}"})
        server.send(BODY | {"fee": 0})
    assert rig.sql("SELECT count(*) FROM stepwell.webhook_deliveries") == [(KEPT_PER_OUTCOME + 1,)]

    server.deliveries()
    server.send(headers={"X-Token": "guess"})
    flood, *_, real = shown = server.deliveries()
    assert (flood["outcome"], flood["count"]) == ("unverified", KEPT_PER_OUTCOME + 6)
    assert (real["outcome"], real["event"], real["key"]) == ("buffered", "paid", "7")
    assert "guess" not in dumps(shown)


def test_a_reply_hides_the_secret_and_can_be_put_again(server):
    put = server.put(event=EVENT)
    assert put.json["verify"] == TOKEN | {"secret": "***"}
    for path in ("/api/webhooks", "/api/webhooks/w", "/console/webhooks", "/console/webhooks/w"):
        reply = server.http.get(path)
        assert (reply.status_code, SECRET in reply.text) == (200, False)

    assert server.put(**put.json).status_code == 200
    assert server.send(headers={"X-Token": "***"}).status_code == 401
    assert server.send().status_code == 200
    assert "real value" in server.put(**put.json | {"name": "other"}).json["error"]

    server.put(event=EVENT, verify=TOKEN | {"secret": "not base64!"})
    changed = server.put(event=EVENT, verify={"scheme": "standard", "secret": "***"})
    assert "base64" in changed.json["error"]


def test_a_deleted_webhook_leaves_nothing_behind(server, rig):
    assert server.put(start={"process": "absent"}).status_code == 404
    server.put(event=EVENT)
    server.send()
    server.send(headers={})
    assert server.http.delete("/api/webhooks/w").json == {"deleted": True}
    server.app.extensions[EXTENSION].hooks.save_unverified()
    assert rig.sql("SELECT 1 FROM stepwell.webhook_deliveries") == []
    assert server.send().status_code == server.send(path="/api/hooks/%00").status_code == 404
