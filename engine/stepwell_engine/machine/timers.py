"""From a delay or a timeout to the instant at which it falls due."""

from datetime import UTC, datetime

from stepwell_engine.machine.run import Run
from stepwell_schema.definition import Timer
from stepwell_schema.expressions import Template
from stepwell_schema.problems import Path
from stepwell_schema.time import Duration, TimeError, from_unix_ms
from stepwell_schema.values import is_integer


def due_at(run: Run, timer: Timer, *keys: str) -> datetime:
    """`keys` say where in the current task the timer is written."""
    path: Path = ("tasks", run.task.index, *keys)
    value = timer.value
    if isinstance(value, Template):
        computed = run.evaluate(value)
        if not is_integer(computed):
            raise run.unusable(path, "must be a whole number of milliseconds")
        value = int(computed)
    try:
        if isinstance(value, Duration):
            return value.after(run.facts.now, timer.zone)
        if not isinstance(value, int):
            return value.resolve(run.facts.now, timer.zone)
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
