"""Decimal arithmetic, by the same functions as a process's expressions."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import partial
from typing import Any

from stepwell_engine.rules.operators import times
from stepwell_engine.rules.operators.calls import (
    Call,
    Node,
    Operator,
    applied,
    eager,
    failing,
    invalid,
    not_a_number,
)
from stepwell_engine.rules.operators.scope import Scope
from stepwell_engine.rules.values import digits_of, exact, simplest_number, whole_number
from stepwell_schema.expressions import numbers
from stepwell_schema.expressions.errors import Fault
from stepwell_schema.values import MAX_DIGITS, Number, has_too_many_digits

_NUMERIC = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,6})?")
_SMALL = 2**63
_DIGITS_PER_OPERATION = 40
# Wide enough for the whole quotient of the longest number by the smallest.
_WIDE = Context(prec=2 * MAX_DIGITS)


def number_in(scope: Scope, value: Any) -> Number | None:
    """Return a number, or the one that a text spells. A long one counts against the budget."""
    kind = type(value)
    if kind is int and -_SMALL < value < _SMALL:
        return int(value)
    number: Number
    if kind is float or kind is int or kind is Decimal:
        number = exact(value)
    elif kind is str and len(value) <= 2 * MAX_DIGITS:
        scope.read(value)
        if not _NUMERIC.fullmatch(value) or has_too_many_digits(number := Decimal(value)):
            return None
    else:
        return None
    if kind is not float or not -20 < Decimal(number).adjusted() < 20:
        scope.spend(digits_of(number) // _DIGITS_PER_OPERATION)
    return number


def operand(scope: Scope, value: Any) -> Number | None:
    """As `number_in`, and also 1 for true, and 0 for false, null and the empty text."""
    if value is None or type(value) is bool or value == "":
        return 1 if value else 0
    return number_in(scope, value)


def _remainder(left: Number, right: Number) -> Number:
    """Return the remainder, with the sign of `left`. Either operand may have a fraction."""
    if not right:
        raise Fault("remainder of a division by zero")
    return numbers.computed(_WIDE.remainder(left, right))


_STEPS: dict[str, Callable[[Number, Number], Number]] = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": _remainder,
}
# What stands to the left of a single operand.
_IDENTITIES = {"+": 0, "-": 0, "*": 1, "/": 1}
# For two small integers. None means that the result is not an integer.
_SHORTCUTS: dict[str, Callable[[int, int], int | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left // right if right and not left % right else None,
    "%": lambda left, right: left % right if left >= 0 < right else None,
}
# For short numbers, such as prices. The result is exact, and cannot reach the limit on digits.
_SHORT_STEPS = {"+": _WIDE.add, "-": _WIDE.subtract, "*": _WIDE.multiply}


def _is_short(value: Any) -> bool:
    return (type(value) is float or type(value) is int) and -1e18 < value < 1e18


def _fold(name: str, scope: Scope, *values: Any) -> Any:
    """Apply an operator to its operands from left to right."""
    step, result = _STEPS[name], None
    try:
        for value in values:
            if (number := operand(scope, value)) is None:
                return _scaled(name, scope, values) or times.calculate(name, scope, values)
            result = number if result is None else step(result, number)
            if len(values) > 2:
                scope.spend(digits_of(result) // _DIGITS_PER_OPERATION)
    except Fault as fault:
        raise not_a_number(str(fault)) from None
    assert result is not None
    return simplest_number(result)


def _scaled(name: str, scope: Scope, values: Sequence[Any]) -> str | None:
    """A duration multiplied or divided by a number, cut to whole seconds. Otherwise None."""
    if name not in "*/" or len(values) != 2:
        return None
    for one, other in (values, values[::-1]) if name == "*" else (values,):
        time, factor = times.time_of(one), operand(scope, other)
        if time and time.kind == "duration" and factor is not None:
            return times.duration_text(int(_STEPS[name](time.seconds, factor)))
    return None


def _fold_one(name: str, scope: Scope, value: Any = ()) -> Any:
    """Apply an operator to one argument: an array of the operands, or else the only operand."""
    if type(value) not in (list, tuple):
        if name == "%":
            raise invalid(name)
        value = [_IDENTITIES[name], value]
    elif name in "+*":
        value = [_IDENTITIES[name], *value]
    scope.spend(len(value))
    if any(type(each) in (str, dict) and operand(scope, each) is None for each in value):
        raise not_a_number(f'"{name}" got a value that it cannot calculate with')
    if len(value) < (2 if name == "%" else 1):
        raise invalid(name)
    return _fold(name, scope, *value) if len(value) > 1 else _fold("+", scope, 0, *value)


def _arithmetic(call: Call) -> Node:
    name, nodes = call.name, call.nodes()
    if len(nodes) == 1 and name in "+*" and type(call.arguments[0]) is list:
        return applied(partial(_fold, name), nodes)  # An array that is written out is no number.
    if len(nodes) < 2:
        return applied(partial(_fold_one, name), nodes)
    first, second = nodes[:2]
    shortcut, short_step = _SHORTCUTS[name], _SHORT_STEPS.get(name)

    def two(scope: Scope) -> Any:
        scope.left -= 1
        left, right = first(scope), second(scope)
        if type(left) is int is type(right) and abs(left) < _SMALL > abs(right):
            result = shortcut(left, right)
            if result is not None:
                return result
        elif short_step and _is_short(left) and _is_short(right):
            number = short_step(exact(left), exact(right))
            return whole if (whole := int(number)) == number else simplest_number(number)
        return _fold(name, scope, left, right)

    def many(scope: Scope) -> Any:
        scope.left -= len(nodes) - 1
        result, *others = values = [node(scope) for node in nodes]
        for right in others:
            if not (type(result) is int is type(right) and abs(result) < _SMALL > abs(right)):
                return _fold(name, scope, *values)
            result = shortcut(result, right)
        return _fold(name, scope, *values) if result is None else result

    return two if len(nodes) == 2 else many


def _extreme(call: Call) -> Node:
    if not call.arguments or (len(call.arguments) == 1 and type(call.arguments[0]) is list):
        return failing(call)
    choose = max if call.name == "max" else min

    def extreme(scope: Scope, *given: Any) -> Any:
        values: Sequence[Any] = given[0] if len(given) == 1 and type(given[0]) is list else given
        scope.spend(len(values))
        kinds = set(map(type, values))
        if not kinds or not kinds <= {int, float, Decimal}:
            raise invalid(call.name)
        return choose(values) if len(kinds) == 1 else choose(values, key=exact)

    return applied(extreme, call.nodes())


def _number(name: str, scope: Scope, value: Any) -> Number:
    if (number := number_in(scope, value)) is None:
        raise invalid(name)
    return number


def _each(name: str, function: Callable[[Number], Number]) -> Operator:
    """Make an operator of one number. Given several, it returns an array of results."""

    def apply(scope: Scope, *values: Any) -> Any:
        results = [simplest_number(function(_number(name, scope, value))) for value in values]
        return results if len(results) > 1 else results[0]

    return eager(apply, 1, None)


def _absolute(number: Number) -> Number:
    return numbers.negate(number) if number < 0 else numbers.computed(number)


def _round(scope: Scope, value: Any, places: Any = 0, *extra: Any) -> Any:
    digits = whole_number(places)
    if extra or digits is None or abs(digits) > MAX_DIGITS:
        raise invalid("round")
    scope.spend(abs(digits) // _DIGITS_PER_OPERATION)
    try:
        return simplest_number(numbers.rounded(_number("round", scope, value), digits))
    except Fault as fault:
        raise not_a_number(str(fault)) from None


OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(_STEPS, _arithmetic),
    "min": _extreme,
    "max": _extreme,
    "abs": _each("abs", _absolute),
    "ceil": _each("ceil", math.ceil),
    "floor": _each("floor", math.floor),
    "round": eager(_round, 1, None),
}
