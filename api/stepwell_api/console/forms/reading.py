"""From what was typed to an exact value."""

import re
from enum import Enum

from stepwell_api.console.forms.fields import Field, Typed
from stepwell_api.console.forms.wording import json_fault, too_few
from stepwell_schema.values import InvalidJson, Json, decode

_NUMBER = re.compile(
    r"(?:\+|(?P<minus>[-\N{MINUS SIGN}]))?(?=\.?[0-9])"
    r"(?P<whole>0|[1-9][0-9]*)?(?:\.(?P<fraction>[0-9]*))?(?P<exponent>[eE][+-]?[0-9]+)?"
)
_DIGITS_AND_MARKS = re.compile(r"[-+]?[0-9.,]+")


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT


class _Unreadable(ValueError):
    pass


def text_of(field: Field, typed: Typed) -> str:
    """A browser sends each line break as CRLF."""
    return re.sub(r"\r\n?", "\n", next(iter(typed.get(field.name, ())), ""))


def is_blank(field: Field, typed: Typed) -> bool:
    if field.kind in ("group", "rows"):
        return all(is_blank(child, typed) for child in field.children)
    text = text_of(field, typed)
    keeps_spaces = field.kind == "text" and not field.needs_answer
    return not (text if keeps_spaces else text.strip())


def filled_rows(field: Field, typed: Typed) -> list[Field]:
    """Return the rows that are part of a list's value. A row that is left empty is not."""
    return [row for row in field.children if not is_blank(row, typed)]


class Reading:
    """The value that the fields hold. Both kinds of fault are by the name of the field."""

    def __init__(self, root: Field, typed: Typed) -> None:
        self.unreadable: dict[str, str] = {}
        self.missing: dict[str, str] = {}
        self.complete: list[tuple[Field, Json]] = []
        """Each field that has neither kind of fault within it, with its value. Inner ones first."""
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
        faults_before = self._count_faults()
        try:
            value = self._given(field)
        except _Unreadable as error:
            self.unreadable[field.name] = str(error)
            return ABSENT
        if self._count_faults() == faults_before:
            self.complete.append((field, value))
        return value

    def _given(self, field: Field) -> Json:
        if field.kind == "group":
            members = {child.key: self._read(child) for child in field.children}
            return {key: value for key, value in members.items() if not isinstance(value, Absent)}
        if field.kind == "rows":
            rows = filled_rows(field, self._typed)
            if len(rows) < field.min_rows:
                self._ask_for_rows(field, field.min_rows - len(rows))
            return [value for value in map(self._read, rows) if not isinstance(value, Absent)]
        return _leaf(field, self._typed)

    def _ask_for_rows(self, field: Field, count: int) -> None:
        """Mark what the empty rows lack. If that does not say it all, mark the list."""
        faults_before = self._count_faults()
        empty = [row for row in field.children if is_blank(row, self._typed)]
        for row in empty[:count]:
            self._read(row)
        if len(empty) < count or self._count_faults() == faults_before:
            self.missing[field.name] = too_few(field.min_rows, "row")

    def _count_faults(self) -> int:
        return len(self.unreadable) + len(self.missing)


def _leaf(field: Field, typed: Typed) -> Json:
    text = text_of(field, typed)
    match field.kind:
        case "text":
            return text
        case "number":
            return _number(text.strip())
        case "fixed":
            return field.options[0]
        case "choice":
            return _option(field, text)
        case "choices":
            return [_option(field, chosen) for chosen in typed.get(field.name, ())]
    try:
        return decode(text.encode())
    except InvalidJson as error:
        raise _Unreadable(json_fault(text, error)) from None


def _number(text: str) -> Json:
    found = _NUMBER.fullmatch(text)
    if found is None:
        if "," in text and _DIGITS_AND_MARKS.fullmatch(text):
            raise _Unreadable(
                "a comma could mark decimals or thousands, so write a number without one, "
                "such as 1.5 or 1500"
            )
        raise _Unreadable(
            "must be a plain number such as 1200 or 12.50, with no space, unit or leading zero"
        )
    sign, fraction = "-" if found["minus"] else "", found["fraction"]
    as_json = sign + (found["whole"] or "0") + (f".{fraction}" if fraction else "")
    try:
        return decode((as_json + (found["exponent"] or "")).encode())
    except InvalidJson as error:
        raise _Unreadable(str(error)) from None


def _option(field: Field, position: str) -> Json:
    if position not in map(str, range(len(field.options))):
        raise _Unreadable("must be one of the choices offered")
    return field.options[int(position)]
