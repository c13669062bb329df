"""Wakes steps that were held back, as this worker gets room for them. Every worker runs it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stepwell_engine.engine import Engine
from stepwell_engine.operations import call_queues
from stepwell_workers.shared.background import Duty
from stepwell_workers.stepping.shares import Shares

SEARCH_PERIOD_S = 0.5
MAX_WOKEN = 500


@dataclass
class HeldSteps:
    engine: Engine
    pools: Sequence[str]
    shares: Shares
    is_stopping: Callable[[], bool]

    def __post_init__(self) -> None:
        self._search_at = 0.0
        self.duty = Duty("waking held steps", self.run_once, 0.05, failure_pause_s=1)

    def run_once(self) -> bool:
        """Fill the room that there is, and return whether any steps are still held."""
        if self.is_stopping():
            return False
        if time.monotonic() >= self._search_at:
            self._search()
        for origin, queues in list(self.shares.held.items()):
            for pool, queue in list(queues):
                room = min(self.shares.room_to_wake(origin, queue), MAX_WOKEN)
                if room > 0:
                    self._wake(origin, pool, queue, room)
        return bool(self.shares.held)

    def _search(self) -> None:
        """Learn of what other workers have parked, and forget what they have woken."""
        found = call_queues.list_queues(self.engine, self.pools)
        self._search_at = time.monotonic() + SEARCH_PERIOD_S
        known = [one for queues in self.shares.held.values() for one in queues]
        still_held = set(found)
        self.shares.held.clear()
        for pool, queue in [*filter(still_held.__contains__, known), *found]:
            self.shares.note_held(pool, queue)

    def _wake(self, origin: str, pool: str, queue: str, room: int) -> None:
        woken = call_queues.wake_first(self.engine, pool, queue, room)
        self.shares.expect(origin, woken)
        # Its next turn comes after the origin's other queues have had theirs.
        queues = self.shares.held[origin]
        del queues[pool, queue]
        if woken == room:
            queues[pool, queue] = None
        elif not queues:
            del self.shares.held[origin]
