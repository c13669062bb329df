"""A condition gives `true` or something falsy. Anything else fails what it guards."""

import pytest

from stepwell.rules import Ruleset
from stepwell_engine.rules.explanation import explain
from tests.rules.builders import check, codes, put, rule, run, task, trail, var

MARK = put("t", {"data.ran": True})
LATER = rule(put("later", {}), id="later")
GUARDS = {
    "rule": lambda condition, **more: rule(MARK, condition=condition, **more),
    "task": lambda condition, **more: rule(MARK | {"condition": condition}, **more),
    "group": lambda condition, **more: rule(
        {"id": "g", "condition": condition, "tasks": [MARK]}, **more
    ),
    "filter": lambda condition, **more: rule(
        task("f", "filter", {"condition": condition}), MARK, **more
    ),
}
OVER_1000 = {">": [var("data.amount"), 1000]}


@pytest.mark.parametrize("owner", GUARDS)
@pytest.mark.parametrize(
    ("condition", "amount", "fault"),
    [
        (OVER_1000, "lots", "failed to evaluate"),
        (var("data.amount"), 1, "gave a number"),
        (var("data.amount"), "false", "gave a string"),
        (var("data.amount"), [False], "gave a list"),
        (var("data.amount"), {"a": 0}, "gave an object"),
    ],
)
def test_a_condition_that_cannot_be_decided_stops_the_run(owner, condition, amount, fault):
    result = Ruleset([GUARDS[owner](condition), LATER]).run(data={"amount": amount})
    assert (result.outcome, result.data) == ("error", {"amount": amount})
    assert codes(result.errors) == ["EVALUATION_ERROR", "WORKFLOW_ERROR"]
    (cause,) = result.causes
    assert cause["message"].startswith(f"the {owner}'s condition on data.amount {fault}")
    assert cause["task_id"] == {"rule": None, "task": "t", "group": "g", "filter": "f"}[owner]


@pytest.mark.parametrize("owner", GUARDS)
@pytest.mark.parametrize("value", [False, None, 0, 0.0, "", [], {}])
def test_a_falsy_condition_is_false(owner, value):
    result = Ruleset(GUARDS[owner](var("data.v"))).run(data={"v": value})
    assert (result.outcome, result.errors, "ran" in result.data) == ("ok", [], False)


@pytest.mark.parametrize("owner", GUARDS)
def test_a_rule_may_continue_on_the_error_and_later_rules_see_it(owner):
    rules = [GUARDS[owner](1, continue_on_error=True), LATER]
    result = Ruleset(rules, error_context_path="data.faults").run()
    assert (result.outcome, trail(result)[-1]) == ("ok", ("later", 200))
    assert codes(result.data["faults"]) == ["EVALUATION_ERROR"]


def test_a_task_may_continue_on_the_error():
    result = run(put("bad", {}, condition="yes", continue_on_error=True), MARK)
    assert (result.outcome, trail(result)) == ("ok", [("bad", 500), ("t", 200)])


def test_a_loop_ends_at_a_condition_that_fails():
    condition = {"<": [{"val": ["data", "sizes", var("temp_data.i")]}, 9]}
    looping = rule(MARK, condition=condition, loop={"max": 9, "counter": "i"})
    result = Ruleset(looping).run(data={"sizes": [1, "big", 2]})
    assert (result.outcome, trail(result)) == ("error", [("t", 200)])


def test_the_error_does_not_quote_a_secret():
    result = Ruleset(rule(MARK, condition={"secret": "key"}), secrets={"key": "hush"}).run()
    assert result.outcome == "error"
    assert "hush" not in repr(result)


def test_a_validation_that_is_only_truthy_is_a_plain_rejection():
    assert codes(run(check("t", 1)).errors) == ["VALIDATION_ERROR"]


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        ("rule", (None, None, "failed to start")),
        ("group", ("g", None, "failed to start")),
        ("task", ("t", 500, "failed to start, failed the rule")),
    ],
)
def test_the_trace_shows_what_failed_to_start(owner, step):
    rules = [GUARDS[owner](1)]
    result = Ruleset(rules).run(trace=True)
    (shown,) = explain(rules, result.trace, result.audit_trail)
    assert (shown.task, shown.status, shown.result) == step
