"""Time zones, from the tzdata package alone so that every host gives the same answer."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from stepwell_schema.problems import did_you_mean
from stepwell_schema.time.errors import TimeError, reading

_OFFSET = re.compile(r"([+-])([01][0-9]|2[0-3])(?::?([0-5][0-9]))?")


def parse_zone(text: str, *, suggests: bool = True) -> tzinfo:
    """Read `UTC`, `Area/City` or an offset. The empty string is UTC.

    Suggesting a name for a misspelt one takes milliseconds.
    """
    with reading(text, "time zone"):
        if text in ("", "UTC"):
            return UTC
        if text[0] in "+-":
            return parse_offset(text)
        if "/" not in text:
            raise TimeError('write "UTC", a name such as "Europe/Paris", or an offset: "+01:00"')
        if text not in _names():
            advice = did_you_mean(text, _names()) if suggests else ""
            raise TimeError(f"no zone has that name{advice}")
        return _load(text)


def parse_offset(text: str) -> tzinfo:
    match = _OFFSET.fullmatch(text)
    if not match:
        raise TimeError('an offset has two digits of hours, as in "+05:30", and is at most 23:59')
    size = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-size if match[1] == "-" else size)


def from_wall_clock(wall: datetime, zone: tzinfo) -> datetime:
    """A skipped time moves forward by the gap, and a repeated one is its first occurrence."""
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC)


@cache
def _names() -> frozenset[str]:
    return frozenset(files("tzdata").joinpath("zones").read_text(encoding="utf-8").split())


@cache
def _load(name: str) -> ZoneInfo:
    with files("tzdata.zoneinfo").joinpath(name).open("rb") as file:
        return ZoneInfo.from_file(file, key=name)
