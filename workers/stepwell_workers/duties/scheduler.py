"""Starts the instances of schedules. Every worker runs it, whatever its pools."""

import logging

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import occurrences
from stepwell_workers.shared.background import Duty

logger = logging.getLogger("stepwell.scheduler")

BATCH = 50
PERIOD_S = 0.25
PAUSE_AFTER_FAILURE_S = 2


class Scheduler:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.duty = Duty("firing schedules", self.run_once, PERIOD_S, PAUSE_AFTER_FAILURE_S)

    def run_once(self) -> bool:
        """Fire one batch, and return whether more may be due."""
        due = occurrences.due_schedules(self._engine, BATCH)
        more_is_due = len(due) == BATCH
        for row in due:
            try:
                more_is_due |= occurrences.fire(self._engine, row)
            except Unavailable:
                raise
            except Exception:
                logger.exception("schedule %s failed, and will be tried again", row.name)
                occurrences.set_aside(self._engine, row)
        return more_is_due
