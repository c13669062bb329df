"""The check of Redis before a server starts. No message shows a password."""

import os
import secrets
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any

import redis

from stepwell_engine.errors import SetupError
from stepwell_workers.shared.broker import UNUSED_KEY
from stepwell_workers.shared.redis_connections import SentinelRefusal, connection_pool
from stepwell_workers.shared.redis_url import RedisUrl, parse_redis_url

OLDEST_REDIS = (6, 2)

RIGHTS = (
    "~stepwell.* ~_kombu.* ~*.pidbox ~celeryev.* "
    "&stepwell.* &/{db}.celery.pidbox &/{db}.celeryev/* "
    "+info +ping +select +lpush +lpushx +brpop +rpop +lindex +llen +exists +del "
    "+eval +lmove +lpos +lrem +lrange "
    "+sadd +srem +smembers +multi +exec +publish +subscribe +psubscribe +punsubscribe"
)
"""All that the API, a worker and Flower need, as `ACL SETUSER` takes it."""

_PASSING_ERRORS = ("MISCONF", "NOREPLICAS", "BUSY")
_FILE_OPTIONS = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_NO_CLUSTER = (
    "STEPWELL_REDIS_URL leads to a Redis Cluster, where a worker cannot wait on several queues at "
    "once. Use a single Redis, or Sentinel for failover."
)


class RedisUnreachable(SetupError):
    """Redis cannot be used at the moment. It may be down, or its address may be wrong."""


def check_redis(text: str) -> None:
    """Raise `SetupError` unless Redis lets this user do all that the servers do."""
    url = parse_redis_url(text)
    for name in _FILE_OPTIONS:
        if name in url.options and not os.access(url.options[name], os.R_OK):
            raise SetupError(f"Cannot read the {name} of STEPWELL_REDIS_URL. Check that path.")
    try:
        with closing(connection_pool(url)) as pool:
            connection = pool.get_connection()
            for command in _trials(url):
                _try(connection, command, url)
    except SentinelRefusal as error:
        raise SetupError(f"{error} in STEPWELL_REDIS_URL.") from None
    except redis.AuthenticationError:
        raise SetupError(
            "Redis refused the login. Check the user and password in STEPWELL_REDIS_URL."
        ) from None
    except redis.ResponseError as error:
        raise _explain_refusal("the connection", error, url) from None
    except redis.RedisError as error:
        raise RedisUnreachable(
            f"Cannot reach Redis ({str(error).rstrip('.')}). "
            "Check that it is running, and the host and port in STEPWELL_REDIS_URL."
        ) from None


def _trials(url: RedisUrl) -> list[tuple[str, ...]]:
    """List each command that a server uses, on each kind of key. They leave nothing behind."""
    name = secrets.token_hex(4)
    queue, bindings = f"stepwell.{name}.check", f"_kombu.binding.{name}"
    control, events = f"/{url.database}.celery.pidbox", f"/{url.database}.celeryev/*"
    return [
        ("INFO", "server"),
        ("PING",),
        ("LINDEX", queue, "-1"),
        ("LLEN", queue),
        ("EXISTS", queue),
        ("RPOP", queue, "1"),
        ("EVAL", "return 0", "0"),
        ("LMOVE", queue, queue, "RIGHT", "LEFT"),
        ("LPOS", queue, ""),
        ("LREM", queue, "1", ""),
        ("LRANGE", queue, "0", "-1"),
        ("DEL", queue),
        ("LPUSHX", UNUSED_KEY, ""),
        ("BRPOP", queue, UNUSED_KEY, "0.001"),
        ("LPUSH", queue, ""),
        ("DEL", queue),
        ("LLEN", f"{name}.reply.celery.pidbox"),
        ("LLEN", f"celeryev.{name}"),
        ("SMEMBERS", bindings),
        ("SREM", bindings, ""),
        ("SADD", bindings, ""),
        ("SREM", bindings, ""),
        ("MULTI",),
        ("EXEC",),
        ("PUBLISH", queue, ""),
        ("PUNSUBSCRIBE", control),
        # Last, since a connection that has subscribed can do nothing else.
        ("SUBSCRIBE", queue),
        ("PSUBSCRIBE", control),
        ("PSUBSCRIBE", events),
    ]


def _try(connection: Any, command: tuple[str, ...], url: RedisUrl) -> None:
    try:
        # A full Redis is no reason to refuse a worker, which may be just what empties it.
        with suppress(redis.OutOfMemoryError):
            connection.send_command(*command)
            reply = connection.read_response(push_request=True)
            if command[0] == "INFO":
                _check_server(_fields(reply))
    except redis.ResponseError as error:
        raise _explain_refusal(f"`{' '.join(command[:2])}`", error, url) from None


def _fields(info: bytes) -> dict[str, str]:
    lines = info.decode(errors="replace").splitlines()
    return dict(line.split(":", 1) for line in lines if ":" in line)


def _check_server(info: Mapping[str, str]) -> None:
    # The second is Valkey's name for it.
    mode = info.get("redis_mode") or info.get("server_mode")
    if mode == "cluster":
        raise SetupError(_NO_CLUSTER)
    if mode == "sentinel":
        raise SetupError(
            "STEPWELL_REDIS_URL leads to a Sentinel. Write it as "
            "redis+sentinel://HOST:PORT/NAME/0, with the name of the master."
        )
    version = info["redis_version"]
    if tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
        raise SetupError(
            f"Redis {version} is too old. "
            f"Point STEPWELL_REDIS_URL at Redis {OLDEST_REDIS[0]}.{OLDEST_REDIS[1]} or newer."
        )


def _explain_refusal(what: str, error: redis.ResponseError, url: RedisUrl) -> SetupError:
    reason = str(error).rstrip(". ")
    if isinstance(error, redis.exceptions.NoPermissionError) or "NOPERM" in reason:
        return SetupError(
            f"Redis refused {what} ({reason}). "
            f"Give the user in STEPWELL_REDIS_URL these rights: {RIGHTS.format(db=url.database)}"
        )
    if isinstance(error, redis.exceptions.ClusterCrossSlotError) or "cluster mode" in reason:
        return SetupError(_NO_CLUSTER)
    if isinstance(error, redis.ReadOnlyError | redis.exceptions.MasterDownError):
        return RedisUnreachable(
            "Redis is a read-only replica. Point STEPWELL_REDIS_URL at the master, or at its "
            "Sentinels with redis+sentinel://."
        )
    if reason.startswith(_PASSING_ERRORS):
        return RedisUnreachable(f"Redis refuses writes for now ({reason}).")
    return SetupError(
        f"Redis refused {what} ({reason}). "
        "Check the database number in STEPWELL_REDIS_URL, and that Redis has this command."
    )
