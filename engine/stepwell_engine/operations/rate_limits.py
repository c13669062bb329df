"""Asking the cluster's rate limits for turns, calling their sleepers, and looking after them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict
from stepwell_engine.machine import sleepers
from stepwell_engine.machine.pacing import Cooldown, Deferred, TurnRequest, digest_of
from stepwell_engine.machine.state import Instance
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.records import Count, Name, Record, TaskId, Time, about
from stepwell_engine.store import rate_limits
from stepwell_engine.store.database import Connection
from stepwell_schema.time import time_text

BATCH = 1000
QUEUES_PER_CALL = 50
MOST_CALLED = 200
"""From one queue in one transaction."""

_HORIZON_MS = 1000
_ID = re.compile(r"[0-9a-f]{8,64}")


class RateLimitQueue(Record, kw_only=True):
    """The queue of one rate limit's key."""

    id: Annotated[str, about("The SHA-256 of its key, which is not stored.", "4381dc2a" * 8)]
    process: Annotated[Name | None, about("That of the newest attempt.", "remind")] = None
    task: Annotated[TaskId | None, about(example="send")] = None
    spacing_us: Annotated[int | None, about("Microseconds between two calls.", 250_000)] = None
    waiting: Annotated[Count, about(f"Counting stops at {rate_limits.MAX_COUNTED:,}.")]
    next_at: Annotated[Time, about("The earliest that the next call is sent.")]
    held_until: Annotated[Time | None, about("The end of a `Retry-After`.")] = None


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


def call_sleepers(engine: Engine) -> bool:
    """Give the near turns of one batch of queues to sleepers. Say whether more may be due."""
    with engine.database.connection() as connection:
        if not (due := rate_limits.due_queues(connection, limit=QUEUES_PER_CALL)):
            return False

    def call(changes: Changes) -> bool:
        # Others lock instances before queues, so here no locked instance is ever waited for.
        connection = changes.connection
        queues, now = rate_limits.lock_queues(connection, due)
        room = {key: min(queue.count_near_turns(now), MOST_CALLED) for key, queue in queues.items()}
        first: defaultdict[str | None, list[Instance]] = defaultdict(list)
        for sleeper in rate_limits.lock_first_sleepers(connection, room):
            first[sleeper.rate_key].append(sleeper)
        called = [sleepers.call(queues[key], first[key], room[key], now) for key in queues]
        changes.save([transition for some in called for transition in some])

        left = rate_limits.with_sleepers(connection, due)
        for key, queue in queues.items():
            queue.has_sleepers = key in left
        rate_limits.save_queues(connection, queues)
        return MOST_CALLED in map(len, called)

    return commit(engine, call, horizon_ms=_HORIZON_MS) or len(due) >= QUEUES_PER_CALL


def forget_idle_queues(engine: Engine) -> bool:
    """Delete one batch, and say whether more may be waiting."""
    with engine.database.connection() as connection:
        return rate_limits.delete_idle(connection, limit=BATCH) == BATCH


def list_queues(engine: Engine, *, limit: int = 100) -> list[RateLimitQueue]:
    """List the queues that have waiters, or would make a newcomer wait."""
    with engine.database.connection() as connection:
        rows = rate_limits.list_busy(connection, limit=limit)
    return [
        RateLimitQueue(
            id=row.digest,
            process=row.process,
            task=row.task,
            spacing_us=row.spacing_us or None,
            waiting=row.waiting,
            next_at=time_text(row.next_at),
            held_until=time_text(row.held_until) if row.held_until else None,
        )
        for row in rows
    ]


def reset_queue(engine: Engine, key_or_id: str) -> bool:
    """Let a queue's next attempt go at once, and say whether there is such a queue.

    An id may be cut to its first 8 digits or more.
    """

    def reset(connection: Connection) -> bool:
        found = rate_limits.find_digests(connection, digest_of(key_or_id))
        if not found and _ID.fullmatch(key_or_id):
            found = rate_limits.find_digests(connection, key_or_id)
        if len(found) > 1:
            raise Conflict(f"several rate limits' ids begin with {key_or_id}; give more of it")
        if found:
            queues, now = rate_limits.lock_queues(connection, found)
            queues[found[0]].reset(now)
            rate_limits.save_queues(connection, queues)
        return bool(found)

    return engine.database.transaction(reset)
