"""An offline run that keeps account of effects and doubts, and spots faults as they happen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from stepwell_engine.exploring.always import Effects, counted_tasks, first_broken
from stepwell_engine.exploring.clues import Clues
from stepwell_engine.exploring.findings import Fault
from stepwell_engine.machine import slots
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Observed, Succeeded
from stepwell_engine.offline.library import Library
from stepwell_engine.offline.memory import Node
from stepwell_engine.offline.scenario import Scenario
from stepwell_engine.offline.simulation import Simulation
from stepwell_engine.warnings import mishandles, unknown_codes
from stepwell_schema.definition import Definition, Task
from stepwell_schema.expressions import Template
from stepwell_schema.values import Json, loads


@dataclass(slots=True)
class Subject:
    """What all the runs of one search have in common."""

    library: Library
    family: Sequence[Definition]
    always: Sequence[Template]
    deadline: float | None
    """On the monotonic clock."""
    clues: Clues = field(init=False)
    counted: set[tuple[str, str]] = field(init=False)
    shared_ids: set[str] = field(init=False)
    """The task ids that several processes of the family have."""

    def __post_init__(self) -> None:
        self.clues = Clues(self.family, self.always)
        self.counted = counted_tasks(self.always, self.family)
        ids = Counter(task for definition in self.family for task in definition.all_tasks)
        self.shared_ids = {task for task, number in ids.items() if number > 1}

    @property
    def is_late(self) -> bool:
        return self.deadline is not None and monotonic() > self.deadline


class Standing(NamedTuple):
    """The effect of an `only_once` task, which nothing would take back."""

    process: str
    task: str
    covered_by: tuple[str, ...]
    """The instances above it whose current task has an undo, which takes it over on success."""


class Watched(Simulation):
    """Its accounts are replaced and never changed, so that copies of a run can share them."""

    def __init__(self, subject: Subject, scenario: Scenario, max_tasks: int | None = None) -> None:
        self.subject = subject
        self.spotted: dict[Fault, str] = {}
        """Each with a detail for its report."""
        self.standing: frozenset[Standing] = frozenset()
        self.effects: Effects = Counter()
        self.doubts: dict[str, str] = {}
        """By instance, the task whose outcome is unknown, until another action has one."""
        super().__init__(subject.library, scenario, max_tasks)

    def _should_yield(self) -> bool:
        return self.subject.is_late

    def _spot(self, fault: Fault, detail: str = "") -> None:
        self.spotted = {fault: detail} | self.spotted

    def _note(self, node: Node, task: Task, what: Observed) -> None:
        super()._note(node, task, what)
        id, process = node.instance.id, node.instance.process
        if what is None and self.doubts.get(id) == task.id:
            self._spot(Fault("repeated", process, task.id))
        elif isinstance(what, EngineFailure):
            self._spot(Fault("crash", process, task.id), what.message)
        elif isinstance(what, Succeeded | Failed):
            if id in self.doubts and task.action:
                self.doubts = {other: one for other, one in self.doubts.items() if other != id}
            if isinstance(what, Succeeded):
                self._note_success(node, task)
            elif not task.side and what.code in unknown_codes(task):
                self.doubts = self.doubts | {id: task.id}
                if detail := mishandles(task, what.code):
                    self._spot(Fault("in_doubt", process, task.id), detail)

    def _note_success(self, node: Node, task: Task) -> None:
        id, process = node.instance.id, node.instance.process
        changes = {(process, task.id): 1}
        if task.side == "undo":
            changes[process, task.owner_id] = -1
        if counted := {name: n for name, n in changes.items() if name in self.subject.counted}:
            self.effects = self.effects.copy()
            self.effects.update(counted)

        if not (task.commit or task.undo or task.only_once) or task.side or node.side_run:
            return
        above = [one.instance for one in self.above(node)]
        if any(one.is_undoing for one in above):
            return
        if task.commit:
            self.standing = frozenset()
        elif task.undo:
            self.standing = frozenset(one for one in self.standing if id not in one.covered_by)
        elif task.action:
            covers = tuple(one.id for one in above if one.risk == "undo")
            self.standing |= {Standing(process, task.id, covers)}

    def above(self, node: Node) -> Iterator[Node]:
        while node.instance.parent_id:
            node = self._memory.nodes[node.instance.parent_id]
            yield node

    def judge_ending(self) -> None:
        root, values = self._root.instance, self._root.values
        for one in sorted(self.standing) if root.status != "completed" else ():
            self._spot(Fault("effect_left", one.process, one.task))
        if always := self.subject.always:
            has_output = root.status == "completed"
            ending: dict[str, Json] = {
                "status": root.status,
                "error_code": root.error_code,
                "held": self.is_held,
                "output": loads(values.get(slots.OUTPUT) or "null") if has_output else None,
                "input": loads(values.get(slots.INPUT) or "null"),
            }
            if broken := first_broken(always, ending, self.effects, self.subject.family):
                self._spot(Fault("broken", root.process, None), f"`{broken[0].source}` {broken[1]}")
