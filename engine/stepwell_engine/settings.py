"""The server's settings: every `STEPWELL_*` variable is read and checked here."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network
from pathlib import Path

from stepwell_engine.egress import EgressPolicy, Network
from stepwell_engine.errors import SetupError
from stepwell_engine.machine.log import BODY_BYTES, MAX_TEXT_BYTES
from stepwell_engine.rules import Limits
from stepwell_schema.time import Duration, TimeError, parse_duration
from stepwell_schema.values import name_fault

PERMISSIONS = ("read", "operate", "deploy", "worker", "admin")

MAX_TOKEN_NAMES = 100
"""The most groups, and the most processes, that a token can have."""
MIN_TOKEN_LENGTH = 32
# In UTF-8 it must still fit in one header.
MAX_TOKEN_LENGTH = 2000

_SEED_FILE = "STEPWELL_SEED_TOKENS_FILE"
# A "#" that follows other text belongs to it: cutting there would store a weaker token.
_SEED_KINDS = ("subject:", "group:", "process:")
_COMMENT = re.compile(r"(^|\s)#.*")
_ORIGIN = re.compile(r"https?://([a-z0-9_.-]{1,253}|\[[0-9a-f:.]{2,45}\])(:[0-9]{1,5})?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    database_url: str = field(repr=False)
    redis_url: str = field(repr=False)
    database_connections: int = 8
    """The most that one process opens for its pool."""
    lease_ms: int = 10_000
    """How long a dead worker's steps wait before another takes them."""
    stock_transport: bool = False
    """Read one message at a time, with kombu's own Redis transport, which is slower."""
    log_level: str = "info"
    log_format: str = "text"
    log_body_bytes: int = BODY_BYTES
    """The longest body that an instance's log keeps whole."""
    auth: bool | None = None
    """Whether the API needs tokens. None leaves that to the address it listens on."""
    public_url: str | None = None
    """The origin under which people reach the API, for the commands that the console prints."""
    egress: EgressPolicy = field(default_factory=EgressPolicy)
    retention: Duration | None = None
    """How long a settled tree is kept. None keeps everything."""
    rule_limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True, slots=True, kw_only=True)
class SeedToken:
    label: str | None
    perms: tuple[str, ...]
    token: str = field(repr=False)
    subject: str | None = None
    groups: tuple[str, ...] = ()
    processes: tuple[str, ...] = ()


def read_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    return Settings(
        database_url=read_database_url(environ),
        redis_url=read_redis_url(environ),
        database_connections=_integer(environ, "STEPWELL_DATABASE_CONNECTIONS", 8, 2, 1000),
        lease_ms=_integer(environ, "STEPWELL_LEASE_MS", 10_000, 1000, 600_000),
        stock_transport=_boolean(environ, "STEPWELL_STOCK_TRANSPORT") or False,
        log_level=_choice(environ, "STEPWELL_LOG_LEVEL", ("info", "debug", "warning", "error")),
        log_format=_choice(environ, "STEPWELL_LOG_FORMAT", ("text", "json")),
        log_body_bytes=_integer(environ, "STEPWELL_LOG_BODY_BYTES", BODY_BYTES, 0, MAX_TEXT_BYTES),
        auth=_boolean(environ, "STEPWELL_AUTH"),
        public_url=_origin(environ, "STEPWELL_PUBLIC_URL"),
        egress=EgressPolicy(
            allow=_networks(environ, "STEPWELL_EGRESS_ALLOW"),
            deny=_networks(environ, "STEPWELL_EGRESS_DENY"),
        ),
        retention=_retention(environ, "STEPWELL_RETENTION"),
        rule_limits=_rule_limits(environ),
    )


def read_database_url(environ: Mapping[str, str] = os.environ) -> str:
    return _url(
        environ,
        "STEPWELL_DATABASE_URL",
        schemes=("postgresql", "postgres"),
        example="postgresql://stepwell@localhost/stepwell",
    )


def read_redis_url(environ: Mapping[str, str] = os.environ) -> str:
    return _url(
        environ,
        "STEPWELL_REDIS_URL",
        schemes=("redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel"),
        example="redis://localhost:6379/0",
    )


def read_flower_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    """Read Flower's settings, which need no database URL."""
    return read_settings({**environ, "STEPWELL_DATABASE_URL": "postgresql://"})


def read_flower_login(environ: Mapping[str, str] = os.environ) -> str | None:
    login = environ.get("STEPWELL_FLOWER_LOGIN", "").strip()
    user, _, password = login.partition(":")
    if login and not (user and password and login.isascii() and login.isprintable()):
        raise SetupError("STEPWELL_FLOWER_LOGIN must be user:password, in printable ASCII.")
    return login or None


def read_seed_tokens(environ: Mapping[str, str] = os.environ) -> list[SeedToken] | None:
    """The tokens in the seed file, or None if no file is named.

    Apart from `read_settings`, so that workers need not be able to read the file.
    No message repeats any of the file, or the variable's value: either could be a token.
    """
    path = environ.get(_SEED_FILE, "").strip()
    if not path:
        return None
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"Cannot read the file in {_SEED_FILE}: {error.strerror}.") from None
    except UnicodeError:
        raise SetupError(f"The file in {_SEED_FILE} is not UTF-8. Save it as UTF-8.") from None

    seeds = []
    line_of_token: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if entry := _COMMENT.sub("", line).strip():
            place = f"{_SEED_FILE}, line {number}"
            seed = _seed_token(entry, place=place)
            if (first := line_of_token.setdefault(seed.token, number)) != number:
                raise SetupError(f"{place}: line {first} has the same token. Give each its own.")
            seeds.append(seed)
    return seeds


