"""The connections of `AsyncClient`, on httpx."""

import asyncio
import math
import os
import ssl
from collections.abc import Mapping
from typing import Any

import httpx

from stepwell_client.awaiting import wait_for
from stepwell_client.connections import KEPT_CONNECTIONS, Attempt, Broken
from stepwell_client.errors import Invalid
from stepwell_client.proxies import Proxy


class AsyncSession:
    """As `connections.Session`, for code that `awaiting.run` has called.

    It uses httpx's pools without its client, so there are no cookies, redirects or .netrc.
    """

    def __init__(self, url: str, proxy: Proxy | None) -> None:
        self._url = url
        self._proxy = (
            httpx.Proxy(f"http://{proxy.authority}", headers=proxy.headers) if proxy else None
        )
        # The system's authorities or SSL_CERT_FILE, not certifi's. They are slow to load.
        secure = url.startswith("https:")
        self._tls = (
            ssl.create_default_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )
        # A connection belongs to one loop, and a pool has one limit on idle time.
        self._pools: dict[tuple[asyncio.AbstractEventLoop, float], httpx.AsyncHTTPTransport] = {}

    def exchange(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        data: bytes | None,
        attempt: Attempt,
    ) -> tuple[int, bytes]:
        async def note(event: str, details: dict[str, Any]) -> None:
            # A CONNECT only asks a proxy for a tunnel.
            if event.endswith("send_request_headers.started"):
                attempt.sent |= details["request"].method != b"CONNECT"

        async def send() -> tuple[int, bytes]:
            timeout = httpx.Timeout(attempt.connect_s, read=attempt.silence_s)
            extensions = {"timeout": timeout.as_dict(), "trace": note}
            request = httpx.Request(
                method, self._url + target, headers=headers, content=data, extensions=extensions
            )
            response = await self._pool(attempt.max_idle_s).handle_async_request(request)
            try:
                return response.status_code, await response.aread()
            finally:
                await response.aclose()

        try:
            return wait_for(send())
        except httpx.InvalidURL as error:
            raise Invalid(f"the request's URL is unusable: {error}") from None
        except (httpx.HTTPError, OSError) as error:
            raise Broken(_reason(error)) from error

    def sleep(self, seconds: float) -> None:
        wait_for(asyncio.sleep(seconds))

    def close(self) -> None:
        for key in list(self._pools):
            if key[0] is asyncio.get_running_loop() and (pool := self._pools.pop(key, None)):
                wait_for(pool.aclose())

    def _pool(self, max_idle_s: float) -> httpx.AsyncHTTPTransport:
        key = (asyncio.get_running_loop(), max_idle_s)
        if key not in self._pools:
            for old in list(self._pools):
                if old[0].is_closed():
                    self._pools.pop(old, None)
            limits = httpx.Limits(
                max_connections=None,
                max_keepalive_connections=KEPT_CONNECTIONS if max_idle_s else 0,
                keepalive_expiry=None if max_idle_s == math.inf else max_idle_s,
            )
            self._pools[key] = httpx.AsyncHTTPTransport(
                verify=self._tls, proxy=self._proxy, limits=limits, trust_env=False
            )
        return self._pools[key]


def _reason(error: BaseException) -> str:
    """The failure itself, without the layers that httpx and anyio wrap it in."""
    if isinstance(error, httpx.TimeoutException):
        return "timed out"
    inner: BaseException | None = error
    while inner:
        if isinstance(inner, ConnectionError) and inner.errno:
            return os.strerror(inner.errno)
        if isinstance(inner, BaseExceptionGroup):
            inner = inner.exceptions[0]
        else:
            inner = inner.__cause__ or inner.__context__
    return str(error) or "the connection broke"
