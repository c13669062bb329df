"""Put, read, pause and delete schedules. `occurrences` starts their instances."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from msgspec.structs import asdict

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Forbidden, Invalid, NotFound
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.declared import input_marks
from stepwell_engine.machine.labels import BadLabel
from stepwell_engine.machine.marks import mask, secret_values
from stepwell_engine.machine.scrubbing import MASK
from stepwell_engine.machine.state import Process
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import (
    EXAMPLE_INPUT,
    Actor,
    Count,
    Id,
    Name,
    Record,
    Time,
    about,
)
from stepwell_engine.store import schedules
from stepwell_engine.store.database import Connection
from stepwell_engine.store.schedules import Beat, ScheduleRow
from stepwell_schema.definition import Definition, Priority
from stepwell_schema.problems import Problems
from stepwell_schema.schedule import (
    LABEL,
    MAX_SHORT_NAME_LENGTH,
    OVERLAPS,
    SHORT_NAME,
    check_schedule,
    recurrence_of,
)
from stepwell_schema.schemas import Mismatch
from stepwell_schema.time import time_text
from stepwell_schema.time.recurrence import Recurrence
from stepwell_schema.values import Json, dumps, loads


class Schedule(Record, kw_only=True):
    """What a put asks for. It is stored as JSON, under these names."""

    name: Annotated[str, about(example="monthly-rebate")]
    process: Name
    cron: Annotated[str | None, about(example="0 9 1 * *")] = None
    every: str | None = None
    tz: str | None = None
    channel: str | None = None
    input: Annotated[Any, about("Its secrets read `***`.", EXAMPLE_INPUT)] = None
    labels: dict[str, str] | None = None
    priority: Priority | None = None
    overlap: str = "skip"
    catch_up: Annotated[int | None, about("How many missed occurrences start. Absent, 1.")] = None
    paused: bool | None = None
    """None leaves a paused schedule paused, and any other running."""

    @classmethod
    def of(cls, row: ScheduleRow) -> "Schedule":
        return cls(**loads(row.request))

    def recurrence(self) -> Recurrence:
        return recurrence_of(self.cron, self.every, self.tz)


class StoredSchedule(Schedule, kw_only=True):
    """What was put, with its next and last occurrence."""

    overlap: Annotated[str, about(example="skip", enum=list(OVERLAPS))]
    paused: Annotated[bool, about(example=False)]
    next_at: Annotated[Time | None, about("The next occurrence, unless it is paused.")] = None
    last_at: Time | None = None
    last_instance: Id | None = None
    last_error: Annotated[str | None, about("Why the last start was refused.")] = None
    skipped: Annotated[Count, about("The occurrences passed over, for overlap or an outage.")]
    last_skipped_at: Time | None = None
    actor: Actor = None


def put_schedule(
    engine: Engine, schedule: Schedule, *, caller: Principal = EVERYONE
) -> StoredSchedule:
    caller.require_reach(schedule.process)
    problems = Problems()
    check_schedule(asdict(schedule), problems)
    if problems.found:
        raise Invalid(str(problems.found[0]))
    recurrence = schedule.recurrence()
    chosen = engine.catalog.choose(schedule.process, channel=schedule.channel)
    _check_start(engine, Process(chosen.version, chosen.definition), schedule)
    request = dumps(schedule)

    def write(connection: Connection) -> ScheduleRow:
        found = schedules.lock(connection, schedule.name)
        if found and not caller.reaches(Schedule.of(found[0]).process):
            raise Forbidden(f"the name {dumps(schedule.name)} is taken; choose another")
        now = schedules.read_clock(connection)
        beat = _next_beat(found[1] if found else None, recurrence, now, paused=schedule.paused)
        schedules.put(
            connection,
            schedule.name,
            request,
            version=chosen.version,
            process=chosen.name,
            actor=caller.actor,
        )
        return schedules.set_beat(connection, schedule.name, beat)

    return _stored(engine, engine.database.transaction(write))


def set_paused(
    engine: Engine, name: str, *, paused: bool, caller: Principal = EVERYONE
) -> StoredSchedule:
    """Pause or resume a schedule. One that is in that state already stays as it is."""

    def write(connection: Connection) -> ScheduleRow:
        row, old = lock_schedule(connection, name, caller)
        now = schedules.read_clock(connection)
        beat = _next_beat(old, Schedule.of(row).recurrence(), now, paused=paused)
        return schedules.set_beat(connection, name, beat)

    return _stored(engine, engine.database.transaction(write))


def _next_beat(
    old: Beat | None, recurrence: Recurrence, now: datetime, *, paused: bool | None
) -> Beat:
    """Decide the next occurrence. Only a new timing shifts it, and a pause makes nothing up."""
    if old is None or old.next_at is None or old.timing != recurrence.key:
        next_at = recurrence.after(now)
    elif old.paused and old.next_at <= now:
        next_at = recurrence.after(recurrence.newest(old.next_at, now))
    else:
        next_at = old.next_at
    return Beat(recurrence.key, next_at, bool(old and old.paused) if paused is None else paused)


def lock_schedule(connection: Connection, name: str, caller: Principal) -> tuple[ScheduleRow, Beat]:
    found = schedules.lock(connection, name) if SHORT_NAME.fullmatch(name) else None
    if found and caller.reaches(Schedule.of(found[0]).process):
        return found
    raise _no_schedule(name)


def read_row(engine: Engine, name: str, caller: Principal) -> ScheduleRow:
    with engine.database.connection() as connection:
        row = schedules.read(connection, name) if SHORT_NAME.fullmatch(name) else None
    if row and caller.reaches(Schedule.of(row).process):
        return row
    raise _no_schedule(name)


def get_schedule(engine: Engine, name: str, *, caller: Principal = EVERYONE) -> StoredSchedule:
    return _stored(engine, read_row(engine, name, caller))


def list_schedules(
    engine: Engine, request: PageRequest, *, caller: Principal = EVERYONE
) -> PageOf[StoredSchedule]:
    with engine.database.connection() as connection:
        page = schedules.list_by_name(connection, request, caller.processes)
    return page.of(lambda row: _stored(engine, ScheduleRow(*(row[k] for k in ScheduleRow._fields))))


def delete_schedule(engine: Engine, name: str, *, caller: Principal = EVERYONE) -> None:
    def write(connection: Connection) -> None:
        lock_schedule(connection, name, caller)
        schedules.delete(connection, name)

    engine.database.transaction(write)


def secrets_in(definition: Definition, input: Json) -> list[Json]:
    return list(secret_values(input_marks(definition, input), input))


def _check_start(engine: Engine, process: Process, schedule: Schedule) -> None:
    """Refuse what a start would. Config is left to the worker that makes the start."""
    input = schedule.input
    if MASK in secrets_in(process.definition, input):
        raise Invalid(f"input: a secret is {dumps(MASK)}, as in a reply; give its real value")
    labels = {key: text for key, text in (schedule.labels or {}).items() if key != LABEL}
    try:
        new_instance(process, input, environ=engine.environ, origin="caller", labels=labels)
    except BadLabel as error:
        raise Invalid(str(error)) from None
    except Mismatch as error:
        raise Invalid(f"input validation: {error}") from None


def _stored(engine: Engine, row: ScheduleRow) -> StoredSchedule:
    schedule = Schedule.of(row)
    schedule.input = _masked_input(engine, schedule, row.version)
    schedule.paused = row.next_at is None
    return StoredSchedule(
        **asdict(schedule),
        next_at=time_text(row.next_at) if row.next_at else None,
        last_at=time_text(row.last_at) if row.last_at else None,
        last_instance=str(row.last_instance) if row.last_instance else None,
        last_error=row.last_error,
        skipped=row.skipped,
        last_skipped_at=time_text(row.last_skipped_at) if row.last_skipped_at else None,
        actor=row.actor,
    )


def _masked_input(engine: Engine, schedule: Schedule, put_version: int) -> Json:
    """Mask what was secret when the schedule was put, and what the next start would mask."""
    if schedule.input is None:
        return None
    versions = [engine.catalog.choose(schedule.process, version=put_version)]
    with suppress(NotFound):
        versions.append(engine.catalog.choose(schedule.process, channel=schedule.channel))
    shown: Json = schedule.input
    for registered in versions:
        shown = mask(input_marks(registered.definition, shown), shown)
    return shown


def _no_schedule(name: str) -> NotFound:
    return NotFound(f"there is no schedule {dumps(name[: MAX_SHORT_NAME_LENGTH + 1])}")
