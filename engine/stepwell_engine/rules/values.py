"""Values inside a run: plain JSON, whose numbers are 64-bit integers or doubles."""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import msgspec

from stepwell_schema.problems import Path

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder().decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode

# An array or object takes two bytes as text, and far more in memory.
CONTAINER_BYTES = 48

_SURROGATE = re.compile("[\ud800-\udfff]")


class BadValue(ValueError):
    """The text never quotes the value."""

    path: Path = ()


class TooDeep(BadValue):
    pass


def admit(value: object, depth: int) -> Any:
    """A copy, fit for a run, of a value from outside. Raises `BadValue`."""
    try:
        return _admit(value, depth)
    except TooDeep as error:
        error.args = (f"nests deeper than the limit of {depth} levels",)
        error.path = error.path[:3]
        raise


def _admit(value: Any, room: int) -> Any:
    copy: Any
    members: Iterable[tuple[Any, Any]]
    if isinstance(value, dict):
        for key in value:
            if type(key) is not str or not key.isascii():
                value = {_admit_key(key): member for key, member in value.items()}
                break
        copy, members = {**value}, value.items()
    elif isinstance(value, list):
        copy, members = [*value], enumerate(value)
    else:
        return _admit_scalar(value)
    if room < 1:
        raise TooDeep
    for key, member in members:
        # Most members need no change, and a call for each would double the cost.
        kind = type(member)
        if kind is str:
            if member.isascii():
                continue
        elif (kind is int and -(2**63) <= member < 2**63) or kind is bool:
            continue
        try:
            copy[key] = _admit(member, room - 1)
        except BadValue as error:
            error.path = (key, *error.path)
            raise
    return copy


def _admit_key(key: object) -> str:
    if not isinstance(key, str):
        raise BadValue("has a key that is not a string")
    if _SURROGATE.search(key):
        raise BadValue("has a key with a lone surrogate")
    return str.__str__(key)


def _admit_scalar(value: object) -> Any:
    if value is None or value is True or value is False:
        return value
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise BadValue("has a lone surrogate")
        return str.__str__(value)
    if not isinstance(value, (int, float, Decimal)):
        raise BadValue(f"is of type {type(value).__name__}, which is not JSON")
    written_whole = isinstance(value, int) or (
        isinstance(value, Decimal) and value.as_tuple().exponent == 0
    )
    if written_whole and -(2**63) <= value < 2**63:
        return int(value)
    try:
        number = float(value)
    except (OverflowError, ValueError):
        number = math.inf
    if not math.isfinite(number):
        raise BadValue("is not a number within the range of a double")
    return number


def copy_of(value: Any) -> Any:
    return decode(encode(value)) if isinstance(value, (dict, list)) else value


def levels(value: Any) -> Iterator[list[Any]]:
    """The arrays and objects of a value, one depth at a time."""
    members = [value]
    while level := [member for member in members if isinstance(member, (dict, list))]:
        yield level
        members = [
            member
            for container in level
            for member in (container.values() if isinstance(container, dict) else container)
        ]


def json_text(value: Any, *, pretty: bool = False) -> str:
    text = _encode_sorted(value).decode()
    return msgspec.json.format(text, indent=2) if pretty else text


def as_text(value: Any) -> str:
    """A string as it is, anything else as compact JSON."""
    return value if isinstance(value, str) else json_text(value)


def safe_text(value: object) -> str:
    """Whatever a function gave as a code or a message, as text that JSON can carry."""
    return _SURROGATE.sub("\ufffd", str.__str__(value if isinstance(value, str) else str(value)))
