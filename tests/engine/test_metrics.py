"""What is counted, and how it reaches the totals."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from stepwell_engine.counts import Counts
from stepwell_engine.errors import Unavailable
from stepwell_engine.machine.state import Instance
from stepwell_engine.operations.metrics import (
    MAX_CODES_PER_PROCESS,
    MAX_PROCESSES,
    OTHER,
    read_metrics,
    save_counts,
)
from stepwell_engine.store import metrics

NOON = datetime(2031, 5, 4, 12, tzinfo=UTC)
STEP = ("steps", "p", "")


def save(engine, amounts):
    engine.counts.put_back(amounts)
    save_counts(engine)
    return read_metrics(engine).totals


@pytest.mark.parametrize(
    ("seconds", "bucket"), [(0, "0.005"), (1, "1.0"), (1.001, "2.5"), (301, "+Inf")]
)
def test_a_duration_goes_in_the_first_bucket_whose_bound_it_does_not_pass(seconds, bucket):
    counts = Counts()
    counts.fetch("p", seconds)
    name = "fetch_duration_seconds"
    assert counts.take() == {(name, "p", bucket): 1, (name, "p", "sum"): seconds}


@pytest.mark.parametrize(
    ("phase", "status", "updated_s", "late_s"),
    [
        ("delay", "running", -60, 10),
        ("backoff", "running", 8, 2),
        ("ready", "running", -60, None),
        ("delay", "failing", -60, None),
    ],
)
def test_a_timer_is_late_from_its_due_time_or_its_resumption(phase, status, updated_s, late_s):
    identity = {"id": "i", "root_id": "i", "process": "p", "version": 1, "created_at": NOON}
    instance = Instance(**identity, task="t", pool="a", phase=phase, status=status, due_at=NOON)
    counts, second = Counts(), timedelta(seconds=1)
    counts.woken(instance, at=NOON + 10 * second, updated_at=NOON + updated_s * second)
    assert counts.take().get(("timer_lateness_seconds", "", "sum")) == late_s


def test_savers_at_the_same_moment_lose_nothing_whatever_their_order(rig):
    keys = [("steps", f"p{n}", "") for n in range(50)]

    def keep_saving(order):
        engine = replace(rig.engine, counts=Counts())
        for _ in range(20):
            save(engine, dict.fromkeys(order, 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(keep_saving, [keys, keys[::-1]] * 2))
    assert read_metrics(rig.engine).totals == dict.fromkeys(keys, 80)


def test_counts_are_kept_while_the_database_refuses_them(rig):
    rig.sql("ALTER TABLE stepwell.metrics ADD CONSTRAINT refusal CHECK (false)")
    with pytest.raises(psycopg.Error):
        save(rig.engine, {STEP: 2})
    rig.sql("ALTER TABLE stepwell.metrics DROP CONSTRAINT refusal")
    assert save(rig.engine, {STEP: 3}) == {STEP: 5}


@pytest.mark.parametrize("last_to_work", ["keys_of", "add"])
def test_a_connection_lost_before_or_after_the_write_counts_once(rig, monkeypatch, last_to_work):
    real = getattr(metrics, last_to_work)

    def then_hang_up(connection, argument):
        real(connection, argument)
        connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(metrics, last_to_work, then_hang_up)
        save(rig.engine, {STEP: 2})
    assert save(rig.engine, {STEP: 3}) == {STEP: 5}


def test_codes_past_the_limit_are_counted_together_and_crowd_out_nothing(rig):
    save(rig.engine, {("errors", "p", f"c{n}"): 1 for n in range(MAX_CODES_PER_PROCESS + 5)})
    later = [("errors", "p", "c0"), ("errors", "p", "new"), ("errors", "q", "new")]
    totals = save(rig.engine, dict.fromkeys(later, 1))
    assert len(totals) == MAX_CODES_PER_PROCESS + 2
    assert [totals.get(key) for key in [*later, ("errors", "p", OTHER)]] == [2, None, 1, 6]


def test_processes_past_the_limit_are_counted_together(rig):
    save(rig.engine, {("steps", f"p{n:04}", ""): 1 for n in range(MAX_PROCESSES + 5)})
    later = [("steps", "p0000", ""), ("steps", "new", ""), ("messages_republished", "pool", "")]
    totals = save(rig.engine, dict.fromkeys(later, 1))
    assert len(totals) == MAX_PROCESSES + 2
    assert [totals.get(key) for key in [*later, ("steps", OTHER, "")]] == [2, None, 1, 6]


def test_the_schedules_of_a_process_have_a_limit_of_their_own(rig):
    skips = "schedule_occurrences_skipped"
    save(rig.engine, {(skips, "p", f"s{n}"): 1 for n in range(MAX_CODES_PER_PROCESS)})
    totals = save(rig.engine, {(skips, "p", "late"): 2, ("errors", "p", "http.500"): 1})
    assert (totals[skips, "p", OTHER], totals["errors", "p", "http.500"]) == (2, 1)
