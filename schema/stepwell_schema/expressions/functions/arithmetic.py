"""The functions of numbers, which are all exact."""

import math
import re
from decimal import Decimal, InvalidOperation
from functools import reduce

from stepwell_schema.expressions import numbers
from stepwell_schema.expressions.errors import Fault
from stepwell_schema.expressions.functions.arguments import need_each, need_number, need_slow_string
from stepwell_schema.expressions.functions.model import Function
from stepwell_schema.expressions.runtime import Evaluation, number_units
from stepwell_schema.types.algebra import elements
from stepwell_schema.types.model import INTEGER, NULL, NUMBER, STRING, Type, array_of, kinds_of
from stepwell_schema.values import Json, Number, is_integer

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NUMBERS = array_of(NUMBER)


def total(run: Evaluation, items: Json) -> Json:
    start: Number = 0

    def add(so_far: Number, item: Number) -> Number:
        run.spend(number_units(so_far) + number_units(item))
        return numbers.add(so_far, item)

    return reduce(add, need_each(run, "sum", items, need_number), start)


def _comparable(run: Evaluation, name: str, items: Json) -> list[Number]:
    """Each may be compared with the longest."""
    found = need_each(run, name, items, need_number)
    run.spend(len(found) * max(map(number_units, found), default=0))
    return found


def smallest(run: Evaluation, items: Json) -> Json:
    return min(_comparable(run, "min", items), default=None)


def largest(run: Evaluation, items: Json) -> Json:
    return max(_comparable(run, "max", items), default=None)


def _operand(run: Evaluation, name: str, value: Json) -> Number:
    number = need_number(name, value)
    run.spend(2 * number_units(number))
    return numbers.checked(number)


def _places(name: str, places: Json) -> int:
    if not is_integer(places) or not 0 <= places <= numbers.DIVISION_DIGITS:
        raise Fault(f"`{name}` needs places to be a whole number, 0 to {numbers.DIVISION_DIGITS}")
    return int(places)


def round_(run: Evaluation, value: Json, places: Json = 0) -> Json:
    return numbers.rounded(_operand(run, "round", value), _places("round", places))


def floor(run: Evaluation, value: Json) -> Json:
    return math.floor(_operand(run, "floor", value))


def ceil(run: Evaluation, value: Json) -> Json:
    return math.ceil(_operand(run, "ceil", value))


def absolute(run: Evaluation, value: Json) -> Json:
    value = _operand(run, "abs", value)
    return numbers.negate(value) if value < 0 else numbers.computed(value)


def format_number(run: Evaluation, value: Json, places: Json) -> Json:
    places = _places("format_number", places)
    rounded = numbers.rounded(_operand(run, "format_number", value), places)
    # Python would format an `int` through a binary float.
    return run.join([f"{Decimal(rounded):.{places}f}"])


def number(run: Evaluation, value: Json) -> Json:
    if not _JSON_NUMBER.fullmatch(text := need_slow_string(run, "number", value)):
        return None
    try:
        result = numbers.computed(Decimal(text))
    except InvalidOperation:
        raise Fault(numbers.TOO_LONG) from None
    run.spend(2 * number_units(result))
    return result


def _as_precise_as(number: Type) -> Type:
    return INTEGER if kinds_of(number) <= {"integer"} else NUMBER


FUNCTIONS = {
    "sum": Function(
        usage="sum(xs)",
        summary="the exact total of the numbers, or 0 if there are none",
        takes=[(_NUMBERS,)],
        gives=lambda items: _as_precise_as(elements(items)),
        reads_elements=True,
        evaluate=total,
    ),
    "min": Function(
        usage="min(xs)",
        summary="the smallest of the numbers, or null if there are none",
        takes=[(_NUMBERS,)],
        gives=lambda items: _as_precise_as(elements(items)) | NULL,
        reads_elements=True,
        evaluate=smallest,
    ),
    "max": Function(
        usage="max(xs)",
        summary="the largest of the numbers, or null if there are none",
        takes=[(_NUMBERS,)],
        gives=lambda items: _as_precise_as(elements(items)) | NULL,
        reads_elements=True,
        evaluate=largest,
    ),
    "round": Function(
        usage="round(n, places)",
        summary="`n` to 0 to 34 places, halves away from zero; an integer without `places`",
        takes=[(NUMBER,), (NUMBER, INTEGER)],
        gives=lambda _, *places: NUMBER if places else INTEGER,
        evaluate=round_,
    ),
    "floor": Function(
        usage="floor(n)",
        summary="the largest integer that is not above `n`",
        takes=[(NUMBER,)],
        gives=INTEGER,
        evaluate=floor,
    ),
    "ceil": Function(
        usage="ceil(n)",
        summary="the smallest integer that is not below `n`",
        takes=[(NUMBER,)],
        gives=INTEGER,
        evaluate=ceil,
    ),
    "abs": Function(
        usage="abs(n)",
        summary="`n` without its sign",
        takes=[(NUMBER,)],
        gives=_as_precise_as,
        evaluate=absolute,
    ),
    "format_number": Function(
        usage="format_number(n, places)",
        summary="`n` as text with exactly 0 to 34 places, rounded as by `round`",
        takes=[(NUMBER, INTEGER)],
        gives=STRING,
        evaluate=format_number,
    ),
    "number": Function(
        usage="number(s)",
        summary="the number that the string spells as JSON would, or null",
        takes=[(STRING,)],
        gives=NUMBER | NULL,
        evaluate=number,
    ),
}
