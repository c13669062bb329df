"""Keeps the leases of the steps that this process holds.

Renewal has a native thread and its own connection, so that busy greenlets cannot starve it.
"""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg
from gevent.monkey import get_original

from stepwell_engine.engine import Connection, connect
from stepwell_engine.operations.steps import Claim
from stepwell_engine.operations.workers import renew_if_held
from stepwell_workers.shared.background import Duty

logger = logging.getLogger("stepwell.leases")

_BEATS_PER_LEASE = 10
_STOP_WAIT_S = 2
_RENEW_AFTER = 0.2
_SEND_WITHIN = 0.8
"""Both are fractions of a lease. The time after `_SEND_WITHIN` is for the request to leave."""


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

    def may_take_expired(self) -> bool:
        """Return whether this worker may take over steps whose lease has expired.

        After an outage every lease looks expired, so the holders get one lease period to renew.
        """
        now = time.monotonic()
        return self._is_unbroken(now) and now - self._connected_since >= self._length_s

    def run_once(self) -> None:
        """Renew the leases that are getting old. With none, it still proves the connection."""
        began = time.monotonic()
        old = {
            claim: lease
            for claim, lease in self._held.copy().items()
            if began - lease.confirmed_from > self._length_s * _RENEW_AFTER
        }
        try:
            self._connection = self._connection or connect(self._database_url)
            pairs = [(lease.instance_id, claim) for claim, lease in old.items()]
            renewed = renew_if_held(self._connection, pairs, lease_ms=self.lease_ms)
        except psycopg.Error as error:
            if self._connection:
                logger.warning("cannot renew leases: %s", error)
                self._connection.close()
            self._connection, self._last_beat = None, -math.inf
            return
        for claim in renewed:
            old[claim].confirmed_from = began
        now = time.monotonic()
        if not self._is_unbroken(now):
            self._connected_since = now
        self._last_beat = now

    def _is_unbroken(self, now: float) -> bool:
        return now - self._last_beat < self._length_s / 2
