"""The routes of external tasks, with a real worker behind them."""

import http.client
import json
from contextlib import closing

import pytest

from tests.support.api import Api
from tests.support.machine import document
from tests.support.waiting import wait_until

NOBODY = "00000000-0000-4000-8000-000000000000"


@pytest.fixture(scope="module")
def api(running_stack):
    return Api(running_stack)


def define(api, name, more=""):
    text = f"""
        name: {name}
        $defs: {{verdict: {{type: boolean}}}}
        tasks:
          - {{id: ask, switch: end, {more} action: {{
              type: external, result_schema: {{$ref: "#/$defs/verdict"}}, raises: {{busy: null}}}}}}
    """
    api.ok("PUT", "/definitions", document(text))


def start(api, name):
    return api.ok("POST", "/instances", {"process": name})["id"]


def claim(api, name, **more):
    body = {"worker_id": "w", "process": name, "wait_ms": 30_000, **more}
    return api.ok("POST", "/external-tasks/claim", body)["items"]


def ending(api, instance_id):
    instance = api.get(f"/instances/{instance_id}", wait_ms=30_000)
    return instance["status"], instance.get("error_code")


def begin_long_poll(api, name):
    connection = http.client.HTTPConnection("127.0.0.1", api.stack.port, timeout=25)
    body = json.dumps({"worker_id": "early", "process": name, "wait_ms": 30_000})
    connection.request("POST", "/api/external-tasks/claim", body)
    # A later request, so that the server has surely begun on this one.
    assert claim(api, name, wait_ms=50) == []
    return connection


def test_a_long_poll_gets_a_task_that_arms_later_with_schemas_that_stand_alone(api, name):
    define(api, name)
    with closing(begin_long_poll(api, name)) as poll:
        instance_id = start(api, name)
        (item,) = json.load(poll.getresponse())["items"]
    assert item["token"] == f"{instance_id}.1.1"
    assert item["result_schema"]["$defs"] == {"verdict": {"type": "boolean"}}
    api.ok("POST", "/external-tasks/resolve", {"token": item["token"], "result": True})
    assert ending(api, instance_id) == ("completed", None)


def test_a_long_poll_leases_nothing_to_a_caller_that_has_hung_up(api, name):
    define(api, name, "only_once: true,")
    begin_long_poll(api, name).close()
    instance_id = start(api, name)
    wait_until(lambda: api.get("/external-tasks", process=name)["items"])
    assert [item["token"] for item in claim(api, name)] == [f"{instance_id}.1.1"]


@pytest.mark.parametrize(
    ("more", "code"), [("only_once: true,", "external.lost"), ("timeout: 2s,", "external.timeout")]
)
def test_timers_end_an_arming_with_no_further_request(api, name, more, code):
    define(api, name, more)
    instance_id = start(api, name)
    claim(api, name, lease_ms=200, wait_ms=2000 if "timeout" in more else 30_000)
    assert ending(api, instance_id) == ("failed", code)


@pytest.mark.parametrize(
    ("path", "body", "status", "text"),
    [
        ("renew", {"worker_id": "w", "tokens": ["a.1.1", 5]}, 400, "tokens[1]"),
        ("renew", {"worker_id": "w", "tokens": ["a.1.1"] * 1001}, 400, "1000"),
        ("renew", {"worker_id": "w", "tokens": ["a.1.1.1"]}, 400, "malformed"),
        ("release", {"token": "a\x00.1.1"}, 409, "no claim"),
        ("resolve", {"token": "a..1"}, 400, "malformed"),
        ("resolve", {"token": "a.1", "error": "busy"}, 400, "error: "),
        ("resolve", {"token": "a.1", "error": {"code": "c", "message": ""}}, 400, "error.message"),
        (
            "resolve",
            {"token": "a.1", "error": {"code": "c", "message": "m", "x": 1}},
            400,
            "error.x",
        ),
        ("signal", {"instance_id": "\x00", "task": "ask"}, 404, "no instance"),
        ("signal", {"instance_id": NOBODY, "task": "a\x00"}, 400, "control"),
        ("claim", {"worker_id": "w" * 256}, 400, "255"),
    ],
)
def test_a_bad_request_is_refused_by_name(api, path, body, status, text):
    found, _, message = api.refusal("POST", f"/external-tasks/{path}", body)
    assert found == status
    assert text in message


def test_a_signal_key_is_the_same_in_the_header_and_the_field_of_either_route(api, name):
    define(api, name)
    instance = api.ok("POST", "/instances", {"process": name})["id"]
    body, headers = {"instance_id": instance, "task": "ask"}, {"Idempotency-Key": "evt-1"}
    first = api.ok("POST", "/external-tasks/signal", body | {"result": True}, headers=headers)
    assert api.get(f"/instances/{instance}", wait_ms=30_000)["status"] == "completed"

    path, again = f"/instances/{instance}/signal", {"task_id": "ask", "idempotency_key": "evt-1"}
    assert api.ok("POST", path, again | {"result": True}) == first | {"replayed": True}
    assert api.refusal("POST", path, again | {"result": False})[0] == 409
    assert api.refusal("POST", path, again, headers={"Idempotency-Key": "evt-2"})[0] == 400
