"""Rate limits' queues in the database: who is called, whatever happens to those ahead."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.pacing import Cooldown, Deferred, TurnRequest, digest_of
from stepwell_engine.operations import clock, lifecycle, steps, upgrade
from stepwell_engine.operations.rate_limits import (
    call_sleepers,
    forget_idle_queues,
    list_queues,
    reset_queue,
    take_turns,
)
from stepwell_engine.operations.start import prepare_start, start_instances
from stepwell_engine.operations.why import explain
from stepwell_engine.store import rate_limits
from tests.support.engine import LEASE_MS
from tests.support.machine import response

KEY = digest_of("canary")
HOUR = timedelta(hours=1)


def define(rig, per="1h", more=""):
    fetch = "action: {type: fetch, url: 'http://a.invalid'}"
    limit = f"rate_limit: {{key: canary, calls: 1, per: {per}}}"
    rig.define(f"{{tasks: [{{id: send, {fetch}, {limit}, switch: end}}], {more}}}")


def attempt(rig, message):
    """Run a step as a worker does, and say whether its request was sent."""
    (claim,) = rig.claim(message)
    (answer,) = take_turns(rig.engine, [steps.decide(rig.engine, claim, Woken()).turn_request])
    is_sent = not isinstance(answer, Deferred)
    assert rig.commit(steps.decide(rig.engine, claim, response() if is_sent else answer))[0]
    assert rig.stranded() == []
    return is_sent


def join(rig, priority=None):
    start_instances(rig.engine, [prepare_start(rig.engine, "p", priority=priority)])
    message = rig.outbox.take()[-1]
    attempt(rig, message)
    return message.instance_id


def sent_after(rig, **span):
    """Let time pass, and return the instances that are then called and sent."""
    rig.advance_clock(**span)
    rig.outbox.take()
    call_sleepers(rig.engine)
    sent = []
    for message in sorted(rig.outbox.take(), key=lambda one: one.due_at):
        if message.due_at > message.sent_at:
            rig.advance_clock(milliseconds=500)
        sent += [message.instance_id] * attempt(rig, message)
    return sent


@pytest.fixture
def waiting(rig):
    """Four instances behind a call that has just been sent, at one an hour."""
    define(rig)
    return [join(rig) for _ in range(5)][1:]


@pytest.mark.parametrize("command", [lifecycle.cancel, lifecycle.pause])
def test_the_queue_closes_up_for_a_waiter_and_for_newcomers(rig, waiting, command):
    for instance_id in waiting[:3]:
        command(rig.engine, UUID(instance_id))
    newcomer = join(rig)
    assert sent_after(rig, minutes=59) == []
    assert sent_after(rig, minutes=1) == [waiting[3]]
    assert sent_after(rig, hours=1) == [newcomer]
    assert "canary" not in repr(rig.sql("SELECT * FROM stepwell.rate_limits, stepwell.instances"))


def test_waiters_that_time_out_leave_no_gap(rig):
    define(rig, more="timeout: 1m")
    for _ in range(4):
        join(rig)
    define(rig)
    patient = join(rig)
    rig.advance_clock(minutes=2)
    lifecycle.stop_timed_out(rig.engine)
    assert sent_after(rig, hours=1) == [patient]


def test_a_turn_whose_holder_is_cancelled_at_the_last_moment_goes_to_the_next(rig, waiting):
    rig.advance_clock(hours=1)
    call_sleepers(rig.engine)
    lifecycle.cancel(rig.engine, UUID(waiting[0]))
    assert sent_after(rig, seconds=2) == [waiting[1]]


def test_a_resumed_waiter_has_its_old_place_even_in_a_queue_that_was_forgotten(rig, waiting):
    for instance_id in waiting:
        lifecycle.pause(rig.engine, UUID(instance_id))
    assert sent_after(rig, days=3) == []
    forget_idle_queues(rig.engine)
    assert rig.sql("SELECT count(*) FROM stepwell.rate_limits") == [(0,)]
    for instance_id in reversed(waiting):
        lifecycle.resume(rig.engine, UUID(instance_id))
    assert [sent_after(rig, hours=1) for _ in waiting] == [[one] for one in waiting]


def test_a_corrected_rate_holds_for_the_old_waiters_too(rig, waiting):
    define(rig, "1m")
    newcomer = join(rig)
    assert sent_after(rig, seconds=30) == []
    assert [sent_after(rig, minutes=1) for _ in range(5)] == [[id] for id in [*waiting, newcomer]]


def test_an_upgraded_waiter_brings_its_new_rate(rig, waiting):
    define(rig, "1m")
    upgrade.upgrade(rig.engine, UUID(waiting[3]), version=2)
    assert not attempt(rig, rig.outbox.take()[-1])
    assert sent_after(rig, minutes=1) == [waiting[0]]


def test_priority_orders_the_sleepers(rig):
    define(rig)
    _, low, normal, high = (join(rig, one) for one in (None, "low", "normal", "high"))
    assert [sent_after(rig, hours=1) for _ in range(3)] == [[high], [normal], [low]]


@pytest.mark.parametrize("is_called", [False, True])
def test_after_the_clock_steps_back_the_queue_goes_on(rig, waiting, is_called):
    rig.advance_clock(hours=1 if is_called else 0)
    call_sleepers(rig.engine)
    clock.recover_from_step_back(rig.engine.database, LEASE_MS)
    rig.advance_clock(days=-10)
    clock.recover_from_step_back(rig.engine.database, LEASE_MS)
    sent = [one.instance_id for one in rig.outbox.take()[-1:] if is_called and attempt(rig, one)]
    sent += sent_after(rig) + sent_after(rig, minutes=30)
    assert sent == waiting[:is_called]
    newcomer = join(rig)
    while len(sent) < 5:
        (one,) = sent_after(rig, hours=1)
        sent.append(one)
    assert sent == [*waiting, newcomer]


def test_a_sleeper_that_is_saved_after_its_queue_was_found_empty_is_still_called(rig):
    define(rig)
    join(rig)
    (message,) = rig.start()
    (claim,) = rig.claim(message)
    (answer,) = take_turns(rig.engine, [steps.decide(rig.engine, claim, Woken()).turn_request])
    assert sent_after(rig, hours=1) == []
    rig.commit(steps.decide(rig.engine, claim, answer))
    assert sent_after(rig) == [message.instance_id]


def test_racing_workers_call_one_sleeper_for_a_turn_and_give_distinct_places(rig, waiting):
    rig.advance_clock(hours=1)
    rig.outbox.take()
    requests = [TurnRequest(KEY, HOUR, None), TurnRequest("other", HOUR, None)]

    def work(n):
        call_sleepers(rig.engine)
        return take_turns(rig.engine, requests[:: n % 2 or -1])[:: n % 2 or -1][0]

    with ThreadPoolExecutor(4) as workers:
        tickets = {answer.ticket for answer in workers.map(work, range(8))}
    assert len(tickets) == 8
    assert rig.outbox.take()[0].instance_id == waiting[0]


def test_a_call_reads_few_rows_however_many_wait(rig, waiting):
    rig.sql("""
        INSERT INTO stepwell.instances
        SELECT copy.* FROM stepwell.instances i, generate_series(1, 750) n,
            LATERAL (SELECT md5(n || i.id::text)::uuid AS id) new,
            jsonb_populate_record(i, jsonb_build_object('id', new.id, 'root_id', new.id)) copy
        WHERE i.phase = 'rate_limit'
    """)
    read = """
        SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index
        WHERE indrelid = 'stepwell.instances'::regclass
    """
    with rig.engine.database.connection() as connection, connection.transaction():
        before = connection.execute(read).fetchone()[0]
        assert len(rate_limits.lock_first_sleepers(connection, {KEY: 2})) == 2
        assert rate_limits.with_sleepers(connection, [KEY, "other"]) == {KEY}
        assert 0 < connection.execute(read).fetchone()[0] - before < 30


def test_why_gives_a_sleeper_the_next_turn(rig, waiting):
    (wait,) = explain(rig.engine, UUID(waiting[0])).waits
    (queue,) = list_queues(rig.engine)
    assert (wait.reason, wait.until) == ("rate_limit", queue.next_at)


def test_a_reset_lifts_a_hold_and_lets_one_call_go(rig, waiting):
    take_turns(rig.engine, [Cooldown(KEY, HOUR)])
    (queue,) = list_queues(rig.engine)
    shown = (queue.id, queue.process, queue.task, queue.spacing_us, queue.waiting, queue.held_until)
    assert shown == (KEY, "p", "send", 3_600_000_000, 4, queue.next_at)
    reset_queue(rig.engine, KEY[:8])
    assert (sent_after(rig), sent_after(rig, minutes=59)) == ([waiting[0]], [])
    assert list_queues(rig.engine)[0].held_until is None


def test_a_reset_needs_an_id_that_names_one_queue(rig):
    take_turns(rig.engine, [TurnRequest("a" * 63 + end, HOUR, None) for end in "01"])
    for unknown in ("a" * 7, "b" * 64, "\x00"):
        assert not reset_queue(rig.engine, unknown)
    with pytest.raises(Conflict, match="give more"):
        reset_queue(rig.engine, "a" * 8)


def test_a_queue_is_forgotten_a_day_after_its_last_turn(rig):
    take_turns(rig.engine, [TurnRequest(str(days), timedelta(days), None) for days in (1, 9)])
    rig.advance_clock(days=3)
    forget_idle_queues(rig.engine)
    assert rig.sql("SELECT digest FROM stepwell.rate_limits") == [("9",)]
