"""Gives other workers the steps that a stopping worker has received and will not begin."""

import logging
from collections.abc import Sequence

from stepwell_engine.engine import Database
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import workers

logger = logging.getLogger("stepwell.worker")


def hand_over(database: Database, steps: Sequence[tuple[str, int]]) -> None:
    """Mark the steps as not sent, so that a reconciler sends them again at once.

    Celery would hand their messages back only after the worker's last call has ended.
    """
    if not steps:
        return
    try:
        workers.mark_unsent(database, steps)
    except Unavailable:
        logger.debug("cannot hand %d steps over, so they will count as lost", len(steps))