def _seed_token(entry: str, *, place: str) -> SeedToken:
    parts = [part.strip() for part in entry.split("=", 2)]
    if len(parts) != 3:
        raise SetupError(f"{place}: write it as label=perm,perm=token.")
    label, listed, token = parts
    items = dict.fromkeys(item.strip() for item in listed.split(","))
    names = {kind: _seed_names(items, kind, place=place) for kind in _SEED_KINDS}
    perms = tuple(item for item in items if not item.startswith(_SEED_KINDS))
    if fault := name_fault(label):
        raise SetupError(f"{place}: the label {fault}.")
    if not perms or not set(perms) <= set(PERMISSIONS):
        raise SetupError(
            f"{place}: in label=perm,perm=token each perm must be one of {', '.join(PERMISSIONS)}."
        )
    if not (MIN_TOKEN_LENGTH <= len(token) <= MAX_TOKEN_LENGTH and token.isprintable()):
        raise SetupError(
            f"{place}: the token must be {MIN_TOKEN_LENGTH} to {MAX_TOKEN_LENGTH} "
            "printable characters."
        )
    return SeedToken(
        label=label or None,
        perms=perms,
        token=token,
        subject=next(iter(names["subject:"]), None),
        groups=names["group:"],
        processes=names["process:"],
    )


def _seed_names(items: Iterable[str], kind: str, *, place: str) -> tuple[str, ...]:
    """Read the names of the items of one kind, such as `group:finance`."""
    names = tuple(item.removeprefix(kind).strip() for item in items if item.startswith(kind))
    for name in names:
        if fault := name_fault(name) if name else "is empty":
            raise SetupError(f"{place}: the name after `{kind}` {fault}.")
    if len(names) > (most := 1 if kind == "subject:" else MAX_TOKEN_NAMES):
        raise SetupError(f"{place}: a token has at most {most} of `{kind}`.")
    return names


def _retention(environ: Mapping[str, str], name: str) -> Duration | None:
    text = environ.get(name, "").strip()
    if not text:
        return None
    start = datetime(2000, 1, 1, tzinfo=UTC)
    try:
        period = parse_duration(text)
        end = period.after(start, UTC)
    except TimeError as error:
        raise SetupError(f"{name}: {error}.") from None
    if not start + timedelta(seconds=1) <= end <= start.replace(year=2100):
        raise SetupError(
            f"{name} must be from 1s to 100y, not {text!r}. Unset it to keep everything."
        )
    return period


def _rule_limits(environ: Mapping[str, str]) -> Limits:
    usual = Limits()

    def read(name: str, default: int, high: int) -> int:
        return _integer(environ, name, default, 1, high)

    return Limits(
        steps=read("STEPWELL_RULES_STEPS", usual.steps, 10**9),
        ops_budget=read("STEPWELL_RULES_OPS_BUDGET", usual.ops_budget, 10**9),
        written_bytes=read("STEPWELL_RULES_WRITTEN_BYTES", usual.written_bytes, 2**30),
        depth=read("STEPWELL_RULES_DEPTH", usual.depth, 200),
        array_index=read("STEPWELL_RULES_ARRAY_INDEX", usual.array_index, 10**7),
        time_ms=read("STEPWELL_RULES_TIME_MS", usual.time_ms, 600_000),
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


def _origin(environ: Mapping[str, str], name: str) -> str | None:
    origin = environ.get(name, "").strip().lower().removesuffix("/")
    if origin and not _ORIGIN.fullmatch(origin):
        raise SetupError(
            f"{name} must be a URL like https://stepwell.example.com, with no path or login."
        )
    return origin or None


def _integer(environ: Mapping[str, str], name: str, default: int, low: int, high: int) -> int:
    text = environ.get(name, "").strip()
    if not text:
        return default
    if not (text.isascii() and text.isdigit() and len(text) < 20 and low <= int(text) <= high):
        raise SetupError(f"{name} must be a whole number from {low} to {high}, not {text!r}.")
    return int(text)


def _networks(environ: Mapping[str, str], name: str) -> list[Network]:
    try:
        return [ip_network(entry) for entry in environ.get(name, "").replace(",", " ").split()]
    except ValueError as error:
        raise SetupError(
            f"{name} must list networks or addresses, as in 10.0.0.0/8,fd00::/8: {error}."
        ) from None


def _boolean(environ: Mapping[str, str], name: str) -> bool | None:
    if not environ.get(name, "").strip():
        return None
    return _choice(environ, name, ("true", "false", "1", "0")) in ("true", "1")


def _choice(environ: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str:
    """Read a variable that must be one of `choices`. The first is the default."""
    text = environ.get(name, "").strip().lower() or choices[0]
    if text not in choices:
        raise SetupError(f"{name} must be one of {', '.join(choices)}, not {text!r}.")
    return text
