import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from stepwell_schema.time import TimeError, parse_instant, parse_zone
from stepwell_schema.time.recurrence import Cron, parse_cron, parse_every

at = datetime.fromisoformat
PRAGUE = "Europe/Prague"


def occurrences(text, zone, moment, count):
    cron = parse_cron(text, parse_zone(zone))
    return [moment := cron.after(moment) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "day", "expected"),
    [
        ("15,45 2 * * *", "2027-03-28", "01:15 01:45 00:15"),
        ("30 2,3 * * *", "2027-03-28", "01:30 00:30"),
        ("10,40 1-3 * * *", "2027-03-28", "00:10 00:40 01:10 01:40 23:10"),
        ("*/30 2 * * *", "2027-10-31", "00:00 00:30 01:00"),
        ("30 2,3 * * *", "2027-10-31", "00:30 02:30"),
        ("30 * * * *", "2027-10-31", "00:30 01:30 02:30"),
        ("30 0-6/2 * * *", "2027-10-31", "00:30 01:30 03:30"),
    ],
)
def test_skipped_times_move_forward_and_repeated_ones_fire_as_the_hour_says(text, day, expected):
    found = occurrences(text, PRAGUE, at(f"{day}T00:00Z") - timedelta(minutes=1), 6)
    assert " ".join(f"{moment:%H:%M}" for moment in found).startswith(expected)


@pytest.mark.parametrize(
    ("zone", "change"),
    [
        (PRAGUE, "2027-03-28T01:00Z"),
        (PRAGUE, "2027-10-31T01:00Z"),
        ("Australia/Lord_Howe", "2027-04-03T15:00Z"),
        ("Australia/Lord_Howe", "2027-10-02T15:30Z"),
        ("America/Santiago", "2027-04-04T03:00Z"),
        ("America/Santiago", "2027-09-05T04:00Z"),
        ("Antarctica/Troll", "2027-10-31T01:00Z"),
    ],
)
def test_a_cron_agrees_with_the_same_pattern_across_a_clock_change(zone, change):
    zone, rng = parse_zone(zone), random.Random(1)
    for hour in ("*", "0/2", "0", "1", "2", "23"):
        for minute in ("0", "15", "45"):
            cron = parse_cron(f"{minute} {hour} * * *", zone)
            pattern = parse_instant(f"{hour}:{minute}")
            for _ in range(10):
                now = at(change) - timedelta(seconds=rng.randrange(1, 4 * 3600))
                assert cron.after(now) == pattern.resolve(now, zone), (hour, minute, now)


@pytest.mark.parametrize("text", ["*/7 * * * *", "30 2 * * *", "*/20 2,3 * * *"])
@pytest.mark.parametrize("start", ["2027-03-27T22:00Z", "2027-10-30T22:00Z"])
def test_the_newest_occurrence_is_the_one_that_a_walk_would_reach(text, start):
    cron = parse_cron(text, parse_zone(PRAGUE))
    walk = occurrences(text, PRAGUE, at(start), 45)
    for index in range(0, 44, 3):
        assert cron.newest(walk[0], walk[index]) == walk[index]
        assert cron.newest(walk[0], walk[index + 1] - timedelta(microseconds=1)) == walk[index]


def test_a_year_of_missed_minutes_is_not_walked(monkeypatch):
    asked, after = [], Cron.after
    monkeypatch.setattr(Cron, "after", lambda *given: asked.append(given) or after(*given))
    newest = parse_cron("* * * * *", UTC).newest(
        at("2027-01-01T00:00Z"), at("2028-01-01T10:20:30Z")
    )
    assert newest == at("2028-01-01T10:20Z")
    assert len(asked) < 30


def test_an_interval_keeps_its_phase():
    due = at("2027-01-01T00:00:00.25Z")
    assert parse_every("1m30s").newest(due, at("2028-01-01T00:02Z")) == at(
        "2028-01-01T00:01:30.25Z"
    )


def test_the_expressions_of_the_guide_fire_when_it_says():
    guide = (Path(__file__).parents[2] / "docs/time.md").read_text(encoding="utf-8")
    texts = re.findall(r"(?m)^\| `((?:[^ `]+ ){4}[^ `]+)` \|", guide)
    found = [occurrences(text, "UTC", at("2027-01-09T00:00Z"), 1)[0] for text in texts]
    assert [f"{moment:%m-%d %H:%M}" for moment in found] == [
        "01-11 08:00",
        "07-01 06:00",
        "01-31 18:00",
        "02-01 09:00",
        "01-13 00:00",
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("60 * * * *", "minute"),
        ("* * * * * *", "five fields"),
        ("@daily", "five fields"),
        ("*/0 * * * *", "minute"),
        ("0 0 30 2 *", "day-of-month"),
        ("0 0 */30 2 mon#2", "never fire"),
        ("0 0 * * \x00", "day-of-week"),
        ("1," * 200 + "1 * * * *", "limit"),
    ],
)
def test_a_cron_that_is_wrong_or_never_fires_is_refused(text, reason):
    with pytest.raises(TimeError, match=reason):
        parse_cron(text, UTC)


@pytest.mark.parametrize(("text", "reason"), [("999ms", "1s"), ("1d", "24h"), ("5", "no unit")])
def test_an_interval_is_fixed_and_at_least_a_second(text, reason):
    with pytest.raises(TimeError, match=reason):
        parse_every(text)
