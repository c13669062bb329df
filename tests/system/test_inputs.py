"""Slips in what callers send, and stored definitions that registration would refuse."""

import pytest
from click.testing import CliRunner

from stepwell import Client, Invalid
from stepwell.cli import main
from stepwell_schema.values import dumps, loads
from tests.support.api import Api
from tests.support.machine import document
from tests.support.remote import Reply

ORDER = """
input_schema: &order {properties: {quantity: {type: integer, default: 1}}}
tasks:
  - id: ask
    action: {type: external, result_schema: *order, raises: {short: *order}}
    on_error: [{code: [short], goto: end}]
    switch: end
"""

OUTDATED = """
input_schema: {required: [url, xs], properties: {url: {type: string}, xs: {type: array}}}
tasks:
  - id: get
    action: {type: fetch, method: GET, url: "$: input.url", body: {q: 1}}
    on_error: [{code: [http.5xx], goto: end}]
    switch: next
  - id: post
    action:
      type: fetch
      url: "${ input.url }?n=${ len(input.xs) }"
      headers: {Content-Type: application/x-www-form-urlencoded}
      body: {q: 1}
    switch: end
output:
  - "$: input.url ? 1 : 2"
  - "$: input.url == 3"
  - "$: 7 // 2"
  - "$: input.xs[-1]"
  - "$import: ./price.ts"
"""


@pytest.fixture
def client(running_stack):
    with Client(running_stack.url) as client:
        client.apply_definitions([document(ORDER)])
        yield client


def messages(client, instance_id):
    client.wait(instance_id, timeout_s=30)
    return {entry.event: entry.message for entry in client.list_logs(instance_id)}


def test_a_near_miss_is_refused_wherever_a_caller_gives_a_value(client, running_stack):
    api, slip = Api(running_stack), {"Quantity": 5}
    instance_id = client.start("p", {}).id
    [task] = client.claim("w", process="p", wait_ms=30_000)
    error = {"code": "short", "message": "m", "data": slip}
    for method, path, body in (
        ("POST", "/instances", {"process": "p", "input": slip}),
        ("PUT", "/schedules", {"name": "s", "process": "p", "every": "1h", "input": slip}),
        ("POST", "/external-tasks/resolve", {"token": task.token, "result": slip}),
        ("POST", "/external-tasks/resolve", {"token": task.token, "error": error}),
        (
            "POST",
            "/external-tasks/signal",
            {"instance_id": instance_id, "task": "ask", "result": slip},
        ),
    ):
        status, _, text = api.refusal(method, path, body)
        assert status == 400
        assert text.endswith('the key "Quantity" is not declared; did you mean "quantity"?')
    client.cancel(instance_id)


@pytest.mark.parametrize("event", ["extern_resolved", "extern_failed"])
def test_other_undeclared_keys_are_named_in_the_log(client, running_stack, event):
    instance_id = client.start("p", {"referrer": "mail"}).id
    error = {"code": "short", "message": "Too few", "data": {"note": "x"}}
    answer = {"result": {"note": "x"}} if event == "extern_resolved" else {"error": error}
    body = {"instance_id": instance_id, "task": "ask", **answer}
    Api(running_stack).ok("POST", "/external-tasks/signal", body)

    logged = messages(client, instance_id)
    assert logged["inst_created"] == "dropped undeclared keys: referrer"
    assert logged[event].endswith("dropped undeclared keys: note")


def test_a_childs_input_may_hold_a_near_miss(client):
    child = {"type": "child", "name": "kid", "input": {"Quantity": 5}}
    kid = document(ORDER) | {"name": "kid", "tasks": [{"id": "a", "switch": "end"}]}
    parent = {"name": "parent", "tasks": [{"id": "a", "action": child, "switch": "end"}]}
    client.apply_definitions([kid, parent])
    assert client.wait(client.start("parent").id, timeout_s=30).status == "completed"


def test_what_registration_refuses_still_runs_if_stored_and_is_listed(
    client, running_stack, remote
):
    def validate(*more):
        arguments = ["validate", "--stored", "--url", running_stack.url, *more]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    api, old = Api(running_stack), document(OUTDATED) | {"name": "old"}
    with pytest.raises(Invalid):
        client.apply_definitions([old])
    clean = validate()
    assert (clean.exit_code, clean.stdout.endswith("none to look at.\n")) == (0, True)

    pins = dumps({"processes": {}, "rulesets": {}})
    api.insert("definitions", name="old", version=1, document=dumps(old), raises=[], pins=pins)
    rules = {"name": "risk", "rules": [{"id": "r", "conditon": False, "tasks": []}]}
    api.insert("rulesets", name="risk", version=1, document=dumps(rules), digest=b"")
    url = remote.script("/old", Reply())
    ended = client.wait(client.start("old", {"url": url, "xs": [1]}, version=1).id, timeout_s=30)
    assert ended.output == [2, False, 7, None, "$import: ./price.ts"]

    listing = validate()
    assert listing.exit_code == 1
    assert listing.stdout.count('process "old", version 1: would be refused: ') == 8
    assert 'version 1: runs differently: task "post", action.url: ' in listing.stdout
    assert 'ruleset "risk", version 1: would be refused: ' in listing.stdout
    versions = loads(validate("--json").stdout)["versions"]
    assert [(one["kind"], one["name"], one["version"]) for one in versions] == [
        ("process", "old", 1),
        ("ruleset", "risk", 1),
    ]


@pytest.mark.parametrize("arguments", [[], ["--stored", "-"]])
def test_validate_takes_files_or_stored(arguments):
    assert CliRunner().invoke(main, ["validate", *arguments]).exit_code == 2
