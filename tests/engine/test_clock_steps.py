"""Steps of the database's clock, forward and back, with the test in the place of the workers."""

from datetime import datetime, timedelta
from types import SimpleNamespace
from uuid import UUID

import pytest

from stepwell_engine.machine.pacing import Deferred, TurnRequest
from stepwell_engine.operations import clock, hold, lifecycle, recovery, steps, workers
from stepwell_engine.operations.metrics import read_metrics
from stepwell_engine.operations.rate_limits import call_sleepers, take_turns
from stepwell_engine.operations.schedules import Schedule, get_schedule, put_schedule, set_paused
from stepwell_engine.store.steps import ClaimRequest
from stepwell_schema.schedule import recurrence_of
from stepwell_workers.duties.scheduler import Scheduler
from stepwell_workers.stepping import leases
from tests.support.engine import LEASE_MS

at = datetime.fromisoformat

CALL = "{name: p, tasks: [{id: t, action: {type: fetch, url: 'http://a.test/'}, switch: end}]}"
NAP = "{name: nap, tasks: [{id: t, action: {type: delay, for: 500ms}, switch: end}]}"
ANOTHER = "00000000-0000-4000-8000-000000000000"


@pytest.fixture
def rig(rig):
    rig.define(CALL)
    return rig


def step_back(rig, **span):
    clock.recover_from_step_back(rig.engine.database, LEASE_MS)
    rig.advance_clock(**{unit: -amount for unit, amount in span.items()})
    # Every worker looks, and one acts.
    for _ in range(2):
        clock.recover_from_step_back(rig.engine.database, LEASE_MS)


