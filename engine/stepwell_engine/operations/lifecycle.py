"""An operator's commands. Each addresses a root, and changes its tree in one transaction.

Given `if_state`, a `state_tag`, a command is refused unless the root is still in that state.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.engine import Engine, WakeUp
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine import log
from stepwell_engine.machine.signals import unread_entry
from stepwell_engine.machine.state import UNSETTLED, Phase, Status
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.store import lifecycle, logs, rate_limits, signals
from stepwell_engine.store.database import Connection
from stepwell_engine.store.lifecycle import Member
from stepwell_engine.topics import offer_topics, settled_topic
from stepwell_schema.values import Json, dumps


class NeedsForce(Conflict):
    """A retry would run an `only_once` task again."""


class Cancelled(NamedTuple):
    status: Status
    """The root's."""
    instances: int
    """How many this call changed."""


def state_tag(status: Status, revision: int) -> str:
    """Name a root's state. One pause or failure differs from the next, but steps do not count."""
    return f"{status}.{revision}" if status in ("paused", "failed") else status


def pause(engine: Engine, instance_id: UUID, *, if_state: str | None = None) -> None:
    root_id = _root(engine, instance_id)

    def write(connection: Connection) -> None:
        members = lifecycle.lock_members(connection, root_id, UNSETTLED)
        _require_state(members, if_state)
        running = [member for member in members if member.status == "running"]
        if not running:
            raise Conflict("no instance of this tree is running")
        lifecycle.pause(connection, [member.id for member in running])
        _log_request(connection, root_id, "inst_pause_requested", instances=len(running))
        _log(connection, [(m, "inst_pausing" if m.in_flight else "inst_paused") for m in running])

    engine.database.transaction(write)


def resume(engine: Engine, instance_id: UUID, *, if_state: str | None = None) -> None:
    root_id = _root(engine, instance_id)

    def write(connection: Connection) -> tuple[list[Member], list[WakeUp]]:
        members = lifecycle.lock_members(connection, root_id, UNSETTLED)
        _require_state(members, if_state)
        paused = [member for member in members if member.status in ("paused", "pausing")]
        if not paused:
            raise Conflict("no instance of this tree is paused")
        _log(connection, [(member, "inst_resumed") for member in paused])
        return paused, lifecycle.resume(connection, [member.id for member in paused])

    resumed, wake_ups = engine.database.transaction(write)
    engine.notifier.wake(wake_ups)
    armed = {(member.process, member.task) for member in resumed if member.phase == "external"}
    engine.notifier.announce([topic for place in armed for topic in offer_topics(*place)])


def cancel(engine: Engine, instance_id: UUID, *, if_state: str | None = None) -> Cancelled | None:
    """None if the tree had settled already."""
    root_id = _root(engine, instance_id)

    def write(connection: Connection) -> tuple[Cancelled | None, list[Member]]:
        members = lifecycle.lock_members(connection, root_id, UNSETTLED)
        _require_state(members, if_state)
        later = _held_by_actions(members)
        stopped = [member for member in members if member.id not in later]
        stopping = [m for m in members if m.id in later and m.status != "cancelling"]
        if changed := len(stopped) + len(stopping):
            lifecycle.cancel(connection, root_id, at_once=[m.id for m in stopped], later=later)
            if queued := [member.id for member in stopped if member.phase == "rate_limit"]:
                rate_limits.shorten_lines(connection, queued)
            _log_request(connection, root_id, "inst_cancel_requested", instances=changed)
            _warn_of_unread(connection, stopped)
            events = [(member, "inst_cancelled") for member in stopped]
            _log(connection, events + [(member, "inst_cancelling") for member in stopping])
        status: Status = "cancelling" if later else "cancelled"
        return Cancelled(status, changed) if members else None, stopped

    outcome, stopped = engine.database.transaction(write)
    for member in stopped:
        engine.counts.settled(member.process, "cancelled")
    # Whoever waits for a descendant finds out by polling, which spares a huge announcement.
    engine.notifier.announce([settled_topic(m.id) for m in stopped if m.id == root_id])
    return outcome


