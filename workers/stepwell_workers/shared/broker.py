"""How Stepwell reaches Redis, and what it calls things there."""

import ssl
from typing import Any
from urllib.parse import parse_qs, urlsplit

import redis

STEP_TASK = "stepwell.step"
ANNOUNCEMENTS = "stepwell.announcements"

_TIMEOUT_S = 2

TRANSPORT_OPTIONS: dict[str, Any] = {
    # Postgres recovers lost messages. Redis's own bookkeeping would only repeat ETA tasks.
    "ack_emulation": False,
    "priority_steps": [0],
    # A frozen Redis would otherwise block its callers for good.
    "socket_timeout": _TIMEOUT_S,
    "socket_connect_timeout": _TIMEOUT_S,
    "max_retries": 0,
    "health_check_interval": 5,
}


def queue_name(pool: str) -> str:
    return f"stepwell.{pool}"


def broker_url(redis_url: str) -> str:
    """Return the URL as kombu spells it, which differs for a Unix socket."""
    if not redis_url.startswith("unix://"):
        return redis_url
    parts = urlsplit(redis_url)
    database = parse_qs(parts.query).get("db", ["0"])[0]
    return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={database}"


def broker_ssl(redis_url: str) -> dict[str, Any] | None:
    """Return kombu's TLS options. Without them it does not verify the server's certificate."""
    return {"ssl_cert_reqs": ssl.CERT_REQUIRED} if redis_url.startswith("rediss://") else None


def redis_client(redis_url: str) -> redis.Redis:
    return redis.Redis.from_url(
        redis_url, socket_timeout=_TIMEOUT_S, socket_connect_timeout=_TIMEOUT_S
    )
