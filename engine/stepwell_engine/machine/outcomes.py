"""How an action can turn out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from stepwell_engine.machine.marks import Marks
from stepwell_schema.definition import Arm, ErrorRule
from stepwell_schema.values import Json


@dataclass(frozen=True, slots=True)
class Succeeded:
    result: Json = None
    details: dict[str, Json] = field(default_factory=dict)
    """More members of `self`."""
    marks: Marks = False
    """The secret parts of `self`. An action gives those it knows, and `Run.receive` the rest."""
    parts: Sequence[str] = ()
    """The `InstanceMarks.parts` that came with it."""
    is_supplied: bool = False


@dataclass(frozen=True, slots=True)
class Failed:
    """An error that `on_error` may catch."""

    code: str
    message: str
    details: dict[str, Json] = field(default_factory=dict)
    """More members of `error`."""
    origin: str | None = None
    """Who failed, if it was not the task's own action."""
    acted_on: bool = False
    """The remote is known to have acted, whatever the code suggests."""
    retry_after_ms: int = 0
    marks: Marks = False
    """The secret parts of `error`, which `Run.receive` sets."""
    is_supplied: bool = False
    """An operator gave it, so it is known to be true, and is not retried."""


@dataclass(frozen=True, slots=True)
class Parked:
    """The instance waits. The action has set its phase."""


Outcome: TypeAlias = Succeeded | Failed | Parked


class EngineFailure(Exception):
    """An `engine.*` error, which ends the instance and which no rule catches."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


Observed: TypeAlias = Arm | ErrorRule | Succeeded | Failed | EngineFailure | None
"""What an offline run is told of a task: a route taken, an outcome, or None as it is entered."""
