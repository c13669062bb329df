"""Asking the cluster's rate limits for turns, and holding them back."""

from collections.abc import Sequence
from datetime import timedelta

from stepwell_engine.engine import Engine
from stepwell_engine.machine.pacing import Deferred, Hold, Pace
from stepwell_engine.store import rate_limits
from stepwell_engine.store.database import Connection

BATCH = 1000


def consult_lines(
    engine: Engine, requests: Sequence[Pace | Hold]
) -> list[timedelta | Deferred | None]:
    """Answer each in order: a `Pace` as its `Line` does, and a `Hold` with None."""

    def write(connection: Connection) -> list[timedelta | Deferred | None]:
        lines, now = rate_limits.lock_lines(connection, {request.line for request in requests})
        answers: list[timedelta | Deferred | None] = []
        for request in requests:
            line = lines[request.line]
            if isinstance(request, Hold):
                line.hold(request, now)
            answers.append(line.ask(request, now) if isinstance(request, Pace) else None)
        rate_limits.save_lines(connection, lines)
        return answers

    return engine.database.transaction(write)


def forget_idle_lines(engine: Engine) -> bool:
    """Delete one batch, and say whether more may be waiting."""
    with engine.database.connection() as connection:
        return rate_limits.delete_idle(connection, limit=BATCH) == BATCH
