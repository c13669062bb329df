"""The JSON Schema of a definition, cut into the document's components."""

from typing import Any

from stepwell_api.openapi.requests import JsonSchema
from stepwell_schema.definition.json_schema import process_schema

_LOCAL = "#/$defs/"


def definition_components() -> dict[str, JsonSchema]:
    root = _relinked(process_schema())
    del root["$schema"]
    parts = root.pop("$defs")
    return {"Definition": root} | {_component(name): part for name, part in parts.items()}


def _component(name: str) -> str:
    return "Definition" + name.title().replace("_", "")


def _relinked(value: Any) -> Any:
    if isinstance(value, list):
        return [_relinked(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _relinked(inner) for key, inner in value.items()}
    if isinstance(target := copy.get("$ref"), str):
        copy["$ref"] = f"#/components/schemas/{_component(target.removeprefix(_LOCAL))}"
    return copy
