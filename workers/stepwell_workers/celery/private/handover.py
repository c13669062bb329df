"""Gives the other workers the steps that a stopping one has received and will not begin."""

import logging
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

from celery.worker import state

from stepwell_engine.errors import Unavailable
from stepwell_engine.store import workers
from stepwell_engine.store.database import Database

logger = logging.getLogger("stepwell.worker")

_PATIENCE_S = 1


class Handover:
    """Celery would hand its messages back only after the last call has ended."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._given: WeakSet[Any] = WeakSet()

    def give_waiting(self) -> None:
        """The timers, and the steps that wait for a slot."""
        waiting = {*state.scheduled_requests, *state.reserved_requests}
        waiting -= {*state.active_requests, *self._given}
        self._given.update(waiting)
        self.give([(request.args[0], request.args[1]) for request in waiting])

    def give(self, steps: Sequence[tuple[str, int]]) -> None:
        if not steps:
            return
        try:
            with self._database.connection(timeout=_PATIENCE_S) as connection:
                workers.mark_unsent(connection, steps)
        except Unavailable:
            logger.debug("cannot hand %d steps over, so they will count as lost", len(steps))
