"""Parks a step for which its worker had no room, since others like it fill their share of slots.

It stays `ready`, and has spent no attempt. Its due time is far off and only gives its place in the
queue: a worker that has room makes the first ones due.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from stepwell_engine.machine.state import Instance

_FAR_OFF = timedelta(days=1)
# So a step is overtaken only by those that come within a minute or two of it.
_BEHIND = {"high": timedelta(), "normal": timedelta(minutes=1), "low": timedelta(minutes=2)}


@dataclass(frozen=True, slots=True)
class HeldBack:
    """Nothing was begun, and the step is to wait in this queue."""

    queue: str


def hold_back(instance: Instance, event: HeldBack, now: datetime) -> None:
    # One that was woken, and reached another worker that was full, stays ahead of the rest.
    wait = _FAR_OFF / 2 if instance.call_queue == event.queue else _FAR_OFF
    instance.park("ready", until=now + wait + _BEHIND[instance.priority])
    instance.call_queue = event.queue
