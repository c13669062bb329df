"""Reads `STEPWELL_REDIS_URL`. Every client connects with what is read here."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from stepwell_engine.errors import SetupError

DEFAULT_PORT = 6379
DEFAULT_SENTINEL_PORT = 26379
MAX_SECONDS = 600

_URL = re.compile(
    r"(?P<scheme>rediss?(?:\+sentinel)?|unix)://(?:(?P<login>[^/?#]*)@)?"
    r"(?P<hosts>[^/?#@]*)(?P<path>/[^?#]*)?(?:\?(?P<query>[^#]*))?"
)
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[\w:.%]+)\]|(?P<name>[\w.-]*))(?::(?P<port>[0-9]{0,5}))?")
_ESCAPING = "Percent-encode / ? # and % in the password, as %2F %3F %23 and %25"


@dataclass(frozen=True, slots=True, kw_only=True)
class RedisUrl:
    addresses: tuple[tuple[str, int], ...] = ()
    """The host and port of Redis, or of each Sentinel."""
    socket_path: str | None = None
    master_name: str | None = None
    """The name under which the Sentinels know Redis, if there are any."""
    database: int = 0
    tls: bool = False
    options: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    """Keyword arguments for redis-py's connections, with the login."""
    sentinel_login: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    def __str__(self) -> str:
        """Say where Redis is, without the login or the options."""
        if self.socket_path:
            return f"unix://{self.socket_path}?db={self.database}"
        hosts = ",".join(f"[{h}]:{p}" if ":" in h else f"{h}:{p}" for h, p in self.addresses)
        scheme = "rediss" if self.tls else "redis"
        if self.master_name:
            return f"{scheme}+sentinel://{hosts}/{self.master_name}/{self.database}"
        return f"{scheme}://{hosts}/{self.database}"


def parse_redis_url(text: str) -> RedisUrl:
    """Raise `SetupError` for a URL that cannot work. The message quotes no part of it."""
    match = _URL.fullmatch(text)
    # What follows an unescaped character of a password would be taken for a host, and logged.
    if not match or _has_stray_at_sign(match):
        raise _malformed(_ESCAPING)
    scheme, path = match["scheme"], _decode(match["path"] or "")
    user, _, password = (match["login"] or "").partition(":")
    options = _read_options(match["query"] or "", scheme)
    login = {"username": _decode(user), "password": _decode(password)}
    options |= {name: value for name, value in login.items() if value}
    sentinel_login = {
        name: options.pop(f"sentinel_{name}") for name in login if f"sentinel_{name}" in options
    }
    database = options.pop("db", None)

    if scheme == "unix":
        if match["hosts"] or not path:
            raise _malformed("Write a socket as unix:///PATH, with three slashes")
        return RedisUrl(socket_path=path, database=database or 0, options=options)

    master_name, number, port = None, path.strip("/"), DEFAULT_PORT
    if scheme.endswith("+sentinel"):
        master_name, _, number = number.partition("/")
        port = DEFAULT_SENTINEL_PORT
        if not master_name:
            raise _malformed("Name the master, as in redis+sentinel://HOST,HOST,HOST/NAME/0")
    elif "," in match["hosts"]:
        raise _malformed("Only redis+sentinel:// takes several hosts")
    if not re.fullmatch(r"[0-9]{0,9}", number):
        raise _malformed("Its path must end in the number of a database, as in /0")
    return RedisUrl(
        addresses=tuple(_address(host, port) for host in match["hosts"].split(",")),
        master_name=master_name,
        database=int(number or 0) if database is None else database,
        tls=scheme.startswith("rediss"),
        options=options,
        sentinel_login=sentinel_login,
    )


def _has_stray_at_sign(match: re.Match[str]) -> bool:
    path, query = match["path"] or "", match["query"] or ""
    return "@" in query or ("@/" if match["scheme"] == "unix" else "@") in path


def _address(text: str, default_port: int) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(text)
    if not match or not 0 < (port := int(match["port"] or default_port)) < 65536:
        raise _malformed("Check its host and port")
    host = match["ipv6"] or match["name"] or "localhost"
    try:
        host.encode("idna")
    except UnicodeError:
        raise _malformed("Check its host and port") from None
    return host, port


def _decode(text: str) -> str:
    try:
        decoded = unquote(text, errors="strict")
        decoded.encode()
    except UnicodeError:
        raise _malformed(_ESCAPING) from None
    if "\0" in decoded:
        raise _malformed(_ESCAPING)
    return decoded


def _number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ValueError("a whole number")
    return int(text)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not 0 < float(text) <= MAX_SECONDS:
        raise ValueError(f"a number of seconds, above 0 and at most {MAX_SECONDS}")
    return float(text)


def _one_of(**values: object) -> Callable[[str], object]:
    def read(text: str) -> object:
        if text.lower() not in values:
            raise ValueError("one of " + ", ".join(values))
        return values[text.lower()]

    return read


_boolean = _one_of(true=True, false=False, yes=True, no=False, **{"1": True, "0": False})

_OPTIONS: Mapping[str, Callable[[str], object]] = {
    "db": _number,
    "username": str,
    "password": str,
    "client_name": str,
    "socket_timeout": _seconds,
    "socket_connect_timeout": _seconds,
    "health_check_interval": _number,
    "protocol": _one_of(**{"2": 2, "3": 3}),
}
_TCP_OPTIONS = {"socket_keepalive": _boolean}
_TLS_OPTIONS: Mapping[str, Callable[[str], object]] = {
    "ssl_cert_reqs": _one_of(required="required", optional="optional", none="none"),
    "ssl_check_hostname": _boolean,
    "ssl_ca_certs": str,
    "ssl_ca_path": str,
    "ssl_certfile": str,
    "ssl_keyfile": str,
    "ssl_password": str,
    "ssl_ciphers": str,
}
_SENTINEL_OPTIONS = {"sentinel_username": str, "sentinel_password": str}


def _read_options(query: str, scheme: str) -> dict[str, Any]:
    readers = {
        **_OPTIONS,
        **(_TCP_OPTIONS if scheme != "unix" else {}),
        **(_TLS_OPTIONS if scheme.startswith("rediss") else {}),
        **(_SENTINEL_OPTIONS if scheme.endswith("+sentinel") else {}),
    }
    options = {}
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        # An unknown name is not repeated, since it may be the rest of a password.
        if name not in readers:
            raise _malformed(f"With {scheme}:// the only options are {', '.join(readers)}")
        try:
            options[name] = readers[name](_decode(value))
        except ValueError as wanted:
            raise _malformed(f"Its option {name} must be {wanted}") from None
    if "ssl_keyfile" in options and "ssl_certfile" not in options:
        raise _malformed("Its option ssl_keyfile needs ssl_certfile")
    return options


def _malformed(advice: str) -> SetupError:
    return SetupError(f"STEPWELL_REDIS_URL is not a well-formed URL. {advice}.")
