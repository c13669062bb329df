"""Publishes wake-ups and announcements, in groups and off the caller's path."""

import heapq
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import redis

from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import encode
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.messages import due_message, step_message

logger = logging.getLogger("stepwell.publisher")

HORIZON_MS = 60_000
CROWDED_HORIZON_MS = 1000
MAX_TIMERS = 5000
"""ETA tasks wait in workers' memory, so each process has only this many out at a time."""


class Publisher:
    """Sends messages to Redis. One that cannot be sent is dropped, for the reconciler to resend."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._connection: Any = broker.client.connection_pool.make_connection()
        self._wake_ups: list[tuple[WakeUp, float | None]] = []
        self._due_timers: list[dict[str, Any]] = []
        self._topics: list[str] = []
        self._timers: list[float] = []
        self._changed = threading.Condition()
        self._closing = False
        self._failing = False
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)
        self._thread.start()

    def wake(self, wake_ups: Sequence[WakeUp]) -> None:
        if not wake_ups:
            return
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

    def put_back(self, timer: dict[str, Any]) -> None:
        """Return to its queue the message of a timer that fell due while the worker had no room."""
        with self._changed:
            self._due_timers.append(timer)
            self._changed.notify()

    def announce(self, topics: Sequence[str]) -> None:
        if topics:
            with self._changed:
                self._topics += topics
                self._changed.notify()

    def horizon_ms(self) -> int:
        """Return how far ahead a timer may be published at the moment."""
        with self._changed:
            self._forget_due_timers()
            return HORIZON_MS if len(self._timers) < MAX_TIMERS else CROWDED_HORIZON_MS

    def close(self) -> None:
        """Send what is waiting, then stop."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()
        self._connection.disconnect()

    def _forget_due_timers(self) -> None:
        now = time.time()
        while self._timers and self._timers[0] <= now:
            heapq.heappop(self._timers)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._wake_ups or self._due_timers or self._topics or self._closing
                )
                wake_ups, self._wake_ups = self._wake_ups, []
                due_timers, self._due_timers = self._due_timers, []
                topics, self._topics = self._topics, []
            if not (wake_ups or due_timers or topics):
                return
            try:
                self._send(wake_ups, due_timers, topics)
                self._failing = False
            except Exception as error:
                if not self._failing:
                    logger.warning("cannot publish to Redis, so work will be late: %s", error)
                self._failing = True
                self._connection.disconnect()

    def _send(
        self,
        wake_ups: list[tuple[WakeUp, float | None]],
        due_timers: list[dict[str, Any]],
        topics: list[str],
    ) -> None:
        by_queue: defaultdict[str, list[bytes]] = defaultdict(list)
        for wake_up, eta in wake_ups:
            queue = self._broker.queue_name(wake_up.pool)
            by_queue[queue].append(step_message(wake_up, queue, eta))
        for timer in due_timers:
            by_queue[timer["properties"]["delivery_info"]["routing_key"]].append(due_message(timer))
        commands: list[tuple[object, ...]] = [
            ("LPUSH", queue, *messages) for queue, messages in by_queue.items()
        ]
        if topics:
            commands.append(("PUBLISH", self._broker.announcements, encode(topics)))
        try:
            self._execute(commands)
        except (redis.ConnectionError, redis.ReadOnlyError):
            # The connection may only have been stale, and a repeated message does no harm.
            self._connection.disconnect()
            self._execute(commands)

    def _execute(self, commands: list[tuple[object, ...]]) -> None:
        """Run the commands on a bare connection. A client's pool and pipeline cost too much."""
        self._connection.send_packed_command(self._connection.pack_commands(commands))
        for _ in commands:
            self._connection.read_response()
