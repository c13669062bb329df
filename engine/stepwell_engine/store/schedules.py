"""Schedules. Each write gives a row a new revision, and a firing needs the one that it read."""

from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.machine.state import SETTLED
from stepwell_engine.store import reach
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
    actor: str | None


class DueSchedule(NamedTuple):
    """What a worker learns as it locks a schedule that is due."""

    due: datetime
    now: datetime
    previous_is_unsettled: bool
    previous_started_at: datetime | None


class Beat(NamedTuple):
    """Where a schedule stands in its timing."""

    timing: str | None
    """Equal for spellings of one timing."""
    next_at: datetime | None
    """While paused, the occurrence that was next. The first release kept neither of the two."""
    paused: bool


_COLUMNS = ", ".join(ScheduleRow._fields)

_LISTING = Listing(
    name="schedules",
    columns=_COLUMNS,
    large=("request", "last_error"),
    source="stepwell.schedules",
    sorts={"name": {"name": Text}},
    default_order="asc",
)

# A schedule that does not exist yet has no row to lock.
_LOCK_NAME = "SELECT pg_advisory_xact_lock(hashtextextended('schedule ' || %s, 0))"

_LOCK = f"""
    SELECT coalesce(timing, paused_timing), coalesce(next_at, paused_next_at), timing IS NULL,
        {_COLUMNS}
    FROM stepwell.schedules WHERE name = %s FOR UPDATE
"""

_PUT = """
    INSERT INTO stepwell.schedules (name, request, version, process, actor)
    VALUES (%s, %s, %s, %s, %s)
    ON CONFLICT (name) DO UPDATE SET
        request = excluded.request, version = excluded.version, process = excluded.process,
        actor = excluded.actor, last_error = NULL
"""

# A paused schedule is one that has no timing.
_SET_BEAT = f"""
    UPDATE stepwell.schedules SET revision = DEFAULT, retry_at = NULL,
        timing = CASE WHEN NOT %(paused)s THEN %(timing)s END,
        next_at = CASE WHEN NOT %(paused)s THEN %(next_at)s END,
        paused_timing = CASE WHEN %(paused)s THEN %(timing)s END,
        paused_next_at = CASE WHEN %(paused)s THEN %(next_at)s END
    WHERE name = %(name)s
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
        (SELECT status FROM stepwell.instances WHERE id = last_instance),
        (SELECT created_at FROM stepwell.instances WHERE id = last_instance)
    FROM stepwell.schedules WHERE name = %s AND revision = %s AND {NOT_ON_HOLD}
    FOR UPDATE SKIP LOCKED
"""

_MOVE_ON = """
    UPDATE stepwell.schedules SET revision = DEFAULT, retry_at = stepwell.now() + %(pause)s,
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

_LOCK_ALL = f"""
    SELECT coalesce(timing, paused_timing), coalesce(next_at, paused_next_at), timing IS NULL,
        coalesce(retry_at > stepwell.now(), false), {_COLUMNS}
    FROM stepwell.schedules ORDER BY name FOR UPDATE
"""


def lock_all(connection: Connection) -> list[tuple[ScheduleRow, Beat, bool]]:
    """Lock and read every schedule, with whether it has been set aside for a while."""
    rows = connection.execute(_LOCK_ALL).fetchall()
    return [(ScheduleRow(*row[4:]), Beat(*row[:3]), row[3]) for row in rows]


def lock(connection: Connection, name: str) -> tuple[ScheduleRow, Beat] | None:
    connection.execute(_LOCK_NAME, [name])
    found = connection.execute(_LOCK, [name]).fetchone()
    return (ScheduleRow(*found[3:]), Beat(*found[:3])) if found else None


def read_clock(connection: Connection) -> datetime:
    """After `lock`, this is later than any occurrence that the schedule has started."""
    now: datetime = connection.execute("SELECT stepwell.now()").fetchall()[0][0]
    return now


def put(
    connection: Connection,
    name: str,
    request: str,
    *,
    version: int,
    process: str,
    actor: str | None,
) -> None:
    """Create or replace a schedule. `set_beat` must follow, in the same transaction."""
    connection.execute(_PUT, [name, request, version, process, actor])


def set_beat(connection: Connection, name: str, beat: Beat) -> ScheduleRow:
    (row,) = connection.execute(_SET_BEAT, {"name": name, **beat._asdict()}).fetchall()
    return ScheduleRow(*row)


def read(connection: Connection, name: str) -> ScheduleRow | None:
    row = connection.execute(_READ, [name]).fetchone()
    return ScheduleRow(*row) if row else None


def list_by_name(connection: Connection, request: PageRequest, processes: reach.Reach) -> Page:
    conditions = {"reach": "process = ANY(%(reach)s::text[])"}
    values = {"reach": reach.names(processes)}
    return read_page(connection, _LISTING, request, conditions=conditions, values=values)


def delete(connection: Connection, name: str) -> None:
    connection.execute(_DELETE, [name])


def read_due(connection: Connection, limit: int) -> list[ScheduleRow]:
    return [ScheduleRow(*row) for row in connection.execute(_READ_DUE, [limit])]


def lock_if_due(connection: Connection, row: ScheduleRow) -> DueSchedule | None:
    """Lock the schedule, unless it has changed since it was read or somebody else has it."""
    found = connection.execute(_LOCK_IF_DUE, [row.name, row.revision]).fetchone()
    if found is None:
        return None
    due, now, status, started_at = found
    return DueSchedule(due, now, status is not None and status not in SETTLED, started_at)


def move_on(connection: Connection, row: ScheduleRow, *, pause: timedelta | None = None) -> None:
    """Store the result of a firing, and the next occurrence. It is not due during `pause`."""
    connection.execute(_MOVE_ON, {**row._asdict(), "pause": pause})


def set_aside(connection: Connection, row: ScheduleRow, pause: timedelta, error: str) -> None:
    connection.execute(_SET_ASIDE, [pause, error, row.name, row.revision])
