"""Reading and checking `lock` and `priority`."""

import json

import pytest

from stepwell_schema.checker import infer
from stepwell_schema.definition import load_definition, read_definition
from stepwell_schema.values import loads

INPUT = {
    "required": ["seller", "number", "tags"],
    "properties": {
        "seller": {"type": "string"},
        "number": {"type": "integer"},
        "tags": {"type": "array"},
        "note": {"type": "string"},
    },
}


def document(**keys):
    return {"name": "p", "input_schema": INPUT, "tasks": [{"id": "t", "switch": "end"}], **keys}


def problems(**keys):
    definition, found = read_definition(document(**keys))
    return [str(problem) for problem in found or infer(definition).problems]


@pytest.mark.parametrize("key", ["all", "seller:${ input.seller }", "$: input.number"])
def test_a_key_is_text_or_an_integer(key):
    assert problems(lock={"key": key, "limit": 1000}, priority="low") == []


@pytest.mark.parametrize(
    ("lock", "told"),
    [
        ("seller", "lock: must be an object"),
        ({}, "lock.key: is required"),
        ({"key": "x" * 256}, "255"),
        ({"key": "${ config.tenant }"}, "reads `config`, but a lock's key can read only `input`"),
        ({"key": "$: input.tags"}, "lock.key: "),
        ({"key": "$: input.note"}, "null"),
        ({"key": "${ input.seler }"}, "seller"),
        ({"key": "k", "limit": 0}, "lock.limit: must be from 1 to the limit of 1000"),
        ({"key": "k", "limit": 1001}, "lock.limit: must be from 1"),
        ({"key": "k", "limit": 1.5}, "lock.limit: must be"),
    ],
)
def test_a_bad_lock_is_refused(lock, told):
    [problem] = problems(lock=loads(json.dumps(lock)))
    assert told in problem


def test_a_bad_priority_is_refused_with_the_one_that_was_meant():
    [problem] = problems(priority="urgent")
    assert problem.startswith('priority: must be one of high, normal, low, not "urgent"')
    assert problem.count("high") == 2


def test_a_stored_definition_loads_whatever_it_has_under_these_keys():
    definition = load_definition(document(priority=7, lock=["any"]))
    assert (definition.priority, definition.lock) == (None, None)
