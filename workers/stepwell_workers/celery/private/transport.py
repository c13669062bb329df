"""kombu's Redis transport, made to read several messages at once, and in fair order.

kombu reads one message per round trip, so steps reach the database one by one and nothing can be
grouped. This transport takes as many as the worker has room for, and blocks only once none is left.
Queues that have messages take turns, one read each. `shared/lanes.py` has the order within a queue.
"""

import time
from collections import Counter
from collections.abc import Callable
from queue import Empty
from typing import Any

import kombu.serialization
import kombu.transport
import msgspec

from stepwell_schema.values import encode, loads
from stepwell_workers.celery.private import connections
from stepwell_workers.shared import lanes

MAX_READ = 64

# Celery looks for a signal to stop only between waits.
_POLL_S = 0.25


class Channel(connections.Channel):
    room: Callable[[], int] = staticmethod(lambda: MAX_READ)
    """Limits a read. Taking more would keep messages from workers that could start them."""

    wait_for_room: Callable[[float], None] = staticmethod(lambda timeout_s: None)

    is_stopping: Callable[[], bool] = staticmethod(lambda: False)

    on_unheard: Callable[[], None] = staticmethod(lambda: None)
    """Called when nobody is subscribed to an event that was published."""

    from_transport_options = (
        *connections.Channel.from_transport_options,
        "room",
        "wait_for_room",
        "is_stopping",
        "on_unheard",
    )

    # Messages that were not begun are sent again from Postgres, and sooner.
    do_restore = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._may_have_more = True
        self._turns: Counter[str] = Counter()

    def read_backlog(self, timeout_s: float) -> bool:
        """Deliver messages that wait, if any do. Raises `TimeoutError` if there is no room."""
        if not (self._may_have_more and self.active_queues) or self._in_poll or self.is_stopping():
            return False
        self.wait_for_room(timeout_s)
        if self._read_batch():
            return True
        if self._may_have_more:
            raise TimeoutError
        return False

    def _read_batch(self) -> bool:
        """Deliver as many messages as there is room for, and return whether there were any."""
        self._may_have_more = True
        count, queues = min(self.room(), MAX_READ), self._queue_cycle.items
        if count <= 0 or not queues or self.is_stopping():
            return False
        taken = lanes.take(self.client, {queue: self._turns[queue] for queue in queues}, count)
        self._may_have_more = sum(len(messages) for _, messages in taken) == count
        for queue, messages in taken:
            self._queue_cycle.rotate(queue)
            self._turns[queue] += len(messages)
            for message in messages:
                self.connection._deliver(loads(message), queue)
        # These steps begin first, so that the next read knows how much room they leave.
        time.sleep(0)
        return bool(taken)

    def _brpop_start(self, timeout: float | None = None) -> None:
        """Ask for a message, unless the worker is stopping and would never read the answer."""
        if not self.is_stopping():
            super()._brpop_start(timeout)

    def _brpop_read(self, **options: Any) -> bool:
        try:
            super()._brpop_read(**options)
        except Empty:
            # A blocking read does not see the lanes, which another worker may have filled.
            if not self._read_batch():
                raise
            return True
        # That step goes first, so that an idle worker's next read does not delay it.
        time.sleep(0)
        self._read_batch()
        return True

    def _put_fanout(self, exchange: str, message: object, routing_key: str, **_: object) -> None:
        """Publish an event, and notice if it had no subscriber. Workers broadcast nothing else."""
        payload, topics = encode(message), self._get_publish_topics(exchange, routing_key)
        with self.conn_or_acquire() as client:
            if not sum(client.publish(topic, payload) for topic in topics):
                self.on_unheard()


class Transport(connections.Transport):
    Channel = Channel
    brpop_timeout = _POLL_S

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        timeout = min(timeout or _POLL_S, _POLL_S)
        if not any(channel.read_backlog(timeout) for channel in self.channels):
            super().drain_events(connection, timeout)


def install() -> None:
    """Use this transport for Redis. A URL's scheme outranks a transport that is named."""
    kombu.transport._transport_cache["redis"] = Transport
    # kombu's own decoder is built anew for every message.
    kombu.serialization.registry._decoders["application/json"] = msgspec.json.decode
