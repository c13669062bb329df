"""JSON Schemas of requests, read from the marshmallow schemas that check them."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, fields, validate

JsonSchema = dict[str, Any]

_TYPES: dict[type[fields.Field[Any]], JsonSchema] = {
    fields.UUID: {"type": "string", "format": "uuid"},
    fields.String: {"type": "string"},
    fields.Integer: {"type": "integer"},
    fields.Boolean: {"type": "boolean"},
    fields.Dict: {"type": "object"},
    fields.List: {"type": "array"},
    fields.Nested: {"type": "object"},
    fields.Raw: {},
}


def body_schema(schema: Schema, notes: Mapping[str, Any], *, prefix: str = "") -> JsonSchema:
    properties = {}
    for name, field in _by_key(schema).items():
        found = _field_schema(field) | noted(notes[prefix + name])
        if isinstance(field, fields.Nested):
            found |= body_schema(field.schema, notes, prefix=f"{prefix}{name}.")
        properties[name] = _or_null(found) if field.allow_none else found
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name, field in _by_key(schema).items() if field.required],
        "additionalProperties": False,
    }


def query_parameters(schema: Schema, notes: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        parameter(name, "query", _field_schema(field) | noted(notes[name]), required=field.required)
        for name, field in _by_key(schema).items()
    ]


def parameter(name: str, place: str, schema: JsonSchema, *, required: bool) -> dict[str, Any]:
    return {
        "name": name,
        "in": place,
        "required": required,
        "description": schema["description"],
        "schema": {key: value for key, value in schema.items() if key != "description"},
    }


def noted(note: str | JsonSchema) -> JsonSchema:
    """A field's note is its description, or JSON Schema keywords that include one."""
    return {"description": note} if isinstance(note, str) else note


def _by_key(schema: Schema) -> dict[str, fields.Field[Any]]:
    return {field.data_key or name: field for name, field in schema.load_fields.items()}


def _field_schema(field: fields.Field[Any]) -> JsonSchema:
    """A field's `metadata` holds the keywords for what it checks without a stock validator."""
    schema = dict(next(_TYPES[kind] for kind in type(field).__mro__ if kind in _TYPES))
    if isinstance(field, fields.List):
        schema["items"] = _field_schema(field.inner)
    for check in field.validators:
        match check:
            case validate.Range():
                schema |= {"minimum": check.min, "maximum": check.max}
            case validate.Length() if isinstance(field, fields.List):
                schema |= {"minItems": check.min, "maxItems": check.max}
            case validate.Length():
                schema |= {"minLength": check.min, "maxLength": check.max}
            case validate.OneOf():
                schema["enum"] = list(check.choices)
    return {key: value for key, value in schema.items() if value is not None} | {**field.metadata}


def _or_null(schema: JsonSchema) -> JsonSchema:
    if "enum" in schema:
        schema = schema | {"enum": [*schema["enum"], None]}
    return schema | {"type": [schema["type"], "null"]} if "type" in schema else schema
