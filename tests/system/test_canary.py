"""Secrets pass through a real API and worker, and are looked for in all that those give out."""

import base64
import re
import threading
from contextlib import contextmanager

import pytest
import redis

from stepwell.local.ports import reserve_port
from stepwell_schema.values import dumps
from tests.support.api import Api
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.stack import audited_stack
from tests.support.waiting import wait_until

# However they are encoded, the word "canary" is still there to be found.
KEY, PIN, TOKEN = 'key/"canary" é', "pin&canary 1", "token+canary"

SCHEMAS = """
config_schema: {type: object, properties: {key: {type: string, secret: MARK}}, required: [key]}
input_schema: {type: object, properties: {pin: {type: string, secret: MARK}}, required: [pin]}
$defs:
  login: {type: object, properties: {token: {type: string, secret: MARK}}, required: [token]}
"""
LOGIN = """
  - id: login
    action: {type: fetch, url: "REMOTE/login", result_schema: {$ref: "#/$defs/login"}}
    switch: next
"""
ALL = "{key: '$: config.key', pin: '$: input.pin', token: '$: outputs.login.token'}"
TEXT = "${ config.key } ${ input.pin } ${ outputs.login.token }"
SENDING = f"query: {ALL}, body: {ALL}, headers: {{X-Pin: '$: input.pin'}}"
RETRY = "on_error: [{code: [http.500], retry: {attempts: 1, delay: 10ms}}]"
ASK = f"{{type: external, input: {ALL}, result_schema: {{$ref: '#/$defs/login'}}}}"
HANDLER = """\
  - {id: note, output: '$: error.message', switch: next}
  - {id: leave, switch: end}
"""
KEEP = "result_schema: {}}, switch: end"
# A child that marks nothing, and makes new text of what it is given.
UNMARKED = """
name: NAME
input_schema:
  properties: {key: {type: string}, pin: {type: string}, token: {type: string}}
  required: [key, pin, token]
tasks:
  - id: use
    action:
      type: fetch
      url: "URL?p=${ input.pin }"
      body: {text: "${ input.key }!", part: "$: split(input.token, '+')"}
      result_schema: {}
    switch: end
output: {all: "$: input", loud: "$: upper(input.pin)", reply: "$: outputs.use"}
"""
GREETING = {"path": "data.text", "logic": {"cat": ["Hello ", {"var": "data.pin"}]}}
GREET = {"name": "map", "input": {"mappings": [GREETING]}}


def fetch(url):
    return f"action: {{type: fetch, url: '{url}', {SENDING}}}"


# The task that follows the login, and the code that the instance ends with.
SCENARIOS = {
    "success": (f"{fetch('REMOTE/echo')}, output: {ALL}, switch: end", None),
    "retry": (f"{fetch('REMOTE/flaky')}, {RETRY}, switch: end", None),
    "refused": (f"{fetch('REMOTE/refuse')}, switch: end", "http.401"),
    "handled": (f"{fetch('REMOTE/refuse')}, on_error: [{{goto: end}}], switch: end", None),
    "noted": (f"{fetch('REMOTE/refuse')}, on_error: [{{goto: $note}}], switch: end", None),
    "redirect": (f"{fetch('REMOTE/loop')}, switch: end", "http.disconnected"),
    "unreachable": (f"{fetch('CLOSED/${ input.pin }')}, switch: end", "pre.error"),
    "expression": (
        "output: '$: 1 / (input.pin == \"\" ? 1 : 0)', switch: end",
        "engine.expression",
    ),
    "raise": (f"switch: [{{raise: {{code: denied, message: '{TEXT}'}}}}]", "denied"),
    "child": ("action: {type: child, name: refused, input: '$: input'}, switch: end", "http.401"),
    "heir": (f"action: {{type: child, name: plain, input: {ALL}, {KEEP}", None),
    "orphan": (f"action: {{type: child_list, name: careless, over: [{ALL}], {KEEP}", "http.401"),
    "rules": (f"action: {{type: rules, name: greet, input: {{data: {ALL}}}, {KEEP}", None),
    "echoed": (f"action: {{type: fetch, url: 'REMOTE/mirror', {SENDING}, {KEEP}", None),
    "external": (f"action: {ASK}, switch: end", None),
}


@pytest.fixture(scope="module")
def api(databases):
    with (
        databases.postgres() as database_url,
        databases.redis() as redis_url,
        audited_stack(database_url=database_url, redis_url=redis_url) as stack,
    ):
        stack.environ |= {"STEPWELL_LOG_LEVEL": "debug", "GENROC_GLOBAL_KEY": KEY}
        worker = stack.start_worker(wait=False)
        stack.start_api()
        worker.wait_until_ready()
        yield Api(stack)


