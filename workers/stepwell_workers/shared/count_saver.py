"""Adds a process's counts to the installation's totals, every second and as it stops."""

import logging
import threading

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations.metrics import save_counts

logger = logging.getLogger("stepwell.metrics")

PERIOD_S = 1.0


class CountSaver:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="counts", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        last = False
        while not last:
            last = self._closing.wait(PERIOD_S)
            try:
                save_counts(self._engine)
            except Unavailable as error:
                logger.debug("cannot save the metrics: %s", error)
            except Exception:
                logger.exception("saving the metrics failed")
