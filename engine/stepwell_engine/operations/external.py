"""What outside workers and people do with external tasks."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from stepwell_engine.engine import Engine, WakeUp
from stepwell_engine.errors import Conflict, Invalid, NotFound
from stepwell_engine.ids import is_id
from stepwell_engine.machine import claims, log, slots
from stepwell_engine.machine.actions.external import BadAnswer, error_answer, result_answer
from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.signals import can_reach
from stepwell_engine.machine.state import Signal
from stepwell_engine.operations.external_tokens import Token
from stepwell_engine.operations.reading import no_instance, stored_secrets
from stepwell_engine.operations.replies import Reply, page_reply, present
from stepwell_engine.store import external, instances, logs, signals, steps
from stepwell_engine.store.database import Connection
from stepwell_engine.store.external import Standing, TaskFilter
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.starts import IdempotencyKey
from stepwell_engine.topics import offer_topics
from stepwell_schema.definition import External
from stepwell_schema.problems import did_you_mean
from stepwell_schema.time import time_text
from stepwell_schema.values import Json, canonical, dumps, loads

MAX_SIGNALS = 1000

TAKES_OUTCOMES = ("running", "pausing", "paused")


@dataclass(frozen=True, slots=True)
class Error:
    code: str
    message: str
    data: Json = None


# The queue


def claim(
    engine: Engine, keep: TaskFilter, *, worker_id: str, limit: int, lease_ms: int
) -> list[Reply]:
    rows: list[dict[str, Any]] = []
    while True:
        with engine.database.connection() as connection:
            granted = external.grant_oldest(
                connection, keep, worker=worker_id, limit=limit - len(rows), lease_ms=lease_ms
            )
        rows += granted.rows
        if not granted.expired:
            break
        for instance_id in granted.expired:
            _log_expiry(engine, instance_id)
    rows.sort(key=lambda row: (row["parked_at"], row["id"]))
    return [_item(engine, row, granted=True) for row in rows]


def list_tasks(
    engine: Engine,
    keep: TaskFilter,
    request: PageRequest,
    *,
    updated_after_ms: int = 0,
    updated_before_ms: int = 0,
    masked: bool = False,
) -> Reply:
    with engine.database.connection() as connection:
        page = external.list_armed(
            connection,
            keep,
            request,
            parked_after_ms=updated_after_ms,
            parked_before_ms=updated_before_ms,
        )

    def listed(row: dict[str, Any]) -> Reply:
        item = _item(engine, row, granted=False)
        if masked:
            item["external_input"] = masked_input(engine, row)
        return item | {"task_id": item["task"], "input": item["external_input"]}

    return page_reply(page, listed)


def masked_input(engine: Engine, row: dict[str, Any]) -> Json:
    """The input of a listed task, as people may see it."""
    texts = [(slots.EXTERNAL_INPUT, row["input"]), *row["secrets"]]
    values = {slot: loads(text) for slot, text in texts}
    value, secrets = values[slots.EXTERNAL_INPUT], stored_secrets(engine, row, values)
    return secrets.shown(slots.EXTERNAL_INPUT, value) if secrets else value


def _item(engine: Engine, row: dict[str, Any], *, granted: bool) -> Reply:
    action = _action(engine, row["process"], row["version"], row["task"])
    live = granted or row["claim_is_live"]
    raises = {
        code: schema.standalone() if schema else None
        for code, schema in (action.raises or {}).items()
    }
    return {
        "token": f"{row['id']}.{row['arming']}" + (f".{row['grants']}" if granted else ""),
        "process": row["process"],
        "version": row["version"],
        "task": row["task"],
        "external_input": loads(row["input"]),
    } | present(
        result_schema=action.result_schema.standalone() if action.result_schema else None,
        raises=None if action.raises is None else raises,
        waiting_since=time_text(row["parked_at"]),
        deadline=row["deadline"] and time_text(row["deadline"]),
        claimed_by=row["claimed_by"] if live else None,
        claim_expires=time_text(row["claim_expires"]) if live else None,
    )


# Claims


def renew(engine: Engine, tokens: Sequence[str], *, worker_id: str, lease_ms: int) -> Reply:
    grants = [Token.parse(token, needs_claim=True).grant() for token in tokens]
    possible = [grant for grant in grants if grant]
    renewed = engine.database.transaction(
        lambda connection: external.renew_if_current(
            connection, possible, worker=worker_id, lease_ms=lease_ms
        )
    )
    verdicts = dict.fromkeys(renewed, "renewed")
    if rest := [grant for grant in possible if grant not in renewed]:
        with engine.database.connection() as connection:
            cancelled = external.held_when_cancelled(connection, rest, worker=worker_id)
        verdicts |= dict.fromkeys(cancelled, "cancelled")
    lists: dict[str, list[str]] = {"renewed": [], "lost": [], "cancelled": []}
    for token, grant in zip(tokens, grants, strict=True):
        lists[verdicts.get(grant, "lost") if grant else "lost"].append(token)
    return {**lists}


def release(engine: Engine, token: str) -> None:
    handle = Token.parse(token, needs_claim=True)
    while True:
        standing = _standing(engine, handle.instance_id)
        if standing is None:
            raise Conflict("the token names no claim")
        is_open = standing.status != "cancelled"
        if is_open:
            _require_open(standing)
        _require_current(standing, handle)
        with engine.database.connection() as connection:
            if is_open and (signal := _waiting_signal(connection, standing, standing.task)):
                wake_up = external.answer_if_unchanged(
                    connection, standing, signal.answer, signal_id=signal.id
                )
                if wake_up:
                    return engine.notifier.wake([wake_up])
            elif external.release_if_unchanged(connection, standing):
                return engine.notifier.announce(offer_topics(standing.process, standing.task))


def _log_expiry(engine: Engine, instance_id: str) -> None:
    """Do what the instance's next step would, so that a caller need not wait for that step."""
    standing = _standing(engine, instance_id)
    if not (standing and standing.claimed_by and standing.claim_expires and standing.reclaimable):
        return
    if standing.claim_is_live or standing.offer_at or standing.status != "running":
        return
    expiry = claims.expire(
        standing.claimed_by, standing.claim_expires, earlier=standing.expired_claims
    )
    entry = log.entry("extern_expired", task=standing.task, message=expiry.message)
    with engine.database.connection() as connection, connection.transaction():
        if not external.expire_if_unchanged(connection, standing, expiry):
            return
        logs.append(connection, [(standing.id, entry)])
    engine.counts.claim_expired(standing.process, in_a_row=expiry.expired_claims)


