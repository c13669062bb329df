"""Gives parsed XML the types that a schema asks for.

The parser gives an object for an element, a list for a repeated one, and strings for attributes
and `$text`. What cannot be converted is left for conforming to report.
"""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation

from stepwell_schema.schemas import Choice, Mismatch, Node, Schema, Shape
from stepwell_schema.schemas.checks import Conforming
from stepwell_schema.schemas.conforming import Conformers
from stepwell_schema.schemas.limits import ATTEMPT_STEPS, BYTES_PER_STEP, MAX_CONFORM_STEPS
from stepwell_schema.values import Json, Number, has_too_many_digits
from stepwell_schema.work import OutOfWork

_TEXT = "$text"
_WHITESPACE = " \t\r\n"
_INTEGER = re.compile(r"[+-]?[0-9]+")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def typed_by_schema(root: Json, schema: Schema) -> Json:
    """Return the converted value, not yet conformed. Raises `Mismatch` if it is too much work."""
    try:
        return _Conversion().convert(root, schema.node)
    except OutOfWork:
        message = f"takes more than the limit of {MAX_CONFORM_STEPS} steps to convert"
        raise Mismatch((), message) from None
    except RecursionError:
        raise Mismatch((), "is nested too deep to convert by its schema") from None


class _Conversion:
    def __init__(self) -> None:
        self._work = Conforming(MAX_CONFORM_STEPS)
        self._conformers = Conformers()
        # Without this, a recursive choice takes time exponential in the depth of the document.
        self._chosen: dict[tuple[Choice, int, bool], Json] = {}

    def convert(self, value: Json, node: Node, *, in_array: bool = False) -> Json:
        self._work.spend(1)
        if node.types is None:
            return value
        if "null" in node.types and _is_nil(value):
            return None
        if isinstance(node, Shape):
            readings = self._readings(value, node, in_array)
            if len(node.types) == 1:
                return next(readings, _unconverted(value))
            return self._first_that_fits(((node, one) for one in readings), value)
        key = (node, id(value), in_array)
        if key not in self._chosen:
            by_arm = ((arm, self.convert(value, arm, in_array=in_array)) for arm in node.arms)
            self._chosen[key] = self._first_that_fits(by_arm, value)
        return self._chosen[key]

    def _readings(self, value: Json, shape: Shape, in_array: bool) -> Iterator[Json]:
        """Yield what the value would be as each of the shape's types, the likeliest first."""
        types = shape.types or ()
        if isinstance(value, list):
            if "array" in types:
                yield self._array(value, shape)
            return
        self._work.spend(len(value) if isinstance(value, dict) else 0)
        text = _text_of(value)
        is_text_alone = not isinstance(value, dict) or value.keys() <= {_TEXT}
        if "object" in types and isinstance(value, dict) and not is_text_alone:
            yield self._object(value, shape)
        if text is not None:
            self._work.spend(len(text) // BYTES_PER_STEP)
            yield from _scalars(text, types)
        if "object" in types and isinstance(value, dict) and is_text_alone:
            yield self._object(value, shape)
        # XML has no arrays of arrays, and a recursive schema would ask for them without end.
        if "array" in types and not in_array:
            yield self._array([value], shape)
        if "null" in types and not value:
            yield None

    def _array(self, elements: list[Json], shape: Shape) -> Json:
        if shape.items is None and not shape.prefix:
            return elements
        return [
            self.convert(element, node, in_array=True)
            if (node := shape.element(index))
            else element
            for index, element in enumerate(elements)
        ]

    def _object(self, element: dict[str, Json], shape: Shape) -> Json:
        self._work.spend(len(shape.required))
        members = {}
        for key, member in element.items():
            nodes = shape.members(key, self._work)
            members[key] = self.convert(member, nodes[0]) if nodes else member
        for key in sorted(shape.required - element.keys()):
            if key == _TEXT:
                members[key] = self.convert("", shape.properties[key])
            elif "array" in (shape.properties[key].types or ()):
                members[key] = []
        return members

    def _first_that_fits(self, readings: Iterator[tuple[Node, Json]], value: Json) -> Json:
        """If none fits, return the one that was probably meant, so that the error is about it."""
        misfits: list[tuple[tuple[bool, int], Json]] = []
        for node, reading in readings:
            self._work.spend(ATTEMPT_STEPS)
            try:
                self._conformers.of(node)(reading, self._work)
            except Mismatch as mismatch:
                misfits.append(((_has_its_tags(reading, node), len(mismatch.path)), reading))
            else:
                return reading
        return max(misfits, key=lambda misfit: misfit[0])[1] if misfits else _unconverted(value)


def _is_nil(value: Json) -> bool:
    """Whether it is an element with `xsi:nil`, whose prefix the parser has removed."""
    return isinstance(value, dict) and value.get("@nil") in ("true", "1")


def _text_of(value: Json) -> str | None:
    """Return the text of an attribute or element. None if it has child elements in its place."""
    if isinstance(value, dict):
        has_children = any(not key.startswith("@") for key in value)
        value = value.get(_TEXT, None if has_children else "")
    return value if isinstance(value, str) else None


def _unconverted(value: Json) -> Json:
    """Return an element's text where it has some, so that the error says "got string"."""
    text = _text_of(value)
    return value if text is None else text


def _scalars(text: str, types: tuple[str, ...]) -> Iterator[Json]:
    word = text.strip(_WHITESPACE)
    if ("number" in types or "integer" in types) and (number := _number(word)) is not None:
        yield number
    if "boolean" in types and word in _BOOLEANS:
        yield _BOOLEANS[word]
    if "string" in types:
        yield text


def _number(word: str) -> Number | None:
    if not _NUMBER.fullmatch(word):
        return None
    try:
        number = Decimal(word)
    except InvalidOperation:
        return None
    if has_too_many_digits(number):
        return None
    return int(number) if _INTEGER.fullmatch(word) else number


def _has_its_tags(reading: Json, node: Node) -> bool:
    """Whether each property with a fixed value, such as `@kind`, has that value."""
    if not (isinstance(node, Shape) and isinstance(reading, dict)):
        return True
    tags = ((node.properties.get(key), member) for key, member in reading.items())
    return all(
        tag.enum == (member,)
        for tag, member in tags
        if isinstance(tag, Shape) and len(tag.enum or ()) == 1
    )
