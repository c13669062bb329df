"""Durations such as `1mo 2d 30m`."""

import re
from calendar import monthrange
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, UTC, datetime, timedelta, tzinfo

from stepwell_schema.time.errors import TimeError, reading, within_calendar
from stepwell_schema.time.zones import from_wall_clock

MAX_FIXED_YEARS = 292
_YEAR_MS = 31_557_600_000  # 365.25 days

_MONTHS = {"mo": 1, "y": 12}
_DAYS = {"d": 1, "w": 7}
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}

_TERM = re.compile(r"([0-9]+)(ms|mo|[smhdwy])")
_TERMS = re.compile(rf" *(?:{_TERM.pattern} *)+")


@dataclass(frozen=True, slots=True)
class Duration:
    months: int = 0
    days: int = 0
    milliseconds: int = 0
    names_calendar_unit: bool = field(default=False, compare=False, kw_only=True)
    """Tells `0d 5s` from `5s`."""

    @property
    def is_fixed(self) -> bool:
        """Whether it was written with no calendar unit."""
        return not (self.months or self.days or self.names_calendar_unit)

    def after(self, now: datetime, zone: tzinfo) -> datetime:
        """Add the months, then the days, then the fixed part. The result is in UTC."""
        with within_calendar():
            moment = now.astimezone(UTC)
            if self.months:
                moment = from_wall_clock(_add_months(moment.astimezone(zone), self.months), zone)
            if self.days:
                moment = from_wall_clock(moment.astimezone(zone) + timedelta(self.days), zone)
            return moment + timedelta(milliseconds=self.milliseconds)


def parse_duration(text: str) -> Duration:
    with reading(text, "duration"):
        return read_terms(text)


def parse_signed_duration(text: str) -> Duration:
    """As `parse_duration`, but a leading `-` makes every term negative."""
    with reading(text, "duration"):
        terms = text.lstrip(" ").removeprefix("-")
        if "-" in terms or "+" in terms:
            raise TimeError('the only sign is one "-" at the start, which applies to every term')
        size = read_terms(terms)
        return Duration(-size.months, -size.days, -size.milliseconds) if "-" in text else size


def read_terms(text: str) -> Duration:
    if not _TERMS.fullmatch(text):
        raise TimeError(_advice(text.strip()))
    terms = [(int(count), unit) for count, unit in _TERM.findall(text)]
    months, days, milliseconds = (
        sum(count * sizes.get(unit, 0) for count, unit in terms)
        for sizes in (_MONTHS, _DAYS, _MILLISECONDS)
    )
    if milliseconds > MAX_FIXED_YEARS * _YEAR_MS:
        raise TimeError(f"ms, s, m and h add up to more than the limit of {MAX_FIXED_YEARS} years")
    calendar = any(unit not in _MILLISECONDS for _, unit in terms)
    return Duration(months, days, milliseconds, names_calendar_unit=calendar)


def _advice(text: str) -> str:
    if re.fullmatch(r"[0-9]+", text):
        return f'it has no unit; write "{text}ms" or "{text}s"'
    if text.startswith(("-", "+")):
        return "a duration has no sign and cannot be negative"
    if re.search(r"[.,][0-9]", text):
        return 'numbers are whole; use a smaller unit, as in "1h30m"'
    if _TERMS.fullmatch(text.lower()):
        return 'units are in lower case: "m" is minutes and "mo" months'
    return (
        "write whole numbers, each followed directly by ms, s, m, h, d, w, mo or y, "
        'as in "90s" or "1d 12h"'
    )


def _add_months(wall: datetime, months: int) -> datetime:
    year, month = divmod(wall.year * 12 + wall.month - 1 + months, 12)
    if not MINYEAR <= year <= MAXYEAR:
        raise OverflowError
    last_day = monthrange(year, month + 1)[1]
    return wall.replace(year=year, month=month + 1, day=min(wall.day, last_day))
