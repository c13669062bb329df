"""A process definition, compiled: templates are ready to evaluate and schemas to conform."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta, tzinfo
from typing import Literal, TypeAlias

from stepwell_schema.config import Config
from stepwell_schema.definition.reads import bare_reads_of, reads_of
from stepwell_schema.expressions import Template
from stepwell_schema.expressions.compiler import Read
from stepwell_schema.problems import Path
from stepwell_schema.schemas import Schema
from stepwell_schema.time import Duration, Instant
from stepwell_schema.values import Json, Number
from stepwell_schema.work import Allowance

DEFAULT_POOL = "default"

ResponseFormat: TypeAlias = Literal["json", "text", "xml"]
RESPONSE_FORMATS: tuple[ResponseFormat, ...] = ("json", "text", "xml")
MAX_VARS_MIB = 16
"""The limit on all of an instance's variables together, as JSON."""

Join: TypeAlias = Literal["all", "fail_fast", "settled", "first"]
Priority: TypeAlias = Literal["high", "normal", "low"]
PRIORITIES: tuple[Priority, ...] = ("high", "normal", "low")
"""The most urgent first."""
Side: TypeAlias = Literal["undo", "notify", "on_end"]


@dataclass(frozen=True, slots=True)
class Timer:
    """A delay, or a task's timeout."""

    kind: Literal["for", "until"]
    value: Duration | Instant | int | Template
    """A number, written or computed, is milliseconds: Unix ones for `until`."""
    zone: tzinfo | Template


@dataclass(frozen=True, slots=True)
class Auth:
    kind: Literal["bearer", "basic", "oauth2"]
    values: Mapping[str, Template]
    """By key, such as `password`. A bearer token is under `bearer`."""


@dataclass(frozen=True, slots=True)
class Fetch:
    url: Template
    method: Template | None
    headers: Template | None
    query: Template | None
    body: Template | None
    form: Template | None
    accepted_status: Template | None
    response_format: ResponseFormat
    result_schema: Schema | None
    responses: Mapping[str, Schema | None]
    """By single status pattern, `404` or `4xx`. None says that the status has no body."""
    auth: Auth | None
    tls: Mapping[str, Template]
    """Those of `ca`, `cert` and `key` that are given."""

    @property
    def has_credentials(self) -> bool:
        return self.auth is not None or "key" in self.tls

    @property
    def uses_oauth2(self) -> bool:
        return self.auth is not None and self.auth.kind == "oauth2"

    @property
    def secret_templates(self) -> dict[str, Template]:
        """The templates of `auth` and `tls` that give a secret, by key."""
        given = {**self.tls, **(self.auth.values if self.auth else {})}
        secret = ["bearer", "password", "client_secret", "key"]
        # Some services take an API key as the user, with no password.
        if "password" in given and given["password"].source == "":
            secret.append("user")
        return {key: given[key] for key in secret if key in given}

    @property
    def default_patterns(self) -> list[str]:
        """The statuses that succeed when `accepted_status` names none."""
        return [pattern for pattern in self.responses if pattern.startswith("2")] or ["2xx"]

    @property
    def accepted_patterns(self) -> list[str] | None:
        """The statuses that succeed, or None if they are computed."""
        if self.accepted_status and not self.accepted_status.is_constant:
            return None
        written = self.accepted_status.source if self.accepted_status else []
        return [*map(str, written if isinstance(written, list) else [])] or self.default_patterns

    @property
    def declares_result(self) -> bool:
        """Whether some status that succeeds has its body declared."""
        accepted = self.accepted_patterns or ["2xx"]
        return self.result_schema is not None or any(
            key == pattern or (key[0] == pattern[:1] and "x" in key + pattern)
            for key in self.responses
            for pattern in accepted
        )


@dataclass(frozen=True, slots=True)
class Delay:
    timer: Timer


@dataclass(frozen=True, slots=True)
class ChildRef:
    name: str
    version: int
    """0 leaves the choice to the engine."""


@dataclass(frozen=True, slots=True)
class Child:
    process: ChildRef
    input: Template | None
    result_schema: Schema | None
    priority: Priority | None = None


@dataclass(frozen=True, slots=True)
class ChildMap:
    children: Mapping[str, Child]
    """In code-point order of the keys, with the action's defaults filled in."""
    concurrency: Number | Template | None
    join: Join = "all"


