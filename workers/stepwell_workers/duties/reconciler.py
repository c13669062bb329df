"""Sends the messages that Redis has lost, and timers that are near. Every worker runs it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from stepwell_engine.engine import Engine
from stepwell_engine.operations import recovery
from stepwell_workers.shared.background import Duty
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.messages import oldest_queued
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.stepping.leases import Leases

logger = logging.getLogger("stepwell.reconciler")

PERIOD_S = 0.5


@dataclass
class Reconciler:
    engine: Engine
    pools: Sequence[str]
    publisher: Publisher
    leases: Leases
    broker: Broker

    def __post_init__(self) -> None:
        self._timers_may_be_lost = False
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
        more = False
        for pool in self.pools:
            # Asked first, so that nothing is marked as sent while Redis is down.
            head = oldest_queued(self.broker, pool)
            lost = recovery.resend_lost(
                self.engine, pool, oldest_queued=head, take_expired=self.leases.may_take_expired()
            )
            if lost:
                self.engine.counts.republished(pool, lost)
                logger.info("sent %d overdue steps of pool %s again", lost, pool)
            horizon_ms = self.publisher.horizon_ms()
            near = recovery.send_near_timers(self.engine, pool, horizon_ms=horizon_ms)
            more |= max(lost, near) == recovery.BATCH
        return more
