"""The functions that an expression can call: each one's documentation, type rule and evaluation.

The parser, the compiler, the checker and the manual all follow `FUNCTIONS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from stepwell_schema.expressions import builtins
from stepwell_schema.types.algebra import elements
from stepwell_schema.types.model import (
    BOOLEAN,
    INTEGER,
    NULL,
    NUMBER,
    SCALAR,
    STRING,
    UNKNOWN,
    Type,
    array_of,
    kinds_of,
    object_of,
)
from stepwell_schema.values import Json


class LambdaGiving(NamedTuple):
    """A lambda over the elements of the first argument."""

    result: Type


@dataclass(frozen=True, slots=True, kw_only=True)
class Function:
    usage: str
    summary: str
    takes: list[tuple[Type | LambdaGiving, ...]]
    """Each form in which it can be called."""
    gives: Type | Callable[..., Type]
    """Its result, or a rule that takes the type of each argument, a lambda's being its result."""
    reads_elements: bool = False
    """Its result tells of the elements' values, so a secret element makes it secret."""
    evaluate: Callable[..., Json]
    """Takes the `Evaluation`, then each argument's value, or its `Callback`."""

    @property
    def argument_counts(self) -> set[int]:
        return {len(form) for form in self.takes}

    @property
    def lambda_index(self) -> int | None:
        return 1 if isinstance(self.takes[0][-1], LambdaGiving) else None


_ARRAY = array_of(UNKNOWN)
_OBJECT = object_of({})
_NUMBERS = array_of(NUMBER)
_STRINGS = array_of(STRING)
_TEST = LambdaGiving(BOOLEAN)


def _as_precise_as_elements(numbers: Type) -> Type:
    return INTEGER if kinds_of(elements(numbers)) <= {"integer"} else NUMBER


FUNCTIONS: dict[str, Function] = {
    "map": Function(
        usage="map(xs, x => e)",
        summary="an array of `e` for each element, in order",
        takes=[(_ARRAY, LambdaGiving(UNKNOWN))],
        gives=lambda _, result: array_of(result),
        evaluate=builtins.map_,
    ),
    "filter": Function(
        usage="filter(xs, x => test)",
        summary="the elements that pass the test",
        takes=[(_ARRAY, _TEST)],
        gives=lambda items, _: array_of(elements(items)),
        evaluate=builtins.filter_,
    ),
    "any": Function(
        usage="any(xs, x => test)",
        summary="whether some element passes; it stops at the first that does",
        takes=[(_ARRAY, _TEST)],
        gives=BOOLEAN,
        evaluate=builtins.any_,
    ),
    "all": Function(
        usage="all(xs, x => test)",
        summary="whether every element passes; it stops at the first that does not",
        takes=[(_ARRAY, _TEST)],
        gives=BOOLEAN,
        evaluate=builtins.all_,
    ),
    "len": Function(
        usage="len(x)",
        summary="how many elements, keys or code points it has",
        takes=[(_ARRAY | _OBJECT | STRING,)],
        gives=INTEGER,
        evaluate=builtins.length,
    ),
    "sum": Function(
        usage="sum(xs)",
        summary="the exact total of the numbers, or 0 if there are none",
        takes=[(_NUMBERS,)],
        gives=_as_precise_as_elements,
        reads_elements=True,
        evaluate=builtins.total,
    ),
    "min": Function(
        usage="min(xs)",
        summary="the smallest of the numbers, or null if there are none",
        takes=[(_NUMBERS,)],
        gives=lambda numbers: _as_precise_as_elements(numbers) | NULL,
        reads_elements=True,
        evaluate=builtins.smallest,
    ),
    "max": Function(
        usage="max(xs)",
        summary="the largest of the numbers, or null if there are none",
        takes=[(_NUMBERS,)],
        gives=lambda numbers: _as_precise_as_elements(numbers) | NULL,
        reads_elements=True,
        evaluate=builtins.largest,
    ),
    "round": Function(
        usage="round(n, places)",
        summary="`n` to 0 to 34 places, halves away from zero; an integer without `places`",
        takes=[(NUMBER,), (NUMBER, INTEGER)],
        gives=lambda _, *places: NUMBER if places else INTEGER,
        evaluate=builtins.round_,
    ),
    "contains": Function(
        usage="contains(x, part)",
        summary="whether an array holds the scalar, or a string the substring",
        takes=[(_ARRAY, SCALAR), (STRING, STRING)],
        gives=BOOLEAN,
        reads_elements=True,
        evaluate=builtins.contains,
    ),
    "flatten": Function(
        usage="flatten(xss)",
        summary="the elements of each inner array, in one array",
        takes=[(array_of(_ARRAY),)],
        gives=lambda arrays: array_of(elements(elements(arrays))),
        reads_elements=True,
        evaluate=builtins.flatten,
    ),
    "chunk": Function(
        usage="chunk(xs, size)",
        summary="the elements in arrays of `size`, of which the last may be shorter",
        takes=[(_ARRAY, INTEGER)],
        gives=lambda items, _: array_of(array_of(elements(items))),
        evaluate=builtins.chunk,
    ),
    "keys": Function(
        usage="keys(object)",
        summary="its keys, sorted by code point",
        takes=[(_OBJECT,)],
        gives=_STRINGS,
        evaluate=builtins.keys,
    ),
    "join": Function(
        usage="join(strings, separator)",
        summary="one string, with the separator between the parts",
        takes=[(_STRINGS, STRING)],
        gives=STRING,
        reads_elements=True,
        evaluate=builtins.join,
    ),
    "split": Function(
        usage="split(s, separator)",
        summary="the parts between the separators; an empty separator is an error",
        takes=[(STRING, STRING)],
        gives=_STRINGS,
        evaluate=builtins.split,
    ),
    "lower": Function(
        usage="lower(s)",
        summary="the string in lower case",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=builtins.lower,
    ),
    "upper": Function(
        usage="upper(s)",
        summary="the string in upper case",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=builtins.upper,
    ),
    "trim": Function(
        usage="trim(s)",
        summary="the string without the white space at either end",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=builtins.trim,
    ),
    "number": Function(
        usage="number(s)",
        summary="the number that the string spells as JSON would, or null",
        takes=[(STRING,)],
        gives=NUMBER | NULL,
        evaluate=builtins.number,
    ),
    "urlencode": Function(
        usage="urlencode(scalar)",
        summary="its text, percent-encoded to stand as one segment of a URL",
        takes=[(SCALAR,)],
        gives=STRING,
        evaluate=builtins.urlencode,
    ),
    "unix_ms": Function(
        usage="unix_ms(s)",
        summary="an RFC 3339 instant as Unix milliseconds, or null if it is not one",
        takes=[(STRING,)],
        gives=INTEGER | NULL,
        evaluate=builtins.unix_ms,
    ),
}
