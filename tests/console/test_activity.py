"""The overview's charts of the last hour and day, and the counting behind them."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from flask import Flask, render_template_string
from playwright.sync_api import expect

from stepwell_api.console import formatting
from stepwell_api.console.charts import Plot, axis_label, chart, round_up
from stepwell_engine.operations.activity import HOUR, ActivityCounter, Count, Period
from stepwell_engine.principal import Principal
from stepwell_engine.store import activity
from stepwell_schema.time import time_text, to_unix_ms
from tests.support.api import Api

NOW = datetime(2031, 5, 4, 12, 31, tzinfo=UTC)

_INSERT = """
    INSERT INTO stepwell.instances (
        id, root_id, parent_id, process, version, created_at, updated_at, depth, status, task,
        phase, pool, error_code)
    SELECT id, coalesce(parent, id), parent, %(process)s, 1, %(started)s - n * %(apart)s,
        %(ended)s - n * %(apart)s, 0, %(status)s, 'only', 'ready', 'default',
        CASE %(status)s WHEN 'failed' THEN 'broke' END
    FROM (
        SELECT gen_random_uuid() AS id, n, CASE WHEN %(is_child)s THEN gen_random_uuid() END parent
        FROM generate_series(1, %(count)s) AS n
    ) AS made
"""


def store(database, count, status="completed", *, started, ended=None, now=NOW, **others):
    """The times are in minutes before `now`."""
    times = {"started": started, "ended": started if ended is None else ended}
    values = {name: now - timedelta(minutes=minutes) for name, minutes in times.items()}
    values |= {"process": "p", "is_child": False, "apart": timedelta(milliseconds=1)}
    with database.connection() as connection:
        connection.execute(_INSERT, values | {"count": count, "status": status} | others)


def shown(periods, series):
    counts = {f"{period.since:%H:%M}": getattr(period, series) for period in periods}
    return {at: f"{n}{'' if is_whole else '+'}" for at, (n, is_whole) in counts.items() if n}


def is_whole(seen):
    return all(it.started.is_whole and it.ended.is_whole for it in (*seen.hour, *seen.day))


@pytest.fixture
def engine(rig):
    rig.set_clock(NOW)
    return rig.engine


def test_roots_count_in_the_periods_in_which_they_started_ended_and_failed(engine, database):
    store(database, 3, started=10, ended=0)
    store(database, 2, "failed", started=3000, ended=58)
    store(database, 1, "failed", started=3000, ended=1500)
    store(database, 4, "cancelled", started=1410, ended=60, process="q")
    store(database, 5, "paused", started=0.1)
    store(database, 6, "failed", started=10, is_child=True)
    counter = ActivityCounter()

    seen = counter.read(engine)
    assert (len(seen.hour), len(seen.day), is_whole(seen)) == (30, 24, True)
    assert shown(seen.hour, "started") == {"12:20": "3", "12:30": "5"}
    assert shown(seen.hour, "ended") == {"11:32": "2", "12:30": "3"}
    assert shown(seen.hour, "failed") == {"11:32": "2"}
    assert shown(seen.day, "started") == {"13:00": "4", "12:00": "8"}
    assert shown(seen.day, "ended") == {"11:00": "6", "12:00": "3"}
    assert shown(seen.day, "failed") == {"11:00": "2"}

    limited = counter.read(engine, caller=Principal("a", processes=frozenset("q")))
    assert [shown(limited.day, it) for it in ("started", "ended", "failed")] == [
        {"13:00": "4"},
        {"11:00": "4"},
        {},
    ]

    # So few rows are counted afresh.
    with database.connection() as connection:
        connection.execute("DELETE FROM stepwell.instances WHERE process = 'q'")
    assert shown(counter.read(engine).day, "started") == {"12:00": "8"}


def test_a_busy_day_is_counted_over_several_readings_and_then_kept(rig, engine, database):
    store(database, 150, started=5)
    store(database, 130, started=120, apart=timedelta())
    store(database, 70, started=600)
    counter = ActivityCounter(max_rows=100, recounted_rows=10)

    assert shown(counter.read(engine).day, "started") == {"12:00": "100+"}
    # A reading does not stop among rows that have the same time.
    assert shown(counter.read(engine).day, "started") == {"10:00": "130+", "12:00": "150"}
    seen = counter.read(engine)
    whole = {"02:00": "70", "10:00": "130", "12:00": "150"}
    assert shown(seen.day, "started") == shown(seen.day, "ended") == whole
    assert is_whole(seen)

    # A row that commits a little after its time is not missed, and none counts twice.
    store(database, 1, started=0.05)
    assert shown(counter.read(engine).hour, "started") == {"12:24": "150", "12:30": "1"}
    rig.advance_clock(hours=14)
    store(database, 20, started=-300)
    later = {"10:00": "130", "12:00": "151", "17:00": "20"}
    assert shown(counter.read(engine).day, "started") == later

    # What was kept is dropped if the clock steps back.
    rig.set_clock(NOW)
    assert not is_whole(counter.read(engine))


def test_a_flood_of_new_rows_or_of_failures_is_marked_as_not_all_counted(engine, database):
    store(database, 120, "failed", started=0)
    seen = ActivityCounter(max_rows=100).read(engine)
    assert shown(seen.hour, "started") == {"12:30": "50+"}
    assert shown(seen.hour, "failed") == {"12:30": "100+"}
    assert not seen.day[0].failed.is_whole


@pytest.mark.parametrize("is_analyzed", [True, False])
def test_counting_reads_no_more_rows_than_its_limit(rig, database, is_analyzed):
    # The index entries of earlier tests' rows would count as read.
    rig.sql("TRUNCATE stepwell.instances")
    store(database, 1500, started=5)
    store(database, 1500, "failed", started=6)
    if is_analyzed:
        rig.sql("ANALYZE stepwell.instances")
    rows_read = """
        SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
        WHERE relnamespace = 'stepwell'::regnamespace AND relname LIKE 'instances%'
    """
    day = activity.Span(NOW - timedelta(days=1), NOW)
    with database.connection() as connection, connection.transaction():
        (before,) = connection.execute(rows_read).fetchone()
        for event in ("started", "ended"):
            assert activity.has_more_than(connection, event, day, 100)
            assert activity.count_roots(connection, event, day, most=100).rows_read == 100
        assert not activity.count_failures(connection, day.since, most=100)[1]
        (after,) = connection.execute(rows_read).fetchone()
    assert 500 <= after - before < 600


def test_a_scale_ends_at_a_round_number_and_hides_no_bar():
    tops = [round_up(number) for number in (0, 2, 3, 9, 11, 4001, 999_999)]
    assert tops == [2, 2, 4, 10, 20, 6000, 1_000_000]
    assert [axis_label(it) for it in (500, 3000, 500_000, 10**6)] == ["500", "3k", "500k", "1M"]
    assert [Plot(100, 80, 10**6).y(it) for it in (0, 1, 500_000)] == [100, 98, 60]


def test_a_chart_marks_and_explains_the_numbers_that_may_be_higher():
    app = Flask(formatting.__name__)
    app.jinja_env.filters.update(formatting.FILTERS)
    app.add_url_rule("/instances", "instances.index")
    periods = [Period(*span, *[Count(1, is_whole=True)] * 3) for span in HOUR.spans(NOW)]

    def render(first):
        drawn = chart([first, *periods[1:]], tick_every=HOUR.period)
        with app.test_request_context():
            return render_template_string(
                '{% import "parts.html" as parts %}{% include "overview/activity.html" %}',
                last_hour=drawn,
                last_day=drawn,
                most_failures=30,
                axis_label=axis_label,
                time_text=time_text,
                unix_ms=to_unix_ms,
            )

    assert "+" not in render(periods[0])
    for series, note in [("ended", "Still counting"), ("failed", "Only the newest 30 failures")]:
        page = render(replace(periods[0], **{series: Count(1, is_whole=False)}))
        assert f"<strong>30+</strong> {series}" in page
        assert note in page
        assert page.count('class="plus"') == 2


def test_the_charts_are_read_in_the_readers_zone_at_any_width(
    client, running_stack, open_page, visit
):
    client.put_definition({"name": "p", "tasks": [{"id": "only", "switch": "end"}]})
    api, now = Api(running_stack), datetime.now(UTC)
    for status, minutes in [("completed", 9), ("completed", 9), ("failed", 9), ("failed", 300)]:
        at, code = now - timedelta(minutes=minutes), "broke" if status == "failed" else None
        api.insert_instance(status=status, error_code=code, created_at=at, updated_at=at)
    assert "<noscript>, in UTC" in visit.page("/")

    page = open_page(timezone_id="Asia/Kathmandu")
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(client.url)
        hour, day = (page.get_by_role("region", name=f"Last {it}") for it in ("hour", "day"))
        for card, (roots, failed) in [(hour, (3, 1)), (day, (4, 2))]:
            key = [f"{roots} started", f"{roots} ended", f"{failed} failed and not repaired"]
            expect(card.get_by_role("listitem")).to_have_text(key)
            expect(card.get_by_role("img").locator(".failures")).to_have_count(failed)
        # That zone is 5 hours and 45 minutes ahead.
        assert {text[-3:] for text in day.locator(".tick").all_inner_texts()} == {":45"}
        for card in (hour, day):
            boxes = [tick.bounding_box() for tick in card.locator(".tick").all()]
            edges = [edge for box in boxes for edge in (box["x"], box["x"] + box["width"])]
            assert [0, *edges, width] == sorted([0, *edges, width])
        assert page.evaluate("document.documentElement.scrollWidth") == width

    hour.get_by_text("As a table").press("Enter")
    links = hour.get_by_role("table").get_by_role("link")
    expect(links).to_have_text(["3", "1"])
    for count, link in zip((3, 1), links.all(), strict=True):
        listed = visit.get(link.get_attribute("href")).text
        assert len(set(re.findall(r'href="/console/instances/([0-9a-f-]{36})', listed))) == count

    client.wait(client.start("p").id)
    expect(hour.get_by_role("listitem").nth(1)).to_have_text("4 ended")
    expect(hour.get_by_role("table")).to_be_visible()
