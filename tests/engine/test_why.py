"""What a tree waits for, on real Postgres, with the test as the workers."""

from datetime import datetime, timedelta
from uuid import UUID

import pytest

from stepwell_engine.errors import NotFound
from stepwell_engine.ids import new_id
from stepwell_engine.machine.pacing import Deferred
from stepwell_engine.operations import external, lifecycle, steps
from stepwell_engine.operations.why import explain
from stepwell_engine.store import workers
from stepwell_engine.store.waits import TaskFilter
from tests.support.engine import LEASE_MS, as_json
from tests.support.machine import response

FETCH = 'action: {type: fetch, url: "http://a.invalid"}'
EXTERNAL = "action: {type: external}"
DELAY = "action: {type: delay, for: 1h}"


def define(rig, task, name="p"):
    rig.define(f"{{name: {name}, tasks: [{{id: t, {task}, switch: end}}]}}")


def started(rig, task):
    define(rig, task)
    return rig.start()[0]


def parked(rig, task):
    message = started(rig, task)
    rig.settle()
    return message


def spawned(rig, task, count, more=""):
    define(rig, task, "kid")
    root = started(rig, f"action: {{type: child_list, name: kid, over: {[0] * count}, {more}}}")
    return root, rig.work(root)


def why(rig, message):
    return as_json(explain(rig.engine, UUID(message.instance_id)))


def reasons(rig, message):
    waits = why(rig, message)["waits"]
    return sorted((wait["reason"], wait["process"], wait["count"]) for wait in waits)


def only(rig, message, reason):
    (wait,) = why(rig, message)["waits"]
    assert wait["reason"] == reason
    assert ("until" in wait) == (reason in ("delay", "backoff", "rate_limit"))
    return wait


def span(wait):
    seconds = datetime.fromisoformat(wait["until"]) - datetime.fromisoformat(wait["since"])
    return seconds.total_seconds()


def heartbeat(rig, pool="default", *, stopping=False):
    with rig.engine.database.connection() as connection:
        workers.record_heartbeat(
            connection, new_id(), name="w", pools=["other", pool], slots=1, stopping=stopping
        )


def grant(rig, worker="clerk"):
    return as_json(
        external.claim(rig.engine, TaskFilter(), worker_id=worker, limit=1, lease_ms=30_000)
    )[0]


def test_an_unknown_instance_is_not_found(rig):
    with pytest.raises(NotFound):
        explain(rig.engine, UUID(new_id()))


def test_a_settled_instance_waits_for_nothing(rig):
    assert why(rig, parked(rig, FETCH)) == {
        "status": "completed",
        "waits": [],
        "unread_signals": [],
    }


def test_due_work_is_queued_only_while_a_live_worker_serves_its_pool(rig):
    message = started(rig, f"pool: bank, {FETCH}")
    heartbeat(rig, "default")
    heartbeat(rig, "bank", stopping=True)
    assert "--pool bank" in only(rig, message, "no_worker")["detail"]
    heartbeat(rig, "bank")
    assert '"bank"' in only(rig, message, "queued")["detail"]
    rig.advance_clock(seconds=workers.LIVE_FOR_S + 1)
    only(rig, message, "no_worker")


def test_a_step_that_a_worker_is_routing_lacks_no_worker(rig):
    message = started(rig, DELAY)
    rig.claim(message)
    only(rig, message, "queued")


def test_a_delay_waits_for_its_time_and_then_for_a_worker(rig):
    message = parked(rig, DELAY)
    wait = only(rig, message, "delay")
    assert (wait["task"], wait["instance"]) == ("t", message.instance_id)
    assert span(wait) == pytest.approx(3600, abs=10)
    rig.advance_clock(hours=2)
    assert only(rig, message, "no_worker")["since"] == wait["until"]


def test_a_retry_waits_for_its_backoff(rig):
    retry = "on_error: [{code: [http.503], retry: {attempts: 1, delay: 1m}}]"
    message = started(rig, f"{FETCH}, {retry}")
    rig.work(message, answer=response(status=503))
    assert span(only(rig, message, "backoff")) > 10


def test_a_rate_limit_gives_the_turn_and_never_the_key(rig):
    message = started(rig, f"{FETCH}, rate_limit: {{key: hush, calls: 1, per: 1h}}")
    (claim,) = rig.claim(message)
    turn = claim.snapshot.now + timedelta(hours=1)
    rig.commit(rig.decide(claim, Deferred(until=turn, key="k", ticket=turn)))
    wait = only(rig, message, "rate_limit")
    assert span(wait) == pytest.approx(3600, abs=10)
    assert "hush" not in str(wait)


def test_an_action_is_in_flight_until_its_lease_expires(rig):
    message = started(rig, FETCH)
    rig.claim(message)
    only(rig, message, "in_flight")
    rig.advance_clock(milliseconds=LEASE_MS + 1000)
    assert "take over" in only(rig, message, "no_worker")["detail"]


@pytest.mark.parametrize(("command", "word"), [("pause", "resume"), ("cancel", "cancel")])
def test_an_action_in_flight_says_what_follows_it(rig, command, word):
    message = started(rig, FETCH)
    rig.claim(message)
    getattr(lifecycle, command)(rig.engine, UUID(message.instance_id))
    assert word in only(rig, message, "in_flight")["detail"]
    rig.advance_clock(milliseconds=LEASE_MS + 1000)
    assert word in only(rig, message, "no_worker")["detail"]


