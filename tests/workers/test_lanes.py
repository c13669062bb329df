"""The order in which a queue's messages are taken."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
import redis

from stepwell.local.processes import Supervisor
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import loads
from stepwell_workers.shared import lanes
from stepwell_workers.shared.messages import step_message
from tests.support.redis_servers import ready_redis

THEN = datetime(2027, 1, 1, tzinfo=UTC)


class Queue:
    """Messages are numbered as they are sent, a second apart, and read as (process, number)."""

    def __init__(self, client):
        self.client, self.sent, self.taken = client, 0, 0

    def send(self, process, count, *, eta=None, **more):
        messages = []
        for number in range(self.sent, self.sent + count):
            at = THEN + timedelta(seconds=number)
            wake_up = WakeUp(process, number, "default", at, at, process, "t", **more)
            messages.append(step_message(wake_up, "q", eta))
        self.client.lpush("q", *messages)
        self.sent += count

    def take(self, count):
        found = dict(lanes.take(self.client, {"q": self.taken}, count)).get("q", [])
        self.taken += len(found)
        return [tuple(loads(loads(message)["body"])[0][:2]) for message in found]

    def shares(self, count):
        return Counter(process for process, _ in self.take(count))

    def backlog(self):
        return lanes.backlog(self.client, "q")


@pytest.fixture
def queue(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield Queue(client)


def test_processes_take_turns_and_each_keeps_its_order(queue):
    queue.send("batch", 1000)
    queue.send('o"dd: name', 2)
    queue.send("pay", 1)
    assert queue.take(7) == [
        ("batch", 0),
        ('o"dd: name', 1000),
        ("pay", 1002),
        ("batch", 1),
        ('o"dd: name', 1001),
        ("batch", 2),
        ("batch", 3),
    ]


def test_children_take_the_turns_of_their_root(queue):
    queue.send("pay", 50, root_process="batch")
    queue.send("mail", 50, root_process="batch")
    queue.send("pay", 1)
    assert queue.take(3) == [("pay", 0), ("pay", 100), ("pay", 1)]


def test_a_timer_does_not_wait_behind_the_backlog_of_its_process(queue):
    queue.send("batch", 100)
    queue.send("batch", 1, eta=1.0)
    assert ("batch", 100) in queue.take(2)


@pytest.mark.parametrize("read", [1, 7, 20])
@pytest.mark.parametrize(
    "shares",
    [
        {"high": 16, "normal": 3, "low": 1},
        {"high": 17, "normal": 3},
        {"high": 19, "low": 1},
        {"normal": 19, "low": 1},
        {"low": 20},
    ],
    ids=str,
)
def test_priorities_share_the_turns_and_none_is_starved(queue, shares, read):
    for priority in reversed(shares):
        queue.send(priority, 200, priority=priority)
    taken = sum((queue.shares(read) for _ in range(140 // read)), Counter())
    assert taken == {priority: share * 7 for priority, share in shares.items()}


def test_many_processes_of_a_low_priority_get_no_more_than_one(queue):
    for number in range(30):
        queue.send(f"low{number}", 5, priority="low")
    queue.send("high", 50, priority="high")
    assert queue.shares(20)["high"] == 19


def test_the_backlog_counts_every_lane_and_knows_the_oldest_message(queue):
    queue.send("batch", 10, priority="low")
    queue.send("pay: 100%", 10)
    queue.take(5)
    queue.send("new", 1)
    assert (queue.backlog().depth, queue.backlog().oldest) == (16, THEN)
    assert queue.backlog().oldest_unsorted == THEN + timedelta(seconds=20)
    assert queue.backlog().processes == {"batch", "pay: 100%"}
    assert queue.client.exists(*lanes.keys_of("q"))
    assert len(set(queue.take(64))) == 16
    assert (queue.backlog(), queue.client.keys()) == ((0, {}), [])


def test_more_than_one_read_can_sort_all_come_once_and_in_order(queue):
    queue.send("batch", lanes.MAX_SORTED + 100)
    taken = []
    while found := queue.take(1000):
        taken += found
    assert taken == [("batch", number) for number in range(queue.sent)]


def test_a_lane_whose_ring_was_evicted_is_out_of_sight_until_it_is_next_used(queue):
    queue.send("batch", 4)
    queue.take(1)
    queue.client.delete(*lanes.keys_of("q"))
    assert queue.backlog().oldest is None
    queue.send("batch", 2)
    assert [number for _, number in queue.take(1) + queue.take(9)] == [1, 2, 3, 4, 5]


def test_unsorting_puts_the_lanes_back_ahead_of_newer_messages(queue):
    queue.send("batch", 4)
    queue.take(1)
    queue.send("batch", 1)
    lanes.unsort(queue.client, "q")
    assert queue.client.keys() == [b"q"]
    assert [number for _, number in queue.take(9)] == [1, 2, 3, 4]


def test_a_full_redis_can_be_sorted_and_emptied():
    with Supervisor() as supervisor:
        queue = Queue(ready_redis(supervisor).client)
        queue.send("batch", 10)
        queue.send("pay", 2)
        queue.client.config_set("maxmemory", 1)
        assert queue.shares(2) == queue.shares(2) == {"batch": 1, "pay": 1}
        lanes.unsort(queue.client, "q")
        assert queue.client.llen("q") == queue.backlog().depth == 8
