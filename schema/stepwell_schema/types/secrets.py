"""Finding the secret parts of a value by its type."""

from collections.abc import Iterator
from functools import lru_cache

from stepwell_schema.types.algebra import elements, member_of
from stepwell_schema.types.model import NEVER, Mark, Type, flatten, holds_secret
from stepwell_schema.values import Json

__all__ = ["MASK", "holds_secret", "mask", "secret_values"]

MASK = "***"

# Values are masked only once inference is over, so a type's answer no longer changes.
_hides_something = lru_cache(maxsize=4096)(holds_secret)


def mask(type: Type, value: Json) -> Json:
    if value is None or not _hides_something(type):
        return value
    if Mark.SECRET in (arms := flatten(type)):
        return MASK
    if isinstance(value, list):
        items = elements(arms)
        return [mask(items, item) for item in value]
    if isinstance(value, dict):
        return {key: mask(_member(arms, key), member) for key, member in value.items()}
    return value


def secret_values(type: Type, value: Json) -> Iterator[Json]:
    """The parts that `mask` hides."""
    pending = [(type, value)]
    while pending:
        type, value = pending.pop()
        if value is None or not _hides_something(type):
            continue
        if Mark.SECRET in (arms := flatten(type)):
            yield value
        elif isinstance(value, list):
            items = elements(arms)
            pending += [(items, item) for item in value]
        elif isinstance(value, dict):
            pending += [(_member(arms, key), member) for key, member in value.items()]


def _member(arms: Type, key: str) -> Type:
    return NEVER.union(*(member_of(arm, key) for arm in arms))
