"""Operators on text. Each takes any value as its text."""

from collections.abc import Callable
from typing import Any

from stepwell_engine.rules.operators.calls import Operator, eager, literal
from stepwell_engine.rules.operators.scope import BYTES_PER_OPERATION, Scope
from stepwell_engine.rules.values import encode, exact, whole_number
from stepwell_schema.values import scalar_text

# Unicode's white space. Python's own `strip` also takes four control characters.
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_LONG_TEXT = 2**20


def _text(scope: Scope, value: Any) -> str:
    if type(value) is str:
        text = value
    elif type(value) in (list, dict):
        text = encode(scope.copy(value)).decode()
    else:
        text = scalar_text(exact(value)) or ""
    if len(text) >= BYTES_PER_OPERATION:
        scope.read(text)
    return text


def _cat(scope: Scope, *values: Any) -> str:
    pieces = []
    for value in values:
        if type(value) is str and len(value) < BYTES_PER_OPERATION:
            pieces.append(value)
        elif type(value) is list:
            scope.spend(len(value))
            pieces += [_text(scope, item) for item in value]
        else:
            pieces.append(_text(scope, value))
    if (size := sum(map(len, pieces))) > _LONG_TEXT and not all(map(str.isascii, pieces)):
        # One wide character can make every other take four bytes.
        scope.spend(3 * size // BYTES_PER_OPERATION)
    return "".join(pieces)


def _substr(scope: Scope, value: Any, start: Any = None, length: Any = None) -> str:
    """Cut a text. A negative start counts from the end; a negative length drops that many."""
    return _text(scope, value)[whole_number(start) :][: whole_number(length)]


def _split(scope: Scope, value: Any, by: Any) -> list[str]:
    text, separator = _text(scope, value), _text(scope, by)
    scope.spend(text.count(separator))
    return text.split(separator) if separator else list(text) or [""]


def _of_texts(function: Callable[..., Any], count: int) -> Operator:
    def apply(scope: Scope, *values: Any) -> Any:
        return function(*[_text(scope, value) for value in values])

    return eager(apply, count, count)


OPERATORS: dict[str, Operator] = {
    "cat": eager(_cat, 0, None),
    "substr": eager(_substr, 1, 3, too_few=literal("")),
    "split": eager(_split, 2, 2),
    "starts_with": _of_texts(str.startswith, 2),
    "ends_with": _of_texts(str.endswith, 2),
    "upper": _of_texts(str.upper, 1),
    "lower": _of_texts(str.lower, 1),
    "trim": _of_texts(lambda text: text.strip(_SPACES), 1),
}
