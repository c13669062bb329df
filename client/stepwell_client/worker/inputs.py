"""Builds the dataclasses that a handler asks for from a task's input.

msgspec alone would refuse `2.00` as an `int`, and quote values, which may be secret, in errors.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import msgspec

from stepwell_client.errors import Invalid
from stepwell_client.payloads import Path, path_text

_JSON_KINDS = {
    bool: "a boolean",
    int: "a number",
    Decimal: "a number",
    str: "a string",
    list: "an array",
    dict: "an object",
}


class _Mismatch(Invalid):
    def __init__(self, message: str, *, path: Path = ()) -> None:
        super().__init__(message)
        self.path = path


def build(value: object, kind: Any, path: Path = ("input",)) -> object:
    """Convert a JSON value to the type `kind`. Raises `Invalid`, and names the place."""
    origin, members = get_origin(kind), get_args(kind)
    if kind is Any or kind is object:
        return value
    if origin in (Union, UnionType):
        return _first_that_fits(value, kind, path)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        if isinstance(value, dict):
            return _instance(value, kind, path)
    elif members and (origin in (list, Sequence) or (origin is tuple and members[-1] is ...)):
        if isinstance(value, list):
            items = [build(item, members[0], (*path, at)) for at, item in enumerate(value)]
            return tuple(items) if origin is tuple else items
    elif origin in (dict, Mapping) and members[:1] == (str,):
        if isinstance(value, dict):
            return {key: build(item, members[1], (*path, key)) for key, item in value.items()}
    else:
        return _scalar(value, kind, path)
    raise _wrong_kind(value, kind, path)


def _instance(value: dict[str, object], kind: type, path: Path) -> object:
    arguments = {}
    for field in dataclasses.fields(kind):
        if not field.init:
            continue
        place, field_kind = (*path, field.name), _field_types(kind)[field.name]
        if field.name in value:
            arguments[field.name] = build(value[field.name], field_kind, place)
        elif field.default is field.default_factory is dataclasses.MISSING:
            if NoneType not in get_args(field_kind):
                message = f"{path_text(place)} is missing, and {kind.__name__} has no default"
                raise _Mismatch(f"{message} for it", path=place)
            arguments[field.name] = None
    return kind(**arguments)


@lru_cache(maxsize=256)
def _field_types(kind: type) -> dict[str, Any]:
    try:
        return get_type_hints(kind, localns={kind.__name__: kind})
    except NameError as error:
        message = f"the types of {kind.__name__} cannot be read: {error}"
        raise Invalid(f"{message}; define or import it at the top of the module") from None


def _first_that_fits(value: object, union: Any, path: Path) -> object:
    mismatches = []
    for kind in get_args(union):
        try:
            return build(value, kind, path)
        except _Mismatch as mismatch:
            mismatches.append(mismatch)
    # The choice that got furthest into the value is the one that was meant.
    nearest = max(mismatches, key=lambda mismatch: len(mismatch.path))
    raise nearest if nearest.path != path else _wrong_kind(value, union, path)


def _scalar(value: object, kind: Any, path: Path) -> object:
    if isinstance(value, Decimal) and kind is int and value == value.to_integral_value():
        return int(value)
    if isinstance(value, (int, Decimal)) and not isinstance(value, bool) and kind is float:
        return float(Decimal(value))
    try:
        built = msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise _wrong_kind(value, kind, path) from None
    except TypeError:
        raise Invalid(f"{path_text(path)}: {_name(kind)} cannot be built from JSON") from None
    if isinstance(built, Decimal) and not built.is_finite():
        raise _wrong_kind(value, kind, path)
    return built


def _wrong_kind(value: object, kind: Any, path: Path) -> _Mismatch:
    if value is None:
        return _Mismatch(f"{path_text(path)} is null, which does not fit {_name(kind)}", path=path)
    found = _JSON_KINDS[type(value)]
    return _Mismatch(f"{path_text(path)} is {found} that does not fit {_name(kind)}", path=path)


def _name(kind: Any) -> str:
    if get_origin(kind) in (Union, UnionType):
        return " | ".join(map(_name, get_args(kind)))
    if kind is NoneType:
        return "None"
    return kind.__name__ if isinstance(kind, type) else str(kind).replace("typing.", "")
