"""Opening a connection: name lookup, TCP and TLS. Nothing here sends a byte of a request."""

import socket
import ssl
import time
from contextlib import suppress

from stepwell_engine.egress import Address, EgressPolicy
from stepwell_workers.caller.errors import CallError
from stepwell_workers.caller.resolver import Lookup, Resolver
from stepwell_workers.caller.url import Origin

_MAX_WAIT_BEFORE_NEXT_ADDRESS_S = 5


class Connector:
    def __init__(self, lookup: Lookup, egress: EgressPolicy) -> None:
        self._egress = egress
        self._resolver = Resolver(lookup)
        # Shared, because loading the trusted certificates costs as much as a hundred calls.
        self._tls = ssl.create_default_context()

    def open(self, origin: Origin, *, deadline: float) -> socket.socket:
        sock = self._resolve_and_connect(origin, deadline=deadline)
        if not origin.tls:
            return sock
        try:
            sock = self._tls.wrap_socket(
                sock, server_hostname=origin.host.rstrip("."), do_handshake_on_connect=False
            )
            sock.do_handshake()
        except BaseException:
            sock.close()
            raise
        return sock

    def close(self) -> None:
        self._resolver.close()

    def _resolve_and_connect(self, origin: Origin, *, deadline: float) -> socket.socket:
        """Every connection, on any hop, is made here, to an address that is checked here.

        The policy never changes, so a kept-alive connection needs no second check.
        """
        addresses = self._allowed(self._resolver.resolve(origin.host))
        for tried, address in enumerate(addresses[:-1]):
            # An address that never answers must leave time for the others.
            share_s = max(deadline - time.monotonic(), 0.001) / (len(addresses) - tried)
            with suppress(OSError):
                wait_s = min(share_s, _MAX_WAIT_BEFORE_NEXT_ADDRESS_S)
                return _connect(address, origin.port, wait_s=wait_s)
        return _connect(addresses[-1], origin.port, wait_s=None)

    def _allowed(self, addresses: list[Address]) -> list[Address]:
        allowed = [address for address in addresses if not self._egress.refusal(address)]
        if not allowed:
            raise CallError(self._egress.refusal(addresses[0]))
        return allowed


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
