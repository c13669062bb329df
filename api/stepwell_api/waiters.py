"""Requests that wait for something to happen, holding no database connection.

Announcements through Redis wake them at once. Those can be lost, so each process also polls the
database for all its waiters. Under gevent the threads here are greenlets.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import msgspec
import redis
from redis.client import PubSub

from stepwell_workers.shared.background import Duty
from stepwell_workers.shared.broker import Broker

logger = logging.getLogger("stepwell.api")

POLL_INTERVAL_S = 0.5
_RECONNECT_INTERVAL_S = 1
_SILENCE_S = 5


class Watch:
    """One request's wait."""

    def __init__(self, wait_ms: int) -> None:
        self._deadline = time.monotonic() + wait_ms / 1000
        self._roused = threading.Event()

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._deadline

    def wait(self) -> None:
        """Sleep until the topic is announced, unless it has been since the last call."""
        self._roused.wait(max(self._deadline - time.monotonic(), 0))
        self._roused.clear()

    def rouse(self) -> None:
        self._roused.set()

    def end(self) -> None:
        self._deadline = time.monotonic()
        self._roused.set()


class Waiters:
    def __init__(
        self, broker: Broker, *, poll: Callable[[list[str]], Iterable[str]], capacity: int = 5000
    ) -> None:
        """`poll` is given the topics being waited on, and returns those worth another look."""
        self._poll = poll
        self._capacity = capacity
        self._watches: dict[str, set[Watch]] = {}
        self._count = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._broker = broker
        polling = Duty("polling for waiters", self._poll_once, POLL_INTERVAL_S)
        for duty in (self._keep_listening, lambda: polling.repeat(self._closed.wait)):
            threading.Thread(target=duty, name="stepwell-waiters", daemon=True).start()

    @contextmanager
    def watch(self, *topics: str, wait_ms: int) -> Iterator[Watch]:
        """Watch topics. Enter before reading the database, so that no announcement is missed."""
        watch = Watch(wait_ms)
        with self._lock:
            if self._closed.is_set() or self._count >= self._capacity:
                watch.end()
            for topic in topics:
                self._watches.setdefault(topic, set()).add(watch)
            self._count += 1
        try:
            yield watch
        finally:
            with self._lock:
                self._count -= 1
                for topic in topics:
                    self._watches[topic].remove(watch)
                    if not self._watches[topic]:
                        del self._watches[topic]

    def close(self) -> None:
        """End every wait, present and future."""
        with self._lock:
            self._closed.set()
            for watches in self._watches.values():
                for watch in watches:
                    watch.end()

    def _rouse(self, topics: Iterable[str]) -> None:
        with self._lock:
            for topic in topics:
                for watch in self._watches.get(topic, ()):
                    watch.rouse()

    def _poll_once(self) -> None:
        with self._lock:
            topics = list(self._watches)
        if topics:
            self._rouse(self._poll(topics))

    def _keep_listening(self) -> None:
        warned = False
        while not self._closed.is_set():
            try:
                with self._broker.client.pubsub() as subscription:
                    channel = self._broker.announcements
                    subscription.subscribe(channel)
                    while not self._closed.is_set() and channel == self._broker.announcements:
                        self._hear_one(subscription)
                        warned = False
            except (redis.RedisError, OSError, msgspec.DecodeError) as error:
                if not warned:
                    logger.warning("waiters rely on polling until Redis is heard again: %s", error)
                warned = True
                self._closed.wait(_RECONNECT_INTERVAL_S)

    def _hear_one(self, subscription: PubSub) -> None:
        """Take one message. A silent Redis is asked for one, since it may have been replaced."""
        message = subscription.get_message(timeout=1)
        if not message:
            subscription.ping()
            message = subscription.get_message(timeout=_SILENCE_S)
        if not message:
            raise redis.TimeoutError("Redis does not answer")
        if message["type"] == "message":
            self._rouse(msgspec.json.decode(message["data"], type=list[str]))
