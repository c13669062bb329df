"""Races around undos on real Postgres. Each is run in both orders, with the loser kept waiting."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict, NotFound
from stepwell_engine.operations import external, lifecycle, repairs, retention, steps
from stepwell_engine.store import instances
from stepwell_engine.store import retention as retention_store
from stepwell_engine.store.database import connect
from stepwell_engine.store.waits import TaskFilter
from stepwell_schema.time import parse_duration
from tests.support.machine import response
from tests.support.sagas import HELD, REST, call, define, spawn, undone
from tests.support.waiting import wait_until

MONTH = parse_duration("30d")

in_both_orders = pytest.mark.parametrize("swapped", [False, True])


@pytest.fixture
def race(rig, database_url):
    """Queue operations behind a lock on an instance, release it, and return what they raised."""

    def race(message, *operations, swapped=False, gate_at=None):
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        futures = {}
        with ThreadPoolExecutor() as threads, connect(database_url) as gate, gate.transaction():
            if gate_at:
                gate.execute(gate_at)
            else:
                instances.lock(gate, [message.instance_id])
            for operation in reversed(operations) if swapped else operations:
                futures[operation] = threads.submit(operation)
                wait_until(lambda: rig.sql(waiting) == [(len(futures),)])
        errors = [futures[operation].exception() for operation in operations]
        assert all(isinstance(error, (Conflict, type(None))) for error in errors), errors
        return errors

    return race


def step_of(rig, message):
    """Claim and decide a step now. The result commits it, deciding again as a worker would."""
    [claim] = rig.claim(message)
    decided = rig.decide(claim)

    def commit(step=decided):
        while not rig.commit(step)[0] and (fresh := steps.reread(rig.engine, claim)):
            step = steps.decide(rig.engine, fresh, response())

    return commit


def command(rig, operation, message, *arguments, **options):
    return partial(operation, rig.engine, UUID(message.instance_id), *arguments, **options)


def ending(rig, message):
    rig.settle()
    instance = rig.get(message)
    return instance["status"], instance.get("error_code")


@in_both_orders
def test_a_success_that_races_a_cancel_is_undone(rig, race, swapped):
    define(rig, call("a"), REST)
    [root] = rig.start()
    race(root, step_of(rig, root), command(rig, lifecycle.cancel, root), swapped=swapped)
    assert (ending(rig, root), undone(rig)) == (("cancelled", None), ["a.undo"])


@in_both_orders
def test_a_last_success_that_races_a_cancel_stands_or_is_undone(rig, race, swapped):
    define(rig, call("a"), call("b"))
    [root] = rig.work(*rig.start())
    race(root, step_of(rig, root), command(rig, lifecycle.cancel, root), swapped=swapped)
    expected = ("cancelled", ["b.undo", "a.undo"]) if swapped else ("completed", [])
    assert (ending(rig, root)[0], undone(rig)) == expected


def test_of_two_supplies_at_once_one_is_taken(rig, race):
    define(rig, call("a"), call("pay"), REST)
    [root] = rig.work(*rig.start())
    rig.work(root, answer=HELD)
    supply = partial(command, rig, repairs.supply, root, "pay", reason="the bank says so")
    errors = race(root, supply(), supply(error=external.Error("no", "It was refused")))
    assert [error is None for error in errors] == [True, False]
    assert ending(rig, root) == ("running", None)
    assert (rig.events(root).count("outcome_supplied"), rig.get(root)["undos"]["pending"]) == (1, 2)


@pytest.mark.parametrize("together", [False, True], ids=["two commits", "one commit"])
def test_of_two_children_that_complete_at_once_one_wins_and_the_other_is_undone(
    rig, race, together
):
    define(rig, call("k"), name="kid")
    define(rig, spawn(join="first"))
    [root] = rig.start()
    children = rig.work(root)
    if together:
        rig.work(*children)
    else:
        race(root, *[step_of(rig, child) for child in children])
    assert (ending(rig, root), undone(rig)) == (("completed", None), ["k.undo"])
    [(winner,)] = rig.sql("SELECT joining -> 'decided_by' FROM stepwell.instances WHERE depth = 0")
    assert [rig.get(child)["undos"]["done"] for child in children] == [winner, 1 - winner]


@in_both_orders
def test_a_joins_stop_misses_no_child_that_a_sibling_spawns(rig, race, swapped):
    define(rig, call("k"), name="quick")
    define(rig, REST, name="kid")
    define(rig, spawn(), name="nested")
    children = {"a": {"name": "quick"}, "b": {"name": "nested"}}
    define(
        rig, {"id": "race", "action": {"type": "child_map", "children": children, "join": "first"}}
    )
    [root] = rig.start()
    quick, nested = rig.work(root)
    race(nested, step_of(rig, nested), step_of(rig, quick), swapped=swapped)
    assert ending(rig, root) == ("completed", None)
    stopped = rig.sql("SELECT status FROM stepwell.instances WHERE process IN ('nested', 'kid')")
    assert stopped == [("cancelled",)] * (1 if swapped else 3)


def test_two_groups_that_each_stop_a_member_of_the_other_do_not_deadlock(rig, race, monkeypatch):
    define(rig, call("k"), name="quick")
    define(rig, call("k"), REST, name="slow")
    children = {"a": {"name": "quick"}, "b": {"name": "slow"}}
    define(rig, {"id": "r", "action": {"type": "child_map", "children": children, "join": "first"}})
    roots = rig.start(count=2)
    (quick1, slow1), (quick2, slow2) = spawned = [rig.work(root) for root in roots]
    decided = {one: rig.decide(*rig.claim(one)) for pair in spawned for one in pair}
    # With a single try, a deadlock is an error.
    monkeypatch.setattr("stepwell_engine.store.database._DEADLOCK_TRIES", 1)
    groups = (quick1, slow2), (quick2, slow1)
    commits = [partial(rig.commit, *map(decided.get, group)) for group in groups]
    assert race(roots[0], *commits, gate_at="LOCK stepwell.logs IN SHARE MODE") == [None, None]


@in_both_orders
def test_a_pause_misses_no_child_that_is_opened_to_be_undone(rig, race, swapped):
    define(rig, call("k"), name="kid")
    define(
        rig,
        spawn(),
        {"id": "no", "switch": [{"raise": {"code": "no", "message": "No"}}]},
        name="mid",
    )
    define(rig, {"id": "mid", "action": {"type": "child", "name": "mid"}})
    [root] = rig.start()
    [undoing] = rig.work(*rig.work(*rig.work(*rig.work(root))))
    race(undoing, step_of(rig, undoing), command(rig, lifecycle.pause, root), swapped=swapped)
    assert rig.sql("SELECT 1 FROM stepwell.instances WHERE status = 'undoing'") == []
    command(rig, lifecycle.resume, root)()
    assert (ending(rig, root), undone(rig)) == (("failed", "no"), ["k.undo"] * 2)


@in_both_orders
def test_a_completion_that_races_the_timeout_stands_or_is_undone(rig, race, monkeypatch, swapped):
    define(rig, call("a"), call("b"), timeout="30s")
    [root] = rig.work(*rig.start())
    complete = step_of(rig, root)
    rig.advance_clock(seconds=31)
    # The duty has found the instance already. It would pass over one that is locked.
    monkeypatch.setattr(lifecycle.trees, "past_deadline", lambda *_, **__: [root.instance_id])
    race(root, complete, partial(lifecycle.stop_timed_out, rig.engine), swapped=swapped)
    timed_out = ("failed", "instance.timeout"), ["b.undo", "a.undo"]
    assert (ending(rig, root), undone(rig)) == (timed_out if swapped else (("completed", None), []))


def claimed(rig):
    define(rig, call("a"), call("ask") | {"action": {"type": "external"}}, REST)
    [root] = rig.start()
    rig.settle()
    [task] = external.claim(rig.engine, TaskFilter(), worker_id="w", limit=1, lease_ms=30_000)
    return root, task.token


@in_both_orders
@pytest.mark.parametrize(
    ("answer", "undos"),
    [(external.resolve, ["ask.undo", "a.undo"]), (external.release, ["a.undo"])],
)
def test_a_cancel_learns_what_came_of_a_claim(rig, race, swapped, answer, undos):
    root, token = claimed(rig)
    cancel = command(rig, lifecycle.cancel, root)
    assert race(root, partial(answer, rig.engine, token), cancel, swapped=swapped) == [None, None]
    assert (ending(rig, root), undone(rig)) == (("cancelled", None), undos)


@in_both_orders
@pytest.mark.parametrize(
    ("answer", "undos"),
    [(external.resolve, ["ask.undo", "a.undo"]), (external.release, ["a.undo"])],
)
def test_an_answer_as_the_awaited_claim_expires_counts_or_is_refused(
    rig, race, swapped, answer, undos
):
    root, token = claimed(rig)
    lifecycle.cancel(rig.engine, UUID(root.instance_id))
    assert ending(rig, root) == ("cancelling", None)
    rig.advance_clock(seconds=31)
    [(step,)] = rig.sql("SELECT step FROM stepwell.instances")
    [claim] = rig.claim(root._replace(step=step))
    decided = rig.decide(claim)

    def expire():
        if not rig.commit(decided)[0] and (fresh := steps.reread(rig.engine, claim)):
            assert rig.commit(rig.decide(fresh)) == [True]

    refusal, _ = race(root, partial(answer, rig.engine, token), expire, swapped=swapped)
    expected = (("failed", "external.lost"), []) if swapped else (("cancelled", None), undos)
    assert (ending(rig, root), undone(rig), bool(refusal)) == (*expected, swapped)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_supply_that_waited_for_retention_never_revives_a_tree_that_is_being_deleted(
    rig, database_url, is_cancelled
):
    define(rig, call("pay"), REST)
    [root] = rig.start()
    [claim] = rig.claim(root)
    if is_cancelled:
        lifecycle.cancel(rig.engine, UUID(root.instance_id))
    rig.commit(steps.decide(rig.engine, steps.reread(rig.engine, claim), HELD))
    rig.advance_clock(days=31)
    with ThreadPoolExecutor() as threads, connect(database_url) as pruning, pruning.transaction():
        closed = retention_store.close_expired(pruning, MONTH, limit=1)
        supply = threads.submit(command(rig, repairs.supply, root, "pay", reason="a test"))
        wait_until(lambda: supply.done() or rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
    # A held stop is kept, since the task in doubt may have to be undone.
    assert bool(closed) != is_cancelled
    assert isinstance(supply.exception(), (Conflict, NotFound)) == bool(closed)


def test_retention_passes_over_a_tree_that_is_being_repaired(rig, database_url):
    define(rig, call("pay"), REST)
    [root] = rig.start()
    rig.work(root, answer=HELD)
    rig.advance_clock(days=31)
    with ThreadPoolExecutor() as threads, connect(database_url) as gate, gate.transaction():
        # The supply locks the root, and then waits here to save.
        gate.execute("LOCK stepwell.payloads IN SHARE MODE")
        supply = threads.submit(command(rig, repairs.supply, root, "pay", reason="a test"))
        wait_until(lambda: rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert not retention.prune(rig.engine, MONTH)
    supply.result()
    assert not retention.prune(rig.engine, MONTH)
    assert ending(rig, root) == ("running", None)
