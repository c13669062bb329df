"""The link to a waiting task's form. Whoever has its key can answer that one wait."""

import hashlib
import secrets
from collections.abc import Mapping

PUBLIC_URL = "STEPWELL_PUBLIC_URL"
PATH = "/console/answer/"
KEY_PREFIX = "stepwell_link_"


def new_key() -> str:
    return KEY_PREFIX + secrets.token_hex(24)


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def public_url(environ: Mapping[str, str]) -> str:
    """Return the origin of links, or nothing. A server checks its form as it starts."""
    return environ.get(PUBLIC_URL, "").strip().lower().removesuffix("/")
