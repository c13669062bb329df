"""A test's `commands`: the signals and operator's commands that it sends, each at its time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from stepwell.testing.outcomes import read_signal_answer
from stepwell_schema.definition import Definition, External
from stepwell_schema.fields import read_choice, read_duration, read_fields, wrong_kind
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError
from stepwell_schema.values import Json

_OWN_KEYS = {
    "signal": ("task", "instance", "result", "error"),
    "pause": (),
    "resume": (),
    "cancel": (),
    "retry": ("force",),
}
"""Each command, and the keys that it takes besides `at`, `do` and `refused`."""


@dataclass(frozen=True, slots=True)
class TaskSignal:
    process: str
    task: str
    instance: int | None
    """Counts the instances of the process from 0, in the order of their creation."""
    answer: str
    """JSON text."""


@dataclass(frozen=True, slots=True)
class TimedCommand:
    label: str
    """How a failure names it."""
    at: datetime
    do: str
    force: bool
    signal: TaskSignal | None
    refused: bool | str
    """Whether the test expects a refusal, or words that its reason must hold."""


def read_commands(
    value: Json, family: Sequence[Definition], start: datetime, problems: Problems
) -> list[TimedCommand]:
    """Read the list. `family` begins with the process under test."""
    if not isinstance(value, list):
        if value is not None:
            problems.add(wrong_kind(value, ["array"]))
        return []
    commands: list[TimedCommand] = []
    for index, written in enumerate(value):
        place = problems.at(index)
        if not isinstance(written, dict):
            place.add("must be an object, such as {at: 1h, do: pause}")
            continue
        do = read_choice(written.get("do"), _OWN_KEYS, "a command", place.at("do"))
        if do is None:
            continue
        fields = read_fields(written, ("at", "do", *_OWN_KEYS[do], "refused"), place)
        at = _read_time(fields.get("at"), start, place.at("at"))
        if at and commands and at < commands[-1].at:
            place.at("at").add("is before the command above it; times count from the run's start")
        force, refused = fields.get("force", False), fields.get("refused", False)
        if not isinstance(force, bool):
            place.at("force").add(wrong_kind(force, ["boolean"]))
        if not isinstance(refused, (bool, str)) or refused == "":
            place.at("refused").add("must be true, or words from the reason")
            continue
        signal = _read_signal(fields, family, place) if do == "signal" else None
        label = f"commands[{index}] ({do} at {fields.get('at')})"
        commands.append(TimedCommand(label, at or start, do, force is True, signal, refused))
    return commands


def _read_time(value: Json, start: datetime, problems: Problems) -> datetime | None:
    if value is None:
        problems.add('is required: the time since the run began, such as "90s" or "2d 12h"')
        return None
    try:
        return read_duration(value, problems).after(start, UTC)
    except TimeError as error:
        problems.add(str(error))
        return None


def _read_signal(
    fields: dict[str, Json], family: Sequence[Definition], problems: Problems
) -> TaskSignal | None:
    tasks = {
        name: (definition.name, task)
        for definition in family
        for task in definition.all_tasks.values()
        if isinstance(task.action, External)
        for name in (f"{definition.name}.{task.id}", task.id)
        if name != task.id or definition is family[0]
    }
    name = read_choice(fields.get("task"), tasks, "an external task", problems.at("task"))
    instance = fields.get("instance")
    if instance is not None and (type(instance) is not int or instance < 0):
        problems.at("instance").add("must be a whole number, at least 0")
        return None
    if name is None:
        return None
    process, task = tasks[name]
    return TaskSignal(process, task.id, instance, read_signal_answer(fields, task, problems))
