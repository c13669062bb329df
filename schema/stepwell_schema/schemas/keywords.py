"""The vocabulary, and what the value of each keyword must look like."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from stepwell_schema.problems import did_you_mean
from stepwell_schema.schemas.nodes import TYPE_NAMES
from stepwell_schema.values import Json, dumps, is_integer, is_number, kind_of

ANNOTATIONS = frozenset(
    {
        "$comment",
        "$schema",
        "contentEncoding",
        "contentMediaType",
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
ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "not")
SCHEMA_LISTS = ("allOf", "anyOf", "oneOf")
SCHEMA_MAPS = ("properties", "$defs")

_BOUND_PAIRS = (
    ("minimum", "maximum"),
    ("minimum", "exclusiveMaximum"),
    ("exclusiveMinimum", "maximum"),
    ("exclusiveMinimum", "exclusiveMaximum"),
    ("minLength", "maxLength"),
    ("minItems", "maxItems"),
    ("minProperties", "maxProperties"),
)

_Rule = tuple[str, Callable[[Any], bool]]
_ANYTHING: _Rule = ("anything", lambda value: True)
_TEXT: _Rule = ("a string", lambda value: isinstance(value, str))
_FLAG: _Rule = ("true or false", lambda value: isinstance(value, bool))
_NUMBER: _Rule = ("a number", is_number)
_COUNT: _Rule = ("a whole number, 0 or more", lambda value: is_integer(value) and value >= 0)
_EXCLUSIVE: _Rule = ("a number", lambda value: is_number(value) or isinstance(value, bool))


def _is_filled_list(value: Json) -> bool:
    return isinstance(value, list) and bool(value)


_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("type", "const", "default", *ONE_SCHEMA), _ANYTHING),
    **dict.fromkeys(("$ref", "$id", "$anchor", "pattern"), _TEXT),
    **dict.fromkeys(("secret", "nullable", "uniqueItems"), _FLAG),
    **dict.fromkeys(("minimum", "maximum"), _NUMBER),
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum"), _EXCLUSIVE),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), _COUNT),
    **dict.fromkeys(("minProperties", "maxProperties"), _COUNT),
    **dict.fromkeys(SCHEMA_LISTS, ("a list of at least one schema", _is_filled_list)),
    **dict.fromkeys(SCHEMA_MAPS, ("an object of schemas", lambda value: isinstance(value, dict))),
    "enum": ("a list of at least one value", _is_filled_list),
    "multipleOf": ("a number above 0", lambda value: is_number(value) and value > 0),
    "required": (
        'a list of property names, written beside "properties"',
        lambda value: isinstance(value, list) and all(isinstance(name, str) for name in value),
    ),
}


def keyword_fault(keyword: str, value: Json) -> str | None:
    """What is wrong with a keyword that is no annotation, leaving aside its subschemas."""
    if keyword not in _RULES:
        return f"unknown keyword {dumps(keyword)}" + did_you_mean(keyword, [*_RULES, *ANNOTATIONS])
    if keyword == "type":
        return _type_fault(value)
    expected, is_valid = _RULES[keyword]
    return None if is_valid(value) else f"must be {expected}"


def _type_fault(value: Json) -> str | None:
    for name in value if isinstance(value, list) and value else [value]:
        if name is None:
            return 'write the type "null" in quotes'
        if not isinstance(name, str):
            return f"must be a type name or a list of at least one, got {kind_of(name)}"
        if name not in TYPE_NAMES:
            hint = did_you_mean(name, TYPE_NAMES) or f"; the types are {', '.join(TYPE_NAMES)}"
            return f"unknown type {dumps(name)}{hint}"
    return None


def crossed_bounds(merged: list[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    """Each lower bound that lies above an upper one, and the complaint about it."""
    for lower, upper in _BOUND_PAIRS:
        lows = [keywords[lower] for keywords in merged if lower in keywords]
        highs = [keywords[upper] for keywords in merged if upper in keywords]
        if lows and highs and max(lows) > min(highs):
            yield lower, f"{lower} {dumps(max(lows))} is above {upper} {dumps(min(highs))}"
