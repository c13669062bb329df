"""Flower's options for Stepwell, and the checks on who may read its pages."""

import asyncio
import os
from typing import Any

import redis
from flower.api.tasks import GetQueueLengths
from flower.app import Flower
from flower.options import options
from flower.urls import settings
from flower.views import BaseHandler
from flower.views.broker import BrokerView
from flower.views.monitor import Metrics
from tornado import web
from tornado.ioloop import PeriodicCallback

from stepwell_workers.celery.app import celery_app
from stepwell_workers.flower.search import LazyIndex
from stepwell_workers.shared.lanes import backlog
from stepwell_workers.shared.redis_connections import connection_pool
from stepwell_workers.shared.redis_url import RedisUrl, parse_redis_url

MAX_TASKS = 10_000
MAX_WORKERS = 1000
FORGET_WORKER_S = 600
ASK_EVERY_S = 1
"""How often workers are asked for task events. Flower by itself asks every five seconds."""


class _MetricsWithLogin(Metrics):
    get = web.authenticated(Metrics.get)


class _Queues:
    """Counts the messages in queues. Flower's own counter knows neither lanes nor our URLs."""

    def __init__(self, url: RedisUrl) -> None:
        self._url = url

    async def queues(self, names: list[str]) -> list[dict[str, object]]:
        return await asyncio.to_thread(self._count, names)

    def _count(self, names: list[str]) -> list[dict[str, object]]:
        # A connection kept from the last visit might lead to a master that has since vanished.
        with redis.Redis.from_pool(connection_pool(self._url)) as client:
            return [{"name": name, "messages": backlog(client, name).depth} for name in names]


class _OurQueues(BaseHandler):
    def get_broker(self) -> Any:
        return self.application.queues

    def get_active_queue_names(self) -> list[str]:
        """Name the queues of the workers seen so far. With no worker, Flower would guess one."""
        workers = self.application.workers.values()
        return sorted({queue["name"] for one in workers for queue in one.get("active_queues", ())})


class _BrokerPage(_OurQueues, BrokerView):
    pass


class _QueueLengths(_OurQueues, GetQueueLengths):
    pass


class Dashboard(Flower):
    """Flower, read-only. Without a login it answers only its own pages and local programs."""

    def __init__(self, redis_url: str, *, host: str, login: str | None) -> None:
        options.read_only = True
        options.basic_auth = [login] if login else []
        options.tasks_columns = "args,uuid,state,started,runtime,worker"
        options.max_tasks = MAX_TASKS
        options.max_workers = MAX_WORKERS
        options.purge_offline_workers = FORGET_WORKER_S
        options.enable_events = False
        # With a login the API still asks for it.
        os.environ["FLOWER_UNAUTHENTICATED_API"] = "true"
        super().__init__(options=options, capp=celery_app(redis_url), **settings)
        self.events.state.search_engine = LazyIndex()
        queues = [("/broker", _BrokerPage), ("/api/queues/length", _QueueLengths)]
        self.add_handlers(".*", [("/metrics", _MetricsWithLogin), *queues])
        url = parse_redis_url(redis_url)
        self.queues = _Queues(url)
        self.broker_uri = str(url)
        self._own_names = None if login else {host.lower(), "localhost", "127.0.0.1", "::1"}

    def watch(self) -> None:
        """Receive events, and keep asking the workers for them."""
        self.events.start()
        PeriodicCallback(self._ask_workers, ASK_EVERY_S * 1000).start()

    def find_handler(self, request: Any, **more: Any) -> Any:
        if self._own_names and not _is_own_request(request, self._own_names):
            return self.get_handler_delegate(request, web.ErrorHandler, {"status_code": 403})
        return super().find_handler(request, **more)

    async def _ask_workers(self) -> None:
        await self.events.on_enable_events()
        # Flower itself inspects only the workers that it finds at its start.
        online = (name for name, worker in self.events.state.workers.items() if worker.alive)
        if any("active_queues" not in self.workers.get(name, ()) for name in online):
            self.update_workers()


def _is_own_request(request: Any, own_names: set[str]) -> bool:
    """Return False for a request that another site's page has made the browser send.

    Flower opens an API with no login to every origin, and a site can point its name at 127.0.0.1.
    """
    origin = request.headers.get("Origin")
    same_origin = origin is None or origin.partition("://")[2] == request.host
    return same_origin and request.host_name.strip("[]") in own_names
