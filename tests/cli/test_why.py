"""`stepwell why` and `Client.why`, on the real stack."""

import uuid
from datetime import timedelta

import pytest

import stepwell
from stepwell_schema.values import loads
from tests.support.remote import Reply
from tests.support.waiting import wait_until


@pytest.fixture
def client(running_stack, cli, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    with stepwell.Client(running_stack.url) as client:
        yield client


def test_why_follows_an_instance_to_its_end(client, cli):
    name = f"why_{uuid.uuid4().hex}"
    tasks = [
        {"id": "rest", "action": {"type": "delay", "for": "1d"}, "switch": "next"},
        {"id": "review", "action": {"type": "external"}, "switch": "end"},
    ]
    client.apply_definitions([{"name": name, "tasks": tasks}])
    id = client.start(name).id
    client.signal(id, "review")
    wait_until(lambda: client.why(id).waits[0].reason == "delay")

    explanation = client.why(id)
    (wait,) = explanation.waits
    assert wait.until - wait.since > timedelta(hours=23)
    assert explanation.unread_signals == (
        stepwell.UnreadSignals(instance=id, task="review", count=1),
    )
    assert loads(cli("why", id, "--json").stdout) == explanation.raw
    printed = cli("why", id).stdout
    assert f"delay: 1 instance of {name} at task rest" in printed
    assert f"{wait.until:%Y-%m-%dT%H:%M:%SZ}" in printed
    assert printed.splitlines()[-1].split() == [id, "review", "1"]

    client.cancel(id)
    assert cli("why", id).stdout.startswith("It is cancelled, and waits for nothing.\n")


@pytest.mark.parametrize("id", ["nonsense", str(uuid.UUID(int=1))])
def test_why_refuses_an_unknown_instance(client, cli, id):
    assert "there is no instance" in cli("why", id, status=1).stderr


def test_names_stay_text(cli, remote):
    odd = "a\x1b[2J\nb"
    wait = dict.fromkeys(["process", "task", "instance", "detail"], odd)
    wait |= {"reason": "queued", "count": 2, "since": "2027-01-04T09:00:00Z"}
    unread = {"instance": odd, "task": odd, "count": 1}
    reply = Reply(json={"status": "running", "waits": [wait], "unread_signals": [unread]})
    url = remote.script("/api/instances/x/why", reply).removesuffix("/api/instances/x/why")
    printed = cli("why", "x", "--url", url, color=True).stdout
    assert printed.count(r"a\x1b[2J\nb") == 6
