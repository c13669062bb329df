"""Times and durations in words. static/times.js writes them alike, in the reader's zone."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

INSTANT = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?Z"
"""A time as the API writes it."""

# Only the engine's own phrases, so that a time in a service's message stays as it was sent.
_NAMED_TIME = re.compile(f"(?:times out at|its timeout, at|offered again until) ({INSTANT})")


class InUtc(NamedTuple):
    day: str
    clock: str
    exact_clock: str


def in_utc(text: str) -> InUtc:
    """Write out a time for a browser without JavaScript."""
    moment = datetime.fromisoformat(text).astimezone(UTC)
    clock = moment.time().isoformat
    return InUtc(f"{moment.day} {moment:%b %Y}", clock("seconds"), clock("milliseconds"))


def split_at_times(message: str) -> list[str]:
    """Give a message's words and the times that it names, by turns."""
    parts, start = [], 0
    for found in _NAMED_TIME.finditer(message):
        # Anyone can write such a phrase, with a day that does not exist.
        with suppress(ValueError):
            in_utc(found[1])
            parts += [message[start : found.start(1)], found[1]]
            start = found.end()
    return [*parts, message[start:]]


def span(start: str, end: str) -> str:
    """Say how long it is from one time to another."""
    return duration(datetime.fromisoformat(end) - datetime.fromisoformat(start))


def duration(length: timedelta) -> str:
    """Say a length of time in its two largest units, such as "25 ms", "1.5 s" or "1 d 12 h"."""
    seconds = max(length.total_seconds(), 0)
    if round(seconds, 3) < 1:
        return f"{seconds * 1000:.0f} ms"
    if round(seconds, 1) < 60:
        return f"{round(seconds, 1):g} s"
    if (whole_seconds := round(seconds)) < 3600:
        return _in_two_units(divmod(whole_seconds, 60), "min", "s")
    if (minutes := round(seconds / 60)) < 24 * 60:
        return _in_two_units(divmod(minutes, 60), "h", "min")
    return _in_two_units(divmod(round(seconds / 3600), 24), "d", "h")


def _in_two_units(counts: tuple[int, int], large: str, small: str) -> str:
    whole, rest = counts
    return f"{whole:,} {large} {rest} {small}" if rest else f"{whole:,} {large}"
