"""Lets steps that compute for long share the event loop with all others.

Such a step runs in slices. After each the loop has its turn, and then the next such step. Steps of
one kind run one after another, so that only one of them holds its values in memory.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import gevent

from stepwell_schema import work
from stepwell_workers.shared.budget import Budget

T = TypeVar("T")

SLICE_S = 0.01
REST_S = 0.001
"""Above zero, since only then does the loop look at its sockets."""


@dataclass(slots=True)
class _Step:
    kind: Hashable
    has_turns: bool = False
    has_paused: bool = False
    slice_began: float = 0
    loop_time: float = 0
    """The loop's own clock when the slice began. It stands still until the loop runs."""


class Computing:
    """Gives one worker's heavy steps their turns. A budget of one is a lock that keeps order."""

    def __init__(self) -> None:
        self.heavy: set[Hashable] = set()
        """The kinds of step of which the last took more than a slice."""
        self._turn = Budget(1)
        self._queues: defaultdict[Hashable, Budget] = defaultdict(lambda: Budget(1))
        self._loop = gevent.get_hub().loop

    def run(self, kind: Hashable, compute: Callable[[], T], *, is_large: bool = False) -> T:
        """Call `compute`. If it is expected to be heavy, it waits for a turn before it begins."""
        step = _Step(kind)
        token = work.on_pause.set(lambda: self._pause(step))
        try:
            if is_large or kind in self.heavy:
                self._begin_turns(step)
            return compute()
        finally:
            work.on_pause.reset(token)
            if step.has_turns:
                self._end_turns(step)

    def _pause(self, step: _Step) -> None:
        if step.loop_time != self._loop.now():
            self._begin_slice(step)
        elif time.monotonic() - step.slice_began >= SLICE_S:
            step.has_paused = True
            self.heavy.add(step.kind)
            if not step.has_turns:
                self._begin_turns(step)
            gevent.sleep(REST_S)
            self._turn.give_back(1)
            self._turn.take(1)
            self._begin_slice(step)

    def _begin_slice(self, step: _Step) -> None:
        step.slice_began, step.loop_time = time.monotonic(), self._loop.now()

    def _begin_turns(self, step: _Step) -> None:
        self._queues[step.kind].take(1)
        self._turn.take(1)
        step.has_turns = True
        self._begin_slice(step)

    def _end_turns(self, step: _Step) -> None:
        if not step.has_paused:
            self.heavy.discard(step.kind)
        gevent.sleep(REST_S)
        self._turn.give_back(1)
        self._queues[step.kind].give_back(1)
