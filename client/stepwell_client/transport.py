"""One request to the API: the reply's JSON, or an error that says how far the request got."""

import math
import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import msgspec
import urllib3
from urllib3.exceptions import LocationParseError

from stepwell_client import errors
from stepwell_client.connections import Attempt, Broken, LongPoll, Session
from stepwell_client.payloads import decode, encode
from stepwell_client.proxies import proxy_for
from stepwell_client.records import UpgradeProblem
from stepwell_client.replies import convert
from stepwell_client.tracing import trace_headers

if TYPE_CHECKING:
    from stepwell_client.async_connections import AsyncSession

_RETRY_PAUSES_S = (0.1, 0.3)
# A write that crosses the server's closing of an idle connection has an unknown outcome.
# Even an API server that is stopping leaves a connection open for 0.25 s after a reply.
_MAX_IDLE_BEFORE_WRITE_S = 0.2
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


class Transport:
    """Sends the client's requests, and decides which of them are tried again."""

    def __init__(
        self, url: str, *, token: str | None, timeout_s: float, on_loop: bool = False
    ) -> None:
        """With `on_loop`, its methods are for code that `awaiting.run` has called."""
        self._name = url
        """What messages call the server."""
        api_url = f"{_parse(url)}/api"
        self._timeout_s = timeout_s
        self._headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if token:
            if not re.fullmatch(r"[!-~]+", token):
                raise errors.Invalid("the token holds a space or a character outside ASCII")
            self._headers["Authorization"] = f"Bearer {token}"
        try:
            proxy = proxy_for(api_url)
        except errors.SetupError as error:
            raise errors.Invalid(str(error)) from None
        if proxy:
            self._name += f" through the proxy {proxy.authority}"
        self._session: Session | AsyncSession
        if on_loop:
            from stepwell_client import async_connections

            self._session = async_connections.AsyncSession(api_url, proxy)
        else:
            self._session = Session(api_url, proxy)

    def sleep(self, seconds: float) -> None:
        """Pause the call, without blocking an event loop that it may be on."""
        self._session.sleep(seconds)

    def close(self) -> None:
        self._session.close()

    def read(self, path: str, query: Mapping[str, object], *, held_s: float = 0) -> Any:
        """A GET, which is safe to repeat. The server may hold it for `held_s`."""
        given = {name: value for name, value in query.items() if value is not None}
        target = f"{path}?{urlencode(given, doseq=True, errors='replace')}".removesuffix("?")
        started = time.monotonic()
        for pause_s in _RETRY_PAUSES_S:
            try:
                return self._send("GET", target, None, held_s=held_s)
            except errors.Unavailable:
                if time.monotonic() - started >= self._timeout_s:
                    raise
            self.sleep(pause_s)
        return self._send("GET", target, None, held_s=held_s)

    def write(
        self,
        method: str,
        path: str,
        body: object,
        *,
        held_s: float = 0,
        poll: LongPoll | None = None,
    ) -> Any:
        """A request that is sent once and never again, whatever happens."""
        data = encode(body)
        return self._send(
            method, path, data, max_idle_s=_MAX_IDLE_BEFORE_WRITE_S, held_s=held_s, poll=poll
        )

    def write_repeatable(self, path: str, body: object) -> Any:
        """A POST that takes effect at most once however often it arrives.

        It goes over a kept connection, and over a new one if that breaks.
        """
        data, started = encode(body), time.monotonic()
        try:
            return self._send("POST", path, data)
        except errors.NoReply as doubt:
            if time.monotonic() - started >= self._timeout_s:
                raise
            try:
                return self._send("POST", path, data, max_idle_s=0)
            except (errors.Conflict, errors.Unreachable) as error:
                # Either would say that nothing was done, but the first try may have done it.
                raise doubt from error

    def _send(
        self,
        method: str,
        target: str,
        data: bytes | None,
        *,
        max_idle_s: float = math.inf,
        held_s: float = 0,
        poll: LongPoll | None = None,
    ) -> Any:
        attempt = Attempt(max_idle_s, self._timeout_s, self._timeout_s + held_s, poll or LongPoll())
        headers = self._headers | trace_headers()
        try:
            status, reply = self._session.exchange(method, target, headers, data, attempt)
        except Broken as broken:
            if not attempt.sent:
                raise errors.Unreachable(f"cannot reach {self._name}: {broken}") from broken
            doubt = "; the request may have taken effect" if data else ""
            raise errors.NoReply(f"no reply from {self._name}: {broken}{doubt}") from broken
        return self._interpret(status, reply)

    def _interpret(self, status: int, data: bytes) -> Any:
        try:
            reply = decode(data)
        except (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError):
            reply = None
        if 200 <= status < 300 and reply is not None:
            return reply
        match reply:
            case {"error": str(message), "code": "conflict", "problems": [_, *_] as problems}:
                refusal = errors.CannotUpgrade(message, status=status)
                refusal.problems = convert(problems, tuple[UpgradeProblem, ...])
                raise refusal
            case {"error": str(message), "code": str(code)}:
                kind = _ERROR_BY_STATUS.get(status, errors.StepwellError)
                raise kind(message, code=code, status=status, fields=reply.get("fields") or ())
        if status == 407:
            message = f"{self._name} answered HTTP 407; check the user and password in HTTP_PROXY"
            raise errors.BadReply(message, status=status)
        if status in _GATEWAY_STATUSES:
            raise errors.Unavailable(f"{self._name} is unavailable (HTTP {status})", status=status)
        raise errors.BadReply(
            f"{self._name} answered HTTP {status}, but not as Stepwell does; check the URL",
            status=status,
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
