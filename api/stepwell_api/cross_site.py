"""Keeps strangers out while authentication is off: web pages, and whoever is behind a proxy."""

import ipaddress
import re
from collections.abc import Collection

from flask import request
from werkzeug.exceptions import Forbidden

_PORT = re.compile(r":[0-9]*$")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")


def refuse_strangers(loopback_names: Collection[str] | None, *, allow_proxies: bool) -> None:
    if not allow_proxies:
        _refuse_proxied()
    _refuse_cross_site(loopback_names)


def _refuse_proxied() -> None:
    """A proxy on this machine connects from loopback, on behalf of anyone."""
    for name in _PROXY_HEADERS:
        if name in request.headers:
            raise Forbidden(
                f"a request through a proxy is refused: it has the header {name}, and "
                "authentication is off; start the server with STEPWELL_AUTH=true, or with "
                "STEPWELL_AUTH=false if whoever reaches the proxy may be an admin"
            )


def _refuse_cross_site(loopback_names: Collection[str] | None) -> None:
    """`loopback_names` is None on a server that listens beyond loopback, under names unknown."""
    host = request.environ.get("HTTP_HOST", "").lower()
    origin = request.environ.get("HTTP_ORIGIN")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        raise Forbidden("a request from another site is refused: Origin is not this server")
    # A page can point its own name at 127.0.0.1, and is then of the same origin.
    if host and loopback_names is not None:
        name = _PORT.sub("", host).strip("[]")
        if name not in loopback_names and not is_loopback(name):
            raise Forbidden(
                "a request from another site is refused: this server listens on loopback, "
                "so Host must be localhost or a loopback address"
            )


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
