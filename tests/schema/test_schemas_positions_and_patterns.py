"""Tuples, keys by pattern, pointers, conditions and lookaheads."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from stepwell_api.console.forms import Form
from stepwell_engine.machine import marks
from stepwell_engine.machine.xml_typing import typed_by_schema
from stepwell_schema.schemas import Mismatch, compiler
from stepwell_schema.schemas.patterns import compile_pattern
from stepwell_schema.types import SchemaTypes
from stepwell_schema.types.fit import misfit
from tests.support.checker import exporting, obj, output_type
from tests.support.schemas import compile_with_problems, compiled, mismatch, ref

TEXT = {"type": "string"}
WHOLE = {"type": "integer"}
PIN = {"type": "string", "secret": True}
ROW = {"properties": {"size": {**WHOLE, "default": 1}}}


def type_of(document):
    return SchemaTypes().of(compiled(document))


@pytest.mark.parametrize(
    "document",
    [
        {"prefixItems": [TEXT, ROW], "items": WHOLE},
        {"items": [TEXT, ROW], "additionalItems": WHOLE},
    ],
)
def test_each_position_is_conformed_to_its_own_schema(document):
    schema = compiled(document)
    dropped = schema.conform_noting(["a", {"x": 1}, 3])
    assert dropped.cleaned == ["a", {"size": 1}, 3]
    assert list(dropped.paths()) == [(1, "x")]
    assert schema.conform([]) == []
    assert mismatch(schema, [1]) == "[0]: must be string, got number"
    assert mismatch(schema, ["a", {}, 3, "b"]) == "[3]: must be integer, got string"


def test_merged_tuples_apply_each_rule_at_each_position():
    schema = compiled({"allOf": [{"prefixItems": [WHOLE, WHOLE]}, {"items": {"minimum": 0}}]})
    assert schema.conform([0, 1, "free"]) == [0, 1, "free"]
    assert mismatch(schema, [0, -1]) == "[1]: must be at least 0"


def test_a_key_is_held_to_every_pattern_that_it_matches():
    patterns = {"^n": WHOLE, "_max$": {"maximum": 5}, "^row": ROW}
    schema = compiled({"properties": {"n": {"minimum": 1}}, "patternProperties": patterns})
    dropped = schema.conform_submitted({"n": 1, "n_max": 5, "row1": {"x": 1}, "other": 1})
    assert dropped.cleaned == {"n": 1, "n_max": 5, "row1": {"size": 1}}
    assert dropped.summary() == "dropped undeclared keys: other, row1.x"
    assert mismatch(schema, {"n_max": 6}) == "n_max: must be at most 5"
    assert mismatch(schema, {"n": "1"}) == "n: must be integer, got string"


def test_a_key_that_a_pattern_keeps_is_no_near_miss():
    schema = compiled({"properties": {"total": {}}, "patternProperties": {"^T": {}}})
    assert schema.conform_submitted({"Total": 1, "z": 1}).cleaned == {"Total": 1}
    with pytest.raises(Mismatch, match='did you mean "total"'):
        schema.conform_submitted({"totl": 1})


@pytest.mark.parametrize(
    ("document", "value", "in_form"),
    [
        ({"prefixItems": [TEXT, PIN]}, ["a", "4711"], []),
        ({"prefixItems": [{"properties": {"p": PIN}}]}, [{"p": "4711"}], [{}]),
        ({"patternProperties": {"^a": TEXT, "p$": PIN}}, {"a": "x", "ap": "4711"}, {"a": "x"}),
        ({"properties": {"pin": TEXT}, "patternProperties": {"^p": PIN}}, {"pin": "4711"}, {}),
        ({"properties": {"a": PIN, "b": {"$ref": "#/properties/a"}}}, {"b": "4711"}, {}),
    ],
)
def test_a_secret_is_hidden_wherever_it_is_declared(document, value, in_form):
    assert "4711" not in str(marks.mask(marks.of_type(type_of(document), value), value))
    assert Form("f", compiled(document), label="F").without_secrets(value) == in_form


@pytest.mark.parametrize(
    ("document", "kind", "sketch"),
    [
        ({"prefixItems": [TEXT, WHOLE], "items": False}, "json", "[string, integer]"),
        ({"prefixItems": [WHOLE], "items": TEXT}, "json", "[integer, …]"),
        ({"patternProperties": {"^a": WHOLE}}, "json", "{/^a/: integer}"),
        ({"anyOf": [{"not": {}}, ROW]}, "group", '{"size": integer}'),
    ],
)
def test_a_form_offers_no_field_that_could_not_hold_the_value(document, kind, sketch):
    field = Form("f", compiled(document), label="F").root
    assert (field.kind, field.sketch) == (kind, sketch)


@pytest.mark.parametrize(
    ("expression", "spelt"),
    [
        ("input.pair[0]", "string"),
        ("input.pair[1]", "integer|null"),
        ("input.pair[len(input.pair) - 1]", "integer|null|string"),
        ("input.rates.EUR", "integer|null"),
        ("input.rates[input.pair[0]]", "integer|null"),
    ],
)
def test_the_checker_knows_positions_and_patterns(expression, spelt):
    pair = {"prefixItems": [TEXT, WHOLE], "minItems": 1, "maxItems": 2}
    schema = obj(pair=pair, rates={"patternProperties": {"^[A-Z]+$": WHOLE}})
    found = output_type(exporting(f"$: {expression}", input_schema=schema), "a")
    assert sorted(re.findall(r"\w+", found)) == spelt.split("|")


def test_xml_is_typed_by_position_and_pattern():
    schema = compiled({"patternProperties": {"^n": {"prefixItems": [TEXT, WHOLE]}}})
    assert typed_by_schema({"n1": [{"$text": "1"}, {"$text": "2"}]}, schema) == {"n1": ["1", 2]}


def test_tuples_fit_by_position():
    pair, swapped = ({"prefixItems": p, "items": False} for p in ([TEXT, WHOLE], [WHOLE, TEXT]))
    assert misfit(type_of(pair), type_of({"items": {"type": ["string", "integer"]}})) is None
    found = misfit(type_of(pair), type_of(swapped))
    assert found.message == "its element 0 must be an integer, but is a string"


@pytest.mark.parametrize(
    "pointer",
    [
        "#/properties/a~1b%20~0",
        "#/definitions/Word",
        "#/definitions/Pair/items/1",
        "#/$defs/Shared/anyOf/0",
        "#/definitions/Shared/anyOf/0",
    ],
)
def test_any_local_pointer_resolves_and_survives_being_made_standalone(pointer):
    document = {
        "definitions": {"Word": TEXT, "Pair": {"items": [WHOLE, TEXT]}},
        "properties": {"a/b ~": TEXT, "it": {"$ref": pointer}},
    }
    schema = compiled(document, {"Shared": {"anyOf": [TEXT, WHOLE]}})
    moved = schema.standalone(names_only=True)
    outer = {"$defs": moved.pop("$defs"), "items": moved}
    assert compiled(outer).node.items.properties["it"].types == ("string",)
    assert compiled(schema.standalone()).node.properties["it"].types == ("string",)


def test_in_a_shared_schema_a_pointer_begins_at_that_schema():
    tree = {"properties": {"size": {"default": 1}, "kids": {"items": {"$ref": "#"}}}}
    schema = compiled({"properties": {"tree": ref("Tree")}}, {"Tree": tree})
    for each in (schema, compiled(schema.standalone())):
        assert each.conform({"tree": {"kids": [{}]}})["tree"]["kids"] == [{"size": 1}]


def test_a_misspelt_pointer_gets_a_suggestion():
    document = {"properties": {"street": TEXT, "b": {"$ref": "#/properties/stret"}}}
    assert compile_with_problems(document)[1][0].endswith('did you mean "street"?')


def test_a_secret_may_be_tested_where_it_is_also_declared():
    card = {"properties": {"card": ref("Card")}}
    schema = compiled({**card, "if": {"required": ["card"]}, "then": card}, {"Card": PIN})
    assert schema.node.properties["card"].secret


def test_a_condition_names_no_key_from_inside_a_secret():
    then = {"properties": {"pins": {"additionalProperties": WHOLE}}}
    schema = compiled({"properties": {"pins": {"secret": True}}, "if": True, "then": then})
    assert mismatch(schema, {"pins": {"4711": ""}}).startswith('pins["***"]: must be integer')


def test_conditions_that_recur_take_no_exponential_work(monkeypatch):
    again = {"items": {"$ref": "#"}}
    schema, value = compiled({"if": again, "then": again, "else": again}), []
    for _ in range(30):
        value = [value]
    monkeypatch.setattr(compiler, "MAX_CONFORM_STEPS", 10_000)
    assert schema.conform(value) == value
    assert "limit of 10000 steps" in mismatch(compiled({"contains": TEXT}), [1] * 1000)


values = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from("ab"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)
tests = st.recursive(
    st.sampled_from([True, False, TEXT, WHOLE, {"minimum": 1}, {"required": ["a"]}]),
    lambda inner: st.one_of(
        st.fixed_dictionaries({"if": inner}, optional={"then": inner, "else": inner}),
        st.fixed_dictionaries(
            {"contains": inner},
            optional={"minContains": st.integers(0, 2), "maxContains": st.integers(0, 2)},
        ),
        st.fixed_dictionaries({"prefixItems": st.lists(inner, max_size=2), "items": inner}),
        st.fixed_dictionaries(
            {"patternProperties": st.dictionaries(st.sampled_from("a."), inner)},
            optional={"additionalProperties": inner},
        ),
        st.just({"dependentRequired": {"a": ["b"]}}),
    ),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(tests, st.lists(values, min_size=3, max_size=3))
def test_a_condition_means_what_it_does_in_json_schema(test, samples):
    document = {"if": test, "else": False}
    for value in samples:
        if Draft202012Validator(document).is_valid(value):
            assert compiled(document).conform(value) == value
        else:
            assert mismatch(compiled(document), value)


@pytest.mark.parametrize(
    "pattern",
    [r"^(?!\.)(?!.*\.\.)[a.]+$", r"^(?=.*[)|])(?=(a|\))+)(a|\)|\.)*$", r"^(?!^[-.]*$)-?a*\.?a*$"],
)
def test_leading_lookaheads_match_as_they_do_in_python(pattern):
    for text in ["", ".", "a", ".a", "a.a", "a..a", "a)", ".)", "-.", "-a."]:
        assert compile_pattern(pattern).matches(text) == bool(re.search(pattern, text)), text


@pytest.mark.parametrize(
    "pattern", ["(?=a)", "^a(?!b)", "^(?=a)b|c", "(?<=a)b", "(?<!a)b", "^" + "(?=a)" * 17]
)
def test_any_other_lookaround_is_refused_with_what_to_do(pattern):
    with pytest.raises(ValueError, match="right after a leading"):
        compile_pattern(pattern)
