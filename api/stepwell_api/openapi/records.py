"""Turn the type of a reply into a marshmallow field for the document, and into an example."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, fields
from msgspec import inspect


def ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/components/schemas/{name}"}


def record_field(kind: inspect.Type, names: Mapping[Any, str], **options: Any) -> fields.Field[Any]:
    """Build the field that describes a type. A record that is in `names` becomes a reference."""
    match kind:
        case inspect.Metadata():
            field = record_field(kind.type, names, **options)
            keywords = dict(kind.extra_json_schema or {})
            link = ref(keywords.pop("component")) if "component" in keywords else {}
            field.metadata = {**field.metadata, **keywords, **link}
            return field
        case inspect.UnionType(types=(only, inspect.NoneType())):
            # None is the default of such a field, and so is left out and never written as null.
            return record_field(only, names, **options)
        case inspect.StructType() if kind.cls in names:
            return fields.Raw(metadata=ref(names[kind.cls]), **options)
        case inspect.StructType():
            members = {
                one.encode_name: record_field(one.type, names, required=one.required)
                for one in kind.fields
            }
            # "exclude" leaves the object open, so that a new field breaks no client.
            return fields.Nested(Schema.from_dict(members)(unknown="exclude"), **options)
        case inspect.ListType():
            return fields.List(record_field(kind.item_type, names), **options)
        case inspect.DictType():
            return fields.Dict(values=record_field(kind.value_type, names), **options)
        case inspect.LiteralType(values=(True,)):
            return fields.Boolean(metadata={"const": True}, **options)
        case inspect.LiteralType():
            return fields.String(metadata={"enum": list(kind.values)}, **options)
    plain: dict[type, type[fields.Field[Any]]] = {
        inspect.StrType: fields.String,
        inspect.IntType: fields.Integer,
        inspect.BoolType: fields.Boolean,
        inspect.AnyType: fields.Raw,
    }
    return plain[type(kind)](**options)


def example_of(kind: inspect.Type) -> Any:
    """Put an example together from those that a type and its fields have."""
    match kind:
        case inspect.Metadata():
            return kind.extra["example"] if kind.extra else example_of(kind.type)
        case inspect.StructType():
            return {
                one.encode_name: example_of(one.type)
                for one in kind.fields
                if one.required or getattr(one.type, "extra", None)
            }
        case inspect.ListType():
            return [example_of(kind.item_type)]
        case inspect.LiteralType():
            return kind.values[0]
    return {inspect.StrType: "", inspect.IntType: 0, inspect.BoolType: True}.get(type(kind), {})
