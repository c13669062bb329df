"""Rate limits: who may send when, among the attempts that share a key.

A waiter is woken at its turn, and asks again. Whenever the head of the line is late or held back,
the whole line slides by that much, which keeps both its order and its spacing.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

MAX_NAP = timedelta(milliseconds=100)
"""A wait this short is spent on the worker."""
MAX_HOLD = timedelta(hours=1)

_END_OF_LINE = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Pace:
    """An attempt asks to be sent."""

    key: str
    spacing: timedelta
    ticket: datetime | None
    """What it was given when it last asked."""


@dataclass(frozen=True, slots=True)
class Hold:
    """The remote has asked for quiet."""

    key: str
    until: datetime


@dataclass(frozen=True, slots=True)
class Deferred:
    """Nothing was sent. Ask again at `until`, with the ticket."""

    until: datetime
    ticket: datetime


@dataclass(slots=True)
class Line:
    """One key's state. A new one has both times at the present."""

    free_at: datetime
    """The earliest that the next attempt may be sent."""
    tail: datetime
    """The turn that the next newcomer gets."""
    slid: timedelta = timedelta()
    """A ticket plus this is its holder's turn."""

    def ask(self, pace: Pace, now: datetime) -> timedelta | Deferred:
        """A span says to send after that long, and has taken the slot."""
        turn = pace.ticket and pace.ticket + self.slid
        if turn is None or turn >= self.tail or self._has_lost_its_turn(turn, pace, now):
            turn = max(self.tail, now)
            self.tail = min(turn + pace.spacing, _END_OF_LINE)
        slot = max(turn, self.free_at, now)
        if not self._is_passed(turn, pace):
            self._slide(slot - turn)
        if slot - now > MAX_NAP:
            return Deferred(slot, slot - self.slid)
        self.free_at = slot + pace.spacing
        self.tail = max(self.tail, self.free_at)
        return slot - now

    def hold(self, hold: Hold, now: datetime) -> None:
        until = min(hold.until, now + MAX_HOLD)
        if until > self.free_at:
            self._slide(until - self.free_at)
            self.free_at = until

    def _is_passed(self, turn: datetime, pace: Pace) -> bool:
        return turn <= self.free_at - pace.spacing

    def _has_lost_its_turn(self, turn: datetime, pace: Pace, now: datetime) -> bool:
        """After a pause, say. One that was overtaken just now takes the next slot instead."""
        return self._is_passed(turn, pace) and max(self.free_at, now) - turn > MAX_NAP

    def _slide(self, span: timedelta) -> None:
        self.slid += span
        self.tail += span
