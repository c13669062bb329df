"""The limits on what one process can pile up: logged bodies, logs, loops and trees."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from uuid import UUID

import pytest

from stepwell_engine.machine import log, loops, step
from stepwell_engine.machine.actions import children
from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_engine.operations import exports, growth, lifecycle, repairs
from stepwell_engine.operations.why import explain
from stepwell_engine.store import logs, tree_room
from stepwell_schema.values import dumps, loads
from tests.support.machine import Driver, response

ECHO = """
    input_schema: {type: string}
    tasks:
      - id: call
        action:
          {type: fetch, url: "http://a.invalid", body: "$: input", result_schema: {type: string}}
        output: "$: self.result"
        switch: end
    output: "$: outputs.call"
"""
FOREVER = "tasks: [{id: spin, switch: $spin}]"


@pytest.mark.parametrize(
    ("setting", "size", "kept"),
    [(8192, 8192, 8192), (8192, 8193, 1024), (100, 101, 100), (0, 1, 0), (65536, 65536, 65536)],
)
def test_a_body_is_logged_whole_or_says_what_it_lost(setting, size, kept):
    entry = log.entry("action_started", data="x" * size, body_bytes=setting)
    assert len(entry.data or "") == kept
    assert loads(entry.meta or "{}") == ({} if kept == size else {"bytes": size, "truncated": True})


def test_sizes_are_bytes_and_a_cut_splits_no_character_or_secret():
    entry = log.entry("action_started", data="€" * 3000)
    assert (entry.data, loads(entry.meta)["bytes"]) == ("€" * 341, 9000)
    data = "x" * 1020 + "hunter2hunter2" + "x" * 9000
    entry = log.entry("action_started", data=data, scrubber=Scrubber(["hunter2hunter2"]))
    assert entry.data == "x" * 1020 + "***"


def test_an_answer_is_kept_whatever_the_setting():
    assert log.entry("extern_resolved", data="x" * 20_000, body_bytes=0).data == "x" * 20_000


def test_a_huge_refusal_has_its_true_size():
    entry = Driver(ECHO, "").step(response(500, body=b"x" * 900_000)).log[0]
    assert loads(entry.meta) == {"status": 500, "bytes": 900_000, "truncated": True}


def test_the_setting_reaches_every_entry_with_a_body(rig):
    rig.engine = replace(rig.engine, log_body_bytes=10)
    rig.define(ECHO)
    rig.define("""
        name: top
        input_schema: {type: string}
        tasks: [{id: t, action: {type: child, name: p, input: "$: input"}, switch: end}]
    """)
    (child,) = rig.work(*rig.start("top", "x" * 48))
    rig.work(child, answer=response(json="y" * 48))
    logged = rig.sql("SELECT event, length(data), meta FROM stepwell.logs WHERE data <> ''")
    assert sorted((event, size, loads(meta)["bytes"]) for event, size, meta in logged) == [
        (event, 10, 50)
        for event in ("action_succeeded", "inst_completed", "inst_created", "inst_created")
    ]
    assert rig.get(child)["context"]["output"] == "y" * 48


# Loops


def test_a_loop_that_never_waits_rests_longer_and_longer(monkeypatch):
    monkeypatch.setattr(loops, "FREE_TASKS", 100)
    monkeypatch.setattr(step, "MAX_TASKS_PER_STEP", 50)
    driver = Driver(FOREVER)
    rests = [driver.step().wait_ms for _ in range(24)]
    assert (rests[:6], rests[-3:]) == ([0, 0, 50, 100, 100, 150], [500] * 3)
    assert driver.events.count("loop_slowed") == 1


@pytest.mark.parametrize(
    ("action", "is_slowed"),
    [
        ("{type: delay, for: 1ms}", False),
        ("{type: fetch, url: 'http://a.invalid'}", False),
        ("{type: delay, until: 1}", True),
    ],
)
def test_a_real_wait_or_a_call_keeps_a_loop_at_full_speed(monkeypatch, action, is_slowed):
    monkeypatch.setattr(loops, "FREE_TASKS", 10)
    monkeypatch.setattr(step, "MAX_TASKS_PER_STEP", 2)
    tasks = [f"{{id: t{n}, switch: next}}" for n in range(5)]
    driver = Driver(f"tasks: [{', '.join(tasks)}, {{id: z, action: {action}, switch: $t0}}]")
    for _ in range(40):
        driver.step(response() if driver.instance.calls else None)
    assert ("loop_slowed" in driver.events) == is_slowed


def test_why_names_a_slowed_loop_and_a_cancel_ends_it(rig):
    rig.define(FOREVER)
    (message,) = rig.start()
    rig.sql("UPDATE stepwell.instances SET spins = 1000000")
    (rest,) = rig.work(message)
    assert rest.due_at > rest.sent_at
    rig.advance_clock(seconds=-10)
    (wait,) = explain(rig.engine, UUID(message.instance_id)).waits
    assert (wait.reason, bool(wait.until), rig.stranded()) == ("slowed", True, [])
    lifecycle.cancel(rig.engine, UUID(message.instance_id))
    assert rig.get(message)["status"] == "cancelled"


# Logs


@pytest.fixture
def short_logs(monkeypatch):
    monkeypatch.setattr(log, "FIRST_KEPT", 5)
    monkeypatch.setattr(log, "NEWEST_KEPT", 20)
    monkeypatch.setattr(growth, "TRIM_EVERY", 10)
    monkeypatch.setattr(step, "MAX_TASKS_PER_STEP", 10)


def test_a_long_log_keeps_its_ends_and_its_commands_and_counts_the_rest(rig, short_logs):
    written = []
    rig.engine = replace(rig.engine, observers=[lambda one: written.extend(one.log)])
    rig.define(FOREVER)
    (first,) = rig.start()
    rig.run_due()
    assert "dropped_log_entries" not in rig.get(first)
    for turn in range(30):
        rig.run_due()
        if turn in (3, 11):
            lifecycle.pause(rig.engine, UUID(first.instance_id))
            lifecycle.resume(rig.engine, UUID(first.instance_id))

    events = rig.events(first)
    assert events[:10] == [
        "inst_created",
        *["task_completed"] * 4,
        *["inst_pause_requested", "inst_resumed"] * 2,
        "entries_dropped",
    ]
    assert set(events[10:]) == {"task_completed"}
    assert 20 <= len(events[10:]) <= 30
    dropped = 1 + len(written) - (len(events) - 1)
    assert rig.get(first)["dropped_log_entries"] == dropped
    [(meta,)] = rig.sql("SELECT meta FROM stepwell.logs WHERE event = 'entries_dropped'")
    assert loads(meta) == {"dropped": dropped}


def test_an_export_names_what_trimming_has_dropped(rig, short_logs):
    call = {"action": {"type": "fetch", "url": "http://a.invalid"}, "switch": "next"}
    tasks = [call | {"id": f"t{n}"} for n in range(25)]
    rig.define(dumps({"name": "p", "tasks": [*tasks, {"id": "z", "switch": "end"}]}))
    (first,) = rig.start()
    rig.drain(first)
    gaps = exports.export_run(rig.engine, UUID(first.instance_id)).not_recorded
    assert sum("the middle of its log" in gap for gap in gaps) == 1


def test_racing_trims_leave_one_gap_and_a_true_count(rig, short_logs, monkeypatch):
    monkeypatch.setattr(logs, "_MOST_PER_TRIM", 40)
    rig.define(FOREVER)
    (message,) = rig.start()
    with rig.engine.database.connection() as connection:
        events = ["task_completed", "extern_resolved"] * 300
        logs.append(connection, [(message.instance_id, log.entry(event)) for event in events])
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(lambda _: growth.trim_logs(rig.engine, [message.instance_id]), range(20)))
    growth.trim_logs(rig.engine, [message.instance_id] * 10)
    events = rig.events(message)
    kept = [events.count(one) for one in ("extern_resolved", "task_completed", "entries_dropped")]
    assert (kept, rig.get(message)["dropped_log_entries"]) == ([300, 12, 1], 288)


# Trees


def fanning(name, child, count, more=""):
    action = f"{{type: child_list, name: {child}, over: {list(range(count))}{more}}}"
    return f"{{name: {name}, tasks: [{{id: all, action: {action}, switch: end}}]}}"


WAITING = "{name: leaf, tasks: [{id: ask, action: {type: external}, switch: end}]}"
QUICK = "{name: leaf, tasks: [{id: done, switch: end}]}"
_UNSETTLED = "SELECT count(*) FROM stepwell.instances WHERE status IN ('running', 'failing')"


@pytest.fixture
def small_trees(monkeypatch):
    monkeypatch.setattr(children, "MAX_UNSETTLED", 41)
    monkeypatch.setattr(tree_room, "RECOUNT_S", 0)


@pytest.mark.parametrize(("width", "refused"), [(9, 0), (10, 1)])
def test_racing_spawns_fill_a_tree_exactly_to_its_limit(rig, small_trees, width, refused):
    for text in (WAITING, fanning("mid", "leaf", width), fanning("p", "mid", 4)):
        rig.define(text)
    (root,) = rig.start()
    decided = [rig.decide(claim) for claim in rig.claim(*rig.work(root))]
    with ThreadPoolExecutor(4) as workers:
        saved = list(workers.map(lambda one: rig.commit(one)[0], decided))
    assert saved.count(False) == refused
    assert rig.sql(_UNSETTLED) == [(5 + (4 - refused) * width,)]


def test_a_process_that_spawns_without_end_fails_with_the_reason(rig, small_trees):
    rig.define(fanning("p", "p", 2))
    (root,) = rig.start()
    for _ in range(30):
        rig.run_due()
        assert rig.sql(_UNSETTLED)[0][0] <= 41
    ended = rig.get(root)
    assert (ended["status"], ended["error_code"]) == ("failed", "engine.spawn")
    assert "at most 41 unsettled instances, and 2 more do not fit" in ended["error"]
    assert rig.stranded() == []


def test_instances_that_have_settled_make_room(rig, small_trees):
    for text in (QUICK, fanning("mid", "leaf", 20), fanning("p", "mid", 6, ", concurrency: 1")):
        rig.define(text)
    (root,) = rig.start()
    rig.settle()
    assert rig.get(root)["status"] == "completed"


def test_a_refused_step_keeps_its_call_and_a_retry_finds_room(rig, monkeypatch):
    monkeypatch.setattr(children, "MAX_UNSETTLED", 3)
    rig.define(QUICK)
    rig.define("""
        tasks:
          - {id: pay, action: {type: fetch, url: "http://a.invalid"}, output: paid, switch: next}
          - {id: all, action: {type: child_list, name: leaf, over: [1, 2, 3]}, switch: end}
    """)
    (root,) = rig.start()
    rig.settle()
    failed = rig.get(root)
    assert (failed["task"], failed["context"]["outputs"]) == ("all", {"pay": "paid"})

    monkeypatch.setattr(children, "MAX_UNSETTLED", 4)
    rig.advance_clock(seconds=tree_room.RECOUNT_S + 1)
    repairs.retry(rig.engine, UUID(root.instance_id))
    rig.settle()
    assert rig.get(root)["status"] == "completed"
    assert rig.events(root).count("action_succeeded") == 1
