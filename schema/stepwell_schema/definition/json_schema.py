"""The definition format as a JSON Schema for editors, made from the tables that the reader uses.

It accepts whatever the reader does. Rules that span several keys are the reader's alone.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from stepwell_schema.definition import keys
from stepwell_schema.definition.choices import JOINS, ON_FAILURE
from stepwell_schema.definition.keys import Key, Table
from stepwell_schema.definition.model import PRIORITIES, RESPONSE_FORMATS
from stepwell_schema.schemas import keywords
from stepwell_schema.schemas.formats import FORMATS
from stepwell_schema.schemas.nodes import TYPE_NAMES

_Schema: TypeAlias = dict[str, Any]

_X_KEYS: _Schema = {"patternProperties": {"^x-": {"description": "Yours; Stepwell ignores it."}}}
_SCALARS = ["string", "number", "boolean", "null"]

_TABLES: Mapping[str, Table] = {
    "task": keys.TASK,
    **keys.SIDE_TASKS,
    "case": keys.CASE,
    "rule": keys.RULE,
    "retry": keys.RETRY,
    "rate_limit": keys.RATE_LIMIT,
    "lock": keys.LOCK,
    "stop": keys.STOP,
    "timeout": keys.TIMEOUT,
    "child_entry": keys.CHILD_ENTRY,
    "auth": keys.AUTH,
    "basic": keys.BASIC,
    "oauth2": keys.OAUTH2,
    "tls": keys.TLS,
    "event": keys.EVENT,
}


def _ref(name: str) -> _Schema:
    return {"$ref": f"#/$defs/{name}"}


_SUBSCHEMA: _Schema = {"anyOf": [_ref("schema"), {"const": False}]}
_NAME_OR_NULL: _Schema = {"type": ["string", "null"]}
_SCHEMA_OR_NULL: _Schema = {"anyOf": [_ref("schema"), {"type": "null"}]}

# By the name of a key: what its value is, when that is an object.
_OBJECTS: Mapping[str, _Schema] = {
    "action": _ref("action"),
    **{side: _ref(side) for side in keys.SIDE_TASKS},
    "timeout": _ref("timeout"),
    "retry": _ref("retry"),
    "rate_limit": _ref("rate_limit"),
    "lock": _ref("lock"),
    "raise": _ref("stop"),
    "panic": _ref("stop"),
    "auth": _ref("auth"),
    "basic": _ref("basic"),
    "oauth2": _ref("oauth2"),
    "tls": _ref("tls"),
    "event": _ref("event"),
    "config_schema": _ref("schema"),
    "labels": {"additionalProperties": {"type": _SCALARS}},
    "$defs": {"additionalProperties": _ref("schema")},
    "children": {"additionalProperties": _ref("child_entry")},
    "responses": {"additionalProperties": _SCHEMA_OR_NULL},
    "raises": {"additionalProperties": _SCHEMA_OR_NULL},
    "headers": {"additionalProperties": {"type": "string"}},
    "query": {"additionalProperties": {"type": [*_SCALARS, "array"], "items": {"type": _SCALARS}}},
}

# By the name of a key: what each element is, when its value is a list.
_ELEMENTS: Mapping[str, _Schema] = {
    "tasks": _ref("task"),
    "switch": _ref("case"),
    "on_error": _ref("rule"),
    "code": {"type": "string"},
    "name": {"type": "string"},
    "accepted_status": {"type": "string"},
    **dict.fromkeys(("assignee", "exclude"), _NAME_OR_NULL),
}

# By the name of a key: values for an editor to offer, where others are allowed too.
_EXAMPLES = {
    "switch": ["next", "end"],
    "goto": ["end"],
    "method": ["GET", "POST", "PUT", "PATCH", "DELETE"],
}

# By the name of a key: the only values that it takes.
_CHOICES = {"join": JOINS, "on_failure": ON_FAILURE, "priority": PRIORITIES}

_AT_LEAST_ONE = {"string": "minLength", "array": "minItems", "object": "minProperties"}


def process_schema() -> _Schema:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_table(keys.DEFINITION),
        "description": "A Stepwell process definition.",
        "$defs": {
            **{name: _table(table) for name, table in _TABLES.items()},
            "action": _action(),
            **{f"{name}_action": _table(table) for name, table in keys.ACTIONS.items()},
            "schema": _vocabulary(),
        },
    }


def _table(table: Table) -> _Schema:
    return {
        "title": table.title,
        "type": "object",
        "properties": {name: _key(key) for name, key in table.keys.items()},
        "required": [name for name, key in table.keys.items() if key.required],
        **(_X_KEYS if table.allows_x_keys else {}),
        "additionalProperties": False,
    }


def _key(key: Key) -> _Schema:
    types = ["string" if kind == "expression" else kind for kind in key.kinds]
    needs_value = key.required or key.name in ("assignee", "exclude")
    schema: _Schema = {
        "description": key.description,
        "type": types if needs_value else [*types, "null"],
    }
    if key.name in _EXAMPLES:
        schema["examples"] = _EXAMPLES[key.name]
    if key.name == "response_format":
        schema["enum"] = [*RESPONSE_FORMATS, None]
    if key.name in _CHOICES:
        schema["enum"] = [*_CHOICES[key.name], None]
    if "expression" in key.kinds:
        schema["pattern"] = r"^\s*\$:"
    if needs_value and not key.may_be_empty:
        schema |= {_AT_LEAST_ONE[name]: 1 for name in types if name in _AT_LEAST_ONE}
    if "array" in types and key.name in _ELEMENTS:
        schema["items"] = _ELEMENTS[key.name]
    if "object" in types and key.name in _OBJECTS:
        schema |= {"if": {"type": "object"}, "then": _OBJECTS[key.name]}
    if key.kinds == keys.SCHEMA:
        schema |= _SCHEMA_OR_NULL
    return schema


def _action() -> _Schema:
    """With `if` and not `oneOf`, an editor offers and faults the keys of the chosen type alone."""
    return {
        "title": "an action",
        "type": "object",
        "properties": {"type": _key(keys.ACTION_TYPE) | {"enum": list(keys.ACTIONS)}},
        "required": ["type"],
        "allOf": [
            {
                "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
                "then": _ref(f"{name}_action"),
            }
            for name in keys.ACTIONS
        ],
    }


def _vocabulary() -> _Schema:
    annotation = {"description": "An annotation: stored, and otherwise ignored."}
    written = {
        "type": "object",
        "properties": {
            **{name: _keyword(name) for name in keywords.KEYWORDS},
            **dict.fromkeys(sorted(keywords.ANNOTATIONS), annotation),
            "format": {
                "description": "Some are checked in inputs and answers. `password` is a secret.",
                "examples": list(FORMATS),
            },
        },
        **_X_KEYS,
        "additionalProperties": False,
    }
    return {"title": "a schema", "anyOf": [written, {"const": True}]}


def _keyword(name: str) -> _Schema:
    rule, description = keywords.KEYWORDS[name]
    schema: _Schema = {"description": description, **rule.json_schema}
    if name == "type":
        names = {"enum": list(TYPE_NAMES)}
        schema["anyOf"] = [names, {"type": "array", "items": names, "minItems": 1}]
    elif name == "items":
        schema["anyOf"] = [*_SUBSCHEMA["anyOf"], {"type": "array", "items": _SUBSCHEMA}]
    elif name in keywords.ONE_SCHEMA:
        schema |= _SUBSCHEMA
    elif name in keywords.SCHEMA_LISTS:
        schema["items"] = _SUBSCHEMA
    elif name in keywords.SCHEMA_MAPS:
        schema["additionalProperties"] = _SUBSCHEMA
    return schema
