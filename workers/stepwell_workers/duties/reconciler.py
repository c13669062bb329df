"""Makes up for what Redis does not hold. It runs in every worker, with no leader."""

import logging
import time
from collections.abc import Sequence

import redis

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import recovery
from stepwell_workers.shared.messages import oldest_queued
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.stepping.leases import Leases

logger = logging.getLogger("stepwell.reconciler")

PERIOD_S = 0.5


class Reconciler:
    def __init__(
        self,
        engine: Engine,
        pools: Sequence[str],
        *,
        publisher: Publisher,
        leases: Leases,
        redis_client: redis.Redis,
    ) -> None:
        self._engine = engine
        self._pools = pools
        self._publisher = publisher
        self._leases = leases
        self._redis = redis_client
        self._timers_in_doubt = False

    def doubt_timers(self) -> None:
        """Celery drops its ETA tasks with its connection, as does a worker that is killed."""
        self._timers_in_doubt = True

    def run_once(self) -> bool:
        """Do one batch of each duty for each pool, and say whether more is waiting."""
        if self._timers_in_doubt:
            for pool in self._pools:
                recovery.forget_sent_timers(self._engine, pool)
            self._timers_in_doubt = False
        more = False
        for pool in self._pools:
            # Asked first, so that nothing is marked as sent while Redis is down.
            head = oldest_queued(self._redis, pool)
            lost = recovery.resend_lost(
                self._engine, pool, oldest_queued=head, take_lapsed=self._leases.may_take_lapsed()
            )
            if lost:
                self._engine.counts.republished(pool, lost)
                logger.info("sent %d overdue steps of pool %s again", lost, pool)
            horizon_ms = self._publisher.horizon_ms()
            near = recovery.send_near_timers(self._engine, pool, horizon_ms=horizon_ms)
            more |= max(lost, near) == recovery.BATCH
        return more

    def run_forever(self) -> None:
        while True:
            more = False
            try:
                more = self.run_once()
            except (Unavailable, redis.RedisError) as error:
                logger.debug("cannot reconcile: %s", error)
            except Exception:
                logger.exception("the reconciler failed, and will try again")
            time.sleep(0.01 if more else PERIOD_S)
