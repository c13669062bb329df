"""What a review of a stored ruleset reports."""

import pytest

from stepwell_engine.rules import review_stored
from tests.rules.builders import put, rule, task, var

OK = put("t", {})
X = var("data.x")
XML = {"source": "a", "target": "b"}


def review(*rules):
    return review_stored({"name": "n", "rules": list(rules), "error_context_path": "data.faults"})


def test_a_ruleset_that_no_change_touches_has_no_lines():
    condition = {"and": [{"===": [X, "a"]}, {"!": X}]}
    writes = {"data.a": {"$type": X, "$$ref": 1}, "data.b": {"<": [X, 5]}}
    assert review(rule(put("t", writes), condition=condition, status="active")) == []


def test_what_registration_would_refuse_is_listed():
    assert review(rule(OK, conditon=False)) == [
        'would be refused: rules[0].conditon: is not a known key; did you mean "condition"?'
    ]


@pytest.mark.parametrize(
    ("stored", "place", "told"),
    [
        (rule(OK, status="archived"), "status", "never runs"),
        (rule(OK, rollout={"bucket_start": 0, "bucket_end": 1}), "rollout", "needs a bucket"),
        (rule(OK, condition=X), "condition", "EVALUATION_ERROR"),
        (rule({"id": "g", "tasks": [OK | {"condition": 1}]}), "tasks[0].condition", "truthy"),
        (rule(task("t", "filter", {"condition": {">": [X, 1]}})), "input.condition", "fails"),
        (
            rule(task("t", "map", {"mappings": [{"path": "a", "logic": 1, "mode": "append"}]})),
            "mappings[0].mode",
            "adds to the list",
        ),
        (rule(put("t", {"data.a": {"round": [X]}})), "logic", "is an operator"),
        (rule(put("t", {"data.a": {"$value": 1}})), "logic.$value", 'keeps its "$"'),
        (rule(put("t", {"data.a": {"*": [X, 2]}})), "logic", "decimal"),
        (rule(put("t", {"data.a": {"<": [X, var("data.y")]}})), "logic", "instants"),
        (rule(put("t", {"data.a": {"sort": [X]}})), "logic", "instants"),
        (rule(task("t", "parse_xml", XML)), "function", "repeated element"),
        (rule(task("t", "publish_xml", XML)), "function", "attributes"),
    ],
)
def test_each_kind_of_difference_is_listed_once_with_its_first_place(stored, place, told):
    (line,) = review(stored, stored)
    assert line.startswith("runs differently: rules[0].")
    assert f"{place} and 1 more: " in line
    assert told in line
