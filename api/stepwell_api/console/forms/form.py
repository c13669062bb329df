"""One value's form: its fields, what was typed in them, and what is wrong with that."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

from stepwell_api.console.formatting import json_text
from stepwell_api.console.forms.faults import mismatches
from stepwell_api.console.forms.fields import Field, Typed, json_field, laid_out
from stepwell_api.console.forms.filling import filled, prefilled
from stepwell_api.console.forms.reading import Absent, Reading, filled_rows, is_blank, text_of
from stepwell_api.console.forms.rows import TooManyRows, row_numbers, with_rows
from stepwell_api.console.forms.shapes import without_secrets
from stepwell_api.console.forms.wording import plainly
from stepwell_engine.errors import Invalid
from stepwell_schema.problems import Path, Problems, path_text
from stepwell_schema.schemas import Mismatch, Note, Schema, Shape, compile_defs, compile_schema
from stepwell_schema.values import InvalidJson, Json, check_limits, decode

_WITHOUT_INPUT = ("group", "rows", "fixed")


def fixed_schema(document: Json) -> Schema:
    """For a field of the console's own."""
    problems = Problems()
    schema = compile_schema(document, compile_defs(None, problems), problems)
    assert not problems.found, problems.found
    return schema


def is_edit(sent: Container[str]) -> bool:
    """Say whether the button that was pressed only changes the form, and must not send it."""
    return any(button in sent for button in ("switch", "add_row", "remove_row"))


class Form:
    """With `opaque` it is one box of JSON, which tells nothing of the schema."""

    def __init__(
        self,
        name: str,
        schema: Schema | None,
        *,
        label: str,
        optional: bool = False,
        opaque: bool = False,
    ) -> None:
        self.name = name
        self.faults: dict[str, str] = {}
        """By the name of the field."""
        self._schema = schema
        node = schema.node if schema else Shape()
        note = schema.note if schema and not opaque else Note()
        whole = json_field(name, label, Shape() if opaque else node, note)
        self._whole = replace(whole, required=not (optional or whole.node.is_unknown))
        self._fields = laid_out(self._whole)
        self._node = node
        self.focus = ""
        """The name of the field that gets the focus after a row was added or removed."""
        try:
            self._show(self._fields, prefilled(self._fields, name))
        except TooManyRows:
            self._fields = self._whole
            self._show(self._whole, prefilled(self._whole, name))

    @property
    def can_switch(self) -> bool:
        return self._fields.kind != "json"

    @property
    def is_blank(self) -> bool:
        return is_blank(self.root, self._typed)

    def take(self, typed: Typed) -> None:
        """Hold what a browser sent, with a row more or less if its button says so."""
        try:
            self._show(self._whole if f"{self.name}.json" in typed else self._fields, typed)
        except TooManyRows as error:
            raise Invalid(str(error)) from None
        added, removed = (next(iter(typed.get(key, ())), "") for key in ("add_row", "remove_row"))
        for field in self.root.walk():
            if field.row and field.name == added:
                self._add_row(field, field.row)
            elif field.row and any(row.name == removed for row in field.children):
                self._remove_row(field, removed)

    def value(self) -> Json:
        """As typed, so without defaults. It means nothing if there are `faults` afterwards."""
        reading = Reading(self.root, self._typed)
        self.faults = reading.missing | reading.unreadable
        value = None if isinstance(reading.value, Absent) else reading.value
        if not (self.faults or (value is None and self._is_left_out())):
            self._check_whole(value)
        if self.faults and self.root.children:
            for field, mismatch in mismatches(reading.complete):
                self._mark(field, mismatch.message, mismatch.path)
        return None if self.faults else value

    def without_secrets(self, value: Json) -> Json:
        return without_secrets([self._node], value)

    def switch(self) -> None:
        """Between fields and JSON, unless something that was typed would be lost."""
        reading = Reading(self.root, self._typed)
        self.faults = reading.unreadable
        if self.faults:
            return
        other = self._fields if self.root.kind == "json" else self._whole
        try:
            typed = {} if isinstance(reading.value, Absent) else filled(other, reading.value)
        except TooManyRows:
            self.refuse("has more rows than the fields can show, so it stays as JSON")
            return
        if typed is None:
            self.refuse("holds something that the fields cannot show, so it stays as JSON")
        else:
            self._show(other, typed)

    def refuse(self, message: str, path: Path = ()) -> None:
        """Show a fault of the value, or of the part of it at `path`."""
        self._mark(self.root, message, path)

    def _show(self, layout: Field, typed: Typed) -> None:
        self.root = with_rows(layout, typed)
        self._typed = typed

    def _add_row(self, field: Field, row: Field) -> None:
        numbers = row_numbers(field)
        new = next(str(n) for n in range(len(numbers) + 1) if str(n) not in numbers)
        name = f"{field.name}.{new}"
        try:
            added = {field.name: [*numbers, new], **prefilled(row, name)}
            self._show(self._fields, {**self._typed, **added})
        except TooManyRows as error:
            self.faults[field.name] = str(error)
            return
        inputs = (one.name for one in self.root.walk() if one.kind not in _WITHOUT_INPUT)
        self.focus = next((one for one in inputs if f"{one}.".startswith(f"{name}.")), field.name)

    def _remove_row(self, field: Field, name: str) -> None:
        kept = [number for number in row_numbers(field) if f"{field.name}.{number}" != name]
        self._show(self._fields, {**self._typed, field.name: kept})
        self.focus = field.name

    def _check_whole(self, value: Json) -> None:
        try:
            check_limits(value)
            if self._schema:
                self._schema.conform_typed(value)
        except InvalidJson as error:
            self.refuse(str(error))
        except Mismatch as mismatch:
            self.refuse(mismatch.message, mismatch.path)

    def _mark(self, field: Field, message: str, path: Path) -> None:
        """Put a fault by the innermost field on the path, unless that has one already."""
        while path and (child := self._child(field, path[0])):
            field, path = child, path[1:]
        if path and field.kind == "choices":
            message = f"entry {int(path[0]) + 1} {message}"
        elif path:
            message = f"at {path_text(path)}: {message}"
        else:
            message = plainly(message, field)
        self.faults.setdefault(field.name, message)

    def _child(self, field: Field, key: str | int) -> Field | None:
        if field.row and isinstance(key, int):
            return next(iter(filled_rows(field, self._typed)[key:]), None)
        return next((child for child in field.children if child.key == key), None)

    # For the template

    def text(self, field: Field) -> str:
        """What was typed, less its secrets."""
        if field.secret:
            return ""
        text = text_of(field, self._typed)
        if field.kind == "json":
            # Nobody can tell where the secrets are in text that is not JSON.
            with suppress(InvalidJson):
                value = decode(text.encode())
                kept = without_secrets([self._node if field is self.root else field.node], value)
                if kept != value:
                    return "" if kept is None else json_text(kept)
        return text

    def chosen(self, field: Field) -> list[str]:
        return [] if field.secret else list(self._typed.get(field.name, ()))

    def withholds(self, field: Field) -> bool:
        """Whether a secret was typed there, and must be typed again."""
        if field.kind in _WITHOUT_INPUT or is_blank(field, self._typed):
            return False
        return self.text(field) != text_of(field, self._typed)

    def _is_left_out(self) -> bool:
        return not self.root.required and self.root.kind != "json"
