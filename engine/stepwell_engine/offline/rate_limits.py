"""The queues of rate limits in an offline run, and the calling of their sleepers."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from datetime import datetime, timedelta
from heapq import heappop, heappush
from typing import NamedTuple

from stepwell_engine.machine import sleepers
from stepwell_engine.machine.pacing import Cooldown, Deferred, RateQueue, TurnRequest
from stepwell_engine.machine.state import Instance
from stepwell_engine.offline.memory import Memory, Node

_Heap = list[tuple[datetime, str]]
"""Tickets and ids. It may still name instances that have since been paused or stopped."""


class PlannedCall(NamedTuple):
    """A moment at which the next sleepers of a key are called."""

    key: str
    at: datetime
    only_reminds: bool


class RateLimits:
    def __init__(self, memory: Memory, plan: Callable[[Node, PlannedCall], None]) -> None:
        """`plan` must see to it that `call` is made at the given time."""
        self._memory = memory
        self._plan = plan
        self._queues: dict[str, RateQueue] = {}
        self._asleep: defaultdict[str, defaultdict[str, _Heap]] = defaultdict(
            lambda: defaultdict(list)
        )
        """By key and priority."""
        self._planned: set[PlannedCall] = set()

    def copy(self, memory: Memory, plan: Callable[[Node, PlannedCall], None]) -> "RateLimits":
        twin = RateLimits(memory, plan)
        if self._queues:
            twin._queues, twin._asleep = deepcopy((self._queues, self._asleep))
            twin._planned = self._planned.copy()
        return twin

    def ask(self, request: TurnRequest, now: datetime) -> timedelta | Deferred:
        answer = self._queue(request.key, now).ask(request, now)
        self._plan_call(request.key, now)
        return answer

    def cool_down(self, cooldown: Cooldown, now: datetime) -> None:
        self._queue(cooldown.key, now).cool_down(cooldown, now)
        self._plan_call(cooldown.key, now)

    def add_sleeper(self, sleeper: Instance, now: datetime) -> None:
        assert sleeper.rate_key and sleeper.ticket, "it waits for a rate limit"
        heappush(self._asleep[sleeper.rate_key][sleeper.priority], (sleeper.ticket, sleeper.id))
        self._queues[sleeper.rate_key].has_sleepers = True
        self._plan_call(sleeper.rate_key, now)

    def _queue(self, key: str, now: datetime) -> RateQueue:
        return self._queues.setdefault(key, RateQueue.new(key, now))

    def _plan_call(self, key: str, now: datetime) -> None:
        if (at := self._queues[key].call_at) is None:
            return
        # A run ends when only reminders are planned, so the call is planned for another if it can.
        node = None
        for _, id in (entry for heap in self._asleep[key].values() for entry in heap):
            if not (node := self._memory.nodes[id]).only_reminds:
                break
        if (
            node
            and (planned := PlannedCall(key, max(at, now), node.only_reminds)) not in self._planned
        ):
            self._planned.add(planned)
            self._plan(node, planned)

    def call(self, planned: PlannedCall) -> None:
        self._planned.remove(planned)
        key, now, _ = planned
        queue, heaps = self._queues[key], self._asleep[key].values()
        turns = queue.count_near_turns(now)
        first = {one.id: one for heap in heaps for one in self._pop(heap, key, turns)}
        called = sleepers.call(queue, first.values(), turns, now)
        self._memory.save(called)
        for transition in called:
            del first[transition.instance.id]
        for sleeper in first.values():
            self.add_sleeper(sleeper, now)
        queue.has_sleepers = any(heaps)
        self._plan_call(key, now)

    def _pop(self, heap: _Heap, key: str, most: int) -> list[Instance]:
        found: dict[str, Instance] = {}
        while heap and len(found) < most:
            ticket, id = heappop(heap)
            instance = self._memory.instance(id)
            if sleepers.is_asleep(instance) and (instance.rate_key, instance.ticket) == (
                key,
                ticket,
            ):
                found[id] = instance
        return list(found.values())