def retry(
    engine: Engine, instance_id: UUID, *, force: bool = False, if_state: str | None = None
) -> None:
    root_id = _root(engine, instance_id)
    # A first look, since definitions cannot be loaded inside the transaction.
    with engine.database.connection() as connection:
        seen = lifecycle.read_members(connection, root_id, ["failed"])
    _require_retryable(seen)
    _require_state(seen, if_state)
    if not force:
        _refuse_only_once(engine, seen)

    def write(connection: Connection) -> list[WakeUp]:
        members = lifecycle.lock_members(connection, root_id, ["failed"])
        _require_retryable(members)
        if members[0].revision != seen[0].revision:
            raise Conflict("someone else has just retried this instance")
        children = Counter(member.parent_id for member in members)
        _log_request(connection, root_id, "inst_retried", force=force)
        return lifecycle.reopen(connection, _phases_on_retry(members, children), children=children)

    engine.notifier.wake(engine.database.transaction(write))


def _root(engine: Engine, instance_id: UUID) -> str:
    with engine.database.connection() as connection:
        root_id = lifecycle.read_root_id(connection, str(instance_id))
    if root_id is None:
        raise no_instance(str(instance_id))
    if root_id != str(instance_id):
        raise Invalid(
            f"this is a child, and the command acts on a whole tree; its root is {root_id}"
        )
    return root_id


def _require_state(members: Sequence[Member], tag: str | None) -> None:
    """The root is the first member. With no members, each command has a refusal of its own."""
    if members and tag not in (None, state_tag(members[0].status, members[0].revision)):
        raise Conflict(f"the instance has changed since you saw it, and is {members[0].status} now")


def _held_by_actions(members: Sequence[Member]) -> dict[str, int]:
    """Those with an action in flight and their ancestors, each with its children among them."""
    held = {member.id: 0 for member in members if member.in_flight}
    for member in reversed(members):
        if member.id in held and member.parent_id:
            held[member.parent_id] = held.get(member.parent_id, 0) + 1
    return held


def _phases_on_retry(failed: Sequence[Member], children: Counter[str | None]) -> dict[str, Phase]:
    """Whatever a window has no room for waits behind it, with all that lies below."""
    phases: dict[str, Phase] = {}
    room: dict[str | None, int] = {None: 1}
    for member in sorted(failed, key=lambda member: (member.depth, member.position)):
        room[member.parent_id] -= 1
        if room[member.parent_id] < 0:
            phases[member.id], room[member.id] = "window", 0
        else:
            phases[member.id] = "waiting" if children[member.id] else "ready"
            room[member.id] = member.concurrency or children[member.id]
    return phases


def _require_retryable(failed: Sequence[Member]) -> None:
    if not failed:
        raise Conflict("only a failed instance can be retried")
    if failed[0].closed:
        raise Conflict("the instance was cancelled, or is being deleted, and that is final")


def _refuse_only_once(engine: Engine, failed: Sequence[Member]) -> None:
    parents = {member.parent_id for member in failed}
    again = {
        (member.process, member.version, member.task): member.id
        for member in failed
        if member.id not in parents and not member.repeatable
    }
    for (process, version, task), instance_id in again.items():
        registered = engine.catalog.get(process, version)
        if registered and registered.definition.tasks[task].only_once:
            raise NeedsForce(
                f"task {dumps(task)} of instance {instance_id} is only_once, and may have taken "
                "effect; to run it again all the same, retry with force"
            )


def _warn_of_unread(connection: Connection, ended: Sequence[Member]) -> None:
    if ids := [member.id for member in ended if member.signals]:
        unread = signals.read_unread(connection, ids)
        logs.append(connection, [(id, unread_entry(unread[id].values())) for id in unread])


def _log_request(connection: Connection, root_id: str, event: str, **meta: Json) -> None:
    logs.append(connection, [(root_id, log.entry(event, meta=meta))])


def _log(connection: Connection, events: Iterable[tuple[Member, str]]) -> None:
    logs.append(connection, [(m.id, log.entry(event, task=m.task)) for m, event in events])
