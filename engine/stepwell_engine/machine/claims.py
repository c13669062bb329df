"""What follows when an outside worker's claim expires, or its holder reports a crash."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from stepwell_engine.machine import log
from stepwell_engine.machine.scrubbing import MASK, Scrubber
from stepwell_schema.time import time_text
from stepwell_schema.values import dumps

EXPIRIES_BEFORE_DELAY = 10
FIRST_OFFER_DELAY = timedelta(seconds=10)
MAX_OFFER_DELAY = timedelta(minutes=15)
MAX_CRASH_BYTES = 1000

_MAX_DOUBLINGS = 20

# HTTP and database libraries quote URLs in their errors, with the worker's own credentials.
_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_QUERY_VALUE = re.compile(r"""(?<=[?&])([\w.-]+=)[^&\s'"]+""")


class Expiry(NamedTuple):
    """What to store, and to log as `extern_expired`, about a claim that has expired."""

    expired_claims: int
    offer_at: datetime
    message: str


def expire(holder: str, expired_at: datetime, *, earlier: int) -> Expiry:
    """Decide when a task is offered again, given how many claims on it expired before this one."""
    count = earlier + 1
    message = f"the claim of {dumps(holder)} expired" + (f", {count} in a row" if earlier else "")
    if count < EXPIRIES_BEFORE_DELAY:
        return Expiry(count, expired_at, message)
    doublings = min(count - EXPIRIES_BEFORE_DELAY, _MAX_DOUBLINGS)
    offer_at = expired_at + min(FIRST_OFFER_DELAY * (1 << doublings), MAX_OFFER_DELAY)
    return Expiry(count, offer_at, f"{message}; not offered again until {time_text(offer_at)}")


def crash_text(reported: str, scrubber: Scrubber | None) -> str:
    """A worker's report of a crash as it may be stored: without secrets, and short."""
    text = scrubber.text(reported) if scrubber else reported
    text = _QUERY_VALUE.sub(rf"\1{MASK}", _URL_LOGIN.sub(f"{MASK}@", text))
    return log.cut(log.storable(text), MAX_CRASH_BYTES)
