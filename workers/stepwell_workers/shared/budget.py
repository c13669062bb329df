"""Bounds the memory that large responses take in one worker.

A step reserves room for its body before it reads it, and then for what it will store. It never
waits for the first while it holds the second, nor for either while it holds some of the same, so
steps cannot deadlock.
"""

from collections import deque

from gevent.event import Event

MIB = 1024 * 1024
SMALL_BYTES = 128 * 1024
"""Up to this size nothing is counted or waits. The worker's slots bound how many there are."""
BODIES_BYTES = 128 * MIB
ONLY_ONCE_BODIES_BYTES = 32 * MIB
"""Kept apart, since a server may hang up on a response that waits behind many others."""
RESULTS_BYTES = 32 * MIB
"""Of JSON text, which takes several times as much on its way to the database."""


class Budget:
    """A number of bytes that greenlets take in the order that they ask."""

    def __init__(self, capacity_bytes: int) -> None:
        self.capacity_bytes = capacity_bytes
        self._free_bytes = capacity_bytes
        self._waiting: deque[tuple[int, Event]] = deque()

    def try_take(self, size_bytes: int, *, skip_queue: bool = False) -> bool:
        if size_bytes > self._free_bytes or (self._waiting and not skip_queue):
            return False
        self._free_bytes -= size_bytes
        return True

    def take(self, size_bytes: int) -> None:
        if self.try_take(size_bytes):
            return
        granted = Event()
        self._waiting.append((size_bytes, granted))
        try:
            granted.wait()
        except BaseException:
            if not granted.is_set():
                self._waiting.remove((size_bytes, granted))
            self.give_back(size_bytes if granted.is_set() else 0)
            raise

    def give_back(self, size_bytes: int) -> None:
        self._free_bytes += size_bytes
        while self._waiting and self._waiting[0][0] <= self._free_bytes:
            wanted_bytes, granted = self._waiting.popleft()
            self._free_bytes -= wanted_bytes
            granted.set()


class Reservation:
    """One step's part of a budget. A size over the capacity takes the whole budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._held_bytes = 0

    def try_resize(self, size_bytes: int) -> bool:
        """Hold this much if that needs no wait, and return whether it does."""
        if size_bytes <= SMALL_BYTES and not self._held_bytes:
            return True
        more_bytes = self._counted(size_bytes) - self._held_bytes
        if more_bytes < 0:
            self._budget.give_back(-more_bytes)
        elif more_bytes and not self._budget.try_take(more_bytes, skip_queue=self._held_bytes > 0):
            return False
        self._held_bytes += more_bytes
        return True

    def resize(self, size_bytes: int) -> None:
        """Hold this much. If that needs a wait, hold nothing meanwhile."""
        if not self.try_resize(size_bytes):
            self.release()
            self._budget.take(self._counted(size_bytes))
            self._held_bytes = self._counted(size_bytes)

    def release(self) -> None:
        self.try_resize(0)

    def _counted(self, size_bytes: int) -> int:
        return min(size_bytes, self._budget.capacity_bytes) if size_bytes > SMALL_BYTES else 0


class Budgets:
    """All of a worker's budgets."""

    def __init__(self) -> None:
        self.bodies = Budget(BODIES_BYTES)
        self.only_once_bodies = Budget(ONLY_ONCE_BODIES_BYTES)
        self.results = Budget(RESULTS_BYTES)


class StepMemory:
    """The reservations of one step."""

    def __init__(self, budgets: Budgets) -> None:
        self._body = Reservation(budgets.bodies)
        self._only_once_body = Reservation(budgets.only_once_bodies)
        self.result = Reservation(budgets.results)

    def body(self, *, only_once: bool) -> Reservation:
        return self._only_once_body if only_once else self._body

    def close(self) -> None:
        for reservation in (self._body, self._only_once_body, self.result):
            reservation.release()
