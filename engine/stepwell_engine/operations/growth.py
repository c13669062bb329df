"""Keeping trees and logs within their limits, as transitions are saved."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.machine.actions import children
from stepwell_engine.machine.state import Transition
from stepwell_engine.store import logs, tree_room
from stepwell_engine.store.database import Connection

TRIM_EVERY = 500
"""A log is trimmed each time that its instance has had this many more tasks and saves."""


def refuse_spawns_without_room(
    connection: Connection, transitions: Sequence[Transition]
) -> list[Transition]:
    """Return the transitions, with a refusal in place of each whose children do not fit its tree.

    A refusal keeps the worker's claim, so the worker decides the step again, and knows better.
    """
    spawning: defaultdict[str, list[Transition]] = defaultdict(list)
    for transition in transitions:
        if transition.spawn:
            spawning[transition.instance.root_id].append(transition)
    if not spawning:
        return list(transitions)
    counts = {root: [len(one.spawn) for one in spawning[root]] for root in sorted(spawning)}
    wanted = {root: sum(each) for root, each in counts.items()}
    served = tree_room.take_from_share(connection, wanted, limit=children.MAX_UNSETTLED)
    refusals = {}
    for root in sorted(counts.keys() - served):
        fits = tree_room.take_from_all(connection, root, counts[root], limit=children.MAX_UNSETTLED)
        for transition, has_room in zip(spawning[root], fits, strict=True):
            if not has_room:
                refusals[id(transition)] = children.refusal_for_room(transition)
    return [refusals.get(id(one), one) for one in transitions]


def is_trim_due(transition: Transition) -> bool:
    """Whether the instance's log may have grown enough to look at. Entries are not counted."""
    before, after = transition.before, transition.instance
    old, new = before.entries + before.revision, after.entries + before.revision + 1
    return old // TRIM_EVERY < new // TRIM_EVERY


def trim_logs(engine: Engine, instance_ids: Iterable[str]) -> None:
    """Drop the middle of each log that is too long. One that is missed is trimmed next time."""
    with suppress(Unavailable):
        for instance_id in instance_ids:
            engine.database.transaction(partial(logs.trim, instance_id=instance_id))
