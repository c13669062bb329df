"""Types in the words of a message."""

from stepwell_schema.types.model import Array, Concrete, Scalar, Type, concrete_arms, kinds_of
from stepwell_schema.values import dumps

_MAX_VALUES_SHOWN = 6
_MAX_VALUE_LENGTH = 40


def describe(type: Type, *, exactly: bool = False) -> str:
    """`a string or null`. `exactly` adds the listed values and the bounds."""
    if kinds_of(type) & {"unknown", "undeclared"}:
        return "of unknown type"
    words = list(dict.fromkeys(_arm(arm, exactly) for arm in concrete_arms(type))) or ["nothing"]
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _arm(arm: Concrete, exactly: bool) -> str:
    if arm.kind == "null":
        return "null"
    if exactly and isinstance(arm, Scalar) and arm.values is not None:
        shown = sorted(dumps(value)[:_MAX_VALUE_LENGTH] for value in arm.values)
        listing = ", ".join(shown[:_MAX_VALUES_SHOWN] + ["…"] * (len(shown) > _MAX_VALUES_SHOWN))
        return listing if len(shown) == 1 else f"one of {listing}"
    name = f"an {arm.kind}" if arm.kind in ("integer", "array", "object") else f"a {arm.kind}"
    if not exactly or not isinstance(arm, (Scalar, Array)):
        return name
    if isinstance(arm, Array) and arm.high == 0:
        return "an empty array"
    limits = [("at least", arm.low), ("at most", arm.high)]
    bounds = " and ".join(f"{words} {dumps(bound)}" for words, bound in limits if bound is not None)
    unit = {"string": " characters", "array": " elements"}.get(arm.kind, "")
    return f"{name} of {bounds}{unit}" if bounds else name
