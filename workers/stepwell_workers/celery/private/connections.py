"""kombu's Redis transport, made to connect just as Stepwell's other clients do.

kombu would read the URL itself, and differently: it splits at `;`, and fails on most options.
"""

from typing import Any

import kombu.transport
import redis
from kombu.transport import redis as stock

from stepwell_workers.shared.redis_connections import connection_pool
from stepwell_workers.shared.redis_url import RedisUrl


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


class Transport(stock.Transport):
    Channel: Any = Channel


def install() -> None:
    """Use this transport for Redis, unless one that is built on it is in use."""
    if not issubclass(kombu.transport.get_transport_cls("redis"), Transport):
        kombu.transport._transport_cache["redis"] = Transport
