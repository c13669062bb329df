"""What a parent sends must fit its child, and what the child answers must fit the parent."""

import pytest

from tests.support.checker import (
    BOOLEAN,
    INTEGER,
    NULL,
    NUMBER,
    STRING,
    array,
    dictionary,
    either,
    obj,
    problems,
    process,
    refusal,
    task,
)


def kid(**keys):
    return process(task("a"), name="kid", **keys)


def calling(*, type="child", schema=None, **keys):
    document = process(task("call", action={"type": type, "name": "kid", **keys}))
    return document if schema is None else document | {"input_schema": schema}


def chain(value):
    node = obj({"next": {"$ref": "#/$defs/node"}}, value=value)
    return {"$defs": {"node": node}, "$ref": "#/$defs/node"}


@pytest.mark.parametrize(
    ("given", "wanted", "fits"),
    [
        (STRING, {}, True),
        ({}, {}, True),
        ({}, STRING, False),
        (obj(a={}), obj(a=STRING), False),
        (INTEGER, NUMBER, True),
        (NUMBER, INTEGER, False),
        (BOOLEAN, INTEGER, False),
        (either(STRING, INTEGER), either(NUMBER, NULL, STRING), True),
        (either(STRING, NULL), STRING, False),
        (obj(a=STRING, b=STRING), obj(a=STRING), True),
        (obj(), obj({"a": STRING}), True),
        (obj({"a": STRING}), obj({"a": STRING}), True),
        (obj({"a": STRING}), obj(a=STRING), False),
        (obj({"a": STRING | {"default": "x"}}), obj(a=STRING), True),
        (obj(), obj(a=STRING | {"default": "x"}), False),
        (obj(a=either(STRING, NULL)), obj({"a": STRING}), False),
        (obj(a=STRING), dictionary(STRING), True),
        (obj(a=INTEGER), dictionary(STRING), False),
        (dictionary(INTEGER), dictionary(NUMBER), True),
        (dictionary(NUMBER), dictionary(INTEGER), False),
        (dictionary(STRING), obj(a=STRING), False),
        (obj(a=STRING), dictionary(False), False),
        (obj(a=STRING), obj(a=STRING) | {"additionalProperties": False}, True),
        (array(INTEGER), array(NUMBER), True),
        (array(NUMBER), array(INTEGER), False),
        ({"type": "array"}, array(INTEGER), False),
        (array(INTEGER), {"type": "array"}, True),
        ({"enum": ["a"]}, {"enum": ["a", "b"]}, True),
        ({"enum": ["a", "c"]}, {"enum": ["a", "b"]}, False),
        ({"enum": ["a", "b"]}, either({"const": "a"}, {"const": "b"}), True),
        (STRING, {"enum": ["a"]}, False),
        ({"enum": [2, 3]}, INTEGER | {"minimum": 2}, True),
        (INTEGER | {"minimum": 2}, NUMBER | {"minimum": 1.5}, True),
        (INTEGER | {"minimum": 1}, NUMBER | {"minimum": 1.5}, False),
        (INTEGER, INTEGER | {"maximum": 9}, False),
        (STRING | {"maxLength": 3}, STRING | {"maxLength": 3}, True),
        (STRING | {"maxLength": 4}, STRING | {"maxLength": 3}, False),
        (array(STRING) | {"minItems": 2}, array(STRING) | {"minItems": 1}, True),
        (array(STRING), array(STRING) | {"minItems": 1}, False),
        (STRING, STRING | {"pattern": "^a"}, True),
        (chain(INTEGER), chain(NUMBER), True),
        (chain(NUMBER), chain(INTEGER), False),
    ],
)
def test_a_type_fits_a_schema(given, wanted, fits):
    found = problems(calling(input="$: input", schema=given), kid(input_schema=wanted))
    assert (found == []) is fits


