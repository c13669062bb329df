"""Isolates steps whose lease has expired twice in a row: one of them may be killing workers."""

from collections.abc import Callable
from typing import TypeAlias

from gevent.event import Event
from gevent.pool import Group

from stepwell_engine.machine.advance import MAX_EXPIRIES

EXPIRIES_TO_RUN_ALONE = 2

_FIRST_TURN_S = 0.25

Start: TypeAlias = Callable[[], Event]
"""Starts a step's task again, and returns an event that is set when it ends."""


class Suspects:
    """Runs such steps one at a time, so that only the culprit's lease goes on expiring.

    A step waits for its turn without a claim or a slot. A turn ends with the step, or after a time
    that grows fourfold with each further expiry. Without that limit, a thousand slow calls that
    merely shared two crashes would take hours.
    """

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, int], tuple[int, Start]] = {}
        self._greenlets = Group()

    def add(self, instance_id: str, step: int, *, expiries: int, start: Start) -> None:
        """Queue the step, unless it is queued already. `start` is called when its turn comes."""
        if not self._waiting:
            self._greenlets.spawn(self._give_turns)
        self._waiting.setdefault((instance_id, step), (expiries, start))

    def has_turn(self, instance_id: str, step: int) -> bool:
        return next(iter(self._waiting), None) == (instance_id, step)

    def join(self) -> None:
        """Wait until every queued step has had its turn and has ended."""
        self._greenlets.join()

    def _give_turns(self) -> None:
        while self._waiting:
            key, (expiries, start) = next(iter(self._waiting.items()))
            turn_s = _FIRST_TURN_S * 4 ** (min(expiries, MAX_EXPIRIES) - EXPIRIES_TO_RUN_ALONE)
            self._greenlets.spawn(start().wait).join(turn_s)
            del self._waiting[key]
