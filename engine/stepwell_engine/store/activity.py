"""Counts of instances by the minute in which they started, ended or failed."""

from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.overview import walk
from stepwell_engine.store.reading import NEEDS_ATTENTION

Event: TypeAlias = Literal["started", "ended"]

# Each has the time and the condition of one index: `instances_by_created`, which also holds the
# children, and `instances_settled_roots`.
_NEWEST_FIRST: dict[Event, str] = {
    "started": """
        SELECT created_at AS at, process, parent_id FROM stepwell.instances
        WHERE created_at >= %(since)s AND created_at < %(before)s ORDER BY created_at DESC
    """,
    "ended": """
        SELECT updated_at AS at, process, parent_id FROM stepwell.instances
        WHERE parent_id IS NULL AND status IN ('completed', 'raised', 'failed', 'cancelled')
            AND updated_at >= %(since)s AND updated_at < %(before)s ORDER BY updated_at DESC
    """,
}

# WITH TIES lets the next walk go on from a time alone. Ties are the rows of one statement.
_COUNT = """
    SELECT date_trunc('minute', at), process, count(*) FILTER (WHERE parent_id IS NULL),
        count(*), min(at)
    FROM ({newest_first} FETCH FIRST {most} ROWS WITH TIES) AS walked
    GROUP BY 1, 2
"""

_FAILURES = f"""
    SELECT date_trunc('minute', greatest(updated_at, %(since)s - interval '1 minute')), count(*)
    FROM (
        SELECT updated_at FROM stepwell.instances WHERE {NEEDS_ATTENTION} AND {{in_reach}}
        ORDER BY created_at DESC, id DESC LIMIT %(most)s
    ) AS newest
    GROUP BY 1
"""


class Span(NamedTuple):
    since: datetime
    before: datetime

    def overlaps(self, other: "Span") -> bool:
        return self.since < other.before and other.since < self.before


class Counted(NamedTuple):
    roots: list[tuple[datetime, str, int]]
    """A minute, a process, and how many of its roots."""
    rows_read: int
    rest: Span | None
    """The older part of the span, if the count stopped short of it."""


def count_roots(connection: Connection, event: Event, span: Span, *, most: int) -> Counted:
    """Count the roots that started or ended in a span, newest first, reading about `most` rows."""
    query = _COUNT.format(newest_first=_NEWEST_FIRST[event], most=most)
    rows = walk(connection, query, span._asdict())
    rows_read = sum(row[3] for row in rows)
    rest = Span(span.since, min(row[4] for row in rows)) if rows_read >= most else None
    return Counted([row[:3] for row in rows if row[2]], rows_read, rest)


def has_more_than(connection: Connection, event: Event, span: Span, rows: int) -> bool:
    """Say whether a count of the whole span would read more than so many rows."""
    query = f"SELECT FROM ({_NEWEST_FIRST[event]} OFFSET {rows} LIMIT 1) AS beyond"
    return bool(walk(connection, query, span._asdict()))


def count_failures(
    connection: Connection, since: datetime, *, most: int, processes: reach.Reach = None
) -> tuple[dict[datetime, int], bool]:
    """Count what needs attention by the minute of its last change, and say whether that is all.

    Those from before `since` are given under the minute before it.
    """
    counts = dict(walk(connection, _FAILURES, {"since": since, "most": most}, processes))
    return counts, sum(counts.values()) < most
