"""Finds the pools that definitions name, for a worker that serves them all."""

import logging
import time
from collections.abc import Callable

from stepwell_engine.errors import Unavailable
from stepwell_engine.store.database import Database
from stepwell_engine.store.definitions import read_pools

logger = logging.getLogger("stepwell.worker")

PERIOD_S = 0.5


def new_pools(database: Database, known: list[str]) -> list[str]:
    """Empty while the database is down."""
    try:
        with database.connection() as connection:
            return sorted(set(read_pools(connection)).difference(known))
    except Unavailable:
        return []


def follow_pools(database: Database, pools: list[str], on_new: Callable[[str], None]) -> None:
    """Add to `pools`, for ever."""
    while True:
        time.sleep(PERIOD_S)
        try:
            for pool in new_pools(database, pools):
                on_new(pool)
                pools.append(pool)
                logger.info("serving pool %s too", pool)
        except Exception:
            logger.exception("looking for new pools failed, and will be tried again")
