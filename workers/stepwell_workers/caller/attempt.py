"""One attempt of a fetch: its deadline, its redirects, and the line between pre.* and http.*."""

import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress

import gevent
from gevent import monkey

from stepwell_engine.egress import EgressPolicy
from stepwell_engine.machine.http import NoResponse, Request, Response
from stepwell_workers.caller.connector import Connector
from stepwell_workers.caller.errors import CallError, NotSent, describe
from stepwell_workers.caller.hop import REDIRECTS, REDIRECTS_AS_GET, Hop, first_hop, next_hop
from stepwell_workers.caller.idle import IdleConnections
from stepwell_workers.caller.reply import Reply
from stepwell_workers.caller.resolver import Lookup, system_lookup
from stepwell_workers.caller.url import Origin

MAX_REQUESTS = 10
# A century. Longer timeouts would overflow a timer, and make no difference.
_MAX_TIMEOUT_MS = 100 * 365 * 24 * 3600 * 1000


class Caller:
    """Shared by all greenlets of the thread that created it."""

    def __init__(self, egress: EgressPolicy, *, lookup: Lookup = system_lookup) -> None:
        if not (monkey.is_module_patched("socket") and monkey.is_module_patched("ssl")):
            raise RuntimeError("calls would have no deadline: run gevent.monkey.patch_all() first")
        self._connector = Connector(lookup, egress)
        self._idle = IdleConnections()

    def call(self, request: Request, *, may_send: Callable[[], bool]) -> Response | NoResponse:
        """Raises only `NotSent`. `may_send` is asked just before each request's first byte."""
        return _Attempt(request, may_send, self._connector, self._idle).run()

    def close(self) -> None:
        """Closes idle connections. Calls in flight finish, and then close their own."""
        self._idle.close()
        self._connector.close()


class _DeadlinePassed(BaseException):
    """Not an `Exception`, so that no library's handler can swallow it or take it for an EOF."""


class _Attempt:
    def __init__(
        self,
        request: Request,
        may_send: Callable[[], bool],
        connector: Connector,
        idle: IdleConnections,
    ) -> None:
        self._request = request
        self._may_send = may_send
        self._connector = connector
        self._idle = idle
        self._timeout_ms = min(request.timeout_ms, _MAX_TIMEOUT_MS)
        self._deadline = time.monotonic() + self._timeout_ms / 1000
        self._origin: Origin | None = None
        self._requests_sent = 0
        self._acted_on = False
        # Never unset. It alone decides between pre.* and http.*; the kind of error has no say.
        self._was_connected = False

    def run(self) -> Response | NoResponse:
        try:
            with gevent.Timeout(self._timeout_ms / 1000, _DeadlinePassed):
                return self._follow_redirects()
        except NotSent:
            raise
        except _DeadlinePassed:
            return self._timed_out()
        except Exception as error:
            return self._failed(error)

    def _follow_redirects(self) -> Response:
        hop = first_hop(self._request)
        while True:
            reply, body = self._exchange(hop)
            if body is not None:
                return Response(reply.status, reply.headers, body, self._acted_on)
            self._acted_on |= reply.status in REDIRECTS_AS_GET
            if self._requests_sent == MAX_REQUESTS:
                raise CallError(f"still redirected after {MAX_REQUESTS} requests")
            hop = next_hop(hop, status=reply.status, location=reply.headers["location"])

    def _exchange(self, hop: Hop) -> tuple[Reply, bytes | None]:
        """Gives no body for a redirect, whose body is left unread."""
        origin = self._origin = hop.url.origin
        message = hop.encode()
        shares_connection = not (self._request.only_once or hop.asks_to_close)
        sock = self._idle.take(origin) if shares_connection else None
        sock = sock or self._connector.open(origin, deadline=self._deadline)
        self._was_connected = True
        reusable = False
        try:
            sent_whole = self._send(sock, message)
            reply = Reply(sock, method=hop.method)
            if reply.status in REDIRECTS and reply.headers.get("location"):
                # Not kept: the next hop follows at once, and would race a server that hangs up.
                return reply, None
            body = reply.read_body()
            reusable = shares_connection and sent_whole and reply.leaves_connection_clean
            return reply, body
        finally:
            if reusable:
                self._idle.keep(origin, sock)
            else:
                sock.close()

    def _send(self, sock: socket.socket, message: bytes) -> bool:
        """False if the server hung up midway. It may have answered first, with a 413 say."""
        if not self._may_send():
            if self._requests_sent == 0:
                raise NotSent
            raise CallError("the worker's lease lapsed, so the redirect was not followed")
        # The timer fires only during a wait, which a process that was frozen may not have had.
        if time.monotonic() >= self._deadline:
            raise _DeadlinePassed
        self._requests_sent += 1
        with suppress(ConnectionError, ssl.SSLEOFError):
            sock.sendall(message)
            return True
        return False

    def _timed_out(self) -> NoResponse:
        if self._was_connected:
            message = self._at_origin(f"no complete response within {self._timeout_ms} ms")
            return NoResponse("http.timeout", message, self._acted_on)
        message = self._at_origin(f"no connection within {self._timeout_ms} ms")
        return NoResponse("pre.timeout", message)

    def _failed(self, error: Exception) -> NoResponse:
        message = self._at_origin(describe(error))
        if self._was_connected:
            return NoResponse("http.disconnected", message, self._acted_on)
        return NoResponse("pre.error", message)

    def _at_origin(self, message: str) -> str:
        return f"{self._origin.authority}: {message}" if self._origin else message
