import random
import re
import zoneinfo
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest

from stepwell_schema.time import (
    Duration,
    TimeError,
    from_unix_ms,
    parse_duration,
    parse_instant,
    parse_zone,
)
from tests.support.schemas import example_definition, table_rows

at = datetime.fromisoformat

# In 2025 Paris skips 02:00-03:00 on 30 March and repeats it on 26 October. Lord Howe repeats
# 01:30-02:00 on 6 April and skips 02:00-02:30 on 5 October.
PARIS = "Europe/Paris"
HOWE = "Australia/Lord_Howe"
NOON = "2025-07-02T12:00:00Z"  # A Wednesday.

DURATIONS = [
    (NOON, "0s", "", NOON),
    (NOON, "5s 1h5s 250ms", "", "2025-07-02T13:00:10.25Z"),
    ("2025-07-02T12:00:00.125Z", "1y1w", "", "2026-07-09T12:00:00.125Z"),
    ("2025-01-31T12:00:00Z", "1mo 1mo", "", "2025-03-31T12:00:00Z"),
    ("2025-01-30T12:00:00Z", "2d1mo", "", "2025-03-02T12:00:00Z"),
    ("2025-01-31T23:30:00Z", "1mo", PARIS, "2025-03-01T00:30:00+01:00"),
    ("2025-03-29T02:45:00+01:00", "1d", PARIS, "2025-03-30T03:45:00+02:00"),
    ("2025-03-29T01:30:00+01:00", "1h1d", PARIS, "2025-03-30T03:30:00+02:00"),
    ("2025-01-30T02:45:00+01:00", "2mo1d", PARIS, "2025-03-31T03:45:00+02:00"),
    ("2025-10-25T02:45:00+02:00", "1d", PARIS, "2025-10-26T02:45:00+02:00"),
    ("2025-10-26T02:45:00+01:00", "0d1m", PARIS, "2025-10-26T02:46:00+01:00"),
    ("2025-10-04T02:10:00+10:30", "1d", HOWE, "2025-10-05T02:40:00+11:00"),
]
INSTANTS = [
    (NOON, " 2025-08-01T00:00:00.123456789-02:30\n", PARIS, "2025-08-01T02:30:00.123456Z"),
    (NOON, "2025-08-01T00:00:00Z[Europe/Paris]", "", "2025-08-01T00:00:00Z"),
    (NOON, "2025-08-01[Europe/Paris]", HOWE, "2025-08-01T00:00:00+02:00"),
    (NOON, "1999-12-31T7:05:09", "-03", "1999-12-31T07:05:09-03:00"),
    (NOON, "2025-10-05 02:10", HOWE, "2025-10-05T02:40:00+11:00"),
    (NOON, "2025-04-06 01:45", HOWE, "2025-04-06T01:45:00+11:00"),
    (NOON, "+0s 06:00", "", "2025-07-02T06:00:00Z"),
    (NOON, "+1d11h 06:00:30", PARIS, "2025-07-04T06:00:30+02:00"),
    (NOON, "12:00", "", "2025-07-03T12:00:00Z"),
    ("2025-07-02T11:59:59.999999Z", "wed 12:0", "", NOON),
    (NOON, "*:*", "", "2025-07-02T12:01:00Z"),
    (NOON, "1/5:7:30/20", "", "2025-07-02T16:07:30Z"),
    (NOON, "*-*-1 SUN 0:0", "", "2026-02-01T00:00:00Z"),
    (NOON, "*-2-29 0:0", "", "2028-02-29T00:00:00Z"),
    (NOON, "2030-7-5 0:0", "", "2030-07-05T00:00:00Z"),
    ("2025-10-05T01:00:00+10:30", "02:10", HOWE, "2025-10-05T02:40:00+11:00"),
    ("2025-10-05T01:59:00+10:30", "2:10/25", HOWE, "2025-10-05T02:35:00+11:00"),
    ("2025-10-05T02:30:00+11:00", "02:10", HOWE, "2025-10-06T02:10:00+11:00"),
    ("2025-04-06T01:45:00+11:00", "01:45", HOWE, "2025-04-07T01:45:00+10:30"),
    ("2025-04-06T01:45:00+11:00", "*:45", HOWE, "2025-04-06T01:45:00+10:30"),
    ("2025-04-06T01:45:00+11:00", "1/23:45", HOWE, "2025-04-06T01:45:00+10:30"),
    ("9999-12-31T00:00:00Z", "23:59:59", "", "9999-12-31T23:59:59Z"),
]


