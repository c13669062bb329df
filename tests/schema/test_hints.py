"""A hint names the real fix, or is not given."""

import pytest

from stepwell.documents import DocumentError
from stepwell.rules import InvalidRuleset, Ruleset
from stepwell.testing.files import read_suite
from stepwell_schema.definition import load_definition, read_definition
from stepwell_schema.definition.damage import types_can_be_checked
from stepwell_schema.near_miss import nearest
from tests.support.schemas import compile_with_problems

FETCH = {"type": "fetch", "url": "http://shop.example"}


@pytest.mark.parametrize(
    ("keys", "hint"),
    [
        ({"on_error": [{"case": ["pre.%"]}]}, 'did you mean "code"?'),
        ({"on_error": [{"ErrorEquals": ["pre.%"]}]}, 'did you mean "code"?'),
        ({"on_error": [{"next": "end"}]}, 'did you mean "goto"?'),
        ({"on_error": [{"raises": {}}]}, 'did you mean "raise"?'),
        ({"on_error": [{"retry": {"MaxAttempts": 3}}]}, 'did you mean "attempts"?'),
        ({"on_error": [{"max_delay": "1m"}]}, "it belongs in a retry policy"),
        ({"switch": [{"when": "true", "goto": "end"}]}, 'did you mean "case"?'),
        ({"catch": []}, 'did you mean "on_error"?'),
        ({"compensate": {}}, 'did you mean "undo"?'),
        ({"rollback": {}}, 'did you mean "undo"?'),
        ({"join": "all"}, "it belongs in the task's `action`"),
        ({"retry": 3}, "as in `on_error: [{code: [pre.%], retry: 3}]`"),
        ({"if": "true"}, "in the `switch` of the task before"),
        ({"result_schema": {}}, "it belongs in the task's `action`"),
        ({"action": FETCH | {"timeout": "1s"}}, "it belongs in a task"),
        ({"action": FETCH | {"json": {}}}, 'did you mean "body"?'),
        ({"action": {"type": "http"}}, 'did you mean "fetch"?'),
        ({"action": {"type": "sleep"}}, 'did you mean "delay"?'),
        ({"on_error": [{"phase": 1}]}, "it takes code, retry, goto"),
    ],
)
def test_an_unknown_key_of_a_definition_gets_its_fix(keys, hint):
    task = {"id": "t", "action": FETCH, "switch": "end"} | keys
    _, problems = read_definition({"name": "p", "tasks": [task]})
    assert hint in problems[0].message


@pytest.mark.parametrize(
    ("document", "hint"),
    [
        ({"min": 1}, 'did you mean "minimum"?'),
        ({"gt": 1}, 'did you mean "exclusiveMinimum"?'),
        ({"min_length": 1}, 'did you mean "minLength"?'),
        ({"item": {"type": "string"}}, 'did you mean "items"?'),
        ({"type": "float"}, 'did you mean "number"?'),
        ({"name": {"type": "string"}}, 'it belongs under "properties"'),
        ({"id": {"type": "string"}}, 'it belongs under "properties"'),
        ({"unevaluatedItems": {"type": "string"}}, 'is not supported; use "items"'),
        ({"widget": "slider"}, 'must start with "x-"'),
    ],
)
def test_an_unknown_keyword_gets_its_fix(document, hint):
    [problem] = compile_with_problems(document)[1]
    assert problem.endswith(hint)


def test_a_ruleset_is_told_which_word_to_replace():
    with pytest.raises(InvalidRuleset) as caught:
        Ruleset([{"name": "r", "steps": []}])
    assert [problem.message for problem in caught.value.problems] == [
        "is required",
        'is required; did you mean "tasks" where you wrote "steps"?',
    ]


@pytest.mark.parametrize(
    ("keys", "hint"),
    [
        ("output: 1", "it belongs under `expect`"),
        ("mocks: {}", 'did you mean "outcomes"?'),
        ("rulesets: []", "it belongs at the top of the file"),
        ("expect: {input: 1}", "it belongs beside `expect`"),
        ("expect: {result: 1}", 'did you mean "output"?'),
    ],
)
def test_an_unknown_key_of_a_test_gets_its_fix(keys, hint, tmp_path):
    (tmp_path / "p.yaml").write_text("{name: p, tasks: [{id: t, switch: end}]}")
    file = tmp_path / "p.test.yaml"
    file.write_text(f"{{definitions: [p.yaml], tests: [{{name: a, process: p, {keys}}}]}}")
    with pytest.raises(DocumentError) as caught:
        read_suite(file)
    assert hint in str(caught.value)


@pytest.mark.parametrize(
    ("word", "name", "is_offered"),
    [
        ("ouptut", "output", True),
        ("ID", "id", True),
        ("acepted_statuses", "accepted_status", True),
        ("rate", "rate_limit", True),
        ("case", "raise", False),
        ("if", "id", False),
        ("prefixItems", "minItems", False),
        ("created_at", "updated_at", False),
    ],
)
def test_only_a_likely_name_is_offered(word, name, is_offered):
    assert nearest(word, [name]) == (name if is_offered else None)


@pytest.mark.parametrize(
    ("rule", "is_checked"), [({"when": ["pre.%"]}, False), ({"note": "a"}, True)]
)
def test_types_are_not_checked_while_a_key_that_they_need_has_another_name(rule, is_checked):
    task = {"id": "t", "action": FETCH, "on_error": [rule], "switch": "end"}
    document = {"name": "p", "tasks": [task]}
    _, problems = read_definition(document)
    assert types_can_be_checked(load_definition(document), problems) == is_checked
