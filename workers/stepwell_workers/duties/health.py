"""Whether a worker is making progress, and so whether restarting it could help."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import redis

from stepwell_engine.operations.hold import EXPLANATION
from stepwell_workers.duties.presence import Presence
from stepwell_workers.shared.broker import queue_name
from stepwell_workers.shared.hold_watcher import HoldWatcher

STUCK_AFTER_S = 10
_LOOK_EVERY_S = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Vitals:
    """Each `_s` is how long something has been so without a break."""

    loop_still_s: float = 0
    messages_waiting_s: float = 0
    slots_free_s: float = 0
    consumer_still_s: float = 0
    stopping: bool = False
    on_hold: bool = False
    reaches_postgres: bool = True
    reaches_redis: bool = True


def verdict(vitals: Vitals) -> tuple[int, dict[str, str]]:
    """An HTTP status and a body. A server's outage is only reported: no restart would cure it."""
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
    else:
        return 200, {"status": "stopping" if vitals.stopping else "ok", **servers}
    return 503, {"status": "stuck", "reason": reason, **servers}


class Monitor:
    """Takes a worker's vitals in its event loop, for another thread to read."""

    def __init__(
        self,
        redis_client: redis.Redis,
        pools: Sequence[str],
        *,
        presence: Presence,
        hold: HoldWatcher,
        free_slots: Callable[[], int],
    ) -> None:
        self._redis = redis_client
        self._pools = pools
        self._presence = presence
        self._hold = hold
        self._free_slots = free_slots
        self._seen = Vitals()
        self._loop_ran_at = self._consumer_moved_at = time.monotonic()

    def vitals(self) -> Vitals:
        return replace(
            self._seen,
            loop_still_s=time.monotonic() - self._loop_ran_at,
            stopping=self._presence.stopping,
            on_hold=self._hold.on_hold,
            reaches_postgres=self._presence.reaches_database(),
        )

    def note_consumer_moved(self) -> None:
        """It took a message, or tried to connect."""
        self._consumer_moved_at = time.monotonic()

    def watch_loop(self) -> None:
        """Apart from `watch_queues`, which a frozen Redis holds up."""
        while True:
            self._loop_ran_at = time.monotonic()
            time.sleep(_LOOK_EVERY_S)

    def watch_queues(self) -> None:
        empty_at = full_at = time.monotonic()
        while True:
            time.sleep(_LOOK_EVERY_S)
            waiting = self._queues_with_messages()
            now = time.monotonic()
            empty_at = empty_at if waiting else now
            full_at = full_at if self._free_slots() else now
            self._seen = Vitals(
                messages_waiting_s=now - empty_at,
                slots_free_s=now - full_at,
                consumer_still_s=now - self._consumer_moved_at,
                reaches_redis=waiting is not None,
            )

    def _queues_with_messages(self) -> int | None:
        """None if Redis would not let the consumer take one."""
        queries = self._redis.pipeline(transaction=False)
        # Taking a message is a write, which a demoted or paused Redis does not allow.
        queries.delete("stepwell:no-such-key")
        queries.exists(*map(queue_name, self._pools))
        try:
            return int(queries.execute()[-1])
        except redis.RedisError:
            return None