@dataclass(frozen=True, slots=True)
class ChildList:
    process: ChildRef
    over: Template
    result_schema: Schema | None
    concurrency: Number | Template | None
    join: Join = "all"
    priority: Priority | None = None


@dataclass(frozen=True, slots=True)
class AwaitedEvent:
    names: tuple[str, ...]
    key: Template


@dataclass(frozen=True, slots=True)
class External:
    input: Template | None
    result_schema: Schema | None
    raises: Mapping[str, Schema | None] | None
    event: AwaitedEvent | None = None
    """If set, the task is not work for anyone, and waits for this."""
    assignee: Template | None = None
    exclude: Template | None = None

    @property
    def people(self) -> tuple[Template, ...]:
        """The templates that say who may answer."""
        return tuple(filter(None, (self.assignee, self.exclude)))


RULESET_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")
MESSAGE_KEYS = ("payload", "data", "metadata", "channel", "bucket")


@dataclass(frozen=True, slots=True)
class RulesetRef:
    name: str
    version: int
    """0 is the one that was pinned at registration."""


@dataclass(frozen=True, slots=True)
class Rules:
    ruleset: RulesetRef
    input: Template
    result_schema: Schema | None


Action: TypeAlias = Fetch | Delay | Child | ChildMap | ChildList | External | Rules


def event_of(action: Action | None) -> AwaitedEvent | None:
    return action.event if isinstance(action, External) else None


def join_of(action: Action | None) -> Join | None:
    return action.join if isinstance(action, ChildMap | ChildList) else None


@dataclass(frozen=True, slots=True)
class Goto:
    task: str
    """A task's id; `next` is already resolved."""


@dataclass(frozen=True, slots=True)
class End:
    pass


@dataclass(frozen=True, slots=True)
class Stop:
    kind: Literal["raise", "panic"]
    code: str
    message: Template


Route: TypeAlias = Goto | End | Stop


@dataclass(frozen=True, slots=True)
class Arm:
    case: Template | None
    route: Route


@dataclass(frozen=True, slots=True)
class Retry:
    attempts: Number | Template
    delay_ms: Number | Template
    factor: Number | Template
    max_delay_ms: Number | Template | None
    """None means five minutes, or `delay_ms` if that is longer."""


@dataclass(frozen=True, slots=True)
class ErrorRule:
    patterns: tuple[str, ...]
    """Empty on a catch-all."""
    retry: Retry | None
    """None when the rule can never retry."""
    route: Route | None
    not_reached: bool

    def matches(self, code: str) -> bool:
        return not self.patterns or any(code_matches(pattern, code) for pattern in self.patterns)


@dataclass(frozen=True, slots=True)
class RateLimit:
    key: Template
    spacing: timedelta


