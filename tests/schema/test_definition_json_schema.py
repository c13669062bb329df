"""The JSON Schema for editors, held against the reader."""

import json
import re
from copy import deepcopy
from functools import reduce
from itertools import filterfalse
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from stepwell.documents import read_file
from stepwell.documents.kinds import is_trigger
from stepwell_schema.definition import keys, read_definition
from stepwell_schema.definition.json_schema import process_schema
from stepwell_schema.schemas.keywords import ANNOTATIONS, KEYWORDS
from stepwell_schema.values import dumps, loads
from tests.support.examples import DEFINITION_FILES

ROOT = Path(__file__).parents[2]
SCHEMA = process_schema()
VALIDATOR = Draft202012Validator(SCHEMA)
TABLES = [table for table in vars(keys).values() if isinstance(table, keys.Table)]

STOP = {"code": "late", "message": "too late"}
RETRY = {"attempts": 2, "delay": "1s", "factor": 1.5, "max_delay": 9000}
ACTIONS = [
    {
        "type": "fetch",
        "url": "http://shop.example",
        "headers": {"a": "b"},
        "query": {"a": [1], "b": None},
        "accepted_status": ["2xx"],
        "responses": {"200": {"type": "string"}, "204": None},
    },
    {"type": "delay", "for": "1s"},
    {"type": "child", "name": "other", "version": 1, "result_schema": True},
    {"type": "child_map", "children": {"a": {"name": "other"}}},
    {"type": "child_list", "name": "other", "over": "$: []", "concurrency": 2},
    {"type": "external", "raises": {"no": {"type": ["string", "null"]}, "never": None}},
    {"type": "rules", "name": "fees", "version": 1, "input": {"data": {}}, "result_schema": {}},
]
ROUTING = {
    "action": {"type": "external"},
    "timeout": {"for": "1h"},
    "on_error": [{"code": ["%"], "retry": RETRY, "raise": STOP}],
    "switch": [{"case": "true", "panic": STOP | {"code": "odd"}}, {"goto": "end"}],
    "x-note": 1,
}
SCHEMAS = {
    "$defs": {"Size": {"anyOf": [{"minimum": 1}]}},
    "input_schema": {"properties": {"a": {"items": {}}}, "additionalProperties": False},
    "config_schema": {"type": "object"},
}


def definition(task, **more):
    return {"name": "sample", "tasks": [{"id": "a", "switch": "end"} | task], **more}


SAMPLES = [
    *(definition({"action": action}) for action in ACTIONS),
    definition(ROUTING),
    definition({}, **SCHEMAS),
]
NAMES = sorted({name for table in TABLES for name in table.keys} | {*KEYWORDS, *ANNOTATIONS})
VALUES = [None, True, False, 0, -1, 2.0, 2.5, "", "end", "2s", " $: 1", [], ["a"], [1], {}, STOP]
ABSENT = object()
OF_SHAPE = re.compile(
    r"unknown (key|keyword|type|action type) |is required$|must not be empty"
    r"|(.* )?must be (a (?!catch-all)|an |true or false)|a schema is an object"
)


def places(value, path=()):
    """The path of every object and list."""
    if isinstance(value, dict | list):
        yield path
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(member, (*path, key))


def changed(document, path, key, value):
    document = deepcopy(document)
    holder = reduce(getitem, path, document)
    if value is not ABSENT:
        holder[key] = value
    elif isinstance(holder, list) or key in holder:
        del holder[key]
    return document


def assert_agree(document):
    _, problems = read_definition(loads(json.dumps(document)))
    if not problems:
        VALIDATOR.validate(document)
    # Config has narrower rules than the vocabulary, which only the reader knows.
    elif any(OF_SHAPE.match(one.message) and "config_schema" not in one.path for one in problems):
        assert not VALIDATOR.is_valid(document), problems


def test_it_is_a_valid_schema():
    Draft202012Validator.check_schema(SCHEMA)


