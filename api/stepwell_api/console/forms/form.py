"""One value's form: its fields, what was typed in them, and what is wrong with that."""

from contextlib import suppress
from dataclasses import replace

from stepwell_api.console.formatting import json_text
from stepwell_api.console.forms.fields import Field, json_field, laid_out
from stepwell_api.console.forms.filling import filled, prefilled
from stepwell_api.console.forms.reading import Absent, Reading, Typed, is_blank, text_of
from stepwell_api.console.forms.shapes import without_secrets
from stepwell_schema.problems import Path, Problems, path_text
from stepwell_schema.schemas import Mismatch, Note, Schema, Shape, compile_defs, compile_schema
from stepwell_schema.values import InvalidJson, Json, check_limits, decode


def fixed_schema(document: Json) -> Schema:
    """For a field of the console's own."""
    problems = Problems()
    schema = compile_schema(document, compile_defs(None, problems), problems)
    assert not problems.found, problems.found
    return schema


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
        self.root = self._fields
        self._typed: Typed = prefilled(self.root)

    @property
    def can_switch(self) -> bool:
        return self._fields.kind != "json"

    def take(self, typed: Typed) -> None:
        """What a browser sent."""
        self._typed = typed
        self.root = self._whole if f"{self.name}.json" in typed else self._fields

    def value(self) -> Json:
        """As typed, so without defaults. It means nothing if there are `faults` afterwards."""
        reading = Reading(self.root, self._typed)
        self.faults = reading.missing | reading.unreadable
        value = None if isinstance(reading.value, Absent) else reading.value
        if self.faults or (value is None and self._is_left_out()):
            return None
        try:
            check_limits(value)
            if self._schema:
                self._schema.conform_typed(value)
        except InvalidJson as error:
            self.refuse(str(error))
        except Mismatch as mismatch:
            self.refuse(mismatch.message, mismatch.path)
        return value

    def without_secrets(self, value: Json) -> Json:
        return without_secrets([self._node], value)

    def switch(self) -> None:
        """Between fields and JSON, unless something that was typed would be lost."""
        reading = Reading(self.root, self._typed)
        self.faults = reading.unreadable
        if self.faults:
            return
        other = self._fields if self.root is self._whole else self._whole
        typed = {} if isinstance(reading.value, Absent) else filled(other, reading.value)
        if typed is None:
            self.refuse("holds something that the fields cannot show, so it stays as JSON")
        else:
            self.root, self._typed = other, typed

    def refuse(self, message: str, path: Path = ()) -> None:
        """Show it by the innermost field on the path."""
        field = self.root
        while path and (child := next((c for c in field.children if c.key == path[0]), None)):
            field, path = child, path[1:]
        if path and field.kind in ("texts", "numbers", "choices"):
            message = f"entry {int(path[0]) + 1} {message}"
        elif path:
            message = f"at {path_text(path)}: {message}"
        self.faults[field.name] = message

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
        if field.kind == "group" or is_blank(field, self._typed):
            return False
        return self.text(field) != text_of(field, self._typed)

    def _is_left_out(self) -> bool:
        return not self.root.required and self.root.kind != "json"
