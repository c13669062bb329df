"""The limits on labels, whether a caller gives them or a definition computes them."""

import re

from stepwell_schema.values import dumps

MAX_LABELS = 20

_MAX_KEY_LENGTH = 63
LABEL_KEY = re.compile(rf"[A-Za-z0-9_./-]{{1,{_MAX_KEY_LENGTH}}}")

SECRET_LABEL = "is made from a secret, and labels are never hidden; label it by something else"


def key_fault(key: str) -> str | None:
    """Say what is wrong with a label's key, if anything."""
    if LABEL_KEY.fullmatch(key):
        return None
    return (
        f"the key {dumps(key[: _MAX_KEY_LENGTH + 1])} must be 1 to {_MAX_KEY_LENGTH} "
        "of the characters A-Z a-z 0-9 _ . / -"
    )


def count_fault(count: int) -> str | None:
    return f"{count} are over the limit of {MAX_LABELS}" if count > MAX_LABELS else None
