"""The part of a refusal that says how to mend it."""

from collections.abc import Callable
from typing import TypeAlias

from stepwell_schema.problems import did_you_mean
from stepwell_schema.types.describe import describe
from stepwell_schema.types.fit import Misfit
from stepwell_schema.types.model import Object, Type, kinds_of
from stepwell_schema.values import dumps

Advice: TypeAlias = Callable[[], str]
"""The tail of a message. It can be costly, so it is worked out only for those that are shown."""

_MAX_FIELDS_LISTED = 8
_AS_TEXT = "; `string(…)` or `${ … }` writes it as text"
_FIXES: dict[tuple[str | None, str], str] = {
    ("boolean", "string"): _AS_TEXT,
    ("integer", "string"): _AS_TEXT,
    ("number", "string"): _AS_TEXT,
    ("string", "number"): "; nothing is converted, but `number(…)` reads a number from a string",
    ("string", "integer"): "; nothing is converted, but `number(…)` reads a number from a string",
    ("number", "integer"): "; `round(…)` gives an integer",
    ("integer", "boolean"): "; compare it, as in `… > 0`",
    ("number", "boolean"): "; compare it, as in `… > 0`",
    ("string", "boolean"): '; compare it, as in `… != ""`',
    ("array", "boolean"): "; compare it, as in `len(…) > 0`",
    ("object", "boolean"): "; compare it, as in `… != null`",
    ("object", "array"): "; `keys(…)` lists the keys of an object",
}
"""By the kind that was found and the kind that is wanted."""


def fix_for(fault: Misfit) -> str:
    if fault.found == "null":
        return "; add ?? … to give it a default"
    wanted = kinds_of(fault.wanted) - {"null"}
    return _FIXES.get((fault.found, wanted.pop()), "") if len(wanted) == 1 else ""


def as_test(condition: Type) -> str:
    """How to make a boolean of a condition that is not one."""
    kinds = kinds_of(condition)
    if "null" in kinds or len(kinds) > 1:
        return "; compare it, as in `… != null`"
    return _FIXES[kinds.pop(), "boolean"]


def as_one_kind(left: Type, right: Type) -> str:
    kinds = kinds_of(left) | kinds_of(right)
    if "string" in kinds and kinds & {"integer", "number"}:
        return _FIXES["string", "number"]
    return "; nothing is converted"


def no_such_key(owner: str, arms: Type, key: str) -> tuple[str, Advice]:
    kinds = kinds_of(arms)
    if (owner, key) == ("`error`", "data"):
        fix = "declare one in the action's `responses` or `raises`"
        return f'`error` has no "data", since no error that leads here has a schema; {fix}', str
    if "object" in kinds:
        fields = sorted({k for arm in arms if isinstance(arm, Object) for k in arm.members})
        return f"{owner} has no {dumps(key)}", lambda: _others(key, fields)
    message = f"{owner} is {describe(arms)}, which has no {dumps(key)}"
    if key in ("length", "size", "count") and kinds & {"array", "string"}:
        message += "; write `len(…)`"
    elif "array" in kinds:
        message += "; pick an element with `[0]`, or read each with `map(…)`"
    return message, str


def _others(key: str, fields: list[str]) -> str:
    if near := did_you_mean(key, fields):
        return near
    if not fields:
        return "; its schema declares no `properties`"
    return f"; it has {', '.join(map(dumps, fields))}" if len(fields) <= _MAX_FIELDS_LISTED else ""
