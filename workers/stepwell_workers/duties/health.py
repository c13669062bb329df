"""Decides whether a worker is making progress, and so whether a restart could help."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import redis

from stepwell_engine.operations.hold import EXPLANATION
from stepwell_engine.troubles import Trouble, why_work_stops
from stepwell_workers.duties.heartbeat import Heartbeat
from stepwell_workers.shared import lanes
from stepwell_workers.shared.background import Duty
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.hold_watcher import HoldWatcher
from stepwell_workers.shared.trouble_watcher import TroubleWatcher

STUCK_AFTER_S = 10
_LOOK_EVERY_S = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Vitals:
    """A worker's signs of life. Each `_s` is how long that has been true without a break."""

    loop_still_s: float = 0
    messages_waiting_s: float = 0
    slots_free_s: float = 0
    consumer_still_s: float = 0
    stopping: bool = False
    on_hold: bool = False
    reaches_postgres: bool = True
    reaches_redis: bool = True
    troubles: Sequence[Trouble] = ()


def verdict(vitals: Vitals) -> tuple[int, dict[str, str]]:
    """Return the health check's status and body. An outage is no 503: no restart would cure it."""
    servers = {
        "postgres": "ok" if vitals.reaches_postgres else "unavailable",
        "redis": "ok" if vitals.reaches_redis else "unavailable",
    }
    neglect_s = min(vitals.messages_waiting_s, vitals.slots_free_s, vitals.consumer_still_s)
    if vitals.loop_still_s > STUCK_AFTER_S:
        reason = f"the event loop has not run for {vitals.loop_still_s:.0f} s"
    elif neglect_s > STUCK_AFTER_S and vitals.reaches_redis and not vitals.stopping:
        reason = f"no message was taken for {neglect_s:.0f} s, though some wait and slots are free"
    elif vitals.on_hold and not vitals.stopping:
        return 200, {"status": "restored", "reason": EXPLANATION, **servers}
    elif (reason := why_work_stops(vitals.troubles)) and not vitals.stopping:
        return 200, {"status": "degraded", "reason": reason, **servers}
    else:
        return 200, {"status": "stopping" if vitals.stopping else "ok", **servers}
    return 503, {"status": "stuck", "reason": reason, **servers}


@dataclass
class Monitor:
    """Measures a worker's signs of life in its event loop, for another thread to read."""

    broker: Broker
    pools: Sequence[str]
    heartbeat: Heartbeat
    hold: HoldWatcher
    watcher: TroubleWatcher
    free_slots: Callable[[], int]

    def __post_init__(self) -> None:
        self._seen = Vitals()
        self._loop_ran_at = self._consumer_progress_at = time.monotonic()
        self._queues_empty_at = self._slots_full_at = time.monotonic()
        # Two duties, since a frozen Redis holds up the second.
        self.duties = (
            Duty("watching the event loop", self._note_loop_ran, _LOOK_EVERY_S),
            Duty("watching the queues", self._look_at_queues, _LOOK_EVERY_S),
        )

    def vitals(self) -> Vitals:
        return replace(
            self._seen,
            loop_still_s=time.monotonic() - self._loop_ran_at,
            stopping=self.heartbeat.stopping,
            on_hold=self.hold.on_hold,
            troubles=self.watcher.troubles,
            reaches_postgres=self.heartbeat.reaches_database(),
        )

    def note_consumer_progress(self) -> None:
        """Record that the consumer took a message, or tried to connect."""
        self._consumer_progress_at = time.monotonic()

    def _note_loop_ran(self) -> None:
        self._loop_ran_at = time.monotonic()

    def _look_at_queues(self) -> None:
        waiting = self._queues_with_messages()
        now = time.monotonic()
        if not waiting:
            self._queues_empty_at = now
        if not self.free_slots():
            self._slots_full_at = now
        self._seen = Vitals(
            messages_waiting_s=now - self._queues_empty_at,
            slots_free_s=now - self._slots_full_at,
            consumer_still_s=now - self._consumer_progress_at,
            reaches_redis=waiting is not None,
        )

    def _queues_with_messages(self) -> int | None:
        """Count the lists that show a backlog. Return None if Redis would not hand one out."""
        queries = self.broker.client.pipeline(transaction=False)
        # Taking a message is a write, which a demoted or paused Redis does not allow.
        queries.delete("stepwell.no-such-key")
        queues = map(self.broker.queue_name, self.pools)
        queries.exists(*(key for queue in queues for key in lanes.keys_of(queue)))
        try:
            return int(queries.execute()[-1])
        except redis.RedisError:
            return None
