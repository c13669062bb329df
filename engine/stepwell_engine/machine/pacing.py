"""Rate limits: who may send when, among the attempts that share a key.

A waiter is woken at its turn, and asks again. Whenever the head of the line is late or held back,
the whole line slides by that much, which keeps both its order and its spacing.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

LEAD = timedelta(milliseconds=20)
"""A slot is granted this far ahead, so that the time it takes to ask costs none of the rate."""
MAX_HOLD = timedelta(hours=1)

_STALL = timedelta(milliseconds=100)
_GRACE = timedelta(seconds=1)
_END_OF_LINE = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Pace:
    """An attempt asks to be sent."""

    line: str
    """The digest of its key, which may hold a secret."""
    spacing: timedelta
    ticket: datetime | None
    """What it was given when it last asked."""


@dataclass(frozen=True, slots=True)
class Hold:
    """The remote has asked for quiet."""

    line: str
    until: datetime


@dataclass(frozen=True, slots=True)
class Deferred:
    """Nothing was sent. Ask again at `until`, with the ticket."""

    until: datetime
    line: str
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
    restarted: bool = False
    """It has been moved up to the present, and nothing has been sent since."""

    def ask(self, pace: Pace, now: datetime) -> timedelta | Deferred:
        """A span says to send after that long, and has taken the slot."""
        if pace.ticket:
            self._restart_if_stalled(pace.ticket + self.slid, now)
        turn = pace.ticket and pace.ticket + self.slid
        if turn is None or turn >= self.tail or self._has_lost_its_turn(turn, pace, now):
            turn = max(self.tail, now)
            self.tail = min(turn + pace.spacing, _END_OF_LINE)
        slot = max(turn, self.free_at, now)
        if not self._is_passed(turn, pace):
            self._slide(slot - turn)
        if slot - now > LEAD:
            return Deferred(slot, pace.line, slot - self.slid)
        self.free_at, self.restarted = slot + pace.spacing, False
        self.tail = max(self.tail, self.free_at)
        return slot - now

    def hold(self, hold: Hold, now: datetime) -> None:
        until = min(hold.until, now + MAX_HOLD)
        if until > self.free_at:
            self._slide(until - self.free_at)
            self.free_at = until

    def _restart_if_stalled(self, turn: datetime, now: datetime) -> None:
        """After an outage the waiters come in any order, so those ahead get their turns back.

        Only once, since they may be gone.
        """
        if self.free_at <= turn < min(self.tail, now - _STALL) and not self.restarted:
            self._slide(now - self.free_at)
            self.free_at, self.restarted = now, True

    def _is_passed(self, turn: datetime, pace: Pace) -> bool:
        return turn <= self.free_at - pace.spacing

    def _has_lost_its_turn(self, turn: datetime, pace: Pace, now: datetime) -> bool:
        """After a pause, say. One that was overtaken just now takes the next slot instead."""
        return self._is_passed(turn, pace) and max(self.free_at, now) - turn > _GRACE

    def _slide(self, span: timedelta) -> None:
        self.slid += span
        self.tail += span
