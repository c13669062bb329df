"""Schedules. Each write gives a row a new revision, and a firing needs the one that it read."""

from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.machine.state import SETTLED
from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.paging import Listing, Page, PageRequest, Text, read_page


class ScheduleRow(NamedTuple):
    name: str
    request: str
    version: int
    revision: UUID
    next_at: datetime | None
    last_at: datetime | None
    last_instance: UUID | None
    last_error: str | None
    skipped: int
    last_skipped_at: datetime | None


class DueSchedule(NamedTuple):
    """What a worker learns as it locks a schedule that is due."""

    due: datetime
    now: datetime
    previous_is_unsettled: bool


_COLUMNS = ", ".join(ScheduleRow._fields)

_LISTING = Listing(
    name="schedules",
    columns=_COLUMNS,
    source="stepwell.schedules",
    sorts={"name": {"name": Text}},
    default_order="asc",
)

_LOCK = "SELECT FROM stepwell.schedules WHERE name = %s FOR UPDATE"

# A paused schedule is one that has no timing.
_PUT = f"""
    INSERT INTO stepwell.schedules AS old (name, request, version, timing, next_at)
    VALUES (%(name)s, %(request)s, %(version)s, %(timing)s, %(next_at)s)
    ON CONFLICT (name) DO UPDATE SET
        request = excluded.request, version = excluded.version,
        timing = CASE WHEN old.timing IS NOT NULL OR %(resume)s THEN excluded.timing END,
        next_at = CASE
            WHEN old.timing = excluded.timing THEN old.next_at
            WHEN old.timing IS NOT NULL OR %(resume)s THEN excluded.next_at END,
        revision = DEFAULT, retry_at = NULL, last_error = NULL
    RETURNING {_COLUMNS}
"""

_READ = f"SELECT {_COLUMNS} FROM stepwell.schedules WHERE name = %s"

_DELETE = "DELETE FROM stepwell.schedules WHERE name = %s"

# The locks end with the statement. They keep the rows that others hold from filling the batch.
_READ_DUE = f"""
    SELECT {_COLUMNS} FROM stepwell.schedules
    WHERE next_at <= stepwell.now() AND (retry_at IS NULL OR retry_at <= stepwell.now())
        AND {NOT_ON_HOLD}
    ORDER BY next_at LIMIT %s FOR UPDATE SKIP LOCKED
"""

_LOCK_IF_DUE = f"""
    SELECT next_at, greatest(next_at, stepwell.now()),
        (SELECT status FROM stepwell.instances WHERE id = last_instance)
    FROM stepwell.schedules WHERE name = %s AND revision = %s AND {NOT_ON_HOLD}
    FOR UPDATE SKIP LOCKED
"""

_MOVE_ON = """
    UPDATE stepwell.schedules SET revision = DEFAULT, retry_at = NULL,
        next_at = %(next_at)s, last_at = %(last_at)s,
        last_instance = %(last_instance)s, last_error = %(last_error)s,
        skipped = %(skipped)s, last_skipped_at = %(last_skipped_at)s
    WHERE name = %(name)s
"""

_SET_ASIDE = """
    UPDATE stepwell.schedules
    SET revision = DEFAULT, retry_at = stepwell.now() + %s, last_error = %s
    WHERE name = (
        SELECT name FROM stepwell.schedules WHERE name = %s AND revision = %s FOR UPDATE SKIP LOCKED
    )
"""


def lock_and_read_clock(connection: Connection, name: str) -> datetime:
    """Lock the schedule, and return a time later than any occurrence that it has started."""
    connection.execute(_LOCK, [name])
    now: datetime = connection.execute("SELECT stepwell.now()").fetchall()[0][0]
    return now


def put(
    connection: Connection,
    name: str,
    request: str,
    *,
    version: int,
    timing: str | None,
    next_at: datetime | None,
    resume: bool,
) -> ScheduleRow:
    """Create or replace a schedule. No `timing` pauses it, and only `resume` ends a pause.

    A schedule that has this timing already keeps its `next_at`.
    """
    params = {"name": name, "request": request, "version": version}
    when = {"timing": timing, "next_at": next_at, "resume": resume}
    (row,) = connection.execute(_PUT, params | when).fetchall()
    return ScheduleRow(*row)


def read(connection: Connection, name: str) -> ScheduleRow | None:
    row = connection.execute(_READ, [name]).fetchone()
    return ScheduleRow(*row) if row else None


def list_by_name(connection: Connection, request: PageRequest) -> Page:
    return read_page(connection, _LISTING, request, conditions={}, values={})


def delete(connection: Connection, name: str) -> bool:
    return connection.execute(_DELETE, [name]).rowcount == 1


def read_due(connection: Connection, limit: int) -> list[ScheduleRow]:
    return [ScheduleRow(*row) for row in connection.execute(_READ_DUE, [limit])]


def lock_if_due(connection: Connection, row: ScheduleRow) -> DueSchedule | None:
    """Lock the schedule, unless it has changed since it was read or somebody else has it."""
    found = connection.execute(_LOCK_IF_DUE, [row.name, row.revision]).fetchone()
    if found is None:
        return None
    due, now, status = found
    return DueSchedule(due, now, previous_is_unsettled=status is not None and status not in SETTLED)


def move_on(connection: Connection, row: ScheduleRow) -> None:
    """Store the result of a firing, and the next occurrence."""
    connection.execute(_MOVE_ON, row._asdict())


def set_aside(connection: Connection, row: ScheduleRow, pause: timedelta, error: str) -> None:
    connection.execute(_SET_ASIDE, [pause, error, row.name, row.revision])
