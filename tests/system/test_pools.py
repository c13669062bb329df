"""Real workers that serve different pools, and that come and go."""

import json
import threading
import time

import pytest
import redis

from stepwell import Client
from stepwell_engine.store.database import connect
from stepwell_engine.store.workers import live_workers
from stepwell_workers.shared import lanes
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until

SHORT_LEASE = {"STEPWELL_LEASE_MS": "2000"}
SET_N = {
    "id": "t",
    "name": "t",
    "function": {"name": "map", "input": {"mappings": [{"path": "data.n", "logic": 1}]}},
}


@pytest.fixture
def client(stack):
    stack.start_api()
    with Client(stack.url) as client:
        yield client


def define_call(client, name, url, *, pool="default"):
    client.put_definition(
        document(f"""
            name: {name}
            pool: {pool}
            tasks:
              - id: call
                only_once: true
                action: {{type: fetch, url: "{url}", body: "$: instance.id"}}
                timeout: 10m
                switch: end
        """)
    )


def complete(client, *instance_ids):
    return all(client.wait(one, timeout_s=60).status == "completed" for one in instance_ids)


def rows(stack, query, *parameters):
    with connect(stack.database_url) as connection:
        return connection.execute(query, parameters).fetchall()


def live(stack):
    with connect(stack.database_url) as connection:
        return live_workers(connection)


def queued(stack, pool):
    return lanes.backlog(stack.broker().client, stack.queue(pool)).depth


def test_a_stopped_or_flooded_pool_delays_no_other_and_loses_nothing(stack, client, remote):
    answer = threading.Event()
    define_call(client, "slow", remote.script("/slow", Reply(hold=answer)), pool="slow")
    define_call(client, "quick", remote.script("/quick"))
    stack.start_worker()
    backlog = [client.start("slow").id for _ in range(20)]
    assert complete(client, client.start("quick").id)
    assert (queued(stack, "slow"), remote.calls("/slow")) == (20, [])

    stack.start_worker(args=["--pool", "slow", "--concurrency", "4"])
    wait_until(lambda: len(remote.calls("/slow")) == 3)
    assert complete(client, *[client.start("quick").id for _ in range(5)])
    assert len(remote.calls("/slow")) == 3

    answer.set()
    assert complete(client, *backlog)
    assert sorted(call.text for call in remote.calls("/slow")) == sorted(backlog)


def test_each_action_waits_for_a_worker_of_its_own_pool(stack, client, remote):
    url = remote.script("/call")
    client.put_ruleset("nothing", [{"id": "r", "name": "r", "tasks": [SET_N]}])
    define_call(client, "kid", url)
    client.put_definition(
        document(f"""
            pool: a
            tasks:
              - {{id: first, action: {{type: fetch, url: "{url}"}}, switch: next}}
              - {{id: judge, pool: b, action: {{type: rules, name: nothing, input: {{}}}},
                 switch: next}}
              - {{id: second, pool: c, action: {{type: fetch, url: "{url}"}}, switch: next}}
              - {{id: spawn, action: {{type: child, name: kid}}, switch: end}}
        """)
    )
    parent = client.start("p").id
    waiting = "SELECT task, pool FROM stepwell.instances WHERE due_at IS NOT NULL"
    for task, pool, calls in [
        ("first", "a", 0),
        ("judge", "b", 1),
        ("second", "c", 1),
        ("call", "default", 2),
    ]:
        wait_until(lambda pool=pool: queued(stack, pool) == 1)
        assert (rows(stack, waiting), len(remote.calls("/call"))) == ([(task, pool)], calls)
        stack.start_worker(args=["--pool", pool])
    assert complete(client, parent)
    assert len(remote.calls("/call")) == 3


def test_a_worker_of_two_pools_takes_from_them_in_turn(stack, client, remote):
    define_call(client, "a", remote.script("/call"), pool="a")
    define_call(client, "b", remote.url("/call"), pool="b")
    many = [client.start("a").id for _ in range(40)]
    few = [client.start("b").id for _ in range(4)]
    wait_until(lambda: queued(stack, "b") == 4)
    stack.start_worker(args=["--pool", "a", "--pool", "b", "--concurrency", "2"])
    assert complete(client, *many, *few)
    assert set(few) <= {call.text for call in remote.calls("/call")[:20]}


