"""The schemas of test files, rulesets, schedules and webhooks, held against their readers."""

import json
import re
import sys
from collections import defaultdict
from functools import cache

import pytest
from jsonschema import Draft202012Validator

from stepwell.cli.triggers import read_triggers
from stepwell.documents import DocumentError, find_files, read_documents, read_file
from stepwell.documents import rulesets as ruleset_files
from stepwell.documents.kinds import is_test, is_trigger
from stepwell.editor import file_schema
from stepwell.testing import explore
from stepwell.testing.files import read_suite
from stepwell_engine.offline import commands, expectations
from stepwell_engine.rules.built_ins import BUILT_INS
from stepwell_engine.rules.fields import Fields
from stepwell_schema import fields, webhook
from stepwell_schema.definition.json_schema import process_schema
from stepwell_schema.values import dumps
from tests.support.examples import EXAMPLES

KINDS = ("test", "ruleset", "schedule", "webhook")
DEFINITION = """
name: p
tasks:
  - {id: call, action: {type: fetch, url: "http://shop.example"}, switch: next}
  - {id: ask, action: {type: external, raises: {nope: null}}, switch: next}
  - {id: hear, action: {type: external, event: {name: paid, key: k}}, switch: next}
  - {id: judge, action: {type: rules, name: r, input: {data: {}}}, switch: end}
"""
# Between them, a kind's samples have every object that its schema describes.
SAMPLES = {
    "test": """
definitions: p.yaml
accept: [{kind: crash, task: call, reason: Why not.}]
tests:
  - name: everything
    process: p
    outcomes:
      call: [{instance: 0}, {interrupted: true}]
      ask: [{error: {code: nope}}]
      hear: {}
      judge: {errors: [{code: odd}]}
    commands:
      - {at: 0, do: signal, task: ask, error: {code: nope}}
      - {at: 1s, do: event, name: paid, key: 7}
      - {at: 1s, do: pause}
      - {at: 1s, do: resume}
      - {at: 1s, do: cancel}
      - {at: 1s, do: retry}
      - {at: 1s, do: supply, task: ask, error: {code: nope}}
      - {at: 1s, do: abandon}
    instances: {p: [{version: 2}]}
    expect: {elapsed: {min: 1s}, requests: {call: {count: 1}, ask: [{body: {}}]}}
""",
    "ruleset": """
rules:
  - id: r
    name: R
    loop: {max: 2}
    rollout: {bucket_start: 0, bucket_end: 50}
    tasks:
      - {id: a, name: A, function: {name: map, input: {mappings: [{path: data.a, logic: 1}]}}}
      - {id: b, name: B, function: {name: validation, input: &v {rules: [{logic: 1, message: m}]}}}
      - {id: c, name: C, function: {name: validate, input: *v}}
      - {id: d, name: D, function: {name: filter, input: {condition: true}}}
      - {id: e, name: E, function: {name: log, input: {message: m}}}
      - id: group
        tasks:
          - {id: f, name: F, function: {name: parse_json, input: &p {source: a, target: b}}}
          - {id: g, name: G, function: {name: parse_xml, input: *p}}
          - {id: h, name: H, function: {name: publish_json, input: *p}}
          - {id: i, name: I, function: {name: publish_xml, input: *p}}
""",
    "schedule": "{kind: schedule, name: s, process: p, every: 1h}",
    "webhook": """
{kind: webhook, name: a, verify: {scheme: stripe, secret: s}, event: {name: n, key: k}}
---
{kind: webhook, name: b, verify: {scheme: stripe, secret: s}, start: {process: p}}
""",
}


@cache
def validator(kind):
    return Draft202012Validator(file_schema(kind))


def plain(document):
    return json.loads(dumps(document.value))


def kind_of(document):
    if is_trigger(document):
        return document.value.get("kind")
    if is_test(document):
        return "test"
    return "ruleset" if any(map(ruleset_files.is_ruleset, document.split())) else None


def read(kind, text, folder):
    """Give the text to the kind's real reader, which must accept it, and return its documents."""
    (folder / "p.yaml").write_text(DEFINITION)
    (file := folder / "sample.yaml").write_text(text)
    documents = read_file(file)
    if kind == "test":
        read_suite(file)
    elif kind == "ruleset":
        ruleset_files.read_ruleset(documents, source=str(file)).compile({})
    elif faults := read_triggers(documents, [])[1]:
        raise DocumentError(*faults)
    return documents


def parts(schema):
    """Every object in a schema."""
    if isinstance(schema, dict):
        yield schema
    if isinstance(schema, dict | list):
        for member in schema.values() if isinstance(schema, dict) else schema:
            yield from parts(member)


def is_record(schema):
    return "properties" in schema and "additionalProperties" in schema


def records_at(kind, schema, value, path):
    """The parts of the schema that list the keys of the object at this path of the value."""
    root = validator(kind)
    beside = list(schema.get("allOf", []))
    if "$ref" in schema:
        beside.append(root.schema["$defs"][schema["$ref"].rpartition("/")[2]])
    if "if" in schema:
        holds = root.evolve(schema=schema["if"]).is_valid(value)
        beside.append(schema.get("then" if holds else "else", {}))
    for other in beside:
        yield from records_at(kind, other, value, path)
    if not path:
        yield from [schema] if is_record(schema) else []
        return
    key, *rest = path
    member = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    member = schema.get("items") if isinstance(key, int) else member
    if isinstance(member, dict) and (isinstance(key, int) or key in value):
        yield from records_at(kind, member, value[key], rest)


