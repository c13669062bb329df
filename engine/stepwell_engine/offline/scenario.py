"""All that a test gives a run: the process, input, config, time, outcomes and commands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from stepwell_engine.machine import links
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.labels import BadLabel
from stepwell_engine.machine.state import NewInstance, Process
from stepwell_engine.offline.commands import TimedCommand, read_commands
from stepwell_engine.offline.library import Library
from stepwell_engine.offline.outcomes import (
    Outcome,
    OutcomeFunction,
    checked_function,
    read_outcome,
)
from stepwell_engine.offline.timetable import Timetable, read_timetable
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import Definition, External, Task
from stepwell_schema.fields import hint, read_choice, read_object
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import Json, dumps, is_number, scalar_text

KEYS = (
    "process",
    "input",
    "config",
    "now",
    "scheduled_at",
    "outcomes",
    "commands",
    "jitter",
    "instances",
)
PUBLIC_URL = "https://stepwell.example"
DEFAULT_NOW = datetime(2030, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    """As the test wrote it. The tasks that share it use up its outcomes together."""
    outcomes: Sequence[Outcome | OutcomeFunction]
    by_instance: Mapping[int, Sequence[Outcome | OutcomeFunction]] = field(default_factory=dict)
    """Those that name an `instance`, which takes them in place of the others."""

    def outcomes_of(self, instance: int) -> Sequence[Outcome | OutcomeFunction]:
        return self.by_instance.get(instance, self.outcomes)


@dataclass(frozen=True, slots=True)
class Scenario:
    root: NewInstance
    environ: Mapping[str, str]
    now: datetime
    scripts: Mapping[tuple[str, str], Script]
    """By process and task."""
    commands: Sequence[TimedCommand]
    jitter: float | None = None
    """None draws it from a seeded sequence."""
    timetable: Timetable = field(default_factory=dict)


def answerable(definitions: Sequence[Definition]) -> dict[str, list[tuple[str, Task]]]:
    """The tasks that take an outcome, with their processes, under each name that they go by."""
    found: dict[str, list[tuple[str, Task]]] = {}
    for definition in definitions:
        for task in definition.all_tasks.values():
            if task.calls or isinstance(task.action, External):
                for name in (task.id, f"{definition.name}.{task.id}"):
                    found.setdefault(name, []).append((definition.name, task))
    return found


def unanswerable(name: str, definitions: Sequence[Definition]) -> str:
    """Why `answerable` lacks the name."""
    if any(name in (task, f"{one.name}.{task}") for one in definitions for task in one.all_tasks):
        return f"{dumps(name)} is not a fetch, external or rules task"
    return f"there is no task {dumps(name)}{hint(name, answerable(definitions))}"


def read_scenario(
    fields: Mapping[str, Json], library: Library, problems: Problems
) -> Scenario | None:
    """None if it cannot start. It is fit to run only if nothing was reported."""
    process = read_choice(
        fields.get("process"), library.definitions, "among the definitions", problems.at("process")
    )
    if process is None:
        return None
    definition = library.definitions[process]
    environ = _read_config(fields.get("config"), library, problems.at("config"))
    now = _read_time(fields.get("now"), problems.at("now"))
    scripts = _read_scripts(fields.get("outcomes"), process, library, problems.at("outcomes"))
    family = library.family(process)
    commands = read_commands(fields.get("commands"), family, now, problems.at("commands"))
    jitter = _read_jitter(fields.get("jitter"), problems.at("jitter"))
    timetable = read_timetable(fields.get("instances"), family, now, problems.at("instances"))
    try:
        if definition.config:
            definition.config.resolve(environ)
    except ConfigError as error:
        # The rest names environment variables, which a test does not read.
        problems.at("config").add(str(error).partition(" (looked for ")[0])
    try:
        root = new_instance(
            Process(1, definition), fields.get("input"), environ=environ, origin="caller"
        )
    except (Mismatch, BadLabel) as error:
        missing = isinstance(error, Mismatch) and fields.get("input") is None
        advice = "; a test with no input starts with null, so give one, such as {}"
        problems.at("input").add(f"{error}{advice if missing else ''}")
        return None
    if (occurrence := fields.get("scheduled_at")) is not None:
        root = replace(root, scheduled_at=_read_time(occurrence, problems.at("scheduled_at")))
    return Scenario(root, environ, now, scripts, commands, jitter, timetable)


def _read_jitter(value: Json, problems: Problems) -> float | None:
    if is_number(value) and 0 <= value <= 1:
        return float(value)
    if value is not None:
        problems.add("must be a number from 0, for the shortest backoffs, to 1, for the longest")
    return None


def _read_config(value: Json, library: Library, problems: Problems) -> dict[str, str]:
    """As the environment that a server would need for it."""
    spellings = {}
    for definition in library.definitions.values():
        for variable in definition.config.variables if definition.config else ():
            spellings[variable.name] = variable.environment_names[-1]
            spellings[f"{definition.name}.{variable.name}"] = variable.environment_names[0]
    environ = {links.PUBLIC_URL: PUBLIC_URL}
    for name, member in read_object(value, problems).items():
        if name not in spellings:
            problems.at(name).add(f"no definition has this variable{hint(name, spellings)}")
        elif (text := scalar_text(member)) is not None:
            environ[spellings[name]] = text
        elif member is not None:
            problems.at(name).add("must be a string, a number or a boolean")
    return environ


def _read_time(value: Json, problems: Problems) -> datetime:
    if value is None:
        return DEFAULT_NOW
    try:
        if (now := datetime.fromisoformat(str(value))).tzinfo:
            return now.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    problems.add("must be a time with its offset, such as 2030-01-31T09:00:00Z")
    return DEFAULT_NOW


def _read_scripts(
    value: Json, process: str, library: Library, problems: Problems
) -> dict[tuple[str, str], Script]:
    # From Python, an outcome may be a function.
    given: dict[str, Any] = read_object(value, problems)
    everything = list(library.definitions.values())
    known, reachable = answerable(everything), answerable(library.family(process))
    scripts = {}
    for name, written in given.items():
        place = problems.at(name)
        if name not in known:
            place.add(unanswerable(name, everything))
        elif not written and not isinstance(written, dict):
            place.add("needs at least one outcome")
            continue
        listed = (
            [(one, place.at(index)) for index, one in enumerate(written)]
            if isinstance(written, list)
            else [(written, place)]
        )
        for owner, task in reachable.get(name, ()):
            if name != task.id or f"{owner}.{task.id}" not in given:
                scripts[owner, task.id] = _read_script(name, listed, task)
    return scripts


def _read_script(name: str, listed: Sequence[tuple[Any, Problems]], task: Task) -> Script:
    shared: list[Outcome | OutcomeFunction] = []
    by_instance: dict[int, list[Outcome | OutcomeFunction]] = {}
    for written, place in listed:
        outcomes = shared
        if isinstance(written, dict) and "instance" in written:
            written = {**written}
            if type(number := written.pop("instance")) is int and number >= 0:
                outcomes = by_instance.setdefault(number, [])
            else:
                place.at("instance").add("must be a whole number, at least 0")
        outcomes.append(
            checked_function(written, task, place.path)
            if callable(written)
            else read_outcome(written, task, place)
        )
    return Script(name, shared, by_instance)
