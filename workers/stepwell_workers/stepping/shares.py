"""Keeps the calls to one origin from taking all of a worker's slots.

An origin may have 19 in 20 of the slots that other origins leave. Of those, one process may have
19 in 20 of what other processes leave. So there is room for a newcomer at both levels. Rulesets
count as an origin, and so do steps that compute for long.
"""

import hashlib
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from functools import lru_cache

from gevent.event import Event

from stepwell_engine.machine.call_queues import HeldBack
from stepwell_engine.machine.http import Request
from stepwell_engine.machine.rule_runs import RuleRun
from stepwell_engine.machine.state import Instance
from stepwell_workers.caller.errors import CallError
from stepwell_workers.caller.url import read_url

COMPUTING = "computing"
MAX_WAIT_S = 0.1
"""How long a step waits in its slot for room, which is far cheaper than to be parked."""
ARRIVAL_S = 0.5
"""A woken step that has not come after this long has gone to another worker."""


def origin_of(request: Request | RuleRun) -> str:
    """Name the request's scheme, host and port. It is a digest, since they may be secret."""
    if isinstance(request, RuleRun):
        return "rules"
    return _digest("/".join(request.url.split("/", 3)[:3]))


@lru_cache(maxsize=1024)
def _digest(url: str) -> str:
    try:
        return hashlib.sha256(repr(read_url(url).origin).encode()).hexdigest()[:16]
    except CallError:
        return "invalid"


@dataclass(slots=True)
class _Origin:
    steps: int = 0
    by_queue: Counter[str] = field(default_factory=Counter)
    moved_at: float = 0
    """When a step last took or left a place."""
    waiting: deque[tuple[str, bool, Event]] = field(default_factory=deque)
    """For each step that waits in its slot: its queue, whether it was woken, and its signal."""


class Shares:
    """Counts one worker's steps by queue. A queue's name is an origin and a root's process."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._steps = 0
        self._origins: dict[str, _Origin] = {}
        self.held: dict[str, dict[tuple[str, str], None]] = {}
        """By origin, the pools and queues in which steps are parked, in the order to serve them."""
        self._woken: dict[str, tuple[int, float]] = {}
        """By origin, how many woken steps are on their way, and until when to expect them."""

    def take(self, origin: str, instance: Instance) -> str | HeldBack:
        """Give the step a place and return its queue, for `leave`. Or have it parked."""
        queue = f"{origin} {instance.root_process or instance.process}"
        if instance.call_queue == queue:
            self.expect(origin, -1)
        was_woken = instance.call_queue == queue or instance.phase == "rate_limit"
        if self._fits(origin, queue, was_woken):
            self._add(origin, queue, 1)
            return queue
        # At an origin that hangs nothing moves, and so nobody waits.
        counted = self._origins.get(origin)
        if counted and (wait_s := counted.moved_at + MAX_WAIT_S - time.monotonic()) > 0:
            counted.waiting.append(waiter := (queue, was_woken, Event()))
            waiter[2].wait(wait_s)
            if waiter[2].is_set():
                return queue
            counted.waiting.remove(waiter)
        self.note_held(instance.pool, queue)
        return HeldBack(queue)

    def leave(self, queue: str) -> None:
        """Free a place, and hand it to the first waiting step that may have it."""
        origin = queue.partition(" ")[0]
        counted = self._add(origin, queue, -1)
        for waiter in counted.waiting:
            if self._fits(origin, *waiter[:2]):
                counted.waiting.remove(waiter)
                self._add(origin, waiter[0], 1)
                waiter[2].set()
                break
        if not counted.by_queue[queue]:
            del counted.by_queue[queue]
        if not counted.steps:
            del self._origins[origin]

    def note_held(self, pool: str, queue: str) -> None:
        self.held.setdefault(queue.partition(" ")[0], {}).setdefault((pool, queue))

    def room_to_wake(self, origin: str, queue: str) -> int:
        return self._room(origin, queue) - self._expected(origin)

    def expect(self, origin: str, count: int) -> None:
        """Add to the number of woken steps that are on their way."""
        expected = self._expected(origin) + count
        if expected <= 0:
            self._woken.pop(origin, None)
        else:
            until = time.monotonic() + ARRIVAL_S if count > 0 else self._woken[origin][1]
            self._woken[origin] = expected, until

    def _expected(self, origin: str) -> int:
        count, until = self._woken.get(origin, (0, 0))
        return count if time.monotonic() < until else 0

    def _room(self, origin: str, queue: str) -> int:
        counted = self._origins.get(origin)
        steps, own = (counted.steps, counted.by_queue[queue]) if counted else (0, 0)
        for_origin = max((self._slots - (self._steps - steps)) * 19 // 20, 1)
        left = for_origin - (steps - own)
        return left - left // 20 - own

    def _fits(self, origin: str, queue: str, was_woken: bool) -> bool:
        kept = 0
        # New steps leave some room to parked ones, which they could otherwise overtake for ever.
        if origin in self.held and not was_woken:
            counted = self._origins.get(origin)
            kept = 1 + (counted.by_queue[queue] // 10 if counted else 0)
        return self._room(origin, queue) > kept

    def _add(self, origin: str, queue: str, steps: int) -> _Origin:
        counted = self._origins.get(origin) or self._origins.setdefault(origin, _Origin())
        self._steps += steps
        counted.steps += steps
        counted.by_queue[queue] += steps
        counted.moved_at = time.monotonic()
        return counted


class Place:
    """One step's part of the shares, which it keeps until it ends."""

    def __init__(self, shares: Shares) -> None:
        self._shares = shares
        self._queue: str | None = None

    def take(self, origin: str, instance: Instance) -> HeldBack | None:
        self.close()
        answer = self._shares.take(origin, instance)
        if isinstance(answer, HeldBack):
            return answer
        self._queue = answer
        return None

    def close(self) -> None:
        if self._queue:
            self._shares.leave(self._queue)
            self._queue = None
