"""How a task and a run end."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, TypeAlias

Record: TypeAlias = dict[str, Any]

HALT_STATUS = 299
"""The audit status of a task that halted its rule."""


class Outcome(Enum):
    """What a function may return, besides a status or None."""

    SUCCESS = "success"
    SKIP = "skip"
    HALT = "halt"


@dataclass(slots=True, kw_only=True)
class Result:
    """The message after a run, as plain JSON values."""

    outcome: Literal["ok", "rejected", "error"]
    data: Any
    metadata: Any
    temp_data: Any
    errors: list[Record]
    audit_trail: list[Record]
    trace: list[Record] | None
    """None unless it was asked for."""
    causes: list[Record]
    """The errors of the first task that rejected, or of the task or limit that stopped the run."""

    def as_dict(self) -> Record:
        reply = {
            "outcome": self.outcome,
            "data": self.data,
            "metadata": self.metadata,
            "temp_data": self.temp_data,
            "errors": self.errors,
            "audit_trail": self.audit_trail,
        }
        return reply if self.trace is None else {**reply, "trace": self.trace}
