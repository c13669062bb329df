"""The server's settings: every `STEPWELL_*` variable is read and checked here."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from stepwell_engine.errors import SetupError


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    database_url: str = field(repr=False)
    redis_url: str = field(repr=False)
    database_connections: int = 8
    """The most that one process opens for its pool."""
    lease_ms: int = 10_000
    """How long a dead worker's steps wait before another takes them."""
    stock_transport: bool = False
    """Read one message per round trip with kombu's own Redis transport."""
    log_level: str = "info"


def read_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    return Settings(
        database_url=read_database_url(environ),
        redis_url=_url(
            environ,
            "STEPWELL_REDIS_URL",
            schemes=("redis", "rediss", "unix"),
            example="redis://localhost:6379/0",
        ),
        database_connections=_integer(environ, "STEPWELL_DATABASE_CONNECTIONS", 8, 2, 1000),
        lease_ms=_integer(environ, "STEPWELL_LEASE_MS", 10_000, 1000, 600_000),
        stock_transport=_boolean(environ, "STEPWELL_STOCK_TRANSPORT") or False,
        log_level=_choice(environ, "STEPWELL_LOG_LEVEL", ("info", "debug", "warning", "error")),
    )


def read_database_url(environ: Mapping[str, str] = os.environ) -> str:
    return _url(
        environ,
        "STEPWELL_DATABASE_URL",
        schemes=("postgresql", "postgres"),
        example="postgresql://stepwell@localhost/stepwell",
    )


def _url(environ: Mapping[str, str], name: str, *, schemes: tuple[str, ...], example: str) -> str:
    url = environ.get(name, "").strip()
    if not url:
        raise SetupError(
            f"{name} is not set. Set it to something like {example}, "
            "or run `stepwell dev`, which starts its own servers."
        )
    # The value may hold a password, so the message does not repeat it.
    if not url.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise SetupError(f"{name} must be a URL like {example}.")
    return url


def _integer(environ: Mapping[str, str], name: str, default: int, low: int, high: int) -> int:
    text = environ.get(name, "").strip()
    if not text:
        return default
    if not (text.isascii() and text.isdigit() and len(text) < 20 and low <= int(text) <= high):
        raise SetupError(f"{name} must be a whole number from {low} to {high}, not {text!r}.")
    return int(text)


def _boolean(environ: Mapping[str, str], name: str) -> bool | None:
    if not environ.get(name, "").strip():
        return None
    return _choice(environ, name, ("true", "false", "1", "0")) in ("true", "1")


def _choice(environ: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str:
    """The first choice is the default."""
    text = environ.get(name, "").strip().lower() or choices[0]
    if text not in choices:
        raise SetupError(f"{name} must be one of {', '.join(choices)}, not {text!r}.")
    return text
