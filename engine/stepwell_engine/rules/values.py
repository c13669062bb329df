"""Values inside a run: plain JSON, with exact numbers.

A `float` stands for the decimal that its `repr` shows, so 19.99 is exactly 19.99. A number that
neither an `int` nor a `float` can stand for is a `Decimal`.
"""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

from stepwell_schema.problems import Path
from stepwell_schema.values import MAX_DIGITS, Number, encode_sorted, has_too_many_digits
from stepwell_schema.values import encode as encode
from stepwell_schema.values import kind_of as _kind_of

# An array or object takes two bytes as text, and far more in memory.
CONTAINER_BYTES = 48

_SURROGATE = re.compile("[\ud800-\udfff]")
_DOUBLE_EXPONENT = 308
_OUT_OF_RANGE = "is not a number within the range of a double"


class BadValue(ValueError):
    """A value that a run cannot hold. The message never quotes the value."""

    path: Path = ()


class TooDeep(BadValue):
    pass


def checked_copy(value: object, depth: int) -> Any:
    """Check a value from outside a run, and return a plain JSON copy. Raises `BadValue`."""
    try:
        return _checked_copy(value, depth)
    except TooDeep as error:
        error.args = (f"nests deeper than the limit of {depth} levels",)
        error.path = error.path[:3]
        raise


def _checked_copy(value: Any, room: int) -> Any:
    copy: Any
    members: Iterable[tuple[Any, Any]]
    if isinstance(value, dict):
        for key in value:
            if type(key) is not str or not key.isascii():
                value = {_checked_key(key): member for key, member in value.items()}
                break
        copy, members = {**value}, value.items()
    elif isinstance(value, list):
        copy, members = [*value], enumerate(value)
    else:
        return _checked_scalar(value)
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
            copy[key] = _checked_copy(member, room - 1)
        except BadValue as error:
            error.path = (key, *error.path)
            raise
    return copy


def _checked_key(key: object) -> str:
    if not isinstance(key, str):
        raise BadValue("has a key that is not a string")
    if _SURROGATE.search(key):
        raise BadValue("has a key with a lone surrogate")
    return str.__str__(key)


def _checked_scalar(value: object) -> Any:
    if value is None or value is True or value is False:
        return value
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise BadValue("has a lone surrogate")
        return str.__str__(value)
    if not isinstance(value, (int, float, Decimal)):
        raise BadValue(f"is of type {type(value).__name__}, which is not JSON")
    if isinstance(value, float):
        return _in_range(value)
    number = int(value) if isinstance(value, int) else Decimal(value)
    _in_range(number)
    if has_too_many_digits(number):
        raise BadValue(f"is a number longer than the limit of {MAX_DIGITS} digits")
    if isinstance(number, int) or number.as_tuple().exponent == 0:
        return int(number)
    return simplest_number(number)


def _in_range(number: float | Number) -> float:
    try:
        near = float(number)
    except (OverflowError, ValueError):
        near = math.inf
    if not math.isfinite(near):
        raise BadValue(_OUT_OF_RANGE)
    return near


def _read_fraction(text: str) -> float | Decimal:
    # A float holds any 15 digits.
    if len(text) <= 16 and "e" not in text and "E" not in text:
        return float(text)
    try:
        number = simplest_number(Decimal(text))
    except InvalidOperation:
        raise BadValue(_OUT_OF_RANGE) from None
    # Such a number would be hundreds of times longer once it is written out.
    if isinstance(number, Decimal) and abs(number.adjusted()) > len(text) + _DOUBLE_EXPONENT:
        raise BadValue(_OUT_OF_RANGE)
    return number


decode = msgspec.json.Decoder(float_hook=_read_fraction).decode


def simplest_number(number: Number) -> int | float | Decimal:
    """Return a decimal as the float that stands for it exactly, if there is one."""
    if isinstance(number, int):
        return number
    near = float(number)
    return near if Decimal(repr(near)) == number else number


def exact(value: Any) -> Any:
    """Return a float as the decimal that it stands for, and anything else as it is."""
    return Decimal(repr(value)) if type(value) is float else value


def is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal)


def whole_number(value: Any) -> int | None:
    """A value as a count or an index, if it is a whole number of up to 64 bits."""
    whole = is_number(value) and -(2**63) <= value < 2**63 and value == int(value)
    return int(value) if whole else None


def digits_of(number: Number) -> int:
    """Estimate how long a number is when it is written out."""
    if isinstance(number, int):
        return number.bit_length() * 3 // 10
    return len(str(number)) + abs(number.adjusted())


def kind_of(value: Any) -> str:
    return "number" if type(value) is float else _kind_of(value)


def copy_of(value: Any) -> Any:
    return decode(encode(value)) if isinstance(value, (dict, list)) else value


def levels(value: Any) -> Iterator[list[Any]]:
    """Yield the arrays and objects of a value, one depth at a time."""
    members = [value]
    while level := [member for member in members if isinstance(member, (dict, list))]:
        yield level
        members = [
            member
            for container in level
            for member in (container.values() if isinstance(container, dict) else container)
        ]


def json_text(value: Any, *, pretty: bool = False) -> str:
    text = encode_sorted(value).decode()
    return msgspec.json.format(text, indent=2) if pretty else text


def as_text(value: Any) -> str:
    """A string as it is, anything else as compact JSON."""
    return value if isinstance(value, str) else json_text(value)


def safe_text(value: object) -> str:
    """Turn a code or message that a function gave into text that JSON can carry."""
    return _SURROGATE.sub("\ufffd", str.__str__(value if isinstance(value, str) else str(value)))
