"""The secret values of one instance, and what may be shown in their place."""

from collections.abc import Callable, Mapping
from typing import Any

from stepwell_engine.machine import slots
from stepwell_engine.machine.marks import Marks, Source, config_secrets, error_schema, marks_of
from stepwell_engine.machine.scrubbing import Scrubber, texts_in
from stepwell_schema.definition import Definition
from stepwell_schema.types import mask, secret_values
from stepwell_schema.values import Json

MAX_ECHOES = 1000

_ERRORS = (slots.ERROR, slots.FINAL_ERROR)


class Secrets:
    """It collects the secret values that it is told of, to find them in free text."""

    def __init__(self, definition: Definition, marks: Marks, environ: Mapping[str, str]) -> None:
        self._definition = definition
        self._marks = marks
        self._texts = set(texts_in(config_secrets(definition, environ)))
        self._cuts: list[tuple[str, int]] = []

    @classmethod
    def of(cls, definition: Definition, environ: Mapping[str, str]) -> "Secrets | None":
        """None if the definition has no secret."""
        marks = marks_of(definition)
        return cls(definition, marks, environ) if marks else None

    def can_be_in(self, slot: str) -> bool:
        return slot in self._marks.slots or slot in (slots.ECHOES, *_ERRORS)

    def can_come_from(self, source: Source | None) -> bool:
        return self._marks.secret_type(source) is not None

    # Collecting

    def add(self, value: Json) -> None:
        self._texts.update(texts_in(value))

    def add_typed(self, source: Source | None, value: Json) -> None:
        """The secret parts of a value that a schema conformed or a template gave."""
        if (type_ := self._marks.secret_type(source)) is not None:
            self.add(list(secret_values(type_, value)))

    def add_slot(self, slot: str, value: Any) -> None:
        if slot in self._marks.slots:
            self.add(list(secret_values(self._marks.slots[slot], value)))
        elif slot in _ERRORS and value:
            self.add_typed(error_schema(self._definition, value), value.get("data"))
        elif slot == slots.ECHOES:
            self.add(value)

    def add_cut(self, text: str, limit_bytes: int) -> None:
        """The text is used up to the limit, which may fall inside a secret."""
        self._cuts.append((text, limit_bytes))

    # Hiding

    def scrubber(self) -> Scrubber:
        while self._cuts:
            text, limit_bytes = self._cuts.pop()
            self.add(Scrubber(self._texts).stump(text, limit_bytes=limit_bytes))
        return Scrubber(self._texts)

    def mask(self, source: Source | None, value: Json) -> Json:
        type_ = self._marks.secret_type(source)
        return value if type_ is None else mask(type_, value)

    def echoes(self, errors: list[Any], earlier: Any) -> list[Json]:
        """The latest pieces of errors that are secret, for the slot that keeps them."""
        scrubber = self.scrubber()
        pieces = [
            piece
            for error in errors
            for text in texts_in([error["message"], self._masked(error).get("data")])
            for piece in scrubber.found(text)
        ]
        return [*dict.fromkeys([*earlier, *pieces])][-MAX_ECHOES:]

    def shown(self, values: Mapping[str, Any]) -> dict[str, Json]:
        """An instance's slots, as a reply may hold them."""
        shown = {slot: self._marks.mask(slot, value) for slot, value in values.items()}
        if self._marks.exports_errors and (echoes := values.get(slots.ECHOES)):
            scrub = Scrubber(echoes).value
            shown |= {slot: scrub(shown[slot]) for slot in shown if slots.is_output(slot)}
        if errors := [slot for slot in _ERRORS if values.get(slot)]:
            scrub = self.scrubber_of(values).value
            shown |= {slot: self._shown_error(values[slot], scrub) for slot in errors}
        return shown

    def scrubber_of(self, values: Mapping[str, Json]) -> Scrubber:
        for slot, value in values.items():
            self.add_slot(slot, value)
        return self.scrubber()

    def _shown_error(self, error: dict[str, Json], scrub: Callable[[Json], Json]) -> Json:
        masked = self._masked(error)
        return masked | {key: scrub(masked[key]) for key in ("message", "data") if key in masked}

    def _masked(self, error: dict[str, Json]) -> dict[str, Json]:
        schema = error_schema(self._definition, error)
        return error | {"data": self.mask(schema, error["data"])} if schema else error
