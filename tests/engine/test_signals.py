"""Signals: their keys, the tasks that they can reach, and those that are never read."""

import pytest

from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine.events import Fault
from stepwell_engine.machine.signals import can_reach
from stepwell_engine.operations import external, lifecycle, steps
from stepwell_engine.operations.reading import instance_uuid
from stepwell_schema.values import loads
from tests.engine.test_external import together
from tests.support.engine import as_json
from tests.support.machine import compiled

TOTAL = """
    tasks:
      - id: paid
        action: {type: external, result_schema: {type: integer}, raises: {bounced: null}}
        output: "$: (self.previous ?? 0) + self.result"
        switch: [{case: self.output >= 1000, goto: end}, {goto: $paid}]
"""
BRANCHES = """
    tasks:
      - {id: a, action: {type: external}, switch: next}
      - id: b
        action: {type: external, result_schema: {type: integer}}
        switch: [{case: 1 / self.result == 1, goto: end}, {case: self.result == 2, goto: $c},
                 {raise: {code: odd, message: odd}}]
      - {id: c, action: {type: external}, switch: end}
"""
DELIVERED = {"delivered": True, "buffered": False}
BUFFERED = {"delivered": False, "buffered": True}
REPLAYED = {"replayed": True}


def start(rig, text):
    rig.define(text)
    [message] = rig.start()
    rig.settle()
    return message


def send(rig, message, task, result=None, key=None, **more):
    return as_json(
        external.signal(
            rig.engine, message.instance_id, task, result=result, idempotency_key=key, **more
        )
    )


def total(rig, message):
    rig.settle()
    return rig.get(message)["context"]["outputs"]["paid"]


def test_a_repeat_gets_the_first_reply_even_after_the_end(rig):
    message = start(rig, TOTAL)
    for added in ({}, REPLAYED):
        assert send(rig, message, "paid", 400, "a") == DELIVERED | added
        assert send(rig, message, "paid", 600, "b") == BUFFERED | added
    assert (total(rig, message), rig.get(message)["status"]) == (1000, "completed")

    assert send(rig, message, "paid", 400, "a") == DELIVERED | REPLAYED
    assert send(rig, message, "paid", 600, "b") == BUFFERED | REPLAYED
    with pytest.raises(Conflict, match="is completed"):
        send(rig, message, "paid", 600, "c")


@pytest.mark.parametrize(
    "other",
    [
        {"task": "paid", "result": 2},
        {"task": "paid", "result": "not a number"},
        {"task": "paid", "error": external.Error("bounced", "no funds")},
        {"task": "unknown", "result": 1},
    ],
)
def test_another_signal_with_the_key_is_a_conflict(rig, other):
    message = start(rig, TOTAL)
    send(rig, message, "paid", 1, "a")
    with pytest.raises(Conflict, match="key of its own"):
        send(rig, message, key="a", **other)
    assert total(rig, message) == 1


def test_a_key_is_used_up_only_in_its_instance_and_only_by_an_accepted_signal(rig):
    for message in (start(rig, TOTAL), start(rig, TOTAL)):
        with pytest.raises(Invalid):
            send(rig, message, "paid", "one", "a")
        assert send(rig, message, "paid", 1, "a") == DELIVERED


def test_copies_that_arrive_together_count_once(rig):
    message = start(rig, TOTAL)
    replies = together(*[lambda: send(rig, message, "paid", 100, "a")] * 8)
    assert (replies.count(DELIVERED), replies.count(DELIVERED | REPLAYED)) == (1, 7)
    assert total(rig, message) == 100


@pytest.mark.parametrize(
    ("task", "phase", "reachable"),
    [
        ("first", "ready", {"first", "retried", "loop", "back", "handler"}),
        ("first", "answered", {"retried", "loop", "back", "handler"}),
        ("retried", "answered", {"retried", "loop", "back", "handler"}),
        ("loop", "answered", {"loop", "back", "handler"}),
        ("back", "external", {"loop", "back", "handler"}),
        ("handler", "external", {"handler"}),
        ("handler", "answered", set()),
    ],
)
def test_tasks_are_reached_by_arms_error_rules_retries_and_loops(task, phase, reachable):
    definition = compiled("""
        tasks:
          - {id: first, action: {type: external}, switch: next}
          - {id: retried, action: {type: external}, timeout: 1h, on_error: [{retry: 2}],
             switch: next}
          - {id: loop, action: {type: external}, timeout: 1h, on_error: [{goto: $handler}],
             switch: next}
          - {id: back, action: {type: external}, switch: $loop}
          - {id: handler, action: {type: external}, switch: end}
    """)
    found = {one for one in definition.tasks if can_reach(definition, one, task=task, phase=phase)}
    assert found == reachable


def test_a_signal_for_a_task_that_is_answered_or_left_behind_is_refused(rig):
    message = start(rig, BRANCHES)
    send(rig, message, "a", key="k")
    for _ in ("answered", "left behind"):
        with pytest.raises(Conflict, match='will not wait at task "a"'):
            send(rig, message, "a")
        assert send(rig, message, "a", key="k") == DELIVERED | REPLAYED
        rig.settle()
    assert rig.sql("SELECT task FROM stepwell.signals") == []


def warnings(rig):
    query = "SELECT level, message, meta FROM stepwell.logs WHERE event = 'signals_unread'"
    return [(level, text, loads(meta)) for level, text, meta in rig.sql(query)]


@pytest.mark.parametrize(("result", "status"), [(1, "completed"), (3, "raised"), (0, "failed")])
def test_an_ending_names_the_signals_that_were_not_read(rig, result, status):
    message = start(rig, BRANCHES)
    for task, value in [("b", result), ("c", None), ("b", 2), ("c", None), ("a", None)]:
        send(rig, message, task, value)
    rig.settle()
    assert warnings(rig) == [("warn", '1 for "b", 2 for "c"', {"signals": {"c": 2, "b": 1}})]
    assert rig.events(message)[-2:] == ["signals_unread", f"inst_{status}"]


def test_an_ending_with_every_signal_read_does_not_warn(rig):
    message = start(rig, BRANCHES)
    for task, value in [("c", None), ("b", 2), ("a", None)]:
        send(rig, message, task, value)
    rig.settle()
    assert (rig.get(message)["status"], warnings(rig)) == ("completed", [])


def test_a_cancel_names_the_unread_signals_of_each_instance_that_has_some(rig):
    rig.define(f"    name: leaf{BRANCHES}")
    root = start(rig, "tasks: [{id: t, action: {type: child, name: leaf}, switch: end}]")
    [(child,)] = rig.sql("SELECT id::text FROM stepwell.instances WHERE process = 'leaf'")
    external.signal(rig.engine, child, "c")
    lifecycle.cancel(rig.engine, instance_uuid(root.instance_id))
    assert warnings(rig) == [("warn", '1 for "c"', {"signals": {"c": 1}})]
    assert "signals_unread" not in rig.events(root)


def test_a_fault_in_the_engine_names_them_too(rig):
    rig.define(BRANCHES)
    [message] = rig.start()
    send(rig, message, "c")
    [claim] = rig.claim(message)
    rig.commit(steps.decide(rig.engine, claim, Fault("broken")))
    assert rig.events(message)[-2:] == ["signals_unread", "inst_failed"]