def test_a_worker_of_all_pools_serves_those_named_before_and_after_its_start(stack, client, remote):
    define_call(client, "old", remote.script("/call"), pool="old")
    worker = stack.start_worker(args=["--all-pools"])
    define_call(client, "new", remote.url("/call"), pool="new")
    assert complete(client, client.start("old").id, client.start("new").id)
    wait_until(lambda: [one.pools for one in live(stack)] == [["default", "old", "new"]])
    worker.terminate()
    assert worker.wait(timeout=30) == 0


def test_a_rolling_restart_interrupts_and_repeats_no_call(stack, client, remote):
    """Each old worker is stopped with calls in hand, which then outlast their leases."""
    leaving = [stack.start_worker(SHORT_LEASE, wait=False), stack.start_worker(SHORT_LEASE)]
    leaving[0].wait_until_ready()
    define_call(client, "pay", remote.url("/pay"))
    started = []

    def stream_until(condition):
        def start_another():
            started.append(client.start("pay").id)
            return condition()

        wait_until(start_another, timeout=60)

    for worker in leaving:
        answer = threading.Event()
        remote.script("/pay", Reply(hold=answer))
        begun = "SELECT FROM stepwell.logs WHERE event = 'work_started' AND meta LIKE %s"
        begun += " AND instance_id IN (SELECT id FROM stepwell.instances WHERE claim IS NOT NULL)"
        name = f"%stepwell-{worker.pid}@%"
        wait_until(
            lambda: not rows(stack, "SELECT FROM stepwell.instances WHERE claim IS NOT NULL")
        )
        stream_until(lambda begun=begun, name=name: rows(stack, begun, name))
        worker.terminate()
        stack.start_worker(SHORT_LEASE, wait=False)
        lapsed_by = time.monotonic() + 5
        stream_until(lambda lapsed_by=lapsed_by: time.monotonic() > lapsed_by)
        wait_until(lambda: [one.stopping for one in live(stack)].count(True) == 1)
        assert worker.poll() is None
        answer.set()
        assert worker.wait(timeout=30) == 0

    assert complete(client, *started)
    assert sorted(call.text for call in remote.calls("/pay")) == sorted(started)
    wait_until(lambda: len(live(stack)) == 2)
    assert rows(stack, "SELECT count(*) FROM stepwell.workers") == [(2,)]


@pytest.mark.parametrize("slots", [1, 10], ids=["full", "with free slots"])
def test_a_stopping_worker_hands_over_what_it_has_not_begun(stack, client, remote, slots):
    # Only the stock transport reads a message for which there is no slot.
    settings = {"STEPWELL_STOCK_TRANSPORT": str(slots == 1).lower()}
    leaving = stack.start_worker(settings, args=["--concurrency", str(slots)])
    client.put_definition(
        document("{name: nap, tasks: [{id: nap, action: {type: delay, for: 55s}, switch: end}]}")
    )
    unbegun = {client.start("nap").id}
    wait_until(lambda: rows(stack, "SELECT FROM stepwell.instances WHERE phase = 'delay'"))
    answer = threading.Event()
    define_call(client, "pay", remote.script("/pay", Reply(hold=answer)))
    under_way = client.start("pay").id
    wait_until(lambda: remote.calls("/pay"))
    with redis.Redis.from_url(stack.redis_url) as broker:

        def pushes():
            return broker.info("commandstats")["cmdstat_lpush"]["calls"]

        def queued_instances():
            messages = map(json.loads, broker.lrange(stack.queue(), 0, -1))
            return {message["headers"]["id"][:36] for message in messages}

        if slots == 1:
            before = pushes()
            unbegun.add(client.start("pay").id)
            wait_until(lambda: pushes() > before)
        wait_until(lambda: not queued_instances())
        leaving.terminate()
        wait_until(lambda: queued_instances() == unbegun)
    assert leaving.poll() is None
    assert "overdue" not in leaving.output(), "they were found lost, and not handed over"
    answer.set()
    assert leaving.wait(timeout=30) == 0
    assert complete(client, under_way)
    assert len(remote.calls("/pay")) == 1
