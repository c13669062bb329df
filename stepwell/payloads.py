"""From a caller's Python values to JSON with exact numbers."""

from collections.abc import Mapping
from decimal import Decimal

from stepwell.errors import Invalid
from stepwell_schema.problems import Path, path_text
from stepwell_schema.values import MAX_DIGITS, MAX_NESTING, Json, has_too_many_digits


def to_json(value: object, path: Path = ()) -> Json:
    """A float becomes the decimal that its `repr` shows. Raises `Invalid` for what JSON lacks."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)  # Of a str enum, this gives the value and not the name.
    if isinstance(value, float):
        value = Decimal(float.__repr__(value))
    if isinstance(value, (int, Decimal)):
        if isinstance(value, Decimal) and not value.is_finite():
            raise _refusal(path, f"{value} is not a JSON number")
        if has_too_many_digits(value):
            raise _refusal(path, f"the number is longer than the limit of {MAX_DIGITS} digits")
        return int(value) if isinstance(value, int) else Decimal(value)
    if len(path) >= MAX_NESTING:
        raise _refusal(path[:3], f"nested deeper than the limit of {MAX_NESTING} levels")
    if isinstance(value, (list, tuple)):
        return [to_json(member, (*path, index)) for index, member in enumerate(value)]
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise _refusal(path, f"the key {key!r} is not a string")
        return {str.__str__(key): to_json(member, (*path, key)) for key, member in value.items()}
    raise _refusal(path, f"a value of type {type(value).__name__} is not JSON; convert it first")


def _refusal(path: Path, reason: str) -> Invalid:
    place = path_text(tuple(ascii(k)[1:-1] if isinstance(k, str) else k for k in path))
    return Invalid(f"{place}: {reason}" if place else reason)
