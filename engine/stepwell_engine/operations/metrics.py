"""Adding a process's counts to the installation's totals, and reading them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from stepwell_engine.counts import BY_PROCESS, NAMED_BY_USERS, Key
from stepwell_engine.engine import Engine
from stepwell_engine.store import call_queues, definitions, hold, metrics, overview, workers
from stepwell_engine.store.database import Connection
from stepwell_engine.store.metrics import Concern as Concern

MAX_PROCESSES = 1000
MAX_CODES_PER_PROCESS = 100
"""It is also the limit of a process's schedules."""
MAX_COUNTED = 10_000
"""The most instances that are counted for each concern."""
_STEPS_SAMPLED = 100
"""How many of a pool's longest waiting steps are read to find the oldest."""
OTHER = "(other)"
"""The label of whatever comes after a limit is reached."""


def save_counts(engine: Engine) -> None:
    """Add this process's counts to the totals. If that fails, they are kept for next time."""
    amounts = engine.counts.take()
    if not amounts:
        return
    try:
        with engine.database.connection() as connection:
            bounded = _within_limits(connection, amounts)
            try:
                metrics.add(connection, bounded)
            finally:
                # A write whose reply is lost may have committed, and must not count twice.
                if connection.broken:
                    amounts = {}
    except Exception:
        engine.counts.put_back(amounts)
        raise


def _within_limits(connection: Connection, amounts: Mapping[Key, float]) -> dict[Key, float]:
    """Count labels beyond the limits as `OTHER`. Concurrent savers may overshoot a little."""
    processes = {subject for metric, subject, _ in amounts if metric in BY_PROCESS}
    details: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for metric, process, detail in metrics.keys_of(connection, {*processes, OTHER}):
        details[metric, process].add(detail)
    counted = {process for _, process in details}
    if new := sorted(processes - counted):
        room = max(MAX_PROCESSES - metrics.count_processes(connection), 0)
        counted.update(new[:room])

    bounded: defaultdict[Key, float] = defaultdict(float)
    for (metric, subject, detail), amount in amounts.items():
        if metric in BY_PROCESS and subject not in counted:
            subject = OTHER
        if metric in NAMED_BY_USERS:
            known = details[metric, subject]
            if detail not in known and len(known) >= MAX_CODES_PER_PROCESS:
                detail = OTHER
            known.add(detail)
        bounded[metric, subject, detail] += amount
    return bounded


@dataclass(frozen=True, slots=True)
class Overdue:
    """How long the oldest work of each kind has been due without a worker taking it, or 0."""

    steps_s: Mapping[str, float]
    """By pool. A timer that has come is a step."""
    schedules_s: float
    timeouts_s: float


def read_overdue(connection: Connection, pools: Sequence[str]) -> Overdue:
    """Read it from the heads of indexes, so that the cost does not grow with the backlog."""
    backlogs = overview.backlogs(connection, pools, most=_STEPS_SAMPLED)
    schedule, timeout = metrics.oldest_due(connection)
    now = metrics.now(connection)

    def age_s(due_at: datetime | None) -> float:
        return max((now - (due_at or now)).total_seconds(), 0)

    steps_s = {pool: age_s(backlogs[pool][1]) if pool in backlogs else 0 for pool in pools}
    return Overdue(steps_s, age_s(schedule), age_s(timeout))


@dataclass(frozen=True, slots=True)
class Reading:
    now: datetime
    totals: Mapping[Key, float]
    workers: Mapping[str, int]
    """How many are live and take work, for every known pool."""
    on_hold: bool
    concerns: Mapping[Concern, Counter[str]]
    """How many instances of each process are undoing, or need a person."""
    undoing_idle_s: Mapping[str, float]
    """By process, the longest time for which an undoing instance has not changed."""
    overdue: Overdue
    held_back: Mapping[str, int]
    """By pool, how many steps wait for room in a worker, up to `MAX_COUNTED`."""


def read_metrics(engine: Engine) -> Reading:
    with engine.database.connection() as connection:
        serving = count_workers(connection)
        on_hold = hold.read(connection).on_hold
        overdue = read_overdue(connection, list(serving))
        held_back = call_queues.counts(connection, list(serving), most=MAX_COUNTED)
        rows = metrics.concerns(connection, most=MAX_COUNTED)
        now, totals = metrics.now(connection), metrics.totals(connection)

    concerns: defaultdict[Concern, Counter[str]] = defaultdict(Counter)
    idle_s: defaultdict[str, float] = defaultdict(float)
    for concern, process, count, changed_at in rows:
        label = process if len(concerns[concern]) < MAX_PROCESSES else OTHER
        concerns[concern][label] += count
        if concern == "undoing":
            idle_s[label] = max(idle_s[label], (now - changed_at).total_seconds())
    return Reading(now, totals, serving, on_hold, concerns, idle_s, overdue, held_back)


def count_workers(connection: Connection) -> Mapping[str, int]:
    serving = Counter(dict.fromkeys(definitions.read_pools(connection), 0))
    for worker in workers.live_workers(connection):
        serving.update(dict.fromkeys(worker.pools, 0 if worker.stopping else 1))
    return serving


def count_parked(engine: Engine) -> Mapping[str, int]:
    """Count the waiting external tasks by process. The cost grows with their number."""
    with engine.database.connection() as connection:
        rows = metrics.parked_by_process(connection)
    parked: Counter[str] = Counter()
    for rank, (process, count) in enumerate(rows):
        parked[process if rank < MAX_PROCESSES else OTHER] += count
    return parked