def test_an_external_task_names_its_holder_until_the_claim_expires(rig):
    message = parked(rig, f"{EXTERNAL}, timeout: 1h")
    unclaimed = only(rig, message, "external_unclaimed")
    assert "times out" in unclaimed["detail"]
    grant(rig)
    assert '"clerk" holds' in only(rig, message, "external_claimed")["detail"]
    rig.advance_clock(minutes=1)
    assert only(rig, message, "external_unclaimed")["since"] == unclaimed["since"]
    rig.advance_clock(hours=1)
    only(rig, message, "no_worker")


def test_an_expired_claim_that_nobody_may_take_again_waits_for_a_worker(rig):
    message = parked(rig, f"{EXTERNAL}, only_once: true")
    grant(rig)
    only(rig, message, "external_claimed")
    rig.advance_clock(minutes=1)
    only(rig, message, "no_worker")


def test_an_answered_task_waits_for_a_worker(rig):
    message = parked(rig, EXTERNAL)
    external.resolve(rig.engine, grant(rig)["token"])
    only(rig, message, "no_worker")


def test_waiters_are_grouped_under_the_longest_and_a_child_speaks_for_itself(rig):
    root, children = spawned(rig, EXTERNAL, 5, "concurrency: 2")
    for child in reversed(children):
        rig.work(child)
        rig.advance_clock(seconds=5)
    assert reasons(rig, root) == [("external_unclaimed", "kid", 2), ("window", "kid", 3)]
    assert why(rig, root)["waits"][1]["instance"] == children[1].instance_id
    assert reasons(rig, children[0]) == [("external_unclaimed", "kid", 1)]


def test_paused_children_ask_for_a_resume_of_the_root(rig):
    root, children = spawned(rig, DELAY, 3)
    lifecycle.pause(rig.engine, UUID(root.instance_id))
    assert reasons(rig, root) == [("paused", "kid", 3)]
    assert root.instance_id in only(rig, children[0], "paused")["detail"]


def test_a_paused_wait_still_says_when_it_ends(rig):
    for task in (DELAY, f"{EXTERNAL}, timeout: 1h"):
        message = parked(rig, task)
        (before,) = why(rig, message)["waits"]
        lifecycle.pause(rig.engine, UUID(message.instance_id))
        (wait,) = why(rig, message)["waits"]
        assert (wait["reason"], wait.get("until")) == ("paused", before.get("until"))
        assert (
            wait["detail"].partition("times out")[2] == before["detail"].partition("times out")[2]
        )
        assert ("until" in wait) != ("It times out at" in wait["detail"])


def test_a_paused_parent_asks_for_the_resume_when_no_child_does(rig):
    root, (child,) = spawned(rig, FETCH, 1)
    (claim,) = rig.claim(child)
    lifecycle.pause(rig.engine, UUID(root.instance_id))
    assert reasons(rig, root) == [("in_flight", "kid", 1), ("paused", "p", 1)]
    fresh = steps.reread(rig.engine, claim)
    rig.commit(steps.decide(rig.engine, fresh, response()))
    assert reasons(rig, root) == [("paused", "p", 1)]


def test_a_failing_tree_shows_what_holds_it_up(rig):
    root, children = spawned(rig, FETCH, 2)
    rig.claim(children[0])
    rig.work(children[1], answer=response(status=500))
    assert why(rig, root)["status"] == "failing"
    assert reasons(rig, root) == [("in_flight", "kid", 1)]


def test_signals_are_unread_until_their_task_takes_them(rig):
    root, (child,) = spawned(rig, EXTERNAL, 1)
    for _ in range(3):
        external.signal(rig.engine, child.instance_id, "t")
    unread = {"instance": child.instance_id, "task": "t"}
    assert why(rig, root)["unread_signals"] == [unread | {"count": 3}]
    rig.settle()
    assert why(rig, child)["unread_signals"] == [unread | {"count": 2}]


def test_a_wide_tree_is_one_entry_even_while_its_rows_are_locked(rig):
    root, _ = spawned(rig, EXTERNAL, 10_000)
    with rig.engine.database.connection() as connection, connection.transaction():
        connection.execute("SET LOCAL idle_in_transaction_session_timeout = '60s'")
        connection.execute("SELECT FROM stepwell.instances FOR UPDATE")
        assert reasons(rig, root) == [("no_worker", "kid", 10_000)]


def test_a_deep_tree_shows_only_its_leaf(rig):
    root = started(rig, EXTERNAL)
    chain = """
        INSERT INTO stepwell.instances (
            id, parent_id, root_id, depth, parent_step, position,
            process, version, created_at, updated_at, due_at, status, task, phase, pool)
        SELECT md5(n::text)::uuid, CASE WHEN n = 1 THEN id ELSE md5((n - 1)::text)::uuid END,
            id, n, 0, 0, process, version, created_at, updated_at, due_at, status, task, phase, pool
        FROM stepwell.instances, generate_series(1, 1500) n
    """
    wait_for_child = """
        UPDATE stepwell.instances
        SET phase = 'waiting', spawn_step = 0, children = 1, unsettled_children = 1,
            due_at = NULL, expected_at = NULL
        WHERE depth < 1500
    """
    rig.sql(chain)
    rig.sql(wait_for_child)
    assert reasons(rig, root) == [("no_worker", "p", 1)]
