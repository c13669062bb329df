"""What each operator and access does. Each function here joins its operands' code into its own."""

import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

from stepwell_schema.expressions import numbers
from stepwell_schema.expressions.errors import Fault, a_kind
from stepwell_schema.expressions.runtime import Code, Evaluation, number_units, string_bytes
from stepwell_schema.values import Json, Number, is_integer, is_number

# Integers between these need no check of their digits, and nor does their sum or product.
_SMALL_MAX = 2**63
_SMALL_MIN = -_SMALL_MAX
# A number up to this size in memory is paid for by the element or member that holds it.
_ORDINARY_NUMBER_BYTES = 128
# A string up to this length is paid for by the operator that reads it.
_ORDINARY_STRING_LENGTH = 256
_COPIED_BYTES_PER_UNIT = 256

_EXACT: dict[str, Callable[[Number, Number], Number]] = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.remainder,
}
_ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def unary(symbol: str, operand: Code) -> Code:
    if symbol == "!":
        return lambda run: not _boolean(symbol, operand(run))
    apply = numbers.negate if symbol == "-" else numbers.computed

    def signed(run: Evaluation) -> Json:
        value = operand(run)
        if not is_number(value):
            raise Fault(f"`{symbol}` needs a number, but got {a_kind(value)}")
        run.spend(number_units(value))
        return _kept(run, apply(numbers.checked(value)))

    return signed


def binary(symbol: str, left: Code, right: Code, *, left_is_sum: bool) -> Code:
    match symbol:
        case "??":
            return lambda run: right(run) if (value := left(run)) is None else value
        case "&&":
            return lambda run: _boolean(symbol, left(run)) and _boolean(symbol, right(run))
        case "||":
            return lambda run: _boolean(symbol, left(run)) or _boolean(symbol, right(run))
        case "==":
            return lambda run: _equal(run, symbol, left(run), right(run))
        case "!=":
            return lambda run: not _equal(run, symbol, left(run), right(run))
        case "<" | "<=" | ">" | ">=":
            return _ordering(symbol, left, right)
    return _arithmetic(symbol, left, right, left_is_sum=left_is_sum)


def conditional(condition: Code, then: Code, otherwise: Code) -> Code:
    return lambda run: then(run) if condition(run) is True else otherwise(run)


def root_members(root: str, names: Sequence[str]) -> Code:
    """`root.a.b` in one call, since most expressions are little else."""

    def read(run: Evaluation) -> Json:
        value = run.scope.get(root)
        for name in names:
            if type(value) is not dict:
                return None
            value = value.get(name)
        return value

    return read


def member(target: Code, name: str) -> Code:
    return lambda run: value.get(name) if type(value := target(run)) is dict else None


def element(target: Code, index: int) -> Code:
    """`target[3]`. Unlike a computed key, it reads null from an object."""

    def read(run: Evaluation) -> Json:
        value = target(run)
        return value[index] if type(value) is list and index < len(value) else None

    return read


def computed_key(target: Code, key_code: Code) -> Code:
    def read(run: Evaluation) -> Json:
        value, key = target(run), key_code(run)
        if type(value) is dict:
            if type(key) is not str:
                raise Fault(f"an object's key must be a string, but got {a_kind(key)}")
            return value.get(key if len(key) <= _ORDINARY_STRING_LENGTH else run.scan(key))
        if type(value) is list:
            if not is_integer(key):
                got = "one with a fraction" if is_number(key) else a_kind(key)
                raise Fault(f"an array's index must be a whole number, but got {got}")
            return value[int(key)] if 0 <= key < len(value) else None
        return None

    return read


def _boolean(symbol: str, value: Json) -> bool:
    if value is True or value is False:
        return value
    raise Fault(f"`{symbol}` needs a boolean, but got {a_kind(value)}")


def _equal(run: Evaluation, symbol: str, a: Json, b: Json) -> bool:
    if type(a) is str:
        if len(a) > _ORDINARY_STRING_LENGTH and type(b) is str and len(a) == len(b):
            run.scan(a)
        return a == b
    if type(a) is not type(b) and is_number(a) and is_number(b):
        run.spend(number_units(a) + number_units(b))
    if isinstance(a, (list, dict)) and isinstance(b, (list, dict)):
        raise Fault(
            f"`{symbol}` cannot compare {a_kind(a)} with {a_kind(b)}; compare their members"
        )
    # To Python, 1 == True.
    return a == b and (type(a) is bool) == (type(b) is bool)


def _ordering(symbol: str, left: Code, right: Code) -> Code:
    holds = _ORDERINGS[symbol]

    def compare(run: Evaluation) -> Json:
        a, b = left(run), right(run)
        if is_number(a) and is_number(b):
            if type(a) is not type(b):
                run.spend(number_units(a) + number_units(b))
            return holds(a, b)
        raise _wrong_kinds(symbol, a, b)

    return compare


def _arithmetic(symbol: str, left: Code, right: Code, *, left_is_sum: bool) -> Code:
    exact = _EXACT[symbol]
    on_integers = _ON_INTEGERS.get(symbol)

    def calculate(run: Evaluation) -> Json:
        a, b = left(run), right(run)
        if (
            type(a) is int
            and type(b) is int
            and on_integers
            and _SMALL_MIN < a < _SMALL_MAX
            and _SMALL_MIN < b < _SMALL_MAX
        ):
            return on_integers(a, b)
        if symbol == "+" and type(a) is str and type(b) is str:
            if left_is_sum:
                # In `a + b + c` nothing keeps `a + b`, so a chain counts as one string.
                run.built_bytes -= string_bytes(a)
                run.spend(string_bytes(a) // _COPIED_BYTES_PER_UNIT)
            return run.join((a, b))
        if is_number(a) and is_number(b):
            run.spend(number_units(a) + number_units(b))
            return _kept(run, exact(a, b))
        raise _wrong_kinds(symbol, a, b)

    return calculate


def _kept(run: Evaluation, number: Number) -> Number:
    size_bytes = sys.getsizeof(number)
    if size_bytes > _ORDINARY_NUMBER_BYTES:
        run.reserve(size_bytes)
    return number


def _wrong_kinds(symbol: str, a: Json, b: Json) -> Fault:
    needs = "two numbers or two strings" if symbol == "+" else "two numbers"
    advice = "; `??` gives a null a default" if a is None or b is None else ""
    return Fault(f"`{symbol}` needs {needs}, but got {a_kind(a)} and {a_kind(b)}{advice}")
