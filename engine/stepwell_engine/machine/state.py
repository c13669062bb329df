"""The state that the machine reads, and the decisions that it returns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, Protocol, Self, TypeAlias, get_args

from msgspec import Struct

from stepwell_engine.machine import links, slots
from stepwell_engine.machine.http import Request
from stepwell_engine.machine.lock_state import Lock
from stepwell_engine.machine.log import BODY_BYTES, Entry, entry
from stepwell_engine.machine.outcomes import Observed
from stepwell_engine.machine.pacing import Cooldown, TurnRequest
from stepwell_engine.machine.people import Audience
from stepwell_engine.machine.rule_runs import RuleRun
from stepwell_engine.machine.side_state import OnEnd, SideRun
from stepwell_engine.machine.traces import Trace
from stepwell_engine.machine.undo_state import Ending, Hold, Join, Risk, Undo, Undos
from stepwell_engine.machine.wait_state import EventWait as EventWait
from stepwell_engine.machine.wait_state import Wait as Wait
from stepwell_schema.definition import ChildRef, Definition, Priority, Task
from stepwell_schema.values import Json

Status: TypeAlias = Literal[
    "running",
    "pausing",
    "paused",
    "cancelling",
    "failing",
    "undoing",
    "completed",
    "raised",
    "failed",
    "cancelled",
]
STATUSES: tuple[Status, ...] = get_args(Status)
SETTLED: frozenset[Status] = frozenset({"completed", "raised", "failed", "cancelled"})
UNSETTLED = tuple(status for status in STATUSES if status not in SETTLED)
ACTIVE: tuple[Status, ...] = ("running", "undoing")
"""The statuses in which new actions begin, and external tasks are offered."""

Phase: TypeAlias = Literal[
    "ready",  # its action may begin
    "backoff",  # its action begins again at `due_at`
    "rate_limit",  # its fetch asks again at `due_at`, or when it is called, whether it may be sent
    "delay",
    "waiting",  # for children
    "collecting",  # its children have all settled
    "external",
    "answered",  # its external task has an outcome
    "window",  # for a sibling to settle
    "lock",  # for a place among the holders of its definition's lock
]


class Instance(Struct, kw_only=True, gc=False):
    """The state of an instance, without its JSON values, which are stored apart in slots.

    Each field but `wait` is a column of the same name, which the store reads and writes by itself.
    """

    id: str
    process: str
    version: int
    created_at: datetime
    root_id: str
    root_process: str | None = None
    """The process of its root, if that is not its own."""
    parent_id: str | None = None
    depth: int = 0
    parent_step: int | None = None
    position: int | None = None
    """The parent's step that spawned it, and its place among the children of that step."""
    scheduled_at: datetime | None = None
    """The occurrence for which a schedule started its tree."""
    priority: Priority = "normal"
    lock: Lock | None = None
    trace: Trace | None = None

    status: Status = "running"
    task: str
    phase: Phase = "ready"
    pool: str
    calls: bool = False
    """Whether a claim on its task means that an action is in flight."""
    entries: int = 0
    """Rises with each entry into a task after the first. Retries and resends leave it alone."""
    spins: int = 0
    """The tasks that it has run since it last waited or called."""
    retry_count: int = 0
    retries: tuple[int, ...] | None = None
    """The retries that each `on_error` rule has spent. None counts `retry_count` against all."""
    repeatable: bool = False
    """Whether it failed at a point from which a retry repeats nothing that may have had effect."""
    keeps_only_once: bool = False
    """The current attempt began as `only_once`, in a version from which it has been moved."""
    lacks_config_since: datetime | None = None
    """When a worker first left the current step to others, for want of a config variable."""
    error_code: str | None = None
    error: str | None = None
    spawn_step: int | None = None
    """The step at which the current task spawned its children."""
    children: int = 0
    unsettled_children: int = 0
    concurrency: int | None = None
    """The most of those children that may be under way at once."""
    lacks_room: bool = False
    """The current step has tried to spawn more children than its tree has room for."""
    rate_key: str | None = None
    ticket: datetime | None = None
    """The digest of the rate limit's key that it waits for, and its place in that queue."""
    call_queue: str | None = None
    """The queue in which its step is, or just was, held back for want of room in a worker."""
    closed: bool = False
    """Its process may never go on: it was cancelled, abandoned or undone, or is being deleted."""

    undos: Undos | None = None
    ending: Ending | None = None
    """Set while it is undoing, or is the top of a stop. A failure that holds either keeps it."""
    hold: Hold | None = None
    joining: Join | None = None
    risk: Risk | None = None
    """Set while it waits for an answer or for children, if a stop must learn what came of that."""
    resumes: Literal["supplied", "afresh", "again"] | None = None
    """What a repair has left for its next step. `again` repeats a call before a stop goes on."""
    times_out_at: datetime | None = None
    """When its definition's timeout passes."""
    acted: bool = False
    """Whether work at or below it is `only_once` with no undo, or committed."""
    apart: bool = False
    """Its parent has gone on without it. It is repaired by its own id, and ends like a root."""
    abandoned: bool = False
    side: SideRun | None = None
    on_end: OnEnd | None = None
    owes_below: bool = False
    """Whether a descendant has settled whose `on_end` had to wait for its undos."""

    step: int = 0
    """Rises with each step. A message names it, so one that is repeated or stale does nothing."""
    revision: int = 0
    """Rises with every saved change, so that a decision from a stale read is refused."""
    due_at: datetime | None = None
    """When the instance next needs a worker's step. None while it waits for something else."""
    claim: str | None = None
    """The id of a worker's claim on the current step."""
    expiries: int = 0
    """How many leases on the current step have expired in a row."""

    waits: int = 0
    """How many times it has waited at an external task."""
    wait: Wait | None = None
    audience: Audience | None = None
    """Who may answer the current task. It outlives the wait, for a supply after a failure."""
    signals: Mapping[str, int] | None = None
    """How many signals are buffered, for each task that has any."""

    @property
    def in_flight(self) -> bool:
        return self.calls and self.claim is not None

    @property
    def is_top(self) -> bool:
        """Whether its ending concerns no parent."""
        return self.parent_id is None or self.apart or self.side is not None

    @property
    def owner_id(self) -> str:
        """The id under which users know it, and whose log it writes to."""
        return self.parent_id if self.side and self.parent_id else self.id

    @property
    def has_undos(self) -> bool:
        """Whether it or a descendant has pending undos."""
        return self.undos is not None and self.undos.newest is not None

    @property
    def is_undoing(self) -> bool:
        """Whether its undoing has begun and not finished. It may be paused, or have failed."""
        return self.ending is not None and self.ending.stopped_at is not None

    @property
    def undoes_children(self) -> bool:
        """Whether the undos that it is busy with are its children's."""
        newest = self.undos.newest if self.undos else None
        return self.is_undoing and newest is not None and newest.spawn_step is not None

    @property
    def is_in_doubt(self) -> bool:
        """Whether the action of its own current task may or may not have taken effect."""
        is_own = self.spawn_step is None and not self.is_undoing
        return is_own and self.hold is not None and self.hold.reason != "asked"

    def park(self, phase: Phase, *, until: datetime | None = None) -> None:
        self.phase, self.due_at = phase, until
        self.rate_key = self.ticket = self.call_queue = None

    def has_signal(self, task: str) -> bool:
        return task in (self.signals or ())

    def count_signals(self, task: str, change: int) -> None:
        counts = {**(self.signals or {})}
        counts[task] = counts.get(task, 0) + change
        self.signals = {name: count for name, count in counts.items() if count} or None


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
class NeedUndos:
    """Asks for this entry of the instance's stack of undos, and the one below it."""

    number: int