@pytest.fixture
def worker(rig, database_url, monkeypatch):
    """A worker's leases, long connected. `pass_time` moves both its clock and the database's."""
    real, skipped = clock.time.monotonic, []
    monotonic = SimpleNamespace(monotonic=lambda: real() + sum(skipped))
    for module in (leases, clock):
        monkeypatch.setattr(module, "time", monotonic)
    own = leases.Leases(database_url, lease_ms=LEASE_MS)

    def pass_time(seconds):
        for _ in range(seconds // 20):
            skipped.append(20)
            rig.advance_clock(seconds=20)
            own.run_once()

    def can_take(message):
        bound = own.expired_before()
        request = ClaimRequest(message.instance_id, message.step, ANOTHER, 100)
        [claim] = steps.claim_steps(rig.engine, [request], lease_ms=LEASE_MS, expired_before=bound)
        return bool(claim)

    own.run_once()
    pass_time(80)
    yield SimpleNamespace(leases=own, pass_time=pass_time, can_take=can_take)
    own._connection.close()


def test_after_a_step_forward_a_holder_gets_a_whole_lease_to_renew(rig, worker):
    [message] = rig.start()
    rig.claim(message)
    rig.advance_clock(hours=1)
    assert not worker.can_take(message), "before the step is noticed"
    worker.leases.run_once()
    worker.pass_time(40)
    assert not worker.can_take(message)
    worker.pass_time(40)
    assert worker.can_take(message)


def test_a_holder_renews_at_once_when_the_clock_has_stepped(rig, worker, caplog):
    [claim] = rig.claim(*rig.start())
    with worker.leases.hold(claim) as lease:
        lease.confirmed_from = clock.time.monotonic()
        rig.advance_clock(hours=1)
        worker.leases.run_once()
    assert rig.sql("SELECT lease_until > stepwell.now() FROM stepwell.instances") == [(True,)]
    assert "clock has stepped by +3" in caplog.text


def test_a_lease_from_after_a_step_back_is_not_taken_for_expired(rig, worker):
    rig.advance_clock(hours=-1)
    [message] = rig.start()
    rig.claim(message)
    assert not worker.can_take(message)


def test_after_a_step_back_a_dead_workers_step_waits_one_lease(rig, worker):
    [message] = rig.start()
    rig.claim(message)
    step_back(rig, days=1)
    worker.leases.run_once()
    worker.pass_time(40)
    assert not worker.can_take(message)
    worker.pass_time(40)
    assert worker.can_take(message)


def test_after_a_step_back_due_steps_are_sent_again_and_timers_keep_their_time(rig):
    rig.define(NAP)
    [napper] = rig.start("nap")
    rig.work(napper)
    [waiting] = rig.start()
    step_back(rig, days=1)
    recovery.send_near_timers(rig.engine, "default", horizon_ms=1000)
    rig.drain(*rig.outbox.take())
    assert [rig.get(one)["status"] for one in (waiting, napper)] == ["completed", "running"]
    assert rig.run_due() == 0


def test_an_instance_that_was_paused_during_a_step_back_goes_on_when_it_is_resumed(rig):
    rig.define(NAP.replace("500ms", "1h"))
    [napper] = rig.start("nap")
    rig.work(napper)
    [waiting] = rig.start()
    ids = [UUID(one.instance_id) for one in (waiting, napper)]
    for id in ids:
        lifecycle.pause(rig.engine, id)
    step_back(rig, days=1)
    for id in ids:
        lifecycle.resume(rig.engine, id)
    rig.settle()
    assert [rig.get(one)["status"] for one in (waiting, napper)] == ["completed", "running"]


def test_the_clocks_row_is_left_to_a_restore_that_may_be_under_way(rig):
    rig.sql("DELETE FROM stepwell.clock")
    hold.set_hold(rig.engine.database)
    clock.recover_from_step_back(rig.engine.database, LEASE_MS)
    hold.lift_hold(rig.engine.database)
    assert rig.sql("SELECT 1 FROM stepwell.clock") == []


def test_after_a_step_back_a_dead_worker_is_not_counted(rig):
    columns = {"name": "w", "pools": ["default"], "slots": 1, "stopping": False}
    workers.record_heartbeat(rig.engine.database, ANOTHER, **columns)
    assert read_metrics(rig.engine).workers == {"default": 1}
    step_back(rig, days=1)
    assert read_metrics(rig.engine).workers == {"default": 0}


def test_after_a_step_back_a_rate_limit_keeps_its_spacing(rig):
    request = TurnRequest("key", timedelta(minutes=10), None)
    assert take_turns(rig.engine, [request]) == [timedelta()]
    step_back(rig, days=1)
    call_sleepers(rig.engine)
    [(wait,)] = rig.sql("SELECT free_at - stepwell.now() FROM stepwell.rate_limits")
    assert timedelta(minutes=9) < wait < timedelta(minutes=11)
    rig.advance_clock(minutes=11)
    [answer] = take_turns(rig.engine, [request])
    assert not isinstance(answer, Deferred)


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("timing", [{"every": "1m"}, {"cron": "* * * * *"}])
def test_a_schedule_goes_on_after_a_wrong_clock_is_put_right(rig, timing, paused):
    put_schedule(rig.engine, Schedule(name="s", process="p", overlap="allow", **timing))
    rig.advance_clock(days=365)
    Scheduler(rig.engine).run_once()
    set_paused(rig.engine, "s", paused=paused)
    step_back(rig, days=365)
    assert get_schedule(rig.engine, "s").paused == paused
    set_paused(rig.engine, "s", paused=False)
    rig.advance_clock(minutes=1)
    Scheduler(rig.engine).run_once()
    assert rig.sql("SELECT count(*) FROM stepwell.instances") == [(2,)]


@pytest.mark.parametrize(
    ("cron", "fired", "now", "expected"),
    [
        ("0 9 * * *", "10 09:00", "10 08:59", "11 09:00"),
        ("0 * * * *", "10 09:00", "10 08:59", "10 10:00"),
        ("0 9,10 * * *", "10 10:00", "10 08:30", "11 09:00"),
        ("*/5 * * * *", "10 09:00", "10 08:01", "10 08:05"),
        ("0 9 * * *", "20 09:00", "10 08:00", "10 09:00"),
        ("0 9 * * *", "09 09:00", "10 08:00", "10 09:00"),
        ("0 9 * * *", None, "10 08:00", "10 09:00"),
    ],
)
def test_a_cron_time_fires_again_only_after_a_long_step_back(cron, fired, now, expected):
    def time(text):
        return text and at(f"2031-05-{text}Z")

    recurrence = recurrence_of(cron, None, None)
    far = at("2032-01-01 09:00Z")
    assert recurrence.after_step_back(time(now), last_at=time(fired), next_at=far) == time(expected)
