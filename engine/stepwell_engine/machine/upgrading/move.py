"""One instance's move from one version to another, while it is being decided."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from stepwell_engine.machine import slots
from stepwell_engine.machine.state import Instance, Process, Transition
from stepwell_engine.machine.undo_state import Undo
from stepwell_schema.checker.expectations import expectations_of
from stepwell_schema.definition import Definition
from stepwell_schema.problems import path_text
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import dumps, loads


class Problem(NamedTuple):
    """A reason why an instance cannot move. The message holds no id and no stored value."""

    instance: str
    task: str
    message: str
    code: Literal["in_flight", "ended"] | None = None
    """Only `in_flight` passes by itself."""


class BufferedSignal(NamedTuple):
    id: int
    task: str
    answer: str
    """JSON text."""


@dataclass(frozen=True, slots=True)
class Belongings:
    """All that is stored for an instance beside its `Instance`, and that an upgrade judges."""

    values: Mapping[str, str] = field(default_factory=dict)
    """JSON text by slot, in the order in which the slots were first written."""
    signals: Sequence[BufferedSignal] = ()
    undos: Sequence[Undo] = ()
    """Oldest first, each with its scope."""
    retried_codes: Sequence[str] = ()
    """The errors after which the current task was retried by a rule."""
    has_expired_lease: bool = False
    """Whether the worker that claimed its action has stopped renewing the claim."""


class Move:
    def __init__(
        self,
        transition: Transition,
        belongings: Belongings,
        old: Definition,
        new: Process,
        renames: Mapping[str, str],
        *,
        goes_on: bool,
    ) -> None:
        self.transition = transition
        self.before: Instance = transition.before
        self.instance: Instance = transition.instance
        self.belongings = belongings
        self.old, self.new = old, new.definition
        self.version = new.version
        self._renames = renames
        self.expected = expectations_of(new.definition)
        self.goes_on = goes_on
        """Whether it may still run tasks of its process, and not only undos."""
        self.problems: list[Problem] = []
        self.signals: list[BufferedSignal] = []
        """Those that change."""
        self.values: dict[str, Any] = {
            self.slot(slot): loads(text) for slot, text in belongings.values.items()
        }
        """By the slots' new names."""

    def renamed(self, task: str) -> str:
        """Return the new id of a task, or of a side task."""
        known = self.old.all_tasks.get(task)
        owner = known.owner_id if known else task
        return self._renames.get(owner, owner) + task.removeprefix(owner)

    def slot(self, slot: str) -> str:
        task = slots.task_of(slot)
        return slot if task is None else slots.task_output(self.renamed(task))

    def refuse(self, reason: str, task: str | None = None) -> None:
        """Note a problem, unless it is known. `reason` goes on from `version 2`."""
        problem = Problem(
            self.before.id, task or self.before.task, f"version {self.version} {reason}"
        )
        if problem not in self.problems:
            self.problems.append(problem)

    @contextmanager
    def judging(self, name: str, task: str | None = None) -> Iterator[None]:
        """Turn a `Mismatch` of the value with this name into a problem."""
        try:
            yield
        except Mismatch as mismatch:
            # Without the index, instances that have the same fault get the same message.
            path = path_text(tuple(0 if isinstance(key, int) else key for key in mismatch.path))
            place = f"{path.replace('[0]', '[]')}: " if path else ""
            self.refuse(f"does not accept {name}: {place}{mismatch.message}", task)

    def write_values(self) -> list[str]:
        """Put the values that changed in the transition, and return the slots that are gone."""
        stored = self.belongings.values
        texts = {slot: dumps(value) for slot, value in self.values.items()}
        self.transition.slots = list(texts)
        self.transition.values |= {s: text for s, text in texts.items() if text != stored.get(s)}
        return [slot for slot in stored if slot not in texts]
