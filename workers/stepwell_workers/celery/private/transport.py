"""kombu's Redis transport, made to read several messages at once.

kombu reads one message per round trip, so steps reach the database one by one and nothing can be
grouped. This transport follows each blocking read by taking the messages that wait behind it.
Queues that have messages take turns, one read each.
"""

import time
from collections.abc import Callable
from typing import Any

import kombu.serialization
import kombu.transport
import msgspec

from stepwell_schema.values import encode, loads
from stepwell_workers.celery.private import connections

MAX_READ = 64

# Celery looks for a signal to stop only between waits.
_POLL_S = 0.25


class Channel(connections.Channel):
    free_slots: Callable[[], int] = staticmethod(lambda: MAX_READ)
    """Limits a read. Taking more would keep messages from workers that could start them."""

    is_stopping: Callable[[], bool] = staticmethod(lambda: False)

    on_unheard: Callable[[], None] = staticmethod(lambda: None)
    """Called when nobody is subscribed to an event that was published."""

    from_transport_options = (
        *connections.Channel.from_transport_options,
        "free_slots",
        "is_stopping",
        "on_unheard",
    )

    # Messages that were not begun are sent again from Postgres, and sooner.
    do_restore = False

    def _brpop_start(self, timeout: float | None = None) -> None:
        """Ask for a message, unless the worker is stopping and would never read the answer."""
        if not self.is_stopping():
            super()._brpop_start(timeout)

    def _brpop_read(self, **options: Any) -> bool:
        super()._brpop_read(**options)
        # That step goes first, so that an idle worker's next read does not delay it.
        time.sleep(0)
        # The queue that was just served has been rotated to the end.
        queue = self._queue_cycle.items[-1]
        if (count := min(self.free_slots(), MAX_READ)) > 0 and not self.is_stopping():
            for item in self.client.rpop(queue, count) or ():
                self.connection._deliver(loads(item), queue)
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
        super().drain_events(connection, min(timeout or _POLL_S, _POLL_S))


def install() -> None:
    """Use this transport for Redis. A URL's scheme outranks a transport that is named."""
    kombu.transport._transport_cache["redis"] = Transport
    # kombu's own decoder is built anew for every message.
    kombu.serialization.registry._decoders["application/json"] = msgspec.json.decode
