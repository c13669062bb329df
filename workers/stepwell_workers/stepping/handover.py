"""Gives other workers the steps that a stopping worker has received and will not begin."""

import logging
from collections.abc import Sequence

from stepwell_engine.errors import Unavailable
from stepwell_engine.store import workers
from stepwell_engine.store.database import Database

logger = logging.getLogger("stepwell.worker")

_DATABASE_WAIT_S = 1


def hand_over(database: Database, steps: Sequence[tuple[str, int]]) -> None:
    """Mark the steps as not sent, so that a reconciler sends them again at once.

    Celery would hand their messages back only after the worker's last call has ended.
    """
    if not steps:
        return
    try:
        with database.connection(timeout=_DATABASE_WAIT_S) as connection:
            workers.mark_unsent(connection, steps)
    except Unavailable:
        logger.debug("cannot hand %d steps over, so they will count as lost", len(steps))
