"""What the machine is given, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from stepwell_engine.machine import slots
from stepwell_engine.machine.http import NoResponse, Request, Response
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.pacing import Deferred, Hold, Pace
from stepwell_engine.machine.rule_runs import RuleRun, RulesNotRun, RulesRan
from stepwell_schema.definition import Arm, ChildRef, Definition, ErrorRule, Task

Status: TypeAlias = Literal[
    "running",
    "pausing",
    "paused",
    "cancelling",
    "failing",
    "completed",
    "raised",
    "failed",
    "cancelled",
]
STATUSES: tuple[Status, ...] = get_args(Status)
SETTLED: frozenset[Status] = frozenset({"completed", "raised", "failed", "cancelled"})
UNSETTLED = tuple(status for status in STATUSES if status not in SETTLED)
STOPPING: frozenset[Status] = frozenset({"pausing", "cancelling"})

Phase: TypeAlias = Literal[
    "ready",  # its action may begin
    "backoff",  # its action begins again at `due_at`
    "rate_limit",  # its fetch asks again at `due_at` whether it may be sent
    "delay",
    "waiting",  # for children
    "collecting",  # its children have all settled
    "external",
    "answered",  # its external task has an outcome
    "window",  # for a sibling to settle
]


class Instance(Struct, kw_only=True):
    """Where an instance stands. Its JSON values are apart, in slots."""

    id: str
    process: str
    version: int
    created_at: datetime
    root_id: str
    parent_id: str | None = None
    depth: int = 0

    status: Status = "running"
    task: str
    phase: Phase = "ready"
    pool: str
    calls: bool = False
    """Whether a claim on its task means that an action is in flight."""
    retry_count: int = 0
    retries: tuple[int, ...] | None = None
    """The retries that each `on_error` rule has spent. None counts `retry_count` against all."""
    repeatable: bool = False
    """Whether it failed at a point from which a retry repeats nothing that may have had effect."""
    lacks_config_since: datetime | None = None
    """When a worker first left the current step to others, for want of a config variable."""
    error_code: str | None = None
    error: str | None = None
    spawn_step: int | None = None
    """The step at which the current task spawned its children."""
    concurrency: int | None = None
    """The most of those children that may be under way at once."""
    line: str | None = None
    ticket: datetime | None = None
    """The rate limit that it waits for, and its place there."""
    step: int = 0
    due_at: datetime | None = None
    """When a worker is next wanted."""

    arming: int = 0
    """How many times it has parked on an external task."""
    parked_at: datetime | None = None
    deadline: datetime | None = None
    claimed_by: str | None = None
    claim_expires: datetime | None = None
    """An outside worker's claim stays current past this, until it is replaced."""
    reclaimable: bool = False
    """Whether the arming is offered again when that claim expires."""
    expired_claims: int = 0
    """How many claims on the current wait have expired."""
    offer_at: datetime | None = None
    """When the wait may be claimed again. None until the current claim's expiry is logged."""
    signals: int = 0
    """How many are buffered, for all its tasks."""

    def park(self, phase: Phase, *, until: datetime | None = None) -> None:
        self.phase, self.due_at = phase, until
        self.line = self.ticket = None
        if phase != "external":
            self.parked_at = self.deadline = self.claimed_by = self.claim_expires = None
            self.expired_claims, self.offer_at = 0, None


# What just happened.


@dataclass(frozen=True, slots=True)
class Woken:
    lapses: int = 0
    """How many workers in a row claimed this step and never finished it."""


@dataclass(frozen=True, slots=True)
class Withheld:
    """The worker was not sure of its lease, so it sent nothing."""


@dataclass(frozen=True, slots=True)
class Fault:
    """Stepwell itself went wrong on this instance."""

    message: str


Answer: TypeAlias = Response | NoResponse | RulesRan | RulesNotRun
Event: TypeAlias = Woken | Answer | Withheld | Deferred | Fault


# What the machine may ask its driver to look up.


@dataclass(frozen=True, slots=True)
class NeedValues:
    slots: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class NeedProcesses:
    refs: frozenset[ChildRef]


@dataclass(frozen=True, slots=True)
class NeedChildren:
    with_outputs: bool


@dataclass(frozen=True, slots=True)
class NeedSignal:
    task: str


@dataclass(frozen=True, slots=True)
class NeedUnreadSignals:
    pass


Need: TypeAlias = NeedValues | NeedProcesses | NeedChildren | NeedSignal | NeedUnreadSignals


@dataclass(frozen=True, slots=True)
class Signal:
    id: int
    answer: str
    """JSON text."""


@dataclass(frozen=True, slots=True)
class Process:
    version: int
    definition: Definition


@dataclass(frozen=True, slots=True)
class ChildResult:
    id: str
    process: str
    status: Status
    error_code: str | None
    error: str | None
    """Only of the first child that raised."""
    output: str | None
    """JSON text. None if it was not asked for, or the outputs together are too large."""
    marks: str | None = None
    """The JSON text of its slot `MARKS`, if it has one and its output was asked for."""


@dataclass(slots=True, kw_only=True)
class Facts:
    """All that the machine knows of the world. The driver adds to it when asked."""

    now: datetime
    """It errs late, so that no span of time is cut short."""
    doubt: timedelta = timedelta()
    """By how much, at most."""
    should_yield: Callable[[], bool] = lambda: False
    """Whether this step has had its share of the worker."""
    environ: Mapping[str, str]
    jitter: float
    """A random number from 0 to 1."""
    values: dict[str, str | None]
    """JSON text for every slot that is stored; None for one that is not loaded yet."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The bytes in each slot that may not be loaded."""
    ruleset_pins: Mapping[str, int] = field(default_factory=dict)
    processes: dict[ChildRef, Process | None] = field(default_factory=dict)
    children: Sequence[ChildResult] | None = None
    """Of the current task's spawn, in order."""
    signals: dict[str, Signal | None] = field(default_factory=dict)
    """The oldest that is buffered, by task."""
    unread_signals: Mapping[int, str] | None = None
    """The task of every buffered signal, by the signal's id."""
    observe: Callable[[Task, Arm | ErrorRule | None], None] | None = None
    """Told of each arm or rule taken, and with None of each task entered. Again after a `Need`."""

    def has_passed(self, instant: datetime) -> bool:
        return instant <= self.now - self.doubt


# What the machine decides.


@dataclass(frozen=True, slots=True)
class Call:
    """Send or run this, then advance the same state again with what came back."""

    request: Request | RuleRun
    entry: Entry
    """To be logged, unless nothing is sent."""
    pace: Pace | None = None
    """To be asked of its `Line` first."""


@dataclass(frozen=True, slots=True)
class NewInstance:
    process: str
    version: int
    task: str
    pool: str
    calls: bool
    input: str
    """JSON text, conformed."""
    entry: Entry
    marks: str | None = None
    """JSON text for the slot `MARKS`, unless it has no secret."""

    @property
    def values(self) -> dict[str, str]:
        return {slots.INPUT: self.input} | ({slots.MARKS: self.marks} if self.marks else {})


@dataclass(frozen=True, slots=True)
class Transition:
    """To be stored whole, or not at all."""

    now: datetime
    instance: Instance
    values: Mapping[str, str]
    """JSON text for the slots that changed."""
    log: Sequence[Entry]
    spawn: Sequence[NewInstance] = ()
    used_signal: int | None = None
    lapses: int = 0
    """Attempts that were cut short, and that the next step must still answer for."""
    hold: Hold | None = None
    """To be put on its `Line`, even if the rest is not stored."""
