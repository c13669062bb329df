"""Noticing steps of the database's clock, and keeping work moving after a step back."""

import logging
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from stepwell_engine.operations.schedules import Schedule
from stepwell_engine.store import clock, metrics, schedules, workers
from stepwell_engine.store.database import Connection, Database

logger = logging.getLogger("stepwell.clock")

_HARMLESS = timedelta(seconds=1)


class ClockReading(NamedTuple):
    """The database's time, and the monotonic clock before and after the statement that read it."""

    time: datetime
    asked_at: float
    answered_at: float

    def step_since(self, earlier: "ClockReading") -> float:
        """Return the least number of seconds by which it has stepped. Back is negative."""
        moved_s = (self.time - earlier.time).total_seconds()
        shortest_s = self.asked_at - earlier.answered_at
        longest_s = self.answered_at - earlier.asked_at
        return moved_s - min(max(moved_s, shortest_s), longest_s)


def read_clock(connection: Connection) -> ClockReading:
    asked_at = time.monotonic()
    return ClockReading(metrics.now(connection), asked_at, time.monotonic())


def recover_from_step_back(database: Database, lease_ms: int) -> None:
    """If the clock has stepped back, bring back what would wait for it to catch up."""

    def write(connection: Connection) -> timedelta | None:
        if (back := clock.look(connection)) <= _HARMLESS:
            return None
        clock.free_steps(connection, lease_ms=lease_ms)
        _bring_back_schedules(connection)
        workers.remove_future(connection)
        return back

    if back := database.transaction(write):
        logger.warning(
            "the database's clock went back %.0f s or more, so steps, leases and schedules "
            "were brought back with it",
            back.total_seconds(),
        )


def _bring_back_schedules(connection: Connection) -> None:
    found = schedules.lock_all(connection)
    now = schedules.read_clock(connection)
    for row, beat, is_set_aside in found:
        if beat.next_at is None:
            continue
        recurrence = Schedule.of(row).recurrence()
        next_at = recurrence.after_step_back(now, last_at=row.last_at, next_at=beat.next_at)
        if next_at != beat.next_at or is_set_aside:
            schedules.set_beat(connection, row.name, beat._replace(next_at=next_at))