Need: TypeAlias = NeedValues | NeedProcesses | NeedChildren | NeedSignal | NeedUndos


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
    """Loaded whole only for the first child with its status. Under a join the others are cut."""
    output: str | None
    """JSON text. None if it was not asked for, or the outputs together are too large."""
    marks: str | None = None
    """The JSON text of its slot `MARKS`, if it has one and its output was asked for."""


@dataclass(slots=True, kw_only=True)
class Facts:
    """Everything outside the instance that a step may read. The driver adds to it on a `Need`."""

    now: datetime
    """An upper bound on the database's time, so that timers never fire early."""
    claimed_at: datetime | None = None
    """When the step was claimed, if before `now`. It is the same before and after a call."""
    doubt: timedelta = timedelta()
    """The most by which `now` may be ahead of the database's clock."""
    should_yield: Callable[[], bool] = lambda: False
    """Whether the step has run for long enough that it should be saved, and let others run."""
    environ: Mapping[str, str]
    jitter: float
    """A random number from 0 to 1."""
    log_body_bytes: int = BODY_BYTES
    new_link_key: Callable[[], str] = links.new_key
    values: dict[str, str | None]
    """JSON text for every slot that is stored; None for one that is not loaded yet."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The bytes in each slot that may not be loaded."""
    ruleset_pins: Mapping[str, int] = field(default_factory=dict)
    processes: dict[ChildRef, Process | None] = field(default_factory=dict)
    children: Sequence[ChildResult] | None = None
    """The results of the current task's children, in order."""
    signals: dict[str, Signal | None] = field(default_factory=dict)
    """The oldest buffered signal of each task that was asked about."""
    undos: dict[int, Undo] = field(default_factory=dict)
    """Entries of the stack of undos, by number."""
    observe: Callable[[Task, Observed], None] | None = None
    """Called with all that happens to each task. After a `Need` it is all told again."""

    def has_passed(self, instant: datetime) -> bool:
        return instant <= self.now - self.doubt


