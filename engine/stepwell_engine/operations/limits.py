"""Rate limits and locks together, as operators see them."""

from typing import Annotated

from stepwell_engine.engine import Engine
from stepwell_engine.errors import NotFound
from stepwell_engine.operations.locks import LockReset, LockSummary, list_locks, reset_lock
from stepwell_engine.operations.rate_limits import RateLimitQueue, list_queues, reset_queue
from stepwell_engine.records import Record, about

DEFAULT_LISTED = 100
MAX_LISTED = 1000


class Limits(Record):
    """The rate limits and locks that are in use, the longest queue first."""

    rate_limits: list[RateLimitQueue]
    locks: Annotated[list[LockSummary], about(example=[])]


class LimitReset(Record):
    """What was reset."""

    rate_limit: Annotated[bool, about("Whether a rate limit has that key or id.", True)]
    lock: Annotated[LockReset | None, about("If a lock has it.")] = None


def list_limits(engine: Engine, limit: int = DEFAULT_LISTED) -> Limits:
    return Limits(list_queues(engine, limit=limit), list_locks(engine, limit=limit))


def reset_limit(engine: Engine, key_or_id: str) -> LimitReset:
    """Reset the rate limit with this key or id, and the lock with it."""
    is_rate_limit = reset_queue(engine, key_or_id)
    try:
        return LimitReset(is_rate_limit, reset_lock(engine, key_or_id))
    except NotFound:
        if is_rate_limit:
            return LimitReset(is_rate_limit)
        raise NotFound(
            "no rate limit or lock has that key or id; `stepwell limits` lists them"
        ) from None
