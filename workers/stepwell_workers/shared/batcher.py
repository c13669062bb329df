"""Groups the database work of concurrent greenlets."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import gevent
from gevent.event import AsyncResult

from stepwell_engine.errors import Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_GROUP = 256


class Batcher(Generic[Item, Result]):
    """Calls `work` with groups of items. Those that arrive during one call form the next group."""

    def __init__(self, work: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._work = work
        self._waiting: deque[tuple[Item, AsyncResult]] = deque()
        self._draining = False
        self._is_quiet = False
        """Whether the last burst of work was a single item."""

    def submit(self, item: Item) -> Result:
        """Add the item to the next group, and wait for its result."""
        if self._is_quiet and not self._draining:
            return self._run_at_once(item)
        answer = AsyncResult()
        self._waiting.append((item, answer))
        if not self._draining:
            self._draining = True
            gevent.spawn_raw(self._drain)
        result: Result = answer.get()
        return result

    def _run_at_once(self, item: Item) -> Result:
        """Spare a lone item the turns of the event loop in which others could have joined it."""
        self._draining = True
        try:
            return self._work([item])[0]
        finally:
            self._draining = bool(self._waiting)
            if self._draining:
                gevent.spawn_raw(self._drain)

    def _drain(self) -> None:
        self._is_quiet = len(self._waiting) == 1
        try:
            while waiting := self._waiting:
                self._run([waiting.popleft() for _ in range(min(len(waiting), MAX_GROUP))])
                self._is_quiet &= not waiting
        finally:
            self._draining = False

    def _run(self, group: list[tuple[Item, AsyncResult]]) -> None:
        try:
            results = self._work([item for item, _ in group])
        except Exception as error:
            if len(group) > 1 and not isinstance(error, Unavailable):
                # One bad item must not fail its group.
                for member in group:
                    self._run([member])
            else:
                for _, answer in group:
                    answer.set_exception(error)
        else:
            for (_, answer), result in zip(group, results, strict=True):
                answer.set(result)
