"""What outside workers and people do with external tasks."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from msgspec.structs import asdict

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Forbidden, Invalid, NotFound
from stepwell_engine.ids import is_id
from stepwell_engine.machine import signals as signal_rules
from stepwell_engine.machine.actions.external import BadAnswer, error_answer, result_answer
from stepwell_engine.machine.advance import apply
from stepwell_engine.machine.events import (
    Answered,
    ClaimExpired,
    Command,
    Crashed,
    Released,
    Signalled,
)
from stepwell_engine.machine.state import Instance, Transition
from stepwell_engine.machine.wait_tokens import ClaimId, Token
from stepwell_engine.machine.waits import crash_text, require_allowed, require_current, require_open
from stepwell_engine.operations.changes import Changes, commit, when_not_busy
from stepwell_engine.operations.commands import find_addressee
from stepwell_engine.operations.masking import masked_input, scrubber_of
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import (
    EXAMPLE_ID,
    EXAMPLE_INPUT,
    Assignee,
    Count,
    Exclude,
    JsonSchema,
    Name,
    Object,
    Record,
    TaskId,
    Time,
    Version,
    about,
)
from stepwell_engine.store import instances, signals, tree_locks, waits
from stepwell_engine.store.database import Connection
from stepwell_engine.store.starts import IdempotencyKey
from stepwell_engine.store.waits import TaskFilter as TaskFilter
from stepwell_schema.definition import External
from stepwell_schema.problems import did_you_mean
from stepwell_schema.time import time_text
from stepwell_schema.values import Json, canonical, dumps, loads

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Error:
    code: str
    message: str
    data: Json = None


EXAMPLE_CLAIM = f"{EXAMPLE_ID}.1.1"
RenewBefore = Annotated[Count, about("Renew within this time, a third of the lease.", 20_000)]


class ExternalTask(Record, kw_only=True):
    token: Annotated[str, about("Names this wait, and any claim that gave it.", EXAMPLE_CLAIM)]
    process: Name
    version: Version
    task: TaskId
    external_input: Annotated[
        Any, about("The action's `input`, evaluated. Only `masked` hides secrets.", EXAMPLE_INPUT)
    ]
    result_schema: JsonSchema = None
    raises: Annotated[Object | None, about("Each error code, with its schema or null.")] = None
    waiting_since: Time
    deadline: Time | None = None
    assignee: Assignee = None
    exclude: Exclude = None
    claimed_by: str | None = None
    claim_expires: Time | None = None


class ListedTask(ExternalTask, kw_only=True):
    task_id: Annotated[TaskId, about("The same as `task`.")]
    input: Annotated[Any, about("The same as `external_input`.", EXAMPLE_INPUT)]


class Claims(Record):
    """The tasks that were granted, which may be none."""

    items: list[ExternalTask]
    renew_before_ms: RenewBefore


class Renewal(Record):
    """Each token is in one of the three lists."""

    renewed: Annotated[list[str], about(example=[EXAMPLE_CLAIM])]
    lost: Annotated[list[str], about("Claims that are no longer this worker's.", [])]
    cancelled: Annotated[list[str], about("Claims whose instance was cancelled.", [])]
    renew_before_ms: RenewBefore


class SignalReceipt(Record):
    """The outcome is stored."""

    delivered: Annotated[bool, about("It answered the task.")]
    buffered: Annotated[bool, about("It is kept until the task can take it.", False)]
    replayed: Annotated[Literal[True] | None, about("An earlier signal had the key.")] = None


# The queue


def claim(
    engine: Engine, keep: TaskFilter, *, worker_id: str, limit: int, lease_ms: int
) -> list[ExternalTask]:
    rows: list[dict[str, Any]] = []
    while True:
        with engine.database.connection() as connection:
            granted = waits.grant_oldest(
                connection,
                keep,
                worker=worker_id,
                limit=limit - len(rows),
                lease_ms=lease_ms,
                bytes_taken=sum(len(row["input"].encode()) for row in rows),
            )
        rows += granted.rows
        if not granted.expired:
            break
        for instance_id in granted.expired:
            _apply(engine, instance_id, lambda *_: ClaimExpired())
    rows.sort(key=lambda row: (row["started_at"], row["instance_id"]))
    return [_item(engine, row, granted=True) for row in rows]


def list_tasks(
    engine: Engine,
    keep: TaskFilter,
    request: PageRequest,
    *,
    updated_after_ms: int = 0,
    updated_before_ms: int = 0,
    masked: bool = False,
) -> PageOf[ListedTask]:
    with engine.database.connection() as connection:
        page = waits.list_offered(
            connection,
            keep,
            request,
            started_after_ms=updated_after_ms,
            started_before_ms=updated_before_ms,
        )

    def listed(row: dict[str, Any]) -> ListedTask:
        item = _item(engine, row, granted=False)
        if masked:
            item.external_input = masked_input(engine, row)
        return ListedTask(**asdict(item), task_id=item.task, input=item.external_input)

    return page.of(listed)


def _item(engine: Engine, row: dict[str, Any], *, granted: bool) -> ExternalTask:
    action = _action(engine, row["process"], row["version"], row["task"])
    live = granted or row["claim_is_live"]
    raises = {
        code: schema.standalone() if schema else None
        for code, schema in (action.raises or {}).items()
    }
    return ExternalTask(
        token=f"{row['instance_id']}.{row['number']}" + (f".{row['claims']}" if granted else ""),
        process=row["process"],
        version=row["version"],
        task=row["task"],
        external_input=loads(row["input"]),
        result_schema=action.result_schema.standalone() if action.result_schema else None,
        raises=None if action.raises is None else raises,
        waiting_since=time_text(row["started_at"]),
        deadline=row["deadline"] and time_text(row["deadline"]),
        assignee=row["assignee"],
        exclude=row["exclude"],
        claimed_by=row["claimed_by"] if live else None,
        claim_expires=time_text(row["claim_expires"]) if live else None,
    )


# Claims


def renew_before_ms(lease_ms: int) -> int:
    return lease_ms // 3


def renew(
    engine: Engine,
    tokens: Sequence[str],
    *,
    worker_id: str,
    lease_ms: int,
    caller: Principal = EVERYONE,
) -> Renewal:
    claims = [Token.parse(token, needs_claim=True).claim_id() for token in tokens]
    possible = [claim for claim in claims if claim]

    def work(connection: Connection) -> dict[ClaimId, str]:
        tree_locks.lock_unless_busy(connection, [claim.instance_id for claim in possible])
        return waits.renew(connection, possible, caller, worker=worker_id, lease_ms=lease_ms)

    verdicts = when_not_busy(lambda: engine.database.transaction(work))
    lists: dict[str, list[str]] = {"renewed": [], "lost": [], "cancelled": []}
    for token, claim in zip(tokens, claims, strict=True):
        lists[verdicts.get(claim, "lost") if claim else "lost"].append(token)
    return Renewal(**lists, renew_before_ms=renew_before_ms(lease_ms))


def release(engine: Engine, token: str, *, caller: Principal = EVERYONE) -> None:
    def released(connection: Connection, instance: Instance) -> Released:
        if not instance.has_signal(instance.task):
            return Released(handle, None, caller)
        return Released(handle, signals.read_oldest(connection, instance.id, instance.task), caller)

    handle = Token.parse(token, needs_claim=True)
    _apply(engine, _holder(engine, handle, caller).id, released)


def report_crash(engine: Engine, token: str, message: str, *, caller: Principal = EVERYONE) -> None:
    """Record why the holder will not answer. The claim is left to expire."""
    handle = Token.parse(token, needs_claim=True)
    instance = _holder(engine, handle, caller)
    crashed = Crashed(handle, crash_text(message, scrubber_of(engine, instance)), caller)
    _apply(engine, instance.id, lambda *_: crashed)


def _holder(engine: Engine, token: Token, caller: Principal) -> Instance:
    try:
        return _look(engine, token.instance_id, caller)[0]
    except NotFound:
        raise Conflict(
            f"the token names no claim: {no_instance(token.instance_id)}; stop its work"
        ) from None


# Outcomes


class _Upgraded(Exception):
    """The instance moved to another version between the conforming of an answer and the lock."""


def _again_if_upgraded(attempt: Callable[[], T]) -> T:
    while True:
        with suppress(_Upgraded):
            return attempt()


def resolve(
    engine: Engine,
    token: str,
    *,
    result: Json = None,
    error: Error | None = None,
    caller: Principal = EVERYONE,
) -> None:
    def attempt() -> None:
        seen, now = _look(engine, handle.instance_id, caller)
        require_allowed(seen, caller)
        require_open(seen, handle)
        wait = require_current(seen, handle, now)
        answer = _answer(engine, seen, wait.task, result, error)

        def answered(_: Connection, locked: Instance) -> Answered:
            if locked.version != seen.version or (locked.wait and locked.wait.task != wait.task):
                raise _Upgraded
            return Answered(handle, answer, caller)

        _apply(engine, seen.id, answered)

    handle = Token.parse(token)
    _again_if_upgraded(attempt)


def signal(
    engine: Engine,
    instance_id: str,
    task: str,
    *,
    result: Json = None,
    error: Error | None = None,
    event: str | None = None,
    idempotency_key: str | None = None,
    caller: Principal = EVERYONE,
) -> SignalReceipt:
    """Answer the task if it is waiting and unclaimed, or else keep the outcome until it is.

    A signal whose key the instance has seen changes nothing, and gets the first one's reply.
    """
    key = (
        _signal_key(idempotency_key, task, result, error, event, caller)
        if idempotency_key
        else None
    )
    return _again_if_upgraded(
        lambda: _signal(engine, instance_id, task, result, error, event, key, caller)
    )


def _signal(
    engine: Engine,
    instance_id: str,
    task: str,
    result: Json,
    error: Error | None,
    event: str | None,
    key: IdempotencyKey | None,
    caller: Principal,
) -> SignalReceipt:
    instance, _ = _look(engine, instance_id, caller)
    try:
        instance = find_addressee(engine, instance, task)
        definition = engine.catalog.choose(instance.process, version=instance.version).definition
        signal_rules.require_allowed(instance, definition, task, caller)
        require_open(instance)
        answer = _answer(engine, instance, task, result, error, event)
    except (Conflict, Forbidden, Invalid, NotFound):
        with engine.database.connection() as connection:
            if replay := _replay(connection, instance_id, key):
                return replay
        raise

    def work(changes: Changes) -> SignalReceipt:
        transition = _lock(changes.connection, instance.id)
        if replay := _replay(changes.connection, instance_id, key):
            return replay
        if transition.before.version != instance.version:
            raise _Upgraded
        changes.save([apply(transition, Signalled(definition, task, answer, caller))])
        delivered = transition.new_signal is None
        if key:
            signals.insert_key(changes.connection, instance_id, key, delivered=delivered)
        return SignalReceipt(delivered, buffered=not delivered)

    return commit(engine, work)


def _signal_key(
    text: str, task: str, result: Json, error: Error | None, event: str | None, caller: Principal
) -> IdempotencyKey:
    failure: Json = [error.code, error.message, error.data] if error else None
    # Two people's answers are two answers, however alike.
    sender: Json = {"by": caller.subject} if caller.subject else None
    compared = canonical([task, result, failure, *filter(None, [event, sender])])
    return IdempotencyKey(text, hashlib.sha256(compared.encode()).digest())


def _replay(
    connection: Connection, instance_id: str, key: IdempotencyKey | None
) -> SignalReceipt | None:
    if key is None or (first := signals.read_keyed(connection, instance_id, key.text)) is None:
        return None
    if first.digest != key.digest:
        raise Conflict(
            f"instance {instance_id} has had a signal with idempotency_key {dumps(key.text)} and "
            "another task or outcome, or from another person; give each signal a key of its own"
        )
    return SignalReceipt(first.delivered, buffered=not first.delivered, replayed=True)


def _look(engine: Engine, instance_id: str, caller: Principal) -> tuple[Instance, datetime]:
    """Read the instance with no lock, since definitions cannot be loaded inside a transaction."""
    with engine.database.connection() as connection:
        found, now = instances.read(connection, [instance_id] if is_id(instance_id) else [])
    if not (found and caller.reaches(found[0].root_process or found[0].process)):
        raise no_instance(instance_id)
    return found[0], now


def _lock(connection: Connection, instance_id: str) -> Transition:
    tree_locks.lock_unless_busy(connection, [instance_id])
    found, now = instances.read(connection, [instance_id])
    if not found:
        raise no_instance(instance_id)
    return Transition.begin(found[0], now)


def _apply(
    engine: Engine, instance_id: str, command: Callable[[Connection, Instance], Command]
) -> None:
    def work(changes: Changes) -> None:
        transition = _lock(changes.connection, instance_id)
        changes.save([apply(transition, command(changes.connection, transition.before))])

    commit(engine, work)


def _answer(
    engine: Engine,
    instance: Instance,
    task: str,
    result: Json,
    error: Error | None,
    event: str | None = None,
) -> str:
    action = _action(engine, instance.process, instance.version, task)
    require_one_outcome(result, error, event)
    try:
        if error:
            return error_answer(action, error.code, error.message, error.data)
        return result_answer(action, result, event)
    except BadAnswer as fault:
        raise Invalid(str(fault)) from None


def require_one_outcome(result: Json, error: Error | None, event: str | None) -> None:
    if error and result is not None:
        raise Invalid("give a result or an error, not both")
    if error and event:
        raise Invalid("event: an error has no event; give a result, or leave it out")


def _action(engine: Engine, process: str, version: int, task: str) -> External:
    registered = engine.catalog.get(process, version)
    tasks = registered.definition.all_tasks if registered else {}
    if task not in tasks:
        place = f"version {version} of {dumps(process)}"
        raise NotFound(f"{place} has no task {dumps(task)}{did_you_mean(task, tasks)}")
    action = tasks[task].action
    if not isinstance(action, External):
        raise Invalid(f"task {dumps(task)} is not an external task")
    return action
