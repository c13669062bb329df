"""How a process reaches Redis, and what its installation calls things there."""

from typing import Any

import redis

from stepwell_workers.shared.redis_connections import connection_pool
from stepwell_workers.shared.redis_url import parse_redis_url

STEP_TASK = "stepwell.step"
UNUSED_KEY = "stepwell.unused"
"""Never exists. Commands on it show what Redis allows, and change nothing."""

TRANSPORT_OPTIONS: dict[str, Any] = {
    # Postgres recovers lost messages. Redis's own bookkeeping would only repeat ETA tasks.
    "ack_emulation": False,
    "priority_steps": [0],
    "max_retries": 0,
    "health_check_interval": 5,
}


class Broker:
    """One installation's part of a Redis database, which other installations may share."""

    def __init__(self, redis_url: str, installation: str) -> None:
        self.url = parse_redis_url(redis_url)
        self.client = redis.Redis(connection_pool=connection_pool(self.url))
        self.installation = installation
        """Changes when the database is restored, so do not keep a name that is made from it."""

    def queue_name(self, pool: str) -> str:
        return f"stepwell.{self.installation}.{pool}"

    @property
    def announcements(self) -> str:
        """The channel on which waiting API requests are told to look again."""
        return f"stepwell.{self.installation}.announcements"
