"""What registration makes of `join`: its values, and the result that each gives."""

import pytest

from stepwell_engine.machine import declared, marks
from stepwell_schema.definition import check_children, read_definition, types_can_be_checked
from tests.support.checker import (
    INTEGER,
    STRING,
    accepted,
    obj,
    output_type,
    problems,
    process,
    read,
    refusal,
    schema_of,
    secret,
    task,
)

REPORT = "{error: null|string, error_code: null|string, id: string, output: %s, status: string}"


def over(join, **keys):
    return {"type": "child_list", "name": "c", "over": "$: input.xs", "join": join, **keys}


def by_key(join, **schemas):
    children = {key: {"name": "c", "result_schema": schema} for key, schema in schemas.items()}
    return {"type": "child_map", "children": children, "join": join}


def joining(action, **keys):
    return process(task("a", action=action, **keys))


@pytest.mark.parametrize("join", [None, "all", "fail_fast", "settled", "first"])
def test_both_kinds_of_action_take_a_join(join):
    for action in (over(join), by_key(join, x=None)):
        assert read(joining(action)).tasks["a"].action.join == (join or "all")


@pytest.mark.parametrize(
    ("action", "text"),
    [
        (over("any"), 'not "any"; did you mean "first"?'),
        (over("allSettled"), 'did you mean "settled"?'),
        (by_key("fail-fast", x=None), 'did you mean "fail_fast"?'),
        (over(""), 'must be one of all, fail_fast, settled, first, not ""'),
        (over(2), "action.join: must be a string"),
        (over("first", over=[]), "action.over: is empty, so no child can be the first"),
        ({"type": "child", "name": "c", "join": "all"}, 'unknown key "join" in a child action'),
    ],
)
def test_a_bad_join_is_refused(action, text):
    [problem] = read_definition(joining(action))[1]

    assert text in str(problem)


def test_types_are_not_judged_by_a_join_that_was_refused():
    assert not types_can_be_checked(*read_definition(joining(over("setled"))))


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (over("fail_fast", result_schema=INTEGER), "[integer]"),
        (over("settled", result_schema=INTEGER), f"[{REPORT % 'integer|null'}]"),
        (over("settled"), f"[{REPORT % 'unknown'}]"),
        (
            by_key("settled", x=STRING, y=None),
            f"{{x: {REPORT % 'null|string'}, y: {REPORT % 'unknown'}}}",
        ),
        (over("first", result_schema=STRING), "{index: integer, output: string}"),
        (over("first"), "{index: integer, output: unknown}"),
        (
            by_key("first", x=STRING, y=INTEGER),
            "{key: string, output: integer}|{key: string, output: string}",
        ),
    ],
)
def test_the_result_is_exported_in_the_shape_of_its_join(action, expected):
    assert output_type(joining(action), "a") == expected


def test_the_key_of_the_first_tells_its_output():
    action = by_key("first", x=STRING, y=INTEGER)

    accepted(joining(action, output='$: self.result.key == "y" ? self.result.output + 1 : 0'))
    assert problems(joining(action, output="$: self.result.output + 1"))


def test_a_status_is_one_of_the_four_endings():
    document = joining(by_key("settled", x=None), output="$: self.result.x.status")
    schema, _ = schema_of(accepted(document).outputs["a"])

    assert sorted(schema["enum"]) == ["cancelled", "completed", "failed", "raised"]


@pytest.mark.parametrize("join", ["settled", "first"])
def test_the_result_schema_describes_the_output_of_one_child(join):
    child = {"name": "c", "tasks": [task("t")], "output": 1}

    assert problems(joining(over(join, result_schema=INTEGER)), child) == []
    assert "does not fit" in refusal(joining(over(join, result_schema=STRING)), child)


@pytest.mark.parametrize("pattern", ["output.invalid", "%"])
def test_no_pattern_can_match_under_settled(pattern):
    rules = [{"code": [pattern], "goto": "end"}]
    child = read({"name": "c", "tasks": [task("t")]})
    definition, [problem] = read_definition(joining(over("settled"), on_error=rules))

    assert "`join: settled` puts each child's `error_code` in the result" in problem.message
    assert check_children(definition, lambda ref: child) == []
    assert check_children(read(joining(over("first"), on_error=rules)), lambda ref: child) == []


CARD = obj(pan=secret(STRING), bank=STRING)


@pytest.mark.parametrize(
    ("action", "shape"),
    [
        (over("settled", result_schema=CARD), lambda card: [{"id": "i", "output": card}]),
        (by_key("settled", x=CARD), lambda card: {"x": {"id": "i", "output": card}}),
        (over("first", result_schema=CARD), lambda card: {"index": 0, "output": card}),
        (by_key("first", x=CARD, y=STRING), lambda card: {"key": "x", "output": card}),
    ],
)
def test_a_secret_is_marked_where_the_join_puts_it(action, shape):
    definition = read(joining(action))
    own = {"result": shape({"pan": "4111", "bank": "First"})}
    found = declared.result_marks(definition, definition.tasks["a"], own)

    assert marks.mask(found, own) == {"result": shape({"pan": "***", "bank": "First"})}
