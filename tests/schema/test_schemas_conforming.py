from copy import deepcopy
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from stepwell_schema.schemas import Mismatch, compiler
from tests.support.schemas import compiled, mismatch, ref

TEXT = {"type": "string"}
WHOLE = {"type": "integer"}


def conforms(schema, value):
    try:
        schema.conform(value)
    except Mismatch:
        return False
    return True


@pytest.mark.parametrize(
    ("document", "good", "bad"),
    [
        (WHOLE, [7, Decimal("7.00"), Decimal("1E+3")], ["7", True, Decimal("7.5"), None]),
        ({"type": ["integer", "number"]}, [1, Decimal("0.5")], [False]),
        ({"type": ["boolean", "null"]}, [False, None], [0, ""]),
        ({"enum": [1, "a", None]}, [Decimal("1.0"), "a", None], [True, "1", 2]),
        ({"const": [{"a": 1}]}, [[{"a": Decimal("1.0")}]], [[{"a": True}], []]),
        ({"const": {"a": 1}}, [{"a": 1}], [{}, {"a": 1, "b": 1}]),
        ({"const": None}, [None], [False]),
        ({"enum": [2**60 + 1]}, [2**60 + 1], [2**60]),
        ({"maximum": 5}, [5, "anything else"], [Decimal("5." + "0" * 40 + "1")]),
        ({"minimum": Decimal("0.1")}, [Decimal("0.10")], [0]),
        ({"minLength": 2, "maxLength": 2}, ["𝄞é"], ["𝄞", "abc"]),
        ({"minItems": 1, "maxItems": 1}, [[{"a": 1}]], [[], [1, 2]]),
        ({"items": WHOLE}, [[], [1]], [{}, "", [None]]),
        ({"required": ["a"]}, [{"a": None}, {"a": {"b": 1}}], [{}, 3]),
        ({"pattern": r"^\d+$"}, ["12", 5], ["12\n", "١٢"]),
        ({"pattern": r"^[\u00e0-\u00ff].$"}, ["éé"], ["ee"]),
        ({"pattern": r"^\\u0041$"}, [r"\u0041"], ["A"]),
        ({"pattern": "^(a+)+$"}, ["aaa"], ["a" * 5000 + "!"]),
        ({"multipleOf": Decimal("0.01")}, [Decimal("19.99"), 10**40], [Decimal("0.001")]),
        ({"exclusiveMinimum": 0, "exclusiveMaximum": 1}, [Decimal("0.5")], [0, 1]),
        ({"minimum": 0, "exclusiveMinimum": True}, [1], [0]),
        ({"maximum": 0, "exclusiveMaximum": False}, [0], [1]),
        ({"uniqueItems": True}, [[1, True, "1"]], [[{"a": 1}, {"a": Decimal("1.0")}]]),
        ({"uniqueItems": False}, [[1, 1]], []),
        ({"minProperties": 1}, [{"a": 1}], [{}]),
        ({"propertyNames": {"maxLength": 1}}, [{"a": 1}], [{"ab": 1}]),
        ({"not": ref("T"), "$defs": {"T": TEXT}}, [1, None], ["a"]),
        ({"oneOf": [{"minimum": 2}, {"maximum": 4}]}, [1, 5], [3]),
        ({"allOf": [{"type": "number"}, WHOLE, {"minimum": 2}]}, [2], [1, Decimal("2.5")]),
        ({"allOf": [{"pattern": "a"}, {"pattern": "b"}]}, ["ab"], ["a", "b"]),
        ({"allOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}, [2], [1, 3]),
        ({"allOf": [TEXT, WHOLE]}, [], ["a", 1, None]),
        ({"maxLength": 1, "anyOf": [TEXT, WHOLE]}, ["a", 10], ["ab"]),
        ({**ref("T"), "maxLength": 1, "$defs": {"T": TEXT}}, ["a"], ["ab", 1]),
        (True, [None, {"a": [1]}], []),
        ({"title": "t", "x-any": {"if": 1}, "format": "uuid"}, ["a", {"a": 1}], []),
    ],
)
def test_a_value_passes_unchanged_or_fails(document, good, bad):
    schema = compiled(document)
    assert [schema.conform(value) for value in good] == good
    assert [value for value in bad if conforms(schema, value)] == []


@pytest.mark.parametrize(
    ("document", "admits_null"),
    [
        ({**TEXT, "nullable": True}, True),
        ({**TEXT, "nullable": False}, False),
        ({"enum": ["a"], "nullable": True}, True),
        ({"type": ["string", "null"], "enum": ["a"]}, False),
        ({"properties": {}, "nullable": True}, True),
        (ref("T", nullable=True), True),
        ({"allOf": [ref("T")], "nullable": True}, True),
        ({"allOf": [ref("T"), {"nullable": True}]}, True),
        ({"allOf": [{**TEXT, "nullable": True}, {"minLength": 1}]}, True),
        ({"allOf": [{**TEXT, "nullable": True}, TEXT]}, False),
        ({"oneOf": [TEXT, WHOLE], "nullable": True}, True),
    ],
)
def test_nullable_widens_the_schema_that_it_stands_in(document, admits_null):
    assert conforms(compiled(document, {"T": TEXT}), None) == admits_null


def test_nullable_does_not_reach_into_properties():
    schema = compiled({"nullable": True, "properties": {"a": TEXT}})
    assert mismatch(schema, {"a": None}) == "a: must be string, got null"


def test_undeclared_keys_are_dropped_kept_or_refused():
    def with_others(**others):
        return compiled({"properties": {"a": WHOLE}, **others})

    value = {"a": 1, "b": {"c": 2}}
    assert with_others().conform(value) == {"a": 1}
    assert with_others(additionalProperties=True).conform(value) == value
    assert with_others(additionalProperties={"properties": {}}).conform(value) == {"a": 1, "b": {}}
    closed = with_others(additionalProperties=False)
    assert mismatch(closed, value) == "b: is not a declared property"


def test_a_default_fills_only_an_absent_optional_property():
    properties = {
        "own": ref("Size", default=2),
        "inherited": ref("Size"),
        "none": {**TEXT, "default": None},
        "falsy": {"default": False},
        "nested": {"default": {"junk": 1}, "properties": {"size": ref("Size")}},
    }
    defs = {"Size": {"type": ["integer", "null"], "default": 9}}
    schema = compiled({"properties": properties}, defs)
    assert schema.conform({}) == {"own": 2, "inherited": 9, "falsy": False, "nested": {"size": 9}}
    assert schema.conform({"own": None})["own"] is None
    strict = compiled({"properties": properties, "required": ["own"]}, defs)
    assert mismatch(strict, {}) == "own: is required"


def test_results_do_not_share_a_default():
    schema = compiled({"properties": {"tags": {"default": []}}})
    schema.conform({})["tags"].append("x")
    assert schema.conform({}) == {"tags": []}


def test_assertions_see_the_value_as_it_arrived():
    assert compiled({"properties": {}, "minProperties": 1}).conform({"a": 1}) == {}
    filled = compiled({"properties": {"a": {"default": 1}}, "maxProperties": 0})
    assert filled.conform({}) == {"a": 1}
    unique = compiled({"items": {"properties": {}}, "uniqueItems": True})
    assert unique.conform([{"a": 1}, {"a": 2}]) == [{}, {}]


def test_all_of_merges_properties_at_every_depth():
    left = {"properties": {"box": {"required": ["w"]}}, "additionalProperties": False}
    right = {"properties": {"box": {"required": ["h"]}, "id": WHOLE}}
    schema = compiled({"allOf": [left, right]})
    value = {"box": {"w": 1, "h": 2}, "id": 3}
    assert schema.conform(value) == value
    assert mismatch(schema, {"box": {"w": 1}}) == "box.h: is required"


def test_keywords_beside_a_choice_reach_each_arm():
    schema = compiled(
        {"properties": {"a": WHOLE, "b": WHOLE}, "oneOf": [{"required": [k]} for k in "ab"]}
    )
    assert schema.conform({"b": 1, "c": 1}) == {"b": 1}
    assert mismatch(schema, {}) == (
        "matches none of the alternatives (a: is required; or b: is required)"
    )
    assert "more than one" in mismatch(schema, {"a": 1, "b": 1})


def test_two_recursive_schemas_merge_at_every_level():
    defs = {name: {"properties": {name: {"default": 0}, "next": ref(name)}} for name in ("x", "y")}
    schema = compiled({"allOf": [ref("x"), ref("y")]}, defs)
    assert schema.conform({"next": {"y": 1}}) == {"x": 0, "y": 0, "next": {"x": 0, "y": 1}}


def test_a_mismatch_has_a_path_and_a_message():
    schema = compiled({"items": {"additionalProperties": {"items": WHOLE}}})
    with pytest.raises(Mismatch) as caught:
        schema.conform([{}, {"a.b": [1, "2"]}])
    assert caught.value.path == (1, "a.b", 1)
    assert caught.value.message == "must be integer, got string"
    assert str(caught.value) == '[1]["a.b"][1]: must be integer, got string'


def test_a_choice_blames_the_arm_that_was_meant():
    arms = [{"properties": {"by": {"const": by}}, "required": [by]} for by in ("air", "sea")]
    schema = compiled({"oneOf": [*arms, {"type": "null"}]})
    assert mismatch(schema, {"by": "sea"}) == "sea: is required"
    assert mismatch(schema, 1) == "must be object or null, got number"


@pytest.mark.parametrize(
    "document",
    [
        WHOLE,
        {"enum": ["a"]},
        {"maxLength": 1},
        {"pattern": "^a"},
        {"not": TEXT},
        {"not": {"const": "hunter2"}},
        {"anyOf": [{"maxLength": 1}, {"pattern": "^a"}]},
        {"oneOf": [TEXT, {}]},
    ],
)
def test_a_message_never_holds_the_value(document):
    assert "hunter2" not in mismatch(compiled(document), "hunter2")


def test_the_enum_of_a_secret_is_not_listed():
    assert "hunter2" not in mismatch(compiled({"enum": ["hunter2"], "secret": True}), "guess")


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        ({"type": "string"}, "must be string"),
        ({"anyOf": [{"type": "integer", "minimum": 5}, {"enum": [7]}]}, "matches none"),
    ],
)
def test_the_keys_inside_a_secret_are_not_named_unless_they_are_declared(inner, expected):
    cards = {"type": "object", "additionalProperties": inner}
    for secret in (cards, {"anyOf": [cards, {"type": "object", "required": ["other"]}]}):
        document = {"type": "object", "properties": {"cards": secret}, "secret": True}
        text = mismatch(compiled(document), {"cards": {"hunter2": 1}})
        assert text.startswith("cards")
        assert "hunter2" not in text
        assert (expected if secret is cards else "matches none") in text


