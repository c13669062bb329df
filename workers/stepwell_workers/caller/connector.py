"""Opens connections: name lookup, TCP, a proxy's tunnel and TLS. It sends no byte of a request."""

import socket
import time
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from stepwell_client.proxies import Proxy, proxy_for
from stepwell_engine.egress import DENY, Address, EgressPolicy
from stepwell_engine.errors import SetupError
from stepwell_engine.machine.http import Tls
from stepwell_workers.caller.errors import CallError, describe
from stepwell_workers.caller.resolver import Lookup, Resolver
from stepwell_workers.caller.response import ResponseReader, SocketReader
from stepwell_workers.caller.tls import build_context, cached_context
from stepwell_workers.caller.url import Origin

_MAX_WAIT_BEFORE_NEXT_ADDRESS_S = 5


class Route(NamedTuple):
    """All that a connection depends on. Calls share a connection only if their routes are equal."""

    origin: Origin
    tls: Tls | None
    proxy: Proxy | None

    @property
    def forwarding_proxy(self) -> Proxy | None:
        """The proxy, if it reads the request itself. For https it only carries a tunnel."""
        return None if self.origin.tls else self.proxy


def route_to(origin: Origin, tls: Tls | None) -> Route:
    return Route(origin, tls if origin.tls else None, _proxy_for(origin))


# The choice reads the whole environment, which costs about as much as a call.
@lru_cache(maxsize=4096)
def _proxy_for(origin: Origin) -> Proxy | None:
    try:
        return proxy_for(f"{origin.scheme}://{origin.host_and_port}")
    except SetupError as error:
        raise CallError(str(error)) from None


class Connector:
    """Opens every connection, and checks each against the egress policy.

    The policy never changes, so a kept-alive connection needs no second check.
    """

    def __init__(self, lookup: Lookup, egress: EgressPolicy) -> None:
        self._egress = egress
        self._resolver = Resolver(lookup)
        # Built once, because loading the system's authorities costs as much as a hundred calls.
        self._default_context = build_context(Tls())

    def open(self, route: Route, *, deadline: float) -> socket.socket:
        origin = route.origin
        context = cached_context(route.tls) if route.tls else self._default_context
        if route.proxy:
            self._check_target_of_proxy(origin.host)
            sock = self._connect_to_proxy(route.proxy, origin, deadline=deadline)
        else:
            sock = _connect_to_any(self._allowed_addresses(origin.host), origin.port, deadline)
        if not origin.tls:
            return sock
        try:
            sock = context.wrap_socket(
                sock, server_hostname=origin.host.rstrip("."), do_handshake_on_connect=False
            )
            sock.do_handshake()
        except BaseException:
            sock.close()
            raise
        return sock

    def close(self) -> None:
        self._resolver.close()

    def _allowed_addresses(self, host: str) -> list[Address]:
        addresses = self._resolver.resolve(host)
        allowed = [address for address in addresses if not self._egress.refusal(address)]
        if not allowed:
            raise CallError(self._egress.refusal(addresses[0]))
        return allowed

    def _check_target_of_proxy(self, host: str) -> None:
        """Refuse a host if any of its addresses is refused, since the proxy may choose any."""
        try:
            addresses = self._resolver.resolve(host)
        except socket.gaierror:
            # On many networks only the proxy can resolve outside names.
            if self._egress.has_deny_list:
                message = f"the host name could not be resolved, so {DENY} cannot be checked"
                raise CallError(message) from None
            return
        for address in addresses:
            if refusal := self._egress.refusal(address):
                raise CallError(refusal)

    def _connect_to_proxy(self, proxy: Proxy, origin: Origin, *, deadline: float) -> socket.socket:
        """The operator chose the proxy, so the egress policy does not apply to its own address."""
        try:
            sock = _connect_to_any(self._resolver.resolve(proxy.host), proxy.port, deadline)
            try:
                if origin.tls:
                    _open_tunnel(sock, proxy, origin)
            except BaseException:
                sock.close()
                raise
        except Exception as error:
            raise CallError(f"the proxy {proxy.authority} failed: {describe(error)}") from None
        return sock


def _open_tunnel(sock: socket.socket, proxy: Proxy, origin: Origin) -> None:
    headers = {"Host": origin.host_and_port, **proxy.headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    sock.sendall(f"CONNECT {origin.host_and_port} HTTP/1.1\r\n{lines}\r\n".encode())
    status = ResponseReader(SocketReader(sock), method="CONNECT").status
    if status >= 300:
        advice = "; check the user and password in HTTPS_PROXY" if status == 407 else ""
        raise CallError(f"it refused a tunnel with status {status}{advice}")


def _connect_to_any(addresses: list[Address], port: int, deadline: float) -> socket.socket:
    for tried, address in enumerate(addresses[:-1]):
        # An address that never answers must leave time for the others.
        share_s = max(deadline - time.monotonic(), 0.001) / (len(addresses) - tried)
        with suppress(OSError):
            return _connect(address, port, wait_s=min(share_s, _MAX_WAIT_BEFORE_NEXT_ADDRESS_S))
    return _connect(addresses[-1], port, wait_s=None)


def _connect(address: Address, port: int, *, wait_s: float | None) -> socket.socket:
    sock = socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(wait_s)
        sock.connect((str(address), port))
        sock.settimeout(None)
    except BaseException:
        sock.close()
        raise
    return sock
