"""The state of one evaluation, and the limits that it runs under."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from stepwell_schema.expressions.errors import Fault
from stepwell_schema.values import MAX_DIGITS, Json, Number, encode, number_text
from stepwell_schema.work import BYTES_PER_UNIT, TOO_MUCH_WORK, Allowance

MIB = 1024 * 1024
MAX_LAMBDA_CALLS = 1_000_000
MAX_VALUE_BYTES = 16 * MIB
MAX_RESULT_NESTING = 200

# Values on the way to a result can each be within the limit and together exhaust a worker. Elements
# and members are priced so that as many as the largest result can hold still fit.
MAX_BUILT_BYTES = 256 * MIB
ELEMENT_BYTES = 32
MEMBER_BYTES = 80

# What exact arithmetic costs, in units of work, besides one for each digit of a long number.
_NUMBER_UNITS = 5
_SHORT_DIGITS = 40

_MOST_UTF8_BYTES_PER_CHARACTER = 4
_MOST_JSON_BYTES_PER_CHARACTER = 6

_STRING_TOO_LONG = f"a string is longer than the limit of {MAX_VALUE_BYTES // MIB} MiB"
_RESULT_TOO_LARGE = f"the result is larger than the limit of {MAX_VALUE_BYTES // MIB} MiB of JSON"


class Evaluation:
    """All that changes during one evaluation, so that compiled code can be shared by threads."""

    __slots__ = ("allowance", "arguments", "built_bytes", "lambda_calls", "scope")

    def __init__(self, scope: Mapping[str, Json], allowance: Allowance) -> None:
        self.scope = scope
        self.allowance = allowance
        self.arguments: dict[int, Json] = {}
        self.lambda_calls = 0
        self.built_bytes = 0

    def spend(self, units: int) -> None:
        """Account for work that is about to be done."""
        allowance = self.allowance
        allowance.left -= units
        if allowance.left < allowance.pause_below and not allowance.pause_if_any_left():
            raise Fault(TOO_MUCH_WORK)

    def scan(self, text: str) -> str:
        """Account for reading a string from end to end."""
        self.spend(string_bytes(text) // BYTES_PER_UNIT)
        return text

    def count_lambda_call(self, units: int) -> None:
        self.spend(units)
        self.lambda_calls += 1
        if self.lambda_calls > MAX_LAMBDA_CALLS:
            raise Fault(f"more than the limit of {MAX_LAMBDA_CALLS:,} lambda calls in one template")

    def reserve(self, size_bytes: int) -> None:
        """Account for a value that is about to be built."""
        self.built_bytes += size_bytes
        if self.built_bytes > MAX_BUILT_BYTES:
            raise Fault(
                "the values built on the way to the result take more than the limit of "
                f"{MAX_BUILT_BYTES // MIB} MiB"
            )

    def join(self, parts: Sequence[str]) -> str:
        """Build a string within the limits."""
        check_length(sum(map(len, parts)))
        text = "".join(parts)
        size_bytes = string_bytes(text)
        if size_bytes > MAX_VALUE_BYTES and len(text.encode()) > MAX_VALUE_BYTES:
            raise Fault(_STRING_TOO_LONG)
        self.reserve(size_bytes)
        return text


Code: TypeAlias = Callable[[Evaluation], Json]
"""A compiled expression or template."""


def check_length(characters: int) -> None:
    """Raise `Fault` if a string that is about to be built is surely too long."""
    if characters > MAX_VALUE_BYTES:
        raise Fault(_STRING_TOO_LONG)


def string_bytes(text: str) -> int:
    """The most that a string takes, in memory or as UTF-8, found without reading it."""
    return len(text) if text.isascii() else len(text) * _MOST_UTF8_BYTES_PER_CHARACTER


def number_units(number: Number) -> int:
    """The work of computing with a number, or of writing it out."""
    if isinstance(number, int):
        digits = number.bit_length() // 3
    else:
        digits = len(str(number)) + abs(number.adjusted())
    # One that is over the limit gets its own error.
    return _NUMBER_UNITS + (min(digits, MAX_DIGITS) if digits > _SHORT_DIGITS else 0)


def check_result(result: Json) -> int:
    """Raise `Fault` for a result that is too large or too deep, or give the work of passing it on.

    A result that repeats one value can be tiny in memory and vast as JSON. So this adds up a lower
    bound, level by level, stops as soon as that is over, and encodes only when in doubt.
    """
    least_bytes = depth = values = 0
    level: list[Any] = [result]
    while level:
        depth += 1
        values += len(level)
        below: list[Any] = []
        for value in level:
            kind = type(value)
            if kind is str:
                least_bytes += len(value) + 2
            elif kind is int:
                least_bytes += value.bit_length() // 4
            elif kind is Decimal:
                least_bytes += len(number_text(value))
            elif kind is dict or kind is list:
                if depth > MAX_RESULT_NESTING:
                    raise Fault(
                        f"the result is nested deeper than the limit of {MAX_RESULT_NESTING} levels"
                    )
                least_bytes += len(value) + 1
                if kind is dict:
                    for key in value:
                        least_bytes += len(key) + 3
                    value = value.values()
                below += value
            if least_bytes > MAX_VALUE_BYTES:
                raise Fault(_RESULT_TOO_LARGE)
        level = below
    in_doubt = least_bytes * _MOST_JSON_BYTES_PER_CHARACTER > MAX_VALUE_BYTES
    if in_doubt and len(encode(result)) > MAX_VALUE_BYTES:
        raise Fault(_RESULT_TOO_LARGE)
    return values + least_bytes // BYTES_PER_UNIT
