"""Webhooks and schedules from files, and the commands and pages that show them."""

import re
from pathlib import Path

import pytest

from stepwell_schema.values import loads
from tests.support.console import NASTY, Visit
from tests.support.guides import run_shell_blocks
from tests.support.waiting import wait_until

PAGE = Path(__file__).parents[2] / "docs/events.md"
FILE = """\
kind: webhook
name: orders
verify: {scheme: token, header: X-Token, secret: sesame}
start: {process: p, input: "$: body.n", idempotency_key: "$: body.id"}
---
kind: schedule
name: hourly
process: p
every: 1h
input: 1
---
name: p
input_schema: {type: integer}
tasks: [{id: t, switch: end}]
"""


@pytest.fixture
def served(cli, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    cli("apply", "-", input=FILE)
    with Visit(running_stack.url) as visit:
        yield visit


def test_one_file_may_hold_every_kind(cli):
    checked = cli("validate", "-", input=FILE).stdout
    assert checked == "1 definition, 1 webhook, 1 schedule checked, no problems.\n"
    assert "flowchart" in cli("graph", "-", input=FILE).stdout


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("kind: webhook", "kind: webhok", ':1: kind: "webhok" is not a kind of document; did you'),
        ("kind: webhook\n", "", ":1: add `kind: webhook`"),
        ("kind: schedule\n", "", ":6: add `kind: schedule`"),
        ("body.n", "bdy.n", ":4: start.input: reads `bdy`"),
        ("every: 1h", "every: soon", ":9: every: "),
        (
            "every: 1h",
            "every: 1h\ncatchup: 2",
            ':10: catchup: unknown field; did you mean "catch_up"',
        ),
        ("input: 1", "input: one", ":10: input: does not fit"),
        ("input: 1", "input: 1\npaused: later", ":11: paused: must be a boolean"),
        ("---\nname: p", "---\n" + FILE.split("---\n")[0] + "---\nname: p", "is given twice"),
    ],
)
def test_a_fault_is_traced_to_its_line_before_anything_is_sent(cli, monkeypatch, old, new, fault):
    Path("all.yaml").write_text(FILE.replace(old, new))
    assert fault in cli("validate", "all.yaml", status=1).stdout
    monkeypatch.setenv("STEPWELL_URL", "http://stepwell.invalid")
    monkeypatch.setattr(
        "stepwell_client.transport.Transport._send", lambda *_, **__: pytest.fail("sent")
    )
    assert fault in cli("apply", "all.yaml", status=1).stderr


def test_deliveries_and_refusals_are_shown(cli, served):
    body = {"id": NASTY, "n": 2}
    started = served.post("/api/hooks/orders", json=body, headers={"X-Token": "sesame"}).json()
    for _ in range(3):
        assert served.post("/api/hooks/orders", json=body).status_code == 401

    def listed():
        return cli("webhooks", "deliveries", "orders").stdout

    wait_until(lambda: re.search(r"unverified +3 +the header X-Token is missing", listed()))
    assert started["instance_id"] in listed()
    page = served.page("/console/webhooks/orders")
    assert "unverified × 3" in page and started["instance_id"] in page
    assert "<script>alert" not in page and "sesame" not in page


def test_what_get_prints_can_be_applied_again(cli, served):
    assert re.search(r"orders +token +starts p", cli("webhooks", "list").stdout)
    assert "/api/hooks/orders" in cli("webhooks", "get", "orders").stdout
    printed = cli("webhooks", "get", "orders", "--json").stdout
    assert cli("apply", "-", input=printed).stdout == 'Put the webhook "orders".\n'
    sent = served.post("/api/hooks/orders", json={"id": 1, "n": 2}, headers={"X-Token": "sesame"})
    assert sent.status_code == 200

    cli("webhooks", "delete", "orders")
    assert "real value" in cli("apply", "-", input=printed, status=1).stderr


def test_a_schedule_is_paused_run_and_resumed(cli, served):
    def shown(*command):
        return loads(cli("schedules", *command, "--json").stdout)

    due = shown("get", "hourly")["next_at"]
    assert shown("pause", "hourly")["paused"] is True
    started = cli("schedules", "run", "hourly").stdout.strip()
    cli("apply", "-", input=FILE)
    assert shown("get", "hourly").items() >= {"paused": True, "last_instance": started}.items()
    assert shown("resume", "hourly")["next_at"] == due
    assert (
        shown("put", "b", "p", "--every", "1h", "--input", "1", "--catch-up", "3")["catch_up"] == 3
    )

    def press(button):
        return served.submit(f"/console/schedules/hourly/{button}", form="/console/schedules")

    assert "Resume: hourly" in press("pause").text
    assert press("run").url.endswith(shown("get", "hourly")["last_instance"])
    assert "Pause: hourly" in press("resume").text


def test_the_manual_prints_what_it_shows(running_stack, tmp_path):
    page = PAGE.read_text(encoding="utf-8").partition("## Webhooks\n")[2]
    printed = run_shell_blocks(page, url=running_stack.url, folder=tmp_path)
    assert re.search(r"replayed +1 +order:A-7.*\n.* started +1 +order:A-7", printed)
