"""What `review_definition` tells of a stored document."""

import pytest

from stepwell_engine.review import review_definition
from stepwell_schema.definition import load_definition
from tests.support.checker import STRING, fetch, obj, process, secret, task

JSON, FORM = ({"Content-Type": f"application/{t}"} for t in ("json", "x-www-form-urlencoded"))
RETRY = {"attempts": 2, "max_delay": "1m"}
CHILD = {"type": "child", "name": "c"}


def document(action=None, on_error=None, **keys):
    keys = {"input_schema": obj(id=STRING, key=secret(STRING))} | keys
    config = {"type": "object", "required": ["api"], "properties": {"api": STRING}}
    return process(task("a", action=action, on_error=on_error), config_schema=config, **keys)


@pytest.mark.parametrize(
    ("stored", "place", "words"),
    [
        (document(fetch(url="${ config.api }/a/${ input.id }")), "action.url", "percent-encoded"),
        (document(fetch(headers=JSON, body='{"a": "${ input.id }"}')), "action.body", "escaped"),
        (document(fetch(), [{"code": ["output.parse"]}]), "on_error[0]", "unparsed"),
        (document(fetch(), [{"code": ["http.timeout"]}]), "on_error[0]", "`pre.timeout`"),
        (document(fetch(), [{"code": ["http.5%"], "retry": 1}]), "on_error[0].retry", "a day"),
        (
            document(fetch(), [{"code": [code], "retry": RETRY} for code in ("pre.%", "http.429")]),
            "on_error",
            "counts its own",
        ),
        (document(input_schema=obj(a={"type": "object"})), "input_schema", "kept whole"),
        (
            document(fetch(responses={"200": {"items": {"type": "object"}}})),
            'action.responses["200"]',
            "kept whole",
        ),
        (
            document(input_schema=obj(a=STRING | {"format": "password"})),
            "input_schema.properties.a",
            "masked",
        ),
        (document(input_schema=obj(a=STRING | {"format": "date"})), "input_schema", "`format`"),
        (document(CHILD | {"input": "$: input"}), "action.input", "stays masked"),
    ],
)
def test_a_difference_is_told_with_its_place(stored, place, words):
    [line] = review_definition(stored)
    assert line.startswith("runs differently: ")
    assert f" {place}: " in line
    assert words in line


@pytest.mark.parametrize(
    "stored",
    [
        document(fetch(url="${ input.id }/a/${ config.api }?q=${ urlencode(input.id) }")),
        document(fetch(headers=JSON, body="${ input.id }\n")),
        document(fetch(headers=FORM, body="a=${ urlencode(input.id) }")),
        document(fetch(body="to ${ input.id }")),
        document(fetch(result_schema={}), [{"retry": RETRY}]),
        document(input_schema={"type": "object", "additionalProperties": True}),
        document(CHILD | {"input": "$: input.id"}),
        document(fetch(result_schema={"format": "date"})),
    ],
)
def test_what_runs_as_it_did_is_not_told(stored):
    assert review_definition(stored) == []


def test_children_are_looked_at_only_if_they_can_be_found():
    child = load_definition(document(output="$: input.key", name="c"))
    parent = document(CHILD | {"input": {"id": "7"}})
    refusal, difference = review_definition(parent, lambda ref: child)
    assert refusal.startswith('would be refused: task "a", action.input: does not fit')
    assert difference.endswith("a secret in the child's output stays masked here")
    assert review_definition(parent) == []
