"""What the machine asks of an HTTP caller, and the two things that it can hear back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MAX_RESPONSE_BYTES = 8 * 1024 * 1024
REDIRECTS = frozenset({301, 302, 303, 307, 308})


@dataclass(frozen=True, slots=True)
class Tls:
    """A fetch's own TLS settings, each as PEM text."""

    ca: str | None = None
    """The authorities to trust in place of the system's."""
    cert: str | None = None
    key: str | None = field(default=None, repr=False)

    def without_client_certificate(self) -> "Tls | None":
        return None if self.ca is None else Tls(self.ca)


@dataclass(frozen=True, slots=True)
class TokenRequest:
    """The POST that gets an OAuth token."""

    url: str
    authorization: str = field(repr=False)
    """The header that holds the client's id and secret."""
    form: bytes


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str]
    """No two names differ by case alone."""
    body: bytes | None
    timeout_ms: int
    """One deadline for all of it, from name lookup to the last byte, redirects included."""
    only_once: bool
    """Never use a kept-alive connection: its reset would look like a crash after receipt."""
    oauth2: TokenRequest | None = None
    """How the caller gets the token for the `Authorization` header."""
    tls: Tls | None = None


@dataclass(frozen=True, slots=True)
class Redirect:
    """A redirect that was followed."""

    status: int
    location: str
    """The absolute URL, without user information."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    """Names in lower case; repeated headers joined with a comma and a space."""
    body: bytes
    """Decompressed. Reading stops soon after `MAX_RESPONSE_BYTES` is passed."""
    acted_on: bool = False
    """A 301, 302 or 303 was followed, so the first request took effect."""
    redirects: tuple[Redirect, ...] = ()


@dataclass(frozen=True, slots=True)
class NoResponse:
    code: Literal["pre.error", "pre.timeout", "pre.auth", "http.timeout", "http.disconnected"]
    message: str
    acted_on: bool = False
    redirects: tuple[Redirect, ...] = ()
