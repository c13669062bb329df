"""`upgrade`, `retry --to` and `diff`, and the client under them, on the real stack."""

from pathlib import Path

import pytest

import stepwell
from stepwell.cli import bulk, moving
from stepwell_schema.values import loads
from tests.cli.test_lifecycle import client, summary  # noqa: F401
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.upgrading import ask, process
from tests.support.waiting import wait_until

ANY_INPUT, NEEDS_A = "input_schema: {}", "input_schema: {required: [a]}"
IN_FLIGHT = {"instance": "i", "task": "t", "message": "in flight", "code": "in_flight"}
BUSY = Reply(status=409, json={"error": "busy", "code": "conflict", "problems": [IN_FLIGHT]})
MOVED = Reply(json={"upgraded": True, "problems": [], "version": 2, "instances": 1})


@pytest.fixture
def api(client):  # noqa: F811
    return client


def apply(api, *texts):
    api.apply_definitions([*map(document, texts)])


def waiting(api, name, *inputs):
    apply(api, process(ask(), name=name, more=ANY_INPUT))
    ids = [api.start(name, input).id for input in inputs]
    wait_until(lambda: len(list(api.list_tasks(process=name))) == len(ids))
    return ids


@pytest.mark.parametrize(("trees", "end"), [(1, "the instance lacks"), (3, "they lack")])
def test_a_verdict_speaks_of_one_instance_or_of_many(capsys, trees, end):
    reason = 'at "pay", version 4 reads outputs.fee, which '
    moving.print_verdict(7, trees, {f"{reason}the instance lacks": trees})
    assert capsys.readouterr().out == f"7 can move. {trees} cannot: {reason}{end}.\n"


def test_a_dry_run_groups_the_reasons_and_an_upgrade_moves_those_that_can(cli, api):
    ids = waiting(api, "moved", {"a": 1}, {}, {}, {"a": 1})
    api.cancel(ids[3])
    apply(api, process(ask("review"), name="moved", more=NEEDS_A))
    command = ["upgrade", "--process", "moved", "--to", "2", "--task", "ask=review"]
    verdict = '2 cannot: at "ask", version 2 does not accept the input: a: is required.\n'
    assert cli(*command, "--dry-run", status=1).stdout == f"1 can move. {verdict}"
    assert "add --yes" in cli(*command, status=1).stderr

    printed = cli(*command, "--yes", "--json", status=1).stdout
    assert summary(printed) == {"done": ids[:1], "refused": ids[1:3]}
    assert [api.get_instance(id).version for id in ids] == [2, 1, 1, 1]
    printed = cli("upgrade", ids[0], ids[3], "--channel", "latest", "--json").stdout
    assert summary(printed) == {"nothing_to_do": [ids[0], ids[3]]}

    with pytest.raises(stepwell.CannotUpgrade) as refusal:
        api.upgrade(ids[1], version=2)
    assert refusal.value.problems == api.upgrade(ids[1], version=2, dry_run=True).problems
    assert {problem.instance for problem in refusal.value.problems} == {ids[1]}


def test_a_version_of_a_child_is_never_taken_for_one_of_its_root(cli, api):
    spawn = "{id: kid, action: {type: child, name: inner}, switch: end}"
    apply(api, process(ask(), name="inner"), process(spawn, name="outer"))
    root = api.start("outer").id
    wait_until(lambda: list(api.list_tasks(process="inner")))
    apply(api, process(ask(), name="inner", more="output: 2"), process(spawn, name="outer"))
    result = cli("upgrade", "--process", "inner", "--to", "2", "--yes")
    assert "Passed over 1 instance with a parent" in result.stderr
    assert api.get_instance(root).version == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["upgrade", "id"], "either --to or --channel"),
        (["upgrade", "id", "--to", "2", "--channel", "x"], "either --to or --channel"),
        (["retry", "id", "--task", "a=b"], "either --to or --channel"),
        (["retry", "id", "--to", "latest"], "such as latest, use --channel"),
        (["upgrade", "id", "--to", "0"], "not in the range"),
        (["upgrade", "--label", "a:b", "--to", "2"], "give --process"),
        (["upgrade", "id", "--to", "2", "--task", "a"], "is not OLD=NEW"),
        (["upgrade", "id", "--to", "2", "--task", "a=b", "--task", "a=c"], "two new ids"),
    ],
)
def test_wrong_usage_is_refused_before_any_request(cli, remote, arguments, words):
    assert words in cli(*arguments, "--url", remote.url(), status=2).stderr


