"""Locks by key, on real Postgres."""

from types import SimpleNamespace
from uuid import UUID

import pytest

from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.machine.lock_queue import MAX_PASSES
from stepwell_engine.operations import (
    changes,
    lifecycle,
    locks,
    occurrences,
    repairs,
    schedules,
    why,
)
from stepwell_engine.principal import Principal
from stepwell_schema.values import dumps
from tests.support.locks import HOLD, Locked, spawning

BOOK = HOLD | {"id": "book", "undo": {"action": {"type": "external"}}, "switch": "next"}


@pytest.fixture
def locked(rig):
    locked = Locked(rig)
    locked.define()
    return locked


def test_instances_of_any_process_take_turns_at_one_key_and_leave_nothing_behind(locked):
    locked.define("other")
    ids = [locked.start(), locked.start("other"), locked.start(), locked.start(key="free")]
    assert locked.states(*ids) == ["external", "lock", "lock", "external"]
    locked.end(ids[0])
    assert locked.states(*ids[:3]) == ["completed", "external", "lock"]
    locked.fail(ids[1])
    assert locked.states(*ids[1:3]) == ["failed", "external"]
    locked.end(ids[2])
    locked.end(ids[3])
    assert locked.leftovers() == []


def test_a_waiter_has_no_message_until_the_commit_that_settles_the_holder(locked, rig):
    first, second = locked.start(run=False), locked.start(run=False)
    assert [message.instance_id for message in rig.outbox.take()] == [first]
    locked.command(lifecycle.cancel, first)
    assert [message.instance_id for message in rig.outbox.take()] == [second]
    events = rig.events(SimpleNamespace(instance_id=second))
    assert events == ["inst_created", "lock_waiting", "lock_acquired"]


def test_a_higher_limit_applies_once_the_holders_of_the_lower_one_have_gone(locked):
    old = locked.start()
    locked.define(limit=2)
    new = [locked.start() for _ in range(3)]
    assert locked.states(*new) == ["lock"] * 3
    locked.end(old)
    assert locked.states(*new) == ["external", "external", "lock"]


def test_urgent_ones_go_first_but_not_for_ever(locked):
    holder, low = locked.start(), locked.start(priority="low")
    urgent = [locked.start(priority="high", run=False) for _ in range(MAX_PASSES + 1)]
    for following in [*urgent[:-1], low, urgent[-1]]:
        locked.command(lifecycle.cancel, holder)
        assert locked.get(following).wait_state is None
        holder = following


def test_a_paused_holder_keeps_the_lock_and_a_paused_waiter_its_place(locked):
    first, second, third, fourth = (locked.start() for _ in range(4))
    locked.command(lifecycle.pause, first)
    locked.command(lifecycle.pause, second)
    assert locked.states(second, third) == ["lock", "lock"]
    locked.command(lifecycle.cancel, first)
    locked.command(lifecycle.resume, second)
    assert locked.states(second, third) == ["lock", "external"]
    locked.end(third)
    assert locked.states(second, fourth) == ["external", "lock"]


def test_a_waiter_is_cancelled_at_once_and_times_out_from_its_start(locked, rig):
    locked.define("hasty", timeout="1m")
    holder, cancelled, hasty = locked.start(), locked.start(), locked.start("hasty")
    assert locked.command(lifecycle.cancel, cancelled).outcome == "applied"
    rig.advance_clock(seconds=61)
    lifecycle.stop_timed_out(rig.engine)
    assert locked.states(holder, cancelled, hasty) == ["external", "cancelled", "failed"]
    assert locked.get(hasty).error_code == "instance.timeout"


@pytest.mark.parametrize("holder", ["a", "b"])
def test_a_cancel_that_leaves_the_queue_in_parts_hands_over_to_none_that_it_stopped(
    locked, monkeypatch, holder
):
    monkeypatch.setattr(changes, "_LOCK_ENTRIES_AT_ONCE", 1)
    children = {name: {"name": "p", "input": {"key": "k"}} for name in "ab"}
    children[holder]["priority"] = "high"
    spawn = {"id": "spawn", "action": {"type": "child_map", "children": children}, "switch": "end"}
    locked.define("batch", spawn, lock=None)
    first, batch, stranger = locked.start(), locked.start("batch"), locked.start()
    locked.end(first)
    locked.command(lifecycle.cancel, batch)
    assert locked.states(*locked.children(batch), stranger) == ["cancelled"] * 2 + ["external"]
    locked.end(stranger)
    assert locked.leftovers() == []


def test_the_lock_is_held_until_the_last_undo(locked):
    locked.define("saga", BOOK, HOLD)
    saga, waiter = locked.start("saga"), locked.start()
    locked.end(saga, "book")
    locked.command(lifecycle.cancel, saga)
    assert locked.states(saga, waiter) == ["external", "lock"]
    locked.end(saga, "book.undo")
    assert locked.states(saga, waiter) == ["cancelled", "external"]


@pytest.mark.parametrize(
    ("repair", "afterwards"),
    [
        (repairs.retry, ("running", "hold")),
        (repairs.abandon, ("undoing", "book.undo")),
        (
            lambda engine, id: repairs.supply(engine, id, "hold", result=1, reason="it was paid"),
            ("completed", "hold"),
        ),
    ],
)
def test_a_repair_queues_again_behind_those_that_wait(locked, repair, afterwards):
    locked.define("saga", BOOK, HOLD, on_failure="hold")
    saga, second, third = locked.start("saga"), locked.start(), locked.start()
    locked.end(saga, "book")
    locked.fail(saga)
    locked.command(repair, saga)
    locked.end(second)
    assert locked.states(saga, third) == ["lock", "external"]
    locked.end(third)
    assert (locked.get(saga).status, locked.get(saga).task) == afterwards


