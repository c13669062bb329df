"""Finds likely mistakes in JSONLogic: calls that would be read as data, and the reverse.

Registration refuses them. They are not looked for in a stored ruleset.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from stepwell_engine.rules.operators import BUILT_IN_OPERATORS
from stepwell_engine.rules.paths import ROOTS
from stepwell_engine.rules.syntax import (
    arguments_of,
    is_escaped,
    is_scalar,
    objects_in,
    operator_of,
)
from stepwell_schema.near_miss import near_miss
from stepwell_schema.problems import Path, Problems, did_you_mean
from stepwell_schema.values import dumps


class Use(Enum):
    """How a value is used, which decides whether an object in its place can be meant as data."""

    TEST = auto()
    """It counts as true or false."""
    OPERAND = auto()
    """It is compared, or computed with."""
    FALLBACK = auto()
    """It is an operand that may also be the result, such as the last one of `or`."""
    DATA = auto()


_TAKE_DATA = {"merge", "keys", "values", "entries", "length", "type", "throw"}
_TEST_EACH = {"filter", "all", "some", "none"}
_KEY_EACH = {"map", "sort", "group_by", "distinct"}
_ITERATORS = _TEST_EACH | _KEY_EACH | {"reduce"}
_GIVE_TEXT = {"cat", "upper", "lower", "trim", "substr"}
_NEED_SEVERAL = _TEST_EACH | {
    *("if", "in", "and", "or", "map", "reduce", "match", "switch", "group_by"),
    *("split", "substr", "starts_with", "ends_with", "parse_date", "format_date", "date_diff"),
}
_NEED_A_COLLECTION = {"min", "max", "length", "sort", "slice", "merge", "distinct", "cat", "try"}
_NEED_AN_OBJECT = {"keys", "values", "entries"}
_NEED_TEXT = {"upper", "lower", "trim", "exists", "missing", "datetime"}
_ROUNDING = {"floor", "ceil", "round"}
# Beside other keys, these show a call with a stray key, such as a comment. No data has them.
_CALL_KEY = re.compile(r"var|and|or|if|[!=<>+*/%?:-]+")
_SYMBOLS = re.compile(r"[!=<>+*/%?:&|^~-]+")
_DURATION = re.compile(r"-?(\d+[dhms]:?)+")
# Everyday keys of data that are one letter from an operator: `{"vat": {"*": ...}}` is no slip.
_EVERYDAY_KEY = re.compile(
    "key|value|types|vat|tax|fax|mac|mix|car|cart|cap|chat|bar|jar|vol|cal|pin|bin|tin|vin"
    "|sin|main|mid|man|port|sport|short|cell|power|tower|flood|found|bound|sound|rounds|floors"
    "|lengths|timestamps|trip|tabs|ads|row|new|low|how|secrets|exist|mission"
)


def check_logic(
    logic: Any, use: Use, operators: frozenset[str], problems: Problems, *, in_item: bool = False
) -> None:
    """Report each slip at its position. `operators` are the names that can be called.

    With `in_item` the logic is an iterator's, so its paths start at the item and not at a root.
    """
    if type(logic) is list:
        for index, member in enumerate(logic):
            check_logic(member, Use.DATA, operators, problems.at(index), in_item=in_item)
    elif operator := operator_of(logic, operators):
        if use in (Use.DATA, Use.FALLBACK) and _is_ambiguous(operator, logic[operator], operators):
            problems.add(
                f"is ambiguous: {dumps(operator)} is an operator, and makes no sense on this "
                f"value; for a key of that name, write {dumps('$' + operator)}"
            )
            return
        for path, argument, its_use in _arguments(operator, logic, use):
            reads_item = in_item or (operator in _ITERATORS and path[1:] == (_body_of(operator),))
            check_logic(argument, its_use, operators, problems.at(*path), in_item=reads_item)
    elif type(logic) is dict:
        if fault := _fault_of_object(logic, use, operators, in_item=in_item):
            problems.add(fault)
        for key, member in logic.items():
            if key.startswith("$") and not is_escaped(key, operators) and "$" + key in logic:
                problems.add(
                    f'{dumps("$" + key)} and {dumps(key)} are one key once "$" is stripped'
                )
            if not is_scalar(member):
                check_logic(member, Use.DATA, operators, problems.at(key), in_item=in_item)


def _body_of(iterator: str) -> int:
    """The position of the argument that is evaluated for each item."""
    return 2 if iterator == "sort" else 1


def _arguments(operator: str, call: dict[str, Any], use: Use) -> Iterator[tuple[Path, Any, Use]]:
    arguments = arguments_of(call)
    for index, argument in enumerate(arguments):
        path: Path = (operator, index) if type(call[operator]) is list else (operator,)
        if operator in ("switch", "match") and index == 1 and type(argument) is list:
            for number, case in enumerate(argument):
                if type(case) is list and len(case) == 2:
                    yield (*path, number, 0), case[0], Use.OPERAND
                    yield (*path, number, 1), case[1], use
                else:
                    yield (*path, number), case, Use.DATA
        elif operator == "in" and index == 1 and type(argument) is list:
            yield from (((*path, n), member, Use.FALLBACK) for n, member in enumerate(argument))
        elif not is_scalar(argument):
            yield path, argument, _use_of(operator, index, index == len(arguments) - 1, use)


def _use_of(operator: str, index: int, is_last: bool, use: Use) -> Use:
    """The use of one argument of a call, whose own value has the given `use`."""
    if operator in ("if", "?:"):
        return use if index % 2 or is_last else Use.TEST
    if operator in ("and", "or") and is_last:
        return Use.FALLBACK if use is Use.DATA else use
    if operator in ("and", "or", "!", "!!") or (index and operator in _TEST_EACH):
        return Use.TEST
    if operator in ("??", "try") or (index and operator in ("switch", "match")):
        return use
    if operator == "reduce" and index == 1:
        return use
    if operator == "cat":
        return Use.FALLBACK
    if operator in _TAKE_DATA or (index and operator in (*_KEY_EACH, "reduce", "var")):
        return Use.DATA
    return Use.OPERAND if operator in BUILT_IN_OPERATORS else Use.DATA


def _fault_of_object(
    node: dict[str, Any], use: Use, operators: frozenset[str], *, in_item: bool
) -> str | None:
    """Return the reason to refuse an object that calls no operator, if there is one."""
    if len(node) != 1:
        # As a test, such an object is always true, whichever operator it names.
        called = [k for k in node if k in operators and (use is Use.TEST or _CALL_KEY.fullmatch(k))]
        if called and use in (Use.TEST, Use.OPERAND):
            return f"{dumps(called[0])} is not called, since its object has other keys too"
        return None
    ((key, value),) = node.items()
    if use is not Use.TEST and is_escaped(key, operators):
        return None
    looks_called = type(value) is list or _holds_call(value, operators)
    if use in (Use.TEST, Use.OPERAND) or (use is Use.FALLBACK and looks_called):
        return _unknown(key, operators)
    # Any text can be a path in an item, so there only the letters of `var` give the slip away.
    names_a_path = _is_context_path(value) or (
        in_item and type(value) is str and sorted(key.lower()) == sorted("var")
    )
    if not looks_called and not names_a_path:
        return None
    near = _operators_near(key, operators)
    if not names_a_path:
        if _EVERYDAY_KEY.fullmatch(key) or not _holds_call(value, operators):
            return None
        # `{"id": {"var": ...}}` cannot be a slip for `if` or `in`, which take a list.
        near = tuple(name for name in near if type(value) is list or name not in _NEED_SEVERAL)
    if near or _SYMBOLS.fullmatch(key):
        as_data = "for a key of data, map its value to a path that ends in the key"
        return f"{_unknown(key, frozenset(near))} ({as_data})"
    return None


def _unknown(key: str, operators: frozenset[str]) -> str:
    near = _operators_near(key, operators)
    advice = f"; did you mean {dumps(near[0])}?" if near else did_you_mean(key, sorted(operators))
    return f"{dumps(key[:100])} is an unknown operator{advice}"


@lru_cache(maxsize=1024)
def _operators_near(key: str, operators: frozenset[str]) -> tuple[str, ...]:
    """Return the operators that `key` may be a typo of, those with the same characters first."""
    if len(key) < 2:
        return ()
    near = [
        name
        for name in operators
        if (sorted(name) == sorted(key) if _SYMBOLS.fullmatch(name) else near_miss(key, [name]))
    ]
    return tuple(sorted(near, key=lambda name: (sorted(name) != sorted(key.lower()), name)))


def _is_context_path(value: Any) -> bool:
    """Whether it is what `var` takes: `data.who`, alone or before a default."""
    first = value[0] if type(value) is list and value else value
    return type(first) is str and first.partition(".")[0] in ROOTS and " " not in first


def _holds_call(value: Any, operators: frozenset[str]) -> bool:
    return any(operator_of(node, operators) for _, node in objects_in(value))


def _always_gives_text(logic: Any) -> bool:
    if operator_of(logic, ("if", "?:")):
        arguments = arguments_of(logic)
        results = arguments[1::2] + arguments[-1:] * (len(arguments) % 2)
        return all(map(_always_gives_text, results))
    return type(logic) is str or operator_of(logic, _GIVE_TEXT) is not None


def _is_ambiguous(operator: str, given: Any, operators: frozenset[str]) -> bool:
    """Whether the call makes so little sense that its name was likely meant as a key of data."""
    if operator in _NEED_SEVERAL and type(given) is not list:
        return True
    if operator == "timestamp" and operator_of(given, ["now"]):
        return True
    if operator == "type":
        return not _holds_call(given, operators) or _always_gives_text(given)
    if _holds_call(given, operators):
        return False
    if type(given) is list:
        only_scalars = all(map(is_scalar, given))
        return only_scalars and operator in _NEED_AN_OBJECT | _TEST_EACH | {"sort", "map"}
    if operator == "timestamp":
        return type(given) is not str or not _DURATION.fullmatch(given)
    if operator == "now":
        return given not in (None, {})
    if operator in _ROUNDING:
        return type(given) in (int, bool, dict) or (type(given) is str and "." not in given)
    if operator in _NEED_TEXT:
        return type(given) is not str
    return operator in _NEED_A_COLLECTION or (operator in _NEED_AN_OBJECT and is_scalar(given))
