"""Holds the event dispatcher to the private parts of Celery and kombu that it uses."""

import base64

import pytest
import redis
from celery import Celery

from stepwell_schema.values import loads
from stepwell_workers.celery.app import celery_app
from stepwell_workers.celery.private import transport
from stepwell_workers.celery.private.events import BufferedDispatcher
from tests.support.waiting import wait_until


@pytest.fixture
def unheard():
    return []


@pytest.fixture
def connect(unheard):
    transport.install()
    options = {"on_unheard": lambda: unheard.append(True)}
    return lambda url: celery_app(url).connection_for_write(transport_options=options)


def test_task_events_go_out_in_one_message(redis_url, connect, unheard):
    with redis.from_url(redis_url) as client, client.pubsub() as listener:
        listener.psubscribe("*celeryev*")
        listener.get_message(timeout=30)
        with connect(redis_url) as connection:
            dispatcher = BufferedDispatcher(connection, app=Celery(set_as_current=False))
            for step in range(100):
                dispatcher.send("task-started", uuid=f"i.{step}")
            dispatcher.flush()
        message = wait_until(listener.get_message)
    events = loads(base64.b64decode(loads(message["data"])["body"]))
    assert [event["uuid"] for event in events] == [f"i.{step}" for step in range(100)]
    assert not unheard


def test_an_event_that_cannot_be_sent_is_dropped_and_not_tried_again(tmp_path, connect):
    with connect(f"unix://{tmp_path}/none.sock") as connection:
        dispatcher = BufferedDispatcher(connection, app=Celery(set_as_current=False))
        dispatcher.send("worker-heartbeat", retry=True)
        dispatcher.send("task-started", uuid="i.0")
        dispatcher.flush()
    assert not (dispatcher._outbound_buffer or dispatcher._group_buffer["task"])