def test_a_tree_is_tried_again_while_its_action_is_in_flight(cli, remote, monkeypatch):
    remote.script("/api/instances/i/upgrade", BUSY, BUSY, MOVED)
    assert cli("upgrade", "i", "--to", "2", "--url", remote.url()).stdout == "Upgraded: 1 tree\n"
    monkeypatch.setattr(bulk, "PATIENCE_S", 0)
    remote.script("/api/instances/j/upgrade", BUSY)
    printed = cli("upgrade", "j", "--to", "2", "--url", remote.url(), status=1).stdout
    assert printed == "Refused: 1 tree\n  j: busy\n"


def test_a_retry_tells_of_the_mended_version_and_moves_to_it_when_asked(cli, api):
    apply(api, process("{id: a, output: '$: 1 / (now - now)', switch: end}", name="mended"))
    id = api.wait(api.start("mended").id, timeout_s=60).id
    apply(api, process("{id: a, switch: end}", name="mended"))
    assert "the newer version 2 is not used; --to" in cli("retry", id).stdout
    assert api.wait(id, timeout_s=60).status == "failed"
    assert cli("retry", "--process", "mended", "--to", "2", "--yes").stdout == "Retried: 1 tree\n"
    assert api.wait(id, timeout_s=60).status == "completed"


def test_diff_shows_the_changes_by_task_and_who_could_follow(cli, api):
    waiting(api, "compared", {"a": 1}, {})
    tasks = "{id: first, switch: next}", ask(more="timeout: 1h")
    Path("new.yaml").write_text(process(*tasks, name="compared", more=NEEDS_A))
    assert cli("diff", "new.yaml").stdout.splitlines() == [
        "compared: differs from version 1",
        '  + input_schema.required: ["a"]',
        '  + task "first"',
        '  ~ task "ask"',
        '      + timeout: "1h"',
        "  Live instances: 2 on version 1.",
        '  1 can move. 1 cannot: at "ask", version 2 does not accept the input: a: is required.',
    ]
    assert api.get_definition("compared").version == 1

    Path("new.yaml").write_text(process(ask("review"), name="compared", more=ANY_INPUT))
    [report] = loads(cli("diff", "new.yaml", "--task", "ask=review", "--json").stdout)
    assert report["changes"] == [
        {"task": "review", "kind": "changed", "path": "id", "old": "ask", "new": "review"}
    ]
    assert report["upgrade"]["can_move"] == 2


def test_diff_knows_a_new_a_same_a_reordered_and_a_faulty_definition(cli, api):
    def version(*ids, rules="{code: [external.timeout], goto: end}"):
        tasks = [ask(id, more=f"timeout: 1h, on_error: [{rules}]") for id in ids]
        Path("p.yaml").write_text(
            process(*tasks, name="plain").replace("switch: end", "switch: next", 1)
        )

    version("a", "b")
    assert cli("diff", "p.yaml").stdout == 'plain: new on channel "latest"\n'
    cli("apply", "p.yaml")
    assert cli("diff", "p.yaml").stdout == "plain: the same as version 1\n  No live instances.\n"
    version("b", "a")
    assert '~ order of tasks: ["a","b"] -> ["b","a"]' in cli("diff", "p.yaml").stdout
    version("a", "a")
    assert "p.yaml:1" in cli("diff", "p.yaml", status=1).stderr
