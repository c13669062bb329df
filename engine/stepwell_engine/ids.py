"""Instance ids."""

import os
import re
import time

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_SHORT_ID = re.compile(r"[0-9a-fA-F-]{0,28}[0-9a-fA-F]{8}")


def is_id(text: str) -> bool:
    return _UUID.fullmatch(text) is not None


def is_short_id(text: str) -> bool:
    """Say whether this may be the end of an id: its last 8 characters, or more."""
    return _SHORT_ID.fullmatch(text) is not None


def new_id() -> str:
    """A version 7 UUID. Ids made together sort together, which keeps index writes on hot pages."""
    stamp, noise = f"{time.time_ns() // 1_000_000:012x}", os.urandom(10).hex()
    variant = "89ab"[int(noise[3], 16) % 4]
    return f"{stamp[:8]}-{stamp[8:]}-7{noise[:3]}-{variant}{noise[4:7]}-{noise[7:19]}"
