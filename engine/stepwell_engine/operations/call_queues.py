"""Letting steps go on that were held back for want of room."""

from collections.abc import Sequence

from stepwell_engine.engine import Engine
from stepwell_engine.store import call_queues


def list_queues(engine: Engine, pools: Sequence[str]) -> list[tuple[str, str]]:
    """List the pool and name of each queue in which a step is held."""
    with engine.database.connection() as connection:
        return call_queues.queues(connection, pools)


def wake_first(engine: Engine, pool: str, queue: str, count: int) -> int:
    """Send the messages of a queue's first steps, and say how many there were."""
    with engine.database.connection() as connection:
        wake_ups = call_queues.wake_first(connection, pool, queue, count)
    engine.notifier.wake(wake_ups)
    return len(wake_ups)
