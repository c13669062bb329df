"""Patterns such as `mon 09:00` and `*-*-01 *:0/15`, and the search for their next match.

The search counts whole seconds since 1970, both for instants and for wall-clock readings, which
are an instant plus the zone's offset.
"""

import re
from bisect import bisect_left
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from stepwell_schema.time.errors import TimeError, within_calendar
from stepwell_schema.values import dumps

SEARCH_DAYS = 1830

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NUMBER = re.compile(r"[0-9]+")
_LEAP_YEAR = 2000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_DAY_S = 86_400
_SHAPE = 'a pattern is "[weekday] [Y-M-D] H:M[:S]", as in "mon 09:00" or "*-*-01 08:00"'


@dataclass(frozen=True, slots=True)
class Pattern:
    """None stands for any."""

    weekday: int | None
    year: int | None
    month: int | None
    day: int | None
    hours: range
    minutes: range
    seconds: range
    matches_second_pass: bool
    """Whether a time that a clock change repeats matches twice."""

    def resolve(self, now: datetime, zone: tzinfo) -> datetime:
        with within_calendar():
            earliest = (now - _EPOCH) // _SECOND + 1
            matches: list[int] = []
            for day in self._dates(now.astimezone(zone).date()):
                # A clock change can put a date's match after one of the next date, so that
                # one is tried too.
                is_last = bool(matches)
                matches.extend(self._matches_on(day, earliest, zone))
                if is_last:
                    break
            if not matches:
                raise TimeError(f"the pattern has no match in the next {SEARCH_DAYS} days")
            return _EPOCH + min(matches) * _SECOND

    def _dates(self, today: date) -> Iterator[date]:
        # From yesterday, which returns if the clock is about to go back over midnight.
        first = max(today.toordinal() - 1, date.min.toordinal())
        last = min(today.toordinal() + SEARCH_DAYS - 1, date.max.toordinal())
        for day in map(date.fromordinal, range(first, last + 1)):
            if (
                self.day in (None, day.day)
                and self.month in (None, day.month)
                and self.year in (None, day.year)
                and self.weekday in (None, day.weekday())
            ):
                yield day

    def _matches_on(self, day: date, earliest: int, zone: tzinfo) -> Iterator[int]:
        """The first match from `earliest` on, under each offset that the date has."""
        midnight = (day - _EPOCH.date()).days * _DAY_S
        before = _offset_s(datetime.combine(day, time.min, zone))
        after = _offset_s(datetime.combine(day, time(23, 59, 59, fold=1), zone))
        start = earliest + after
        if before != after:
            change = _change_near(midnight, after, zone)
            # Readings below this one are skipped, on their first pass, or before the change.
            settled = change + max(before, after)
            wall = self._next_reading(midnight, earliest + before)
            if wall is not None and wall < settled and earliest <= change:
                yield wall - before
            start = max(start, change + after if self.matches_second_pass else settled)
        if (wall := self._next_reading(midnight, start)) is not None:
            yield wall - after

    def _next_reading(self, midnight: int, start: int) -> int | None:
        """The first reading of that date, from `start` on, that the clock fields allow."""
        for hour in self.hours:
            hour_start = midnight + hour * 3600
            if hour_start + 3600 <= start:
                continue
            for minute in self.minutes:
                minute_start = hour_start + minute * 60
                if minute_start + self.seconds[-1] >= start:
                    second = self.seconds[bisect_left(self.seconds, start - minute_start)]
                    return minute_start + second
        return None


def _offset_s(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta()) // _SECOND


def _change_near(midnight: int, new_offset_s: int, zone: tzinfo) -> int:
    """The instant at which the offset begins, within a day of the date that starts there."""
    instants = range(midnight - _DAY_S, midnight + 2 * _DAY_S)

    def has_changed(instant: int) -> bool:
        return _offset_s((_EPOCH + instant * _SECOND).astimezone(zone)) == new_offset_s

    return instants[bisect_left(instants, True, key=has_changed)]


def read_pattern(text: str) -> Pattern:
    *words, clock = text.split() or [""]
    if ":" not in clock:
        raise TimeError(f"it does not end in a clock; {_SHAPE}")
    dates = [word for word in words if "-" in word and not word[0].isalpha()]
    weekdays = [_weekday(word) for word in words if word not in dates]
    if len(dates) > 1 or len(weekdays) > 1:
        raise TimeError("a pattern has at most one weekday and one date")
    fields = clock.split(":")
    if len(fields) > 3:
        raise TimeError(f"a clock has two or three fields; {_SHAPE}")
    hour, minute, second, *_ = [*fields, "0"]
    return Pattern(
        weekdays[0] if weekdays else None,
        *_date(dates[0] if dates else "*-*-*"),
        hours=_clock_field(hour, "hour", 23, clock),
        minutes=_clock_field(minute, "minute", 59, clock),
        seconds=_clock_field(second, "second", 59, clock),
        matches_second_pass=not _NUMBER.fullmatch(hour),
    )


def _weekday(word: str) -> int:
    if word.lower() not in _WEEKDAYS:
        raise TimeError(f"{dumps(word)} is not one of {', '.join(_WEEKDAYS)}; {_SHAPE}")
    return _WEEKDAYS.index(word.lower())


def _date(text: str) -> tuple[int | None, int | None, int | None]:
    fields = text.split("-")
    if len(fields) != 3 or "/" in text:
        raise TimeError('a date has three fields, each a number or "*", as in "*-*-01"')
    year = None if fields[0] == "*" else _number(fields[0], "year", 1970, 9999)
    month = None if fields[1] == "*" else _number(fields[1], "month", 1, 12)
    day = None if fields[2] == "*" else _number(fields[2], "day", 1, 31)
    if month and day and day > monthrange(year or _LEAP_YEAR, month)[1]:
        raise TimeError("there is no such date")
    return year, month, day


def _clock_field(text: str, name: str, highest: int, clock: str) -> range:
    if text == "*":
        return range(highest + 1)
    base, slash, step = text.partition("/")
    if base == "*":
        raise TimeError(f"a step starts from a number; write {dumps(clock.replace('*/', '0/'))}")
    if "," in text or "-" in text[1:]:
        raise TimeError('there are no lists or ranges; a step may do, as in "*:0/30"')
    first = _number(base, name, 0, highest)
    if not slash:
        return range(first, first + 1)
    return range(first, highest + 1, _number(step, f"step of the {name}", 1, highest))


def _number(text: str, name: str, lowest: int, highest: int) -> int:
    if not _NUMBER.fullmatch(text) or not lowest <= int(text) <= highest:
        raise TimeError(f"the {name} must be from {lowest} to {highest}, not {dumps(text)}")
    return int(text)
