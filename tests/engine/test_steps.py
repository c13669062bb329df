"""Claims, fences, trees and recovery, on real Postgres."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest

from stepwell_engine.errors import Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.operations import recovery, steps
from stepwell_engine.store.steps import Unclaimed, renew_if_held
from stepwell_engine.wake_ups import settled_topic
from tests.support.engine import HORIZON_MS, LEASE_MS
from tests.support.machine import response

CALLS = """
input_schema: {}
tasks:
  - {id: one, action: {type: fetch, url: "http://a.invalid", result_schema: {}}, switch: next}
  - {id: two, action: {type: fetch, url: "http://a.invalid", result_schema: {}}, switch: end}
"""
NAP = """
input_schema: {type: integer}
tasks: [{id: nap, action: {type: delay, for: "$: input"}, switch: end}]
"""


@pytest.fixture
def first(rig):
    """The first message of an instance that makes two calls."""
    rig.define(CALLS)
    return rig.start()[0]


# Claims


def test_racing_workers_claim_each_step_once(rig):
    rig.define(CALLS)
    messages = rig.start(count=50)
    with ThreadPoolExecutor(6) as workers:
        answers = [
            a for group in workers.map(lambda _: rig.claim(*messages), range(6)) for a in group
        ]
    won = [a.snapshot.instance.id for a in answers if isinstance(a, steps.Claim)]
    assert sorted(won) == sorted(message.instance_id for message in messages)


def test_a_message_twice_in_one_group_is_claimed_once(rig, first):
    assert sorted(answer is None for answer in rig.claim(first, first)) == [False, True]


def test_a_stale_message_and_one_that_finds_a_live_claim_are_dropped(rig, first):
    (second,) = rig.work(first)
    assert rig.claim(first) == [None]
    assert isinstance(rig.claim(second)[0], steps.Claim)
    assert rig.claim(second) == [None]


def test_a_message_that_finds_its_row_locked_is_told_to_try_again(rig, first):
    with rig.engine.database.connection() as other, other.transaction():
        other.execute("SELECT FROM stepwell.instances FOR NO KEY UPDATE")
        assert isinstance(rig.claim(first)[0], Unclaimed)


def test_an_early_message_is_told_how_long_is_left(rig):
    rig.define(NAP)
    (timer,) = rig.work(*rig.start(input=50_000))
    (early,) = rig.claim(timer)
    assert early.wake_up.due_at == timer.due_at > early.wake_up.sent_at
    rig.advance_clock(seconds=51)
    rig.work(timer)
    assert rig.get(timer)["status"] == "completed"


def test_asking_again_after_a_lost_reply_is_not_a_lapse(rig, first):
    token = new_id()
    rig.claim(first, claim=token)
    (again,) = rig.claim(first, claim=token)
    assert again.snapshot.instance.expiries == 0


def test_a_lapsed_claim_is_taken_over_and_its_holder_is_fenced_out(rig, first):
    (stalled,) = rig.claim(first)
    late = rig.decide(stalled, response(json="late"))
    rig.advance_clock(milliseconds=LEASE_MS + 1)
    assert rig.claim(first, take_expired=False) == [None]
    (successor,) = rig.claim(first)
    assert successor.snapshot.instance.expiries == 1

    assert rig.commit(late, rig.decide(successor, response(json="kept"))) == [False, True]
    assert steps.reread(rig.engine, stalled) is None
    assert rig.get(first)["context"]["outputs"] == {"one": "kept"}
    assert rig.events(first) == ["inst_created", "action_succeeded", "task_completed"]
    assert rig.claim(*rig.outbox.take())[0].snapshot.instance.expiries == 0


def test_a_step_with_too_many_lapses_is_left_for_a_bid_that_accepts_them(rig, first):
    for _ in range(2):
        rig.claim(first)
        rig.advance_clock(milliseconds=LEASE_MS + 1)
    (declined,) = rig.claim(first, max_expiries=1)
    assert (type(declined), declined.expiries) == (Unclaimed, 2)


def test_renewal_keeps_a_claim_and_says_which_it_kept(rig, first):
    held = rig.claim(first)[0].snapshot.claim
    rig.advance_clock(milliseconds=LEASE_MS + 1)
    pairs = [(first.instance_id, held), (first.instance_id, new_id())]
    with rig.engine.database.connection() as connection:
        assert renew_if_held(connection, pairs, lease_ms=LEASE_MS) == [held]
    assert rig.claim(first) == [None]


def test_a_commit_that_finds_the_revision_moved_decides_again(rig, first):
    (claim,) = rig.claim(first)
    rig.sql("UPDATE stepwell.instances SET revision = revision + 1")
    assert rig.commit(rig.decide(claim)) == [False]
    assert rig.events(first) == ["inst_created"]
    assert rig.commit(rig.decide(steps.reread(rig.engine, claim))) == [True]


def test_a_database_that_turns_read_only_is_an_outage_and_not_a_fault(rig, first):
    commit = rig.decide(rig.claim(first)[0])
    with ExitStack() as lent:
        for _ in range(8):
            connection = lent.enter_context(rig.engine.database.connection())
            connection.execute("SET default_transaction_read_only = on")
    with pytest.raises(Unavailable):
        rig.commit(commit)
    assert rig.commit(commit) == [True]


def test_a_large_value_is_neither_read_nor_written_by_steps_that_do_not_use_it(rig):
    rig.define(CALLS)
    (second,) = rig.work(*rig.start(input="x" * 100_000), answer=response(json="y" * 100_000))
    versions = (
        "SELECT slot, xmin::text FROM stepwell.payloads WHERE slot <> 'outputs.two' ORDER BY 1"
    )
    before = rig.sql(versions)
    (claim,) = rig.claim(second)
    rig.commit(rig.decide(claim))
    assert claim.snapshot.values == {"input": None, "outputs.one": None}
    assert rig.sql(versions) == before
    assert rig.outbox.topics == [settled_topic(second.instance_id)]


def test_a_large_value_is_loaded_for_a_step_that_reads_it(rig):
    rig.define("{input_schema: {}, tasks: [{id: t, switch: end}], output: '$: input'}")
    (message,) = rig.start(input="\x00ž" * 10_000)
    rig.work(message)
    assert rig.get(message)["context"]["output"] == "\x00ž" * 10_000


# Trees

LEAF = """
name: leaf
input_schema: {type: integer}
tasks:
  - id: t
    switch: [{case: input < 0, panic: {code: negative, message: "got ${ input }"}}, {goto: end}]
