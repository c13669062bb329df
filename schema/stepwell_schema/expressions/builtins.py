"""How each function is evaluated. Kinds are checked again, for a result that has no schema."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import reduce
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote

from stepwell_schema.expressions import numbers
from stepwell_schema.expressions.errors import Fault, a_kind
from stepwell_schema.expressions.runtime import (
    ELEMENT_BYTES,
    Evaluation,
    number_units,
    string_bytes,
)
from stepwell_schema.time import to_unix_ms
from stepwell_schema.values import Json, Number, is_integer, is_number, kind_of, scalar_text
from stepwell_schema.work import BYTES_PER_UNIT

Callback: TypeAlias = Callable[[Evaluation, Json, int], Json]
"""A compiled lambda, called with an element and its index."""
T = TypeVar("T")

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_RFC_3339 = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:[0-5]\d)", re.ASCII | re.IGNORECASE
)
_STRING_OVERHEAD_BYTES = 64
_SHORT_PART_LENGTH = 100


def _wrong(name: str, wanted: str, value: Json) -> Fault:
    return Fault(f"`{name}` needs {wanted}, but got {a_kind(value)}")


def _array(name: str, value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise _wrong(name, "an array", value)
    return value


def _string(name: str, value: Json) -> str:
    if not isinstance(value, str):
        raise _wrong(name, "a string", value)
    return value


def _number(name: str, value: Json) -> Number:
    if not is_number(value):
        raise _wrong(name, "a number", value)
    return value


def _each(run: Evaluation, name: str, items: Json, check: Callable[[str, Json], T]) -> list[T]:
    items = _array(name, items)
    run.spend(len(items))
    return [check(name, item) for item in items]


def _search(run: Evaluation, text: str, part: str) -> None:
    """At worst, much of the part is compared at each place in the text."""
    run.spend(len(text) * min(len(part) + 1, _SHORT_PART_LENGTH) // (4 * BYTES_PER_UNIT))


def _spelled_out(run: Evaluation, name: str, value: Json) -> str:
    """A string for a function that is slow over each character."""
    text = _string(name, value)
    run.spend(len(text) // 4)
    return text


def _built(run: Evaluation, items: list[Any]) -> list[Json]:
    run.reserve(len(items) * ELEMENT_BYTES)
    return items


# Arrays and objects


def map_(run: Evaluation, items: Json, callback: Callback) -> Json:
    items = _built(run, _array("map", items))
    return [callback(run, item, index) for index, item in enumerate(items)]


def _verdicts(
    name: str, run: Evaluation, items: Json, test: Callback
) -> Iterator[tuple[Json, bool]]:
    for index, item in enumerate(_array(name, items)):
        verdict = test(run, item, index)
        if not isinstance(verdict, bool):
            raise _wrong(name, "its lambda to give a boolean", verdict)
        yield item, verdict


def filter_(run: Evaluation, items: Json, test: Callback) -> Json:
    return _built(run, [item for item, passed in _verdicts("filter", run, items, test) if passed])


def any_(run: Evaluation, items: Json, test: Callback) -> Json:
    return any(passed for _, passed in _verdicts("any", run, items, test))


def all_(run: Evaluation, items: Json, test: Callback) -> Json:
    return all(passed for _, passed in _verdicts("all", run, items, test))


def length(run: Evaluation, value: Json) -> Json:
    if not isinstance(value, (list, dict, str)):
        raise _wrong("len", "an array, an object or a string", value)
    return len(value)


def contains(run: Evaluation, whole: Json, part: Json) -> Json:
    if isinstance(whole, str):
        part = _string("contains", part)
        _search(run, whole, part)
        return part in whole
    if part is None or isinstance(part, (list, dict)):
        raise _wrong("contains", "a string, a number or a boolean to look for", part)
    items = _array("contains", whole)
    if isinstance(part, str):
        run.spend(len(items) * (1 + len(part) // BYTES_PER_UNIT) // 8)
        return part in items
    if is_number(part):
        # A long integer is slow to compare with a decimal, whichever side it is on.
        run.spend(
            sum(
                number_units(item)
                for item in items
                if is_number(item) and type(item) is not type(part)
            )
        )
        units = number_units(part) // 5
    else:
        units = 1
    run.spend(len(items) * units)
    # To Python, 1 and True are equal.
    kind = kind_of(part)
    return any(item == part and kind_of(item) == kind for item in items)


def flatten(run: Evaluation, arrays: Json) -> Json:
    inner = _each(run, "flatten", arrays, _array)
    run.reserve(sum(map(len, inner)) * ELEMENT_BYTES)
    return [item for items in inner for item in items]


def chunk(run: Evaluation, items: Json, size: Json) -> Json:
    items = _built(run, _array("chunk", items))
    if not is_integer(size) or size < 1:
        raise Fault("`chunk` needs a size that is a whole number, at least 1")
    step = int(size)
    return _built(run, [items[start : start + step] for start in range(0, len(items), step)])


def keys(run: Evaluation, value: Json) -> Json:
    if not isinstance(value, dict):
        raise _wrong("keys", "an object", value)
    run.spend((len(value) + sum(map(len, value)) // BYTES_PER_UNIT) * len(value).bit_length() // 2)
    return _built(run, sorted(value))


# Numbers


def total(run: Evaluation, items: Json) -> Json:
    start: Number = 0

    def add(so_far: Number, item: Number) -> Number:
        run.spend(number_units(so_far) + number_units(item))
        return numbers.add(so_far, item)

    return reduce(add, _each(run, "sum", items, _number), start)


def _comparable(run: Evaluation, name: str, items: Json) -> list[Number]:
    """Each may be compared with the longest."""
    found = _each(run, name, items, _number)
    run.spend(len(found) * max(map(number_units, found), default=0))
    return found


def smallest(run: Evaluation, items: Json) -> Json:
    return min(_comparable(run, "min", items), default=None)


def largest(run: Evaluation, items: Json) -> Json:
    return max(_comparable(run, "max", items), default=None)


def round_(run: Evaluation, value: Json, places: Json = 0) -> Json:
    if not is_integer(places) or not 0 <= places <= numbers.DIVISION_DIGITS:
        raise Fault(f"`round` needs places to be a whole number, 0 to {numbers.DIVISION_DIGITS}")
    value = _number("round", value)
    run.spend(2 * number_units(value))
    return numbers.rounded(value, int(places))


def number(run: Evaluation, value: Json) -> Json:
    if not _JSON_NUMBER.fullmatch(text := _spelled_out(run, "number", value)):
        return None
    try:
        result = numbers.computed(Decimal(text))
    except InvalidOperation:
        raise Fault(numbers.TOO_LONG) from None
    run.spend(2 * number_units(result))
    return result


# Strings


def join(run: Evaluation, items: Json, separator: Json) -> Json:
    strings = _each(run, "join", items, _string)
    parts = [_string("join", separator)] * (2 * len(strings) - 1)
    parts[::2] = strings
    return run.join(parts)


def split(run: Evaluation, value: Json, separator: Json) -> Json:
    text, separator = _string("split", value), _string("split", separator)
    if not separator:
        raise Fault("`split` needs a separator that is not empty")
    _search(run, text, separator)
    run.reserve(string_bytes(text) + text.count(separator) * _STRING_OVERHEAD_BYTES)
    return [*text.split(separator)]


def lower(run: Evaluation, value: Json) -> Json:
    return run.join([run.scan(_string("lower", value)).lower()])


def upper(run: Evaluation, value: Json) -> Json:
    return run.join([run.scan(_string("upper", value)).upper()])


def trim(run: Evaluation, value: Json) -> Json:
    return run.join([run.scan(_string("trim", value)).strip()])


def urlencode(run: Evaluation, value: Json) -> Json:
    if (text := scalar_text(value)) is None:
        raise _wrong("urlencode", "a string, a number or a boolean", value)
    run.spend(string_bytes(text) // 2)
    return run.join([quote(text, safe="")])


def unix_ms(run: Evaluation, value: Json) -> Json:
    if not _RFC_3339.fullmatch(text := _spelled_out(run, "unix_ms", value)):
        return None
    try:
        instant = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return to_unix_ms(instant)