@pytest.mark.parametrize(
    ("template", "wanted", "fits"),
    [
        ("a", {"enum": ["a", "b"]}, True),
        ("c", {"enum": ["a", "b"]}, False),
        ("$: input.b ? 'a' : 'b'", {"enum": ["a", "b"]}, True),
        ("$: 'a' + ''", {"enum": ["a"]}, False),
        (True, {"const": True}, True),
        (True, {"const": 1}, False),
        (5, INTEGER | {"minimum": 5, "maximum": 5}, True),
        ("$: -5", INTEGER | {"minimum": -5, "maximum": 0}, True),
        (4, INTEGER | {"minimum": 5}, False),
        ("$: 5 + 1", INTEGER | {"minimum": 5}, False),
        ("$: 2.0", INTEGER, False),
        ("né", STRING | {"maxLength": 2}, True),
        ("né", STRING | {"minLength": 3}, False),
        ([], array(obj(a=STRING)), True),
        ([], array(STRING) | {"minItems": 1}, False),
        ("$: input.b ? [] : ['a']", array(STRING) | {"minItems": 1}, False),
        ("$: input.b ? [] : ['a']", array(STRING) | {"maxItems": 1}, True),
        ("$: null", {"type": ["string", "null"], "enum": ["a"]}, False),
        ("$: null", {"type": "string", "enum": ["a"], "nullable": True}, True),
        (["$: input.s", "b"], array(STRING) | {"minItems": 2, "maxItems": 2}, True),
        (list(range(500)), array(INTEGER | {"minimum": 0, "maximum": 499}), True),
        (list(range(500)), array(INTEGER | {"maximum": 498}), False),
        ("$: filter([1], x => false)", array(INTEGER) | {"minItems": 1}, False),
        (None, obj({"a": STRING}), True),
        (None, obj(a=STRING), False),
    ],
)
def test_a_literal_fits_what_its_value_meets(template, wanted, fits):
    assert (problems(calling(input=template), kid(input_schema=wanted)) == []) is fits


def test_a_recursive_pair_that_was_assumed_to_fit_is_compared_again_once_it_does_not():
    def defs(leaf):
        tree = obj({"link": {"$ref": "#/$defs/Link"}}) | {"required": ["z"]}
        tree["properties"]["z"] = leaf
        return {"$defs": {"Tree": tree, "Link": obj(tree={"$ref": "#/$defs/Tree"})}}

    tree, link = {"$ref": "#/$defs/Tree"}, {"$ref": "#/$defs/Link"}
    given = obj(a=tree, b=link) | defs(STRING)
    wanted = obj(a=either(tree, obj()), b=link) | defs(INTEGER)
    assert "b.tree.z" in refusal(calling(input="$: input", schema=given), kid(input_schema=wanted))


def test_every_member_that_does_not_fit_is_reported():
    parent = calling(input={"a": "$: input.s", "b": "$: input.i", "c": "$: input.oi"})
    found = problems(parent, kid(input_schema=obj(a=INTEGER, b=INTEGER, c=INTEGER)))
    assert [each.partition(":")[0][-7:] for each in found] == ["input.a", "input.c"]


def test_a_child_without_an_input_schema_takes_anything():
    assert problems(calling(input="$: input.u"), kid(input_schema=None)) == []


def test_each_element_of_over_must_fit():
    parent = calling(type="child_list", over="$: input.rows")
    assert problems(parent, kid(input_schema=obj(n=NUMBER))) == []
    assert "action.over" in refusal(parent, kid(input_schema=obj(note=STRING)))


def test_each_child_of_a_map_must_fit():
    children = {"good": {"name": "kid", "input": 1}, "bad": {"name": "kid", "input": "1"}}
    parent = process(task("call", action={"type": "child_map", "children": children}))
    assert "action.children.bad.input" in refusal(parent, kid(input_schema=INTEGER))


def test_a_process_that_calls_itself_must_fit_itself():
    parent = calling(name="p", input={"n": "$: input.n / 2"}, schema=obj(n=INTEGER))
    assert "action.input" in refusal(parent)


@pytest.mark.parametrize(
    ("output", "wanted", "fits"),
    [
        ({"n": "$: input.i", "extra": 1}, obj(n=NUMBER), True),
        ({"n": "$: input.oi"}, obj(n=NUMBER), False),
        ({}, obj(n=NUMBER), False),
        ("$: input.u", obj(n=NUMBER), True),
        ("$: input.us[0]", obj(n=NUMBER), True),
        ({"n": "$: input.b ? input.u : 'a'"}, obj(n=NUMBER), True),
        ({"deep": ["$: input.u"]}, obj(deep=array(STRING)), True),
        ({"a": "$: input.u", "b": 1}, obj(a=STRING, b=STRING), False),
        (None, obj(n=NUMBER), True),
    ],
)
@pytest.mark.parametrize(
    "keys", [{"input": "$: input"}, {"type": "child_list", "over": "$: [input]"}]
)
def test_the_output_of_a_child_must_fit_unless_it_is_unknown(output, wanted, fits, keys):
    found = problems(calling(result_schema=wanted, **keys), kid(output=output))
    assert (found == []) is fits
    assert all("result_schema" in problem for problem in found)
