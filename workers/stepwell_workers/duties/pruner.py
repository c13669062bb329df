"""Deletes idle rate limits, and what has outlived STEPWELL_RETENTION. Every worker runs it."""

import logging
import time

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import rate_limits, retention
from stepwell_schema.time import Duration

logger = logging.getLogger("stepwell.pruner")

PERIOD_S = 5


class Pruner:
    def __init__(self, engine: Engine, period: Duration | None) -> None:
        self._engine = engine
        self._period = period

    def run_once(self) -> bool:
        """Delete one batch, and say whether more may be waiting."""
        more = rate_limits.forget_idle_lines(self._engine)
        return (self._period is not None and retention.prune(self._engine, self._period)) or more

    def run_forever(self) -> None:
        while True:
            more = False
            started = time.monotonic()
            try:
                more = self.run_once()
            except Unavailable as error:
                logger.debug("cannot delete expired instances: %s", error)
            except Exception:
                logger.exception("the pruner failed, and will try again")
            # Resting as long as the batch took leaves the database to the steps half of the time.
            time.sleep(time.monotonic() - started if more else PERIOD_S)
