"""Keeps the leases of the steps that this process holds.

Renewal has a native thread and its own connection, so that busy greenlets cannot starve it.
"""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

import psycopg
from gevent.monkey import get_original

from stepwell_engine.engine import Connection, connect
from stepwell_engine.operations.clock import ClockReading, read_clock
from stepwell_engine.operations.steps import Claim
from stepwell_engine.operations.workers import renew_if_held
from stepwell_workers.shared.background import Duty

logger = logging.getLogger("stepwell.leases")

_BEATS_PER_LEASE = 10
_STOP_WAIT_S = 2
_CLOCK_STEP = 0.1
_RENEW_AFTER = 0.2
_SEND_WITHIN = 0.8
"""All are fractions of a lease. The time after `_SEND_WITHIN` is for the request to leave."""


@dataclass(slots=True)
class Lease:
    """This worker's right to run one step, for a limited time."""

    instance_id: str
    length_s: float
    confirmed_from: float
    """The monotonic clock just before the statement that last set the lease."""

    def has_time_left(self) -> bool:
        """Return whether a request that is sent now would leave before the lease expires."""
        return time.monotonic() < self.confirmed_from + self.length_s * _SEND_WITHIN


class Leases:
    """Renews the leases of this worker's steps, all in one statement."""

    def __init__(self, database_url: str, *, lease_ms: int) -> None:
        self.lease_ms = lease_ms
        self._length_s = lease_ms / 1000
        self._database_url = database_url
        self._connection: Connection | None = None
        self._held: dict[str, Lease] = {}
        self._connected_since = self._last_beat = -math.inf
        self._clock: ClockReading | None = None

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Renew leases until the block ends."""
        duty = Duty("renewing leases", self.run_once, self._length_s / _BEATS_PER_LEASE)
        new_lock, start_thread = get_original("_thread", ["allocate_lock", "start_new_thread"])
        going_on, running = new_lock(), new_lock()

        def repeat() -> None:
            duty.repeat(lambda pause_s: going_on.acquire(timeout=pause_s))
            running.release()

        going_on.acquire()
        running.acquire()
        start_thread(repeat, ())
        try:
            yield
        finally:
            # A thread that is still at work while Python shuts down can crash the process.
            going_on.release()
            running.acquire(timeout=_STOP_WAIT_S)

    @contextmanager
    def hold(self, claim: Claim) -> Iterator[Lease]:
        """Keep renewing the claim's lease until the block ends."""
        lease = Lease(claim.snapshot.instance.id, self._length_s, claim.asked_at)
        self._held[claim.snapshot.claim] = lease
        try:
            yield lease
        finally:
            del self._held[claim.snapshot.claim]

    def expired_before(self) -> datetime | None:
        """Return the time by which a lease must have expired for this worker to take its step.

        After an outage or a step of the database's clock every lease looks expired, so it is None
        while the holders get one lease period to renew. It is counted on this machine's monotonic
        clock, so it also holds for a step that has not been noticed yet.
        """
        # The clock first: the other thread sets it last.
        clock, now = self._clock, time.monotonic()
        if clock and self._is_unbroken(now) and now - self._connected_since >= self._length_s:
            return clock.time + timedelta(seconds=now - clock.answered_at)
        return None

    def may_take_expired(self) -> bool:
        return self.expired_before() is not None

    def run_once(self) -> None:
        """Renew the leases that are getting old. If the clock has stepped, renew them all."""
        try:
            self._connection = self._connection or connect(self._database_url)
            clock = read_clock(self._connection)
            step_s = clock.step_since(self._clock) if self._clock else 0
            has_stepped = abs(step_s) > self._length_s * _CLOCK_STEP
            self._renew(self._connection, older_than=0 if has_stepped else _RENEW_AFTER)
        except psycopg.Error as error:
            if self._connection:
                logger.warning("cannot renew leases: %s", error)
                self._connection.close()
            self._connection, self._last_beat = None, -math.inf
            return
        if has_stepped:
            logger.warning("the database's clock has stepped by %+.1f s", step_s)
        now = time.monotonic()
        if has_stepped or not self._is_unbroken(now):
            self._connected_since = now
        self._last_beat, self._clock = now, clock

    def _renew(self, connection: Connection, *, older_than: float) -> None:
        began = time.monotonic()
        old = {
            claim: lease
            for claim, lease in self._held.copy().items()
            if began - lease.confirmed_from >= self._length_s * older_than
        }
        pairs = [(lease.instance_id, claim) for claim, lease in old.items()]
        # Even with none, since a read-only database must not count as connected.
        for claim in renew_if_held(connection, pairs, lease_ms=self.lease_ms):
            old[claim].confirmed_from = began

    def _is_unbroken(self, now: float) -> bool:
        return now - self._last_beat < self._length_s / 2