@pytest.mark.parametrize("row", DURATIONS + table_rows("time.md", "Now", "for", "tz", "Ends"))
def test_a_duration_ends_when_it_should(row):
    now, text, zone, expected = row
    result = parse_duration(text).after(at(now), parse_zone(zone))
    assert (result, result.tzinfo) == (at(expected), UTC)


@pytest.mark.parametrize("row", INSTANTS + table_rows("time.md", "Now", "until", "tz", "Ends"))
def test_an_instant_resolves_when_it_should(row):
    now, text, zone, expected = row
    result = parse_instant(text).resolve(at(now), parse_zone(zone))
    assert (result, result.tzinfo) == (at(expected), UTC)


def test_the_example_definition_waits_until_the_third_of_the_month():
    first, second = (task["action"] for task in example_definition("time.md")["tasks"])
    woken = parse_instant(first["until"]).resolve(at(NOON), parse_zone(first["tz"]))
    ended = parse_duration(second["for"]).after(woken, parse_zone(second["tz"]))
    assert ended == at("2025-08-03T18:00:00+02:00")


def test_a_duration_is_fixed_only_if_written_with_no_calendar_unit():
    assert parse_duration("1y 2mo 1w 1d 1m 1ms") == Duration(14, 8, 60_001)
    assert parse_duration("48h").is_fixed
    assert not parse_duration("0d 5s").is_fixed
    assert not Duration(days=1).is_fixed


@pytest.mark.parametrize(
    ("text", "minutes"), [("", 0), ("Etc/UTC", 0), ("+0545", 345), ("-07", -420), ("-23:59", -1439)]
)
def test_a_zone_has_its_offset(text, minutes):
    assert parse_zone(text).utcoffset(at(NOON)) == timedelta(minutes=minutes)


def test_the_zones_of_the_host_play_no_part(tmp_path):
    (tmp_path / "Asia").mkdir()
    for name in ("Baku", "Atlantis"):
        (tmp_path / "Asia" / name).write_bytes(
            files("tzdata.zoneinfo").joinpath("UTC").read_bytes()
        )
    zoneinfo.reset_tzpath([str(tmp_path)])
    try:
        assert parse_zone("Asia/Baku").utcoffset(at(NOON)) == timedelta(hours=4)
        with pytest.raises(TimeError):
            parse_zone("Asia/Atlantis")
    finally:
        zoneinfo.reset_tzpath()


@pytest.mark.parametrize(
    ("parse", "text", "advice"),
    [
        (parse_zone, "GMT", 'write "UTC"'),
        (parse_zone, "utc", 'write "UTC"'),
        (parse_zone, "europe/paris", 'did you mean "Europe/Paris"?'),
        (parse_zone, "Europe/../UTC", "no zone has that name"),
        (parse_zone, "+1:00", "two digits"),
        (parse_zone, "-24", "at most 23:59"),
        (parse_zone, "+01:60", "at most 23:59"),
        (parse_duration, "", "whole numbers"),
        (parse_duration, "30", 'write "30ms" or "30s"'),
        (parse_duration, "0.5d", "numbers are whole"),
        (parse_duration, "-1m", "cannot be negative"),
        (parse_duration, "2 h", "followed directly"),
        (parse_duration, "2D", "lower case"),
        (parse_duration, "5min", "followed directly"),
        (parse_duration, "٣s", "whole numbers"),
        (parse_duration, "1300000h 1300000h", "292 years"),
        (parse_duration, "1s" * 200, "256 characters"),
        (parse_instant, "", "does not end in a clock"),
        (parse_instant, "09:00 fri", "does not end in a clock"),
        (parse_instant, "friday 09:00", "not one of mon"),
        (parse_instant, "fri sat 09:00", "at most one weekday"),
        (parse_instant, "*-*-1 *-*-2 09:00", "one date"),
        (parse_instant, "*:*/5", 'write "*:0/5"'),
        (parse_instant, "0/24:00", "step of the hour must be from 1 to 23"),
        (parse_instant, "*:*:1/0", "step of the second must be from 1 to 59"),
        (parse_instant, "9-17:00", "no lists or ranges"),
        (parse_instant, "9:60", "minute must be from 0 to 59"),
        (parse_instant, "٩:00", "hour must be from 0 to 23"),
        (parse_instant, "1:2:3:4", "two or three fields"),
        (parse_instant, "*-1/3-1 9:00", "three fields"),
        (parse_instant, "1969-*-1 9:00", "year must be from 1970"),
        (parse_instant, "*-11-31 9:00", "no such date"),
        (parse_instant, "2025-2-29 9:00", "no such date"),
        (parse_instant, "2025-02-29", "no such date"),
        (parse_instant, "2025-02-01 24:00", "a clock runs from"),
        (parse_instant, "2025-02-01T09:00+01:00", "full RFC 3339"),
        (parse_instant, "2025-02-01 09:00:00Z", "full RFC 3339"),
        (parse_instant, "2025-02-01T09:00:00+24:00", "at most 23:59"),
        (parse_instant, "2025-02-01T09:00:00Z[CET]", 'invalid time zone "CET"'),
        (parse_instant, "+2d", "a duration with no spaces"),
        (parse_instant, "+2d 1h 09:00", "a duration with no spaces"),
        (parse_instant, "+2d *:00", 'no "*" or step'),
        (parse_instant, "+2 09:00", "no unit"),
    ],
)
def test_a_refusal_says_what_to_write(parse, text, advice):
    with pytest.raises(TimeError, match=re.escape(advice)):
        parse(text)


