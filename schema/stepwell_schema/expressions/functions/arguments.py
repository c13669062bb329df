"""Checks of the kinds of arguments, and counts of the work that several functions share.

The checker has seen to the kinds, except in a result that has no schema.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from stepwell_schema.expressions import numbers
from stepwell_schema.expressions.errors import Fault, a_kind
from stepwell_schema.expressions.runtime import ELEMENT_BYTES, Evaluation, number_units
from stepwell_schema.values import Json, Number, is_integer, is_number, scalar_text
from stepwell_schema.work import BYTES_PER_UNIT

T = TypeVar("T")

_SHORT_PART_LENGTH = 100


def wrong_kind(name: str, wanted: str, value: Json) -> Fault:
    return Fault(f"`{name}` needs {wanted}, but got {a_kind(value)}")


def need_array(name: str, value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise wrong_kind(name, "an array", value)
    return value


def need_object(name: str, value: Json) -> dict[str, Json]:
    if not isinstance(value, dict):
        raise wrong_kind(name, "an object", value)
    return value


def need_string(name: str, value: Json) -> str:
    if not isinstance(value, str):
        raise wrong_kind(name, "a string", value)
    return value


def need_number(name: str, value: Json) -> Number:
    if not is_number(value):
        raise wrong_kind(name, "a number", value)
    return value


def need_integer(run: Evaluation, name: str, value: Json) -> int:
    number = need_number(name, value)
    if not is_integer(number):
        raise Fault(f"`{name}` needs a whole number, but got one with a fraction")
    run.spend(number_units(number))
    return int(numbers.checked(number))


def need_scalar_text(run: Evaluation, name: str, value: Json) -> str:
    """The text that `${ }` writes for the value."""
    if is_number(value):
        run.spend(number_units(numbers.checked(value)))
    if (text := scalar_text(value)) is None:
        raise wrong_kind(name, "a string, a number or a boolean", value)
    return text


def need_slow_string(run: Evaluation, name: str, value: Json) -> str:
    """A string for a function that is slow over each character."""
    text = need_string(name, value)
    run.spend(len(text) // 4)
    return text


def need_each(run: Evaluation, name: str, items: Json, check: Callable[[str, Json], T]) -> list[T]:
    items = need_array(name, items)
    run.spend(len(items))
    return [check(name, item) for item in items]


def count_search(run: Evaluation, text: str, part: str) -> None:
    """At worst, much of the part is compared at each place in the text."""
    run.spend(len(text) * min(len(part) + 1, _SHORT_PART_LENGTH) // (4 * BYTES_PER_UNIT))


def built(run: Evaluation, items: list[Any]) -> list[Json]:
    run.reserve(len(items) * ELEMENT_BYTES)
    return items
