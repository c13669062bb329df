"""One attempt of a fetch: its deadline, token and redirects, and whether an error is `pre.*`."""

import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress

import gevent

from stepwell_engine.machine.http import NoResponse, Redirect, Request, Response
from stepwell_workers.caller.connector import Connector, Route, route_to
from stepwell_workers.caller.errors import CallError, NoToken, NotSent, describe
from stepwell_workers.caller.hop import Hop, first_hop, next_hop
from stepwell_workers.caller.idle import IdleConnections
from stepwell_workers.caller.redaction import proxy_texts, redact, redact_redirect, token_texts
from stepwell_workers.caller.response import ResponseReader, SocketReader
from stepwell_workers.caller.tls import is_handshake_refusal
from stepwell_workers.caller.tokens import TokenCache, TokenKey
from stepwell_workers.caller.url import Origin

MAX_REQUESTS = 10
# One TLS record, which reaches the server whole or not at all.
_FIRST_WRITE_BYTES = 16 * 1024
# A century. Longer timeouts would overflow a timer, and make no difference.
_MAX_TIMEOUT_MS = 100 * 365 * 24 * 3600 * 1000


class _DeadlinePassed(BaseException):
    """The timeout passed. It is no `Exception`, so that no library's handler can swallow it."""


class _StaleConnection(Exception):
    """A kept-alive connection died before any byte of the response."""