@dataclass(frozen=True, slots=True)
class LockRule:
    key: Template
    limit: int


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    index: int
    action: Action | None
    timeout: Timer | None
    only_once: bool
    on_error: tuple[ErrorRule, ...]
    output: Template | None
    """What it exports: its `output`, or the `$: self.result` that a schema or a join implies."""
    switch: tuple[Arm, ...]
    pool: str = DEFAULT_POOL
    rate_limit: RateLimit | None = None
    assignments: Template | None = None
    """Its `set`: an object with a key for each variable that it changes."""
    undo: "Task | None" = None
    notify: "Task | None" = None
    commit: bool = False
    side: Side | None = None
    """The key that a side task is written under. Its `index` is its owner's, and it has no
    output and no routes. `on_end` has no owner, and the index -1."""
    when: Template | None = None
    """Of `on_end`: whether it is to run."""
    every: Duration | None = None
    times: int | None = 1
    """This and `every` say how often a `notify` runs. None is until the wait ends."""
    reads: frozenset[Read] = field(init=False)
    """What its action, timeout, rate limit, retries and `when` read."""
    later_reads: frozenset[Read] = field(init=False)
    """What its output, set, switch and undo read, once the action has succeeded."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "reads", reads_of(self._action_parts()))
        later = [self.output, self.assignments, self.undo]
        for arm in self.switch:
            later += [arm.case, arm.route.message if isinstance(arm.route, Stop) else None]
        later_reads = frozenset[Read]().union(*(one.reads for one in later if one))
        object.__setattr__(self, "later_reads", later_reads)

    def _action_parts(self) -> list[object]:
        retries = [rule.retry for rule in self.on_error]
        return [self.action, self.timeout, self.rate_limit, retries, self.when]

    @property
    def bare_reads(self) -> frozenset[Read]:
        """Those of `reads` for which some place gives no default with `??`."""
        return bare_reads_of(self._action_parts())

    @property
    def path(self) -> Path:
        """Where it is written in the document."""
        if self.side == "on_end":
            return ("on_end",)
        return ("tasks", self.index, self.side) if self.side else ("tasks", self.index)

    @property
    def owner_id(self) -> str:
        """The id of the task that a side task belongs to. For any other task, its own."""
        return self.id.removesuffix(f".{self.side}") if self.side else self.id

    @property
    def side_tasks(self) -> tuple["Task", ...]:
        return tuple(filter(None, (self.notify, self.undo)))

    @property
    def runs_beside(self) -> bool:
        """Whether it is a side task that leaves its instance's status and task as they are."""
        return self.side in ("notify", "on_end")

    @property
    def reads_link(self) -> bool:
        return not self.reads.isdisjoint([("wait", "url"), ("wait", None)])

    @property
    def assigned(self) -> tuple[str, ...]:
        """The names of the variables that it sets."""
        written = self.assignments.source if self.assignments else None
        return tuple(written) if isinstance(written, dict) else ()

    @property
    def calls(self) -> bool:
        """Whether its action happens outside the transition, and so may be cut short."""
        return isinstance(self.action, (Fetch, Rules))

    def stops(self) -> Iterator[tuple[Path, Stop]]:
        """Each `raise` and `panic`, with its path from the task."""
        for index, rule in enumerate(self.on_error):
            if isinstance(rule.route, Stop):
                yield ("on_error", index, rule.route.kind), rule.route
        for index, arm in enumerate(self.switch):
            if isinstance(arm.route, Stop):
                yield ("switch", index, arm.route.kind), arm.route


@dataclass(frozen=True, slots=True)
class Variables:
    schema: Schema
    defaults: dict[str, Json]
    """As written, for those that have one."""
    initial: dict[str, Json]
    """Every variable's first value: its default, conformed, or null."""

    def conform(self, given: Mapping[str, Json], allowance: Allowance) -> dict[str, Json]:
        """Conform new values for some variables, or raise `Mismatch`.

        A variable with no default starts as null, so it may be set to null again.
        """
        values = {k: v for k, v in given.items() if v is not None or k in self.defaults}
        conformed = self.schema.conform(self.defaults | values, allowance)
        assert isinstance(conformed, dict)
        return {name: conformed.get(name) for name in given}


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Definition:
    name: str
    tasks: Mapping[str, Task]
    """By id, in the order written."""
    input_schema: Schema | None
    config: Config | None
    output: Template | None
    document: Json
    """As it was submitted."""
    variables: Variables | None
    labels: Mapping[str, Template]
    timeout: Duration | None = field(default=None, kw_only=True)
    """From the start of an instance."""
    holds_failures: bool = field(default=False, kw_only=True)
    on_end: Task | None = field(default=None, kw_only=True)
    priority: Priority | None = field(default=None, kw_only=True)
    lock: LockRule | None = field(default=None, kw_only=True)
    all_tasks: Mapping[str, Task] = field(init=False)
    """The tasks by id, each followed by its side tasks, and then `on_end`."""

    def __post_init__(self) -> None:
        found = {one.id: one for task in self.tasks.values() for one in (task, *task.side_tasks)}
        if self.on_end:
            found.setdefault(self.on_end.id, self.on_end)
        object.__setattr__(self, "all_tasks", found)

    @property
    def first_task(self) -> Task:
        return next(iter(self.tasks.values()))


def code_matches(pattern: str, code: str) -> bool:
    """Whether the pattern, in which `%` is any run of characters, matches the whole code."""
    if "%" not in pattern:
        return pattern == code
    head, *middle, tail = pattern.split("%")
    if not code.startswith(head):
        return False
    position = len(head)
    for part in middle:
        position = code.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return code[position:].endswith(tail)


STATUS_PATTERN = re.compile(r"[0-9]{3}|[1-5]xx")


def status_patterns(status: int) -> tuple[str, str]:
    """The two patterns that match an HTTP status, the exact one first."""
    return str(status), f"{status // 100}xx"
