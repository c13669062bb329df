"""The vocabulary, and what the value of each keyword must look like."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from stepwell_schema.hints import key_hint
from stepwell_schema.near_miss import near_miss
from stepwell_schema.schemas.nodes import TYPE_NAMES
from stepwell_schema.values import Json, dumps, is_integer, is_number, kind_of

ANNOTATIONS = frozenset(
    {
        "$comment",
        "$schema",
        "contentEncoding",
        "contentMediaType",
        "contentSchema",
        "deprecated",
        "description",
        "discriminator",
        "example",
        "examples",
        "externalDocs",
        "format",
        "readOnly",
        "title",
        "writeOnly",
        "xml",
    }
)
CONDITIONS = ("if", "then", "else", "contains")
"""Their subschemas only test a value: they declare nothing, and imply no type."""
ONE_SCHEMA = (
    "items",
    "additionalItems",
    "additionalProperties",
    "propertyNames",
    "not",
    *CONDITIONS,
)
SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
SCHEMA_MAPS = ("properties", "patternProperties", "$defs", "definitions")

# The rest of JSON Schema's keywords, in all drafts since the fourth, each with what to do.
_UNSUPPORTED = {
    "unevaluatedProperties": 'use "additionalProperties", which sees all the members of an allOf',
    "unevaluatedItems": 'use "items"',
    "dependentSchemas": 'use "if" with "required", and "then"',
    "dependencies": 'use "dependentRequired", or "if" and "then"',
    "$dynamicRef": 'use "$ref"',
    "$recursiveRef": 'use "$ref"',
    "$dynamicAnchor": 'use "$anchor"',
    "$recursiveAnchor": 'use "$anchor"',
    "$vocabulary": "remove it",
    "id": 'use "$id"',
}
_ADVICE = {"optional": 'a property is optional unless "required", beside "properties", lists it'}

_BOUND_PAIRS = (
    ("minimum", "maximum"),
    ("minimum", "exclusiveMaximum"),
    ("exclusiveMinimum", "maximum"),
    ("exclusiveMinimum", "exclusiveMaximum"),
    ("minLength", "maxLength"),
    ("minItems", "maxItems"),
    ("minProperties", "maxProperties"),
)


@dataclass(frozen=True, slots=True)
class Rule:
    expected: str
    is_valid: Callable[[Any], bool]
    json_schema: Mapping[str, Json]
    """The same rule for editors, leaving aside subschemas."""


def _is_filled_list(value: Json) -> bool:
    return isinstance(value, list) and bool(value)


_ANYTHING = Rule("anything", lambda value: True, {})
_TEXT = Rule("a string", lambda value: isinstance(value, str), {"type": "string"})
_FLAG = Rule("true or false", lambda value: isinstance(value, bool), {"type": "boolean"})
_NUMBER = Rule("a number", is_number, {"type": "number"})
_COUNT = Rule(
    "a whole number, 0 or more",
    lambda value: is_integer(value) and value >= 0,
    {"type": "integer", "minimum": 0},
)
_EXCLUSIVE = Rule(
    "a number",
    lambda value: is_number(value) or isinstance(value, bool),
    {"type": ["number", "boolean"]},
)
_STEP = Rule(
    "a number above 0",
    lambda value: is_number(value) and value > 0,
    {"type": "number", "exclusiveMinimum": 0},
)
_VALUES = Rule("a list of at least one value", _is_filled_list, {"type": "array", "minItems": 1})
_SCHEMAS = replace(_VALUES, expected="a list of at least one schema")
_NAMED = Rule("an object of schemas", lambda value: isinstance(value, dict), {"type": "object"})
_NAMES = Rule(
    'a list of property names, written beside "properties"',
    lambda value: isinstance(value, list) and all(isinstance(name, str) for name in value),
    {"type": "array", "items": {"type": "string"}},
)
_POSITIONS = Rule("a list of schemas", lambda value: isinstance(value, list), {"type": "array"})
_DEPENDENTS = Rule(
    "an object with a list of property names for each key",
    lambda value: isinstance(value, dict) and all(map(_NAMES.is_valid, value.values())),
    {"type": "object", "additionalProperties": dict(_NAMES.json_schema)},
)

KEYWORDS: Mapping[str, tuple[Rule, str]] = {
    "type": (_ANYTHING, "The kind of value, or a list of kinds. Nothing is converted."),
    "const": (_ANYTHING, "The only value allowed."),
    "enum": (_VALUES, "The values allowed."),
    "default": (_ANYTHING, "Fills in a property that is absent and not required."),
    "nullable": (_FLAG, "Admits null as well."),
    "secret": (_FLAG, "Hides the value, and all inside it, wherever it is shown."),
    "properties": (_NAMED, "The declared keys of an object, each with its schema."),
    "required": (_NAMES, "The keys that must be present."),
    "dependentRequired": (_DEPENDENTS, "For a key, the others that must be present with it."),
    "patternProperties": (_NAMED, "Keeps the keys that match a pattern, each with its schema."),
    "additionalProperties": (_ANYTHING, "Keeps undeclared keys, or refuses them if `false`."),
    "propertyNames": (_ANYTHING, "A schema for every key."),
    "minProperties": (_COUNT, "The fewest keys."),
    "maxProperties": (_COUNT, "The most keys."),
    "items": (_ANYTHING, "The schema of each element, after those of `prefixItems`."),
    "prefixItems": (_POSITIONS, "The schemas of the first elements, by position."),
    "additionalItems": (_ANYTHING, "The schema of the elements after a list under `items`."),
    "contains": (_ANYTHING, "A schema that some element must match."),
    "minContains": (_COUNT, "The fewest elements that match `contains`. Default 1."),
    "maxContains": (_COUNT, "The most elements that match `contains`."),
    "minItems": (_COUNT, "The fewest elements."),
    "maxItems": (_COUNT, "The most elements."),
    "uniqueItems": (_FLAG, "No two elements may be equal."),
    "minLength": (_COUNT, "The fewest code points."),
    "maxLength": (_COUNT, "The most code points."),
    "pattern": (_TEXT, "An RE2 expression that must match somewhere in the string."),
    "minimum": (_NUMBER, "The lowest number allowed."),
    "maximum": (_NUMBER, "The highest number allowed."),
    "exclusiveMinimum": (_EXCLUSIVE, "A number to stay above, or `true` beside `minimum`."),
    "exclusiveMaximum": (_EXCLUSIVE, "A number to stay below, or `true` beside `maximum`."),
    "multipleOf": (_STEP, "The number must be an exact multiple of this."),
    "allOf": (_SCHEMAS, "Schemas that are merged into one."),
    "anyOf": (_SCHEMAS, "Alternatives. The first that conforms gives the result."),
    "oneOf": (_SCHEMAS, "Alternatives, of which exactly one must conform."),
    "not": (_ANYTHING, "A schema that the value must not conform to."),
    "if": (_ANYTHING, "A schema that chooses between `then` and `else`."),
    "then": (_ANYTHING, "A schema that the value must match if it matches `if`."),
    "else": (_ANYTHING, "A schema that the value must match unless it matches `if`."),
    "$ref": (_TEXT, "`#/$defs/NAME`, another JSON pointer or `#ANCHOR`. Nothing is fetched."),
    "$defs": (_NAMED, "Named schemas to refer to."),
    "definitions": (_NAMED, "Named schemas to refer to, as older drafts spell it."),
    "$anchor": (_TEXT, "Names this schema for `$ref: '#ANCHOR'`."),
    "$id": (_TEXT, "Makes references below look in this schema's `$defs` first."),
}
"""Each keyword that is no annotation, with the rule for its value and a description."""


def keyword_fault(keyword: str, value: Json) -> str | None:
    """What is wrong with a keyword that is no annotation, leaving aside its subschemas."""
    if keyword not in KEYWORDS:
        return _unknown_keyword_fault(keyword, value)
    if keyword == "type":
        return _type_fault(value)
    rule, _ = KEYWORDS[keyword]
    return None if rule.is_valid(value) else f"must be {rule.expected}"


def _unknown_keyword_fault(keyword: str, value: Json) -> str:
    unknown = f"unknown keyword {dumps(keyword)}"
    if isinstance(value, dict) and not value.keys().isdisjoint(("type", "$ref", "enum")):
        is_property = keyword == "id" or not (
            keyword in _UNSUPPORTED or near_miss(keyword, KEYWORDS)
        )
        if is_property:
            return f'{unknown}; if it is a property, it belongs under "properties"'
    if remedy := _UNSUPPORTED.get(keyword):
        return f"the JSON Schema keyword {dumps(keyword)} is not supported; {remedy}"
    advice = key_hint(keyword, [*KEYWORDS, *sorted(ANNOTATIONS)], _ADVICE)
    return unknown + (advice or '; a keyword of your own must start with "x-"')


def _type_fault(value: Json) -> str | None:
    for name in value if isinstance(value, list) and value else [value]:
        if name is None:
            return 'write the type "null" in quotes'
        if not isinstance(name, str):
            return f"must be a type name or a list of at least one, got {kind_of(name)}"
        if name not in TYPE_NAMES:
            hint = key_hint(name, TYPE_NAMES) or f"; the types are {', '.join(TYPE_NAMES)}"
            return f"unknown type {dumps(name)}{hint}"
    return None


def crossed_bounds(merged: list[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    """Each lower bound that lies above an upper one, and the complaint about it."""
    for lower, upper in _BOUND_PAIRS:
        lows = [keywords[lower] for keywords in merged if lower in keywords]
        highs = [keywords[upper] for keywords in merged if upper in keywords]
        if lows and highs and max(lows) > min(highs):
            yield lower, f"{lower} {dumps(max(lows))} is above {upper} {dumps(min(highs))}"
