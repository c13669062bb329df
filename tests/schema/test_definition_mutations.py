"""However a valid definition is damaged, reading it gives problems and never raises."""

import copy
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell_schema.definition import (
    Goto,
    check_children,
    keys,
    read_definition,
)
from tests.schema.test_definition_refusals import EXTERNAL, FETCH, STOP, TABLES

EVERY_FEATURE = {
    "name": "p",
    "$defs": {"id": {"type": "string"}},
    "input_schema": {"$ref": "#/$defs/id"},
    "config_schema": {"type": "object", "properties": {"host": {"type": "string"}}},
    "output": "$: outputs",
    "tasks": [
        {
            "id": "a",
            "only_once": True,
            "timeout": "5s",
            "action": {
                **FETCH,
                "headers": {"A": "b"},
                "query": {"a": [1]},
                "accepted_status": ["2xx"],
                "responses": {"200, 201": {}, "404": None},
            },
            "on_error": [
                {"code": ["pre.%"], "retry": {"attempts": 2, "delay": "1s", "max_delay": 5000}},
                {"goto": "$b"},
            ],
            "switch": [{"case": "true", "raise": STOP}, {"goto": "next"}],
        },
        {"id": "b", "action": {"type": "delay", "until": "9:00", "tz": "UTC"}, "switch": "next"},
        {
            "id": "c",
            "action": {"type": "child_map", "version": 0, "children": {"k": {"name": "p"}}},
            "on_error": [{"code": ["no_%"], "panic": {"code": "lost", "message": "m"}}],
            "switch": "next",
        },
        {"id": "d", "action": {"type": "child_list", "name": "p", "over": [1]}, "switch": "$e"},
        {
            "id": "e",
            "action": {**EXTERNAL, "raises": {"busy": {}}},
            "timeout": {"for": 5},
            "switch": "end",
        },
    ],
}

WORDS = st.sampled_from(sorted({name for table in TABLES for name in table.keys}))
TEXTS = st.sampled_from(["", "end", "next", "$a", "$", "$: 1", "${", "%", "1d", *keys.ACTIONS])
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, -1, 2**40, Decimal("0.5")])
    | TEXTS
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


def slots_of(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from slots_of(holder[key])


def test_the_document_that_is_mutated_starts_out_valid():
    assert read_definition(EVERY_FEATURE)[1] == []


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 10_000), st.none() | WORDS, VALUES), max_size=4))
def test_any_mutation_is_read_without_raising_and_leaves_no_dangling_route(mutations):
    document = copy.deepcopy(EVERY_FEATURE)
    for position, new_key, value in mutations:
        slots = list(slots_of(document))
        holder, key = slots[position % len(slots)]
        holder[new_key if new_key and isinstance(holder, dict) else key] = copy.deepcopy(value)

    definition, problems = read_definition(document)

    assert definition or problems
    if definition:
        problems += check_children(definition, lambda ref: None)
        for task in definition.tasks.values():
            routes = [branch.route for branch in (*task.switch, *task.on_error)]
            assert all(
                route.task in definition.tasks for route in routes if isinstance(route, Goto)
            )
    assert all(str(problem) for problem in problems)
