"""The warnings at registration: each fault is told, and each sound definition is left alone."""

import pytest

from stepwell_engine.operations import registration
from stepwell_engine.warnings import find_warnings
from stepwell_schema.definition import read_definition
from tests.support.engine import as_json

FETCH = {"type": "fetch", "url": "https://bank.invalid"}
EXTERNAL = {"type": "external", "raises": {"declined": None}}
UNKNOWN = ["http.timeout", "http.disconnected", "only_once.interrupted"]
UNDO = {"action": FETCH}


def rule(*codes):
    return {"goto": "end"} | ({"code": [*codes]} if codes else {})


def task(id, action=FETCH, **more):
    return {"id": id, "switch": "next", **({"action": action} if action else {}), **more}


def document(*tasks):
    last = tasks[-1] | ({"switch": "end"} if tasks[-1]["switch"] == "next" else {})
    return {"name": "p", "tasks": [*tasks[:-1], last]}


def warnings(*tasks):
    definition, problems = read_definition(document(*tasks))
    assert problems == []
    return [(one.kind, one.task) for one in find_warnings(definition)]


@pytest.mark.parametrize(
    ("action", "rules", "is_in_doubt"),
    [
        (FETCH, [], True),
        (FETCH, [rule(*UNKNOWN[:2])], True),
        (FETCH, [rule()], True),
        (FETCH, [rule("http.%", "only_once.%")], True),
        (FETCH, [rule(*UNKNOWN, "http.402")], True),
        (FETCH, [rule(*UNKNOWN, "pre.%")], True),
        (FETCH, [rule(*UNKNOWN)], False),
        (FETCH, [rule(*UNKNOWN), rule()], False),
        (FETCH, [rule(*UNKNOWN, "http.5%", "output.%")], False),
        (FETCH, [rule("http.4%"), rule("pre.%"), rule()], False),
        (FETCH | {"accepted_status": ["2xx", "4xx"]}, [rule("pre.%"), rule()], False),
        (EXTERNAL, [], True),
        (EXTERNAL, [rule()], True),
        (EXTERNAL, [rule("declined"), rule()], False),
        ({"type": "external"}, [rule()], False),
    ],
)
def test_an_unknown_outcome_needs_a_rule_that_takes_no_refusal(action, rules, is_in_doubt):
    found = warnings(task("pay", action, only_once=True, on_error=rules))
    assert found == [("in_doubt", "pay")] * is_in_doubt


def test_a_task_that_may_be_repeated_is_never_in_doubt():
    assert warnings(task("ask"), task("pay", on_error=[rule()])) == []


HOLD = task("hold", undo=UNDO)
PAY = task("pay", only_once=True, on_error=[rule(*UNKNOWN)])
RAISES = [{"raise": {"code": "no", "message": "No."}}]


@pytest.mark.parametrize(
    ("tasks", "is_left"),
    [
        ([HOLD, PAY, task("ship")], True),
        ([PAY, HOLD], True),
        ([HOLD, PAY | {"switch": RAISES}], True),
        ([task("seal", None, commit=True), HOLD, PAY, task("go", None), task("ship")], True),
        ([HOLD, PAY], True),
        ([HOLD, PAY, task("rest", {"type": "delay", "for": "1d"})], True),
        ([PAY, task("ship")], False),
        ([HOLD, PAY | {"undo": UNDO}, task("ship")], False),
        ([HOLD, PAY | {"commit": True}, task("ship")], False),
        ([HOLD, PAY, task("pack"), task("ship", commit=True)], False),
        ([task("hold", undo=UNDO | {"only_once": True}), task("ship")], False),
    ],
)
def test_in_a_saga_an_effect_needs_an_undo_or_a_commit(tasks, is_left):
    assert warnings(*tasks) == [("effect_left", "pay")] * is_left


def test_an_undo_beside_a_commit_never_runs():
    assert warnings(HOLD | {"commit": True}) == [("undo_unused", "hold")]


def test_every_way_to_register_tells_the_warnings_and_a_sound_definition_has_none(rig):
    for register in (
        lambda one: registration.put_definition(rig.engine, one),
        lambda one: registration.apply_batch(rig.engine, [one])[0],
        lambda one: registration.validate_definitions(rig.engine, [one])[0],
    ):
        (warning,) = as_json(register(document(task("pay", only_once=True))))["warnings"]
        assert (warning["kind"], warning["task"]) == ("in_doubt", "pay")
        assert "no rule takes http.timeout" in warning["message"]
        assert "warnings" not in as_json(register(document(PAY)))
