"""What a posted event is, and which waits may take one."""

import hashlib
from datetime import datetime

from stepwell_engine.machine.state import EventWait, Instance, Transition
from stepwell_engine.machine.waits import TAKES_ANSWERS
from stepwell_schema.values import Json, dumps, is_integer, kind_of, name_fault

DEFAULT_TTL_MS = 7 * 86_400_000
MIN_ID_MEMORY_MS = 7 * 86_400_000
MAX_DATA_MIB = 1


class BadEvent(ValueError):
    """A part of an event is unusable. The message never quotes it, since it may be secret."""


def identifier(value: Json) -> str:
    """Return a key or an id as the text by which it is compared."""
    if is_integer(value):
        value = str(int(value))
    if not isinstance(value, str):
        raise BadEvent(f"must be a string or an integer, not {kind_of(value)}")
    if fault := name_fault(value) if value else "must not be empty":
        raise BadEvent(fault)
    return value


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def answer_text(name: str, data: Json, *, id: str | None = None, actor: str | None = None) -> str:
    """Return the JSON text with which an event answers a wait. The wait's step conforms it."""
    if len(dumps(data).encode()) > MAX_DATA_MIB * 2**20:
        raise BadEvent(f"is larger than the limit of {MAX_DATA_MIB} MiB; send what the task needs")
    posted = {field: text for field, text in (("id", id), ("actor", actor)) if text}
    return dumps({"result": data, "details": {"event": name}, "posted": posted})


def begun_by(transition: Transition) -> EventWait | None:
    """Return the event that the transition begins to wait for, if any."""
    wait = transition.instance.wait
    return wait.event if wait and wait.number != transition.before.waits else None


def takes_events(instance: Instance, now: datetime) -> bool:
    """Whether an event may answer the instance's wait.

    A running instance that is past its definition's timeout is about to be stopped. That would
    throw the event away, unless the stop has to learn the task's outcome.
    """
    is_overdue = instance.times_out_at is not None and instance.times_out_at <= now
    is_in_vain = is_overdue and instance.status == "running" and not instance.risk
    return instance.status in TAKES_ANSWERS and not is_in_vain
