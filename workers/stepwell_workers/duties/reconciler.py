"""Sends the messages that Redis has lost, and timers that are near. Every worker runs it."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from stepwell_engine.engine import Engine
from stepwell_engine.operations import recovery
from stepwell_workers.shared import lanes
from stepwell_workers.shared.background import Duty
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.stepping.leases import Leases

logger = logging.getLogger("stepwell.reconciler")

PERIOD_S = 0.5
WHOLE_SEARCH_PERIOD_S = 60
"""A search begins where the last one did. This often it begins anew, to find a very late commit."""
BESIDE_BACKLOG_PERIOD_S = 3
BESIDE_BACKLOG_REST_RATIO = 50
"""The search beside a backlog reads all of that, so it is made only now and then."""


@dataclass
class Reconciler:
    engine: Engine
    pools: Sequence[str]
    publisher: Publisher
    leases: Leases
    broker: Broker
    reads_lanes: bool = True

    def __post_init__(self) -> None:
        self._timers_may_be_lost = False
        self._search_starts: dict[str, datetime | None] = {}
        self._whole_search_at = 0.0
        self._beside_backlog_at: dict[str, float] = {}
        self.duty = Duty("sending overdue steps", self.run_once, PERIOD_S)

    def resend_timers_soon(self) -> None:
        """Have the next run send timers again. A worker loses its timers with its connection."""
        self._timers_may_be_lost = True

    def run_once(self) -> bool:
        """Send one batch of each kind for each pool, and return whether more is waiting."""
        if self._timers_may_be_lost:
            for pool in self.pools:
                recovery.forget_sent_timers(self.engine, pool)
            self._timers_may_be_lost = False
        # Taken out, so that a round that fails is followed by a whole search.
        starts, self._search_starts = self._search_starts, {}
        if time.monotonic() >= self._whole_search_at:
            starts, self._whole_search_at = {}, time.monotonic() + WHOLE_SEARCH_PERIOD_S
        more = False
        for pool in self.pools:
            queue = self.broker.queue_name(pool)
            if not self.reads_lanes:
                lanes.unsort(self.broker.client, queue)
            # Asked first, so that nothing is marked as sent while Redis is down.
            backlog = lanes.backlog(self.broker.client, queue)
            starts[pool] = recovery.search_start(self.engine, pool, after=starts.get(pool))
            lost = self._resend_lost(pool, backlog, since=starts[pool])
            if lost:
                self.engine.counts.republished(pool, lost)
                logger.info("sent %d overdue steps of pool %s again", lost, pool)
            horizon_ms = self.publisher.horizon_ms()
            near = recovery.send_near_timers(self.engine, pool, horizon_ms=horizon_ms)
            more |= max(lost, near) == recovery.BATCH
        self._search_starts = starts
        return more

    def _resend_lost(self, pool: str, backlog: lanes.Backlog, *, since: datetime | None) -> int:
        take_expired = self.leases.may_take_expired()
        resend = partial(
            recovery.resend_lost, self.engine, pool, since=since, take_expired=take_expired
        )
        lost, began = resend(oldest_queued=backlog.oldest), time.monotonic()
        if lost or not backlog.processes or began < self._beside_backlog_at.get(pool, 0):
            return lost
        # One process's backlog must not hold up the recovery of another's steps.
        lost = resend(oldest_queued=backlog.oldest_unsorted, but_for=backlog.processes)
        rest_s = (time.monotonic() - began) * BESIDE_BACKLOG_REST_RATIO
        self._beside_backlog_at[pool] = began + max(rest_s, BESIDE_BACKLOG_PERIOD_S)
        return lost
