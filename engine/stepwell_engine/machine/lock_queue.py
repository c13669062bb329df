"""Who gets a lock next: the most urgent waiter, unless another level has been passed too often."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stepwell_schema.definition import PRIORITIES, Priority

MAX_PASSES = 8
"""A level whose first waiter has seen so many others let in has the next turn."""


class Waiter(NamedTuple):
    id: str
    priority: Priority
    limit: int


class Queue(NamedTuple):
    """One lock, as a hand-over needs to see it."""

    digest: str
    holders: int
    limit: int | None
    """The lowest of the holders' limits."""
    passes: Mapping[Priority, int]
    """How often each level has been passed over since its last turn."""
    waiters: Sequence[Waiter]
    """Each level's in order, without the paused. One more than could get in is enough."""


class HandOver(NamedTuple):
    digest: str
    admitted: list[str]
    passes: dict[Priority, int]


def hand_over(queue: Queue) -> HandOver:
    """Let waiters in for as long as that breaks nobody's limit, a holder's or their own.

    One that does not fit keeps its turn, or else a low limit could wait for ever among high ones.
    """
    lines = {
        level: deque(waiter for waiter in queue.waiters if waiter.priority == level)
        for level in PRIORITIES
    }
    admitted: list[str] = []
    limit, passes = queue.limit, {**queue.passes}
    while levels := [level for level in PRIORITIES if lines[level]]:
        most_passed = max(levels, key=lambda level: passes.get(level, 0))
        turn = most_passed if passes.get(most_passed, 0) >= MAX_PASSES else levels[0]
        waiter = lines[turn].popleft()
        limit = min(waiter.limit, limit or waiter.limit)
        if queue.holders + len(admitted) >= limit:
            break
        admitted.append(waiter.id)
        passes = {level: passes.get(level, 0) + 1 for level in levels if level != turn}
    return HandOver(queue.digest, admitted, passes)
