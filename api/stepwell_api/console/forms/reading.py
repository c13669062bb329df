"""From what was typed to an exact value."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TypeAlias

from stepwell_api.console.forms.fields import Field
from stepwell_schema.values import InvalidJson, Json, decode

Typed: TypeAlias = Mapping[str, Sequence[str]]
"""By the name of a field. An option is given by its position."""

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT


class _Unreadable(ValueError):
    pass


def text_of(field: Field, typed: Typed) -> str:
    """A browser sends each line break as CRLF."""
    return re.sub(r"\r\n?", "\n", next(iter(typed.get(field.name, ())), ""))


def is_blank(field: Field, typed: Typed) -> bool:
    if field.kind == "group":
        return all(is_blank(child, typed) for child in field.children)
    text = text_of(field, typed)
    keeps_spaces = field.kind == "text" and not field.needs_answer
    return not (text if keeps_spaces else text.strip())


class Reading:
    """Both kinds of fault are by the name of the field."""

    def __init__(self, root: Field, typed: Typed) -> None:
        self.unreadable: dict[str, str] = {}
        self.missing: dict[str, str] = {}
        self._typed = typed
        self.value = self._read(root)

    def _read(self, field: Field) -> "Json | Absent":
        if is_blank(field, self._typed):
            if field.needs_answer:
                self.missing[field.name] = "needs an answer"
            if field.needs_answer or not field.required:
                return ABSENT
            if field.nullable:
                return None
        if field.kind == "group":
            members = {child.key: self._read(child) for child in field.children}
            return {key: value for key, value in members.items() if not isinstance(value, Absent)}
        try:
            return _leaf(field, self._typed)
        except (_Unreadable, InvalidJson) as error:
            self.unreadable[field.name] = str(error)
            return ABSENT


def _leaf(field: Field, typed: Typed) -> Json:
    text = text_of(field, typed)
    match field.kind:
        case "text":
            return text
        case "number":
            return _number(text)
        case "fixed":
            return field.options[0]
        case "choice":
            return _option(field, text)
        case "choices":
            return [_option(field, chosen) for chosen in typed.get(field.name, ())]
        case "texts":
            return [line for line in text.split("\n") if line.strip()]
        case "numbers":
            lines = enumerate(text.split("\n"), 1)
            return [_number(line, f"line {count} ") for count, line in lines if line.strip()]
    try:
        return decode(text.encode())
    except InvalidJson as error:
        raise _Unreadable(f"cannot be read: {error}") from None


def _number(text: str, place: str = "") -> Json:
    if not _NUMBER.fullmatch(text.strip()):
        raise _Unreadable(
            f"{place}must be a plain number such as 1200 or 12.50, with no comma, space or unit"
        )
    return decode(text.strip().encode())


def _option(field: Field, position: str) -> Json:
    if position not in map(str, range(len(field.options))):
        raise _Unreadable("must be one of the choices offered")
    return field.options[int(position)]
