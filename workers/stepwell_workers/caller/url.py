"""Parses a URL into the origin to connect to and the target to request."""

import re
import string
from base64 import b64encode
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from stepwell_workers.caller.errors import CallError

_URL = re.compile(
    r"(?P<scheme>https?)://(?:(?P<userinfo>[^/?#\\]*)@)?(?P<authority>[^/?#]*)"
    r"(?P<path>[^?#]*)(?P<query>[^#]*)",
    re.IGNORECASE | re.ASCII,
)
_CONTROL_OR_SURROGATE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_HOST = re.compile(r"[a-z0-9_.-]{1,254}|\[[0-9a-f:.]+\]")

# What browsers leave as it is. That includes "%", so that nothing is encoded twice.
_KEPT_IN_PATH = "".join(set(string.punctuation) - set('"<>\\^`{}'))
_KEPT_IN_QUERY = "".join(set(string.punctuation) - set("\"<>'"))


class Origin(NamedTuple):
    tls: bool
    host: str
    """In ASCII and lower case. An IPv6 address has no brackets."""
    port: int

    @property
    def scheme(self) -> str:
        return "https" if self.tls else "http"

    @property
    def has_default_port(self) -> bool:
        return self.port == (443 if self.tls else 80)

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def authority(self) -> str:
        """The host and port as a `Host` header has them, without a default port."""
        both = self.host_and_port
        return both.rpartition(":")[0] if self.has_default_port else both


class Url(NamedTuple):
    origin: Origin
    target: str
    """The path and query, as they are sent."""
    basic_auth: str | None

    @property
    def without_userinfo(self) -> str:
        return f"{self.origin.scheme}://{self.origin.authority}{self.target}"


def read_url(text: str) -> Url:
    if _CONTROL_OR_SURROGATE.search(text):
        raise CallError("the URL contains a line break or another control character")
    parts = _URL.match(text.strip(" "))
    if parts is None:
        raise CallError("the URL must start with http:// or https://")
    origin = _read_origin(parts["authority"], tls=parts["scheme"].lower() == "https")
    target = quote(parts["path"] or "/", _KEPT_IN_PATH) + quote(parts["query"], _KEPT_IN_QUERY)
    return Url(origin, target, _basic_auth(parts["userinfo"]) if parts["userinfo"] else None)


@lru_cache(maxsize=256)
def _read_origin(authority: str, *, tls: bool) -> Origin:
    invalid = CallError("the URL's host or port is not valid")
    try:
        parsed = parse_url(f"http://{authority}")
    except LocationParseError:
        raise invalid from None
    if parsed.path or parsed.port == 0 or not parsed.host or not _HOST.fullmatch(parsed.host):
        raise invalid
    return Origin(tls, parsed.host.strip("[]"), parsed.port or (443 if tls else 80))


def _basic_auth(userinfo: str) -> str:
    user, _, password = userinfo.partition(":")
    return "Basic " + b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
