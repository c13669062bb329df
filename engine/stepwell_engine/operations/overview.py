"""The installation at a glance, at a cost that does not grow with its history."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from stepwell_engine.engine import Engine
from stepwell_engine.machine.state import STATUSES
from stepwell_engine.operations.metrics import count_workers
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store import definitions, hold, metrics, overview
from stepwell_engine.store.database import Connection

WINDOW_HOURS = 24
MAX_COUNT = 10_000
WINDOWED = ("completed", "raised", "cancelled")
"""Counted only if started within the window. The others may yet need someone, at any age."""


@dataclass(frozen=True, slots=True)
class Pool:
    name: str
    workers: int
    """Those that are live and take work."""
    backlog: int
    waiting_since: datetime | None

    @property
    def is_stuck(self) -> bool:
        return self.backlog > 0 and self.workers == 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    since: datetime
    """When the window began."""
    by_status: Counter[str]
    """Under "failed" are only those that need attention, here and in `by_process`."""
    by_process: Mapping[str, Counter[str]]
    """The process with most instances comes first."""
    failures: Sequence[overview.Tally]
    """Those within the window that need attention, latest first."""
    pools: Sequence[Pool]
    """The stuck ones come first. A caller with `processes` gets none, as they are shared."""
    has_definitions: bool
    on_hold: bool


def read_overview(
    engine: Engine, *, most: int = MAX_COUNT, caller: Principal = EVERYONE
) -> Overview:
    """Read the overview. Counting stops at `most` for each status and each backlog."""
    only = caller.processes
    with engine.database.connection() as connection:
        # A whole minute, so that links which name it do not change with each reading.
        now = metrics.now(connection).replace(second=0, microsecond=0)
        since = now - timedelta(hours=WINDOW_HOURS)
        bounds = {str(status): since if status in WINDOWED else None for status in STATUSES}
        del bounds["failed"]
        tallies = overview.tally(connection, bounds, updated_since=since, most=most, processes=only)
        unattended = overview.needing_attention(
            connection, updated_since=since, most=most, processes=only
        )
        pools = _pools(connection, most=most) if only is None else []
        has_definitions = bool(definitions.read_names(connection, limit=1, processes=only))
        on_hold = hold.read(connection).on_hold

    by_status: Counter[str] = Counter()
    by_process: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tally in (*tallies, *unattended):
        by_status[tally.status] += tally.instances
        by_process[tally.process][tally.status] += tally.instances
    failures = [tally for tally in unattended if tally.updated_lately]
    return Overview(
        since=since,
        by_status=by_status,
        by_process=dict(sorted(by_process.items(), key=lambda row: (-row[1].total(), row[0]))),
        failures=sorted(failures, key=lambda group: group.last_updated_at, reverse=True),
        pools=pools,
        has_definitions=has_definitions,
        on_hold=on_hold,
    )


def _pools(connection: Connection, *, most: int) -> list[Pool]:
    serving = count_workers(connection)
    backlogs = overview.backlogs(connection, list(serving), most=most)
    pools = [Pool(name, count, *backlogs.get(name, (0, None))) for name, count in serving.items()]
    return sorted(pools, key=lambda pool: (not pool.is_stuck, pool.name))
