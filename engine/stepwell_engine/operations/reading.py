"""Get and list instances, and list their logs."""

from typing import Annotated, Any, Literal, TypeVar, get_args
from uuid import UUID

from msgspec import UNSET, convert

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.ids import is_id, is_short_id
from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.people import Audience, may_answer
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import (
    EXAMPLE_INPUT,
    Assignee,
    Count,
    Exclude,
    Id,
    Name,
    Object,
    Record,
    Status,
    TaskId,
    Time,
    Version,
    about,
)
from stepwell_engine.store import reach, reading
from stepwell_engine.store.reading import InstanceFilter as InstanceFilter
from stepwell_engine.store.reading import LogFilter as LogFilter
from stepwell_schema.definition import Priority
from stepwell_schema.time import time_text
from stepwell_schema.values import MAX_NAME_LENGTH, Json, dumps, loads

LogLevel = Literal["debug", "info", "warn", "error"]
WaitState = Literal["external", "waiting", "collecting", "window", "lock"]

_WAIT_STATES = frozenset(get_args(WaitState))


class ChildCounts(Record):
    total: Count
    settled: Count


class UndoCounts(Record):
    pending: Annotated[Count, about("One that has failed is pending.")]
    done: Count


class Ending(Record):
    status: Status
    error_code: str | None = None
    error: str | None = None


_Flag = Literal[True] | None


class InstanceSummary(Record, kw_only=True):
    id: Id
    process: Name
    version: Version
    status: Status
    task: Annotated[TaskId, about("The task that it is at, or ended at.")]
    wait_state: Annotated[WaitState | None, about(example="external")] = None
    priority: Annotated[Priority, about(example="normal")]
    retry_count: Annotated[Count, about("The retries spent on that task.")]
    error: Annotated[str | None, about("Why it is `failing`, `failed` or `raised`.")] = None
    error_code: str | None = None
    parent_id: Id | None = None
    labels: Annotated[dict[str, str] | None, about(example={"order": "A-1042"})] = None
    idempotency_key: str | None = None
    children: Annotated[ChildCounts | None, about("While it waits for children.")] = None
    undos: Annotated[UndoCounts | None, about("Its own undos, if it has had any.")] = None
    held: Annotated[_Flag, about("It has failed, and no undo runs until a person acts.")] = None
    apart: Annotated[_Flag, about("Its parent's `join` went on without it.")] = None
    abandoned: Annotated[_Flag, about("It was given up, and cannot go on.")] = None
    created_at: Time
    updated_at: Time


class Context(Record, kw_only=True):
    input: Annotated[Any, about("The input, after conforming.", EXAMPLE_INPUT)]
    vars: Annotated[Object | None, about("The variables, if the definition declares any.")] = None
    outputs: Annotated[Object, about("By task id, in the order that the tasks first completed.")]
    output: Annotated[Any, about("The output of a completed process.")] = UNSET
    error: Annotated[Object, about("What expressions see as `error`, or `{}`.")]


class Instance(InstanceSummary, kw_only=True):
    """The instance as it stands."""

    held_because: Annotated[str | None, about("Why it is `held`.")] = None
    ending: Annotated[Ending | None, about("How it is to end, once stopped and undone.")] = None
    assignee: Assignee = None
    exclude: Exclude = None
    dropped_log_entries: Annotated[Count | None, about("From the middle of a long log.")] = None
    trace_id: Annotated[str | None, about("The trace that it is a part of.")] = None
    context: Context
    replayed: Annotated[_Flag, about("Only in the reply to a start.")] = None


class LogEntry(Record):
    time: Time
    instance: Id
    depth: Annotated[Count, about("How far it is below the instance that was asked for.")]
    level: Annotated[LogLevel, about(example="info")]
    event: Annotated[str, about(example="inst_created")]
    task: str | None = None
    message: str | None = None
    code: str | None = None
    data: Annotated[str | None, about("A payload's JSON or an error's body. It may be cut.")] = None
    meta: Object | None = None


Summary = TypeVar("Summary", bound=InstanceSummary)


def instance_uuid(text: str) -> UUID:
    """Parse an instance's id, or raise `NotFound`."""
    if not is_id(text):
        raise no_instance(text)
    return UUID(text)


def require_in_reach(engine: Engine, instance_id: str, caller: Principal) -> None:
    """Refuse another process's instance just as one that does not exist."""
    with engine.database.connection() as connection:
        if not reach.has_instance(connection, instance_uuid(instance_id), caller.processes):
            raise no_instance(instance_id)


def get_instance(engine: Engine, instance_id: UUID, caller: Principal | None = None) -> Instance:
    """Read an instance. A `caller` who may answer the task that it waits at is told who may."""
    with engine.database.connection() as connection:
        row = reading.read_instance(connection, instance_id)
    if row is None:
        raise no_instance(str(instance_id))
    values = {slot: loads(text) for slot, text in row["payloads"]}
    held_because = row["hold"]["message"] if row["held"] else None
    later = row["ending"]
    ending = Ending(later["status"], later.get("code"), later.get("error")) if later else None
    if secrets := stored_secrets(engine, row, values):
        # These texts may be a descendant's, written by a step that did not know this one's secrets.
        scrub = secrets.scrubber().text
        if row["status"] == "failing":
            row["error"] = scrub(row["error"])
        held_because = held_because and scrub(held_because)
        if ending and ending.error:
            ending.error = scrub(ending.error)
        values = {slot: secrets.shown(slot, v) for slot, v in values.items() if _is_shown(slot)}
    context = _context(row, values)
    found = _summary(Instance, row, held_because=held_because, ending=ending, context=context)
    found.dropped_log_entries, found.trace_id = row["dropped_log_entries"], row["trace_id"]
    if (
        caller
        and found.wait_state == "external"
        and row["audience"]
        and may_answer(convert(row["audience"], Audience), caller)
    ):
        found.assignee, found.exclude = map(row["audience"].get, ("assignee", "exclude"))
    return found


