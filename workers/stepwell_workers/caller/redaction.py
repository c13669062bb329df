"""Removes from a response the credentials that only the caller knows.

These are OAuth tokens and the proxy's login. The engine never sees them, so it could neither hide
them in a log nor keep them out of the database.
"""

import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from stepwell_client.proxies import Proxy
from stepwell_engine.machine.http import MAX_RESPONSE_BYTES, Redirect, Response
from stepwell_engine.machine.scrubbing import MASK

# A shorter text would turn up by chance, and replacing it would damage the response.
MIN_LENGTH = 8


def token_texts(token: str) -> list[bytes]:
    """Return the texts that would give a token away."""
    plain = token.encode()
    return [plain, b64encode(plain)] if len(plain) >= MIN_LENGTH else [b"Bearer " + plain]


def proxy_texts(proxy: Proxy, *, status: int) -> list[bytes]:
    """Return the texts that would give a proxy's login away."""
    if proxy.login is None:
        return []
    # A password may be an ordinary word, so it is left in a response that carries data.
    password = proxy.login.partition(b":")[2]
    in_errors = [password] if status >= 400 and password else []
    return [b64encode(proxy.login), *in_errors]


def redact(response: Response, secrets: Iterable[bytes]) -> Response:
    """Return the response with `***` in place of each secret, in its body and its headers."""
    for pattern in map(_pattern, secrets):
        headers = {name: _redact_text(pattern, text) for name, text in response.headers.items()}
        body = pattern.sub(MASK.encode(), response.body)
        if len(response.body) > MAX_RESPONSE_BYTES:
            # It was cut at the limit, and must not pass for a whole body.
            body = body.ljust(len(response.body))
        response = replace(response, headers=headers, body=body)
    return response


def redact_redirect(redirect: Redirect, secrets: Iterable[bytes]) -> Redirect:
    for pattern in map(_pattern, secrets):
        redirect = replace(redirect, location=_redact_text(pattern, redirect.location))
    return redirect


def _redact_text(pattern: re.Pattern[bytes], text: str) -> str:
    return pattern.sub(MASK.encode(), text.encode()).decode(errors="replace")


@lru_cache(maxsize=1024)
def _pattern(secret: bytes) -> re.Pattern[bytes]:
    """Match the secret as it is, or with its punctuation escaped for a URL, JSON or XML."""
    return re.compile(re.sub(rb"[^A-Za-z0-9]", lambda found: _spellings(found[0]), secret))


def _spellings(character: bytes) -> bytes:
    code = character[0]
    escapes = rb"%%%02x|\\u%04x|&#x0*%x;|&#0*%d;" % (code, code, code, code)
    plain = rb"\\?/" if character == b"/" else re.escape(character)
    return b"(?:%s|(?i:%s))" % (plain, escapes)
