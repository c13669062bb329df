"""A command on a large tree holds little of it at a time, and holds up nobody else."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event, get_ident
from types import SimpleNamespace
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict
from stepwell_engine.machine import tree
from stepwell_engine.operations import changes, external, lifecycle, recovery, repairs, steps
from stepwell_engine.store import instances, rosters, tree_locks, writer
from stepwell_engine.store.waits import TaskFilter
from tests.support.machine import response
from tests.support.waiting import wait_until

PART = 5
ASK = "{name: ask, tasks: [{id: ask, action: {type: external}, switch: end}]}"
CALL = "{name: call, tasks: [{id: a, action: {type: fetch, url: 'http://a.invalid'}, switch: end}]}"


def parent_of(child, count, name="p", join="all"):
    action = f"{{type: child_list, name: {child}, over: {[{}] * count}, join: {join}}}"
    return f"{{name: {name}, tasks: [{{id: all, action: {action}, switch: end}}]}}"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(rosters, "PART_SIZE", PART)
    monkeypatch.setattr(tree_locks, "LARGE_TREE", PART)


def start(rig, *definitions):
    """Return the root's id, and its children's first messages."""
    for definition in definitions:
        rig.define(definition)
    [root] = rig.start()
    return UUID(root.instance_id), rig.work(root)


def statuses(rig):
    return Counter(status for (status,) in rig.sql("SELECT status FROM stepwell.instances"))


@contextmanager
def under_way(monkeypatch, threads, command, after=(rosters, "lock_unsettled")):
    """Hold a command up once it has locked its tree, until the block ends."""
    locked, go_on, lock = Event(), Event(), getattr(*after)

    def lock_and_wait(*arguments):
        roster = lock(*arguments)
        locked.set()
        assert go_on.wait(30)
        return roster

    monkeypatch.setattr(*after, lock_and_wait)
    running = threads.submit(command)
    try:
        assert locked.wait(30)
        yield
    finally:
        go_on.set()
    running.result()


@pytest.mark.parametrize(("branches", "leaves"), [(1, 40), (20, 1), (6, 6)])
def test_a_command_reads_no_more_than_a_part_and_its_parents_between_saves(
    rig, monkeypatch, branches, leaves
):
    root, _ = start(rig, ASK, parent_of("ask", leaves, "branch"), parent_of("branch", branches))
    rig.settle()
    size, held, read, save = 1 + branches * (1 + leaves), [0], instances.read, writer.save

    def counted_read(connection, ids):
        held[-1] += len(ids)
        return read(connection, ids)

    monkeypatch.setattr(instances, "read", counted_read)
    monkeypatch.setattr(writer, "save", lambda *it, **more: held.append(0) or save(*it, **more))
    lifecycle.pause(rig.engine, root)
    assert statuses(rig) == {"paused": size}
    lifecycle.resume(rig.engine, root)
    assert statuses(rig) == {"running": size}
    assert lifecycle.cancel(rig.engine, root).instances == size
    assert statuses(rig) == {"cancelled": size}
    assert max(held) <= 2 * PART + 2
    counted = rig.engine.counts.take()
    assert counted["instances_settled", "ask", "cancelled"] == branches * leaves


def test_a_command_that_fails_at_its_last_part_has_changed_and_counted_nothing(rig, monkeypatch):
    root, _ = start(rig, CALL, parent_of("call", 20))
    rig.engine.counts.take()
    monkeypatch.setattr(changes.Tree, "log_request", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        lifecycle.cancel(rig.engine, root)
    assert (statuses(rig), rig.outbox.take(), rig.engine.counts.take()) == ({"running": 21}, [], {})


def test_a_resume_sends_only_so_many_messages_and_the_reconciler_sends_the_rest(rig, monkeypatch):
    monkeypatch.setattr(changes, "MAX_WAKE_UPS", 2 * PART)
    root, children = start(rig, CALL, parent_of("call", 29))
    lifecycle.pause(rig.engine, root)
    lifecycle.resume(rig.engine, root)
    assert len(rig.outbox.wake_ups) == 2 * PART
    recovery.send_near_timers(rig.engine, "default", horizon_ms=0)
    sent = sorted(message.instance_id for message in rig.outbox.take())
    assert sent == sorted(message.instance_id for message in children)


def test_no_step_of_a_busy_tree_is_claimed_before_its_row_is_locked(rig, monkeypatch):
    root, children = start(rig, CALL, parent_of("call", 20))
    pause, marked = partial(lifecycle.pause, rig.engine, root), (tree_locks, "lock_for_command")
    with ThreadPoolExecutor() as threads, under_way(monkeypatch, threads, pause, marked):
        answers = rig.claim(children[0], *rig.start("call"))
    assert [type(answer) for answer in answers] == [steps.Unclaimed, steps.Claim]


def test_a_group_of_steps_is_saved_without_those_of_a_busy_tree(rig, monkeypatch):
    root, children = start(rig, CALL, parent_of("call", 20))
    [bystander] = rig.start("call")
    claims = rig.claim(children[0], bystander)
    ids = [children[0].instance_id, bystander.instance_id]
    pause = partial(lifecycle.pause, rig.engine, root)
    with ThreadPoolExecutor() as threads, under_way(monkeypatch, threads, pause):
        assert rig.commit(*map(rig.decide, claims)) == [False, True]
        assert steps.in_busy_trees(rig.engine, ids) == [True, False]
    assert steps.in_busy_trees(rig.engine, ids) == [False, False]
    assert rig.commit(rig.decide(steps.reread(rig.engine, claims[0]))) == [True]


@pytest.mark.parametrize(("join", "status"), [("first", 200), ("fail_fast", 400)])
@pytest.mark.parametrize(("count", "answer"), [(PART - 1, True), (20, None)])
def test_a_step_that_decides_a_large_join_is_left_out_of_its_group(
    rig, join, status, count, answer
):
    _, children = start(rig, CALL, parent_of("call", count, join=join))
    claims = rig.claim(children[0], *rig.start("call"))
    group = [rig.decide(claim, response(status)) for claim in claims]
    assert steps.commit_steps(rig.engine, group, horizon_ms=0) == [answer, True]


def test_a_large_join_makes_its_tree_busy_and_extends_the_losers_leases(rig, monkeypatch):
    monkeypatch.setattr(changes, "SLOW_COMMAND_S", 0)
    _, children = start(rig, CALL, parent_of("call", 20, join="first"))
    winner, loser, bystander = map(rig.decide, rig.claim(*children[:2], *rig.start("call")))
    lease = f"SELECT lease_until FROM stepwell.instances WHERE id = '{loser.before.id}'"
    before, win = rig.sql(lease), partial(rig.commit, winner)
    marked = (tree_locks, "try_mark_busy")
    with ThreadPoolExecutor() as threads, under_way(monkeypatch, threads, win, marked):
        assert rig.commit(loser, bystander) == [False, True]
    assert rig.sql(lease) > before
    assert statuses(rig) == {"completed": 2, "cancelled": 18, "cancelling": 1, "running": 1}


def test_a_step_that_undoes_many_children_is_left_out_of_its_group(rig, monkeypatch):
    undone = CALL.replace(
        "switch:", "undo: {action: {type: fetch, url: 'http://b.invalid'}}, switch:"
    )
    failing = "switch: [{raise: {code: late, message: late}}]"
    _, children = start(rig, undone, parent_of("call", 20).replace("switch: end", failing))
    swept, sweep = [], steps.commit_sweeping_step

    def noted(engine, step, **more):
        swept.append(step.undoes_children)
        return sweep(engine, step, **more)

    monkeypatch.setattr(steps, "commit_sweeping_step", noted)
    rig.drain(*children)
    assert (swept, statuses(rig)["raised"], rig.stranded()) == ([True], 1, [])
    assert rig.sql("SELECT count(*) FROM stepwell.logs WHERE event = 'undo_completed'") == [(20,)]


def test_a_command_that_waited_for_a_large_spawn_makes_the_tree_busy(rig, monkeypatch):
    rig.define(CALL)
    rig.define(parent_of("call", 20))
    [root] = rig.start()
    pause = partial(lifecycle.pause, rig.engine, UUID(root.instance_id))

    def pause_during_spawn():
        with under_way(monkeypatch, threads, partial(rig.work, root), (instances, "insert")):
            pausing = threads.submit(pause)
            wait_until(lambda: rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        pausing.result()

    with ThreadPoolExecutor() as threads, under_way(monkeypatch, threads, pause_during_spawn):
        assert steps.in_busy_trees(rig.engine, [root.instance_id]) == [True]
    assert statuses(rig) == {"paused": 21}


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_slow_command_extends_the_leases_that_it_kept_from_being_renewed(
    rig, monkeypatch, is_refused
):
    monkeypatch.setattr(changes, "SLOW_COMMAND_S", 0)
    root, children = start(rig, CALL, parent_of("call", 20))
    rig.claim(children[0], children[-1])
    leases = "SELECT lease_until FROM stepwell.instances WHERE claim IS NOT NULL ORDER BY id"
    before = rig.sql(leases)
    if is_refused:
        with pytest.raises(Conflict, match="nothing to resume"):
            lifecycle.resume(rig.engine, root)
    else:
        lifecycle.pause(rig.engine, root)
    assert [new > old for old, new in zip(before, rig.sql(leases), strict=True)] == [True, True]


def test_a_step_that_is_given_up_can_be_claimed_again_at_once(rig):
    _, children = start(rig, ASK, parent_of("ask", 2))
    claims = rig.claim(*children)
    steps.give_up_claims(rig.engine, [claims[0].snapshot.instance])
    again, still_held = rig.claim(*children)
    assert (again.snapshot.instance.expiries, still_held) == (0, None)


def test_answers_and_commands_wait_for_a_busy_tree_without_a_connection(rig, monkeypatch):
    root, _ = start(rig, ASK, parent_of("ask", 20))
    rig.settle()
    tasks = external.claim(rig.engine, TaskFilter(), worker_id="w", limit=9, lease_ms=60_000)
    tokens, turned_away = [task.token for task in tasks], set()

    class Noted(Exception):
        def __init__(self):
            turned_away.add(get_ident())

    monkeypatch.setattr(tree_locks, "TreeBusy", Noted)
    with ThreadPoolExecutor(20) as threads:
        with under_way(monkeypatch, threads, lambda: lifecycle.pause(rig.engine, root)):
            renewal = {"worker_id": "w", "lease_ms": 60_000}
            waiting = [
                *(threads.submit(external.resolve, rig.engine, token) for token in tokens[1:]),
                threads.submit(external.renew, rig.engine, tokens[:1], **renewal),
                threads.submit(lifecycle.resume, rig.engine, root),
            ]
            wait_until(lambda: len(turned_away) == len(waiting))
            assert rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted") == []
            assert len(rig.start("ask")) == 1
        for one in waiting:
            one.result()
    rig.settle()
    assert statuses(rig) == {"running": 14, "completed": 8}


def test_a_retry_rests_while_it_plans_and_while_it_reopens(rig, monkeypatch):
    root, children = start(rig, CALL, parent_of("call", 19))
    rig.drain(*rig.work(*children, answer=response(400)))
    rests = []
    monkeypatch.setattr(tree, "_CHANGES_BETWEEN_RESTS", 5)
    monkeypatch.setattr(changes, "time", SimpleNamespace(sleep=rests.append, monotonic=lambda: 0))
    repairs.retry(rig.engine, root, force=True)
    # Each of its three passes over the 20 instances rests after every fifth.
    assert (statuses(rig), len(rests)) == ({"running": 20}, 12)
