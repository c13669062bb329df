"""From a delay or a timeout to the instant at which it falls due."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from stepwell_engine.machine.run import Run
from stepwell_schema.definition import Timer
from stepwell_schema.expressions import Template
from stepwell_schema.expressions.errors import a_kind
from stepwell_schema.problems import Path
from stepwell_schema.time import (
    Duration,
    Instant,
    TimeError,
    from_unix_ms,
    parse_duration,
    parse_instant,
    parse_zone,
)
from stepwell_schema.values import Json, is_integer, is_number

T = TypeVar("T")


def due_at(run: Run, timer: Timer, *keys: str) -> datetime:
    """`keys` say where in the current task the timer is written."""
    path: Path = (*run.task.path, *keys)
    value, zone = timer.value, timer.zone
    if isinstance(value, Template):
        value = _computed_value(run, value, timer.kind, path)
    if isinstance(zone, Template):
        zone = _parsed(run, zone, run.evaluate(zone), parse_zone, "a time zone")
    try:
        if isinstance(value, Duration):
            return value.after(run.facts.now, zone)
        if not isinstance(value, int):
            return value.resolve(run.facts.now, zone)
        if timer.kind == "until":
            return from_unix_ms(value)
    except TimeError as error:
        raise run.unusable(path, str(error)) from None
    return after_ms(run, value, path)


def after_ms(run: Run, milliseconds: int, path: Path) -> datetime:
    if milliseconds < 0:
        raise run.unusable(path, "must not be negative")
    try:
        return Duration(milliseconds=milliseconds).after(run.facts.now, UTC)
    except TimeError as error:
        raise run.unusable(path, str(error)) from None


def _computed_value(
    run: Run, template: Template, kind: str, path: Path
) -> Duration | Instant | int:
    computed = run.evaluate(template)
    if is_number(computed):
        if not is_integer(computed):
            raise run.unusable(path, "must be a whole number of milliseconds")
        return int(computed)
    if kind == "for":
        return _parsed(run, template, computed, parse_duration, "a duration")
    return _parsed(run, template, computed, parse_instant, "an instant")


def _parsed(run: Run, template: Template, text: Json, parse: Callable[[str], T], wanted: str) -> T:
    """Read what a template gave as the same literal would be read."""
    if not isinstance(text, str):
        raise run.unusable(template.path, f"must be {wanted}, but is {a_kind(text)}")
    try:
        return parse(text)
    except TimeError as error:
        # The parser quotes parts of the text, which masking would not recognise as a secret.
        is_secret = run.secrets and run.secrets.marks_of(template)
        message = f"must be {wanted}, but is other text" if is_secret else str(error)
        raise run.unusable(template.path, message) from None
