"""Read the fields of a document that a person wrote: a definition, a ruleset or a test.

Each reader reports what is wrong and carries on, so that one pass finds every problem.
"""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

from stepwell_schema.hints import key_hint
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.time import Duration, TimeError, parse_duration
from stepwell_schema.values import Json, dumps, is_integer, kind_of

MAX_NAMES_LISTED = 12

_KIND_NAMES: Mapping[str, str] = {
    "null": "null",
    "boolean": "a boolean",
    "integer": "a whole number",
    "number": "a number",
    "string": "a string",
    "expression": "a `$:` expression",
    "array": "a list",
    "object": "an object",
}


def kind_name(value: Any) -> str:
    """Name a value's kind for a message. Rules given from Python may hold floats."""
    return _KIND_NAMES["number" if type(value) is float else kind_of(value)]


def wrong_kind(value: Any, kinds: Sequence[str]) -> str:
    """Return the message for a value that is of none of these kinds."""
    *others, last = [_KIND_NAMES[kind] for kind in kinds]
    wanted = f"{', '.join(others)} or {last}" if others else last
    found = kind_name(value)
    if "integer" in kinds and type(value) in (float, Decimal):
        found = "a floating-point number" if is_integer(Decimal(value)) else "a fraction"
    advice = "; put it in quotes" if "string" in kinds and isinstance(value, int) else ""
    return f"must be {wanted}, not {found}{advice}"


def hint(word: str, known: Collection[str]) -> str:
    """Return the tail of a message: the nearest known word, or all of them if they are few."""
    return did_you_mean(word, known) or _listed(known)


def _listed(known: Collection[str]) -> str:
    return f"; choose from {', '.join(known)}" if 0 < len(known) <= MAX_NAMES_LISTED else ""


def read_object(value: Json, problems: Problems) -> dict[str, Json]:
    if isinstance(value, dict):
        return value
    if value is not None:
        problems.add(wrong_kind(value, ["object"]))
    return {}


def read_fields(
    value: Json, keys: Collection[str], problems: Problems, advice: Mapping[str, str] | None = None
) -> dict[str, Json]:
    """`advice` is by key, for unknown ones whose fix is not another name."""
    fields = read_object(value, problems)
    for key in fields:
        if key not in keys:
            problems.at(key).add(f"unknown field{key_hint(key, keys, advice) or _listed(keys)}")
    return {key: member for key, member in fields.items() if key in keys}


def read_text(value: Json, problems: Problems) -> str:
    if isinstance(value, str) and value:
        return value
    problems.add("is required" if value in (None, "") else wrong_kind(value, ["string"]))
    return ""


def read_choice(value: Json, known: Collection[str], what: str, problems: Problems) -> str | None:
    text = read_text(value, problems)
    if text and text not in known:
        problems.add(f"{dumps(text)} is not {what}{hint(text, known)}")
    return text if text in known else None


def read_duration(value: Json, problems: Problems) -> Duration:
    if value == 0 and type(value) is int:
        return Duration()
    if not isinstance(value, str):
        problems.add('must be a duration, such as "90s" or "2d 12h"')
        return Duration()
    try:
        return parse_duration(value)
    except TimeError as error:
        problems.add(str(error))
        return Duration()