# What the machine decides.


@dataclass(frozen=True, slots=True)
class Call:
    """A request to send or a ruleset to run. The driver then advances again with the outcome."""

    request: Request | RuleRun
    entry: Entry
    """The log entry that records the call. It is dropped if nothing is sent."""
    turn_request: TurnRequest | None = None
    """Set if the call is rate-limited, and must get a turn from its key's queue first."""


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
    vars: str | None = None
    """JSON text for the slot `VARS`, unless it has no variables."""
    labels: Mapping[str, str] | None = None
    scheduled_at: datetime | None = None
    on_end: OnEnd | None = None
    priority: Priority = "normal"
    lock: Lock | None = None
    trace: Trace | None = None

    @property
    def values(self) -> dict[str, str]:
        texts = {slots.INPUT: self.input, slots.MARKS: self.marks, slots.VARS: self.vars}
        return {slot: text for slot, text in texts.items() if text}


class NewSideRun(Struct, frozen=True):
    instance: Instance
    copies: tuple[str, ...]
    """The slots that it takes from its owner."""
    values: dict[str, str]


class Change(Protocol):
    """A change of one instance while it is being decided, by a command or by a step."""

    instance: Instance
    new_undos: dict[int, Undo]
    drops_children_from: int | None

    @property
    def now(self) -> datetime: ...

    def note(
        self,
        event: str,
        *,
        message: str | None = None,
        code: str | None = None,
        meta: dict[str, Json] | None = None,
    ) -> None: ...


@dataclass(slots=True)
class Transition:
    """A change of one instance, to be stored whole or not at all."""

    now: datetime
    before: Instance
    instance: Instance
    values: dict[str, str] = field(default_factory=dict)
    """JSON text for the slots that changed."""
    log: list[Entry] = field(default_factory=list)
    is_step: bool = False
    """Whether a worker's step made it, rather than a command."""
    slots: Collection[str] = ()
    """The slots that a step found, in the order in which they were first written."""
    spawn: Sequence[NewInstance] = ()
    side_run: NewSideRun | None = None
    used_signal: int | None = None
    new_signal: tuple[str, str] | None = None
    """The task and the answer of a signal to buffer."""
    answered_by: tuple[str, str] | None = None
    """The person who has just answered a task, and that task."""
    cooldown: Cooldown | None = None
    """A remote's `Retry-After`, which applies to its key even if the rest is not saved."""
    new_undos: dict[int, Undo] = field(default_factory=dict)
    """Entries to put on the stack, by number. Those above the instance's newest are deleted."""
    drops_children_from: int | None = None
    """Drop the pending undos of the children that were spawned at this step or later."""
    undoes_children: bool = False
    """The children of its current task are to be opened again, to run their undos."""
    found_rules_interrupted: bool = False
    """The step began at an `only_once` ruleset's run that was cut short. Its span needs this."""

    @property
    def settles_a_child(self) -> bool:
        return not self.instance.is_top and self.instance.status in SETTLED

    @property
    def concerns_relatives(self) -> bool:
        """Whether saving it takes more than the writer's one statement."""
        drops = self.drops_children_from is not None
        return bool(self.spawn) or self.settles_a_child or self.undoes_children or drops

    @classmethod
    def begin(cls, instance: Instance, now: datetime) -> Self:
        """Return a transition that changes nothing yet."""
        return cls(now, instance, copy(instance))

    def note(
        self,
        event: str,
        *,
        message: str | None = None,
        code: str | None = None,
        meta: dict[str, Json] | None = None,
    ) -> None:
        """Add a log entry, which must hold no secret."""
        task = self.instance.task
        self.log.append(entry(event, task=task, message=message, code=code, meta=meta))
