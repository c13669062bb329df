"""Checks and encodes a request, and works out where a redirect leads. It does no I/O."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin

from stepwell_client.proxies import Proxy
from stepwell_engine.machine.http import REDIRECTS, Request
from stepwell_workers.caller.errors import CallError
from stepwell_workers.caller.url import Origin, Url, read_url

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_FRAMING_HEADERS = frozenset({"content-length", "host", "transfer-encoding", "upgrade"})
_DEFAULT_HEADERS = {
    "user-agent": "User-Agent: stepwell",
    "accept": "Accept: */*",
    "accept-encoding": "Accept-Encoding: gzip",
}


class Hop(NamedTuple):
    """One request of an attempt: the first, or one that a redirect led to."""

    method: str
    url: Url
    header_lines: dict[str, str]
    """By lower-case name."""
    body: bytes | None
    has_left_origin: bool = False
    """A redirect has led to another origin, so the task's credentials are no longer sent."""

    @property
    def asks_to_close(self) -> bool:
        return "close" in self.header_lines.get("connection", "").lower()

    def with_bearer(self, token: str) -> "Hop":
        line = f"Authorization: Bearer {token}"
        return self._replace(header_lines={**self.header_lines, "authorization": line})

    def encode(self, proxy: Proxy | None = None) -> bytes:
        """Return the request's bytes, for the server itself or for a proxy that forwards them."""
        target, header_lines = self.url.target, self.header_lines
        if proxy:
            own = {name.lower(): f"{name}: {value}" for name, value in proxy.headers.items()}
            target, header_lines = self.url.without_userinfo, header_lines | own
        lines = [
            f"{self.method} {target} HTTP/1.1",
            f"Host: {self.url.origin.authority}",
            *header_lines.values(),
        ]
        body = self.body or b""
        if body or self.method in ("POST", "PUT", "PATCH"):
            lines.append(f"Content-Length: {len(body)}")
        return b"".join(("\r\n".join(lines).encode(), b"\r\n\r\n", body))


def first_hop(request: Request) -> Hop:
    url = read_url(request.url)
    if not _TOKEN.fullmatch(request.method) or request.method == "CONNECT":
        raise CallError("the method must be one word, such as GET or POST, and not CONNECT")
    lines = _DEFAULT_HEADERS.copy()
    for name, value in request.headers.items():
        lines[name.lower()] = _header_line(name, value)
    return Hop(request.method, url, _with_userinfo(lines, url), request.body)


def next_hop(hop: Hop, *, status: int, headers: Mapping[str, str]) -> Hop | None:
    """Return the request that a response leads to. None if it is no redirect to be followed."""
    if status not in REDIRECTS or not headers.get("location"):
        return None
    try:
        url = read_url(urljoin(hop.url.without_userinfo, headers["location"]))
    except (CallError, ValueError):
        return None
    if hop.url.origin.tls and not url.origin.tls:
        return None
    within_origin = _is_within_origin(hop.url.origin, url.origin)
    lines = _with_userinfo(hop.header_lines if within_origin else _DEFAULT_HEADERS, url)
    has_left_origin = hop.has_left_origin or not within_origin
    if hop.method in ("GET", "HEAD"):
        return Hop(hop.method, url, lines, None, has_left_origin)
    if status == 303:
        lines = {name: line for name, line in lines.items() if not name.startswith("content-")}
        return Hop("GET", url, lines, None, has_left_origin)
    if status in (307, 308) and within_origin:
        return Hop(hop.method, url, lines, hop.body, has_left_origin)
    # A 301 or 302 does not say whether the write was done, or whether to send it again.
    return None


def _header_line(name: str, value: str) -> str:
    if not _TOKEN.fullmatch(name):
        raise CallError("a header name is empty or has a character such as a space or a colon")
    if name.lower() in _FRAMING_HEADERS:
        raise CallError("headers cannot set Host, Content-Length, Transfer-Encoding or Upgrade")
    if _UNSENDABLE.search(value):
        raise CallError("a header value contains a line break or another control character")
    return name + ": " + value.strip(" \t")


def _with_userinfo(lines: dict[str, str], url: Url) -> dict[str, str]:
    if url.basic_auth is None or "authorization" in lines:
        return lines
    return {**lines, "authorization": f"Authorization: {url.basic_auth}"}


def _is_within_origin(old: Origin, new: Origin) -> bool:
    """Whether both are the same service. A move from http to https on one host counts as such."""
    return old == new or (old.host == new.host and new.tls and not old.tls)
