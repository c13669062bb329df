"""The functions that an expression can call. The parser and the compiler both read `FUNCTIONS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from stepwell_schema.expressions.errors import Fault, a_kind
from stepwell_schema.expressions.runtime import ELEMENT_BYTES, Run
from stepwell_schema.values import Json

Callback: TypeAlias = Callable[[Run, Json, int], Json]
"""A compiled lambda, called with an element and its index."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Function:
    usage: str
    summary: str
    argument_counts: tuple[int, ...]
    lambda_index: int | None = None
    """Which argument is a lambda, from 0."""
    evaluate: Callable[..., Json]
    """Takes the `Run`, then each argument's value, or its `Callback`."""


def _map(run: Run, items: Json, callback: Callback) -> Json:
    if not isinstance(items, list):
        raise Fault(f"`map` needs an array, but got {a_kind(items)}")
    run.reserve(len(items) * ELEMENT_BYTES)
    return [callback(run, item, index) for index, item in enumerate(items)]


FUNCTIONS: dict[str, Function] = {
    "map": Function(
        usage="map(xs, x => e)",
        summary="an array of `e` for each element, in order",
        argument_counts=(2,),
        lambda_index=1,
        evaluate=_map,
    ),
}