@contextmanager
def redis_traffic(url):
    commands, last = [], "ECHO that is all"
    with redis.from_url(url) as client, client.monitor() as monitor:

        def listen():
            while last not in commands[-1:]:
                commands.append(monitor.next_command()["command"])

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        yield commands
        client.echo(last.removeprefix("ECHO "))
        listener.join(timeout=30)
        assert commands[-1] == last


def play(api, remote, *, marked):
    """Run every scenario, and give the replies in which no secret belongs."""
    remote.script("/login", Reply(json={"token": TOKEN}))
    remote.script("/echo", Reply(echo=True))
    remote.script("/flaky", Reply(status=500, echo=True), Reply(echo=True))
    remote.script("/refuse", Reply(status=401, echo=True))
    remote.script("/loop", Reply(status=307, headers={"Location": f"/loop?token={TOKEN}"}))
    closed = f"http://127.0.0.1:{reserve_port()}"
    remote.script("/mirror", Reply(echo=True))
    for name, path in {"plain": "/mirror", "careless": "/refuse"}.items():
        text = UNMARKED.replace("NAME", name).replace("URL", remote.url() + path)
        api.ok("PUT", "/definitions", document(text))
    rule = {"id": "greet", "name": "greet", "tasks": [{"id": "t", "name": "t", "function": GREET}]}
    api.ok("PUT", "/rulesets", {"name": "greet", "rules": [rule]})
    ids = {}
    for name, (task, _) in SCENARIOS.items():
        text = f"name: {name}{SCHEMAS}tasks:{LOGIN}  - {{id: use, {task}}}\n"
        text += HANDLER if "$note" in task else ""
        text += f"output: {{pin: '$: input.pin', said: \"$: {said(name)}\"}}"
        text = text.replace("MARK", dumps(marked)).replace("CLOSED", closed)
        api.ok("PUT", "/definitions", document(text.replace("REMOTE", remote.url())))
        ids[name] = api.ok("POST", "/instances", {"process": name, "input": {"pin": PIN}})["id"]

    (asked,) = wait_until(lambda: api.get("/external-tasks")["items"])
    assert asked["external_input"] == {"key": KEY, "pin": PIN, "token": TOKEN}
    masked = api.get("/external-tasks", masked="true")
    token, signal = asked["token"], f"/instances/{ids['external']}/signal"
    refusals = [
        api.refusal("POST", "/instances", {"process": "success", "input": {"pin": [PIN]}}),
        api.refusal("POST", "/external-tasks/resolve", {"token": token, "result": TOKEN}),
        api.refusal("POST", signal, {"task_id": "use", "result": {"token": [TOKEN]}}),
    ]
    assert [("must be" in text, status) for status, _, text in refusals] == [(True, 400)] * 3
    api.ok("POST", "/external-tasks/resolve", {"token": token, "result": {"token": TOKEN + "2"}})

    replies = {"refusals": refusals, "tasks": masked}
    for name, (_, code) in SCENARIOS.items():
        replies[name] = instance = api.get(f"/instances/{ids[name]}", wait_ms=30_000)
        assert (instance["status"] == "completed", instance.get("error_code")) == (not code, code)
        replies[f"{name} log"] = api.get(
            f"/instances/{ids[name]}/logs", recursive="true", limit=100
        )
        for child in api.get("/instances", parent_id=ids[name])["items"]:
            replies[f"{name} child"] = api.get(f"/instances/{child['id']}")
    return replies | {"list": api.get("/instances", limit=len(SCENARIOS) + 3)}


def said(name):
    return "error.message ?? ''" if name == "handled" else "''"


def leaks(sightings):
    return {place for place, seen in sightings.items() if "canary" in dumps(seen).lower()}


def test_a_secret_reaches_its_remote_and_is_seen_nowhere_else(api, remote):
    with redis_traffic(api.stack.redis_url) as commands:
        replies = play(api, remote, marked=True)
    bodies = [
        base64.b64decode(body).decode()
        for command in commands
        for body in re.findall(r'"body": ?"([^"]+)"', command)
    ]
    output = api.stack.api.output() + api.stack.workers[0].output()
    assert len(bodies) >= len(SCENARIOS)
    assert "worker ready" in output
    assert leaks(replies | {"redis": [commands, bodies], "servers": output}) == set()

    (call,) = remote.calls("/echo")
    assert call.json == call.query == {"key": KEY, "pin": PIN, "token": TOKEN}
    assert call.headers["X-Pin"] == PIN


def test_without_the_marks_the_same_values_are_seen(api, remote):
    replies = play(api, remote, marked=False)
    assert leaks(replies) == replies.keys() - {"refusals"}
