"""A process leaves a master that the Sentinels have replaced, even if it is still alive."""

from contextlib import closing
from datetime import UTC, datetime

import pytest
import redis

from stepwell.local.processes import Supervisor
from stepwell_engine.wake_ups import WakeUp
from stepwell_workers.celery.app import celery_app
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.shared.redis_troubles import redis_troubles
from tests.support.redis_servers import ready_redis
from tests.support.waiting import wait_until


def test_every_connection_moves_once_the_check_has_asked_the_sentinels():
    with Supervisor() as supervisor:
        old, new = ready_redis(supervisor), ready_redis(supervisor)
        watch = f"sentinel monitor steps 127.0.0.1 {old.port} 1"
        sentinel = ready_redis(supervisor, watch, sentinel=True)
        url = f"redis+sentinel://127.0.0.1:{sentinel.port}/steps"
        broker, now = Broker(url, "test"), datetime.now(UTC)
        wake_up, queue = WakeUp("i", 0, "default", now, now), broker.queue_name("default")
        with closing(Publisher(broker)) as publisher, celery_app(url).connection() as connection:
            reader = connection.default_channel.client
            assert redis_troubles(broker) == []
            publisher.wake([wake_up])
            wait_until(lambda: reader.llen(queue))

            sentinel.client.sentinel_remove("steps")
            sentinel.client.sentinel_monitor("steps", "127.0.0.1", new.port, 1)
            assert redis_troubles(broker) == []
            with pytest.raises(redis.ConnectionError, match="another master"):
                reader.llen(queue)
            publisher.wake([wake_up] * 2)
            wait_until(lambda: reader.llen(queue) == 2)
            assert (old.client.llen(queue), new.client.llen(queue)) == (1, 2)

            # Work goes on while no Sentinel answers.
            sentinel.kill()
            assert redis_troubles(broker) == []
            assert reader.llen(queue) == 2
