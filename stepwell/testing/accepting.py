"""A test file's `accept`: the findings of `stepwell explore` that its author has weighed."""

from collections.abc import Sequence
from dataclasses import dataclass

from stepwell_engine.exploring.findings import KINDS, Finding
from stepwell_schema.definition import Definition
from stepwell_schema.fields import read_choice, read_fields, read_text, wrong_kind
from stepwell_schema.problems import Problems
from stepwell_schema.values import Json


@dataclass(frozen=True, slots=True)
class Acceptance:
    kind: str
    task: str | None
    """An id, or `process.task`."""
    reason: str

    def covers(self, finding: Finding) -> bool:
        tasks = (finding.task, *finding.loop)
        names = (*tasks, *(f"{finding.process}.{task}" for task in tasks))
        return self.kind == finding.kind and self.task in names


def read_accept(
    value: Json, definitions: Sequence[Definition], problems: Problems
) -> list[Acceptance]:
    if not isinstance(value, list):
        if value is not None:
            problems.add(wrong_kind(value, ["array"]))
        return []
    tasks = [
        name
        for one in definitions
        for task in one.all_tasks
        for name in (task, f"{one.name}.{task}")
    ]
    accepted = []
    for index, written in enumerate(value):
        place = problems.at(index)
        fields = read_fields(written, ("kind", "task", "reason"), place)
        kind = read_choice(fields.get("kind"), KINDS, "a kind of finding", place.at("kind"))
        task = None
        if kind != "broken":
            task = read_choice(fields.get("task"), tasks, "a task", place.at("task"))
        elif fields.get("task") is not None:
            place.at("task").add("a `broken` finding has no task, so leave it out")
        reason = read_text(fields.get("reason"), place.at("reason"))
        accepted.append(Acceptance(kind or "", task, reason))
    return accepted
