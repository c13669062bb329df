"""Limits on computing. Work is counted, not timed, so every worker agrees."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

MAX_WORK = 20_000_000
"""For one task. A unit is about what it takes to apply one operator, or to visit one element."""
BYTES_PER_UNIT = 32
"""Of text that is searched or compared, and of values that are built."""

TOO_MUCH_WORK = f"the task takes more than the limit of {MAX_WORK:,} units of work"

UNITS_BETWEEN_PAUSES = 5000

on_pause: ContextVar[Callable[[], None] | None] = ContextVar("on_pause", default=None)
"""Called often during long work, so that a server can let other work run. It changes no result."""


def pause() -> None:
    if call := on_pause.get():
        call()


def with_pauses(members: list[T]) -> Iterable[T]:
    """Go through a list, with a pause after each part of a long one."""
    return members if len(members) <= UNITS_BETWEEN_PAUSES else _in_parts(members)


def _in_parts(members: list[T]) -> Iterator[T]:
    for start in range(0, len(members), UNITS_BETWEEN_PAUSES):
        yield from members[start : start + UNITS_BETWEEN_PAUSES]
        pause()


class OutOfWork(Exception):
    """More work was asked of a meter than it had left."""


class Meter:
    """Counts work down from a limit. The hottest loops subtract from `left` to save a call."""

    __slots__ = ("left",)

    def __init__(self, limit: int) -> None:
        self.left = limit

    @property
    def is_spent(self) -> bool:
        return self.left < 0

    def spend(self, units: int) -> None:
        """Count work that is about to be done, and call `run_out` if it is too much."""
        self.left -= units
        if self.left < 0:
            self.run_out()

    def try_spend(self, units: int) -> bool:
        """Count work, and return whether it was within the limit."""
        self.left -= units
        return self.left >= 0

    def run_out(self) -> None:
        raise OutOfWork


class PausingMeter(Meter):
    """A meter that also pauses as the work goes on."""

    __slots__ = ("pause_below",)

    def __init__(self, limit: int) -> None:
        self.left = limit
        self.pause_below = max(limit - UNITS_BETWEEN_PAUSES, 0)

    def spend(self, units: int) -> None:
        self.left -= units
        if self.left < self.pause_below and not self.pause_if_any_left():
            self.run_out()

    def pause_if_any_left(self) -> bool:
        """Pause, unless the limit has been passed. Return whether the work may go on."""
        if self.left < 0:
            return False
        self.pause_below = max(self.left - UNITS_BETWEEN_PAUSES, 0)
        pause()
        return True


class Allowance(PausingMeter):
    """The work left to one task, which its expressions and schema checks share."""

    __slots__ = ()

    def __init__(self) -> None:
        self.left, self.pause_below = MAX_WORK, MAX_WORK - UNITS_BETWEEN_PAUSES
