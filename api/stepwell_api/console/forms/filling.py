"""From a value to what one would type for it."""

from stepwell_api.console.formatting import json_text
from stepwell_api.console.forms.fields import Field
from stepwell_api.console.forms.reading import Absent, Reading
from stepwell_schema.values import Json, canonical, scalar_text


def prefilled(field: Field) -> dict[str, list[str]]:
    """The defaults that conforming would not fill in. A choice is never made for anyone."""
    if not field.required or field.options:
        return {}
    if field.kind == "group" and not field.nullable:
        return {name: text for child in field.children for name, text in prefilled(child).items()}
    return {} if field.kind == "group" or field.default is None else _fill(field, field.default)


def filled(field: Field, value: Json) -> dict[str, list[str]] | None:
    """None if the fields cannot hold all of the value."""
    typed = _fill(field, value)
    return typed if _holds(Reading(field, typed).value, value) else None


def _fill(field: Field, value: Json) -> dict[str, list[str]]:
    items = value if isinstance(value, list) else []
    match field.kind:
        case "group":
            members = value if isinstance(value, dict) else {}
            given = [child for child in field.children if child.key in members]
            return {k: v for child in given for k, v in _fill(child, members[child.key]).items()}
        case "choice" | "choices":
            chosen = set(map(canonical, items if field.kind == "choices" else [value]))
            texts = [str(i) for i, one in enumerate(field.options) if canonical(one) in chosen]
        case "texts" | "numbers":
            texts = ["\n".join(scalar_text(item) or "" for item in items)]
        case "text" | "number":
            texts = [scalar_text(value) or ""]
        case "json":
            texts = [json_text(value)]
        case "fixed":
            texts = []
    return {field.name: texts}


def _holds(read: "Json | Absent", value: Json) -> bool:
    """Fields may add to an object, as a constant does."""
    if isinstance(read, dict) and isinstance(value, dict):
        return all(key in read and _holds(read[key], member) for key, member in value.items())
    return not isinstance(read, Absent) and canonical(read) == canonical(value)
