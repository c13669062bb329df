"""Schedules on the test clock, with the test in the place of the workers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from stepwell_engine.counts import SCHEDULE_SKIPS
from stepwell_engine.errors import Invalid
from stepwell_engine.operations import channels, occurrences, retention
from stepwell_engine.operations.schedules import (
    Schedule,
    delete_schedule,
    get_schedule,
    put_schedule,
    set_paused,
)
from stepwell_schema.time import parse_duration
from stepwell_workers.duties.scheduler import BATCH, Scheduler
from tests.support.engine import as_json
from tests.support.waiting import wait_until

at = datetime.fromisoformat


@pytest.fixture
def rig(rig):
    rig.define("{name: p, tasks: [{id: t, switch: end}]}")
    return rig


def put(rig, name="s", **fields):
    return as_json(put_schedule(rig.engine, Schedule(name=name, **{"process": "p"} | fields)))


def get(rig, name="s"):
    return as_json(get_schedule(rig.engine, name))


def tick(rig, **span):
    """Let time pass, and give the ids of the instances that then start."""
    rig.advance_clock(**span)
    while Scheduler(rig.engine).run_once():
        pass
    return [message.instance_id for message in rig.outbox.take()]


def define_with(rig, properties):
    rig.define(f"""
        name: p
        input_schema: {{type: object, properties: {properties}}}
        tasks: [{{id: t, switch: end}}]
    """)


@pytest.mark.parametrize(
    ("midnight", "fired", "following"),
    [
        ("2027-03-28T00:00+01:00", "2027-03-28T01:30:00Z", "2027-03-29T00:30:00Z"),
        ("2027-10-31T00:00+02:00", "2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"),
    ],
)
def test_half_past_two_in_prague_starts_once_on_the_day_of_a_clock_change(
    rig, midnight, fired, following
):
    rig.set_clock(at(midnight))
    put(rig, cron="30 2 * * *", tz="Europe/Prague", overlap="allow")
    started = [one for _ in range(24 * 4) for one in tick(rig, minutes=15)]

    shown = get(rig)
    assert started == [shown["last_instance"]]
    assert (shown["last_at"], shown["next_at"]) == (fired, following)


@pytest.mark.parametrize("timing", [{"every": "1s"}, {"cron": "* * * * *"}])
def test_after_a_year_only_the_newest_occurrence_starts(rig, timing):
    put(rig, overlap="allow", **timing)
    assert len(tick(rig, days=365)) == 1
    [(last_at, created_at, next_at)] = rig.sql("""
        SELECT last_at, created_at, next_at
        FROM stepwell.schedules JOIN stepwell.instances ON id = last_instance
    """)
    assert next_at - last_at == timedelta(seconds=1 if "every" in timing else 60)
    assert last_at <= created_at < next_at + timedelta(seconds=30)
    assert get(rig)["skipped"] >= (365 * 86400 - 1 if "every" in timing else 1000)


def test_skip_passes_over_occurrences_until_the_previous_instance_settles(rig):
    put(rig, every="1h", labels={"team": "a"})
    assert tick(rig, minutes=59) == []
    [first] = tick(rig, minutes=1)
    assert sorted(rig.sql("SELECT label FROM stepwell.labels")) == [("schedule:s",), ("team:a",)]
    put(rig, every="1h")
    assert tick(rig, hours=1) == []
    assert get(rig)["last_instance"] == first

    rig.settle()
    assert tick(rig, minutes=30) == []
    assert len(tick(rig, minutes=30)) == 1


def test_allow_starts_beside_the_previous_instance(rig):
    put(rig, every="1h", overlap="allow")
    assert [len(tick(rig, hours=1)) for _ in range(3)] == [1, 1, 1]


def test_a_previous_instance_that_retention_deleted_blocks_nothing(rig):
    put(rig, every="1h")
    tick(rig, hours=1)
    rig.settle()
    rig.advance_clock(minutes=30)
    retention.prune(rig.engine, parse_duration("1m"))
    assert rig.sql("SELECT id FROM stepwell.instances") == []
    assert len(tick(rig, minutes=30)) == 1


def test_a_put_keeps_the_next_occurrence_only_if_the_timing_is_the_same(rig):
    first = at(put(rig, every="1h")["next_at"])
    rig.advance_clock(minutes=10)
    assert at(put(rig, every="60m", input=1)["next_at"]) == first
    assert at(put(rig, every="2h")["next_at"]) >= first + timedelta(minutes=70)
    in_utc = put(rig, cron="0 3 * * *")["next_at"]
    assert put(rig, cron="0 3 * * *", tz="Asia/Tokyo")["next_at"] != in_utc


def test_a_paused_schedule_starts_nothing_and_makes_nothing_up(rig):
    put(rig, every="1h")
    assert "next_at" not in put(rig, every="1h", paused=True)
    assert tick(rig, hours=5) == []
    put(rig, every="1h", paused=False)
    assert tick(rig, minutes=59) == []
    assert len(tick(rig, minutes=1)) == 1
    assert get(rig)["skipped"] == 0


def test_a_put_that_does_not_give_paused_leaves_it_alone(rig):
    assert put(rig, every="1h")["paused"] is False
    put(rig, every="1h", paused=True)
    for every in ("1h", "2h"):
        shown = put(rig, every=every)
        assert (shown["every"], shown["paused"], "next_at" in shown) == (every, True, False)
    assert tick(rig, hours=5) == []
    put(rig, every="1h", paused=False)
    assert put(rig, every="1h")["paused"] is False


@pytest.mark.parametrize("timing", [{"every": "1h"}, {"cron": "0 * * * *"}])
def test_occurrences_that_overlap_or_are_missed_are_counted(rig, timing):
    def skipped():
        shown = get(rig)
        return shown["skipped"], shown.get("last_skipped_at", "")[11:16]

    rig.set_clock(at("2027-01-04T00:00:01Z"))
    put(rig, **timing)
    tick(rig, hours=1, minutes=1)
    assert skipped() == (0, "")
    assert tick(rig, hours=1) == []
    assert skipped() == (1, "02:00")
    assert tick(rig, hours=2) == []
    assert skipped() == (3, "04:00")

    rig.settle()
    put(rig, **timing)
    assert len(tick(rig, hours=3)) == 1
    assert skipped() == (5, "06:00")
    assert rig.engine.counts.take()[SCHEDULE_SKIPS, "p", "s"] == 5


def test_a_put_that_overtakes_a_firing_has_its_input_started_once(rig):
    put(rig, every="1h", input="old", overlap="allow")
    rig.advance_clock(hours=1)
    [read] = occurrences.due_schedules(rig.engine, 1)
    put(rig, every="1h", input="new", overlap="allow")
    occurrences.fire(rig.engine, read)

    assert len(tick(rig)) == 1
    assert rig.sql("SELECT value FROM stepwell.payloads") == [('"new"',)]


def test_a_firing_does_nothing_to_a_schedule_that_was_deleted_and_put_anew(rig):
    put(rig, every="1h")
    rig.advance_clock(hours=1)
    [read] = occurrences.due_schedules(rig.engine, 1)
    delete_schedule(rig.engine, "s")
    put(rig, every="1h")
    occurrences.fire(rig.engine, read)
    assert tick(rig) == []


def test_a_put_that_waits_for_a_firing_does_not_bring_its_occurrence_back(rig, monkeypatch):
    put(rig, every="1h", overlap="allow")
    store_starts, puts = occurrences.store_starts, []

    def store_during_a_put(*given):
        puts.append(threads.submit(put, rig, every="1h", overlap="allow", input="new"))
        wait_until(lambda: rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        return store_starts(*given)

    monkeypatch.setattr(occurrences, "store_starts", store_during_a_put)
    with ThreadPoolExecutor() as threads:
        [started] = tick(rig, hours=1)
    assert puts[0].result()["last_instance"] == started
    assert tick(rig) == []
    assert len(puts) == 1


def test_a_refused_start_is_kept_until_one_succeeds(rig):
    channels.set_channel(rig.engine, "p", "prod", 1)
    put(rig, every="1h", channel="prod", input=1)
    channels.delete_channel(rig.engine, "p", "prod")
    assert tick(rig, hours=1) == []
    assert "prod" in get(rig)["last_error"]

    channels.set_channel(rig.engine, "p", "prod", 1)
    assert tick(rig) == []
    assert len(tick(rig, hours=1)) == 1
    assert "last_error" not in get(rig)


def test_broken_and_locked_schedules_hold_up_no_other_and_lose_nothing(rig):
    for number in range(BATCH + 1):
        put(rig, f"broken{number}", every="1h")
    put(rig, "locked", every="1h")
    put(rig, "sound", every="1h")
    rig.sql("UPDATE stepwell.schedules SET request = '?' || request WHERE name ^@ 'broken'")
    rig.advance_clock(hours=1)
    with rig.engine.database.connection() as connection, connection.transaction():
        connection.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        connection.execute("SELECT FROM stepwell.schedules WHERE name = 'locked' FOR UPDATE")
        assert tick(rig) == [get(rig, "sound")["last_instance"]]

    rig.sql("UPDATE stepwell.schedules SET request = ltrim(request, '?')")
    assert "fault" in get(rig, "broken0")["last_error"]
    assert len(tick(rig, minutes=1)) == BATCH + 2


def test_an_instance_is_not_stored_unless_the_schedule_moves_on(rig):
    put(rig, every="1h")
    rig.sql("ALTER TABLE stepwell.schedules ADD CHECK (last_instance IS NULL)")
    assert tick(rig, hours=1) == []
    assert rig.sql("SELECT id FROM stepwell.instances") == []


def test_what_either_version_calls_secret_is_masked(rig):
    define_with(rig, "{pin: {type: string, secret: true}, card: {type: string}}")
    given = {"pin": "opensesame", "card": "4111", "opensesame": "x"}
    assert put(rig, every="1h", input=given)["input"] == given | {"pin": "***"}
    tick(rig, hours=1)
    assert "opensesame" in rig.sql("SELECT value FROM stepwell.payloads")[0][0]
    rig.settle()

    define_with(rig, "{opensesame: {type: integer}, card: {type: string, secret: true}}")
    assert tick(rig, hours=1) == []
    shown = get(rig)
    assert shown["input"] == given | {"pin": "***", "card": "***"}
    assert shown["last_error"].startswith("input validation")
    assert "opensesame" not in shown["last_error"]


def test_a_masked_reply_cannot_be_put_back_over_the_secret(rig):
    define_with(rig, "{pin: {type: string, secret: true}}")
    masked = put(rig, every="1h", input={"pin": "opensesame"})["input"]
    with pytest.raises(Invalid, match="real value"):
        put(rig, every="1h", input=masked, paused=True)


def test_an_occurrence_waits_for_a_worker_that_has_the_config(rig):
    lacking, rig.engine = rig.engine, replace(rig.engine, environ={"GENROC_P_BANK": "b"})
    rig.define("""
        name: p
        config_schema: {type: object, properties: {bank: {type: string}}, required: [bank]}
        tasks: [{id: t, switch: end}]
    """)
    due = put(rig, every="24h")["next_at"]
    rig.advance_clock(hours=24)
    Scheduler(lacking).run_once()
    waiting = get(rig)
    assert (rig.outbox.take(), waiting["next_at"], "last_at" in waiting) == ([], due, False)
    assert "GENROC_P_BANK" in waiting["last_error"]

    (started,) = tick(rig, seconds=1)
    shown = get(rig)
    assert (shown["last_instance"], shown["last_at"], shown["skipped"]) == (started, due, 0)
    assert "last_error" not in shown


def test_a_stored_input_with_a_near_miss_still_starts(rig):
    put(rig, every="1h", input={"Size": 2})
    define_with(rig, "{size: {type: integer, default: 1}}")
    assert len(tick(rig, hours=1)) == 1
    with pytest.raises(Invalid, match='did you mean "size"'):
        put(rig, every="1h", input={"Size": 2})


def occurrences_of(rig, started):
    query = "SELECT to_char(scheduled_at, 'HH24:MI') FROM stepwell.instances WHERE id = %s"
    return [rig.sql(query, one)[0][0] for one in started]


@pytest.mark.parametrize("by_put", [False, True])
def test_a_pause_does_not_shift_an_every(rig, by_put):
    def pause(paused):
        if by_put:
            return put(rig, every="60m", paused=paused)
        return as_json(set_paused(rig.engine, "s", paused=paused))

    first = at(put(rig, every="1h")["next_at"])
    pause(True)
    rig.advance_clock(minutes=10)
    assert at(pause(False)["next_at"]) == first
    for _ in range(2):
        pause(True)
        assert tick(rig, minutes=100) == []
    for _ in range(2):
        assert at(pause(False)["next_at"]) == first + timedelta(hours=3)
    assert (len(tick(rig, minutes=30)), get(rig)["skipped"]) == (1, 0)


def test_a_schedule_that_the_first_release_paused_resumes_from_now(rig):
    first = at(put(rig, every="1h")["next_at"])
    rig.sql("UPDATE stepwell.schedules SET timing = NULL, next_at = NULL")
    assert (tick(rig, minutes=90), get(rig)["paused"]) == ([], True)
    resumed = as_json(set_paused(rig.engine, "s", paused=False))
    assert at(resumed["next_at"]) >= first + timedelta(minutes=90)
    assert len(tick(rig, hours=1)) == 1


@pytest.mark.parametrize("timing", [{"every": "1h"}, {"cron": "0 * * * *"}])
def test_catch_up_starts_the_newest_that_were_missed_oldest_first(rig, timing):
    rig.set_clock(at("2027-01-04T00:00:01Z"))
    put(rig, catch_up=3, overlap="allow", **timing)
    assert occurrences_of(rig, tick(rig, hours=2, minutes=30)) == ["01:00", "02:00"]
    assert occurrences_of(rig, tick(rig, hours=5)) == ["05:00", "06:00", "07:00"]
    assert (get(rig)["skipped"], get(rig)["last_skipped_at"][11:16]) == (2, "04:00")


def test_without_overlap_missed_occurrences_take_turns_and_others_are_skipped(rig):
    rig.set_clock(at("2027-01-04T00:00:01Z"))
    put(rig, cron="0 * * * *", catch_up=2)
    assert occurrences_of(rig, tick(rig, hours=3)) == ["02:00"]
    assert tick(rig, minutes=1) == []
    rig.settle()
    assert occurrences_of(rig, tick(rig, minutes=1)) == ["03:00"]

    assert tick(rig, hours=1) == []
    rig.settle()
    assert (tick(rig, minutes=1), get(rig)["skipped"]) == ([], 2)


def test_a_run_by_hand_moves_no_occurrence_and_holds_back_the_next(rig):
    rig.set_clock(at("2027-01-04T00:20:00Z"))
    due = put(rig, cron="0 * * * *")["next_at"]
    started = occurrences.run_now(rig.engine, "s")
    assert occurrences_of(rig, tick(rig)) == ["00:20"]
    assert (get(rig)["next_at"], get(rig)["last_instance"]) == (due, started.id)
    assert tick(rig, hours=1) == []


def test_children_read_the_occurrence_of_their_root(rig):
    rig.define('{name: c, tasks: [{id: t, switch: end}], output: "$: instance.scheduled_at"}')
    rig.define("{name: p, tasks: [{id: t, action: {type: child, name: c}, switch: end}]}")
    rig.set_clock(at("2027-01-04T00:00:01Z"))
    put(rig, cron="0 * * * *")
    tick(rig, minutes=70)
    rig.start()
    rig.settle()
    outputs = rig.sql("SELECT value FROM stepwell.payloads WHERE slot = 'output' ORDER BY 1")
    assert outputs == [(f"{at('2027-01-04T01:00Z').timestamp():.0f}000",), ("null",)]