def nested(depth, leaf, **beside):
    for _ in range(depth):
        leaf = {"next": leaf, **beside}
    return leaf


def test_deep_data_conforms_and_absurdly_deep_data_is_a_mismatch():
    link = {"anyOf": [{"oneOf": [{"properties": {"next": ref("L")}}, TEXT]}, {"type": "null"}]}
    schema = compiled(ref("L"), {"L": link})
    assert schema.conform(nested(200, None)) == nested(200, None)
    assert "too deep" in mismatch(schema, nested(5000, None))


def test_a_recursive_choice_is_not_exponential_in_the_depth_of_the_value():
    arms = [{"properties": {"next": ref("E"), "op": {"const": op}}} for op in "+-*"]
    schema = compiled(ref("E"), {"E": {"oneOf": [*arms, WHOLE]}})
    assert schema.conform(nested(100, 1, op="*")) == nested(100, 1, op="*")
    assert mismatch(schema, nested(100, "1", op="*")).startswith("next." * 99 + "next: must be")


def test_choices_that_share_their_arms_are_tried_once():
    defs = {f"d{i}": {"anyOf": [ref(f"d{i - 1}")] * 10} for i in range(1, 16)}
    assert "must be 1" in mismatch(compiled(ref("d15"), {**defs, "d0": {"const": 1}}), 2)


