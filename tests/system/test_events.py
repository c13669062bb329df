"""Events through the client, the command line and the console, on the real stack."""

from datetime import timedelta

import pytest

import stepwell
from tests.cli.conftest import cli  # noqa: F401
from tests.support.console import NASTY, Visit
from tests.support.forms import form_with
from tests.support.machine import document
from tests.support.waiting import wait_until

WAITS = """
input_schema: {type: string}
tasks:
  - id: paid
    action: {type: external, event: {name: [ok, bad], key: "$: input"}}
    output: ["$: self.event", "$: self.result"]
    switch: end
output: "$: outputs.paid"
"""


@pytest.fixture
def client(running_stack):
    with stepwell.Client(running_stack.url) as client:
        client.apply_definitions([document(WAITS)])
        yield client


@pytest.fixture
def command(running_stack, cli):  # noqa: F811
    return lambda *words, **options: cli("--url", running_stack.url, *words, **options).output


def waiting(client, key):
    id = client.start("p", key).id
    wait_until(lambda: client.why(id).waits[0].reason == "event")
    return id


def test_the_client_sends_and_lists(client):
    assert client.send_event("bad", 41, {"fee": 3}, id=1, ttl_ms=60_000).buffered
    assert client.send_event("bad", 41, id="1").replayed
    [event] = client.list_events(key=41)
    assert (event.name, event.key, event.id) == ("bad", "41", "1")
    assert event.expires_at - event.created_at == timedelta(minutes=1)
    assert client.wait(client.start("p", "41").id).output == ["bad", {"fee": 3}]

    id = waiting(client, "41")
    [wait] = client.why(id).waits
    assert (wait.event_names, wait.event_key) == (("ok", "bad"), "41")
    assert client.send_event("ok", "41").instance_id == id
    with pytest.raises(stepwell.Invalid, match="key: must be a string or an integer"):
        client.send_event("ok", ["41"])


def test_the_command_line_sends_lists_signals_and_supplies(client, command):
    sent, signalled, supplied = (waiting(client, key) for key in "abc")
    send = ("events", "send", "bad", "a", "--data", "1", "--id", "e")
    assert command(*send) == f"Delivered to {sent}.\n"
    assert command(*send).startswith(f"Already delivered to {sent}")
    command("signal", signalled, "paid", "--event", "bad", "--result", "1")
    command("supply", supplied, "paid", "--event", "bad", "--result", "1", "--reason", "seen")
    assert [client.wait(id).output for id in (sent, signalled, supplied)] == [["bad", 1]] * 3

    assert command("events", "send", "ok", "d", "--ttl", "1d 2h").startswith("Kept")
    assert command("events", "list", "--key", "d").splitlines()[1].split()[:2] == ["ok", "d"]
    [event] = client.list_events(key="d")
    assert event.expires_at - event.created_at == timedelta(hours=26)
    assert "--ttl" in command("events", "send", "ok", "d", "--ttl", "soon", status=2)


def test_the_console_shows_unread_events_and_waits_as_text(client, running_stack):
    client.send_event(NASTY, NASTY, "private", id=NASTY)
    id = waiting(client, NASTY)
    with Visit(running_stack.url) as visit:
        listing = visit.page("/console/events", name=NASTY)
        instance = visit.page(f"/console/instances/{id}")
        assert "No such event" in visit.page("/console/events", key="none")
    assert listing.count("<bdi>&lt;script&gt;") == 3
    assert "private" not in listing
    assert "Waits for an event" in instance
    assert "Open the task" not in instance
    assert "<script>alert" not in listing + instance


def test_a_supply_in_the_console_asks_which_event_it_was(client, running_stack):
    id = waiting(client, "by-hand")
    with Visit(running_stack.url) as visit:
        form = form_with(visit.page(f"/console/instances/{id}/supply"), "outcome", "result")
        typed = {"result": "5", "why-result": "they rang"}
        assert form.send(visit, typed).status_code == 400
        assert form.send(visit, typed | {"event": "1"}).ok
    assert client.wait(id).output == ["bad", 5]


def test_workers_count_the_events_that_expire(client, running_stack):
    client.send_event("ok", "brief", ttl_ms=1)
    with Visit(running_stack.url) as visit:
        wait_until(lambda: "stepwell_events_expired_total 1.0" in visit.page("/api/metrics"))
