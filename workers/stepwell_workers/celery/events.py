"""Tells Flower what this worker does, and only while Flower is there to listen.

Celery would send three events for each message, each on its own. Here a step makes one when it
ends, and one more if it is found running. They go out in groups, off the steps' path.
"""

import logging
import os
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import kombu
from celery.events import get_exchange
from celery.worker.control import inspect_command

from stepwell_engine.operations.steps import Claim
from stepwell_schema.values import encode
from stepwell_workers.shared import broker
from stepwell_workers.stepping.stepper import Stepper

logger = logging.getLogger("stepwell.worker")

INTERVAL_S = 0.5
MAX_WAITING = 10_000
# Flower calls a worker offline after twice this long without a heartbeat.
_PROMISED_HEARTBEAT_S = 3

Event = dict[str, Any]


@dataclass(slots=True, eq=False)
class Run:
    instance_id: str
    step: int
    process: str
    task: str
    started: float
    reported: bool = False


class TaskEvents:
    """An event that cannot be sent is dropped."""

    def __init__(self, redis_url: str, *, worker: str) -> None:
        self._redis_url = redis_url
        self._redis = broker.redis_client(redis_url)
        self._worker = worker
        self._producer: Any = None
        self._watched = False
        self._running: set[Run] = set()
        self._ended: deque[tuple[Run, float, str | None]] = deque(maxlen=MAX_WAITING)
        self._processed = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="events", daemon=True)
        self._thread.start()
        # Celery's own answer knows nothing of the steps that went around its pool.
        inspect_command(name="active")(lambda _state, **_: self._active())

    def begin(self, instance_id: str, step: int, *, process: str, task: str) -> Run:
        run = Run(instance_id, step, process, task, time.time())
        self._running.add(run)
        return run

    def end(self, run: Run, *, failure: str | None = None) -> None:
        self._running.discard(run)
        self._processed += 1
        if self._watched:
            self._ended.append((run, time.time(), failure))

    def close(self) -> None:
        """Send what is waiting and say goodbye, unless Redis is slow about it."""
        self._closing.set()
        self._thread.join(timeout=1)

    def _active(self) -> list[dict[str, Any]]:
        return [
            {
                "id": broker.task_id(run.instance_id, run.step),
                "name": broker.task_title(run.process, run.task),
                "args": [run.instance_id, run.step],
                "acknowledged": True,
                "worker_pid": os.getpid(),
            }
            for run in list(self._running)
        ]

    def _run(self) -> None:
        while not self._closing.is_set():
            self._report("worker-heartbeat")
            self._closing.wait(INTERVAL_S)
        self._report("worker-offline")
        self._disconnect()
        self._redis.close()

    def _report(self, state: str) -> None:
        try:
            self._watched = bool(self._redis.exists(broker.WATCHED))
            if self._watched:
                self._publish([*self._task_events(), self._worker_event(state)])
            else:
                for run in self._running:
                    run.reported = False
        except Exception as error:
            # The worker's other connections already warn of an outage.
            logger.debug("cannot send events to Flower: %s", error)
            self._disconnect()

    def _task_events(self) -> list[Event]:
        events = []
        while self._ended:
            run, ended, failure = self._ended.popleft()
            event = self._task_event("task-failed" if failure else "task-succeeded", run, ended)
            event["runtime"] = round(ended - run.started, 6)
            if failure:
                event["exception"] = failure
            events.append(event)
        long_ago = time.time() - INTERVAL_S
        for run in list(self._running):
            if not run.reported and run.started < long_ago:
                run.reported = True
                events.append(self._task_event("task-started", run, run.started))
        return events

    def _task_event(self, kind: str, run: Run, timestamp: float) -> Event:
        return {
            "type": kind,
            "hostname": self._worker,
            "timestamp": timestamp,
            "uuid": broker.task_id(run.instance_id, run.step),
            "name": broker.task_title(run.process, run.task),
            "kwargs": {"instance": run.instance_id, "process": run.process, "task": run.task},
            "started": run.started,
        }

    def _worker_event(self, kind: str) -> Event:
        return {
            "type": kind,
            "hostname": self._worker,
            "timestamp": time.time(),
            "pid": os.getpid(),
            "freq": _PROMISED_HEARTBEAT_S,
            "active": len(self._running),
            "processed": self._processed,
            "loadavg": [round(load, 2) for load in os.getloadavg()],
        }

    def _publish(self, events: list[Event]) -> None:
        if self._producer is None:
            connection = broker.connection(self._redis_url)
            self._producer = kombu.Producer(connection, exchange=get_exchange(connection))
        self._producer.publish(
            encode(events),
            content_type="application/json",
            content_encoding="utf-8",
            routing_key="task.multi",
        )

    def _disconnect(self) -> None:
        if self._producer is not None:
            producer, self._producer = self._producer, None
            with suppress(Exception):
                producer.__connection__.collect()


class WatchedStepper(Stepper):
    """Reports claimed steps, not messages: one that is stale or repeated is no step."""

    def __init__(self, *arguments: Any, events: TaskEvents, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._events = events

    def _work(self, claim: Claim) -> None:
        instance = claim.snapshot.instance
        run = self._events.begin(
            instance.id, instance.step, process=instance.process, task=instance.task
        )
        try:
            super()._work(claim)
        except BaseException as error:
            # Its message may quote data.
            self._events.end(run, failure=type(error).__name__)
            raise
        self._events.end(run)

    def close(self) -> None:
        super().close()
        self._events.close()


# Flower shows the answers to these two, and Celery's own would say how to reach Redis.


@inspect_command()  # type: ignore[untyped-decorator]
def conf(state: Any, **_: object) -> dict[str, Any]:
    return {}


@inspect_command()  # type: ignore[untyped-decorator]
def stats(state: Any, **_: object) -> dict[str, Any]:
    return {**state.consumer.controller.stats(), "broker": {"transport": "redis"}}
