"""The four ways to write an instant: absolute, wall clock, offset and pattern."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Protocol

from stepwell_schema.time.durations import Duration, read_terms
from stepwell_schema.time.errors import TimeError, reading, within_calendar
from stepwell_schema.time.patterns import read_pattern
from stepwell_schema.time.zones import from_wall_clock, parse_offset, parse_zone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_DATE = r"(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})"
_CLOCK = r"(?P<clock>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)"
_ZONE = r"(?: ?\[(?P<zone>[^\]]+)\])?"
_ABSOLUTE = re.compile(
    _DATE
    + r"T(?P<clock>[0-9]{2}:[0-9]{2}:[0-9]{2})(?:\.(?P<fraction>[0-9]+))?"
    + r"(?:Z|(?P<offset>[+-][0-9]{2}:[0-9]{2}))"
    + _ZONE
)
_OFFSET_WITHOUT_COLON = re.compile(r"(?<=:[0-9]{2})([.0-9]*[+-][0-9]{2})([0-9]{2})?(?![:0-9])")
_WALL_CLOCK = re.compile(rf"{_DATE}(?:[ T]{_CLOCK})?{_ZONE}")
_OFFSET = re.compile(rf"\+(?P<duration>[^ ]+) +{_CLOCK}")
_NEARLY_ABSOLUTE = re.compile(rf"{_DATE}(?:[Tt]| [0-9:]+[.Z+-])")


class Instant(Protocol):
    def resolve(self, now: datetime, zone: tzinfo) -> datetime:
        """The moment it stands for, in UTC, which may be in the past. Raises `TimeError`."""


@dataclass(frozen=True, slots=True)
class WallClock:
    wall: datetime
    own_zone: tzinfo | None
    """A written offset or `[Area/City]`, which takes the place of the task's zone."""

    def resolve(self, now: datetime, zone: tzinfo) -> datetime:
        with within_calendar():
            return from_wall_clock(self.wall, self.own_zone or zone)


@dataclass(frozen=True, slots=True)
class Offset:
    duration: Duration
    clock: time

    def resolve(self, now: datetime, zone: tzinfo) -> datetime:
        with within_calendar():
            day = self.duration.after(now, zone).astimezone(zone).date()
            return from_wall_clock(datetime.combine(day, self.clock), zone)


def from_unix_ms(ms: int) -> datetime:
    with within_calendar():
        return _EPOCH + timedelta(milliseconds=ms)


def to_unix_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def parse_instant(text: str) -> Instant:
    with reading(text, "instant"):
        text = text.strip()
        if fixed := _fixed(text, suggests=True):
            return fixed
        if match := _OFFSET.fullmatch(text):
            return Offset(read_terms(match["duration"]), _clock(match["clock"]))
        if text.startswith("+"):
            raise TimeError(
                'write "+", a duration with no spaces, and a clock with no "*" or step, '
                'as in "+1d2h 08:00"'
            )
        if _NEARLY_ABSOLUTE.match(text):
            raise TimeError(
                'write full RFC 3339, as in "2030-01-31T08:00:00Z", '
                'or a wall clock with no offset, as in "2030-01-31 08:00"'
            )
        return read_pattern(text)


def read_fixed_instant(text: str, zone: tzinfo) -> datetime | None:
    """The moment of an absolute or wall-clock instant, or None if the text is neither.

    Other systems write offsets as `+0530` or `+05`, so those are read too.
    """
    with suppress(TimeError), reading(text, "instant"):
        text = _OFFSET_WITHOUT_COLON.sub(lambda parts: f"{parts[1]}:{parts[2] or '00'}", text)
        if fixed := _fixed(text.strip(), suggests=False):
            return fixed.resolve(_EPOCH, zone)
    return None


def _fixed(text: str, *, suggests: bool) -> WallClock | None:
    """Read the two forms that do not depend on the present time."""
    if match := _ABSOLUTE.fullmatch(text):
        parse_zone(
            match["zone"] or "", suggests=suggests
        )  # It changes nothing, but must be a zone.
        microseconds = int((match["fraction"] or "")[:6].ljust(6, "0"))
        offset = parse_offset(match["offset"]) if match["offset"] else UTC
        return WallClock(_wall(match).replace(microsecond=microseconds), offset)
    if match := _WALL_CLOCK.fullmatch(text):
        own_zone = parse_zone(match["zone"], suggests=suggests) if match["zone"] else None
        return WallClock(_wall(match), own_zone)
    return None


def _wall(match: re.Match[str]) -> datetime:
    try:
        day = date.fromisoformat(match["date"])
    except ValueError:
        raise TimeError("there is no such date") from None
    return datetime.combine(day, _clock(match["clock"] or "0:00:00"))


def _clock(text: str) -> time:
    hour, minute, second, *_ = map(int, f"{text}:0".split(":"))
    try:
        return time(hour, minute, second)
    except ValueError:
        raise TimeError("a clock runs from 00:00:00 to 23:59:59") from None
