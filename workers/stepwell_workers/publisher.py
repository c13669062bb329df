"""Publishes wake-ups and announcements, in groups and off the caller's path."""

import heapq
import logging
import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import kombu

from stepwell_engine.engine import WakeUp
from stepwell_schema.values import encode
from stepwell_workers import broker
from stepwell_workers.broker import ANNOUNCEMENTS

__all__ = ["ANNOUNCEMENTS", "Publisher"]

logger = logging.getLogger("stepwell.publisher")

HORIZON_MS = 60_000
CROWDED_HORIZON_MS = 1000
MAX_TIMERS = 5000
"""ETA tasks wait in workers' memory, so each process has only this many out at a time."""


class Publisher:
    """A message that cannot be sent is dropped: the reconciler will send it again."""

    def __init__(self, redis_url: str) -> None:
        self._redis_url = redis_url
        self._redis = broker.redis_client(redis_url)
        self._producer: Any = None
        self._wake_ups: list[tuple[WakeUp, float | None]] = []
        self._topics: list[str] = []
        self._timers: list[float] = []
        self._changed = threading.Condition()
        self._closing = False
        self._failing = False
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)
        self._thread.start()

    def wake(self, wake_ups: Sequence[WakeUp]) -> None:
        now = time.time()
        with self._changed:
            self._forget_due_timers()
            for wake_up in wake_ups:
                # By the distance alone, since this clock may not agree with the database's.
                wait_s = (wake_up.due_at - wake_up.sent_at).total_seconds()
                self._wake_ups.append((wake_up, now + wait_s if wait_s > 0 else None))
                if wait_s > 0:
                    heapq.heappush(self._timers, now + wait_s)
            self._changed.notify()

    def announce(self, topics: Sequence[str]) -> None:
        if topics:
            with self._changed:
                self._topics += topics
                self._changed.notify()

    def horizon_ms(self) -> int:
        """How far ahead a timer may be published at the moment."""
        with self._changed:
            self._forget_due_timers()
            return HORIZON_MS if len(self._timers) < MAX_TIMERS else CROWDED_HORIZON_MS

    def close(self) -> None:
        """Send what is waiting, then stop."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()
        self._disconnect()
        self._redis.close()

    def _forget_due_timers(self) -> None:
        now = time.time()
        while self._timers and self._timers[0] <= now:
            heapq.heappop(self._timers)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wake_ups or self._topics or self._closing)
                wake_ups, self._wake_ups = self._wake_ups, []
                topics, self._topics = self._topics, []
            if not wake_ups and not topics:
                return
            try:
                self._send(wake_ups, topics)
                self._failing = False
            except Exception as error:
                if not self._failing:
                    logger.warning("cannot publish to Redis, so work will be late: %s", error)
                self._failing = True
                self._disconnect()

    def _send(self, wake_ups: list[tuple[WakeUp, float | None]], topics: list[str]) -> None:
        if wake_ups:
            producer = self._connect()
            with producer.batch():
                for wake_up, eta in wake_ups:
                    _publish(producer, wake_up, eta)
        if topics:
            self._redis.publish(ANNOUNCEMENTS, encode(topics))

    def _connect(self) -> Any:
        if self._producer is None:
            self._producer = kombu.Producer(broker.connection(self._redis_url), auto_declare=False)
        return self._producer

    def _disconnect(self) -> None:
        if self._producer is not None:
            producer, self._producer = self._producer, None
            producer.__connection__.collect()


def _publish(producer: Any, wake_up: WakeUp, eta: float | None) -> None:
    """A Celery task message, protocol 2. Building it here costs a tenth of `apply_async`."""
    arguments = [wake_up.instance_id, wake_up.step, wake_up.process, wake_up.task]
    producer.publish(
        encode([arguments, {}, None]),
        content_type="application/json",
        content_encoding="utf-8",
        routing_key=broker.queue_name(wake_up.pool),
        headers={
            "lang": "py",
            "task": broker.STEP_TASK,
            "id": broker.task_id(wake_up.instance_id, wake_up.step),
            # Not `shadow`, which would have each worker keep a count for every name.
            "argsrepr": broker.task_title(wake_up.process, wake_up.task),
            "eta": eta and datetime.fromtimestamp(eta, UTC).isoformat(),
            "sent_at": wake_up.sent_at.isoformat(),
        },
    )
