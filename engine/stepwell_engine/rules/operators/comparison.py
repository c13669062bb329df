"""Equality and order. Numbers compare exactly, and times as instants."""

import operator
from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

from stepwell_engine.rules.operators.arithmetic import number_in, operand
from stepwell_engine.rules.operators.calls import (
    Call,
    Node,
    Operator,
    applied,
    failing,
    not_a_number,
)
from stepwell_engine.rules.operators.scope import MISSING, Scope
from stepwell_engine.rules.operators.times import time_of
from stepwell_engine.rules.values import exact, is_number, kind_of

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Comparing texts is far quicker than anything else that reads them.
_CHARACTERS_PER_OPERATION = 4096


def _identical(scope: Scope, left: Any, right: Any) -> bool:
    kind = type(left)
    if kind is not type(right):
        return is_number(left) and is_number(right) and exact(left) == exact(right)
    if kind is list or kind is dict:
        if len(left) != len(right):
            return False
        scope.spend(len(left))
        if kind is dict:
            left, right = left.values(), map(right.get, left, repeat(MISSING))
        for one, other in zip(left, right, strict=True):  # noqa: SIM110
            if not _identical(scope, one, other):
                return False
        return True
    if kind is str and len(left) >= _CHARACTERS_PER_OPERATION:
        scope.spend(len(left) // _CHARACTERS_PER_OPERATION)
    return bool(left == right)


def same(scope: Scope, left: Any, right: Any) -> bool:
    """Test strict equality, in which two spellings of a time are the same."""
    if (time := time_of(left)) and (other := time_of(right)):
        return time == other
    return _identical(scope, left, right)


def _loosely_equal(scope: Scope, left: Any, right: Any) -> bool:
    """Test loose equality. Values that have no common kind are an error, not unequal."""
    if type(left) is str is type(right) and not "0" <= left < ":" and len(left) < 256:
        return bool(left == right)  # It is no time, and too short to pay for.
    if same(scope, left, right):
        return type(left) is not dict or time_of(left) is not None
    if type(left) is type(right) and type(left) is not list:
        return False
    by_kind = {kind_of(left): left, kind_of(right): right}
    if "array" in by_kind or "object" in by_kind:
        if time_of(left) and time_of(right):
            return False
        raise not_a_number(f"cannot compare {kind_of(left)} with {kind_of(right)}")
    if "null" in by_kind:
        return not left and not right
    if "string" not in by_kind:
        return operand(scope, left) == operand(scope, right)
    if "boolean" in by_kind:
        return bool(by_kind["string"] == ("true" if by_kind["boolean"] else "false"))
    if (number := number_in(scope, by_kind["string"])) is None:
        raise not_a_number("cannot compare a number with a text that is not one")
    return bool(number == exact(by_kind["number"]))


def _ordered(holds: Callable[[Any, Any], bool], scope: Scope, left: Any, right: Any) -> bool:
    kind = type(left)
    if kind is type(right) and (kind is int or kind is float):
        return holds(left, right)
    if (time := time_of(left)) and (other := time_of(right)) and time.kind == other.kind:
        return holds(time, other)
    if kind is str and type(right) is str:
        scope.spend(min(len(left), len(right)) // _CHARACTERS_PER_OPERATION)
        return holds(left, right)
    first, second = operand(scope, left), operand(scope, right)
    if first is not None and second is not None:
        return holds(first, second)
    kinds = kind_of(left), kind_of(right)
    if "array" in kinds or "object" in kinds:
        raise not_a_number(f"cannot compare {kinds[0]} with {kinds[1]}")
    if "number" in kinds:
        raise not_a_number("cannot compare a number with a text that is not one")
    return False


def _chain(call: Call, holds: Callable[[Scope, Any, Any], bool], *, with_first: bool) -> Node:
    """Compares each argument with the first, or else with the one before, until one fails."""
    if len(call.arguments) < 3:
        return applied(holds, call.nodes()) if len(call.arguments) == 2 else failing(call)
    first, *others = call.nodes()

    def run(scope: Scope) -> bool:
        left = first(scope)
        for node in others:
            scope.left -= 1
            right = node(scope)
            if not holds(scope, left, right):
                return False
            if not with_first:
                left = right
        return True

    return run


def _unequal(call: Call, equal: Callable[[Scope, Any, Any], bool]) -> Node:
    if len(call.arguments) < 2:
        return failing(call)
    return applied(lambda scope, left, right: not equal(scope, left, right), call.nodes(2))


OPERATORS: dict[str, Operator] = {
    "==": partial(_chain, holds=_loosely_equal, with_first=True),
    "===": partial(_chain, holds=same, with_first=True),
    "!=": partial(_unequal, equal=_loosely_equal),
    "!==": partial(_unequal, equal=same),
    **{
        name: partial(_chain, holds=partial(_ordered, holds), with_first=False)
        for name, holds in _ORDERS.items()
    },
}
