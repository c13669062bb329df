"""Rate limits: who may send when, among the attempts that share a key.

A waiter is woken at its turn, and asks again. Whenever the head of the queue is late or held back,
the whole queue slides by that much, which keeps both its order and its spacing.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

LEAD = timedelta(milliseconds=20)
"""A turn is granted this far ahead, so that the time it takes to ask costs none of the rate."""
MAX_COOLDOWN = timedelta(hours=1)

_STALL = timedelta(milliseconds=100)
_GRACE = timedelta(seconds=1)
_END_OF_QUEUE = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class TurnRequest:
    """An attempt asks to be sent."""

    key: str
    """The digest of the rate limit's key. The key itself may hold a secret."""
    spacing: timedelta
    ticket: datetime | None
    """Its place in the queue, if it has asked before."""


@dataclass(frozen=True, slots=True)
class Cooldown:
    """The remote has asked, with `Retry-After`, that nothing be sent for a while."""

    key: str
    until: datetime


@dataclass(frozen=True, slots=True)
class Deferred:
    """Nothing was sent. Ask again at `until`, with the ticket."""

    until: datetime
    key: str
    ticket: datetime


@dataclass(slots=True)
class RateQueue:
    """The queue of attempts for one key. A new one has both times at the present."""

    free_at: datetime
    """The earliest that the next attempt may be sent."""
    tail: datetime
    """The turn that the next newcomer gets."""
    slid: timedelta = timedelta()
    """A ticket plus this is its holder's turn."""
    restarted: bool = False
    """It has been moved up to the present, and nothing has been sent since."""

    def ask(self, turn_request: TurnRequest, now: datetime) -> timedelta | Deferred:
        """Take the next turn and return how long to wait for it, or defer the attempt."""
        if turn_request.ticket:
            self._restart_if_stalled(turn_request.ticket + self.slid, now)
        turn = turn_request.ticket and turn_request.ticket + self.slid
        if turn is None or turn >= self.tail or self._has_lost_its_turn(turn, turn_request, now):
            turn = max(self.tail, now)
            self.tail = min(turn + turn_request.spacing, _END_OF_QUEUE)
        send_at = max(turn, self.free_at, now)
        if not self._is_passed(turn, turn_request):
            self._slide(send_at - turn)
        if send_at - now > LEAD:
            return Deferred(send_at, turn_request.key, send_at - self.slid)
        self.free_at, self.restarted = send_at + turn_request.spacing, False
        self.tail = max(self.tail, self.free_at)
        return send_at - now

    def cool_down(self, cooldown: Cooldown, now: datetime) -> None:
        until = min(cooldown.until, now + MAX_COOLDOWN)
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

    def _is_passed(self, turn: datetime, turn_request: TurnRequest) -> bool:
        return turn <= self.free_at - turn_request.spacing

    def _has_lost_its_turn(self, turn: datetime, turn_request: TurnRequest, now: datetime) -> bool:
        """After a pause, say. One that was overtaken just now takes the next turn instead."""
        return self._is_passed(turn, turn_request) and max(self.free_at, now) - turn > _GRACE

    def _slide(self, span: timedelta) -> None:
        self.slid += span
        self.tail += span
