"""The messages that tell other processes of what has been committed."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

SETTLED = "settled:"
OFFERED = "offered:"
ASSIGNED = "assigned:"
"""Begins the topics that are only polled: those of one caller's tasks that have an assignee."""


class WakeUp(NamedTuple):
    """A message for a worker. It may be lost, late, early or repeated."""

    instance_id: str
    step: int
    pool: str
    sent_at: datetime
    """By the database's clock, as is `due_at`."""
    due_at: datetime
    process: str = ""
    task: str = ""
    """These two are only for those who watch the queue."""
    root_process: str | None = None
    priority: str = "normal"
    """With `process`, these two choose the message's lane."""


class Notifier(Protocol):
    """Sends the messages. It never blocks and never raises."""

    def wake(self, wake_ups: Sequence[WakeUp]) -> None: ...

    def announce(self, topics: Sequence[str]) -> None:
        """Make the API requests that wait on these topics look again."""


def settled_topic(instance_id: str) -> str:
    return SETTLED + instance_id


def offer_topic(process: str | None, task: str | None) -> str:
    """Return the topic for claims with these filters. No name holds a line break."""
    return f"{OFFERED}{process or ''}\n{task or ''}"


def offer_topics(process: str, task: str) -> list[str]:
    """Return every topic to announce when this external task can be claimed."""
    return [offer_topic(p, t) for p in (process, None) for t in (task, None)]
