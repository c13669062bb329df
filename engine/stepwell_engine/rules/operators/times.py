"""Dates and durations, which datalogic reads, writes and calculates with."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple

from datalogic_py import DataLogicError, Engine, Rule

from stepwell_engine.rules.operators.calls import Failure, Operator, eager, not_a_number
from stepwell_engine.rules.operators.scope import Scope

_ENGINE = Engine()
_MAX_TIME_LENGTH = 80
_MAY_BE_TIME = re.compile(r"[0-9]{4}-[0-9 -]+[Tt ][0-9 ]+:.*|[0-9][0-9dhms: +-]*[dhms]")
# datalogic does not read ISO 8601's shorter offsets, its decimal comma, or a time without seconds.
_ISO_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d)(:\d\d(?:[.,]\d+)?)?(?: ?[Zz]| ?([+-]\d\d)(?::?(\d\d))?)?",
    re.ASCII,
)
_SECONDS_IN = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_INVALID = re.compile(r"Invalid arguments: (.*) \(in operator: \w+\)", re.DOTALL)


class Time(NamedTuple):
    kind: str
    """`datetime` or `duration`."""
    seconds: int
    nanoseconds: int = 0


@lru_cache(maxsize=64)
def _rule(name: str, count: int) -> Rule:
    return _ENGINE.compile({name: [{"var": index} for index in range(count)]})


def _unwrapped(value: Any) -> Any:
    """The text in `{"datetime": text}` or `{"timestamp": text}`, which data may hold."""
    if type(value) is dict and len(value) == 1:
        return value.get("datetime", value.get("timestamp"))
    return value


def _in_full(text: str) -> str:
    if not (found := _ISO_TIME.fullmatch(text)):
        return text
    start, seconds, hours, minutes = found.groups()
    if text == f"{start}{seconds}" and text[10] == "T" and len(seconds) == 3:
        return text  # datalogic reads this one as UTC, and `datetime` gives it back as written.
    offset = f"{hours}:{minutes or '00'}" if hours else "Z"
    return start + (seconds or ":00").replace(",", ".") + offset


def time_of(value: Any) -> Time | None:
    """The instant or the duration that a value spells, if any."""
    if type(value) is dict:
        value = _unwrapped(value)
    if type(value) is str and "0" <= value < ":" and len(value) <= _MAX_TIME_LENGTH:
        return _read(value) if _MAY_BE_TIME.fullmatch(value) else None
    return None


@lru_cache(maxsize=4096)
def _read(text: str) -> Time | None:
    try:
        if text[-1] in _SECONDS_IN:
            parts = _rule("timestamp", 1).evaluate([text]).split(":")
            return Time("duration", sum(int(part[:-1]) * _SECONDS_IN[part[-1]] for part in parts))
        seconds, fraction = _rule("format_date", 2).evaluate([_in_full(text), "%s %f"]).split()
        return Time("datetime", int(seconds), int(fraction))
    except DataLogicError:
        return None


def duration_text(seconds: int) -> str | None:
    """As datalogic writes a duration, or None if it cannot hold one so long."""
    try:
        text: str = _rule("timestamp", 1).evaluate([f"{seconds}s"])
    except DataLogicError:
        return None
    return text


def _argument(scope: Scope, value: Any, *, is_time: bool) -> Any:
    """Convert a value for datalogic, which has no use for other arrays and objects."""
    if type(text := _unwrapped(value)) is str:
        scope.spend(len(text) // 8)
        text = _in_full(text) if is_time else text
        return text if type(value) is str else dict.fromkeys(value, text)
    if type(value) is Decimal or (type(value) is int and value.bit_length() > 63):
        return float(Decimal(value))
    return [] if type(value) in (list, dict) else value


def calculate(name: str, scope: Scope, values: Sequence[Any]) -> Any:
    """Arithmetic in which some operand is not a number, and so must be a time or a duration."""
    arguments = [_argument(scope, value, is_time=True) for value in values]
    try:
        result = _rule(name, len(values)).evaluate(arguments) if 1 < len(values) <= 1000 else None
    except DataLogicError:
        result = None
    if type(result) is not str:
        raise not_a_number(f'"{name}" got a value that it cannot calculate with')
    return result


def _date_function(name: str, times: int, scope: Scope, *values: Any) -> Any:
    """Make an operator that datalogic evaluates. Its first `times` arguments are times."""
    arguments = [_argument(scope, value, is_time=n < times) for n, value in enumerate(values)]
    try:
        return _rule(name, len(values)).evaluate(arguments)
    except DataLogicError as error:
        found = _INVALID.fullmatch(str(error))
        raise Failure({"type": found[1] if found else str(error)}) from None


def _now(scope: Scope) -> str:
    """The time of the run, in whole seconds."""
    return scope.message.timestamp[:19] + "Z"


OPERATORS: dict[str, Operator] = {
    "now": eager(_now, 0, 0),
    "datetime": eager(partial(_date_function, "datetime", 1), 0, 1),
    "timestamp": eager(partial(_date_function, "timestamp", 0), 0, 1),
    "parse_date": eager(partial(_date_function, "parse_date", 0), 0, 3),
    "format_date": eager(partial(_date_function, "format_date", 1), 0, 3),
    "date_diff": eager(partial(_date_function, "date_diff", 2), 0, 3),
}
