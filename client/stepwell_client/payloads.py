"""Between a caller's Python values and JSON with exact numbers."""

import dataclasses
import json
import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any, TypeAlias, cast
from uuid import UUID

import msgspec

from stepwell_client.errors import Invalid

Json: TypeAlias = "bool | int | Decimal | str | list[Json] | dict[str, Json] | None"
Path: TypeAlias = tuple[str | int, ...]

# The server's limits.
MAX_NESTING = 128
MAX_DIGITS = 1000

_SMALLEST_TOO_LONG: int = 10**MAX_DIGITS
_PLAIN_KEY = re.compile(r"[A-Za-z_$][\w$-]*")
_decoder = msgspec.json.Decoder(float_hook=Decimal)


def decode(data: bytes) -> Any:
    """Read JSON. A number with a fraction or an exponent becomes a `Decimal`."""
    return _decoder.decode(data)


def encode(value: object) -> bytes:
    """Write JSON, with numbers in plain digits. Raises `Invalid` for what JSON lacks."""
    try:
        return msgspec.json.encode(_plain(value, (), _digits))
    except UnicodeEncodeError:
        raise Invalid("a string holds an unpaired surrogate") from None


def to_json(value: object, path: Path = ()) -> Json:
    """A float becomes the decimal that its `repr` shows. Raises `Invalid` for what JSON lacks."""
    return cast(Json, _plain(value, path, Decimal))


def _plain(
    value: object,
    path: Path,
    write_decimal: Callable[[Decimal], object],
    in_dataclass: bool = False,
) -> object:
    if isinstance(value, Enum):
        value = value.value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)  # The encoder takes no subclass.
    # A handler gets these in a dataclass, so it must be able to give them back in one.
    if in_dataclass and isinstance(value, (date, UUID)):
        return msgspec.to_builtins(value)
    if isinstance(value, float):
        value = Decimal(float.__repr__(value))
    if isinstance(value, (int, Decimal)):
        if isinstance(value, Decimal) and not value.is_finite():
            raise _refusal(path, f"{value} is not a JSON number")
        if _has_too_many_digits(value):
            raise _refusal(path, f"the number is longer than the limit of {MAX_DIGITS} digits")
        return int(value) if isinstance(value, int) else write_decimal(value)
    if len(path) >= MAX_NESTING:
        raise _refusal(path[:3], f"nested deeper than the limit of {MAX_NESTING} levels")
    if isinstance(value, (list, tuple)):
        return [
            _plain(member, (*path, index), write_decimal, in_dataclass)
            for index, member in enumerate(value)
        ]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        in_dataclass = True
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise _refusal(path, f"the key {key!r} is not a string")
        return {
            str.__str__(key): _plain(member, (*path, key), write_decimal, in_dataclass)
            for key, member in value.items()
        }
    raise _refusal(path, f"a value of type {type(value).__name__} is not JSON; convert it first")


def _digits(number: Decimal) -> msgspec.Raw:
    return msgspec.Raw(format(number, "f").encode())


def _has_too_many_digits(number: int | Decimal) -> bool:
    if isinstance(number, int):
        return abs(number) >= _SMALLEST_TOO_LONG
    whole = max(number.adjusted() + 1, 1) if number else 1
    return whole + max(-int(number.as_tuple().exponent), 0) > MAX_DIGITS


def path_text(path: Path) -> str:
    """Spell a path in ASCII, as people write it: `lines[1].headers["a.b"]`."""
    keys = (ascii(key)[1:-1] if isinstance(key, str) else key for key in path)
    parts = (
        f".{key}" if isinstance(key, str) and _PLAIN_KEY.fullmatch(key) else f"[{json.dumps(key)}]"
        for key in keys
    )
    return "".join(parts).removeprefix(".")


def _refusal(path: Path, reason: str) -> Invalid:
    return Invalid(f"{path_text(path)}: {reason}" if path else reason)
