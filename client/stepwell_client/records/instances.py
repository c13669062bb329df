"""Instances, their logs, what they wait for, and the replies to commands on them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stepwell_client.records.base import Record

SETTLED_STATUSES = ("completed", "raised", "failed", "cancelled")
STATUSES = ("running", "pausing", "paused", "cancelling", "failing", "undoing", *SETTLED_STATUSES)
LEVELS = ("debug", "info", "warn", "error")


@dataclass(frozen=True, kw_only=True)
class StartedInstance(Record):
    id: str
    process: str
    version: int
    status: str
    replayed: bool = False
    """True when the idempotency key had started this instance already."""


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
    priority: str = "normal"
    wait_state: str | None = None
    error: str | None = None
    error_code: str | None = None
    parent_id: str | None = None
    children: dict[str, int] | None = field(default=None, hash=False)
    """`total` and `settled`, while it waits for them."""
    labels: dict[str, str] = field(default_factory=dict, hash=False)
    idempotency_key: str | None = None
    undos: dict[str, int] | None = field(default=None, hash=False)
    """`pending` and `done`, if it has had any of its own."""
    held: bool = False
    """It has failed, and no undo runs until a person acts."""
    apart: bool = False
    """Its parent's `join` went on without it, so commands take its own id."""
    abandoned: bool = False

    @property
    def settled(self) -> bool:
        return self.status in SETTLED_STATUSES


@dataclass(frozen=True, kw_only=True)
class Ending:
    """How an instance is to end, once it has stopped and its undos have run."""

    status: str
    error_code: str | None = None
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Instance(InstanceSummary):
    context: dict[str, Any]
    dropped_log_entries: int = 0
    """From the middle of a long log."""
    trace_id: str | None = None
    held_because: str | None = None
    assignee: list[str] | None = None
    exclude: list[str] | None = None
    ending: Ending | None = None

    @property
    def input(self) -> Any:
        return self.context.get("input")

    @property
    def outputs(self) -> dict[str, Any]:
        """Each task's latest output, by task id."""
        return self.context.get("outputs") or {}

    @property
    def vars(self) -> dict[str, Any]:
        """The variables, by name. Empty if the definition declares none."""
        return self.context.get("vars") or {}

    @property
    def output(self) -> Any:
        """The process output, or None until it has completed."""
        return self.context.get("output")


@dataclass(frozen=True, kw_only=True)
class Cancellation(Record):
    outcome: str
    """`applied` if the whole tree has stopped, `accepted` while an action or an undo is left."""
    status: str
    """The root's: `cancelled`, `cancelling` or `undoing`; `failed` if the stop is held."""
    instances: int
    """How many this call changed."""


@dataclass(frozen=True, kw_only=True)
class Abandonment(Record):
    status: str
    """`undoing`, or `failed` if nothing was to be undone."""


@dataclass(frozen=True, kw_only=True)
class Retried(Record):
    newer_version: int | None = None
    """The process's highest version, if the retry named none and runs on a lower one."""
    note: str | None = None
    """Says so in words, of the children's processes too."""


@dataclass(frozen=True, kw_only=True)
class UpgradeProblem:
    instance: str
    task: str
    message: str
    code: str | None = None
    """`in_flight` passes by itself, and `ended` says that there is nothing to move."""


@dataclass(frozen=True, kw_only=True)
class Upgrade(Record):
    upgraded: bool
    """After a dry run, whether it could have moved."""
    problems: tuple[UpgradeProblem, ...]
    version: int
    instances: int
    """How many moved, or would. 0 if the tree was on that version already."""


@dataclass(frozen=True, kw_only=True)
class VersionCount:
    version: int
    instances: int
    roots: int


@dataclass(frozen=True, kw_only=True)
class LiveVersions:
    versions: tuple[VersionCount, ...]
    complete: bool
    """False if there may be more than were counted."""


@dataclass(frozen=True, kw_only=True)
class ProblemGroup:
    task: str
    message: str
    roots: int
    example: str
    """The id of one of those roots."""


@dataclass(frozen=True, kw_only=True)
class UpgradePreview(Record):
    """The four counts are of live roots."""

    version: int
    can_move: int
    cannot_move: int
    already_there: int
    not_judged: int
    problems: tuple[ProblemGroup, ...]
    live: LiveVersions


@dataclass(frozen=True, kw_only=True)
class Wait:
    """The instances that wait for one reason, at one task of one process."""

    reason: str
    process: str
    task: str
    count: int
    instance: str
    """The one that has waited longest. `since` and `until` are its own."""
    since: datetime
    detail: str
    until: datetime | None = None
    assignee: list[str] | None = None
    exclude: list[str] | None = None
    event_names: tuple[str, ...] = ()
    event_key: str | None = None
    """For the reason `event`, the key that `instance` waits for, unless it is secret."""
    lock_key: str | None = None
    holder: str | None = None
    """For the reason `lock`, the key unless it is secret, and the id of one holder."""


@dataclass(frozen=True, kw_only=True)
class UnreadSignals:
    instance: str
    task: str
    count: int


@dataclass(frozen=True, kw_only=True)
class RunningUndo:
    """The instances of one process that are busy with one undo."""

    process: str
    task: str
    count: int
    instance: str


@dataclass(frozen=True, kw_only=True)
class Repair:
    """A command that would be accepted now: `retry`, `supply` or `abandon`."""

    command: str
    instance: str
    task: str | None = None
    force: bool = False
    undo: bool = True


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """What can be done about a failed or failing instance."""

    held: bool
    detail: str
    repairs: tuple[Repair, ...]


@dataclass(frozen=True, kw_only=True)
class Explanation(Record):
    status: str
    waits: tuple[Wait, ...]
    unread_signals: tuple[UnreadSignals, ...]
    undos: tuple[RunningUndo, ...] = ()
    failure: Diagnosis | None = None
    side_tasks: tuple[Wait, ...] = ()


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
