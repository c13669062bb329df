"""The check of Redis before a process starts. No message shows a password."""

import redis

from stepwell_engine.errors import SetupError
from stepwell_workers.shared.redis_connections import SentinelRefusal, connection_pool
from stepwell_workers.shared.redis_url import parse_redis_url

OLDEST_REDIS = (6, 2)


class RedisUnreachable(SetupError):
    """Redis did not answer. It may be down, or its address may be wrong."""


def check_redis(text: str) -> None:
    """Raise `SetupError` unless Redis answers and is new enough."""
    try:
        with redis.Redis.from_pool(connection_pool(parse_redis_url(text))) as client:
            version = str(client.info("server")["redis_version"])
    except SentinelRefusal as error:
        raise SetupError(f"{error} in STEPWELL_REDIS_URL.") from None
    except redis.AuthenticationError:
        raise SetupError(
            "Redis refused the login. Check the user and password in STEPWELL_REDIS_URL."
        ) from None
    except redis.ResponseError as error:
        raise SetupError(
            f"Redis refused the connection ({error}). "
            "Check the database number and the user's rights in STEPWELL_REDIS_URL."
        ) from None
    except redis.RedisError as error:
        raise RedisUnreachable(
            f"Cannot reach Redis ({str(error).rstrip('.')}). "
            "Check that it is running, and the host and port in STEPWELL_REDIS_URL."
        ) from None
    if tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
        raise SetupError(
            f"Redis {version} is too old. "
            f"Point STEPWELL_REDIS_URL at Redis {OLDEST_REDIS[0]}.{OLDEST_REDIS[1]} or newer."
        )
