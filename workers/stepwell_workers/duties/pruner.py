"""Deletes idle rate limits, and what has outlived STEPWELL_RETENTION. Every worker runs it."""

from stepwell_engine.engine import Engine
from stepwell_engine.operations import rate_limits, retention
from stepwell_schema.time import Duration
from stepwell_workers.shared.background import Duty

PERIOD_S = 5


class Pruner:
    def __init__(self, engine: Engine, period: Duration | None) -> None:
        self._engine = engine
        self._period = period
        # Resting as long as a batch took leaves the database to the steps half of the time.
        self.duty = Duty("deleting expired records", self.run_once, PERIOD_S, rest_ratio=1)

    def run_once(self) -> bool:
        """Delete one batch, and return whether more may be waiting."""
        more = rate_limits.forget_idle_queues(self._engine)
        return (self._period is not None and retention.prune(self._engine, self._period)) or more
