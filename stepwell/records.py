"""What the client returns. Fields are named as in the API, and numbers are `int` or `Decimal`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

SETTLED_STATUSES = ("completed", "raised", "failed", "cancelled")
STATUSES = ("running", "pausing", "paused", "cancelling", "failing", "undoing", *SETTLED_STATUSES)
LEVELS = ("debug", "info", "warn", "error")


@dataclass(frozen=True, kw_only=True)
class Record:
    raw: dict[str, Any] = field(repr=False, compare=False)
    """The API's JSON object, with any fields that a newer server adds."""


@dataclass(frozen=True, kw_only=True)
class AppliedVersion(Record):
    name: str
    version: int
    saved: bool
    """False when a stored version with the same content was used again."""


class AppliedDefinition(AppliedVersion):
    """The version that holds a definition."""


class AppliedRuleset(AppliedVersion):
    """The version that holds a ruleset. Only the latest version is ever used again."""


@dataclass(frozen=True, kw_only=True)
class StoredVersion(Record):
    name: str
    version: int
    created_at: datetime
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class DefinitionSummary(StoredVersion):
    raises: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StoredDefinition(StoredVersion):
    definition: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Channel(Record):
    channel: str
    version: int
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class StaleRef:
    """A child that its parent runs at a lower version than the channel has."""

    task_id: str
    child_name: str
    baked_version: int
    channel_version: int


@dataclass(frozen=True, kw_only=True)
class ChannelMember(Record):
    name: str
    version: int
    stale_refs: tuple[StaleRef, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PromotedProcess:
    name: str
    version: int


@dataclass(frozen=True, kw_only=True)
class Promotion(Record):
    promoted: tuple[PromotedProcess, ...]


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


@dataclass(frozen=True, kw_only=True)
class ExternalTask(Record):
    """An external task that an instance is waiting at."""

    token: str
    process: str
    version: int
    task: str
    input: Any
    """The API's `external_input`."""
    waiting_since: datetime
    result_schema: Any = None
    raises: dict[str, Any] = field(default_factory=dict)
    """The codes that a `TaskError` may have, each with the schema of its data or None."""
    deadline: datetime | None = None
    assignee: list[str] | None = None
    exclude: list[str] | None = None
    claimed_by: str | None = None
    claim_expires: datetime | None = None

    @property
    def instance_id(self) -> str:
        return self.token.partition(".")[0]


@dataclass(frozen=True, kw_only=True)
class Renewal(Record):
    renewed: list[str]
    lost: list[str]
    """No longer this worker's: stop, and do not release."""
    cancelled: list[str]
    """No longer wanted: stop and release, or resolve if the work is done already."""
    renew_before_ms: int


@dataclass(frozen=True, kw_only=True)
class SignalReceipt(Record):
    delivered: bool
    buffered: bool
    replayed: bool = False
    """Whether an earlier signal had the key, so that this is its reply."""


@dataclass(frozen=True, kw_only=True)
class EventReceipt(Record):
    delivered: bool
    buffered: bool
    instance_id: str | None = None
    """The instance whose wait it answered."""
    replayed: bool = False
    """Whether an earlier event had the name and id, so that this is its reply."""


@dataclass(frozen=True, kw_only=True)
class UnreadEvent(Record):
    name: str
    key: str
    created_at: datetime
    expires_at: datetime
    id: str | None = None


class RulesetSummary(StoredVersion):
    """A version of a ruleset, without its rules."""


@dataclass(frozen=True, kw_only=True)
class StoredRuleset(RulesetSummary):
    rules: list[dict[str, Any]]
    error_context_path: str | None = None
    error_context_limit: int | None = None


@dataclass(frozen=True, kw_only=True)
class Evaluation(Record):
    """The message after a run of a ruleset."""

    name: str
    version: int
    outcome: str
    """`ok`, `rejected` or `error`."""
    data: Any
    metadata: Any
    temp_data: Any
    """These three are objects, unless a rule replaced one whole."""
    errors: list[dict[str, Any]]
    audit_trail: list[dict[str, Any]]
    trace: list[dict[str, Any]] | None = None


@dataclass(frozen=True, kw_only=True)
class Schedule(Record):
    name: str
    process: str
    overlap: str
    paused: bool
    cron: str | None = None
    every: str | None = None
    tz: str | None = None
    channel: str | None = None
    input: Any = None
    """With its secrets masked."""
    labels: dict[str, str] = field(default_factory=dict)
    next_at: datetime | None = None
    last_at: datetime | None = None
    last_instance: str | None = None
    last_error: str | None = None
    skipped: int = 0
    last_skipped_at: datetime | None = None
    catch_up: int | None = None
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class Webhook(Record):
    name: str
    verify: dict[str, Any] = field(hash=False)
    """With its secret masked."""
    updated_at: datetime
    when: str | bool | None = None
    event: dict[str, Any] | None = field(default=None, hash=False)
    start: dict[str, Any] | None = field(default=None, hash=False)
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class WebhookDelivery(Record):
    time: datetime
    outcome: str
    count: int
    """Above 1 only for `unverified` requests, which are counted by reason."""
    reason: str | None = None
    event: str | None = None
    key: str | None = None
    instance_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class _TokenFields(Record):
    id: str
    perms: tuple[str, ...]
    label: str | None = None
    subject: str | None = None
    groups: tuple[str, ...] = ()
    processes: tuple[str, ...] | None = None
    """None is all of them."""
    expires_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class NewToken(_TokenFields):
    token: str = field(repr=False)
    """The secret, which the server never shows again."""


@dataclass(frozen=True, kw_only=True)
class Token(_TokenFields):
    created_at: datetime
    last_used_at: datetime | None = None
    revoked_at: datetime | None = None