def test_conforming_stops_at_its_limit_even_under_not(monkeypatch):
    monkeypatch.setattr(compiler, "MAX_CONFORM_STEPS", 100)
    schema = compiled({"not": {"items": TEXT}})
    assert schema.conform([0] * 50) == [0] * 50
    assert "limit of 100 steps" in mismatch(schema, [0] * 200)


names = st.sampled_from("ab")
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | names,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner),
    max_leaves=4,
)
scalar_schemas = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["integer", "number", "string", "object", ["array", "null"]]),
        "minimum": st.integers(0, 3),
        "enum": st.lists(values, min_size=1, max_size=3),
    },
)


def composed(inner):
    arms = st.lists(inner, min_size=1, max_size=2)
    return st.one_of(
        st.fixed_dictionaries({}, optional={"allOf": arms, "anyOf": arms, "oneOf": arms}),
        st.fixed_dictionaries({"not": inner}),
        st.fixed_dictionaries({"type": st.just("array"), "items": inner}),
        st.fixed_dictionaries(
            {"type": st.just("object"), "properties": st.dictionaries(names, inner)},
            optional={"required": st.lists(names, max_size=1)},
        ),
    )


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.recursive(scalar_schemas, composed, max_leaves=5), st.lists(values, max_size=5))
def test_merging_agrees_with_json_schema_and_leaves_the_value_alone(document, samples):
    schema, reference = compiled(document), Draft202012Validator(document)
    for value in [*samples, None, 2, "a", [], {}]:
        before = deepcopy(value)
        assert conforms(schema, value) == reference.is_valid(value)
        assert value == before
