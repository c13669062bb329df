"""The client's requests session, whose connections know whether a request went out.

The class of an error cannot tell: requests raises the same ones before and after sending.
"""

import os
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, MaxRetryError

from stepwell_client.proxies import Proxy

KEPT_CONNECTIONS = 32


class LongPoll:
    """Lets another thread hang up on a request that the server is holding, and on later ones."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self.hung_up = False

    def attach(self, connected: socket.socket | None) -> None:
        with self._lock:
            self._socket = connected
        if self.hung_up:
            self.hang_up()

    def hang_up(self) -> None:
        """Close only the sending half, so that a reply already on its way is still read."""
        with self._lock, suppress(OSError):
            self.hung_up = True
            if self._socket:
                # A TLS socket's own method would also stop decrypting.
                socket.socket.shutdown(self._socket, socket.SHUT_WR)


@dataclass
class Attempt:
    """One try of a request."""

    max_idle_s: float
    """A kept connection that has been idle for this long is replaced."""
    connect_s: float
    silence_s: float
    """How long the server may be silent once it is connected."""
    poll: LongPoll = field(default_factory=LongPoll)
    sent: bool = False
    """Whether any of the request may have left."""


class Broken(Exception):
    """No whole reply came. The text is the reason."""


_attempt: ContextVar[Attempt] = ContextVar("attempt")


class Session(requests.Session):
    """Follows no redirect, and reads neither .netrc nor the environment. Threads may share it."""

    def __init__(self, url: str, proxy: Proxy | None) -> None:
        super().__init__()
        self._url = url
        self.trust_env = False
        if proxy:
            # Without the login, which requests would quote in its errors.
            self.proxies = {"all": f"http://{proxy.authority}"}
        for scheme in ("http://", "https://"):
            self.mount(scheme, _Adapter(proxy))

    def exchange(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        data: bytes | None,
        attempt: Attempt,
    ) -> tuple[int, bytes]:
        """Send a request once, and give the reply's status and body. Raises `Broken`."""
        _attempt.set(attempt)
        try:
            request = requests.Request(method, self._url, headers, data=data).prepare()
            # Added afterwards, since preparing would turn an escaped name such as ".." into dots.
            request.url = f"{request.url}{target}"
            response = self.send(request, timeout=(attempt.connect_s, attempt.silence_s))
        except (OSError, HTTPError) as error:
            raise Broken(_reason(error)) from error
        except ValueError as error:
            # http.client raises this when a connection was closed under it.
            if not attempt.sent:
                raise
            raise Broken(error) from error
        return response.status_code, response.content

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None


class _Connection(HTTPConnection):
    _idle_since = 0.0
    _reusable_in_pid: int | None = None

    @property
    def is_connected(self) -> bool:
        """Whether the pool may reuse it. A forked process must not read its parent's replies."""
        return (
            self._reusable_in_pid == os.getpid()
            and time.monotonic() - self._idle_since < _attempt.get().max_idle_s
            and super().is_connected
        )

    def request(self, *arguments: Any, **options: Any) -> None:
        if self.is_closed:
            self.connect()
        _attempt.get().sent = True
        super().request(*arguments, **options)

    def getresponse(self) -> Any:
        poll = _attempt.get().poll
        poll.attach(self.sock)
        try:
            response = super().getresponse()
        finally:
            poll.attach(None)
        self._idle_since = time.monotonic()
        self._reusable_in_pid = None if poll.hung_up else os.getpid()
        return response


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


class _Adapter(HTTPAdapter):
    def __init__(self, proxy: Proxy | None) -> None:
        super().__init__(pool_maxsize=KEPT_CONNECTIONS)
        self._proxy_headers = proxy.headers if proxy else {}
        _use_own_pools(self.poolmanager)
        if proxy:
            # The adapter keeps this manager, and uses it for every request.
            _use_own_pools(self.proxy_manager_for(f"http://{proxy.authority}"))

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        return self._proxy_headers

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        # Before 2.32.5, requests puts a context with certifi's authorities here.
        return host, {name: value for name, value in pool.items() if name != "ssl_context"}

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """Leave urllib3 to verify by the system's authorities or SSL_CERT_FILE, not certifi's."""


def _use_own_pools(manager: PoolManager) -> None:
    manager.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
    # Otherwise `close` would leave the sockets to the garbage collector.
    manager.pools.dispose_func = HTTPConnectionPool.close


def _reason(error: object) -> object:
    """The failure itself, without the layers that requests and urllib3 wrap it in."""
    match error:
        case requests.RequestException(args=[inner, *_]) | MaxRetryError(reason=inner):
            return _reason(inner)
        case HTTPError():
            return error.__cause__ or error.args[-1]
    return error
