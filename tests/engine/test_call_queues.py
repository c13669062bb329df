"""Steps that are held back for want of room, and woken again."""

import pytest

from stepwell_engine.machine.call_queues import HeldBack
from stepwell_engine.operations import call_queues, lifecycle, steps
from stepwell_engine.operations.metrics import read_metrics
from stepwell_engine.operations.reading import instance_uuid

CALL = """
    name: {name}
    priority: {name}
    tasks:
      - {{id: t, only_once: true, action: {{type: fetch, url: "http://a.test"}}, switch: end}}
"""


@pytest.fixture
def hold(rig):
    for name in ("high", "normal", "low"):
        rig.define(CALL.format(name=name))

    def hold(message, queue="q"):
        [claim] = rig.claim(message)
        assert rig.commit(steps.decide(rig.engine, claim, HeldBack(queue))) == [True]
        assert rig.outbox.take() == []
        return message

    return hold


def wake(rig, count, queue="q"):
    call_queues.wake_first(rig.engine, "default", queue, count)
    return rig.outbox.take()


def test_a_held_step_is_not_due_and_then_runs_as_if_for_the_first_time(rig, hold):
    held = hold(*rig.start("normal"))
    assert (rig.run_due(), rig.stranded()) == (0, [])
    assert wake(rig, 5, "other") == []
    rig.drain(*wake(rig, 5))
    assert rig.events(held) == ["inst_created", "action_succeeded", "inst_completed"]
    assert call_queues.list_queues(rig.engine, ["default"]) == []


def test_the_order_is_by_priority_and_then_age_and_one_that_came_back_is_first(rig, hold):
    low, first, second, high = (
        hold(*rig.start(name)) for name in ("low", "normal", "normal", "high")
    )
    rig.advance_clock(minutes=3)
    late = hold(*rig.start("high"))
    hold(*wake(rig, 1))
    order = [message.instance_id for _ in range(9) for message in wake(rig, 1)]
    assert order == [one.instance_id for one in (high, first, second, low, late)]


def test_queues_are_listed_and_counted_without_what_is_paused_or_cancelled(rig, hold):
    paused, cancelled, *_ = (hold(*rig.start("normal"), queue) for queue in "abccd")
    lifecycle.pause(rig.engine, instance_uuid(paused.instance_id))
    lifecycle.cancel(rig.engine, instance_uuid(cancelled.instance_id))
    listed = call_queues.list_queues(rig.engine, ["default", "other"])
    assert listed == [("default", "c"), ("default", "d")]
    assert read_metrics(rig.engine).held_back == {"default": 3}
    lifecycle.resume(rig.engine, instance_uuid(paused.instance_id))
    assert [message.instance_id for message in wake(rig, 5, "a")] == [paused.instance_id]
