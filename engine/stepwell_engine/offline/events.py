"""Events in an offline run: those that a test sends, and those that nothing has read yet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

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
from stepwell_engine.machine.state import Instance, Transition
from stepwell_engine.offline.people import read_sender
from stepwell_schema.definition import Definition
from stepwell_schema.definition.events import MAX_TTL_MS
from stepwell_schema.definition.model import AwaitedEvent, event_of
from stepwell_schema.fields import read_choice, read_duration
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError
from stepwell_schema.values import Json


@dataclass(frozen=True, slots=True, eq=False)
class SentEvent:
    name: str
    digest: str
    id: str | None
    answer: str
    """JSON text."""
    ttl: timedelta

    def answers(self, instance: Instance, now: datetime) -> bool:
        awaited = instance.wait.event if instance.wait else None
        is_awaited = awaited and awaited.digest == self.digest and self.name in awaited.names
        return bool(is_awaited) and takes_events(instance, now)


def read_sent_event(
    fields: dict[str, Json], family: Sequence[Definition], at: datetime, problems: Problems
) -> SentEvent:
    """Read an `event` command."""
    actions = (task.action for one in family for task in one.all_tasks.values())
    awaited = map(event_of, actions)
    names = dict.fromkeys(name for event in awaited if event for name in event.names)
    wanted = "an event that a task waits for"
    name = read_choice(fields.get("name"), names, wanted, problems.at("name")) or ""
    key = _read_identifier(fields.get("key"), problems.at("key"))
    id = _read_identifier(fields["id"], problems.at("id")) if "id" in fields else None
    answer = _answer(name, fields, "data", problems)
    ttl = timedelta(milliseconds=DEFAULT_TTL_MS)
    if "ttl" in fields:
        ttl = _read_ttl(fields["ttl"], at, problems.at("ttl"))
    return SentEvent(name, digest_of(key), id, answer, ttl)


def read_event_outcome(fields: dict[str, Json], event: AwaitedEvent, problems: Problems) -> str:
    """Return the JSON text of the event that an outcome describes. Its data need not fit."""
    written, wanted = fields.get("event", event.names[0]), "an event that the task waits for"
    name = read_choice(written, event.names, wanted, problems.at("event")) or ""
    return _answer(name, fields, "result", problems)


def _answer(name: str, fields: dict[str, Json], key: str, problems: Problems) -> str:
    try:
        return answer_text(name, fields.get(key), actor=read_sender(fields, problems).actor)
    except BadEvent as fault:
        problems.at(key).add(str(fault))
        return ""


def _read_identifier(value: Json, problems: Problems) -> str:
    try:
        return identifier(value)
    except BadEvent as fault:
        problems.add(str(fault))
        return ""


def _read_ttl(value: Json, at: datetime, problems: Problems) -> timedelta:
    try:
        ttl = read_duration(value, problems).after(at, UTC) - at
    except TimeError:
        ttl = timedelta.max
    if ttl > timedelta(milliseconds=MAX_TTL_MS):
        problems.add("must be at most 90d")
    return ttl


class Events:
    """Keeps unread events and recent ids, in the place of Postgres."""

    def __init__(self) -> None:
        self._unread: dict[SentEvent, datetime] = {}
        """With the time at which each was sent, oldest first."""
        self._ids: dict[tuple[str, str], tuple[datetime, timedelta]] = {}
        """When each name and id was first sent, and for how long it is remembered."""

    def post(
        self, event: SentEvent, instances: Iterable[Instance], now: datetime
    ) -> list[Transition]:
        """Answer the oldest wait for the event, or else keep it."""
        if event.id is not None:
            first = self._ids.get((event.name, event.id))
            if first and now - first[0] < first[1]:
                return []
            memory = max(event.ttl, timedelta(milliseconds=MIN_ID_MEMORY_MS))
            self._ids[event.name, event.id] = now, memory
        waiting = [
            (one.wait.started_at, one.id, one)
            for one in instances
            if one.wait and event.answers(one, now)
        ]
        if waiting:
            return [_answered(min(waiting)[2], event, now)]
        self._unread[event] = now
        return []

    def take_unread(self, instance: Instance, now: datetime) -> list[Transition]:
        """Answer a wait that has just begun, if its event has come already."""
        for event, sent_at in self._unread.items():
            if now - sent_at < event.ttl and event.answers(instance, now):
                del self._unread[event]
                return [_answered(instance, event, now)]
        return []


def _answered(instance: Instance, event: SentEvent, now: datetime) -> Transition:
    transition = Transition.begin(instance, now)
    waits.end_with(transition, event.answer)
    return transition
