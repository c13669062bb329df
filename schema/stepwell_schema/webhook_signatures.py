"""Check that a webhook's request comes from somebody who knows its secret.

Headers are bytes under lower-case names. No reason for a refusal quotes the request or the secret.
"""

import base64
import hashlib
import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

SCHEMES = ("hmac_sha256", "stripe", "standard", "token")
TOLERANCE_S = 300

Headers: TypeAlias = Mapping[str, bytes]

_SECONDS = re.compile(rb"[0-9]{1,15}")


class BadSignature(Exception):
    """The request is unsigned, altered or stale. A scheme has only a few such messages."""


class BadSecret(ValueError):
    """Nothing can be verified with this secret."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification:
    """How a webhook's requests are signed. It has one of `secret` and `secret_config`."""

    scheme: str
    header: str = ""
    prefix: str = ""
    encoding: str = "hex"
    secret: str = field(default="", repr=False)
    secret_config: str = ""


def signing_key(scheme: str, secret: str) -> bytes:
    """Return the key that a secret stands for, which is never empty."""
    if not secret.strip():
        raise BadSecret("must not be empty")
    if scheme != "standard":
        return secret.encode(errors="surrogateescape")
    digits = secret.strip().removeprefix("whsec_").rstrip("=")
    try:
        if key := base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True):
            return key
    except ValueError:
        pass
    raise BadSecret('must be "whsec_" and then base64, as the sender gives it')


def verify(how: Verification, secret: str, headers: Headers, body: bytes, *, now_s: float) -> None:
    """Raise `BadSignature` unless the request is genuine. `now_s` is in Unix seconds."""
    key = signing_key(how.scheme, secret)
    match how.scheme:
        case "hmac_sha256":
            _verify_hmac(how, key, headers, body)
        case "stripe":
            _verify_stripe(key, headers, body, now_s)
        case "standard":
            _verify_standard(key, headers, body, now_s)
        case _:
            # As digests, so that the time taken does not tell the secret's length.
            given = _header(headers, how.header)
            _require_match(hashlib.sha256(key).digest(), [hashlib.sha256(given).digest()])


def _verify_hmac(how: Verification, key: bytes, headers: Headers, body: bytes) -> None:
    given, prefix = _header(headers, how.header), how.prefix.encode()
    if not given.startswith(prefix):
        raise BadSignature(f"the header {how.header} lacks the prefix")
    given, digest = given.removeprefix(prefix), hmac.digest(key, body, "sha256")
    if how.encoding == "hex":
        _require_match(digest.hex().encode(), [given.lower()])
    else:
        _require_match(base64.b64encode(digest), [given])


def _verify_stripe(key: bytes, headers: Headers, body: bytes, now_s: float) -> None:
    items = _header(headers, "Stripe-Signature").split(b",")
    pairs = [item.strip().partition(b"=") for item in items]
    seconds = _timestamp(next((value for name, _, value in pairs if name == b"t"), b""))
    expected = hmac.digest(key, b".".join([seconds, body]), "sha256").hex().encode()
    _require_match(expected, [value.lower() for name, _, value in pairs if name == b"v1"])
    _require_recent(seconds, now_s)


def _verify_standard(key: bytes, headers: Headers, body: bytes, now_s: float) -> None:
    signatures = _header(headers, "webhook-signature").split()
    seconds = _timestamp(_header(headers, "webhook-timestamp"))
    signed = b".".join([_header(headers, "webhook-id"), seconds, body])
    _require_match(b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256")), signatures)
    _require_recent(seconds, now_s)


def _header(headers: Headers, name: str) -> bytes:
    if value := headers.get(name.lower()):
        return value
    raise BadSignature(f"the header {name} is missing")


def _timestamp(text: bytes) -> bytes:
    if _SECONDS.fullmatch(text):
        return text
    raise BadSignature("the signature has no timestamp in Unix seconds")


def _require_match(expected: bytes, given: Iterable[bytes]) -> None:
    if not any(hmac.compare_digest(expected, one) for one in given):
        raise BadSignature(
            "the signature does not match; compare the sender's secret with this one"
        )


def _require_recent(seconds: bytes, now_s: float) -> None:
    if abs(now_s - int(seconds)) > TOLERANCE_S:
        raise BadSignature("the signature is right, but its time is over five minutes from now")
