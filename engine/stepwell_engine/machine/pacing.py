"""Rate limits: who may send when, among the attempts that share a key.

Only the turns of the next moment are given out. Every other waiter sleeps with no timer, and is
called when a turn is near. So a waiter that leaves takes no turn with it, and a new rate or an
urgent newcomer changes nothing that is stored for the others.

A waiter that has a turn is woken at it, and asks again. Whenever one is late, the turns behind it
slide by that much, which keeps both their order and their spacing.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

LEAD = timedelta(milliseconds=20)
"""A turn is granted this far ahead, so that the time it takes to ask costs none of the rate."""
NEAR = timedelta(milliseconds=400)
"""Turns are given out this far ahead. Sleepers must be looked after more often than that."""
_FAR = 2 * NEAR
"""A turn that has come to be this far off is taken back."""
MAX_COOLDOWN = timedelta(hours=1)

_EARLY = timedelta(milliseconds=60)
"""A sleeper is woken this long before its turn, so that a late timer costs none of the rate."""
_STALL = timedelta(milliseconds=100)
_GRACE = timedelta(seconds=1)
_TO_THE_FRONT = timedelta(days=10_000)
"""A waiter whose turn is taken back sleeps ahead of those who have not had one."""
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True, slots=True)
class TurnRequest:
    """An attempt asks to be sent."""

    key: str
    """The digest of the rate limit's key. The key itself may hold a secret."""
    spacing: timedelta
    ticket: datetime | None
    """Its place in the queue, if it has asked before."""
    process: str | None = None
    task: str | None = None


@dataclass(frozen=True, slots=True)
class Cooldown:
    """The remote has asked, with `Retry-After`, that nothing be sent for a while."""

    key: str
    span: timedelta


@dataclass(frozen=True, slots=True)
class Deferred:
    """Nothing was sent. Ask again with the ticket: at `until`, or without one, when called."""

    until: datetime | None
    key: str
    ticket: datetime
    """With `until` it stands for a turn. Without, it orders the sleepers of one priority."""


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


