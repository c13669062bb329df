"""Readers for the fields of a test. Each reports what is wrong, and carries on."""

from collections.abc import Collection

from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.time import Duration, TimeError, parse_duration
from stepwell_schema.values import Json, dumps, kind_of

MAX_NAMES_LISTED = 12


def hint(word: str, known: Collection[str]) -> str:
    """The tail of a message: the nearest known word, or else all of a few."""
    listed = f"; choose from {', '.join(known)}" if 0 < len(known) <= MAX_NAMES_LISTED else ""
    return did_you_mean(word, known) or listed


def read_object(value: Json, problems: Problems) -> dict[str, Json]:
    if isinstance(value, dict):
        return value
    if value is not None:
        problems.add(f"must be an object, not {kind_of(value)}")
    return {}


def read_fields(value: Json, keys: Collection[str], problems: Problems) -> dict[str, Json]:
    fields = read_object(value, problems)
    for key in fields:
        if key not in keys:
            problems.at(key).add(f"unknown field{hint(key, keys)}")
    return {key: member for key, member in fields.items() if key in keys}


def read_text(value: Json, problems: Problems) -> str:
    if isinstance(value, str) and value:
        return value
    wrong = f"must be a string, not {kind_of(value)}"
    problems.add("is required" if value in (None, "") else wrong)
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
