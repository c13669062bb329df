"""Everything that leans on the private parts of Flower and of Celery's event state."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

import redis
from celery import Celery
from celery.events import EventReceiver
from flower.app import Flower
from flower.events import Events, EventsState, PrometheusMetrics
from flower.options import options
from flower.urls import settings
from flower.views import BaseHandler
from flower.views.monitor import Metrics
from tornado import web
from tornado.ioloop import IOLoop, PeriodicCallback

from stepwell_schema.definition import DEFAULT_POOL
from stepwell_workers.celery.app import celery_app
from stepwell_workers.celery.events import Event
from stepwell_workers.shared import broker

logger = logging.getLogger("stepwell.flower")

MAX_TASKS = 10_000
MAX_WAITING = 20_000
WATCH_S = 5
"""How long workers go on sending events after Flower's last sign of life."""
FORGET_WORKER_S = 600

_EVENTS_AT_A_TIME = 2000


class Dashboard(Flower):
    def __init__(self, redis_url: str, *, host: str, login: str | None) -> None:
        options.read_only = True
        options.basic_auth = [login] if login else []
        options.tasks_columns = "name,uuid,state,started,runtime,worker"
        options.format_task = _with_kwargs_as_text
        client = broker.redis_client(redis_url)
        _adapt_handlers(_Queues(client))
        app = _celery_app(redis_url)
        super().__init__(options=options, capp=app, events=_Events(app, client), **settings)
        self.broker_uri = _without_secrets(redis_url)
        self._own_names = None if login else {host.lower(), "localhost", "127.0.0.1", "::1"}
        PeriodicCallback(self._keep_house, 1000).start()

    def find_handler(self, request: Any, **more: Any) -> Any:
        # A page can point its own name at 127.0.0.1, and is then of the same origin.
        if self._own_names and request.host_name.strip("[]") not in self._own_names:
            return self.get_handler_delegate(request, web.ErrorHandler, {"status_code": 403})
        return super().find_handler(request, **more)

    def _keep_house(self) -> None:
        state = self.events.state
        state.forget_unused_names()
        # Each start of a worker has a new name.
        for name, worker in list(state.workers.items()):
            if time.time() - getattr(worker, "local_received", time.time()) > FORGET_WORKER_S:
                state.forget_worker(name)
                self.workers.pop(name, None)
            elif worker.alive and "active_queues" not in self.workers.get(name, ()):
                # Flower itself asks only the workers that it finds at its start.
                self.update_workers()


class _State(EventsState):
    def __init__(self) -> None:
        super().__init__(max_tasks_in_memory=MAX_TASKS)
        PrometheusMetrics.observe_task = _observe_task

    def event(self, event: Event) -> None:
        if "started" in event:
            # No event says that a step was received, but the pages count and sort by that.
            event["received"] = event["started"]
            if event["uuid"] not in self.tasks:
                self.counter[event["hostname"]]["task-received"] += 1
        super().event(event)

    def forget_unused_names(self) -> None:
        """Celery would keep each name for good, long after the last task that had it."""
        in_use = self.search_engine.exact_postings["name"]
        for name in [name for name in self._seen_types if name.casefold() not in in_use]:
            self._seen_types.discard(name)
            self.tasks_by_type.pop(name, None)

    def forget_worker(self, name: str) -> None:
        for table in (self.workers, self.counter, self.tasks_by_worker):
            table.pop(name, None)
        self.metrics.remove_workers({name})


class _Events(Events):
    """Receives in a thread. What the pages' thread cannot keep up with is dropped, oldest first."""

    def __init__(self, app: Celery, client: redis.Redis) -> None:
        super().__init__(app, IOLoop.current(), enable_events=False, max_tasks_in_memory=MAX_TASKS)
        self.state = _State()
        self._client = client
        self._waiting: deque[Event] = deque(maxlen=MAX_WAITING)
        self._renew_at = 0.0
        self._failing = False
        PeriodicCallback(self._apply_waiting, 100).start()

    def run(self) -> None:
        """Flower's own pauses between attempts double without end."""
        while True:
            try:
                with self.capp.connection() as connection:
                    handlers = {"*": self._waiting.append}
                    receiver = EventReceiver(connection, handlers=handlers, app=self.capp)
                    receiver.on_iteration = self._ask_for_events
                    receiver.capture(wakeup=False)
            except Exception as error:
                if not self._failing:
                    logger.warning("cannot reach Redis: %s", error)
                self._failing = True
                time.sleep(1)

    def _ask_for_events(self) -> None:
        if time.monotonic() >= self._renew_at:
            self._client.set(broker.WATCHED, 1, ex=WATCH_S)
            self._renew_at = time.monotonic() + 1
            self._failing = False

    def _apply_waiting(self) -> None:
        for _ in range(min(len(self._waiting), _EVENTS_AT_A_TIME)):
            self.state.event(self._waiting.popleft())


class _Queues:
    """Flower's own reader ignores a socket's database number, and queues that no worker serves."""

    def __init__(self, client: redis.Redis) -> None:
        self._client = client

    async def queues(self, served: Iterable[str]) -> list[dict[str, Any]]:
        try:
            return await asyncio.to_thread(self._read, served)
        except redis.RedisError:
            raise web.HTTPError(503, "Cannot reach Redis") from None

    def _read(self, served: Iterable[str]) -> list[dict[str, Any]]:
        filled = self._client.scan_iter(broker.queue_name("*"), count=1000, _type="list")
        names = sorted({*served, *(key.decode() for key in filled)})
        depths = {name: self._client.llen(name) for name in names}
        return [
            {"name": name, "messages": depth, "messages_ready": depth}
            for name, depth in depths.items()
        ]


def _adapt_handlers(queues: _Queues) -> None:
    BaseHandler.get_broker = lambda _: queues
    # With a login the API still asks for it.
    BaseHandler.unauthenticated_api = True
    # An API with no login would otherwise be opened to the scripts of every site.
    BaseHandler.set_default_headers = lambda page: page.set_header(
        "X-Content-Type-Options", "nosniff"
    )
    Metrics.get = web.authenticated(Metrics.get)


def _observe_task(metrics: Any, worker: str, event: Event, _: object) -> None:
    """Users' names would make new series without end."""
    metrics.events.labels(worker, event["type"], broker.STEP_TASK).inc()
    if "runtime" in event:
        metrics.runtime.labels(worker, broker.STEP_TASK).observe(event["runtime"])


def _with_kwargs_as_text(task: Any) -> Any:
    """For the pages. They are stored as an object, since Flower is slow to parse a text."""
    task.kwargs = str(task.kwargs)
    return task


def _celery_app(redis_url: str) -> Celery:
    app = celery_app(redis_url)
    app.conf.task_default_queue = broker.queue_name(DEFAULT_POOL)
    return app


def _without_secrets(redis_url: str) -> str:
    """A password may stand before the host or in the query."""
    parts = urlsplit(redis_url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
