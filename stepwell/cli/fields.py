"""`--set FIELD=VALUE`: the schema of the input or result says what type the text has."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice, product

import click

from stepwell.documents import DocumentError, read_json
from stepwell_schema.problems import Path, did_you_mean, path_text
from stepwell_schema.schemas import Choice, Mismatch, Node, Schema, Shape
from stepwell_schema.values import MAX_NESTING, Json, dumps, is_integer, kind_of

_UNKNOWN = Shape()
_MAX_READINGS_TRIED = 256
_INDEX = re.compile(r"[0-9]{1,9}")
_PADDING = re.compile(r"^\+?(-?)0*(?=[0-9])")
_WANTED = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number such as 19.90",
    "array": "a JSON array",
    "object": "a JSON object",
    "null": "null",
}


def set_fields(
    base: Json, settings: Sequence[tuple[str, str]], schema: Schema | None, *, noun: str
) -> Json:
    """`base` with each field set, in order. Messages call the whole value `noun`."""
    paths, readings = [], []
    for field, text in settings:
        path, shapes = _find(field, schema.node if schema else _UNKNOWN, noun)
        paths.append(path)
        readings.append(_readings(field, text, shapes))

    def build(values: Iterable[Json]) -> Json:
        built = base
        for path, value in zip(paths, values, strict=True):
            built = _with(built, path, value, noun)
        return built

    # In a union 42 may be a number or text, and the other fields may decide which.
    if schema is not None:
        lost: Path | None = None
        for candidate in map(build, islice(product(*readings), _MAX_READINGS_TRIED)):
            with suppress(Mismatch):
                dropped = schema.conform_noting(candidate).paths()
                if not (found := next((one for one in dropped if _overlaps(one, paths)), None)):
                    return candidate
                lost = lost or found
        if lost:
            raise _refusal(f"{path_text((noun, *lost[:-1]))} has no field {lost[-1]!r}")
    return build(values[0] for values in readings)


def _overlaps(dropped: Path, typed: Iterable[Path]) -> bool:
    """Whether the dropped key lies in a field that was set, or holds one."""
    return any(dropped[: len(path)] == path[: len(dropped)] for path in typed)


def _find(field: str, root: Node, noun: str) -> tuple[Path, list[Shape]]:
    """The path that a dotted name means, and each shape that its value may have."""
    names = field.split(".")
    if not all(names) or len(names) > MAX_NESTING:
        raise _refusal(
            f"{field!r} is not a field; write names joined by dots, at most {MAX_NESTING}"
        )
    path: Path = ()
    shapes = _shapes([root])
    for name in names:
        arrays = [shape for shape in shapes if "array" in (shape.types or ())]
        if arrays and _INDEX.fullmatch(name):
            path += (int(name),)
            shapes = _shapes(shape.element(int(name)) or _UNKNOWN for shape in arrays)
            continue
        members = [member for shape in shapes for member in _members(shape, name)]
        if not members:
            # The server would drop such a field.
            known = list(dict.fromkeys(key for shape in shapes for key in shape.properties))
            listing = f"; it has {', '.join(map(dumps, known))}" if known else ""
            indexing = "; give a position, counted from 0" if arrays else ""
            patterns = [dumps(pattern.text) for shape in shapes for pattern, _ in shape.patterns]
            listing += f"; a key may match {' or '.join(patterns)}" if patterns else ""
            advice = did_you_mean(name, known) or listing or indexing
            raise _refusal(f"{path_text((noun, *path))} has no field {name!r}{advice}")
        path += (name,)
        shapes = _shapes(members)
    return path, shapes


def _members(shape: Shape, name: str) -> list[Node]:
    if shape.types is None:
        return [_UNKNOWN]
    return shape.members(name) if "object" in shape.types else []


def _shapes(nodes: Iterable[Node]) -> list[Shape]:
    """The arms of all the unions, each once."""
    found = list(dict.fromkeys(nodes))
    seen = set(found)
    for node in found:
        if isinstance(node, Choice):
            arms = [arm for arm in dict.fromkeys(node.arms) if arm not in seen]
            seen.update(arms)
            found += arms
    return [node for node in found if isinstance(node, Shape)]


def _readings(field: str, text: str, shapes: Sequence[Shape]) -> list[Json]:
    """What the text can mean, the likeliest first."""
    unknown = any(shape.is_unknown for shape in shapes)
    types = list(dict.fromkeys(name for shape in shapes for name in shape.types or ()))
    may_be_text = unknown or "string" in types
    readings: list[Json] = []
    with suppress(DocumentError):
        # Where it cannot be text, 007 and +7 can only be seven.
        value = read_json(text if may_be_text else _PADDING.sub(r"\1", text), source=field).value
        admitted = kind_of(value) in types or (is_integer(value) and "integer" in types)
        if unknown or (admitted and not isinstance(value, str)):
            readings.append(value)
    if may_be_text:
        readings.append(text)
    if not readings:
        wanted = " or ".join(_WANTED[name] for name in types) or "left out"
        raise _refusal(f"{field!r} must be {wanted}, not {text!r}")
    return readings


def _with(container: Json, path: Path, value: Json, noun: str, depth: int = 0) -> Json:
    """A copy with the value at the path, and with the objects and arrays on the way to it."""
    if depth == len(path):
        return value
    key = path[depth]
    place = path_text((noun, *path[:depth]))
    if isinstance(key, str) and (container is None or isinstance(container, dict)):
        members = container or {}
        return {**members, key: _with(members.get(key), path, value, noun, depth + 1)}
    if container is None or isinstance(container, list):
        elements = container or []
        index = int(key) if _INDEX.fullmatch(str(key)) else -1
        if not 0 <= index <= len(elements):
            raise _refusal(
                f"{place} is an array, and its next position is {len(elements)}, not {key!r}"
            )
        before = elements[index] if index < len(elements) else None
        element = _with(before, path, value, noun, depth + 1)
        return [*elements[:index], element, *elements[index + 1 :]]
    raise _refusal(
        f"cannot set {key!r} in {place}, which is already given as a JSON {kind_of(container)}"
    )


def _refusal(message: str) -> click.BadParameter:
    return click.BadParameter(message, param_hint="--set")
