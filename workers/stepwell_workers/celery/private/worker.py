"""Celery's gevent worker, behind the few methods that the rest of Stepwell needs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from weakref import WeakSet

import celery.apps.worker
import celery.worker.worker
from celery import Celery
from celery.worker import state
from gevent import sleep
from gevent.event import Event

from stepwell_workers.celery.private import control, transport
from stepwell_workers.celery.private.consumer import consumer_class
from stepwell_workers.celery.private.events import BufferedDispatcher
from stepwell_workers.celery.private.pool import GreenletPool
from stepwell_workers.stepping.workload import MAX_AT_DATABASE, Workload


class CeleryWorker:
    """Reads step messages from some queues, and runs each as a Celery task."""

    def __init__(self, app: Celery, *, name: str, concurrency: int, workload: Workload) -> None:
        self._app = app
        self._name = name
        self._concurrency = concurrency
        self._workload = workload
        self._put_back: Callable[[dict[str, Any]], None] | None = None
        self._worker: Any = None
        self._queues: Sequence[str] = ()
        self._listed: WeakSet[Any] = WeakSet()

    def use_batched_reads(
        self, *, is_stopping: Callable[[], bool], put_back: Callable[[dict[str, Any]], None]
    ) -> None:
        """Replace kombu's Redis transport with Stepwell's. Call this before `run`."""
        transport.install()
        self._put_back = put_back
        self._app.conf.broker_transport_options.update(
            room=self.room,
            wait_for_room=self._wait_for_room,
            is_stopping=is_stopping,
            on_unheard=self._stop_task_events,
        )

    def run(self, queues: Sequence[str], **callbacks: Callable[[], None]) -> int:
        """Serve until stopped, and return the exit status. `consumer_class` has the callbacks."""
        control.install()
        self._queues = queues
        self._app.events.dispatcher_cls = BufferedDispatcher
        # Celery's notices of shutdown would bypass the log, which has its own.
        celery.apps.worker.safe_say = lambda *_: None
        # This timeout would also cut short the sockets of custom functions that are still running.
        celery.worker.worker.SHUTDOWN_SOCKET_TIMEOUT = None
        self._worker = self._app.Worker(
            hostname=self._name,
            pool=GreenletPool,
            consumer_cls=consumer_class(**callbacks, put_back_if_busy=self._put_back_if_busy),
            concurrency=self._concurrency,
            queues=list(queues),
            without_gossip=True,
            without_mingle=True,
            quiet=True,
        )
        self._worker.start()
        return int(self._worker.exitcode or 0)

    def room(self, *, beyond: int = 0) -> int:
        """Return how many more steps should begin now, or could if `beyond` more were allowed."""
        if self._worker is None:
            return 0
        starting = max(len(state.reserved_requests) - len(state.active_requests), 0)
        pool: GreenletPool = self._worker.pool
        return max(min(pool.free_slots, self._workload.room - starting + beyond), 0)

    @contextmanager
    def lend_slot(self) -> Iterator[None]:
        """Let one more step run until the block ends, in place of one that only waits."""
        self._worker.pool.grow(1)
        try:
            yield
        finally:
            self._worker.pool.shrink(1)

    def _wait_for_room(self, timeout_s: float) -> None:
        self._worker.pool.wait_for_slot(timeout_s)
        self._workload.wait_for_room(timeout_s)
        # The rest of a group ends in this turn of the loop too, and makes room for a full read.
        sleep(0)

    def _put_back_if_busy(self, timer: dict[str, Any]) -> bool:
        """Keep timers that fall due together from queueing here, ahead of all that is in Redis."""
        # Reads fill the usual room, so with no more than that every timer would go back.
        if not (self._put_back and timer.get("due_at")) or self.room(beyond=MAX_AT_DATABASE):
            return False
        self._put_back(timer)
        return True

    def serve_queues(self, queues: Sequence[str]) -> None:
        """Read these queues from now on, and no others. Before `run` this does nothing."""
        if not self._worker:
            return
        consumer = self._worker.consumer
        for queue in set(queues).difference(self._queues):
            consumer.call_soon(consumer.add_task_queue, queue)
        for queue in set(self._queues).difference(queues):
            consumer.call_soon(consumer.cancel_task_queue, queue)
        self._queues = queues

    def repeater(self) -> Callable[[], Event]:
        """Return a function that runs the current task again here. Call it from a task."""
        task_id = self._app.current_task.request.id
        # Not from `state.requests`, where a repeated message replaces and then removes the entry.
        request = next(one for one in state.active_requests if one.id == task_id)
        return partial(request.execute_using_pool, self._worker.pool)

    def take_waiting_steps(self) -> list[tuple[str, int]]:
        """List the steps that wait for their time or for a slot. Each is listed only once."""
        waiting = {*state.scheduled_requests, *state.reserved_requests}
        waiting -= {*state.active_requests, *self._listed}
        self._listed.update(waiting)
        return [(request.args[0], request.args[1]) for request in waiting]

    def _stop_task_events(self) -> None:
        """Turn task events off. Flower asks for them, but never says when it has gone."""
        if dispatcher := self._worker.consumer.event_dispatcher:
            dispatcher.groups.discard("task")
