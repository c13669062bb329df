"""Finds the pools that definitions name, for a worker that serves them all."""

import logging

from stepwell_engine.engine import Database
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations.workers import list_pools
from stepwell_workers.shared.background import Duty

logger = logging.getLogger("stepwell.worker")

PERIOD_S = 0.5


def new_pools(database: Database, known: list[str]) -> list[str]:
    """Return the pools that are not known yet, or none while the database is down."""
    try:
        return sorted(set(list_pools(database)).difference(known))
    except Unavailable:
        return []


def following_pools(database: Database, pools: list[str]) -> Duty:
    """Return the duty that adds each new pool to `pools`."""

    def add_new_pools() -> None:
        for pool in new_pools(database, pools):
            pools.append(pool)
            logger.info("serving pool %s too", pool)

    return Duty("looking for new pools", add_new_pools, PERIOD_S)
