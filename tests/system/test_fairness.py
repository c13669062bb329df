"""One process's load leaves room for another's, with nothing configured."""

import threading

import pytest
import requests

from stepwell import Client
from stepwell_engine.engine import connect
from stepwell_engine.store import tree_locks
from stepwell_workers.shared import lanes
from tests.support.remote import Reply
from tests.support.waiting import wait_until


@pytest.fixture
def client(stack):
    stack.start_api()
    with Client(stack.url) as client:
        yield client


def define(client, name, url, **more):
    call = {"id": "call", "action": {"type": "fetch", "url": url}, "only_once": True}
    spawn = {"type": "child_list", "name": name, "over": "$: range(input)"}
    tasks = [{"id": "all", "action": spawn, "switch": "end"}]
    client.apply_definitions(
        [
            {"name": name, "tasks": [call | {"switch": "end"}], **more},
            {"name": f"{name}-batch", "input_schema": {"type": "integer"}, "tasks": tasks},
        ]
    )


def held_back_metrics(stack):
    lines = requests.get(f"{stack.url}/metrics", timeout=30).text.splitlines()
    return [line for line in lines if line.startswith("stepwell_steps_held_back")]


def completes(client, instance):
    return client.wait(instance.id, timeout_s=60).status == "completed"


def test_a_backlog_is_taken_by_priority_and_then_by_process_in_turn(stack, client, remote):
    url = remote.script("/call")
    started = {}
    work = [("l", "low", 3), ("b", "normal", 6), ("c", "normal", 2), ("h", "high", 3)]
    for name, priority, count in work:
        define(client, name, url, priority=priority)
        started |= {client.start(name).id: name for _ in range(count)}
    wait_until(lambda: lanes.backlog(stack.broker().client, stack.queue()).depth == 14)
    stack.start_worker(args=["--concurrency", "1"])
    wait_until(lambda: len(remote.calls("/call")) == 14)
    order = [started[call.headers["x-stepwell-instance-id"]] for call in remote.calls("/call")]
    assert "".join(order) == "hhhbcbcbbbblll"


def test_a_host_that_hangs_leaves_slots_and_what_is_held_back_spends_nothing(stack, client, remote):
    answer = threading.Event()
    define(client, "hang", remote.script("/hang", Reply(hold=answer)))
    define(client, "pay", remote.script("/pay"))
    stack.start_worker(args=["--concurrency", "22"])
    batch = client.start("hang-batch", input=60)

    def waits():
        return {wait.reason: wait.count for wait in client.why(batch.id).waits}

    wait_until(lambda: waits() == {"in_flight": 19, "held_back": 41})
    assert len(remote.calls("/hang")) == 19
    assert 'stepwell_steps_held_back{pool="default"} 41.0' in held_back_metrics(stack)
    # Even another process that calls the same host has room.
    assert completes(client, client.start("pay"))
    answer.set()
    assert completes(client, batch)
    callers = [call.headers["x-stepwell-instance-id"] for call in remote.calls("/hang")]
    assert len(callers) == len(set(callers)) == 60


def test_a_step_that_waits_for_its_busy_tree_lends_its_slot(stack, client, remote):
    answer = threading.Event()
    define(client, "item", remote.script("/item", Reply(hold=answer)))
    client.put_definition({"name": "other", "tasks": [{"id": "t", "switch": "end"}]})
    stack.start_worker(args=["--concurrency", "1"])
    batch = client.start("item-batch", input=1)
    wait_until(lambda: remote.calls("/item"))
    with connect(stack.database_url) as command, command.transaction():
        command.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        assert tree_locks.try_mark_busy(command, batch.id)
        answer.set()
        assert completes(client, client.start("other"))
    assert completes(client, batch)
    assert len(remote.calls("/item")) == 1


def test_timers_that_fall_due_in_a_full_worker_wait_in_redis(stack, client, remote):
    answer = threading.Event()
    call = {"type": "fetch", "url": remote.script("/call", Reply(hold=answer))}
    tasks = [
        {"id": "nap", "action": {"type": "delay", "for": "500ms"}, "switch": "next"},
        {"id": "call", "action": call, "switch": "end"},
    ]
    client.put_definition({"name": "nap", "tasks": tasks})
    stack.start_worker(args=["--concurrency", "1"])
    naps = [client.start("nap") for _ in range(6)]
    wait_until(lambda: remote.calls("/call"))
    broker = stack.broker()
    wait_until(lambda: lanes.backlog(broker.client, stack.queue()).depth >= 5)
    answer.set()
    assert all(completes(client, nap) for nap in naps)
    assert len(remote.calls("/call")) == 6
