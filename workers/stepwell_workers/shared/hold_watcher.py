"""Notices, in a server that keeps running, that its database has been restored."""

import logging
import threading

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import hold

logger = logging.getLogger("stepwell.hold")

PERIOD_S = 2


class HoldWatcher:
    """It only reports and drops caches. The statements that hand out work enforce the hold."""

    def __init__(self, engine: Engine) -> None:
        self.on_hold = False
        self._engine = engine
        self._identity: str | None = None
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="hold", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def look(self) -> None:
        state = hold.read_state(self._engine.database)
        if state.identity != self._identity:
            # A restore forgets the newest versions, whose numbers are then given out again.
            self._engine.catalog.clear()
        if state.on_hold and not self.on_hold:
            logger.warning(hold.EXPLANATION)
        if self.on_hold and not state.on_hold:
            logger.info("the hold is lifted, so work goes on")
        self.on_hold, self._identity = state

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self.look()
            except Unavailable as error:
                logger.debug("cannot look for a restore: %s", error)
            except Exception:
                logger.exception("looking for a restore failed, and will be tried again")
            self._closed.wait(PERIOD_S)
