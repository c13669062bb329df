"""Everything that leans on kombu's private methods and its format in Redis.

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
from kombu.transport import redis as stock

from stepwell_schema.values import loads

MAX_READ = 64

# Celery looks for a signal to stop only between waits.
_POLL_S = 0.25


class Channel(stock.Channel):
    free_slots: Callable[[], int] = staticmethod(lambda: MAX_READ)
    """Taking more than the worker can start would keep messages from workers that can."""

    is_stopping: Callable[[], bool] = staticmethod(lambda: False)

    from_transport_options = (*stock.Channel.from_transport_options, "free_slots", "is_stopping")

    # Messages that were not begun are sent again from Postgres, and sooner.
    do_restore = False

    def _brpop_start(self, timeout: float | None = None) -> None:
        """Nobody would read the answer to a stopping worker's last request."""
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


class Transport(stock.Transport):
    Channel = Channel
    brpop_timeout = _POLL_S

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        super().drain_events(connection, min(timeout or _POLL_S, _POLL_S))


def install() -> None:
    """A URL's scheme outranks any transport that is named, so the schemes are taken over."""
    kombu.transport._transport_cache.update(redis=Transport, rediss=Transport)
    # kombu's own decoder is built anew for every message.
    kombu.serialization.registry._decoders["application/json"] = msgspec.json.decode
