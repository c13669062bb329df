"""Notices, in a server that keeps running, that its database has been restored."""

import logging

from stepwell_engine.engine import Engine
from stepwell_engine.operations import hold
from stepwell_workers.shared.background import Duty
from stepwell_workers.shared.broker import Broker

logger = logging.getLogger("stepwell.hold")

PERIOD_S = 2


class HoldWatcher:
    """Logs the hold, drops caches and renames the queues.

    The statements that hand out work enforce the hold.
    """

    def __init__(self, engine: Engine, broker: Broker) -> None:
        self.on_hold = False
        self._engine = engine
        self._broker = broker
        self._identity: str | None = None
        self.duty = Duty("looking for a restore", self.look, PERIOD_S)

    def look(self) -> None:
        state = hold.read_state(self._engine.database)
        if state.identity != self._identity:
            # A restore forgets the newest versions, whose numbers are then given out again.
            self._engine.catalog.clear()
        self._broker.installation = state.installation
        if state.on_hold and not self.on_hold:
            logger.warning(hold.EXPLANATION)
        if self.on_hold and not state.on_hold:
            logger.info("the hold is lifted, so work goes on")
        self.on_hold, self._identity = state