def test_every_table_can_be_reached_with_its_keys_and_their_descriptions():
    reached = [{key: value for key, value in SCHEMA.items() if key != "$defs"}]
    for schema in reached:
        for name in re.findall(r'"#/\$defs/(\w+)"', json.dumps(schema)):
            if SCHEMA["$defs"][name] not in reached:
                reached.append(SCHEMA["$defs"][name])
    by_title = {schema["title"]: schema for schema in reached}
    for table in TABLES:
        described = by_title[table.title]["properties"]
        assert {name: key["description"] for name, key in described.items()} == {
            name: key.description for name, key in table.keys.items()
        }


def test_the_values_that_an_editor_offers_are_accepted():
    def offered(table, key):
        return SCHEMA["$defs"][table]["properties"][key]["examples"]

    fetch = ACTIONS[0]
    tasks = [
        *({"switch": route} for route in offered("task", "switch")),
        *({"switch": [{"goto": route}]} for route in offered("case", "goto")),
        *({"action": fetch, "on_error": [{"goto": route}]} for route in offered("rule", "goto")),
        *({"action": fetch | {"method": name}} for name in offered("fetch_action", "method")),
    ]
    for task in tasks:
        document = definition(task)
        if task.get("switch") == "next":
            document["tasks"].append({"id": "b", "switch": "end"})
        assert read_definition(loads(json.dumps(document)))[1] == []


def test_every_example_and_every_definition_in_the_manual_passes(tmp_path):
    files = list(DEFINITION_FILES)
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for block in re.findall(r"(?ms)^```yaml\n(name:.*?)^```", page.read_text("utf-8")):
            files.append(tmp_path / f"{len(files)}.yaml")
            files[-1].write_text(block, "utf-8")
    assert len(files) > 10
    for file in files:
        for document in filterfalse(is_trigger, read_file(file)):
            VALIDATOR.validate(json.loads(dumps(document.value)))


def test_the_samples_are_accepted_and_cover_every_action():
    assert [action["type"] for action in ACTIONS] == list(keys.ACTIONS)
    for sample in SAMPLES:
        assert read_definition(loads(json.dumps(sample)))[1] == []
        VALIDATOR.validate(sample)


@pytest.mark.parametrize(
    "task",
    [
        {"swich": "end"},
        {"id": None},
        {"only_once": "yes"},
        {"action": {"type": "fetch"}},
        {"action": {"type": "mail"}},
        {"action": {"type": "delay", "for": "1s", "url": "http://shop.example"}},
        {"action": {"type": "delay", "for": "1s", "x-note": 1}},
        {"action": {"type": "child_list", "name": "other", "over": "input.lines"}},
        {"action": {"type": "external", "result_schema": {"items": {"typ": "string"}}}},
    ],
)
def test_an_unknown_missing_or_mistyped_key_fails_both(task):
    assert read_definition(definition(task))[1]
    assert not VALIDATOR.is_valid(definition(task))


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.randoms(use_true_random=True))
def test_the_schema_agrees_with_the_reader_on_changed_definitions(random):
    sample = random.choice(SAMPLES)
    for path in places(sample):
        holder = reduce(getitem, path, sample)
        own = list(holder if isinstance(holder, dict) else range(len(holder)))
        new = [random.choice([*NAMES, "x-mine", "typo"])] if isinstance(holder, dict) else []
        if own or new:
            key = random.choice(own + new)
            assert_agree(changed(sample, path, key, random.choice([*VALUES, ABSENT])))


@pytest.mark.parametrize("keyword", [*KEYWORDS, "title", "x-mine", "if"])
def test_the_schema_agrees_with_the_reader_on_each_keyword(keyword):
    for value in VALUES:
        # Alone, `true` lacks the bound that it refers to.
        bounds = {"minimum": 1, "maximum": 2} if keyword.startswith("exclusive") else {}
        assert_agree(definition({}, input_schema=bounds | {keyword: value}))
