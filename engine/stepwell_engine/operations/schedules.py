"""Put, read and delete schedules. `occurrences` starts their instances."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.machine.declared import input_marks
from stepwell_engine.machine.marks import mask, secret_values
from stepwell_engine.machine.scrubbing import MASK
from stepwell_engine.operations.replies import Reply, page_reply, present
from stepwell_engine.store import schedules
from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.schedules import ScheduleRow
from stepwell_schema.definition import Definition
from stepwell_schema.schemas import Mismatch
from stepwell_schema.time import TimeError, parse_zone, time_text
from stepwell_schema.time.recurrence import Recurrence, parse_cron, parse_every
from stepwell_schema.values import Json, dumps, encode, loads

LABEL = "schedule"
OVERLAPS = ("skip", "allow")
MAX_INPUT_BYTES = 1024 * 1024

_MAX_NAME_LENGTH = 63
_NAME = re.compile(rf"[A-Za-z0-9_.-]{{1,{_MAX_NAME_LENGTH}}}")


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """What a put asks for. It is stored as JSON, under these names."""

    name: str
    process: str
    cron: str | None = None
    every: str | None = None
    tz: str | None = None
    channel: str | None = None
    input: Json = None
    labels: Mapping[str, str] | None = None
    overlap: str = "skip"
    paused: bool | None = None
    """None leaves a paused schedule paused, and any other running."""

    @classmethod
    def of(cls, row: ScheduleRow) -> "Schedule":
        fields: Any = loads(row.request)
        return cls(**fields)

    def recurrence(self) -> Recurrence:
        if bool(self.cron) == bool(self.every):
            raise Invalid("give exactly one of cron and every")
        try:
            zone = parse_zone(self.tz or "")
        except TimeError as error:
            raise Invalid(f"tz: {error}") from None
        try:
            return parse_every(self.every) if self.every else parse_cron(self.cron or "", zone)
        except TimeError as error:
            raise Invalid(f"{'every' if self.every else 'cron'}: {error}") from None


def put_schedule(engine: Engine, schedule: Schedule) -> Reply:
    if not _NAME.fullmatch(schedule.name):
        raise Invalid(f"name: must be 1 to {_MAX_NAME_LENGTH} of the characters A-Z a-z 0-9 _ . -")
    if schedule.name in (".", ".."):
        raise Invalid("name: . and .. cannot stand in a URL")
    if (schedule.labels or {}).get(LABEL, schedule.name) != schedule.name:
        raise Invalid(f"labels: the key {dumps(LABEL)} is kept for the schedule's name")
    recurrence = schedule.recurrence()
    chosen = engine.catalog.choose(schedule.process, channel=schedule.channel)
    _check_input(chosen.definition, schedule.input)
    request = dumps(present(**vars(schedule)))

    def write(connection: Connection) -> ScheduleRow:
        now = schedules.lock_and_read_clock(connection, schedule.name)
        return schedules.put(
            connection,
            schedule.name,
            request,
            version=chosen.version,
            timing=None if schedule.paused else recurrence.key,
            next_at=None if schedule.paused else recurrence.after(now),
            resume=schedule.paused is False,
        )

    return _reply(engine, engine.database.transaction(write))


def get_schedule(engine: Engine, name: str) -> Reply:
    with engine.database.connection() as connection:
        row = schedules.read(connection, name) if _NAME.fullmatch(name) else None
    if row is None:
        raise _no_schedule(name)
    return _reply(engine, row)


def list_schedules(engine: Engine, request: PageRequest) -> Reply:
    with engine.database.connection() as connection:
        page = schedules.list_by_name(connection, request)
    return page_reply(
        page, lambda row: _reply(engine, ScheduleRow(*(row[key] for key in ScheduleRow._fields)))
    )


def delete_schedule(engine: Engine, name: str) -> Reply:
    with engine.database.connection() as connection:
        if not (_NAME.fullmatch(name) and schedules.delete(connection, name)):
            raise _no_schedule(name)
    return {"deleted": True}


def secrets_in(definition: Definition, input: Json) -> list[Json]:
    return list(secret_values(input_marks(definition, input), input))


def _check_input(definition: Definition, input: Json) -> None:
    """Config is not checked: it is the workers' environment that counts, when they start it."""
    if len(encode(input)) > MAX_INPUT_BYTES:
        raise Invalid(f"input: is over a schedule's limit of {MAX_INPUT_BYTES >> 20} MiB")
    if MASK in secrets_in(definition, input):
        raise Invalid(f"input: a secret is {dumps(MASK)}, as in a reply; give its real value")
    try:
        if definition.input_schema:
            definition.input_schema.conform_submitted(input)
    except Mismatch as error:
        raise Invalid(f"input validation: {error}") from None


def _reply(engine: Engine, row: ScheduleRow) -> Reply:
    schedule = Schedule.of(row)
    shown = {"input": _masked_input(engine, schedule, row.version), "paused": row.next_at is None}
    return present(
        **vars(schedule) | shown,
        next_at=row.next_at and time_text(row.next_at),
        last_at=row.last_at and time_text(row.last_at),
        last_instance=row.last_instance and str(row.last_instance),
        last_error=row.last_error,
        skipped=row.skipped,
        last_skipped_at=row.last_skipped_at and time_text(row.last_skipped_at),
    )


def _masked_input(engine: Engine, schedule: Schedule, put_version: int) -> Json:
    """What was secret at the put stays hidden, and so is what the next start would hide."""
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
    return NotFound(f"there is no schedule {dumps(name[: _MAX_NAME_LENGTH + 1])}")
