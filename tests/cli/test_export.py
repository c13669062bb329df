"""`stepwell export`, its route and its download, on the real stack."""

import io
import uuid
import zipfile
from pathlib import Path

import pytest

import stepwell
from stepwell.documents.files import read_documents
from stepwell.testing import InvalidTest, export_test, load_tests
from tests.support.console import Visit
from tests.support.remote import Reply
from tests.support.waiting import wait_until

PIN, TOKEN = "90817263", "token-from-the-bank"


@pytest.fixture
def client(running_stack, cli, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    with stepwell.Client(running_stack.url) as client:
        yield client


@pytest.fixture
def start(client, remote):
    """Apply definitions in which BANK stands for the remote, and start the first."""

    def start(text, input=None):
        text = text.replace("BANK", remote.url("")).replace("NAME", f"p{uuid.uuid4().hex[:8]}")
        definitions = [one.value for one in read_documents(text, source="a.yaml")]
        client.apply_definitions(definitions)
        return client.start(definitions[0]["name"], input).id

    return start


def exported(client, cli, id, *options, status=0):
    """Return the output of the command, and the test that it wrote."""
    client.wait(id, timeout_s=30)
    result = cli("export", id, "--dir", "out", *options, status=status)
    (file,) = Path("out").glob("*.test.yaml")
    (document,) = read_documents(file.read_text(), source=file.name)
    return result, document.value["tests"][0]


SAGA = """
name: NAME
input_schema:
  required: [pin, items]
  properties:
    pin: {type: string, pattern: "^[0-9]{8}$", secret: true}
    note: {type: string}
    items: {type: array, items: {type: string}}
tasks:
  - id: open
    action:
      type: fetch
      url: BANK/open
      body: {pin: "$: input.pin"}
      result_schema: {required: [token], properties: {token: {type: string, secret: true}}}
    on_error: [{code: [http.503], retry: {attempts: 1, delay: 1ms}}]
    undo: {action: {type: fetch, url: BANK/close, body: {token: "$: self.result.token"}}}
    switch: next
  - id: pack
    action: {type: child_list, name: NAME-item, over: "$: input.items", concurrency: 1}
    switch: end
---
name: NAME-item
input_schema: {type: string}
tasks:
  - {id: ship, action: {type: fetch, url: "BANK/ship/${ input }"}, switch: end}
"""


def test_a_failed_saga_becomes_a_test_that_passes_and_holds_no_secret(client, cli, start, remote):
    remote.script("/open", Reply(status=503, body=f"bad {PIN}"), Reply(json={"token": TOKEN}))
    remote.script("/close")
    remote.script("/ship/a")
    id = start(SAGA, {"pin": PIN, "note": f"my pin is {PIN}", "items": ["a", "b"]})
    result, test = exported(client, cli, id)

    assert result.stdout.endswith("The test passes.\n")
    assert [one.get("status", 200) for one in test["outcomes"]["open"]] == [503, 200]
    assert [(one["instance"], one.get("status")) for one in test["outcomes"]["ship"]] == [
        (0, None),
        (1, 404),
    ]
    assert test["expect"]["requests"]["open.undo"] == {"count": 1, "body": {"token": "stand-in"}}
    wanted = {"status": "failed", "error_code": "http.404", "undone": ["open"]}
    assert test["expect"].items() >= wanted.items()
    assert "instances" not in test
    everything = "".join(file.read_text() for file in Path("out").iterdir())
    assert PIN not in everything
    assert TOKEN not in everything
    assert "1 passed, 0 failed" in cli("test", "out").stdout

    # It is a regression test: it notices a change of the definition, which is then kept.
    (parent,) = Path("out").glob("p????????.v1.yaml")
    edited = parent.read_text().replace("http.503", "http.502")
    parent.write_text(edited)
    cli("test", "out", status=1)
    assert "is there already" in cli("export", id, "--dir", "out", status=1).stderr
    assert parent.read_text() == edited
    exported(client, cli, id, "--overwrite")


PEOPLE = """
name: ../NAME $(x)
tasks:
  - id: paid
    action: {type: external, event: {name: [a.paid, b.paid], key: NAME}}
    output: "$: self.event"
    switch: next
  - {id: early, action: {type: external, result_schema: {type: integer}}, switch: next}
  - id: book
    action: {type: fetch, url: BANK/book, result_schema: {type: string}}
    switch: next
  - id: rate
    action:
      {type: rules, name: rating, input: {data: {n: "$: outputs.early"}}, result_schema: {}}
    switch: end
output: ["$: outputs.paid", "$: outputs.book", "$: outputs.rate", "$: instance.id"]
"""
DOUBLE = {"name": "map", "input": {"mappings": [{"path": "data.m", "logic": {"var": "data.n"}}]}}


def test_events_signals_repairs_and_rules_are_replayed(client, cli, start, running_stack):
    tasks = [{"id": "t", "name": "t", "function": DOUBLE}]
    client.put_ruleset("rating", [{"id": "r", "name": "r", "tasks": tasks}])
    id = start(PEOPLE)
    (wait,) = wait_until(lambda: [one for one in client.why(id).waits if one.reason == "event"])
    assert "is running; export it when" in cli("export", id, status=1).stderr
    client.signal(id, "early", 21)
    client.pause(id)
    assert client.export(id).passes
    client.resume(id)
    client.send_event("b.paid", client.get_instance(id).process[3:12], {})
    assert client.wait(id, timeout_s=30).error_code == "http.404"
    client.retry(id)
    assert client.wait(id, timeout_s=30).error_code == "http.404"
    client.supply(id, "book", "booked", reason="seen in the ledger")

    _, test = exported(client, cli, id)
    assert test["expect"]["output"] == ["b.paid", "booked", {"n": 21, "m": 21}, id]
    assert [one["do"] for one in test["commands"]] == [
        "pause",
        "resume",
        "signal",
        "retry",
        "supply",
    ]
    assert wait.task in test["outcomes"]
    assert "rate" not in test["outcomes"]
    assert [one.name for one in Path().iterdir()] == ["out"]
    assert export_test(client, id, "again").run().status == "completed"

    with Visit(running_stack.url) as visit:
        assert f"/console/instances/{id}/export" in visit.page(f"/console/instances/{id}")
        download = visit.get(f"/console/instances/{id}/export")
    assert download.headers["content-disposition"].endswith(f"{id}.zip")
    zipfile.ZipFile(io.BytesIO(download.content)).extractall("zip")
    assert [case.run().status for case in load_tests("zip")] == ["completed"]


HEADERS = """
name: NAME
tasks:
  - id: ask
    action: {type: fetch, url: BANK/ask}
    output: {kind: "$: self.headers['x-kind']"}
    switch: [{case: "self.headers['x-ok'] == 'yes'", goto: $done}, {goto: end}]
  - {id: done, switch: end}
output: "$: outputs.ask"
"""


def test_what_only_an_output_kept_is_taken_from_there(client, cli, start, remote):
    remote.script("/ask", Reply(headers={"x-kind": "gold"}))
    _, test = exported(client, cli, start(HEADERS))
    assert test["expect"]["output"] == {"kind": "gold"}


def test_what_was_not_recorded_is_named(client, cli, start, remote):
    remote.script("/ask", Reply(json=1, headers={"x-ok": "yes"}))
    id = start(HEADERS)
    result, _ = exported(client, cli, id, status=1)
    assert 'Not recorded: task "ask" of' in result.stderr
    assert "the headers of its response" in result.stderr
    with pytest.raises(InvalidTest, match=r"not recorded: .* headers"):
        export_test(client, id, "out")


def test_validate_and_apply_print_a_warning_and_go_on(client, cli):
    task = "{id: pay, action: {type: external}, only_once: true, switch: end}"
    Path("a.yaml").write_text(f"name: warned\ntasks:\n  - {task}")
    warning = 'a.yaml:3: warning: task "pay": it is only_once, and no rule takes external.lost'
    assert cli("validate", "a.yaml").stdout.startswith(warning)
    assert cli("apply", "a.yaml").stderr.startswith(warning)


def test_a_body_that_the_log_cut_is_named(client, cli, start, remote):
    remote.script("/ask", Reply(json="x" * 70_000))
    action = "{type: fetch, url: BANK/ask, result_schema: {type: string}}"
    task = f'{{id: ask, action: {action}, output: "$: len(self.result)", switch: end}}'
    id = start(f'name: NAME\ntasks: [{task}]\noutput: "$: outputs.ask"')
    assert "which was cut in the log" in exported(client, cli, id, status=1)[0].stderr
