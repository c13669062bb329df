"""Asking the cluster's rate limits for turns, and holding them back."""

from collections.abc import Sequence
from datetime import timedelta

from stepwell_engine.engine import Engine
from stepwell_engine.machine.pacing import Cooldown, Deferred, TurnRequest
from stepwell_engine.store import rate_limits
from stepwell_engine.store.database import Connection

BATCH = 1000


def take_turns(
    engine: Engine, requests: Sequence[TurnRequest | Cooldown]
) -> list[timedelta | Deferred | None]:
    """Answer each in order: a `TurnRequest` as its `RateQueue` does, and a `Cooldown` with None."""

    def write(connection: Connection) -> list[timedelta | Deferred | None]:
        queues, now = rate_limits.lock_queues(connection, {request.key for request in requests})
        answers: list[timedelta | Deferred | None] = []
        for request in requests:
            queue = queues[request.key]
            if isinstance(request, Cooldown):
                queue.cool_down(request, now)
            answers.append(queue.ask(request, now) if isinstance(request, TurnRequest) else None)
        rate_limits.save_queues(connection, queues)
        return answers

    return engine.database.transaction(write)


def forget_idle_queues(engine: Engine) -> bool:
    """Delete one batch, and say whether more may be waiting."""
    with engine.database.connection() as connection:
        return rate_limits.delete_idle(connection, limit=BATCH) == BATCH
