"""OAuth access tokens: asking for one, sharing the answer, and keeping it in memory."""

import re
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import gevent

from stepwell_engine.machine.http import NoResponse, Request, Response, Tls, TokenRequest
from stepwell_schema.values import InvalidJson, Json, decode, is_number
from stepwell_workers.caller.errors import CallError, NoToken
from stepwell_workers.shared.budget import SMALL_BYTES

MAX_TOKENS = 1000
MAX_TOKEN_LENGTH = 16 * 1024
# Calls keep joining a request that is under way, so their deadlines alone might never end it.
TOKEN_TIMEOUT_MS = 30_000
DEFAULT_LIFETIME_S = 300
MAX_LIFETIME_S = 24 * 3600
_RENEW_EARLY_S = 30

_TOKEN = re.compile(rf"[!-~]{{1,{MAX_TOKEN_LENGTH}}}")
_SECONDS = re.compile(r"[0-9]{1,18}")
_ERROR_CODE = re.compile(r"[a-z_]{1,40}")


class TokenKey(NamedTuple):
    """Everything that is sent to get a token. Calls share a token only if all of it is equal."""

    request: TokenRequest
    tls: Tls | None


@dataclass(frozen=True, slots=True, eq=False)
class Token:
    text: str = field(repr=False)
    renew_at: float
    """By `time.monotonic`."""


@dataclass(slots=True)
class _PendingRequest:
    greenlet: gevent.Greenlet
    """Returns a token, or the reason why there is none."""
    waiters: int = 0


class TokenCache:
    """The tokens of one worker. It needs no lock, since greenlets switch only in a wait."""

    def __init__(self, send: Callable[[Request], Response | NoResponse]) -> None:
        self._send = send
        self._tokens: OrderedDict[TokenKey, Token] = OrderedDict()
        self._pending: dict[TokenKey, _PendingRequest] = {}

    def get(self, key: TokenKey) -> Token:
        """Return the kept token, or wait for a new one. Raises `NoToken`."""
        token = self._tokens.get(key)
        if token and time.monotonic() < token.renew_at:
            self._tokens.move_to_end(key)
            return token
        answer = self._wait_for_new(key)
        if isinstance(answer, str):
            raise NoToken(answer)
        return answer

    def drop(self, key: TokenKey, token: Token) -> None:
        """Forget a token that was refused, unless another call has already replaced it."""
        if self._tokens.get(key) is token:
            del self._tokens[key]

    def _wait_for_new(self, key: TokenKey) -> Token | str:
        pending = self._pending.get(key)
        if pending is None or pending.greenlet.dead:
            # In a greenlet of its own, so that one call's deadline does not fail the others.
            pending = self._pending[key] = _PendingRequest(gevent.spawn(self._request, key))
        pending.waiters += 1
        try:
            answer: Token | str = pending.greenlet.get()
            return answer
        finally:
            pending.waiters -= 1
            if not pending.waiters:
                pending.greenlet.kill(block=False)
                if self._pending.get(key) is pending:
                    del self._pending[key]

    def _request(self, key: TokenKey) -> Token | str:
        asked_at = time.monotonic()
        answer = self._send(_http_request(key))
        if isinstance(answer, NoResponse):
            return answer.message
        try:
            token = read_token(answer, asked_at=asked_at)
        except NoToken as refusal:
            return str(refusal)
        self._tokens[key] = token
        self._tokens.move_to_end(key)
        if len(self._tokens) > MAX_TOKENS:
            self._tokens.popitem(last=False)
        return token


def refuse_large_response(size_bytes: int) -> None:
    """The `make_room` of a token request, which is called only for a body that is not small."""
    raise CallError(f"the response is over {SMALL_BYTES // 1024} KiB")


def read_token(response: Response, *, asked_at: float) -> Token:
    """Read a token endpoint's response. Raises `NoToken`, quoting at most its error code."""
    try:
        body = decode(response.body)
    except InvalidJson:
        body = None
    fields = body if isinstance(body, dict) else {}
    text, code = fields.get("access_token"), fields.get("error")
    reason = f" ({code})" if isinstance(code, str) and _ERROR_CODE.fullmatch(code) else ""
    if not 200 <= response.status < 300:
        raise NoToken(f"it answered with status {response.status}{reason}")
    if not isinstance(text, str):
        raise NoToken(f"its response is not a JSON object with an `access_token`{reason}")
    if not _TOKEN.fullmatch(text):
        raise NoToken(f"its token is not 1 to {MAX_TOKEN_LENGTH} visible ASCII characters")
    if not str(fields.get("token_type") or "bearer").lower().startswith("bearer"):
        raise NoToken("its `token_type` is not Bearer")
    lifetime_s = _lifetime_s(fields.get("expires_in"))
    return Token(text, asked_at + lifetime_s - min(_RENEW_EARLY_S, lifetime_s / 4))


def _lifetime_s(expires_in: Json) -> float:
    # Some servers send the number as a string.
    if isinstance(expires_in, str) and _SECONDS.fullmatch(expires_in):
        expires_in = int(expires_in)
    if not is_number(expires_in):
        return DEFAULT_LIFETIME_S
    return float(min(max(expires_in, 0), MAX_LIFETIME_S))


def _http_request(key: TokenKey) -> Request:
    headers = {
        "Authorization": key.request.authorization,
        "Content-Type": "application/x-www-form-urlencoded",
        "Accept": "application/json",
    }
    url, form = key.request.url, key.request.form
    return Request("POST", url, headers, form, TOKEN_TIMEOUT_MS, only_once=False, tls=key.tls)