class Attempt:
    """Sends a request, follows its redirects, and reports what came of it."""

    def __init__(
        self,
        request: Request,
        may_send: Callable[[], bool],
        make_room: Callable[[int], None],
        connector: Connector,
        idle: IdleConnections,
        tokens: TokenCache,
        *,
        names_host: bool = True,
    ) -> None:
        """With `names_host`, the message of an error begins with the host that was called."""
        self._request = request
        self._may_send = may_send
        self._make_room = make_room
        self._connector = connector
        self._idle = idle
        self._tokens = tokens
        self._names_host = names_host
        self._timeout_ms = min(request.timeout_ms, _MAX_TIMEOUT_MS)
        self._origin: Origin | None = None
        self._redirects: tuple[Redirect, ...] = ()
        self._token_texts: list[bytes] = []
        self._was_connected = False
        # An error is `pre.*` exactly when this is false, whatever kind of error it is.
        self._has_written = False

    def run(self) -> Response | NoResponse:
        self._start_timer(self._timeout_ms / 1000)
        try:
            hop = first_hop(self._request)
            if self._request.oauth2:
                return self._call_with_token(hop, TokenKey(self._request.oauth2, self._request.tls))
            return self._follow_redirects(hop)[1]
        except NotSent:
            raise
        except _DeadlinePassed:
            return self._timed_out()
        except Exception as error:
            return self._failed(error)
        finally:
            self._timer.close()

    # The deadline

    def _start_timer(self, left_s: float) -> None:
        self._deadline = time.monotonic() + left_s
        self._timer = gevent.Timeout(left_s, _DeadlinePassed)
        self._timer.start()

    def _wait_for_room(self, size_bytes: int) -> None:
        """Wait for memory with the timer stopped, since the server has answered in time."""
        left_s = max(self._deadline - time.monotonic(), 0)
        self._timer.close()
        self._make_room(size_bytes)
        self._start_timer(left_s)

    # OAuth

    def _call_with_token(self, hop: Hop, key: TokenKey) -> Response:
        """Call with a token, and once more with a new one if the server refuses the first."""
        refused_hop, response = self._try_token(hop, key)
        if refused_hop and not self._request.only_once:
            # Without a new token the 401 stands: `pre.auth` would say that nothing was sent.
            with suppress(NoToken):
                # Only the refused hop is repeated. One before it may have taken effect.
                _, response = self._try_token(refused_hop, key)
        return response

    def _try_token(self, hop: Hop, key: TokenKey) -> tuple[Hop | None, Response]:
        """Return the hop on which the token was refused, if it was, and the response."""
        try:
            token = self._tokens.get(key)
        except _DeadlinePassed:
            raise NoToken(f"it did not answer within {self._timeout_ms} ms") from None
        self._token_texts += token_texts(token.text)
        last_hop, response = self._follow_redirects(hop.with_bearer(token.text))
        if response.status != 401 or last_hop.has_left_origin:
            return None, response
        self._tokens.drop(key, token)
        return last_hop, response

    # Requests

    def _follow_redirects(self, hop: Hop) -> tuple[Hop, Response]:
        """Return the last hop and its response."""
        while isinstance(answer := self._request_hop(hop), Hop):
            if len(self._redirects) == MAX_REQUESTS:
                raise CallError(f"still redirected after {MAX_REQUESTS} requests")
            hop = answer
        return hop, answer

    def _request_hop(self, hop: Hop) -> Hop | Response:
        self._origin, tls = hop.url.origin, self._request.tls
        if tls and hop.has_left_origin:
            tls = tls.without_client_certificate()
        route = route_to(hop.url.origin, tls)
        if self._shares_connection(hop) and (kept := self._idle.take(route)):
            # The server may have closed it as idle, just as the request went out.
            with suppress(_StaleConnection):
                return self._exchange(hop, route, kept, is_reused=True)
        sock = self._connector.open(route, deadline=self._deadline)
        return self._exchange(hop, route, sock, is_reused=False)

    def _shares_connection(self, hop: Hop) -> bool:
        return not (self._request.only_once or hop.asks_to_close)

    def _exchange(
        self, hop: Hop, route: Route, sock: socket.socket, *, is_reused: bool
    ) -> Hop | Response:
        """Send one request. Return the response, or the next hop of a redirect that is followed."""
        self._was_connected = True
        incoming, reusable, had_written = SocketReader(sock), False, self._has_written
        # In TLS 1.3 the client may write before the server has judged its certificate.
        may_be_refused = not is_reused and _is_tls_1_3(sock)
        try:
            sent_whole = self._send(sock, hop.encode(route.forwarding_proxy))
            reader = ResponseReader(incoming, method=hop.method)
            status, secrets = reader.status, self._token_texts
            if route.forwarding_proxy:
                secrets = secrets + proxy_texts(route.forwarding_proxy, status=status)
            if following := next_hop(hop, status=status, headers=reader.headers):
                # The connection is closed, or the next hop would race a server that hangs up.
                redirect = Redirect(status, following.url.without_userinfo)
                self._redirects += (redact_redirect(redirect, secrets),)
                return following
            body = reader.read_body(self._wait_for_room)
            reusable = self._shares_connection(hop) and sent_whole and reader.can_reuse_connection
            response = Response(status, reader.headers, body, self._acted_on, self._redirects)
            return redact(response, secrets) if secrets else response
        except (OSError, EOFError) as error:
            if incoming.tell() == 0:
                if is_reused:
                    raise _StaleConnection from None
                if may_be_refused and is_handshake_refusal(error):
                    self._has_written = had_written
            raise
        finally:
            if reusable:
                self._idle.keep(route, sock)
            else:
                sock.close()

    def _send(self, sock: socket.socket, message: bytes) -> bool:
        """Write a request. Return False if the server hung up midway, perhaps after answering."""
        if not self._may_send():
            if not self._has_written:
                raise NotSent
            raise CallError("the worker's lease expired, so no further request was sent")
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

    # Failures

    @property
    def _acted_on(self) -> bool:
        return any(redirect.status in (301, 302, 303) for redirect in self._redirects)

    def _timed_out(self) -> NoResponse:
        if self._has_written:
            message = self._with_host(f"no complete response within {self._timeout_ms} ms")
            return NoResponse("http.timeout", message, self._acted_on, self._redirects)
        lack = "nothing was sent" if self._was_connected else "no connection"
        return NoResponse("pre.timeout", self._with_host(f"{lack} within {self._timeout_ms} ms"))

    def _failed(self, error: Exception) -> NoResponse:
        message = self._with_host(describe(error))
        if self._has_written:
            return NoResponse("http.disconnected", message, self._acted_on, self._redirects)
        if isinstance(error, NoToken):
            return NoResponse("pre.auth", f"no token from `token_url`: {error}")
        return NoResponse("pre.error", message)

    def _with_host(self, message: str) -> str:
        if self._origin and self._names_host:
            return f"{self._origin.authority}: {message}"
        return message


def _is_tls_1_3(sock: socket.socket) -> bool:
    return isinstance(sock, ssl.SSLSocket) and sock.version() == "TLSv1.3"