def report_crash(engine: Engine, token: str, message: str) -> None:
    """Record why the holder will not answer, once for each claim. The claim is left to expire."""
    handle = Token.parse(token, needs_claim=True)
    while True:
        standing = _standing(engine, handle.instance_id)
        if standing is None:
            raise Conflict("the token names no claim")
        _require_open(standing)
        _require_current(standing, handle)
        if standing.has_crashed:
            return None
        crash = claims.crash_text(message, _scrubber(engine, standing))
        meta: dict[str, Json] = {"worker_id": standing.claimed_by}
        entry = log.entry("extern_crashed", task=standing.task, message=crash, meta=meta)
        with engine.database.connection() as connection, connection.transaction():
            if external.save_crash_if_unchanged(connection, standing, crash):
                return logs.append(connection, [(standing.id, entry)])


def _scrubber(engine: Engine, standing: Standing) -> Scrubber | None:
    """It knows the instance's secrets, among them those in the task's input."""
    definition = engine.catalog.choose(standing.process, version=standing.version).definition
    with engine.database.connection() as connection:

        def read(wanted: Iterable[str]) -> dict[str, Json]:
            texts = steps.read_values(connection, standing.id, list(wanted))
            return {slot: loads(text) for slot, text in texts.items()}

        held = steps.read_slots(connection, standing.id)
        secrets = Secrets.load(definition, standing.task, engine.environ, held, read)
    return secrets.scrubber() if secrets else None


# Outcomes


def resolve(engine: Engine, token: str, *, result: Json = None, error: Error | None = None) -> None:
    handle = Token.parse(token)
    while True:
        standing = _standing(engine, handle.instance_id)
        if standing is None:
            raise no_instance(handle.instance_id)
        _require_open(standing)
        _require_current(standing, handle)
        answer = _answer(engine, standing, standing.task, result, error)
        with engine.database.connection() as connection:
            if wake_up := external.answer_if_unchanged(connection, standing, answer):
                return engine.notifier.wake([wake_up])


