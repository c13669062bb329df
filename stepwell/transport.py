"""One request to the API: the reply's JSON, or an error that says how far the request got."""

import re
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, HTTPError, LocationParseError, SSLError

from stepwell import errors
from stepwell.payloads import to_json
from stepwell_schema.values import encode, loads

_RETRY_PAUSES_S = (0.1, 0.3)
_KEPT_CONNECTIONS = 32
_ERROR_BY_STATUS = {
    400: errors.Invalid,
    401: errors.Unauthenticated,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.Invalid,
    503: errors.Unavailable,
}
_GATEWAY_STATUSES = (502, 503, 504)
_NETWORK_ERRORS = (HTTPError, HTTPException, OSError)


class Line:
    """Carries one long poll at a time, and lets another thread hang up."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._hung_up = False

    def attach(self, connected: socket.socket) -> None:
        with self._lock:
            self._socket = connected
        if self._hung_up:
            self.hang_up()

    def hang_up(self) -> None:
        """Close only the sending half, so that a reply already on its way is still read."""
        with self._lock, suppress(OSError):
            self._hung_up = True
            if self._socket:
                # A TLS socket's own method would also stop decrypting.
                socket.socket.shutdown(self._socket, socket.SHUT_WR)


class Transport:
    """Bare urllib3, which keeps no cookies and reads neither .netrc nor proxy variables."""

    def __init__(self, url: str, *, token: str | None, timeout_s: float) -> None:
        self._url = url
        self._address = _parse(url)
        self._prefix = f"{self._address.path or ''}/api"
        self._timeout_s = timeout_s
        self._headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if token:
            if not re.fullmatch(r"[!-~]+", token):
                raise errors.Invalid("the token holds a space or a character outside ASCII")
            self._headers["Authorization"] = f"Bearer {token}"
        self._pools = urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS)

    def close(self) -> None:
        self._pools.connection_from_url(self._url).close()
        self._pools.clear()

    def read(self, path: str, query: Mapping[str, object], *, held_s: float = 0) -> Any:
        """A GET, which is safe to repeat. The server may hold it for `held_s`."""
        given = {name: value for name, value in query.items() if value is not None}
        target = f"{path}?{urlencode(given, doseq=True, errors='replace')}".removesuffix("?")
        started = time.monotonic()
        for pause_s in _RETRY_PAUSES_S:
            try:
                return self._send_pooled("GET", target, held_s=held_s)
            except errors.Unavailable:
                if time.monotonic() - started >= self._timeout_s:
                    raise
            time.sleep(pause_s)
        return self._send_pooled("GET", target, held_s=held_s)

    def write(
        self, method: str, path: str, body: object, *, held_s: float = 0, line: Line | None = None
    ) -> Any:
        """Sent once and never again, whatever happens."""
        data = _encode(body)
        # A kept connection that the server is just closing would leave the outcome in doubt.
        kind = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        host = str(self._address.host).strip("[]")
        port = self._address.port or kind.default_port
        headers = {**self._headers, "Connection": "close"}
        with closing(kind(host, port, timeout=self._timeout_s)) as connection:
            try:
                connection.connect()
            except _NETWORK_ERRORS as error:
                raise self._unreachable(error) from error
            try:
                # A server may refuse, and close, before it has read a large body.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, self._prefix + path, body=data, headers=headers)
                if line:
                    line.attach(connection.sock)
                connection.timeout = self._timeout_s + held_s
                response = connection.getresponse()
            except _NETWORK_ERRORS as error:
                raise self._no_reply(error, wrote=True) from error
        return self._interpret(response.status, response.data)

    def write_repeatable(self, path: str, body: object) -> Any:
        """A POST that takes effect at most once however often it arrives.

        It goes over a kept connection, and over a new one if that breaks.
        """
        started = time.monotonic()
        try:
            return self._send_pooled("POST", path, data=_encode(body))
        except errors.NoReply as doubt:
            if time.monotonic() - started >= self._timeout_s:
                raise
            try:
                return self.write("POST", path, body)
            except (errors.Conflict, errors.Unreachable) as error:
                # Either would say that nothing was done, but the first try may have done it.
                raise doubt from error

    def _send_pooled(
        self, method: str, target: str, *, data: bytes | None = None, held_s: float = 0
    ) -> Any:
        try:
            response = self._pools.connection_from_url(self._url).urlopen(
                method,
                self._prefix + target,
                body=data,
                headers=self._headers,
                retries=False,
                redirect=False,
                timeout=urllib3.Timeout(connect=self._timeout_s, read=self._timeout_s + held_s),
            )
        except HTTPError as error:
            if _never_connected(error):
                raise self._unreachable(error) from error
            raise self._no_reply(error, wrote=data is not None) from error
        return self._interpret(response.status, response.data)

    def _unreachable(self, error: Exception) -> errors.Unreachable:
        return errors.Unreachable(f"cannot reach {self._url}: {_reason(error)}")

    def _no_reply(self, error: Exception, *, wrote: bool) -> errors.NoReply:
        doubt = "; the request may have taken effect" if wrote else ""
        return errors.NoReply(f"no reply from {self._url}: {_reason(error)}{doubt}")

    def _interpret(self, status: int, data: bytes) -> Any:
        try:
            reply = loads(data)
        except (ValueError, ArithmeticError, RecursionError):
            reply = None
        if 200 <= status < 300 and reply is not None:
            return reply
        match reply:
            case {"error": str(message), "code": str(code)}:
                kind = _ERROR_BY_STATUS.get(status, errors.StepwellError)
                raise kind(message, code=code, status=status, fields=reply.get("fields") or ())
        if status in _GATEWAY_STATUSES:
            raise errors.Unavailable(f"{self._url} is unavailable (HTTP {status})", status=status)
        raise errors.BadReply(
            f"{self._url} answered HTTP {status}, but not as Stepwell does; check the URL",
            status=status,
        )


def _encode(body: object) -> bytes:
    try:
        return encode(to_json(body))
    except UnicodeEncodeError:
        raise errors.Invalid("a string holds an unpaired surrogate") from None


def _reason(error: Exception) -> object:
    return (error.__cause__ or error.args[-1]) if isinstance(error, HTTPError) else error


def _never_connected(error: HTTPError) -> bool:
    # A refusal and a failed name lookup are kinds of ConnectTimeoutError. Of TLS errors, only a
    # bad certificate is certain to come before the request.
    return isinstance(error, ConnectTimeoutError) or (
        isinstance(error, SSLError) and hasattr(error.args[0], "verify_code")
    )


def _parse(url: str) -> urllib3.util.Url:
    try:
        parts = urllib3.util.parse_url(url)
    except LocationParseError:
        parts = urllib3.util.Url()
    if parts.auth:
        raise errors.Invalid("the URL must hold no user or password; give a token instead")
    if parts.scheme not in ("http", "https") or not parts.host or parts.query or parts.fragment:
        raise errors.Invalid("the URL must look like http://HOST:PORT or https://HOST")
    return parts