@pytest.mark.parametrize("text", ["2024-*-* 0:0", "2030-7-6 0:0", "thu 2025-7-4 0:0"])
def test_a_pattern_with_no_match_in_reach_fails_only_when_resolved(text):
    instant = parse_instant(text)
    with pytest.raises(TimeError, match="no match"):
        instant.resolve(at(NOON), UTC)


@pytest.mark.parametrize(
    "compute",
    [
        lambda: from_unix_ms(253_402_300_800_000),
        lambda: from_unix_ms(-(10**900)),
        lambda: Duration(milliseconds=10**900).after(at(NOON), UTC),
        lambda: parse_duration("8000y").after(at(NOON), UTC),
        lambda: parse_duration("9" * 200 + "w").after(at(NOON), UTC),
        lambda: parse_instant("+8000y 00:00").resolve(at(NOON), UTC),
        lambda: parse_instant("0001-01-01").resolve(at(NOON), parse_zone("+01")),
    ],
)
def test_a_result_outside_the_calendar_is_an_error(compute):
    with pytest.raises(TimeError, match="years 1 to 9999"):
        compute()


def test_unix_milliseconds_are_exact():
    assert from_unix_ms(253_402_300_799_999) == at("9999-12-31T23:59:59.999Z")
    assert from_unix_ms(-1) == at("1969-12-31T23:59:59.999Z")


def every_minute_around(moment):
    """Each reading of the wall clock, with the instants of its first and second pass."""
    start = moment.replace(second=0) - timedelta(days=1, hours=3)
    walls = (start + timedelta(minutes=n) for n in range(5 * 1440))
    return [(wall, wall.astimezone(UTC), wall.replace(fold=1).astimezone(UTC)) for wall in walls]


def brute_force(readings, now, change, hours, minutes, *, both_passes):
    matches = []
    for wall, first, second in readings:
        if wall.hour in hours and wall.minute in minutes:
            is_skipped = first > second
            if not is_skipped or now < change:
                matches.append(first)
            if both_passes and first < second:
                matches.append(second)
    return min(match for match in matches if match > now)


def random_field(rng, size, near):
    base, step = rng.choice([near % size, rng.randrange(size)]), rng.randrange(1, size)
    return rng.choice(
        [("*", range(size)), (f"{base}", [base]), (f"{base}/{step}", range(base, size, step))]
    )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (PARIS, "2025-03-30T01:00:00Z"),
        (PARIS, "2025-10-26T01:00:00Z"),
        (HOWE, "2025-04-05T15:00:00Z"),
        (HOWE, "2025-10-04T15:30:00Z"),
        ("America/Nuuk", "2025-03-30T01:00:00Z"),  # Skips the last hour of a day.
        ("America/Havana", "2025-11-02T05:00:00Z"),  # Repeats the first.
        ("America/St_Johns", "2006-10-29T02:31:00Z"),  # Goes back over midnight.
        ("Pacific/Apia", "2011-12-30T10:00:00Z"),  # Skips a whole day.
    ],
)
def test_the_search_agrees_with_brute_force_around_a_clock_change(name, change):
    rng, zone, change = random.Random(change), parse_zone(name), at(change)
    just_before = (change - timedelta(seconds=1)).astimezone(zone)
    assert just_before.utcoffset() != change.astimezone(zone).utcoffset()
    readings = every_minute_around(just_before)
    for _ in range(60):
        reach_s = rng.choice([2, 4000, 90_000])
        now = change + timedelta(seconds=rng.randint(-reach_s, reach_s))
        hour, hours = random_field(rng, 24, just_before.hour + rng.randint(-1, 1))
        minute, minutes = random_field(rng, 60, 0)
        expected = brute_force(
            readings, now, change, hours, minutes, both_passes=not hour.isdigit()
        )
        assert parse_instant(f"{hour}:{minute}").resolve(now, zone) == expected, (now, hour, minute)
