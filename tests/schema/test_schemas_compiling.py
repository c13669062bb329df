from copy import deepcopy
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell_schema.schemas import Choice, Mismatch, compiler
from tests.support.schemas import compile_with_problems, compiled, mismatch, ref

TEXT = {"type": "string"}
WHOLE = {"type": "integer"}


def only_problem(document, defs=None):
    [problem] = compile_with_problems(document, defs)[1]
    return problem


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        ({"items": {"tpye": "a"}}, 'items.tpye: unknown keyword "tpye"; did you mean "type"?'),
        ({"not": {"dependencies": {}}}, 'not.dependencies: the JSON Schema keyword "dependencies"'),
        ({"then": TEXT}, 'then: has no effect without "if"'),
        ({"maxContains": 1}, 'maxContains: has no effect without "contains"'),
        ({"additionalItems": TEXT}, 'additionalItems: has no effect unless "items" is a list'),
        ({"prefixItems": [], "items": [TEXT]}, "items: must be one schema"),
        ({"dependentRequired": {"a": "b"}}, "dependentRequired: must be an object with a list"),
        ({"patternProperties": {"(": {}}}, 'patternProperties["("]: invalid pattern'),
        ({"$ref": "#"}, '$ref: "#" leads back to itself'),
        ({"if": {"$ref": "#"}}, 'if.$ref: "#" leads back to itself'),
        ({"$ref": "#/enum/0", "enum": [{}]}, '$ref: "#/enum/0" does not resolve'),
        ({"contains": {"secret": True}}, "contains: a secret under if, then, else or contains"),
        (False, "a schema is an object"),
        ({"type": ["null", "strng"]}, 'type: unknown type "strng"; did you mean "string"?'),
        ({"type": None}, 'type: write the type "null" in quotes'),
        ({"type": []}, "type: must be a type name"),
        ({"items": [1]}, "items[0]: a schema is an object"),
        ({"properties": {"a": "string"}}, "properties.a: a schema is an object"),
        ({"required": "a"}, "required: must be a list of property names"),
        ({"enum": []}, "enum: must be a list"),
        ({"oneOf": []}, "oneOf: must be a list"),
        ({"minimum": "1"}, "minimum: must be a number"),
        ({"maxLength": -1}, "maxLength: must be a whole number"),
        ({"multipleOf": 0}, "multipleOf: must be a number above 0"),
        ({"secret": "yes"}, "secret: must be true or false"),
        ({"exclusiveMinimum": True}, "exclusiveMinimum: must be a number, or true with minimum"),
        ({"minLength": 3, "maxLength": 1}, "minLength: minLength 3 is above maxLength 1"),
        ({"exclusiveMinimum": 3, "maximum": 1}, "exclusiveMinimum: exclusiveMinimum 3 is above"),
        ({"minimum": 3, "exclusiveMinimum": True, "maximum": 1}, "minimum: minimum 3 is above"),
        ({"items": {"allOf": [{"minimum": 3}, {"maximum": 1}]}}, "items: minimum 3 is above"),
        ({"pattern": "[a"}, "pattern: invalid pattern: missing ]"),
        ({"pattern": r"(a)\1"}, "pattern: invalid pattern"),
        ({"pattern": "^a", "default": "b"}, "default: the default does not conform"),
        ({"$ref": "file:///schema.json"}, '$ref: "file:///schema.json" does not resolve'),
        ({"$ref": "#/properties/a"}, '$ref: "#/properties/a" does not resolve'),
        ({"$ref": "#nowhere"}, '$ref: "#nowhere" does not resolve'),
        ({"$anchor": "a", "not": {"$ref": "#a"}}, 'not.$ref: "#a" leads back to itself'),
        ({"$anchor": "a", "items": {"$anchor": "a"}}, 'items.$anchor: the anchor "a" is declared'),
        (
            {"$anchor": "a", "properties": {"b": {"$ref": "#a", "default": {}}}},
            "properties.b.default: the default never ends",
        ),
    ],
)
def test_a_fault_is_reported_at_its_place(document, problem):
    assert only_problem(document).startswith(problem)


