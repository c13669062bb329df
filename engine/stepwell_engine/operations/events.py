"""Post events, list those that nothing has read, and delete those that have expired."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from stepwell_engine.counts import EVENTS_EXPIRED
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine import waits
from stepwell_engine.machine.event_waits import (
    DEFAULT_TTL_MS,
    MIN_ID_MEMORY_MS,
    BadEvent,
    answer_text,
    digest_of,
    identifier,
    takes_events,
)
from stepwell_engine.machine.state import Transition
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import Record, Time, about
from stepwell_engine.store import events, instances, metrics, tree_locks
from stepwell_engine.store.database import Connection
from stepwell_schema.definition.events import MAX_TTL_MS
from stepwell_schema.time import time_text
from stepwell_schema.values import Json, dumps, kind_of

T = TypeVar("T")

MAX_UNREAD_PER_KEY = 1000
"""With one name and one key."""
MAX_UNREAD = 10_000_000
PRUNED_AT_ONCE = 1000


class EventReceipt(Record):
    """The event is stored, or had been already."""

    delivered: Annotated[bool, about("It answered a wait.")]
    buffered: Annotated[bool, about("It is kept until a task waits for it.", False)]
    instance_id: Annotated[str | None, about("The instance that it answered.", format="uuid")] = (
        None
    )
    replayed: Annotated[Literal[True] | None, about("An earlier event had the name and id.")] = None


class UnreadEvent(Record, kw_only=True):
    """An event that no task has waited for yet."""

    name: Annotated[str, about(example="payment.succeeded")]
    key: Annotated[str, about(example="pay_81")]
    id: Annotated[str | None, about("The sender's id for it.", "evt_4")] = None
    created_at: Time
    expires_at: Time


class _WaitEnded(Exception):
    """The chosen wait ended before its instance was locked."""


def post_event(
    engine: Engine,
    name: Json,
    key: Json,
    *,
    data: Json = None,
    id: Json = None,
    ttl_ms: int | None = None,
    actor: str | None = None,
) -> EventReceipt:
    """Answer the oldest wait with this name and key, or else keep the event for the next one.

    Raises `Invalid` for an unusable part, and `Conflict` if no more unread events may be kept.
    """
    if not isinstance(name, str):
        raise Invalid(f"name: must be a string, not {kind_of(name)}")
    name_text = _checked("name", lambda: identifier(name))
    key_text = _checked("key", lambda: identifier(key))
    id_text = None if id is None else _checked("id", lambda: identifier(id))
    answer = _checked("data", lambda: answer_text(name_text, data, id=id_text, actor=actor))
    keep_ms = ttl_ms or DEFAULT_TTL_MS
    if not 0 < keep_ms <= MAX_TTL_MS:
        raise Invalid(f"ttl_ms: must be from 1 to {MAX_TTL_MS}, which is 90 days")
    digest = digest_of(key_text)
    address = events.address_of(digest, name_text)

    def work(changes: Changes) -> EventReceipt:
        connection = changes.connection
        events.lock(connection, [digest, f"{name_text}\n{id_text}"] if id_text else [digest])
        if id_text and (first := events.read_id(connection, name_text, id_text)):
            return _receipt(first.delivered_to, replayed=True)
        delivered_to = _deliver(changes, address, answer)
        if delivered_to is None:
            _require_room(connection, address, name_text)
            events.insert(
                connection, name_text, key_text, id=id_text, answer=answer, ttl_ms=keep_ms
            )
        if id_text:
            memory_ms = max(keep_ms, MIN_ID_MEMORY_MS)
            events.put_id(
                connection, name_text, id_text, delivered_to=delivered_to, ttl_ms=memory_ms
            )
        return _receipt(delivered_to)

    while True:
        # Beginning again frees the row, so that a post never holds one while it waits for another.
        with suppress(_WaitEnded):
            return commit(engine, work)


def _checked(field: str, read: Callable[[], T]) -> T:
    try:
        return read()
    except BadEvent as fault:
        raise Invalid(f"{field}: {fault}") from None


def _receipt(delivered_to: str | None, replayed: Literal[True] | None = None) -> EventReceipt:
    return EventReceipt(delivered_to is not None, delivered_to is None, delivered_to, replayed)


def _deliver(changes: Changes, address: str, answer: str) -> str | None:
    """Answer the oldest wait at the address, and return its instance's id."""
    connection = changes.connection
    if (chosen := events.oldest_wait(connection, address)) is None:
        return None
    tree_locks.lock_unless_busy(connection, [chosen.instance_id])
    found, now = instances.read(connection, [chosen.instance_id])
    for instance in found:
        if instance.wait and instance.wait.number == chosen.number and takes_events(instance, now):
            transition = Transition.begin(instance, now)
            waits.end_with(transition, answer)
            changes.save([transition])
            return instance.id
    raise _WaitEnded


def _require_room(connection: Connection, address: str, name: str) -> None:
    backlog = events.read_backlog(connection, address)
    if backlog.at_address >= MAX_UNREAD_PER_KEY:
        full = f"the limit of {MAX_UNREAD_PER_KEY:,} unread {dumps(name)} events have this key"
    elif backlog.in_all >= MAX_UNREAD:
        full = f"the limit of {MAX_UNREAD:,} events are unread"
    else:
        return
    raise Conflict(f"nothing waits for this event, and {full}; send it again later")


def list_events(
    engine: Engine, request: PageRequest, *, name: str | None = None, key: str | None = None
) -> PageOf[UnreadEvent]:
    with engine.database.connection() as connection:
        return events.list_unread(connection, request, name=name, key=key).of(_unread)


def _unread(row: dict[str, Any]) -> UnreadEvent:
    return UnreadEvent(
        name=row["name"],
        key=row["key"],
        id=row["id"],
        created_at=time_text(row["created_at"]),
        expires_at=time_text(row["expires_at"]),
    )


def prune_events(engine: Engine) -> bool:
    """Delete a batch of expired events and ids, and say whether there may be more."""

    def delete_batch(connection: Connection) -> bool:
        ids = events.delete_expired_ids(connection, limit=PRUNED_AT_ONCE)
        if unread := events.delete_expired(connection, limit=PRUNED_AT_ONCE):
            metrics.add(connection, {(EVENTS_EXPIRED, "", ""): unread})
        return PRUNED_AT_ONCE in (ids, unread)

    return engine.database.transaction(delete_batch)
