"""Holds the transport to the private parts of kombu that it uses."""

from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import kombu
import pytest

from stepwell_engine.wake_ups import WakeUp
from stepwell_workers.celery.app import celery_app
from stepwell_workers.celery.private import transport
from stepwell_workers.celery.private.transport import MAX_READ
from stepwell_workers.shared import publisher
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.messages import oldest_queued
from stepwell_workers.shared.publisher import Publisher

THEN = datetime(2027, 1, 1, tzinfo=UTC)


def publish(redis_url, pool, count, *, due_in=timedelta()):
    with closing(Publisher(Broker(redis_url, "test"))) as sender:
        sent = [THEN + timedelta(seconds=n) for n in range(count)]
        sender.wake([WakeUp(pool, n, pool, at, at + due_in) for n, at in enumerate(sent)])
        return sender.horizon_ms()


def read_once(redis_url, pools, *, free_slots):
    """The messages that one blocking read brings."""
    got, broker = [], Broker(redis_url, "test")
    options = {"free_slots": lambda: free_slots}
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


@pytest.mark.parametrize(("free_slots", "taken"), [(0, 1), (5, 6), (1000, MAX_READ + 1)])
def test_a_read_takes_what_the_worker_has_room_for_in_order(redis_url, free_slots, taken):
    publish(redis_url, "b", 100)
    messages = read_once(redis_url, ["a", "b", "c"], free_slots=free_slots)
    assert [message.payload[0][:2] for message in messages] == [["b", n] for n in range(taken)]
    broker = Broker(redis_url, "test")
    assert oldest_queued(broker, "b") == THEN + timedelta(seconds=taken)
    assert oldest_queued(broker, "a") is None


def test_an_eta_is_set_by_the_distance_to_the_due_time_whatever_the_clocks_say(redis_url):
    before = datetime.now(UTC)
    publish(redis_url, "a", 1, due_in=timedelta(seconds=30))
    (message,) = read_once(redis_url, ["a"], free_slots=0)
    eta = datetime.fromisoformat(message.headers["eta"]) - timedelta(seconds=30)
    assert before <= eta <= datetime.now(UTC)


def test_the_horizon_closes_in_when_many_timers_are_out(redis_url):
    later = timedelta(minutes=10)
    assert publish(redis_url, "a", 10, due_in=later) == publisher.HORIZON_MS
    assert publish(redis_url, "a", publisher.MAX_TIMERS, due_in=later) < publisher.HORIZON_MS


def test_publishing_while_redis_is_down_only_warns(tmp_path, caplog):
    publish(f"unix://{tmp_path}/none.sock", "a", 1)
    assert "cannot publish to Redis" in caplog.text
