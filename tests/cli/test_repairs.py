"""`supply`, `abandon` and `cancel --no-undo`, and what the other commands show of undos."""

import shlex
from pathlib import Path

import pytest

import stepwell
from tests.support.saga_stack import LOST, OK, Sagas

WAIT = {"id": "wait", "action": {"type": "external"}}


@pytest.fixture
def sagas(running_stack, cli, monkeypatch, remote):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    with stepwell.Client(running_stack.url) as client:
        yield Sagas(client, remote)


def failed(sagas, process, count=1):
    return [sagas.ended(sagas.client.start(process).id).id for _ in range(count)]


def rows(printed):
    return [" ".join(line.split()) for line in printed.splitlines()]


def test_a_held_instance_is_shown_and_mended_with_the_command_that_why_gives(cli, sagas):
    process = sagas.define(sagas.call("a"), sagas.call("it's", LOST, only_once=True, undo=None))
    [id] = failed(sagas, process)
    shown = rows(cli("get", id).stdout)
    assert "Undos 1 pending, 0 done" in shown
    assert any(row.startswith('Held task "it\'s" of instance') for row in shown)
    listed = rows(cli("instances", "--process", process, "--needs-attention").stdout)
    assert listed[1].endswith("http.disconnected held")

    lines = [row for row in rows(cli("why", id).stdout) if row.startswith("stepwell ")]
    assert lines[1:] == [f"stepwell retry {id} --force", f"stepwell abandon {id}"]
    arguments = shlex.split(lines[0].replace("JSON", "@result.yaml").replace("TEXT", "Confirmed"))
    Path("result.yaml").write_text("paid: true")
    assert cli(*arguments[1:]).stdout == "Supplied: 1 instance\n"
    assert sagas.ended(id).status == "completed"
    assert "reason=Confirmed" in cli("logs", id).stdout


def test_set_is_typed_by_the_schema_of_the_call(cli, sagas):
    pay = sagas.call("pay", LOST, only_once=True, output="$: self.result")
    fields = {"charge": {"type": "string"}, "cents": {"type": "integer"}}
    pay["action"]["result_schema"] = {"properties": fields}
    [id] = failed(sagas, sagas.define(sagas.call("a"), pay))
    command = "supply", id, "pay", "--reason", "On the statement", "--set", "charge=42", "--set"
    assert "a whole number" in cli(*command, "cents=many", status=2).stderr
    cli(*command, "cents=42")
    assert sagas.ended(id).outputs["pay"] == {"charge": "42", "cents": 42}


def test_filters_supply_each_instance_that_is_at_the_task(cli, sagas):
    child = sagas.define(sagas.call("a"), sagas.call("pay", OK, LOST, only_once=True))
    action = {"type": "child_list", "name": child, "over": [1, 2, 3], "join": "settled"}
    sagas.ended(sagas.start({"id": "kids", "action": action}))
    command = "supply", "pay", "--process", child, "--error", "declined", "--reason", "No funds"
    assert "add --yes" in cli(*command, status=1).stderr
    assert cli(*command, "--yes").stdout == "Supplied: 2 instances\n"
    ended = [sagas.ended(one.id) for one in sagas.client.list_instances(process=child)]
    assert [one.error for one in ended if one.error] == ['task "pay": declined: No funds'] * 2
    assert sagas.calls("una") == ["una", "una"]

    # Each is set apart, so the filter leads to it and not to the completed root.
    printed = cli("abandon", "--process", child, "--needs-attention", "--yes").stdout
    assert printed == "Abandoned: 2 trees\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["pay", "--reason", "r"], "Give an id and a task"),
        (["id", "pay"], "Missing option '--reason'"),
        (["id", "pay", "--reason", "r", "--process", "p"], "ids or filters, not both"),
        (["id", "pay", "--reason", "r", "--result", "1", "--error", "no"], "not both"),
        (["id", "pay", "--reason", "r", "--set", "a=1", "--error", "no"], "not both"),
        (["id", "pay", "--reason", "r", "--message", "m"], "add --error CODE"),
        (["id", "pay", "--reason", "r", "--result", "{"], "--result"),
    ],
)
def test_supply_refuses_wrong_usage_before_it_sends(cli, remote, arguments, said):
    assert said in cli("supply", *arguments, "--url", remote.url(), status=2).stderr


def test_abandon_undoes_unless_told_not_to_and_may_be_repeated(cli, sagas):
    undone, kept = failed(sagas, sagas.held_charge(), 2)
    assert cli("abandon", undone).stdout == f"Abandoned: 1 tree\n  {undone}: undoing\n"
    assert cli("abandon", kept, "--no-undo").stdout == "Abandoned: 1 tree\n"
    assert "Abandoned yes" in rows(cli("get", undone, "--wait", status=1).stdout)
    assert sagas.calls("unreserve") == ["unreserve"]
    assert cli("abandon", undone, kept).stdout.startswith("Nothing to do: 2 trees")
    assert "that is final" in cli("retry", kept, status=1).stdout


def test_an_external_undo_is_listed_and_resolved_unless_the_cancel_drops_it(cli, sagas):
    process = sagas.define({"id": "a", "undo": {"action": {"type": "external"}}}, WAIT)
    undone, kept = (sagas.offered(sagas.client.start(process).id, "wait").instance_id for _ in "12")
    assert cli("cancel", kept, "--no-undo").stdout == "Cancelled: 1 tree\n"
    assert cli("cancel", undone).stdout == f"Cancelled: 1 tree\n  {undone}: undoing\n"
    sagas.offered(undone, "a.undo")
    assert "To end as cancelled" in rows(cli("get", undone).stdout)
    assert "Undo a.undo is under way in 1 instance" in cli("why", undone).stdout
    assert cli("retry", undone).stdout.startswith("Nothing to do")

    _, listed = rows(cli("tasks", "--process", process, "--task", "a.undo").stdout)
    cli("resolve", listed.split()[0])
    assert sagas.ended(undone).status == "cancelled"
