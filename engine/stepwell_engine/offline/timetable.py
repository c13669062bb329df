"""A test's `instances`: the ids of a run's instances, and when workers got round to each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeAlias

from stepwell_engine.ids import is_id
from stepwell_engine.machine.state import Call, Transition
from stepwell_schema.definition import Definition
from stepwell_schema.fields import read_duration, read_fields, wrong_kind
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError
from stepwell_schema.values import Json

STEP_EVENTS = frozenset(
    {
        *("action_started", "action_succeeded", "action_failed", "task_completed"),
        *("delay_armed", "child_spawned", "child_collected", "error_routed", "error_handled"),
        *("extern_armed", "extern_resolved", "extern_failed", "extern_timeout", "extern_lost"),
        *("supplied_result", "supplied_error", "undo_completed"),
        *("inst_completed", "inst_raised", "inst_failed", "inst_restarted"),
    }
)
"""Only a worker's step logs these, so a stored log shows when such a step was taken."""


@dataclass(frozen=True, slots=True)
class Plan:
    """What a test says of one instance."""

    id: str | None = None
    version: int | None = None
    steps: Sequence[datetime] = ()
    """The earliest time for each of its steps that does work."""
    timeout_at: datetime | None = None
    """When a worker notices that its definition's timeout has passed."""


Timetable: TypeAlias = Mapping[tuple[str, int], Plan]
"""By process, and by the instance's number among those of its process."""


def does_work(decision: Transition | Call) -> bool:
    """Whether a step is one of those that `steps` lists."""
    return isinstance(decision, Call) or any(one.event in STEP_EVENTS for one in decision.log)


def read_timetable(
    value: Json, family: Sequence[Definition], start: datetime, problems: Problems
) -> Timetable:
    plans, ids = {}, set()
    for process, listed in read_fields(value, [one.name for one in family], problems).items():
        for number, written in enumerate(_read_list(listed, problems.at(process))):
            place = problems.at(process, number)
            plan = plans[process, number] = _read_plan(written, start, place)
            if plan.id and plan.id in ids:
                place.at("id").add("is another instance's too")
            ids.add(plan.id)
    return plans


def _read_plan(value: Json, start: datetime, problems: Problems) -> Plan:
    def time(written: Json, *keys: str | int) -> datetime:
        try:
            return read_duration(written, problems.at(*keys)).after(start, UTC)
        except TimeError as error:
            problems.at(*keys).add(str(error))
            return start

    fields = read_fields(value, ("id", "version", "steps", "timeout_at"), problems)
    id, version = fields.get("id"), fields.get("version")
    if id is not None and not (isinstance(id, str) and is_id(id)):
        problems.at("id").add("must be a UUID")
    if version is not None and (type(version) is not int or version < 1):
        problems.at("version").add("must be a whole number, at least 1")
    steps = _read_list(fields.get("steps", []), problems.at("steps"))
    return Plan(
        id.lower() if isinstance(id, str) else None,
        version if isinstance(version, int) else None,
        [time(one, "steps", index) for index, one in enumerate(steps)],
        time(fields["timeout_at"], "timeout_at") if "timeout_at" in fields else None,
    )


def _read_list(value: Json, problems: Problems) -> list[Json]:
    if isinstance(value, list):
        return value
    problems.add(wrong_kind(value, ["array"]))
    return []
