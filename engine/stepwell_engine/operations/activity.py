"""How many instances started, ended and failed in each period of the last hour and day.

No step writes anything for this. The counts come from the instances' own rows, of which a busy
installation has too many for one request. So each reading counts a bounded number, newest first,
and the server keeps the counts for the next reading to go on from.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, TypeAlias

from stepwell_engine.engine import Engine
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store import activity, metrics
from stepwell_engine.store.activity import Counted, Event, Span
from stepwell_engine.store.database import Connection

MAX_ROWS = 50_000
"""The most rows that one reading counts, for each of starts, endings and failures."""
RECOUNTED_ROWS = 5_000
"""A day with no more rows than this is counted afresh by each reading."""

# A row is stamped before it commits, so the count of the latest moments is not kept.
_COMMIT_TIME = timedelta(seconds=15)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Window(NamedTuple):
    """A row of equal periods, of which the last is under way."""

    period: timedelta
    periods: int

    def span_at(self, moment: datetime) -> Span:
        since = moment - (moment - _EPOCH) % self.period
        return Span(since, since + self.period)

    def spans(self, now: datetime) -> list[Span]:
        return [self.span_at(now - self.period * back) for back in reversed(range(self.periods))]


HOUR = Window(timedelta(minutes=2), 30)
DAY = Window(timedelta(hours=1), 24)


class Count(NamedTuple):
    number: int
    is_whole: bool
    """If not, the true number may be higher."""


@dataclass(frozen=True, slots=True)
class Period:
    since: datetime
    before: datetime
    started: Count
    ended: Count
    """Both are of roots. Endings include failures."""
    failed: Count
    """Those that still need attention."""


@dataclass(frozen=True, slots=True)
class Activity:
    hour: Sequence[Period]
    day: Sequence[Period]


_BySpan: TypeAlias = defaultdict[Span, Counter[str]]


class ActivityCounter:
    """One server's memory of what it has counted. Callers of any scope share it."""

    def __init__(self, *, max_rows: int = MAX_ROWS, recounted_rows: int = RECOUNTED_ROWS) -> None:
        self._max_rows = max_rows
        self._starts = _Series("started", max_rows, recounted_rows)
        self._endings = _Series("ended", max_rows, recounted_rows)
        self._counting = threading.Lock()

    def read(self, engine: Engine, *, caller: Principal = EVERYONE) -> Activity:
        only = caller.processes
        with self._counting, engine.database.connection() as connection:
            now = metrics.now(connection)
            day = Span(DAY.spans(now)[0].since, DAY.span_at(now).before)
            self._starts.count_on(connection, day, now)
            self._endings.count_on(connection, day, now)
            failures, has_all = activity.count_failures(
                connection, day.since, most=self._max_rows, processes=only
            )

            def period(span: Span) -> Period:
                failed = sum(n for at, n in failures.items() if span.since <= at < span.before)
                started, ended = self._starts.total(span, only), self._endings.total(span, only)
                return Period(*span, started, ended, Count(failed, has_all))

            return Activity(*([period(span) for span in it.spans(now)] for it in (HOUR, DAY)))


class _Series:
    """The starts or the endings of each process, by period."""

    def __init__(self, event: Event, max_rows: int, recounted_rows: int) -> None:
        self._event, self._max_rows, self._recounted_rows = event, max_rows, recounted_rows
        self._is_busy = False
        self._forget()

    def _forget(self) -> None:
        self._kept: _BySpan = defaultdict(Counter)
        self._kept_before = _EPOCH
        # The spans before that time that are still to be counted, oldest first.
        self._gaps: list[Span] = []
        self._latest: _BySpan = defaultdict(Counter)
        self._latest_gap: Span | None = None

    def count_on(self, connection: Connection, day: Span, now: datetime) -> None:
        """Count the latest moments afresh, and then as much of the gaps as the limit allows."""
        committed = now - _COMMIT_TIME
        was_busy = self._is_busy
        self._is_busy = activity.has_more_than(connection, self._event, day, self._recounted_rows)
        if not (was_busy and self._is_busy) or committed < self._kept_before:
            self._forget()
        self._move_on(day, committed)

        latest = self._count(connection, Span(committed, day.before), self._max_rows // 2)
        self._latest, self._latest_gap = defaultdict(Counter), latest.rest
        _add(latest, self._latest)
        rows_left = self._max_rows - latest.rows_read
        while self._gaps and rows_left > 0:
            counted = self._count(connection, self._gaps[-1], rows_left)
            _add(counted, self._kept)
            self._gaps[-1:] = [counted.rest] if counted.rest else []
            rows_left -= counted.rows_read

    def total(self, span: Span, processes: Collection[str] | None) -> Count:
        parts = (self._kept[span], self._latest[span])
        number = sum(part[name] for part in parts for name in _among(part, processes))
        gaps = filter(None, [*self._gaps, self._latest_gap])
        return Count(number, is_whole=not any(map(span.overlaps, gaps)))

    def _move_on(self, day: Span, committed: datetime) -> None:
        """Add the time since the last reading to the gaps, and drop what has left its window."""
        gaps = [*self._gaps, Span(self._kept_before, committed)]
        self._gaps = [Span(max(a, day.since), b) for a, b in gaps if b > max(a, day.since)]
        self._kept_before = committed
        oldest = {window.period: window.spans(committed)[0] for window in (HOUR, DAY)}
        for span in [it for it in self._kept if it < oldest[it.before - it.since]]:
            del self._kept[span]

    def _count(self, connection: Connection, span: Span, most: int) -> Counted:
        return activity.count_roots(connection, self._event, span, most=most)


def _add(counted: Counted, totals: _BySpan) -> None:
    for minute, process, roots in counted.roots:
        for window in (HOUR, DAY):
            totals[window.span_at(minute)][process] += roots


def _among(counts: Counter[str], processes: Collection[str] | None) -> Collection[str]:
    return counts if processes is None else processes
