"""One attempt of a fetch: its deadline, its redirects, and the line between pre.* and http.*."""

import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress

import gevent
from gevent import monkey

from stepwell_engine.egress import EgressPolicy
from stepwell_engine.machine.http import NoResponse, Redirect, Request, Response
from stepwell_workers.caller.connector import Connector
from stepwell_workers.caller.errors import CallError, NotSent, describe
from stepwell_workers.caller.hop import Hop, first_hop, next_hop
from stepwell_workers.caller.idle import IdleConnections
from stepwell_workers.caller.reply import Reply, Wire
from stepwell_workers.caller.resolver import Lookup, system_lookup
from stepwell_workers.caller.url import Origin

MAX_REQUESTS = 10
# One TLS record, which reaches the server whole or not at all.
_FIRST_WRITE_BYTES = 16 * 1024
# A century. Longer timeouts would overflow a timer, and make no difference.
_MAX_TIMEOUT_MS = 100 * 365 * 24 * 3600 * 1000


class Caller:
    """Shared by all greenlets of the thread that created it."""

    def __init__(self, egress: EgressPolicy, *, lookup: Lookup = system_lookup) -> None:
        if not (monkey.is_module_patched("socket") and monkey.is_module_patched("ssl")):
            raise RuntimeError("calls would have no deadline: run gevent.monkey.patch_all() first")
        self._connector = Connector(lookup, egress)
        self._idle = IdleConnections()

    def call(
        self, request: Request, *, may_send: Callable[[], bool], make_room: Callable[[int], None]
    ) -> Response | NoResponse:
        """Make one attempt. Raises only `NotSent`.

        `may_send` is asked just before each request's first byte. `make_room` is given the most
        bytes that the body can take. It may wait, and the timeout does not run meanwhile.
        """
        return _Attempt(request, may_send, make_room, self._connector, self._idle).run()

    def close(self) -> None:
        """Closes idle connections. Calls in flight finish, and then close their own."""
        self._idle.close()
        self._connector.close()


class _DeadlinePassed(BaseException):
    """Not an `Exception`, so that no library's handler can swallow it or take it for an EOF."""


class _StaleConnection(Exception):
    """A kept-alive connection died before any byte of the response."""


class _Attempt:
    def __init__(
        self,
        request: Request,
        may_send: Callable[[], bool],
        make_room: Callable[[int], None],
        connector: Connector,
        idle: IdleConnections,
    ) -> None:
        self._request = request
        self._may_send = may_send
        self._make_room = make_room
        self._connector = connector
        self._idle = idle
        self._timeout_ms = min(request.timeout_ms, _MAX_TIMEOUT_MS)
        self._origin: Origin | None = None
        self._redirects: tuple[Redirect, ...] = ()
        self._was_connected = False
        # It alone decides between pre.* and http.*; the kind of error has no say.
        self._has_written = False

    def run(self) -> Response | NoResponse:
        self._start_timer(self._timeout_ms / 1000)
        try:
            return self._follow_redirects()
        except NotSent:
            raise
        except _DeadlinePassed:
            return self._timed_out()
        except Exception as error:
            return self._failed(error)
        finally:
            self._timer.close()

    def _start_timer(self, left_s: float) -> None:
        self._deadline = time.monotonic() + left_s
        self._timer = gevent.Timeout(left_s, _DeadlinePassed)
        self._timer.start()

    def _wait_for_room(self, size_bytes: int) -> None:
        """The server has answered in time, so waiting for this worker must not be a timeout."""
        left_s = max(self._deadline - time.monotonic(), 0)
        self._timer.close()
        self._make_room(size_bytes)
        self._start_timer(left_s)

    @property
    def _acted_on(self) -> bool:
        return any(redirect.status in (301, 302, 303) for redirect in self._redirects)

    def _follow_redirects(self) -> Response:
        step: Hop | Response = first_hop(self._request)
        while isinstance(step, Hop):
            if len(self._redirects) == MAX_REQUESTS:
                raise CallError(f"still redirected after {MAX_REQUESTS} requests")
            step = self._request_hop(step)
        return step

    def _request_hop(self, hop: Hop) -> Hop | Response:
        origin = self._origin = hop.url.origin
        if self._shares_connection(hop) and (kept := self._idle.take(origin)):
            # The server may have closed it as idle, just as the request went out.
            with suppress(_StaleConnection):
                return self._exchange(hop, kept, is_reused=True)
        sock = self._connector.open(origin, deadline=self._deadline)
        return self._exchange(hop, sock, is_reused=False)

    def _shares_connection(self, hop: Hop) -> bool:
        return not (self._request.only_once or hop.asks_to_close)

    def _exchange(self, hop: Hop, sock: socket.socket, *, is_reused: bool) -> Hop | Response:
        """Send one request. Return the response, or the next hop of a redirect that is followed."""
        self._was_connected = True
        wire, reusable = Wire(sock), False
        try:
            sent_whole = self._send(sock, hop.encode())
            reply = Reply(wire, method=hop.method)
            if following := next_hop(hop, status=reply.status, headers=reply.headers):
                # Not kept: the next hop follows at once, and would race a server that hangs up.
                self._redirects += (Redirect(reply.status, following.url.without_userinfo),)
                return following
            body = reply.read_body(self._wait_for_room)
            reusable = self._shares_connection(hop) and sent_whole and reply.leaves_connection_clean
            return Response(reply.status, reply.headers, body, self._acted_on, self._redirects)
        except (OSError, EOFError):
            if is_reused and wire.tell() == 0:
                raise _StaleConnection from None
            raise
        finally:
            if reusable:
                self._idle.keep(hop.url.origin, sock)
            else:
                sock.close()

    def _send(self, sock: socket.socket, message: bytes) -> bool:
        """False if the server hung up midway. It may have answered first, with a 413 say."""
        if not self._may_send():
            if not self._has_written:
                raise NotSent
            raise CallError("the worker's lease lapsed, so no further request was sent")
        # The timer fires only during a wait, which a process that was frozen may not have had.
        if time.monotonic() >= self._deadline:
            raise _DeadlinePassed
        # Set first, since a deadline can interrupt a write that has begun.
        had_written, self._has_written = self._has_written, True
        sent_bytes = 0
        try:
            sent_bytes = sock.send(message[:_FIRST_WRITE_BYTES])
            if sent_bytes < len(message):
                sock.sendall(memoryview(message)[sent_bytes:])
        except (ConnectionError, ssl.SSLEOFError):
            self._has_written = had_written or sent_bytes > 0
            return False
        return True

    def _timed_out(self) -> NoResponse:
        if self._has_written:
            message = self._at_origin(f"no complete response within {self._timeout_ms} ms")
            return NoResponse("http.timeout", message, self._acted_on, self._redirects)
        lack = "nothing was sent" if self._was_connected else "no connection"
        return NoResponse("pre.timeout", self._at_origin(f"{lack} within {self._timeout_ms} ms"))

    def _failed(self, error: Exception) -> NoResponse:
        message = self._at_origin(describe(error))
        if self._has_written:
            return NoResponse("http.disconnected", message, self._acted_on, self._redirects)
        return NoResponse("pre.error", message)

    def _at_origin(self, message: str) -> str:
        return f"{self._origin.authority}: {message}" if self._origin else message
