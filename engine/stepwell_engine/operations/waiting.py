"""Polls the database for requests that wait, in case an announcement was lost."""

from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

from msgspec import json

from stepwell_engine.engine import Engine
from stepwell_engine.machine.people import assignable_names
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.store import reading, waits
from stepwell_engine.wake_ups import ASSIGNED, OFFERED, offer_topic, settled_topic


def claim_topics(keep: waits.TaskFilter) -> list[str]:
    """Return the topics that a claim waits on, so that other people's tasks do not rouse it."""
    topics = [offer_topic(keep.process, keep.task)]
    if keep.caller.is_admin or assignable_names(keep.caller):
        topics.append(ASSIGNED + json.encode(replace(keep, assigned=True)).decode())
    return topics


def topics_to_rouse(engine: Engine, topics: Iterable[str]) -> set[str]:
    """Return the topics whose instance has settled, or that have a task to claim."""
    topics, prefix = set(topics), settled_topic("")
    ids = [UUID(topic.removeprefix(prefix)) for topic in topics if topic.startswith(prefix)]
    with engine.database.connection() as connection:
        statuses = reading.read_statuses(connection, ids) if ids else {}
        quiet = {settled_topic(str(id)) for id, status in statuses.items() if status not in SETTLED}
        for topic in topics:
            if topic.startswith(OFFERED):
                process, task = topic.removeprefix(OFFERED).split("\n")
                keep = waits.TaskFilter(process=process, task=task, assigned=False)
            elif topic.startswith(ASSIGNED):
                keep = json.decode(topic.removeprefix(ASSIGNED), type=waits.TaskFilter)
            else:
                continue
            if not waits.any_claimable(connection, keep):
                quiet.add(topic)
    return topics - quiet
