"""A test's `commands`: the signals, events and commands that it sends, each at its time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from stepwell_engine.offline.events import SentEvent, read_sent_event
from stepwell_engine.offline.outcomes import read_signal_answer, read_supplied_answer
from stepwell_engine.offline.people import SENDER_KEYS, read_sender
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_schema.definition import Definition, External
from stepwell_schema.fields import read_choice, read_duration, read_fields, wrong_kind
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError
from stepwell_schema.values import Json

_OWN_KEYS = {
    "signal": ("task", "instance", "result", "error", "event", *SENDER_KEYS),
    "event": ("name", "key", "data", "id", "ttl", "actor"),
    "pause": (),
    "resume": (),
    "cancel": ("undo",),
    "retry": ("force", "process", "instance"),
    "supply": ("task", "instance", "result", "error", "event", "force", *SENDER_KEYS),
    "abandon": ("undo", "process", "instance"),
}
"""Each command, and the keys that it takes besides `at`, `do` and `refused`."""


@dataclass(frozen=True, slots=True)
class Addressee:
    """The instance that a command is for, where that need not be the root."""

    process: str
    instance: int | None
    """Counts the instances of the process from 0, in the order of their creation."""
    task: str = ""
    has_failed: bool = True
    """Whether an instance that has failed is meant, if there is one and `instance` is not given."""


@dataclass(frozen=True, slots=True)
class TimedCommand:
    label: str
    """How a failure names it."""
    at: datetime
    do: str
    force: bool
    undo: bool
    to: Addressee | None
    answer: str
    """The JSON text of a signal's or a supply's outcome."""
    refused: bool | str
    """Whether the test expects a refusal, or words that its reason must hold."""
    event: SentEvent | None
    by: Principal = EVERYONE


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
        force, undo = fields.get("force", False), fields.get("undo", True)
        for key, flag in (("force", force), ("undo", undo)):
            if not isinstance(flag, bool):
                place.at(key).add(wrong_kind(flag, ["boolean"]))
        refused = fields.get("refused", False)
        if not isinstance(refused, (bool, str)) or refused == "":
            place.at("refused").add("must be true, or words from the reason")
            continue
        if do in ("signal", "supply"):
            to, answer = _read_outcome(do, fields, family, place)
        else:
            to, answer = _read_top(fields, family, place), ""
        label = f"commands[{index}] ({do} at {fields.get('at')})"
        flags = force is True, undo is True
        event = read_sent_event(fields, family, at or start, place) if do == "event" else None
        by = EVERYONE if event else read_sender(fields, place)
        commands.append(
            TimedCommand(label, at or start, do, *flags, to, answer, refused, event, by)
        )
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


def _read_top(
    fields: dict[str, Json], family: Sequence[Definition], problems: Problems
) -> Addressee | None:
    """Read which child is meant, of those that a join has set apart. None stands for the root."""
    if not fields.keys() & {"process", "instance"}:
        return None
    names = [definition.name for definition in family]
    name = read_choice(fields.get("process"), names, "a process", problems.at("process"))
    return Addressee(name, _read_instance(fields, problems)) if name else None


def _read_outcome(
    do: str, fields: dict[str, Json], family: Sequence[Definition], problems: Problems
) -> tuple[Addressee | None, str]:
    """Read the task that a signal or a supply names, and its outcome as JSON text."""
    tasks = {
        name: (definition.name, task)
        for definition in family
        for task in definition.all_tasks.values()
        if do == "supply" or isinstance(task.action, External)
        for name in (f"{definition.name}.{task.id}", task.id)
        if name != task.id or definition is family[0]
    }
    wanted = "a task" if do == "supply" else "an external task"
    name = read_choice(fields.get("task"), tasks, wanted, problems.at("task"))
    instance = _read_instance(fields, problems)
    if name is None:
        return None, ""
    process, task = tasks[name]
    read_answer = read_supplied_answer if do == "supply" else read_signal_answer
    to = Addressee(process, instance, task.id, has_failed=do == "supply")
    return to, read_answer(fields, task, problems)


def _read_instance(fields: dict[str, Json], problems: Problems) -> int | None:
    instance = fields.get("instance")
    if instance is None or (type(instance) is int and instance >= 0):
        return instance
    problems.at("instance").add("must be a whole number, at least 0")
    return None
