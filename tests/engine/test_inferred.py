"""The schemas that validate gives, as a tool that knows only JSON Schema reads them."""

import pytest
from jsonschema import Draft202012Validator

from stepwell_engine.operations.inferred import describe_types
from tests.support.engine import as_json
from tests.support.machine import compiled


@pytest.mark.parametrize("prefix", ["#/$defs/", "#/components/schemas/"])
@pytest.mark.parametrize("part", ["process_input", "process_output"])
def test_references_resolve_within_the_reply(prefix, part):
    definition = compiled(f"""
        $defs:
          Link:
            type: object
            properties: {{size: {{type: integer}}, next: {{$ref: "{prefix}Link"}}}}
        input_schema: {{$id: "urn:example:chain", $ref: "{prefix}Link"}}
        tasks: [{{id: a, switch: end}}]
        output: "$: input"
    """)
    reply = as_json(describe_types(definition))
    validator = Draft202012Validator(reply | {"$ref": f"#/{part}"})
    assert "$id" not in reply[part]
    assert validator.is_valid({"next": {"size": 1}})
    assert not validator.is_valid({"next": {"size": "big"}})


def test_an_undo_is_described_under_its_own_name():
    definition = compiled("""
        tasks: [{id: a, undo: {action: {type: external, input: "$: now"}}, switch: end}]
    """)
    undo = describe_types(definition).tasks["a.undo"]
    assert (undo.action_type, undo.input) == ("external", {"type": "integer"})


@pytest.mark.parametrize(
    ("pointer", "good", "bad"),
    [
        ("#", {"size": 1}, {"size": "big"}),
        ("#/properties/size", 1, "big"),
        ("#/definitions/Flag", True, 1),
    ],
)
def test_a_pointer_into_a_schema_still_finds_its_target_in_the_reply(pointer, good, bad):
    definition = compiled(f"""
        input_schema:
          type: object
          definitions: {{Flag: {{type: boolean}}}}
          properties: {{size: {{type: integer}}, other: {{$ref: "{pointer}"}}}}
        tasks: [{{id: a, switch: end}}]
    """)
    reply = as_json(describe_types(definition))
    validator = Draft202012Validator(reply).evolve(schema=reply["process_input"])
    assert validator.is_valid({"other": good})
    assert not validator.is_valid({"other": bad})


def test_the_input_of_a_fetch_may_be_its_form():
    action = "{type: fetch, url: 'http://a.invalid', form: {n: 1}}"
    reply = as_json(describe_types(compiled(f"tasks: [{{id: a, action: {action}, switch: end}}]")))
    assert reply["tasks"]["a"]["input"]["required"] == ["n"]