def signal(
    engine: Engine,
    instance_id: str,
    task: str,
    *,
    result: Json = None,
    error: Error | None = None,
    idempotency_key: str | None = None,
) -> Reply:
    """Answer the task if it is armed and free, or else keep the outcome until it is.

    A signal whose key the instance has seen changes nothing, and gets the first one's reply.
    """
    first_look = _standing(engine, instance_id)
    if first_look is None:
        raise no_instance(instance_id)
    key = _signal_key(idempotency_key, task, result, error) if idempotency_key else None
    try:
        _require_open(first_look)
        answer = _answer(engine, first_look, task, result, error)
    except (Conflict, Invalid, NotFound):
        with engine.database.connection() as connection:
            if replay := _replay(connection, instance_id, key):
                return replay
        raise
    definition = engine.catalog.choose(first_look.process, version=first_look.version).definition

    # Under a lock, since many signals may come for one instance at once.
    def deliver(connection: Connection) -> tuple[Reply, WakeUp | None]:
        # Two statements, so that the claim is judged by the time after the lock was got.
        instances.lock(connection, [instance_id])
        standing = external.read_standing(connection, instance_id)
        if standing is None:
            raise no_instance(instance_id)
        if replay := _replay(connection, instance_id, key):
            return replay, None
        _require_open(standing)
        if not can_reach(definition, task, task=standing.task, phase=standing.phase):
            raise Conflict(
                f"instance {standing.id} will not wait at task {dumps(task)} any more, so the "
                f"signal would never be read: no route leads there from task {dumps(standing.task)}"
            )
        wake_up = _deliver_or_buffer(connection, standing, task, answer)
        if key:
            signals.insert_key(connection, instance_id, key, delivered=wake_up is not None)
        return _receipt(delivered=wake_up is not None), wake_up

    reply, wake_up = engine.database.transaction(deliver)
    if wake_up:
        engine.notifier.wake([wake_up])
    return reply


def _deliver_or_buffer(
    connection: Connection, standing: Standing, task: str, answer: str
) -> WakeUp | None:
    armed = standing.phase == "external" and standing.task == task
    if armed and not standing.claim_is_live and not _waiting_signal(connection, standing, task):
        return external.answer_if_unchanged(connection, standing, answer)
    if standing.signals >= MAX_SIGNALS:
        raise Conflict(f"the instance already has the limit of {MAX_SIGNALS} buffered signals")
    external.buffer_signal(connection, standing.id, task, answer)
    return None


def _signal_key(text: str, task: str, result: Json, error: Error | None) -> IdempotencyKey:
    compared = canonical([task, result, [error.code, error.message, error.data] if error else None])
    return IdempotencyKey(text, hashlib.sha256(compared.encode()).digest())


def _replay(connection: Connection, instance_id: str, key: IdempotencyKey | None) -> Reply | None:
    if key is None or (first := signals.read_keyed(connection, instance_id, key.text)) is None:
        return None
    if first.digest != key.digest:
        raise Conflict(
            f"instance {instance_id} has had a signal with idempotency_key {dumps(key.text)} and "
            "another task or outcome; give each signal a key of its own"
        )
    return _receipt(delivered=first.delivered) | {"replayed": True}


def _receipt(*, delivered: bool) -> Reply:
    return {"delivered": delivered, "buffered": not delivered}


def _standing(engine: Engine, instance_id: str) -> Standing | None:
    if not is_id(instance_id):
        return None
    with engine.database.connection() as connection:
        return external.read_standing(connection, instance_id)


def _waiting_signal(connection: Connection, standing: Standing, task: str) -> Signal | None:
    return external.oldest_signal(connection, standing.id, task) if standing.signals else None


def _require_open(standing: Standing) -> None:
    if standing.status not in TAKES_OUTCOMES:
        raise Conflict(f"the instance is {standing.status}")


def _require_current(standing: Standing, token: Token) -> None:
    if fault := token.fault(standing):
        raise Conflict(fault)


def _answer(
    engine: Engine, standing: Standing, task: str, result: Json, error: Error | None
) -> str:
    action = _action(engine, standing.process, standing.version, task)
    if error and result is not None:
        raise Invalid("give a result or an error, not both")
    try:
        if error:
            return error_answer(action, error.code, error.message, error.data)
        return result_answer(action, result)
    except BadAnswer as fault:
        raise Invalid(str(fault)) from None


def _action(engine: Engine, process: str, version: int, task: str) -> External:
    registered = engine.catalog.get(process, version)
    tasks = registered.definition.tasks if registered else {}
    if task not in tasks:
        place = f"version {version} of {dumps(process)}"
        raise NotFound(f"{place} has no task {dumps(task)}{did_you_mean(task, tasks)}")
    action = tasks[task].action
    if not isinstance(action, External):
        raise Invalid(f"task {dumps(task)} is not an external task")
    return action
