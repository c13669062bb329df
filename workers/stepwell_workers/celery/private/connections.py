"""kombu's Redis transport, made to connect as Stepwell's other clients do, and to store little.

kombu would read the URL itself, and differently: it splits at `;`, and fails on most options. It
would also write to Redis before it reads, so a full Redis would keep out the workers that could
empty it.
"""

import time
from queue import Empty
from typing import Any

import kombu.transport
import redis
from kombu.transport import redis as stock

from stepwell_workers.shared.redis_connections import connection_pool
from stepwell_workers.shared.redis_url import RedisUrl

_RESUBSCRIBE_S = 0.5


class Channel(stock.Channel):
    redis_url: RedisUrl

    from_transport_options = (*stock.Channel.from_transport_options, "redis_url")

    def _get_pool(self, asynchronous: bool = False) -> redis.ConnectionPool:
        pool = connection_pool(self.redis_url, health_check_interval=self.health_check_interval)
        # kombu derives a class from this one, to learn when a socket that it polls is closed.
        self.connection_class = pool.connection_class
        pool.connection_class = self._connparams(asynchronous)["connection_class"]
        self.keyprefix_fanout: str = self.keyprefix_fanout.format(db=self.redis_url.database)
        return pool

    def _queue_bind(self, exchange: str, routing_key: str, pattern: str, queue: str) -> None:
        """Store only the bindings that a sender looks up: those for replies to remote commands."""
        if self.typeof(exchange).type == "fanout":
            self._fanout_queues[queue] = (exchange, routing_key.replace("#", "*"))
        elif exchange.endswith(".pidbox"):
            super()._queue_bind(exchange, routing_key, pattern, queue)

    def _delete(self, queue: str, *arguments: Any, **options: Any) -> None:
        """A subscription has stored nothing, so there is nothing to delete."""
        if queue not in self._fanout_queues:
            super()._delete(queue, *arguments, **options)

    def _receive_one(self, client: object) -> Any:
        """Subscribe again after a pause if a full Redis refused, as newer versions do."""
        try:
            return super()._receive_one(client)
        except redis.OutOfMemoryError:
            self._in_listen = None
            time.sleep(_RESUBSCRIBE_S)
            raise Empty from None

    def _get_queue_expire(self, args: object) -> None:
        """Let no queue expire. kombu would keep renewing it, with a script that writes."""

    def _size(self, queue: str) -> int:
        """Count without a transaction, which a full Redis refuses."""
        with self.conn_or_acquire() as client:
            return sum(client.llen(self._q_for_pri(queue, step)) for step in self.priority_steps)


class Transport(stock.Transport):
    Channel: Any = Channel
    _pinged_at = 0.0

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        """Also ping subscriptions, since a master that has vanished closes no connection."""
        interval_s = self.client.transport_options["health_check_interval"]
        if time.monotonic() - self._pinged_at > interval_s:
            self._pinged_at = time.monotonic()
            self.cycle.maybe_check_subclient_health()
        super().drain_events(connection, timeout)


def install() -> None:
    """Use this transport for Redis, unless one that is built on it is in use."""
    if not issubclass(kombu.transport.get_transport_cls("redis"), Transport):
        kombu.transport._transport_cache["redis"] = Transport