@pytest.fixture
def asked(monkeypatch):
    """The keys that the readers look for, by the path of the object."""
    found = defaultdict(set)
    read_fields, read_value = fields.read_fields, Fields.value

    def noting_fields(value, keys, problems, *more):
        found[problems.path].update(keys)
        return read_fields(value, keys, problems, *more)

    def noting_value(self, key, *default):
        path = self.problems.path
        found[path if path[:1] == ("rules",) else ("rules", *path)].add(key)
        return read_value(self, key, *default)

    for name, module in list(sys.modules.items()):
        if name.startswith("stepwell") and vars(module).get("read_fields") is read_fields:
            monkeypatch.setattr(module, "read_fields", noting_fields)
    monkeypatch.setattr(Fields, "value", noting_value)
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_a_schema_has_exactly_the_keys_that_its_reader_looks_for(kind, asked, tmp_path):
    # A reader takes these out before it looks at the rest.
    taken_first = {
        "schedule": {(): ["kind"]},
        "webhook": {(): webhook._ADDED_BY_A_REPLY},
        "ruleset": {(): ruleset_files._KEYS},
        "test": {("tests", 0, "outcomes", "call", 0): ["instance"]},
    }
    schema, known = validator(kind).schema, defaultdict(set)

    def name(record):
        return record["description"], *record["properties"]

    for text in SAMPLES[kind].split("---"):
        asked.clear()
        (document,) = read(kind, text, tmp_path)
        validator(kind).validate(plain(document))
        for path, keys in [*asked.items(), *taken_first[kind].items()]:
            records = list(records_at(kind, schema, plain(document), path))
            assert records or path[-1] == "instances", f"the schema lists no keys at {path}"
            for record in records:
                known[name(record)].update(keys)

    assert known == {name(one): set(one["properties"]) for one in parts(schema) if is_record(one)}


def test_the_samples_have_every_command_and_function_and_the_schemas_every_ending():
    assert set(re.findall(r"do: (\w+)", SAMPLES["test"])) == set(commands._OWN_KEYS)
    assert set(re.findall(r"{name: (\w+), input", SAMPLES["ruleset"])) == set(BUILT_INS)
    choices = [part.get("enum") for part in parts(file_schema("test"))]
    assert [*expectations._ENDINGS, None] in choices


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_a_valid_schema_that_describes_every_key(kind):
    schema = file_schema(kind)
    Draft202012Validator.check_schema(schema)
    for record in filter(is_record, parts(schema)):
        assert all(key["description"].endswith(".") for key in record["properties"].values())


def test_every_example_and_every_file_in_the_manual_fits():
    documents = [one for file in find_files(EXAMPLES) for one in read_file(file)]
    for page in [EXAMPLES.parent / "README.md", *(EXAMPLES.parent / "docs").glob("*.md")]:
        text = page.read_text("utf-8")
        blocks = re.findall(r"(?ms)^```(?:yaml|json)\n(.*?)^```", text)
        for block in blocks + re.findall(r"(?ms)<<'END'\n(.*?)^END", text):
            if re.search(r'(?m)^(definitions|kind|rules):|"?function"?:', block):
                documents += read_documents(block, source=page.name)
    checked = [(kind, one) for one in documents if (kind := kind_of(one)) in KINDS]

    for kind, document in checked:
        validator(kind).validate(plain(document))
    assert {kind for kind, _ in checked} == set(KINDS)
    assert sum(one.source.endswith(".md") for _, one in checked) >= 8


def test_a_saved_finding_fits(tmp_path):
    (tmp_path / "p.yaml").write_text(DEFINITION.replace("id: call,", "id: call, only_once: true,"))
    saved = explore(tmp_path / "p.yaml").save(tmp_path / "found")
    assert saved
    for file in saved:
        validator("test").validate(plain(*read_file(file)))


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("test", "outcomes:", "outcome:"),
        ("test", "{interrupted: true}", "{status: 99}"),
        ("test", "hear: {}", "hear: {reslt: 1}"),
        ("test", "do: pause", "do: pause, force: true"),
        ("test", "do: pause", "do: halt"),
        ("test", "at: 0", "at: 5"),
        ("test", "[{body: {}}]", "[{count: 1}]"),
        ("ruleset", "{max: 2}", "{init: 2}"),
        ("ruleset", "{message: m}}}", "{message: m, level: loud}}}"),
        ("ruleset", "{id: d, name: D,", "{id: d,"),
        ("schedule", "every: 1h", "every: 1h, catch_up: 0"),
        ("schedule", "name: s", "name: a b"),
        ("webhook", "{process: p}", "{process: p, key: k}"),
    ],
)
def test_a_slip_fails_both_the_schema_and_the_reader(kind, right, wrong, tmp_path):
    text = SAMPLES[kind].replace(right, wrong)
    with pytest.raises(DocumentError):
        read(kind, text, tmp_path)
    documents = read_documents(text, source="sample.yaml")
    assert not all(validator(kind).is_valid(plain(one)) for one in documents)


def test_the_command_prints_each_schema_and_by_default_a_definitions(cli):
    assert json.loads(cli("schema").stdout) == process_schema()
    assert cli("schema", "definition").stdout == cli("schema").stdout
    for kind in KINDS:
        assert json.loads(cli("schema", kind).stdout) == file_schema(kind)
    assert "'webhook'" in cli("schema", "tests", status=2).stderr
