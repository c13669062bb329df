"""Deletes idle rate limits, expired events, and what has outlived STEPWELL_RETENTION."""

from stepwell_engine.engine import Engine
from stepwell_engine.operations import events, rate_limits, retention
from stepwell_schema.time import Duration
from stepwell_workers.shared.background import Duty

PERIOD_S = 5


def pruning(engine: Engine, period: Duration | None) -> Duty:
    """Return the duty that deletes one batch at each run."""

    def prune() -> bool:
        more = rate_limits.forget_idle_queues(engine)
        more |= events.prune_events(engine)
        return (period is not None and retention.prune(engine, period)) or more

    # Resting as long as a batch took leaves the database to the steps half of the time.
    return Duty("deleting expired records", prune, PERIOD_S, rest_ratio=1)