output: "$: input * 2"
"""
FAN = """
name: fan
input_schema: {type: array, items: {type: integer}}
tasks:
  - id: all
    action: {type: child_list, name: leaf, over: "$: input", result_schema: {type: integer}}
    switch: end
output: "$: outputs.all"
"""
TOP = """
input_schema: {type: array, items: {type: integer}}
tasks: [{id: call, action: {type: child, name: fan, input: "$: input"}, switch: end}]
"""


@pytest.fixture
def trees(rig):
    for text in (LEAF, FAN, TOP):
        rig.define(text)


def test_children_that_settle_at_once_wake_their_parent_once(rig, trees):
    (root,) = rig.start("fan", list(range(60)))
    commits = [rig.decide(claim) for claim in rig.claim(*rig.work(root))][::-1]
    with ThreadPoolExecutor(6) as workers:
        list(workers.map(lambda n: rig.commit(*commits[n::12]), range(12)))
    (collect,) = rig.outbox.take()
    rig.work(collect)
    assert rig.get(root)["context"]["output"] == list(range(0, 120, 2))


def test_a_fenced_spawn_creates_no_children(rig, trees):
    (root,) = rig.start("fan", [1, 2])
    late = rig.decide(rig.claim(root)[0])
    rig.advance_clock(milliseconds=LEASE_MS + 1)
    children = rig.work(root)
    assert rig.commit(late) == [False]
    assert rig.sql("SELECT count(*) FROM stepwell.instances") == [(3,)]
    rig.drain(*children)


def test_a_failure_reaches_every_ancestor_at_once_and_the_first_is_kept(rig, trees):
    (root,) = rig.start("p", [-1, -2, 3])
    (fan,) = rig.work(root)
    leaves = sorted(rig.work(fan), key=lambda leaf: abs(rig.get(leaf)["context"]["input"]))
    assert rig.work(leaves[0]) == rig.work(leaves[1]) == []
    for ancestor in (root, fan):
        assert (rig.get(ancestor)["status"], rig.get(ancestor)["error"]) == ("failing", "got -1")

    rig.drain(leaves[2])
    assert (rig.get(root)["status"], rig.get(root)["error_code"]) == ("failed", "negative")
    assert rig.events(root)[-1] == "inst_settled"


def test_the_audit_notices_an_instance_with_no_reason_to_move(rig, first):
    rig.sql("UPDATE stepwell.instances SET due_at = NULL, expected_at = NULL")
    assert rig.stranded() == [first.instance_id]
    rig.sql("DELETE FROM stepwell.instances")


# Recovery


def resend(rig, *, oldest_queued=None, take_expired=True):
    recovery.resend_lost(
        rig.engine, "default", oldest_queued=oldest_queued, take_expired=take_expired
    )
    return [(message.instance_id, message.step) for message in rig.outbox.take()]


def test_a_far_timer_is_published_once_when_it_comes_near(rig):
    rig.define(NAP)
    assert rig.work(*rig.start(input=3_600_000)) == []
    sent = []
    for minutes in (58, 1.5, 0):
        rig.advance_clock(minutes=minutes)
        sent.append(recovery.send_near_timers(rig.engine, "default", horizon_ms=HORIZON_MS))
    assert sent == [0, 1, 0]


def test_timers_that_workers_may_have_dropped_are_published_again(rig):
    rig.define(NAP)
    (timer,) = rig.work(*rig.start(input=50_000))
    recovery.forget_sent_timers(rig.engine, "default")
    recovery.send_near_timers(rig.engine, "default", horizon_ms=HORIZON_MS)
    assert [message.due_at for message in rig.outbox.take()] == [timer.due_at]


def test_a_message_is_lost_once_its_queue_has_been_empty_for_a_while(rig, first):
    rig.advance_clock(seconds=60)
    assert resend(rig) == [(first.instance_id, 0)]
    rig.advance_clock(seconds=-30)
    assert resend(rig) == []


def test_a_backlog_is_not_a_loss(rig, first):
    rig.advance_clock(hours=1)
    assert resend(rig, oldest_queued=first.sent_at) == []
    assert resend(rig, oldest_queued=first.sent_at + timedelta(minutes=1)) == [
        (first.instance_id, 0)
    ]


def test_a_search_can_pass_over_the_processes_that_have_a_backlog(rig, first):
    rig.advance_clock(hours=1)
    for busy, found in [(first.process, 0), ("other", 1)]:
        options = {"oldest_queued": None, "take_expired": True, "but_for": {busy}}
        assert recovery.resend_lost(rig.engine, "default", **options) == found


def test_a_claimed_step_is_sent_again_only_when_its_lease_has_lapsed(rig, first):
    rig.claim(first)
    rig.advance_clock(milliseconds=LEASE_MS / 2)
    assert resend(rig) == []
    rig.advance_clock(milliseconds=LEASE_MS)
    assert resend(rig, take_expired=False) == []
    assert resend(rig) == [(first.instance_id, 0)]
