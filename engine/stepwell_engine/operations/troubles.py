"""Finding what keeps Postgres from storing work, and work that no worker is there to do."""

import logging
import math
import time

from stepwell_engine.errors import Unavailable
from stepwell_engine.operations.metrics import count_workers, read_overdue
from stepwell_engine.store import call_queues, failures, health, hold
from stepwell_engine.store.database import Connection, Database
from stepwell_engine.store.workers import HEARTBEAT_S
from stepwell_engine.troubles import Trouble

logger = logging.getLogger("stepwell.database")

DISK_FULL_FOR_S = 60
"""How long a write that found no room is remembered. Small writes go on succeeding meanwhile."""
UNSERVED_AFTER_S = 30
"""How long work may wait without a worker, as while one restarts."""
_LOG_AGAIN_AFTER_S = 60

READ_ONLY = Trouble(
    "postgres_read_only",
    "The database is read-only, so nothing starts or moves. Promote it if it is a standby, or "
    "turn `default_transaction_read_only` off.",
)
DISK_FULL = Trouble(
    "postgres_disk_full",
    "The database's disk is full: within the last minute a write found no room. Work goes on by "
    "itself once there is some.",
)
NOT_DURABLE = Trouble(
    "postgres_not_durable",
    "Postgres runs with `fsync` off, so a crash of its machine can lose work and repeat an "
    "`only_once` call. Turn it on.",
    stops_work=False,
)


class DatabaseCheck:
    """Looks for troubles each time that it is called, and logs why statements have failed."""

    def __init__(self, database: Database, *, with_workers: bool) -> None:
        self._database = database
        self._with_workers = with_workers
        self._found: list[Trouble] = []
        self._logged_at: dict[str, float] = {}
        self._unshared_disk_full_at = -math.inf
        self._unserved_since = math.inf

    def __call__(self) -> list[Trouble]:
        self._note_failures()
        # A second try, since one dead connection is no outage.
        for _ in range(2):
            try:
                with self._database.connection() as connection:
                    self._found = self._look(connection)
                return self._found
            except Unavailable as error:
                reason = str(error)
        if reason == failures.DISK_FULL:
            return [DISK_FULL]
        if reason == failures.BUSY:
            return self._found
        outage = Trouble("postgres_unreachable", f"{reason[0].upper()}{reason[1:]}.")
        # A full disk can take Postgres down.
        return [outage, DISK_FULL] if self._has_met_full_disk() else [outage]

    def _note_failures(self) -> None:
        now, reasons = time.monotonic(), self._database.take_failures()
        if failures.DISK_FULL in reasons:
            self._unshared_disk_full_at = now
        for reason in reasons - {failures.DISK_FULL, failures.READ_ONLY, failures.UNREACHABLE}:
            if now > self._logged_at.get(reason, -math.inf) + _LOG_AGAIN_AFTER_S:
                self._logged_at[reason] = now
                logger.warning("%s", reason)

    def _has_met_full_disk(self) -> bool:
        return time.monotonic() < self._unshared_disk_full_at + DISK_FULL_FOR_S

    def _look(self, connection: Connection) -> list[Trouble]:
        state = health.read_state(connection, disk_full_within_s=DISK_FULL_FOR_S)
        found = []
        if state.is_read_only:
            found.append(READ_ONLY)
            self._database.seek_primary()
        if state.disk_was_full or self._has_met_full_disk():
            found.append(DISK_FULL)
        if self._has_met_full_disk() and not state.is_read_only:
            health.record_disk_full(connection)
            self._unshared_disk_full_at = -math.inf
        # Workers that cannot write their heartbeats only look dead.
        unserved = _unserved(connection) if self._with_workers and not found else []
        if self._has_lasted(bool(unserved)):
            found.append(_no_worker(unserved))
        if not state.syncs:
            found.append(NOT_DURABLE)
        if state.lost_settings:
            found.append(_lost_settings(state.lost_settings))
        return found

    def _has_lasted(self, is_unserved: bool) -> bool:
        """After an outage or a step of the clock, live workers need a moment to say so."""
        now = time.monotonic()
        self._unserved_since = min(self._unserved_since, now) if is_unserved else math.inf
        return now - self._unserved_since > 1.5 * HEARTBEAT_S


def _unserved(connection: Connection) -> list[str]:
    """Name what has long been due, and has no live worker."""
    serving = count_workers(connection)
    pools = [pool for pool, workers in serving.items() if not workers]
    if not pools or hold.read(connection).on_hold:
        return []
    overdue = read_overdue(connection, pools)
    waits_s = {f"pool {pool}": seconds for pool, seconds in overdue.steps_s.items()}
    # Only a worker makes a step that was held back due.
    waits_s |= {f"pool {pool}": math.inf for pool, _ in call_queues.queues(connection, pools)}
    if not any(serving.values()):
        waits_s |= {"schedules": overdue.schedules_s, "timeouts": overdue.timeouts_s}
    return [name for name, seconds in waits_s.items() if seconds > UNSERVED_AFTER_S]


def _no_worker(unserved: list[str]) -> Trouble:
    return Trouble(
        "no_worker",
        "Work is overdue, and no live worker serves it. Start one with `stepwell worker`, for "
        "each pool that has none.",
        detail=f"Waiting: {', '.join(unserved)}.",
    )


def _lost_settings(names: list[str]) -> Trouble:
    return Trouble(
        "postgres_settings",
        f"A connection has lost Stepwell's value of {', '.join(f'`{name}`' for name in names)}, as "
        "happens behind a pooler in transaction mode. Make its settings the role's defaults.",
        stops_work=False,
    )
