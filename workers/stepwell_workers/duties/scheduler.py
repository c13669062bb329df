"""Starts the instances of schedules. Every worker runs it, whatever its pools."""

import logging
import time

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import occurrences

logger = logging.getLogger("stepwell.scheduler")

BATCH = 50
PERIOD_S = 0.25
PAUSE_AFTER_FAILURE_S = 2


class Scheduler:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def run_once(self) -> bool:
        """Fire one batch, and say whether more may be due."""
        due = occurrences.due_schedules(self._engine, BATCH)
        for row in due:
            try:
                occurrences.fire(self._engine, row)
            except Unavailable:
                raise
            except Exception:
                logger.exception("schedule %s failed, and will be tried again", row.name)
                occurrences.set_aside(self._engine, row)
        return len(due) == BATCH

    def run_forever(self) -> None:
        while True:
            try:
                if not self.run_once():
                    time.sleep(PERIOD_S)
            except Unavailable as error:
                logger.debug("cannot look for schedules that are due: %s", error)
                time.sleep(PAUSE_AFTER_FAILURE_S)
            except Exception:
                logger.exception("the scheduler failed, and will try again")
                time.sleep(PAUSE_AFTER_FAILURE_S)
