"""Short ways to write the parts of a JSON Schema."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]

STRING: Schema = {"type": ["string"]}
SCALAR: Schema = {"type": ["string", "number", "boolean", "null"]}
X_KEYS: Schema = {"patternProperties": {"^x-": {"description": "Yours; Stepwell ignores it."}}}


def anything(description: str) -> Schema:
    return {"description": description}


def text(description: str, *examples: str) -> Schema:
    offered = {"examples": list(examples)} if examples else {}
    return {"description": description, "type": ["string"], **offered}


def flag(description: str) -> Schema:
    return {"description": description, "type": ["boolean"]}


def integer(description: str, **bounds: int) -> Schema:
    return {"description": description, "type": ["integer"], **bounds}


def choice(description: str, values: Iterable[str]) -> Schema:
    return {"description": description, "enum": list(values)}


def list_of(description: str, element: Schema) -> Schema:
    return {"description": description, "type": ["array"], "items": element}


def map_of(description: str, member: Schema) -> Schema:
    """Describe an object whose keys are the user's own."""
    return {"description": description, "type": ["object"], "additionalProperties": member}


def record(description: str, keys: Mapping[str, Schema], required: Sequence[str] = ()) -> Schema:
    """Describe an object with only these keys. One that is not required may be null."""
    return {
        "description": description,
        "type": ["object"],
        "properties": {
            name: key if name in required else or_type(key, "null") for name, key in keys.items()
        },
        "required": list(required),
        "additionalProperties": False,
    }


def or_type(schema: Schema, name: str) -> Schema:
    """Let any value of that type pass too. Unlike with `anyOf`, editors' messages stay exact."""
    if "enum" in schema and name == "null":
        return schema | {"enum": [*schema["enum"], None]}
    if "type" in schema and name not in schema["type"]:
        return schema | {"type": [*schema["type"], name]}
    return schema


def one_or_list(schema: Schema, element: Schema | None = None) -> Schema:
    return or_type(schema, "array") | {"items": element or schema}


def by_value(key: str, cases: Mapping[str, Schema]) -> Schema:
    """Choose an object's schema by the value of one of its keys."""
    return {
        "allOf": [
            {"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": schema}
            for value, schema in cases.items()
        ]
    }
