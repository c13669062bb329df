import uuid
from contextlib import closing

import pytest
import redis

from stepwell_api.waiters import Waiters
from stepwell_engine.errors import Unavailable
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.publisher import Publisher
from tests.support.api import Api, long_poll
from tests.support.registry import plain
from tests.support.waiting import wait_until


@pytest.fixture
def no_redis_url(tmp_path):
    return f"unix://{tmp_path}/absent.sock"


def test_a_start_that_waits_is_answered_with_the_settled_instance(running_stack, name):
    api = Api(running_stack)
    tasks = [{"id": "steep", "action": {"type": "delay", "for": "100ms"}, "switch": "end"}]
    api.ok("PUT", "/definitions", {"name": name, "tasks": tasks, "output": "tea"})

    instance = api.ok("POST", "/instances", {"process": name, "wait_ms": 30_000})
    assert (instance["status"], instance["context"]["output"]) == ("completed", "tea")


def test_a_wait_that_runs_out_is_answered_with_the_unsettled_instance(api, name):
    api.ok("PUT", "/definitions", plain(name))
    instance = api.ok("POST", "/instances", {"process": name, "wait_ms": 20})

    assert (instance["status"], instance["context"]["outputs"]) == ("running", {})
    assert api.get(f"/instances/{instance['id']}", wait_ms=20) == instance


def test_more_waiters_than_connections_all_notice_an_unannounced_end(api):
    instance_id = api.insert_instance(status="running")
    polls = [long_poll(api, instance_id) for _ in range(40)]
    assert api.get(f"/instances/{instance_id}")["status"] == "running"

    api.execute("UPDATE stepwell.instances SET status = 'completed' WHERE id = %s", [instance_id])
    assert [answer()["status"] for answer in polls] == ["completed"] * 40


def test_an_announcement_rouses_a_waiter_even_after_a_lost_subscription(redis_url):
    topic = f"test:{uuid.uuid4()}"
    broker = Broker(f"{redis_url}&client_name={topic}", "test")
    with (
        redis.Redis.from_url(redis_url) as client,
        closing(Publisher(broker)) as publisher,
        closing(Waiters(broker, poll=lambda _: [])) as waiters,
    ):

        def subscriptions():
            return [c["id"] for c in client.client_list("pubsub") if c["name"] == topic]

        (lost,) = wait_until(subscriptions)
        client.publish(broker.announcements, "not a list of topics")
        wait_until(lambda: set(subscriptions()) - {lost})

        with waiters.watch(topic, wait_ms=30_000) as watch:
            publisher.announce(["another", topic])
            watch.wait()
            assert not watch.is_over


def test_polling_outlasts_both_servers_being_down(no_redis_url):
    polled = []

    def poll(topics):
        polled.append(topics)
        if len(polled) == 1:
            raise Unavailable("down")
        return topics

    with (
        closing(Waiters(Broker(no_redis_url, "test"), poll=poll)) as waiters,
        waiters.watch("kettle", wait_ms=30_000) as watch,
    ):
        watch.wait()
        assert not watch.is_over
    assert polled[:2] == [["kettle"], ["kettle"]]


def test_a_full_or_closed_server_does_not_wait(no_redis_url):
    waiters = Waiters(Broker(no_redis_url, "test"), poll=lambda _: [], capacity=1)
    with waiters.watch("a", wait_ms=30_000) as first, waiters.watch("a", wait_ms=30_000) as second:
        assert (first.is_over, second.is_over) == (False, True)
    with waiters.watch("a", wait_ms=30_000) as third:
        assert not third.is_over
        waiters.close()
        assert third.is_over
    with waiters.watch("a", wait_ms=30_000) as fourth:
        assert fourth.is_over