def test_a_misspelt_reference_gets_a_suggestion():
    assert only_problem(ref("Adress"), {"Address": {}}).endswith('did you mean "Address"?')


def test_shared_defs_must_be_an_object():
    assert only_problem({}, []) == "shared: must be an object of schemas by name, got array"


@pytest.mark.parametrize(
    "faulty",
    [
        {"typo": 1},
        {**WHOLE, "default": "x"},
        {"minimum": 2, "maximum": 1},
        {"allOf": [{"minimum": 2}, {"maximum": 1}]},
        {"anyOf": [ref("Bad"), TEXT]},
        ref("Missing"),
    ],
)
def test_a_shared_fault_is_reported_once_whether_used_or_not(faulty):
    user = {"default": {}, "properties": {"a": ref("Bad"), "b": ref("Bad", secret=True)}}
    for document in ({}, user):
        assert only_problem(document, {"Alias": ref("Bad"), "Bad": faulty}).startswith("shared.Bad")


def test_an_inherited_default_must_meet_the_keywords_beside_the_reference():
    problem = only_problem({"items": ref("N", minimum=5)}, {"N": {"default": 1}})
    assert problem == "items: the default does not conform to its schema: must be at least 5"


def test_every_fault_is_found_and_the_rest_of_the_schema_still_works():
    document = {"properties": {"a": {**WHOLE, "typo": 1}, "b": ref("Missing")}, "required": 1}
    schema, problems = compile_with_problems(document)
    assert len(problems) == 3
    assert schema.conform({"a": 1, "b": [2], "c": 3}) == {"a": 1, "b": [2]}
    assert mismatch(schema, {"a": "1"}) == "a: must be integer, got string"


def test_a_name_is_sought_in_the_nearest_id_then_the_root_then_the_definition():
    def names(level, *known):
        return {name: {"default": level} for name in known}

    uses = {"properties": {name: ref(name) for name in "abc"}, "default": {}}
    document = {
        "$defs": names("root", "a", "b"),
        "properties": {
            "with_id": {**uses, "$id": "inner", "$defs": names("id", "a")},
            "without": {**uses, "$defs": names("unreachable", "a")},
            "shared": ref("Uses"),
        },
    }
    assert compiled(document, {**names("shared", *"abc"), "Uses": uses}).conform({}) == {
        "with_id": {"a": "id", "b": "root", "c": "shared"},
        "without": {"a": "root", "b": "root", "c": "shared"},
        "shared": {"a": "shared", "b": "shared", "c": "shared"},
    }


@pytest.mark.parametrize(
    "reference", ["#word", "#/components/schemas/Word", "#/$defs/a~1b%20c", "#/$defs/Word"]
)
def test_each_spelling_of_a_reference_resolves(reference):
    defs = {"Word": {**TEXT, "$anchor": "word"}, "a/b c": TEXT}
    assert compiled({"$ref": reference}, defs).node.types == ("string",)
    assert compiled({"$ref": reference, "$defs": defs}).node.types == ("string",)


def test_the_tree_is_merged_and_closes_its_cycles():
    tree = {
        "allOf": [{"required": ["id"]}, {"nullable": True}],
        "properties": {
            "kids": {"items": ref("Tree"), "maxItems": 4},
            "pin": ref("Pin", secret=True, minimum=3),
            "size": {"enum": [1, Decimal("2.5")]},
            "tag": {"secret": True, "oneOf": [{"const": "a"}, WHOLE]},
        },
    }
    node = compiled(ref("Tree"), {"Tree": tree, "Pin": {**WHOLE, "minimum": 1, "default": 5}}).node
    kids, pin, size, tag, identifier = node.properties.values()
    assert (node.types, node.required) == (("object", "null"), {"id"})
    assert (kids.types, kids.max_items, kids.items) == (("array",), 4, node)
    assert (pin.types, pin.secret, pin.minimum, pin.default) == (("integer",), True, 3, 5)
    assert size.types == ("number",)
    assert isinstance(tag, Choice)
    assert [(arm.enum, arm.secret) for arm in tag.arms] == [(("a",), True), (None, True)]
    assert identifier.is_unknown