def test_descendants_share_their_ancestors_place_and_others_queue(locked):
    locked.define("middle", spawning("p", "k", "k", "j", "j"), lock=None)
    locked.define("top", spawning("middle", "any"))
    top, stranger = locked.start("top"), locked.start()
    leaves = locked.children(*locked.children(top))
    assert locked.states(*leaves) == ["external", "external", "external", "lock"]
    for leaf in leaves:
        assert locked.states(stranger) == ["lock"]
        locked.end(leaf)
    assert locked.states(top, stranger) == ["completed", "external"]


def test_a_descendant_that_outlives_the_holder_keeps_the_place_taken(locked):
    remind = {"action": {"type": "child", "name": "saga", "input": {"key": "k"}}}
    locked.define("saga", BOOK, HOLD)
    locked.define("top", HOLD | {"notify": remind})
    top, stranger = locked.start("top"), locked.start()
    [child] = locked.children(*locked.children(top))
    locked.end(child, "book")
    locked.end(top)
    assert locked.states(top, child, stranger) == ["completed", "external", "lock"]
    locked.end(child, "book.undo")
    assert locked.states(stranger) == ["external"]


def test_a_child_behind_a_window_queues_only_once_it_is_let_out(locked):
    locked.define("top", spawning("p", "a", "k", concurrency=1), lock=None)
    first, second = locked.children(locked.start("top"))
    stranger = locked.start()
    assert locked.states(first, second, stranger) == ["external", "window", "external"]
    locked.end(first)
    assert locked.states(second) == ["lock"]


def test_the_children_of_a_retried_parent_wait_until_it_has_its_lock(locked):
    locked.define("free", lock=None)
    locked.define("top", spawning("free", "any"))
    top, stranger = locked.start("top"), locked.start()
    [child] = locked.children(top)
    locked.fail(child)
    locked.command(repairs.retry, top)
    assert locked.states(top, child, stranger) == ["lock", "window", "external"]
    assert "waits for a lock" in why.explain(locked.engine, UUID(child)).waits[0].detail
    locked.end(stranger)
    assert locked.states(top, child) == ["waiting", "external"]


def test_a_completed_child_queues_again_to_be_undone(locked):
    locked.define("saga", BOOK | {"switch": "end"})
    locked.define("top", spawning("saga", "k") | {"switch": "next"}, HOLD, lock=None)
    top, stranger = locked.start("top"), locked.start()
    [child] = locked.children(top)
    locked.end(child, "book")
    locked.command(lifecycle.cancel, top)
    assert locked.states(child, stranger) == ["lock", "external"]
    locked.end(stranger)
    locked.end(child, "book.undo")
    assert locked.states(top) == ["cancelled"]


def test_a_schedules_start_queues_too_with_its_priority(locked):
    holder = locked.start()
    schedule = schedules.Schedule(
        name="s", process="p", every="1h", input={"key": "k"}, priority="low"
    )
    schedules.put_schedule(locked.engine, schedule)
    started = occurrences.run_now(locked.engine, "s")
    assert locked.states(holder, started.id) == ["external", "lock"]
    assert locked.get(started.id).priority == "low"


def test_why_names_a_holder_but_not_to_a_token_that_cannot_see_it(locked):
    locked.define("other")
    holder, waiter = locked.start("other"), locked.start()
    [wait] = why.explain(locked.engine, UUID(waiter)).waits
    assert (wait.reason, wait.lock_key, wait.holder) == ("lock", "k", holder)
    assert f'instance {holder} of "other", which is running' in wait.detail

    shown = dumps(why.explain(locked.engine, UUID(waiter), Principal("a", processes={"p"})))
    assert holder not in shown
    assert "other" not in shown


def test_a_secret_key_excludes_as_any_other_and_is_never_shown(locked, rig):
    secret = {"required": ["key"], "properties": {"key": {"type": "string", "secret": True}}}
    locked.define(input_schema=secret)
    ids = [locked.start(key="DE89370400440532013000") for _ in range(2)]
    assert locked.states(*ids) == ["external", "lock"]
    shown = [why.explain(rig.engine, UUID(ids[1])), locks.list_locks(rig.engine)]
    stored = rig.sql("SELECT i::text FROM stepwell.instances i")
    assert "DE8937" not in dumps([shown, stored])


@pytest.mark.parametrize(("key", "fault"), [("", "must not be empty"), ("x" * 256, "255")])
def test_a_start_whose_input_gives_no_key_is_refused(locked, key, fault):
    with pytest.raises(Invalid, match=f"the lock's key .*{fault}"):
        locked.start(key=key)


def test_locks_are_listed_with_the_longest_queue_first(locked):
    lonely, holder = locked.start(key="a"), locked.start()
    locked.start()
    listed = locks.list_locks(locked.engine)
    rows = [(one.key, one.limit, one.holders, one.waiters, one.holder_ids) for one in listed]
    assert rows == [("k", 1, 1, 1, [holder]), ("a", 1, 1, 0, [lonely])]
    assert locks.list_locks(locked.engine, key="a") == listed[1:]
    assert locks.list_locks(locked.engine, key=listed[0].id) == listed[:1]


def test_a_reset_frees_only_the_place_of_an_instance_that_is_gone(locked, rig):
    holder, second, third = (locked.start() for _ in range(3))
    assert locks.reset_lock(rig.engine, "k") == locks.LockReset(0, 0, 1)
    rig.sql("DELETE FROM stepwell.instances WHERE id = %s", holder)
    assert holder in rig.stranded()
    assert locks.reset_lock(rig.engine, "k") == locks.LockReset(1, 1, 1)
    assert locked.states(second, third) == ["external", "lock"]
    with pytest.raises(NotFound):
        locks.reset_lock(rig.engine, "unused")
