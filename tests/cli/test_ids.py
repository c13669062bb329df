"""Short ids, and ids from standard input."""

import uuid
from datetime import UTC, datetime

import pytest

import stepwell
from stepwell_schema.values import loads
from tests.support.api import Api
from tests.support.remote import Reply
from tests.support.waiting import wait_until

ASK = {"id": "ask", "action": {"type": "external"}, "switch": "end"}
# Every command that takes an instance's id, and its exit status for one that waits at `ask`.
TAKERS = [
    (0, "get", "ID"),
    (0, "logs", "ID"),
    (0, "why", "ID"),
    (1, "export", "ID"),
    (0, "instances", "--parent", "ID"),
    (0, "upgrade", "ID", "--to", "1"),
    (0, "upgrade", "ID", "--to", "1", "--dry-run"),
    (0, "retry", "ID"),
    (1, "abandon", "ID"),
    (0, "pause", "ID"),
    (0, "resume", "ID"),
    (1, "supply", "ID", "other", "--reason", "why"),
    (0, "signal", "ID", "ask"),
    (0, "cancel", "ID"),
]


@pytest.fixture
def client(running_stack, cli, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    with stepwell.Client(running_stack.url) as client:
        yield client


@pytest.fixture
def name(client):
    name = f"asks-{uuid.uuid4().hex[:6]}"
    client.apply_definitions([{"name": name, "tasks": [ASK]}])
    return name


def start(client, name):
    id = client.start(name).id
    wait_until(lambda: client.get_instance(id).wait_state)
    return id


def with_id(arguments, id):
    return [id if one == "ID" else one for one in arguments]


def test_every_command_takes_a_short_id(cli, client, name):
    id = start(client, name)
    for status, *arguments in TAKERS:
        result = cli(*with_id(arguments, id[-8:].upper()), status=status)
        assert result.stderr.startswith(f"{id[-8:]} is {id}  {name}, "), arguments
        assert "there is no instance" not in result.output
    for given in (f"…{id[-8:]}", id[-17:]):
        assert loads(cli("get", given, "--json").stdout)["id"] == id


def test_no_command_acts_on_an_ambiguous_or_unknown_short_id(cli, client, name, running_stack):
    id, other = start(client, name), start(client, name)
    twin, api = f"00000000-0000-0000-0000-0000{id[-8:]}", Api(running_stack)
    now = datetime.now(UTC)
    api.insert_instance(id=twin, root_id=twin, process=name, created_at=now, updated_at=now)
    api.insert("payloads", instance_id=twin, slot="input", position=0, value="null")
    for _, *arguments in TAKERS:
        result = cli(*with_id(arguments, id[-8:]), status=1)
        assert result.stdout == ""
        assert "is ambiguous" in result.stderr
        assert f"{id}  {name}, running" in result.stderr
        assert f"{twin}  {name}, completed" in result.stderr
    assert "Nothing was changed" in cli("cancel", other, id[-8:], status=1).stderr
    for wrong in (id[:8], other[-6:]):
        assert "the last 8 characters" in cli("cancel", other, wrong, status=1).stderr
    assert [client.get_instance(one).wait_state for one in (id, other)] == ["external"] * 2


@pytest.mark.parametrize("refusal", ["this server cannot look up", 'the "read" permission'])
def test_a_server_that_does_not_look_it_up_is_not_guessed_at(cli, client, name, remote, refusal):
    listed = [client.get_instance(start(client, name)).raw]
    reply = Reply(json={"items": listed, "page": {}})
    if "read" in refusal:
        reply = Reply(status=403, json={"error": "no", "code": "forbidden"})
    remote.script("/api/instances", reply)
    assert refusal in cli("cancel", "abcd1234", "--url", remote.url(), status=1).stderr


def test_ids_are_piped_from_a_list_to_a_command(cli, client, name):
    ids = [start(client, name) for _ in range(3)]
    listed = cli("instances", "list", "--process", name, "--ids").stdout
    assert listed.splitlines() == ids[::-1]
    assert "Paused: 3 trees" in cli("pause", "-", input=listed).stdout
    untidy = f'\ufeff{ids[0]}\r\n\r\n  "{ids[1]}" {ids[0][-8:]}\t\r\n\ufeff{ids[2]}'.encode()
    done = loads(cli("cancel", "-", "--json", input=untidy).stdout)["done"]
    assert [one["id"] for one in done] == ids
    assert ids[0] in cli("get", "-", input=f"{ids[0]}\r\n").stdout


def test_standard_input_that_is_not_ids_changes_nothing(cli, client, name):
    id = start(client, name)
    table = cli("instances", "--process", name).stdout
    assert "<stdin>:1: 'ID' is not" in cli("cancel", "-", input=table, status=2).stderr
    assert "<stdin>:2" in cli("cancel", "-", input=f"{id}\nError: down", status=2).stderr
    assert "not UTF-8" in cli("cancel", "-", input=id.encode("utf-16"), status=1).stderr
    for command in (["cancel"], ["upgrade", "--to=1", "--dry-run"], ["supply", "--reason=r"]):
        task = ["ask"] if "supply" in command else []
        assert loads(cli(*command, "-", *task, "--json", input="\n").stdout)["done"] == []
    assert "has 0" in cli("get", "-", input="", status=2).stderr
    assert "has 2" in cli("get", "-", input=f"{id} {id}", status=2).stderr
    assert "not both" in cli("signal", "-", "ask", "--result", "-", input=id, status=2).stderr
    assert "not both" in cli("cancel", "-", "--process", name, input=id, status=2).stderr
    assert "is empty" in cli("instances", "--ids", "--process", "", status=2).stderr
    assert client.get_instance(id).wait_state == "external"
