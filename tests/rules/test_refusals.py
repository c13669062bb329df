import pickle
from decimal import Decimal

import pytest

from stepwell.rules import InvalidRuleset, Ruleset
from stepwell_schema.problems import path_text
from tests.rules.builders import check, nested, put, rule, task

OK = put("t", {})
SECRET = {"secret": "key"}
NEWER = ["for_each", "on_failure", "on_rejection"]


def problems(rules, **options):
    with pytest.raises(InvalidRuleset) as refusal:
        Ruleset(rules, secrets={"key": "s"}, **options)
    return refusal.value.problems


def test_a_refusal_can_cross_to_another_process():
    refusal = InvalidRuleset(problems([{}]))
    copy = pickle.loads(pickle.dumps(refusal))
    assert (copy.problems, str(copy)) == (refusal.problems, str(refusal))


def places(rules, **options):
    return [path_text(problem.path) for problem in problems(rules, **options)]


def groups(depth):
    return {"id": f"g{depth}", "tasks": [groups(depth - 1)]} if depth else OK


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        *[({key: 1}, key) for key in [*NEWER, "name", "channel", "description", "tags", "loop"]],
        *[({"priority": value}, "priority") for value in (-1, "1", True, 1.5, None)],
        *[
            ({"loop": {"max": 1, key: 1}}, f"loop.{key}")
            for key in ("over", "as", "setup", "scratch")
        ],
        *[({"loop": {"max": 1, "counter": name}}, "loop.counter") for name in ("", "a..b", 1)],
        ({"id": ""}, "id"),
        ({"status": "off"}, "status"),
        ({"continue_on_error": "yes"}, "continue_on_error"),
        ({"tasks": []}, "tasks"),
        ({"tasks": None}, "tasks"),
        ({"tasks": [OK, {"id": "g", "tasks": [OK]}]}, "tasks[1].tasks[0].id"),
        ({"loop": {}}, "loop.max"),
        ({"loop": {"init": 2, "max": 2}}, "loop.max"),
        ({"loop": {"max": 1, "increment": 0}}, "loop.increment"),
        ({"rollout": {"bucket_start": 0}}, "rollout.bucket_end"),
        ({"condition": {"!": {"secret": "other"}}}, 'condition["!"]'),
        ({"condition": [{"$cat": 1, "cat": 2}]}, "condition[0]"),
        ({"condition": [{"$$a": 1, "$a": 2}]}, "condition[0]"),
        ({"priority": 2**63}, "priority"),
        ({"priority": Decimal("0.12345678901234567890123")}, "priority"),
        ({"condition": Decimal("1e400")}, "condition"),
    ],
)
def test_a_faulty_rule_is_refused_at_its_place(fields, place):
    assert places([rule(OK), rule(OK) | fields]) == [f"rules[1].{place}"]


@pytest.mark.parametrize(
    ("step", "place"),
    [
        *[(OK | {key: 1}, f".{key}") for key in [*NEWER, "id", "name", "terminal", "function"]],
        ("t", ""),
        ({"id": "t", "name": "t"}, ".function"),
        (OK | {"halt_on": "always"}, ".halt_on"),
        ({"id": "g", "tasks": []}, ".tasks"),
        ({"id": "g", "tasks": [OK], "halt_on": "never"}, ".halt_on"),
        (groups(9), ".tasks[0]" * 8),
        (task("t", "http_call", {}, condition=False), ".function.name"),
        (OK | {"function": {"name": "map"}}, ".function.input"),
    ],
)
def test_a_faulty_step_is_refused_at_its_place(step, place):
    assert places(rule(step)) == [f"rules[0].tasks[0]{place}"]


@pytest.mark.parametrize(
    ("function", "config", "place"),
    [
        ("map", {}, "mappings"),
        ("map", {"mappings": [{"path": "a"}]}, "mappings[0].logic"),
        ("map", {"mappings": [{"path": "a", "logic": 1, "unset": 1}]}, "mappings[0].unset"),
        ("map", {"mappings": [{"path": "a", "logic": 1, "on_null": 1}]}, "mappings[0].on_null"),
        ("map", {"mappings": [{"path": SECRET, "logic": 1}]}, "mappings[0].path"),
        ("map", {"mappings": [{"path": "a", "logic": [SECRET]}]}, "mappings[0].logic[0]"),
        ("validation", {"rules": [{"logic": SECRET, "message": SECRET}]}, "rules[0].message"),
        ("filter", {"condition": SECRET, "on_reject": "drop"}, "on_reject"),
        ("log", {"message": "m", "level": "loud"}, "level"),
        ("log", {"message": "m", "fields": {"a": SECRET}}, "fields.a"),
        ("log", {"message": SECRET}, "message"),
        ("parse_json", {"source": SECRET, "target": "a"}, "source"),
        ("parse_xml", {"source": "a"}, "target"),
        ("publish_json", {"source": "a", "target": "b", "pretty": 1}, "pretty"),
        ("publish_xml", {"source": "a", "target": "b", "root_element": SECRET}, "root_element"),
    ],
)
def test_a_faulty_input_is_refused_at_its_place(function, config, place):
    assert places(rule(task("t", function, config))) == [
        f"rules[0].tasks[0].function.input.{place}"
    ]


@pytest.mark.parametrize(
    "path", ["", "data", "data.", "other.a", "metadata.progress", "metadata.#progress.a", 1]
)
def test_an_error_context_needs_a_place_below_a_root(path):
    assert places(rule(OK), error_context_path=path) == ["error_context_path"]


def test_every_problem_is_reported_with_advice():
    faulty = rule(task("a", "mapp", {}), task("b", "map", {"mapings": []}), status="pasued")
    options = {
        "functions": {"log": print},
        "operators": {"secret": print},
        "error_context_limit": 0,
    }
    found = {path_text(each.path): each.message for each in problems(faulty, **options)}
    assert {"functions.log", "operators.secret", "error_context_limit"} < set(found)
    assert 'did you mean "paused"' in found["rules[0].status"]
    assert 'did you mean "map"' in found["rules[0].tasks[0].function.name"]
    assert '"mapings"' in found["rules[0].tasks[1].function.input.mappings"]


@pytest.mark.parametrize(
    ("rules", "fault"),
    [
        (list, "at least one rule"),
        (lambda: None, "must be a list"),
        (lambda: [rule(OK)] * 1001, "limit of 1000 rules"),
        (lambda: [rule(*(put(f"t{n}", {}) for n in range(11)))] * 1000, "limit of 10000 tasks"),
        (lambda: rule(OK, description="x" * 2**22), "limit of 4194304 bytes"),
        (lambda: rule(check("t", nested(200))), "limit of 128 levels"),
    ],
)
def test_the_size_of_a_ruleset_is_bounded(rules, fault):
    (problem,) = problems(rules())
    assert fault in problem.message


def test_unknown_keys_escaped_keys_and_eight_groups_are_accepted():
    escaped = put("e", {"data.a": {"$$a": 1, "$b": 2}, "data.b": {"$secret": 3}}, owner="x")
    result = Ruleset(rule(groups(8), escaped, owner="x", description=None)).run()
    assert result.data == {"a": {"$a": 1, "$b": 2}, "b": {"secret": 3}}