def list_instances(
    engine: Engine, keep: InstanceFilter, request: PageRequest, *, caller: Principal = EVERYONE
) -> PageOf[InstanceSummary]:
    """List the instances in the caller's reach that pass every filter."""
    if keep.short_id is not None and not is_short_id(keep.short_id):
        raise Invalid("short_id: must be the last 8 or more characters of an instance's id")
    with engine.database.connection() as connection:
        page = reading.list_instances(connection, keep, request, caller.processes)
    for row in page.rows:
        # Its error is a descendant's, written by a step that did not know this one's secrets.
        if row["status"] == "failing" and (row["failing_with_marks"] or _has_secrets(engine, row)):
            row["error"] = get_instance(engine, row["id"]).error
    return page.of(lambda row: _summary(InstanceSummary, row))


def get_phases(engine: Engine, ids: list[str]) -> dict[str, tuple[str, str | None]]:
    """Read how far each instance is with its task, and when it is due to go on."""
    with engine.database.connection() as connection:
        rows = reading.read_phases(connection, ids)
    return {id: (phase, time_text(due_at) if due_at else None) for id, phase, due_at in rows}


def list_log(
    engine: Engine, instance_id: UUID, keep: LogFilter, request: PageRequest
) -> PageOf[LogEntry]:
    numbered = list_numbered_log(engine, instance_id, keep, request)
    return PageOf([entry for _, entry in numbered.items], numbered.page)


def list_numbered_log(
    engine: Engine, instance_id: UUID, keep: LogFilter, request: PageRequest
) -> PageOf[tuple[int, LogEntry]]:
    """List the log, each entry with the number by which it can be found again."""
    with engine.database.connection() as connection:
        page = reading.list_log(connection, instance_id, keep, request)
        if not page.rows and not reading.read_statuses(connection, [instance_id]):
            raise no_instance(str(instance_id))
    return page.of(lambda row: (row["id"], _entry(row)))


def no_instance(text: str) -> NotFound:
    return NotFound(f"there is no instance {dumps(text[:MAX_NAME_LENGTH])}")


def stored_secrets(engine: Engine, row: dict[str, Any], values: dict[str, Json]) -> Secrets | None:
    """Find the secrets of the instance in this row, given the values of its slots."""
    registered = engine.catalog.get(row["process"], row["version"])
    definition = registered.definition if registered else None
    return Secrets.load(definition, row["task"], engine.environ, values, lambda _: values)


def _has_secrets(engine: Engine, row: dict[str, Any]) -> bool:
    registered = engine.catalog.get(row["process"], row["version"])
    return registered is not None and declared.has_secrets(registered.definition)


def _is_shown(slot: str) -> bool:
    return slot in (slots.INPUT, slots.VARS, *slots.ERRORS) or slots.is_output(slot)


def _summary(record: type[Summary], row: dict[str, Any], **more: Any) -> Summary:
    waits = row["phase"] in _WAIT_STATES and row["status"] not in SETTLED
    children = None
    if waits and row["phase"] == "waiting":
        children = ChildCounts(row["children"], row["children"] - row["unsettled_children"])
    undos = row["undos"] or {}
    pending, done = undos.get("pending", 0), undos.get("done", 0)
    return record(
        id=str(row["id"]),
        process=row["process"],
        version=row["version"],
        status=row["status"],
        task=row["task"],
        wait_state=row["phase"] if waits else None,
        priority=row["priority"],
        retry_count=row["retry_count"],
        error=row["error"],
        error_code=row["error_code"],
        parent_id=row["parent_id"] and str(row["parent_id"]),
        labels=dict(label.split(":", 1) for label in row["labels"]) or None,
        idempotency_key=row["idempotency_key"],
        children=children,
        undos=UndoCounts(pending, done) if undos.get("has_had_own") else None,
        held=row["held"] or None,
        apart=row["apart"] or None,
        abandoned=row["abandoned"] or None,
        created_at=time_text(row["created_at"]),
        updated_at=time_text(row["updated_at"]),
        **more,
    )


def _context(row: dict[str, Any], values: dict[str, Any]) -> Context:
    return Context(
        input=values.get(slots.INPUT),
        vars=values.get(slots.VARS),
        outputs={task: value for slot, value in values.items() if (task := slots.task_of(slot))},
        output=values.get(slots.OUTPUT, UNSET) if row["status"] == "completed" else UNSET,
        error=values.get(slots.FINAL_ERROR) or values.get(slots.ERROR) or {},
    )


def _entry(row: dict[str, Any]) -> LogEntry:
    return LogEntry(
        time=time_text(row["time"], milliseconds=True),
        instance=str(row["instance_id"]),
        depth=row["depth"],
        level=row["level"],
        event=row["event"],
        task=row["task"],
        message=row["message"],
        code=row["code"],
        data=row["data"],
        meta=row["meta"] and loads(row["meta"]),
    )
