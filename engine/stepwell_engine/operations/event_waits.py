"""Saving steps that begin to wait for an event, which may have come already."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from stepwell_engine.machine import waits
from stepwell_engine.machine.event_waits import begun_by, takes_events
from stepwell_engine.machine.state import EventWait, Transition
from stepwell_engine.operations.changes import Changes
from stepwell_engine.store import events, instances

Save: TypeAlias = Callable[[Changes, Sequence[Transition]], list[Transition]]


def save_and_take_unread(
    save: Save, changes: Changes, transitions: Sequence[Transition]
) -> list[Transition]:
    """Save the steps, and answer each new wait with its oldest unread event, in one transaction."""
    connection = changes.connection
    events.lock(connection, [event.digest for one in transitions if (event := begun_by(one))])
    saved = save(changes, transitions)

    wanted = {one.instance.id: _addresses(event) for one in saved if (event := begun_by(one))}
    stored = events.with_unread(connection, set[str]().union(*wanted.values()))
    if not stored:
        return saved
    # Read again, for the revisions that saving has given them.
    found, now = instances.read(connection, [id for id in wanted if wanted[id] & stored])
    waiting = [(one.wait.started_at, one.id, one) for one in found if one.wait]
    answered = []
    for _, id, instance in sorted(waiting):
        if takes_events(instance, now) and (answer := events.take_oldest(connection, wanted[id])):
            answered.append(Transition.begin(instance, now))
            waits.end_with(answered[-1], answer)
    if len(changes.save(answered)) < len(answered):
        raise RuntimeError("an instance changed while it was locked")
    return saved


def _addresses(event: EventWait) -> set[str]:
    return {events.address_of(event.digest, name) for name in event.names}
