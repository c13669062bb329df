"""Which proxy a request goes through, by HTTP_PROXY, HTTPS_PROXY and NO_PROXY.

Workers and the client share these rules.
"""

from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network, ip_address
from urllib.parse import SplitResult, unquote_to_bytes, urlsplit
from urllib.request import getproxies_environment

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from stepwell_client.errors import SetupError


@dataclass(frozen=True, slots=True)
class Proxy:
    host: str
    """An IPv6 address has no brackets."""
    port: int
    login: bytes | None = field(repr=False)
    """`user:password`."""

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def headers(self) -> dict[str, str]:
        """The headers that are meant for the proxy itself."""
        if self.login is None:
            return {}
        return {"Proxy-Authorization": f"Basic {b64encode(self.login).decode()}"}


def proxy_for(url: str) -> Proxy | None:
    """Return the proxy for a URL, or None to connect directly. Raises `SetupError`."""
    target = urlsplit(url)
    setting = getproxies_environment().get(target.scheme)
    if not setting or _is_exempt(target):
        return None
    # A proxy on another machine would reach its own loopback, not ours.
    if _is_loopback(target.hostname or "") and not _is_loopback(_host(_parse(setting))):
        return None
    return _read_proxy(target.scheme, setting)


def check_proxies() -> None:
    """Raise `SetupError` if a proxy that a call could need is unusable."""
    settings = getproxies_environment()
    if settings.get("no") == "*":
        return
    for scheme in ("http", "https"):
        if setting := settings.get(scheme):
            _read_proxy(scheme, setting)


def _is_exempt(target: SplitResult) -> bool:
    """Whether NO_PROXY lists it. Before 2.34, requests let shop.test match workshop.test."""
    host = target.hostname or ""
    names = [f".{host}", f".{host}:{target.port}"]
    listed = getproxies_environment().get("no", "").lower().replace(" ", "")
    for entry in filter(None, listed.split(",")):
        if any(name.endswith(f".{entry.lstrip('.')}") for name in names):
            return True
        with suppress(ValueError):
            if IPv4Address(host) in IPv4Network(entry, strict=False):
                return True
    return listed == "*"


def _read_proxy(scheme: str, setting: str) -> Proxy:
    parts = _parse(setting)
    host = _host(parts)
    if parts.scheme != "http" or not host or parts.request_uri != "/":
        # The value may hold a password, so the message does not repeat it.
        raise SetupError(
            f"{scheme.upper()}_PROXY must be a URL like http://proxy.example.com:3128, "
            "with any user:password@ percent-encoded. https:// and SOCKS proxies are not "
            "supported. To use no proxy, unset it or set NO_PROXY to *."
        )
    login = None
    if parts.auth:
        user, _, password = parts.auth.partition(":")
        login = unquote_to_bytes(f"{user}:{password}")
    return Proxy(host, parts.port or 80, login)


def _parse(setting: str) -> Url:
    setting = setting.strip()
    try:
        return parse_url(setting if "://" in setting else f"http://{setting}")
    except LocationParseError:
        return Url()


def _host(parts: Url) -> str:
    return (parts.host or "").strip("[]")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
