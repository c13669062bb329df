"""JSON values with exact numbers, and the one codec that reads and writes them.

A number is an `int` or a finite `Decimal`, never a `float`. `2` and `Decimal("2.0")` are the same
integer; the second only remembers how it was written.
"""

import re
from decimal import Decimal, InvalidOperation
from typing import Any, TypeAlias, TypeGuard

import msgspec

from stepwell_schema.work import with_pauses

Number: TypeAlias = int | Decimal
Json: TypeAlias = "bool | int | Decimal | str | list[Json] | dict[str, Json] | None"

MAX_NESTING = 128
MAX_DIGITS = 1000
MAX_TOTAL_DIGITS = 16 * 1024 * 1024
"""Of the decimals in one value, since `1e999` takes five bytes to send and a thousand to store."""
MAX_NAME_LENGTH = 255

_SMALLEST_TOO_LONG: int = 10**MAX_DIGITS
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"
_TOO_LONG = f"a number is longer than the limit of {MAX_DIGITS} digits"
_TOO_LONG_TOGETHER = f"the numbers together are longer than the limit of {MAX_TOTAL_DIGITS} digits"


class InvalidJson(ValueError):
    """The text is not exactly one JSON value within the limits."""


def is_number(value: object) -> TypeGuard[Number]:
    return type(value) is int or type(value) is Decimal


def is_integer(value: object) -> TypeGuard[Number]:
    """Whether it is a number with no fractional part, however it is written."""
    return type(value) is int or (type(value) is Decimal and value == value.to_integral_value())


def kind_of(value: Json) -> str:
    """One of null, boolean, number, string, array and object."""
    return _KINDS[type(value)]


_KINDS = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    Decimal: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def has_too_many_digits(number: Number) -> bool:
    """Whether its plain form is over the limit, found without writing it out."""
    if isinstance(number, int):
        return abs(number) >= _SMALLEST_TOO_LONG
    return _digits(number) > MAX_DIGITS


def _digits(number: Decimal) -> int:
    whole = max(number.adjusted() + 1, 1) if number else 1
    fraction = max(-int(number.as_tuple().exponent), 0)
    return whole + fraction


def number_text(number: Number) -> str:
    """Plain digits, with no exponent."""
    return str(number) if isinstance(number, int) else format(number, "f")


def scalar_text(value: Json) -> str | None:
    """A value as `${ }` writes it, or None for null, an array or an object."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    return number_text(value) if isinstance(value, (int, Decimal)) else None


def name_fault(name: str) -> str | None:
    """What is wrong with a process name, task id, channel or the like, if anything."""
    if len(name) > MAX_NAME_LENGTH:
        return f"is longer than the limit of {MAX_NAME_LENGTH} characters"
    return "has a control character" if _CONTROL.search(name) else None


def _plain_digits(number: Decimal) -> msgspec.Raw:
    return msgspec.Raw(format(number, "f"))


_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(decimal_format=_plain_digits)
_sorting_encoder = msgspec.json.Encoder(decimal_format=_plain_digits, order="sorted")


def encode(value: object) -> bytes:
    return _encoder.encode(value)


def encode_sorted(value: Json) -> bytes:
    """Key order does not count. Unlike in `canonical`, `10.5` and `10.50` differ."""
    return _sorting_encoder.encode(value)


def dumps(value: object) -> str:
    return _encoder.encode(value).decode()


def loads(text: str | bytes) -> Any:
    """Read JSON that Stepwell wrote itself. Text from outside goes through `decode`."""
    return _decoder.decode(text)


def decode(data: bytes) -> Json:
    """Read untrusted UTF-8 JSON, or raise `InvalidJson`. A byte-order mark is ignored."""
    try:
        value: Json = _decoder.decode(data.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise InvalidJson(_TOO_DEEP) from None
    except (InvalidOperation, msgspec.ValidationError):
        raise InvalidJson(_TOO_LONG) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InvalidJson(str(error)) from None
    check_limits(value)
    return value


def check_limits(value: Json) -> None:
    """Raise `InvalidJson` for a value that is nested too deep or whose numbers are too long."""
    total_digits = 0
    level: list[Json] = [value]
    for depth in range(MAX_NESTING + 1):
        below: list[Json] = []
        for member in with_pauses(level):
            if isinstance(member, str):
                continue
            if isinstance(member, (list, dict)):
                if depth == MAX_NESTING:
                    raise InvalidJson(_TOO_DEEP)
                below.extend(member.values() if isinstance(member, dict) else member)
            elif isinstance(member, Decimal):
                digits = _digits(member)
                total_digits += digits
                if digits > MAX_DIGITS:
                    raise InvalidJson(_TOO_LONG)
                if total_digits > MAX_TOTAL_DIGITS:
                    raise InvalidJson(_TOO_LONG_TOGETHER)
            elif member is not None and has_too_many_digits(member):
                raise InvalidJson(_TOO_LONG)
        if not below:
            return
        level = below


def canonical(value: Json) -> str:
    """Text that is equal for equal values: key order and a number's spelling do not count."""
    if isinstance(value, dict):
        return "{" + ",".join([f"{dumps(k)}:{canonical(value[k])}" for k in sorted(value)]) + "}"
    if isinstance(value, list):
        return "[" + ",".join([canonical(member) for member in value]) + "]"
    if isinstance(value, Decimal):
        text = number_text(value) if value else "0"
        return text.rstrip("0").rstrip(".") if "." in text else text
    return dumps(value)
