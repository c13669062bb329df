"""Finds out whether Redis would take a message, and if not, why."""

import redis

from stepwell_engine.troubles import Cause, Trouble
from stepwell_workers.shared.broker import UNUSED_KEY, Broker
from stepwell_workers.shared.redis_connections import follow_master

_EFFECT = "so instances are accepted but do not move."


def redis_troubles(broker: Broker) -> list[Trouble]:
    cause: Cause
    follow_master(broker.client.connection_pool)
    try:
        # Redis refuses this whenever it would refuse a message, yet it stores nothing.
        broker.client.lpushx(UNUSED_KEY, "")
        return []
    except redis.OutOfMemoryError as error:
        cause, detail = "redis_full", str(error)
        text = f"Redis has reached its maxmemory, {_EFFECT} Raise that limit, or free memory."
    except (redis.ResponseError, redis.AuthenticationError) as error:
        cause, detail = "redis_refuses", str(error)
        text = f"Redis {_refusal(error)}, {_EFFECT}"
    except redis.RedisError as error:
        cause, detail = "redis_unreachable", str(error)
        text = f"Redis cannot be reached, {_EFFECT}"
    return [Trouble(cause, text, detail=detail)]


def _refusal(error: redis.RedisError) -> str:
    if isinstance(error, redis.ReadOnlyError):
        return "is a read-only replica"
    if isinstance(error, redis.AuthenticationError | redis.exceptions.NoPermissionError):
        return "refuses Stepwell's login, or has taken away its rights"
    return "refuses writes, as when it cannot save its data or lacks replicas"
