"""From a schema to the fields of its form."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from stepwell_api.console.forms.shapes import (
    admits_negatives,
    filled_shapes,
    shapes_of,
    sketch,
    without_secrets,
)
from stepwell_schema.schemas import Node, Note, Shape
from stepwell_schema.values import Json, canonical, dumps, scalar_text

# Past the first three, that part of the value is typed as JSON.
MAX_DEPTH = 5
MAX_FIELDS = 200
MAX_OPTIONS = 300
MAX_LABEL_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 2000

_LONGEST_LINE = 200
_WORD_BREAK = re.compile(r"(?<=[^\W_])_(?=[^\W_])")

Kind: TypeAlias = Literal["text", "number", "choice", "fixed", "group", "rows", "choices", "json"]

Typed: TypeAlias = Mapping[str, Sequence[str]]
"""What a form holds, by the name of a field. An option is given by its position."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Field:
    name: str
    """Made of positions, since a property's name may be anything."""
    key: str = ""
    label: str
    description: str = ""
    node: Node
    kind: Kind = "json"
    required: bool = True
    """Of the object that holds it."""
    secret: bool = False
    multiline: bool = False
    options: tuple[Json, ...] = ()
    children: tuple["Field", ...] = ()
    """The members of a group, or the rows of a list."""
    row: "Field | None" = None
    """For a list: what each of its rows is a copy of."""
    min_rows: int = 0
    max_rows: int | None = None

    def walk(self) -> Iterator["Field"]:
        """Yield this field and all within it, in the order of the page."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def nullable(self) -> bool:
        return "null" in (self.node.types or ())

    @property
    def needs_answer(self) -> bool:
        """Whether nothing can stand for it when it is left empty."""
        if self.kind in ("text", "number", "json"):
            return self.required and not self.nullable
        return self.required and self.kind == "choice"

    @property
    def default(self) -> Json:
        """None if there is none that may be shown."""
        default = self.node.default
        is_open = not self.secret and without_secrets([self.node], default) == default
        return default if is_open else None

    @property
    def default_text(self) -> str:
        return "" if self.default is None else _words(self.default)

    @property
    def format_text(self) -> str:
        """The form that its text must have."""
        shapes = filled_shapes(self.node)
        if not all(shape.assertions.formats for shape in shapes):
            return ""
        words = "; or ".join(dict.fromkeys(one.assertions.formats[0].words for one in shapes))
        return words and f"{words[0].upper()}{words[1:]}."

    @property
    def keypad(self) -> str:
        """The `inputmode` of a number. Neither of these keypads need have a minus."""
        return "numeric" if _types(self.node) == {"integer"} else "decimal"

    @property
    def may_be_negative(self) -> bool:
        return any(map(admits_negatives, filled_shapes(self.node)))

    @property
    def sketch(self) -> str:
        return _cut(sketch(self.node), MAX_DESCRIPTION_LENGTH)

    @property
    def option_texts(self) -> list[str]:
        texts = [_words(option) for option in self.options]
        if len(set(texts)) < len(texts):
            return [_cut(dumps(option), MAX_LABEL_LENGTH) for option in self.options]
        return texts


def label_of(key: str) -> str:
    """`cost_centre` reads as "Cost centre"."""
    words = _WORD_BREAK.sub(" ", _cut(key, MAX_LABEL_LENGTH))
    return words[0].upper() + words[1:] if words.strip() else dumps(words)


def json_field(name: str, label: str, node: Node, note: Note) -> Field:
    return Field(
        name=name,
        label=_cut(note.title.strip(), MAX_LABEL_LENGTH) or label,
        description=_cut(note.description, MAX_DESCRIPTION_LENGTH),
        node=node,
        secret=node.secret,
    )


def laid_out(whole: Field) -> Field:
    """The friendliest field for the same value as a JSON field."""
    return _Layout().refined(whole, above=())


class _Layout:
    def __init__(self) -> None:
        self._fields_left = MAX_FIELDS

    def refined(self, field: Field, *, above: tuple[Shape, ...]) -> Field:
        types = _types(field.node)
        # The values that a secret may have are secret too.
        if (not field.secret or types == {"boolean"}) and (options := _options(field.node)):
            # A lone `true` is a consent, which only the person can give.
            is_fixed = field.required and len(options) == 1 and types != {"boolean"}
            return replace(field, kind="fixed" if is_fixed else "choice", options=options)
        shapes = filled_shapes(field.node)
        if types == {"string"}:
            is_long = any((shape.max_length or 0) > _LONGEST_LINE for shape in shapes)
            return replace(field, kind="text", multiline=is_long)
        if types in ({"integer"}, {"number"}):
            return replace(field, kind="number")
        if len(shapes) == 1 and shapes[0].enum is None:
            if types == {"object"}:
                return self._object(field, shapes[0], above)
            if types == {"array"} and shapes[0].items and not shapes[0].prefix:
                return self._array(field, shapes[0], shapes[0].items, above)
        return field

    def _object(self, field: Field, shape: Shape, above: tuple[Shape, ...]) -> Field:
        if shape in above or len(above) >= MAX_DEPTH or len(shape.properties) > self._fields_left:
            return field
        if not shape.properties and (shape.additional or shape.patterns or above):
            return field
        self._fields_left -= len(shape.properties)
        children = []
        for position, (key, node) in enumerate(shape.properties.items()):
            note = shape.notes.get(key, Note())
            child = replace(
                json_field(f"{field.name}.{position}", label_of(key), node, note),
                key=key,
                required=key in shape.required,
                secret=field.secret or node.secret,
            )
            children.append(self.refined(child, above=(*above, shape)))
        return replace(field, kind="group", children=tuple(children))

    def _array(self, field: Field, shape: Shape, items: Node, above: tuple[Shape, ...]) -> Field:
        field = replace(field, secret=field.secret or items.secret)
        if not field.secret and _types(items) != {"boolean"} and (options := _options(items)):
            return replace(field, kind="choices", options=options)
        if shape in above or len(above) >= MAX_DEPTH:
            return field
        row = Field(name=f"{field.name}.0", label=field.label, node=items, secret=field.secret)
        row = self.refined(row, above=(*above, shape))
        if row.kind == "json":
            return field
        least, most = shape.min_items or 0, shape.max_items
        return replace(field, kind="rows", row=row, min_rows=least, max_rows=most)


def _types(node: Node) -> set[str]:
    return set(node.types or ()) - {"null"}


def _options(node: Node) -> tuple[Json, ...]:
    """All the values that it admits, if they are few and can be listed."""
    found: dict[str, Json] = {}
    for shape in shapes_of([node]):
        if shape.enum is not None:
            values = list(shape.enum)
        elif shape.types is not None and set(shape.types) <= {"boolean", "null"}:
            values = [True, False] if "boolean" in shape.types else []
            values += [None] if "null" in shape.types else []
        else:
            return ()
        if len(found) + len(values) > MAX_OPTIONS:
            return ()
        if any(isinstance(v, (list, dict)) and without_secrets([shape], v) != v for v in values):
            return ()
        found |= {canonical(value): value for value in values}
    return tuple(found.values())


def _words(value: Json) -> str:
    if value is None or isinstance(value, bool):
        return {True: "Yes", False: "No", None: "None"}[value]
    text = scalar_text(value) or ""
    return _cut(text if text.strip() else dumps(value), MAX_LABEL_LENGTH)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"
