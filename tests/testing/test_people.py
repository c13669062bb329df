"""Who may answer a task, and who did, in offline runs."""

import re

import pytest

from stepwell.testing import Failure, InvalidTest
from tests.support.schemas import DOCS

TWO = """
input_schema:
  type: object
  properties:
    first: {type: array, items: {type: string}}
    maker: {type: string}
tasks:
  - {id: rest, action: {type: delay, for: 1d}, switch: next}
  - id: first
    action: {type: external, assignee: "$: input.first", exclude: "$: input.maker"}
    timeout: 5d
    output: "$: self.actor"
    switch: next
  - id: second
    action: {type: external, assignee: finance, exclude: "$: outputs.first"}
    output: "$: self.actor"
    switch: end
output: ["$: outputs.first", "$: outputs.second"]
"""
GIVEN = {"first": ["u1", "finance"], "maker": "u9"}
SECOND = {"second": {"actor": "u2", "groups": ["finance"]}}


def send(at, actor, do="signal", task="first", **more):
    return {"at": at, "do": do, "task": task, "actor": actor, **more}


def test_two_people_answer_and_the_run_knows_who(load):
    run = load(TWO).run("p", GIVEN, outcomes={"first": {"actor": "u1"}} | SECOND)
    assert run.output == ["u1", "u2"]
    [asked] = run.requests["second"]
    assert (asked.assignee, asked.exclude) == (["finance"], ["u1"])


def test_with_no_actor_it_is_as_with_authentication_off(load):
    assert load(TWO).run("p", GIVEN, outcomes={"first": {}, "second": {}}).output == [None, None]


def test_nobody_approves_twice(load):
    twice = dict.fromkeys(["first", "second"], SECOND["second"] | {"admin": True})
    with pytest.raises(Failure, match="would refuse the answer of u2: its `exclude`"):
        load(TWO).run("p", GIVEN, outcomes=twice)


@pytest.mark.parametrize("nobody", [{}, {"first": []}, {"first": [""]}])
def test_an_assignee_that_names_nobody_leaves_the_task_to_admins(load, nobody):
    commands = [send("2d", "u1", refused="someone else"), send("3d", "u3", admin=True)]
    assert load(TWO).run("p", nobody, outcomes=SECOND, commands=commands).output[0] == "u3"


def test_an_early_signal_is_judged_as_far_as_it_can_be_and_again_at_its_task(load):
    commands = [
        send("1h", "u3", task="second", refused="someone else"),
        send("2h", "u3"),
        send("3h", "u9", groups="finance"),
        send("4h", "u1"),
    ]
    assert load(TWO).run("p", GIVEN, outcomes=SECOND, commands=commands).output == ["u1", "u2"]


@pytest.mark.parametrize("at", ["2d", "7d"], ids=["waiting", "failed"])
def test_a_supply_obeys_both_keys(load, at):
    commands = [
        send(at, "u3", "supply", refused="someone else"),
        send(at, "u9", "supply", admin=True, refused="exclude"),
        send(at, "u1", "supply"),
    ]
    assert load(TWO).run("p", GIVEN, outcomes=SECOND, commands=commands).output == ["u1", "u2"]


def test_if_the_assignee_cannot_be_computed_only_an_admin_who_is_not_excluded_supplies(load):
    given = GIVEN | {"first": ["u1"] * 101}
    assert "limit of 100 names" in load(TWO).run("p", given).error
    commands = [
        send("2d", "u1", "supply", refused=True),
        send("2d", "u9", "supply", admin=True, refused="exclude"),
        send("2d", "u3", "supply", admin=True),
    ]
    assert load(TWO).run("p", given, outcomes=SECOND, commands=commands).output[0] == "u3"


def test_to_exclude_a_link_excludes_whoever_may_have_held_it(load):
    processes = load(TWO.replace(', exclude: "$: input.maker"', ""))
    run = processes.run("p", {"first": ["u1"]}, outcomes={"first": {"actor": "link"}} | SECOND)
    assert (run.output, run.requests["second"][0].exclude) == (["link", "u2"], ["link", "u1"])
    with pytest.raises(Failure, match="it has an `exclude`"):
        load(TWO).run("p", GIVEN, outcomes={"first": {"actor": "link"}})


def test_an_event_has_an_actor(load):
    processes = load("""
        tasks:
          - {id: t, action: {type: external, event: {name: e, key: 1}}, output: "$: self.actor",
             switch: end}
        output: "$: outputs.t"
    """)
    event = {"at": "1h", "do": "event", "name": "e", "key": 1, "actor": "bank"}
    assert processes.run("p", commands=[event]).output == "bank"


def test_groups_need_an_actor(load):
    with pytest.raises(InvalidTest, match="needs an `actor`"):
        load(TWO).run("p", GIVEN, outcomes={"first": {"groups": ["finance"]}})


@pytest.mark.parametrize(("assignee", "status"), [("finance", 0), ("sales", 1)])
def test_a_test_file_checks_whom_the_manuals_example_asks(cli, tmp_path, assignee, status):
    page = (DOCS / "external-tasks.md").read_text()
    (tmp_path / "p.yaml").write_text(re.search(r"(?s)(name: large-payment.*?)```", page)[1])
    (tmp_path / "p.test.yaml").write_text(f"""
        definitions: [p.yaml]
        tests:
          - name: two people approve
            process: large-payment
            input: {{requester: u1}}
            outcomes:
              first: {{actor: u2, groups: [finance]}}
              second: {{actor: u3, groups: [finance]}}
            expect: {{requests: {{second: {{assignee: {assignee}, exclude: [u1, u2]}}}}}}
    """)
    printed = cli("test", "p.test.yaml", status=status).output
    assert ("requests.second.assignee" in printed) == bool(status)


def test_a_name_that_turns_out_to_hold_a_secret_is_never_stored(load):
    processes = load("""
        input_schema: {type: string, secret: true}
        tasks:
          - {id: a, action: {type: external, input: "$: input", result_schema: {type: string}},
             switch: next}
          - {id: b, action: {type: external, assignee: "$: outputs.a"}, switch: end}
    """)
    run = processes.run("p", "hush-hush", outcomes={"a": {"result": "hush-hush"}})
    assert (run.error_code, "reads a secret" in run.error) == ("engine.expression", True)
