"""Holds the transport to the private parts of kombu that it uses."""

from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import kombu
import pytest

from stepwell_engine.wake_ups import WakeUp
from stepwell_workers.celery.app import celery_app
from stepwell_workers.celery.private import transport
from stepwell_workers.celery.private.transport import MAX_READ
from stepwell_workers.shared import lanes, publisher
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.publisher import Publisher

THEN = datetime(2027, 1, 1, tzinfo=UTC)


def publish(redis_url, pool, count, *, due_in=timedelta()):
    with closing(Publisher(Broker(redis_url, "test"))) as sender:
        sent = [THEN + timedelta(seconds=n) for n in range(count)]
        sender.wake([WakeUp(pool, n, pool, at, at + due_in) for n, at in enumerate(sent)])
        return sender.horizon_ms()


def read_once(redis_url, pools, *, room):
    """The messages that one read brings."""
    got, broker = [], Broker(redis_url, "test")
    options = {"room": lambda: room}
    transport.install()
    with (
        celery_app(redis_url).connection_for_read(transport_options=options) as connection,
        connection.Consumer(
            [kombu.Queue(broker.queue_name(pool)) for pool in pools],
            on_message=got.append,
            no_ack=True,
        ),
    ):
        while not got:
            with suppress(TimeoutError):
                connection.drain_events()
    return got


def waiting(redis_url, pool):
    broker = Broker(redis_url, "test")
    return lanes.backlog(broker.client, broker.queue_name(pool))


@pytest.mark.parametrize(("room", "taken"), [(1, 1), (5, 5), (1000, MAX_READ)])
def test_a_read_takes_what_the_worker_has_room_for_in_order(redis_url, room, taken):
    publish(redis_url, "b", 100)
    messages = read_once(redis_url, ["a", "b", "c"], room=room)
    assert [message.payload[0][:2] for message in messages] == [["b", n] for n in range(taken)]
    assert waiting(redis_url, "b").oldest == THEN + timedelta(seconds=taken)
    assert waiting(redis_url, "a").oldest is None


def test_a_timer_that_is_put_back_is_the_same_task_and_counts_as_sent_when_due(redis_url):
    publish(redis_url, "a", 1, due_in=timedelta(seconds=30))
    (timer,) = read_once(redis_url, ["a"], room=1)
    with closing(Publisher(Broker(redis_url, "test"))) as sender:
        sender.put_back(timer._raw)
    assert waiting(redis_url, "a").oldest == THEN + timedelta(seconds=30)
    (due,) = read_once(redis_url, ["a"], room=1)
    assert (due.headers["id"], due.payload) == (timer.headers["id"], timer.payload)
    assert due.headers["eta"] is None


def test_an_eta_is_set_by_the_distance_to_the_due_time_whatever_the_clocks_say(redis_url):
    before = datetime.now(UTC)
    publish(redis_url, "a", 1, due_in=timedelta(seconds=30))
    (message,) = read_once(redis_url, ["a"], room=1)
    eta = datetime.fromisoformat(message.headers["eta"]) - timedelta(seconds=30)
    assert before <= eta <= datetime.now(UTC)


def test_the_horizon_closes_in_when_many_timers_are_out(redis_url):
    later = timedelta(minutes=10)
    assert publish(redis_url, "a", 10, due_in=later) == publisher.HORIZON_MS
    assert publish(redis_url, "a", publisher.MAX_TIMERS, due_in=later) < publisher.HORIZON_MS


def test_publishing_while_redis_is_down_only_warns(tmp_path, caplog):
    publish(f"unix://{tmp_path}/none.sock", "a", 1)
    assert "cannot publish to Redis" in caplog.text
