"""Reading the slots that hold time: a delay's `for` and `until`, and a task's `timeout`."""

from collections.abc import Callable
from datetime import UTC
from typing import Literal, TypeVar

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, read_fields
from stepwell_schema.definition.model import Timer
from stepwell_schema.expressions import Template, has_interpolation, is_typed_leaf
from stepwell_schema.time import TimeError, parse_duration, parse_instant, parse_zone
from stepwell_schema.values import is_number

_Parsed = TypeVar("_Parsed")


def read_timeout(task: Fields, action_type: str | None) -> Timer | None:
    """`action_type` is None if the task has no action, or none of a known type."""
    if "timeout" not in task.values:
        return None
    written, problems = task.values["timeout"], task.at("timeout")
    if task.lacks("action") or action_type not in (None, "fetch", "external"):
        problems.add("only a fetch or an external task takes a timeout")
        return None
    if not isinstance(written, dict):
        duration = read_time_slot(task, "timeout", parse_duration)
        return None if duration is None else Timer("for", duration, UTC)
    fields = read_fields(written, keys.TIMEOUT, problems)
    if fields is None:
        return None
    if action_type == "fetch" and "until" in fields.written:
        fields.at("until").add("only an external task can time out at an instant; use `for`")
        return None
    return read_timer(fields)


def read_timer(fields: Fields) -> Timer | None:
    """From an object with `for` or `until`, and perhaps `tz`."""
    if fields.lacks("for", "until"):
        fields.problems.add("needs one of `for` and `until`")
    elif {"for", "until"} <= fields.written:
        fields.problems.add("takes only one of `for` and `until`")
    zone = _read_text(fields, "tz", parse_zone) if "tz" in fields.values else UTC
    duration = read_time_slot(fields, "for", parse_duration)
    instant = read_time_slot(fields, "until", parse_instant)
    kind: Literal["for", "until"] = "until" if duration is None else "for"
    value = instant if duration is None else duration
    return None if value is None or zone is None else Timer(kind, value, zone)


def read_time_slot(
    fields: Fields, key: str, parse: Callable[[str], _Parsed]
) -> _Parsed | int | Template | None:
    """Parsed text, whole milliseconds or a template. None if it is absent or refused."""
    written = fields.values.get(key)
    return int(written) if is_number(written) else _read_text(fields, key, parse)


def _read_text(
    fields: Fields, key: str, parse: Callable[[str], _Parsed]
) -> _Parsed | Template | None:
    """Parse a literal now. The text that a template gives is parsed when the task is entered."""
    text = fields.text(key)
    if text is None:
        return None
    if is_typed_leaf(text) or has_interpolation(text):
        return fields.template(key)
    try:
        return parse(text)
    except TimeError as error:
        fields.at(key).add(str(error))
        return None