def test_standalone_adds_only_the_shared_schemas_that_are_reached():
    defs = {"A": {"items": ref("B")}, "B": {"items": ref("A")}, "Unused": TEXT}
    document = {"title": "t", "properties": {"a": ref("A")}, "example": ref("Unused")}
    before = deepcopy(document)
    schema = compiled(document, defs)
    assert schema.standalone() == {**document, "$defs": {"A": defs["A"], "B": defs["B"]}}
    assert schema.document == before
    assert compiled(TEXT, defs).standalone() == TEXT
    assert compiled(True, defs).standalone() is True


def test_standalone_keeps_its_meaning_when_names_collide():
    defs = {
        "Id": {"$anchor": "id", "default": "shared"},
        "Row": {"default": {}, "properties": {"id": ref("Id")}},
        "Own": {
            "default": {},
            "properties": {"id": ref("Id")},
            "$defs": {"Id": {"default": "own"}},
        },
    }
    properties = {"id": ref("Id"), "row": ref("Row"), "own": ref("Own"), "by": {"$ref": "#id"}}
    schema = compiled({"properties": properties, "$defs": {"Id": {"default": "root"}}}, defs)
    expected = {"id": "root", "row": {"id": "shared"}, "own": {"id": "own"}, "by": "shared"}
    assert schema.conform({}) == compiled(schema.standalone()).conform({}) == expected


def test_a_schema_may_be_nested_as_deep_as_any_value():
    document = TEXT
    for _ in range(127):
        document = {"items": document}
    assert compiled(document).standalone() == document
    assert "limit of 128 levels" in only_problem({"items": document})


def test_a_long_chain_of_objects_compiles():
    defs = {f"d{i}": {"items": ref(f"d{i + 1}")} for i in range(1500)}
    assert compiled(ref("d0"), {**defs, "d1500": TEXT}).conform([[[]]]) == [[[]]]


def test_too_many_choices_for_one_value_are_refused():
    members = [{"anyOf": [{"minimum": i}]} for i in range(17)]
    assert compiled({"allOf": members[:16]}).conform(20) == 20
    assert "limit of 16 anyOf and oneOf" in only_problem({"allOf": members})


@pytest.mark.parametrize(
    "defs",
    [
        {"A": {"allOf": [{"anyOf": [{"minimum": i}, {"maximum": i}, TEXT]} for i in range(16)]}},
        {"d60": {"default": 1}}
        | {
            f"d{i}": {"default": {}, "properties": dict.fromkeys("ab", ref(f"d{i + 1}"))}
            for i in range(60)
        },
    ],
    ids=["choices", "defaults"],
)
def test_an_exponential_schema_is_refused_once(defs, monkeypatch):
    monkeypatch.setattr(compiler, "MAX_COMPILE_STEPS", 20_000)
    assert "limit of 20000 steps" in only_problem(TEXT, defs)


words = st.sampled_from(
    [
        *("type", "properties", "required", "additionalProperties", "items", "enum", "const"),
        *("anyOf", "oneOf", "allOf", "not", "nullable", "default", "minimum", "exclusiveMinimum"),
        *("$ref", "$defs", "$anchor", "$id", "pattern", "propertyNames", "multipleOf"),
        *("prefixItems", "additionalItems", "patternProperties", "definitions", "contains", "if"),
        *("then", "else", "dependentRequired", "#", "#/items", "#/items/0", "#/definitions/a"),
        *("a", "#a", "#/$defs/a", "object", "null"),
    ]
)
documents = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(words, documents, max_size=3), documents, documents)
def test_any_document_compiles_to_something_usable(document, shared, value):
    before = deepcopy(document)
    schema, problems = compile_with_problems(document, {"a": shared})
    alone = schema.standalone()
    assert document == before
    if not problems:
        compiled(alone)
        compiled(schema.standalone(names_only=True))
    try:
        schema.conform(value)
    except Mismatch as error:
        assert error.message
