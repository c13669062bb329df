"""What the client returns. Fields are named as in the API, and numbers are `int` or `Decimal`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

SETTLED_STATUSES = ("completed", "raised", "failed", "cancelled")
STATUSES = ("running", "pausing", "paused", "cancelling", "failing", *SETTLED_STATUSES)
LEVELS = ("debug", "info", "warn", "error")


@dataclass(frozen=True, kw_only=True)
class Record:
    raw: dict[str, Any] = field(repr=False, compare=False)
    """The API's JSON object, with any fields that a newer server adds."""


@dataclass(frozen=True, kw_only=True)
class AppliedDefinition(Record):
    name: str
    version: int
    saved: bool
    """False when a stored version with the same content was used again."""


@dataclass(frozen=True, kw_only=True)
class DefinitionSummary(Record):
    name: str
    version: int
    created_at: datetime
    raises: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StoredDefinition(Record):
    name: str
    version: int
    created_at: datetime
    definition: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class StartedInstance(Record):
    id: str
    process: str
    version: int
    status: str


@dataclass(frozen=True, kw_only=True)
class InstanceSummary(Record):
    id: str
    process: str
    version: int
    status: str
    created_at: datetime
    updated_at: datetime
    task: str
    retry_count: int
    wait_state: str | None = None
    error: str | None = None
    error_code: str | None = None
    parent_id: str | None = None

    @property
    def settled(self) -> bool:
        return self.status in SETTLED_STATUSES


@dataclass(frozen=True, kw_only=True)
class Instance(InstanceSummary):
    context: dict[str, Any]

    @property
    def input(self) -> Any:
        return self.context.get("input")

    @property
    def outputs(self) -> dict[str, Any]:
        """Each task's latest output, by task id."""
        return self.context.get("outputs") or {}

    @property
    def output(self) -> Any:
        """The process output, or None until it has completed."""
        return self.context.get("output")


@dataclass(frozen=True, kw_only=True)
class LogEntry(Record):
    time: datetime
    instance: str
    depth: int
    level: str
    event: str
    task: str | None = None
    message: str | None = None
    code: str | None = None
    data: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
