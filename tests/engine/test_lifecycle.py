"""Pause, resume, cancel and retry on real Postgres, with the test as the workers."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict, Invalid, NotFound
from stepwell_engine.ids import new_id
from stepwell_engine.operations import external, lifecycle, recovery, repairs, steps
from stepwell_engine.operations.lifecycle import Cancellation
from stepwell_engine.store.waits import TaskFilter
from stepwell_engine.wake_ups import offer_topic, settled_topic
from tests.support.engine import HORIZON_MS, LEASE_MS, as_json
from tests.support.machine import response
from tests.support.waiting import wait_until

FETCH = '{type: fetch, url: "http://a.invalid"}'
HOLD = "{name: hold, tasks: [{id: hold, action: {type: external}, switch: end}]}"


def calling(name="p", *, first="", switch="next"):
    second = f", {{id: two, action: {FETCH}, switch: end}}" if switch == "next" else ""
    return f"""
        name: {name}
        tasks: [{{id: one, action: {FETCH}, switch: {switch}, {first}}}{second}]
    """


def parent_of(child, count=1, *, name="p"):
    return f"""
        name: {name}
        tasks:
          - id: all
            action: {{type: child_list, name: {child}, over: {[{}] * count}}}
            switch: end
    """


def do(rig, command, message, **options):
    return getattr(repairs if command == "retry" else lifecycle, command)(
        rig.engine, UUID(message.instance_id), **options
    )


def status(rig, message):
    return rig.get(message)["status"]


def statuses(rig):
    return Counter(status for (status,) in rig.sql("SELECT status FROM stepwell.instances"))


def finish(rig, claim, answer=None):
    """As a worker does whose instance was changed during its call."""
    answer = answer or response()
    assert rig.commit(steps.decide(rig.engine, claim, answer)) == [False]
    fresh = steps.reread(rig.engine, claim)
    assert rig.commit(steps.decide(rig.engine, fresh, answer)) == [True]
    return rig.outbox.take()


def in_flight(rig, text):
    rig.define(text)
    (message,) = rig.start()
    return message, rig.claim(message)[0]


def grant(rig):
    items = as_json(
        external.claim(rig.engine, TaskFilter(), worker_id="w", limit=1, lease_ms=30_000)
    )
    return items[0]["token"] if items else None


def renewal(rig, token, worker_id="w"):
    lists = as_json(external.renew(rig.engine, [token], worker_id=worker_id, lease_ms=30_000))
    return next(name for name, tokens in lists.items() if tokens)


@pytest.mark.parametrize("command", ["pause", "resume", "cancel", "retry"])
def test_a_command_needs_a_root(rig, command):
    rig.define(HOLD)
    rig.define(parent_of("hold"))
    (root,) = rig.start()
    (child,) = rig.work(root)
    with pytest.raises(Invalid, match=root.instance_id):
        do(rig, command, child)
    with pytest.raises(NotFound):
        do(rig, command, root._replace(instance_id=new_id()))


# Pause and resume


def test_a_paused_instance_takes_no_message_and_none_is_sent_again(rig):
    rig.define(calling())
    (message,) = rig.start()
    do(rig, "pause", message)
    assert rig.claim(message) == [None]
    rig.advance_clock(minutes=1)
    assert recovery.resend_lost(rig.engine, "default", oldest_queued=None, take_expired=True) == 0
    with pytest.raises(Conflict):
        do(rig, "pause", message)

    do(rig, "resume", message)
    rig.drain(*rig.outbox.take())
    assert status(rig, message) == "completed"
    assert rig.events(message)[1:4] == ["inst_pause_requested", "inst_paused", "inst_resumed"]


def test_an_outcome_in_flight_is_routed_up_to_the_next_action(rig):
    message, claim = in_flight(
        rig,
        f"""
        tasks:
          - {{id: one, action: {FETCH}, switch: next}}
          - {{id: route, switch: next}}
          - {{id: nap, action: {{type: delay, for: 0}}, switch: end}}
        """,
    )
    do(rig, "pause", message)
    assert status(rig, message) == "pausing"
    assert finish(rig, claim) == []
    assert (status(rig, message), rig.get(message)["task"]) == ("paused", "nap")


def test_a_resume_before_the_action_ends_repeats_nothing(rig):
    message, claim = in_flight(rig, calling())
    do(rig, "pause", message)
    do(rig, "resume", message)
    assert rig.outbox.take() == []
    assert [wake_up.task for wake_up in finish(rig, claim)] == ["two"]


def test_a_timer_that_is_not_due_on_resume_is_sent_by_the_reconciler(rig):
    rig.define("tasks: [{id: nap, action: {type: delay, for: 30s}, switch: end}]")
    (timer,) = rig.work(*rig.start())
    do(rig, "pause", timer)
    do(rig, "resume", timer)
    assert recovery.send_near_timers(rig.engine, "default", horizon_ms=HORIZON_MS) == 1
    assert [wake_up.due_at for wake_up in rig.outbox.take()] == [timer.due_at]


def test_a_dead_worker_s_only_once_attempt_is_interrupted_after_the_pause(rig):
    message, _ = in_flight(rig, calling(first="only_once: true"))
    do(rig, "pause", message)
    rig.advance_clock(milliseconds=LEASE_MS + 1)
    assert rig.work(message) == []
    assert status(rig, message) == "paused"

    do(rig, "resume", message)
    rig.work(*rig.outbox.take())
    assert rig.get(message)["error_code"] == "only_once.interrupted"


@pytest.mark.parametrize(("command", "ending"), [("pause", "paused"), ("cancel", "cancelled")])
def test_a_step_that_calls_nothing_is_stopped_at_once_and_spawns_nothing(rig, command, ending):
    rig.define(HOLD)
    message, claim = in_flight(rig, parent_of("hold", 3))
    commit = rig.decide(claim)
    do(rig, command, message)
    assert rig.commit(commit) == [False]
    assert statuses(rig) == {ending: 1}


def test_a_failure_outranks_a_pause_and_resume_drains_the_tree(rig):
    rig.define(calling("kid"))
    rig.define(parent_of("kid", 2))
    (root,) = rig.start()
    first, _ = rig.work(root)
    (claim,) = rig.claim(first)
    do(rig, "pause", root)
    finish(rig, claim, response(500))
    assert statuses(rig) == {"failing": 1, "failed": 1, "paused": 1}

    do(rig, "resume", root)
    rig.settle()
    assert statuses(rig) == {"failed": 2, "completed": 1}


def test_a_paused_parent_collects_only_on_resume(rig):
    rig.define(calling("kid", switch="end"))
    rig.define(parent_of("kid"))
    (root,) = rig.start()
    (claim,) = rig.claim(*rig.work(root))
    do(rig, "pause", root)
    assert finish(rig, claim) == []
    rig.run_due()
    assert statuses(rig) == {"completed": 1, "paused": 1}
    do(rig, "resume", root)
    rig.drain(*rig.outbox.take())
    assert statuses(rig) == {"completed": 2}


def test_an_answer_during_a_pause_wins_over_the_deadline(rig):
    rig.define("tasks: [{id: ask, action: {type: external}, timeout: 10s, switch: end}]")
    (message,) = rig.start()
    rig.settle()
    token = grant(rig)
    do(rig, "pause", message)
    rig.advance_clock(seconds=20)
    assert renewal(rig, token) == "renewed"
    external.resolve(rig.engine, token)
    assert status(rig, message) == "paused"
    do(rig, "resume", message)
    rig.settle()
    assert status(rig, message) == "completed"


def test_resume_offers_an_external_task_again(rig):
    rig.define(HOLD)
    (message,) = rig.start("hold")
    rig.settle()
    do(rig, "pause", message)
    assert grant(rig) is None
    rig.outbox.topics.clear()
    do(rig, "resume", message)
    assert offer_topic("hold", None) in rig.outbox.topics
    assert grant(rig)


# Cancel


def test_cancel_holds_only_the_ancestors_of_an_action_in_flight(rig):
    rig.define(calling("leaf"))
    rig.define(parent_of("leaf", 2, name="middle"))
    rig.define(parent_of("middle", 2))
    (root,) = rig.start()
    (claim,) = rig.claim(rig.work(*rig.work(root))[0])

    assert do(rig, "cancel", root) == Cancellation("accepted", "cancelling", 7)
    assert statuses(rig) == {"cancelling": 3, "cancelled": 4}
    assert do(rig, "cancel", root) == Cancellation("accepted", "cancelling", 0)
    assert rig.stranded() == []
    rig.drain(*finish(rig, claim))
    assert statuses(rig) == {"cancelled": 7}
    assert settled_topic(root.instance_id) in rig.outbox.topics
    assert do(rig, "cancel", root) is None
    assert rig.events(root).count("inst_cancel_requested") == 1


@pytest.mark.parametrize(
    ("text", "code", "ending"),
    [
        (calling(switch="end"), 200, "completed"),
        (calling(), 200, "cancelled"),
        (calling().replace(f"two, action: {FETCH}", "two"), 200, "cancelled"),
        (calling(), 500, "failed"),
        (calling(first="on_error: [{code: [http.500]}]"), 500, "failed"),
        (calling(first="on_error: [{retry: 3}]"), 500, "cancelled"),
        (calling(first="on_error: [{goto: end}]"), 500, "cancelled"),
    ],
)
def test_after_a_cancel_an_ending_stands_but_no_rule_runs(rig, text, code, ending):
    message, claim = in_flight(rig, text)
    do(rig, "cancel", message)
    assert finish(rig, claim, response(code)) == []
    assert status(rig, message) == ending
    for command in ("pause", "resume", "retry"):
        with pytest.raises(Conflict):
            do(rig, command, message)


def test_a_child_that_fails_after_a_cancel_leaves_its_parent_cancelled(rig):
    rig.define(calling("kid"))
    rig.define(parent_of("kid"))
    (root,) = rig.start()
    (claim,) = rig.claim(*rig.work(root))
    do(rig, "cancel", root)
    rig.drain(*finish(rig, claim, response(500)))
    assert (status(rig, root), "error_code" in rig.get(root)) == ("cancelled", False)
    assert statuses(rig) == {"cancelled": 1, "failed": 1}


def test_a_cancelling_instance_whose_worker_died_sends_nothing_more(rig):
    message, _ = in_flight(rig, calling())
    do(rig, "cancel", message)
    rig.advance_clock(milliseconds=LEASE_MS + 1)
    rig.work(message)
    assert status(rig, message) == "cancelled"
    assert "action_succeeded" not in rig.events(message)


def test_cancel_waits_for_a_spawn_that_is_committing_and_takes_its_children(rig):
    rig.define(HOLD)
    root, claim = in_flight(rig, parent_of("hold", 5))
    waiting = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = %s"
    )
    with ThreadPoolExecutor(2) as threads:
        with rig.engine.database.connection() as other, other.transaction():
            # The spawn then has its share of the tree, and has not yet made its children.
            other.execute("SELECT FROM stepwell.instances FOR NO KEY UPDATE")
            spawning = threads.submit(rig.commit, rig.decide(claim))
            wait_until(lambda: rig.sql(waiting, "transactionid"))
            cancelling = threads.submit(do, rig, "cancel", root)
            wait_until(lambda: rig.sql(waiting, "advisory"))
        assert (spawning.result(), cancelling.result()) == (
            [True],
            Cancellation("applied", "cancelled", 6),
        )
    assert statuses(rig) == {"cancelled": 6}


def test_a_holder_hears_of_the_cancel_until_it_releases(rig):
    rig.define("tasks: [{id: ask, action: {type: external}, timeout: 1h, switch: end}]")
    (message,) = rig.start()
    rig.settle()
    token = grant(rig)
    external.signal(rig.engine, message.instance_id, "ask")
    do(rig, "cancel", message)
    assert [renewal(rig, token), renewal(rig, token, "other")] == ["cancelled", "lost"]
    with pytest.raises(Conflict, match="cancelled"):
        external.resolve(rig.engine, token)

    external.release(rig.engine, token)
    assert (renewal(rig, token), grant(rig), status(rig, message)) == ("lost", None, "cancelled")
    with pytest.raises(Conflict):
        external.release(rig.engine, token)


# Retry


def test_retry_reopens_the_failed_branches_and_keeps_the_finished(rig):
    rig.define(calling("leaf", switch="end"))
    rig.define(parent_of("leaf", 2, name="middle"))
    rig.define(parent_of("middle", 2))
    (root,) = rig.start()
    bad, *good = rig.work(*rig.work(root))
    rig.drain(*rig.work(bad, answer=response(503)), *good)
    assert statuses(rig) == {"failed": 3, "completed": 4}

    do(rig, "retry", root)
    assert statuses(rig) == {"running": 3, "completed": 4}
    assert "error" not in rig.get(root)
    assert rig.get(bad)["context"]["error"] == {}
    assert rig.stranded() == []
    (again,) = rig.outbox.take()
    assert again.instance_id == bad.instance_id
    rig.drain(again)
    assert statuses(rig) == {"completed": 7}


def test_retry_runs_a_handler_with_the_error_that_it_was_entered_with(rig):
    rig.define(calling(first="on_error: [{goto: $two}]") + '    output: "$: error.code ?? 0"')
    (message,) = rig.start()
    rig.work(*rig.work(message, answer=response(404)), answer=response(500))
    assert rig.get(message)["context"]["error"]["code"] == "http.500"
    do(rig, "retry", message)
    rig.settle()
    assert rig.get(message)["context"]["output"] == "http.404"


def test_retry_of_an_only_once_descendant_needs_force(rig):
    rig.define(calling("kid", first="only_once: true"))
    rig.define(parent_of("kid"))
    (root,) = rig.start()
    (kid,) = rig.work(root)
    rig.drain(*rig.work(kid, answer=response(500)))
    with pytest.raises(Conflict, match=f"{kid.instance_id} is only_once"):
        do(rig, "retry", root)
    assert statuses(rig) == {"failed": 2}
    do(rig, "retry", root, force=True)
    rig.settle()
    assert statuses(rig) == {"completed": 2}


def test_retry_resolves_the_same_children_again(rig):
    rig.define("{name: kid, tasks: [{id: t, switch: [{raise: {code: no, message: no}}]}]}")
    rig.define(parent_of("kid"))
    (root,) = rig.start()
    rig.settle()
    do(rig, "retry", root)
    rig.settle()
    assert statuses(rig) == {"failed": 1, "raised": 1}
    assert rig.events(root).count("child_collected") == 2


def test_of_concurrent_retries_one_acts(rig):
    rig.define(calling())
    (message,) = rig.start()
    rig.work(message, answer=response(500))
    with ThreadPoolExecutor(6) as threads:
        tries = [threads.submit(do, rig, "retry", message) for _ in range(6)]
    assert Counter(type(each.exception()) for each in tries) == {type(None): 1, Conflict: 5}
    assert len(rig.outbox.take()) == 1
