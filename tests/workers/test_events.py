"""What a worker tells Flower, and what Flower keeps of it."""

import base64
import time

import redis

from stepwell_schema.values import loads
from stepwell_workers.celery.events import TaskEvents
from stepwell_workers.flower import adapted
from stepwell_workers.shared.broker import WATCHED
from tests.support.waiting import wait_until


def test_steps_are_reported_in_groups_and_a_failure_by_its_kind(redis_url):
    with redis.from_url(redis_url) as client, client.pubsub() as listener:
        listener.psubscribe("*celeryev*")
        listener.get_message(timeout=30)
        client.set(WATCHED, 1)

        def next_group():
            message = wait_until(listener.get_message)
            return loads(base64.b64decode(loads(message["data"])["body"]))

        events = TaskEvents(redis_url, worker="w")
        assert [event["type"] for event in next_group()] == ["worker-heartbeat"]
        for step in range(100):
            run = events.begin("i", step, process="p", task="t")
            events.end(run, failure="KeyError" if step == 99 else None)
        events.close()
        groups = [next_group()]
        while groups[-1][-1]["type"] != "worker-offline":
            groups.append(next_group())

    ended = [event for group in groups for event in group if "runtime" in event]
    assert len(groups) < 10
    assert [event["uuid"] for event in ended] == [f"i.{step}" for step in range(100)]
    assert [event["type"] for event in ended] == ["task-succeeded"] * 99 + ["task-failed"]
    assert ended[-1]["exception"] == "KeyError"


def test_flower_forgets_a_name_with_the_last_task_that_had_it(monkeypatch):
    monkeypatch.setattr(adapted, "MAX_TASKS", 3)
    state = adapted._State()
    for number in range(50):
        times = dict.fromkeys(("timestamp", "local_received", "started"), time.time())
        event = {"type": "task-succeeded", "hostname": "w", "clock": number, **times}
        state.event(event | {"uuid": f"i.{number}", "name": f"P{number}: t"})
    state.forget_unused_names()
    assert state.task_types() == sorted(state.tasks_by_type) == ["P47: t", "P48: t", "P49: t"]

    state.forget_worker("w")
    assert not (state.workers or state.counter or state.tasks_by_worker)
    assert all(
        sample.labels["worker"] != "w" for sample in state.metrics.events.collect()[0].samples
    )
