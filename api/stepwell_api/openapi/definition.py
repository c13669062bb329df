"""The JSON Schema of a definition, cut into components that client generators can read."""

from typing import Any

from stepwell_api.openapi.records import ref
from stepwell_engine.records import Object
from stepwell_schema.definition.json_schema import process_schema

_SCHEMA = "#/$defs/schema"


def definition_components() -> dict[str, Object]:
    root = process_schema()
    del root["$schema"]
    parts = {"": root, **root.pop("$defs")}
    # Generators fail on a union that holds itself, so the choice of `true` moves to each use.
    parts["schema"] = parts["schema"]["anyOf"][0]
    return {_component(name): _adapted(part) for name, part in parts.items()}


def _component(name: str) -> str:
    return "Definition" + name.title().replace("_", "")


def _adapted(value: Any, under: str = "") -> Any:
    """Copy a part of the schema, with the same meaning and with references to components."""
    if isinstance(value, list):
        return [_adapted(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _adapted(inner, key) for key, inner in value.items()}
    if under == "properties":
        return copy
    # A generator would name its class after the title, and needs `items` for every array.
    copy.pop("title", None)
    if "array" in copy.get("type", ()):
        copy.setdefault("items", {})
    if target := copy.pop("$ref", None):
        link = ref(_component(target.rpartition("/")[2]))
        copy |= (
            {"anyOf": [link, {"const": True}]} if target == _SCHEMA and under != "then" else link
        )
    if "anyOf" in copy:
        copy["anyOf"] = [form for one in copy["anyOf"] for form in one.get("anyOf", [one])]
        copy.pop("type", None)
    return copy