@dataclass(slots=True, kw_only=True)
class RateQueue:
    """The queue of attempts for one key."""

    key: str
    free_at: datetime
    """The earliest that the next attempt may be sent."""
    tail: datetime
    """The next turn to give out."""
    seen_at: datetime
    """The time of its last change, by which a clock that has stepped back is noticed."""
    last_ticket: datetime
    """That of the newest sleeper."""
    spacing: timedelta = timedelta()
    """That of the newest attempt. Zero until one has asked."""
    process: str | None = None
    task: str | None = None
    """Where the newest attempt was made. People know a queue by this, since its key is hidden."""
    held_until: datetime | None = None
    slid: timedelta = timedelta()
    """A ticket plus this is its holder's turn."""
    restarted: bool = False
    """It has been moved up to the present, and nothing has been sent since."""
    has_sleepers: bool = False
    """Whether it may have any. It is cleared by a call that finds none."""
    contested: int = 0
    """Counts the turns that sleepers of several priorities wanted."""

    @classmethod
    def new(cls, key: str, now: datetime) -> "RateQueue":
        return cls(key=key, free_at=now, tail=now, seen_at=now, last_ticket=now)

    @property
    def call_at(self) -> datetime | None:
        """When there may next be a turn for a sleeper."""
        if not self.has_sleepers:
            return None
        if self.tail > self.free_at:
            return min(self.tail - NEAR, self._last_turn + _GRACE)
        return self.tail - NEAR

    def ask(self, request: TurnRequest, now: datetime) -> timedelta | Deferred:
        """Take the next turn and return how long to wait for it, or defer the attempt."""
        self._follow_clock(now)
        ticket = request.ticket
        if ticket is None or not self.spacing:
            self._take_rate(request, now)
        if ticket:
            self._restart_if_stalled(ticket + self.slid, now)
        self._close_up(now)
        if ticket is None and (self.has_sleepers or self.tail - now > NEAR):
            self.has_sleepers, self.last_ticket = True, max(now, self.last_ticket + _TICK)
            return Deferred(None, self.key, self.last_ticket)

        turn = ticket and ticket + self.slid
        if turn is None or turn >= self.tail or self._has_lost(turn, now):
            turn = None
        # Sleepers are called in order, so one that has no turn and must wait anyway joins them.
        must_queue = turn is None and self.has_sleepers and self.tail > now
        if ticket and (must_queue or max(turn or self.tail, self.free_at) - now > _FAR):
            self.has_sleepers = True
            return Deferred(None, self.key, ticket - _TO_THE_FRONT)
        turn = turn or self._give_turn(now)
        send_at = max(turn, self.free_at, now)
        if not self._is_passed(turn):
            self._slide(send_at - turn)
        elif send_at - now > LEAD:
            # It was overtaken, and gets the next turn, for which the others make room.
            self._slide(self.spacing)
        if send_at - now > LEAD:
            return Deferred(send_at, self.key, send_at - self.slid)
        self.free_at, self.restarted = send_at + self.spacing, False
        self.tail = max(self.tail, self.free_at)
        return send_at - now

    def count_near_turns(self, now: datetime) -> int:
        """Return how many sleepers may be called now."""
        self._follow_clock(now)
        self._close_up(now)
        room = now + NEAR - max(self.tail, now)
        return max(room // self._gap + 1, 0)

    def call(self, now: datetime) -> Deferred:
        """Give the next turn to a sleeper."""
        turn = self._give_turn(now)
        return Deferred(max(turn - _EARLY, now), self.key, turn - self.slid)

    def cool_down(self, cooldown: Cooldown, now: datetime) -> None:
        self._follow_clock(now)
        until = now + cooldown.span
        self.held_until = max(until, self.held_until or until)
        if until > self.free_at:
            self._slide(until - self.free_at)
            self.free_at = until
            self._close_up(now)

    def reset(self, now: datetime) -> None:
        """Forget the last call and any `Retry-After`, so that the next attempt is sent at once."""
        self._follow_clock(now)
        self.free_at = self.tail = min(self.free_at, now)
        self.held_until = None

    @property
    def _gap(self) -> timedelta:
        # With no rate known, the first sleeper is called alone, and brings its own.
        return self.spacing or _GRACE

    @property
    def _last_turn(self) -> datetime:
        return self.tail - self._gap

    def _follow_clock(self, now: datetime) -> None:
        """After a step back, go on as if no time had passed since the last change."""
        if (step := now - self.seen_at) < timedelta():
            self._slide(step)
            self.free_at += step
            self.held_until = self.held_until and self.held_until + step
        self.seen_at = now

    def _take_rate(self, request: TurnRequest, now: datetime) -> None:
        """Let this attempt's rate hold for all, counting from the last call."""
        if not self.spacing:
            self.free_at = self.tail = min(self.free_at, now + request.spacing)
        elif change := request.spacing - self.spacing:
            self.free_at += change
            self.tail += change
        self.free_at = max(self.free_at, self.held_until or self.free_at)
        self.tail = max(self.tail, self.free_at)
        self.spacing, self.process, self.task = request.spacing, request.process, request.task

    def _give_turn(self, now: datetime) -> datetime:
        if (idle := now - self.tail) > timedelta():
            # Turns that are still out stay just ahead of this one, in case their holders come.
            self._slide(idle)
            self.free_at += idle
        turn = self.tail
        self.tail += self._gap
        return turn

    def _close_up(self, now: datetime) -> None:
        """Take back the turns that are out, if they are now far off or their holders are gone."""
        is_abandoned = self._last_turn + _GRACE <= now < self.tail
        if is_abandoned or self._last_turn - now > _FAR:
            self.tail = self.free_at

    def _restart_if_stalled(self, turn: datetime, now: datetime) -> None:
        """After an outage the waiters come in any order, so those ahead get their turns back.

        Only once, since they may be gone.
        """
        if self.free_at <= turn < min(self.tail, now - _STALL) and not self.restarted:
            self._slide(now - self.free_at)
            self.free_at, self.restarted = now, True

    def _is_passed(self, turn: datetime) -> bool:
        return turn <= self.free_at - self.spacing

    def _has_lost(self, turn: datetime, now: datetime) -> bool:
        """Whether a turn is long past. One that was overtaken just now takes the next instead."""
        return self._is_passed(turn) and max(self.free_at, now) - turn > _GRACE

    def _slide(self, span: timedelta) -> None:
        self.slid += span
        self.tail += span
