"""One request to the API: the reply's JSON, or an error that says how far the request got."""

import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import urllib3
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


class Transport:
    """Bare urllib3, which keeps no cookies and reads neither .netrc nor proxy variables."""

    def __init__(self, url: str, *, token: str | None, timeout_s: float) -> None:
        self._url = url
        self._prefix = f"{_base_path(url)}/api"
        self._timeout_s = timeout_s
        self._headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if token:
            if not re.fullmatch(r"[!-~]+", token):
                raise errors.Invalid("the token holds a space or a character outside ASCII")
            self._headers["Authorization"] = f"Bearer {token}"
        self._reads = urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS)
        self._writes = urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS)

    def close(self) -> None:
        for pools in (self._reads, self._writes):
            pools.connection_from_url(self._url).close()
            pools.clear()

    def read(self, path: str, query: Mapping[str, object], *, held_s: float = 0) -> Any:
        """A GET, which is safe to repeat. The server may hold it for `held_s`."""
        given = {name: value for name, value in query.items() if value is not None}
        target = f"{path}?{urlencode(given, doseq=True, errors='replace')}".removesuffix("?")
        started = time.monotonic()
        for pause_s in _RETRY_PAUSES_S:
            try:
                return self._send(self._reads, "GET", target, self._headers, held_s=held_s)
            except errors.Unavailable:
                if time.monotonic() - started >= self._timeout_s:
                    raise
            time.sleep(pause_s)
        return self._send(self._reads, "GET", target, self._headers, held_s=held_s)

    def write(self, method: str, path: str, body: object) -> Any:
        """Sent once and never again, whatever happens."""
        try:
            data = encode(to_json(body))
        except UnicodeEncodeError:
            raise errors.Invalid("a string holds an unpaired surrogate") from None
        # A kept connection that the server is just closing would leave the outcome in doubt.
        headers = {**self._headers, "Connection": "close"}
        return self._send(self._writes, method, path, headers, data=data)

    def _send(
        self,
        pools: urllib3.PoolManager,
        method: str,
        target: str,
        headers: Mapping[str, str],
        *,
        data: bytes | None = None,
        held_s: float = 0,
    ) -> Any:
        try:
            response = pools.connection_from_url(self._url).urlopen(
                method,
                self._prefix + target,
                body=data,
                headers=headers,
                retries=False,
                redirect=False,
                timeout=urllib3.Timeout(connect=self._timeout_s, read=self._timeout_s + held_s),
            )
        except HTTPError as error:
            reason = error.__cause__ or error.args[-1]
            if _never_connected(error):
                raise errors.Unreachable(f"cannot reach {self._url}: {reason}") from error
            doubt = "" if data is None else "; the request may have taken effect"
            raise errors.NoReply(f"no reply from {self._url}: {reason}{doubt}") from error
        return self._interpret(response.status, response.data)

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


def _never_connected(error: HTTPError) -> bool:
    # A refusal and a failed name lookup are kinds of ConnectTimeoutError. Of TLS errors, only a
    # bad certificate is certain to come before the request.
    return isinstance(error, ConnectTimeoutError) or (
        isinstance(error, SSLError) and hasattr(error.args[0], "verify_code")
    )


def _base_path(url: str) -> str:
    try:
        parts = urllib3.util.parse_url(url)
    except LocationParseError:
        parts = urllib3.util.Url()
    if parts.auth:
        raise errors.Invalid("the URL must hold no user or password; give a token instead")
    if parts.scheme not in ("http", "https") or not parts.host or parts.query or parts.fragment:
        raise errors.Invalid("the URL must look like http://HOST:PORT or https://HOST")
    return parts.path or ""
