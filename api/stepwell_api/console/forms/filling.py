"""From a value to what one would type for it."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeAlias

from stepwell_api.console.formatting import json_text
from stepwell_api.console.forms.fields import Field, Typed
from stepwell_api.console.forms.reading import Absent, Reading
from stepwell_api.console.forms.rows import MAX_FIELDS_WITH_ROWS, TooManyRows, with_rows
from stepwell_schema.values import Json, canonical, scalar_text

_Texts: TypeAlias = Iterator[tuple[str, list[str]]]
"""The names of fields, each with what it holds."""


def prefilled(field: Field, name: str) -> Typed:
    """Return what a new field of this name holds. Raises `TooManyRows` for a long default.

    Each list has a row, and the defaults that conforming would not fill in are typed. A choice is
    never made for anyone.
    """
    return _collected(_prefill(field, name, is_needed=True))


def filled(field: Field, value: Json) -> Typed | None:
    """Return None if the fields cannot hold all of the value. Raises `TooManyRows`."""
    typed = _collected(_fill(field, field.name, value))
    return typed if _holds(Reading(with_rows(field, typed), typed).value, value) else None


def _collected(texts: _Texts) -> Typed:
    typed = dict(islice(texts, MAX_FIELDS_WITH_ROWS))
    if next(texts, None):
        raise TooManyRows
    return typed


def _prefill(field: Field, name: str, *, is_needed: bool) -> _Texts:
    is_needed = is_needed and field.required
    if field.kind == "group":
        for position, child in enumerate(field.children):
            yield from _prefill(
                child, f"{name}.{position}", is_needed=is_needed and not field.nullable
            )
    elif is_needed and field.default is not None and not field.options:
        yield from _fill(field, name, field.default)
    elif field.row:
        yield name, ["0"]
        is_needed = is_needed and field.min_rows > 0 and not field.nullable
        yield from _prefill(field.row, f"{name}.0", is_needed=is_needed)


def _fill(field: Field, name: str, value: Json) -> _Texts:
    items = value if isinstance(value, list) else []
    match field.kind:
        case "group":
            members = value if isinstance(value, dict) else {}
            yield name, []
            for position, child in enumerate(field.children):
                if child.key in members:
                    yield from _fill(child, f"{name}.{position}", members[child.key])
        case "rows" if field.row:
            yield name, [str(number) for number in range(len(items))]
            for number, item in enumerate(items):
                yield from _fill(field.row, f"{name}.{number}", item)
        case "choice" | "choices":
            chosen = set(map(canonical, items if field.kind == "choices" else [value]))
            yield name, [str(i) for i, one in enumerate(field.options) if canonical(one) in chosen]
        case "text" | "number":
            yield name, [scalar_text(value) or ""]
        case "json":
            yield name, [json_text(value)]


def _holds(read: "Json | Absent", value: Json) -> bool:
    """Fields may add to an object, as a constant does."""
    if isinstance(read, dict) and isinstance(value, dict):
        return all(key in read and _holds(read[key], member) for key, member in value.items())
    if isinstance(read, list) and isinstance(value, list):
        return len(read) == len(value) and all(map(_holds, read, value))
    return not isinstance(read, Absent) and canonical(read) == canonical(value)
