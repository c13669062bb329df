"""Starting the instances of schedules that are due, once each however many workers try."""

import random
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.machine.scrubbing import Scrubber, texts_in
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.operations.schedules import Schedule, lock_schedule, read_row, secrets_in
from stepwell_engine.operations.start import BadConfig, Start, Started, prepare_start, store_starts
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store import schedules
from stepwell_engine.store.schedules import DueSchedule, ScheduleRow
from stepwell_schema.schedule import LABEL

_INSTANT = timedelta(microseconds=1)
_FAULT_PAUSE = timedelta(minutes=1)
_FAULT = "a fault in Stepwell kept it from starting; see the workers' logs"
_CONFIG_PAUSE = timedelta(seconds=1)
_OVERLAP_PAUSE = timedelta(seconds=1)


class _Refusal(NamedTuple):
    text: str
    is_final: bool
    """If not, it concerns only this worker, and another may start the occurrence."""


def due_schedules(engine: Engine, limit: int) -> list[ScheduleRow]:
    with engine.database.connection() as connection:
        return schedules.read_due(connection, limit)


def fire(engine: Engine, row: ScheduleRow) -> bool:
    """Deal with one occurrence that is due, unless the schedule has changed meanwhile.

    That is the oldest of the last `catch_up`, and any before it are skipped. If it may not overlap
    the previous instance it is skipped too, or waits if the schedule is catching up.
    Returns whether another occurrence is due at once.
    """
    schedule = Schedule.of(row)
    recurrence = schedule.recurrence()
    # Before the transaction, since the catalog borrows connections.
    start = _start_or_refusal(engine, schedule, row.version)

    def write(changes: Changes) -> tuple[int, bool]:
        connection = changes.connection
        turn = schedules.lock_if_due(connection, row)
        if turn is None:
            return 0, False
        occurrence = recurrence.oldest_of_last(schedule.catch_up or 1, turn.due, turn.now)
        following = recurrence.after(occurrence)
        moved, skipped_until = row._replace(next_at=following), occurrence
        pause = None
        if schedule.overlap == "allow" or not turn.previous_is_unsettled:
            if isinstance(start, Start):
                store_starts(changes, [_scheduled(start, occurrence)])
                moved = moved._replace(last_instance=UUID(start.id), last_error=None)
            elif start.is_final:
                moved = moved._replace(last_error=start.text)
            else:
                # Workers poll in step, so after a fixed pause this one would always be first again.
                pause = _CONFIG_PAUSE * random.uniform(0.5, 1)
                schedules.set_aside(connection, row, pause, start.text)
                return 0, False
            moved = moved._replace(last_at=occurrence)
        elif (schedule.catch_up or 1) > 1 and _is_behind(turn, following):
            moved, pause = row._replace(next_at=occurrence), _OVERLAP_PAUSE
        else:
            skipped_until = following
        if skipped := recurrence.count(turn.due, skipped_until):
            last = recurrence.newest(turn.due, skipped_until - _INSTANT)
            moved = moved._replace(skipped=row.skipped + skipped, last_skipped_at=last)
        schedules.move_on(connection, moved, pause=pause)
        return skipped, pause is None and following <= turn.now

    skipped, more_is_due = commit(engine, write)
    if skipped:
        engine.counts.occurrences_skipped(schedule.process, schedule.name, skipped)
    return more_is_due


def _is_behind(turn: DueSchedule, following: datetime) -> bool:
    """Say whether an occurrence was missed, as against coming round while an instance runs."""
    started_at = turn.previous_started_at
    return following <= turn.now or (started_at is not None and turn.due <= started_at)


def run_now(engine: Engine, name: str, *, caller: Principal = EVERYONE) -> Started:
    """Start a schedule's instance out of turn, whatever its pause and `overlap` say."""
    row = read_row(engine, name, caller)
    start = _start_or_refusal(engine, Schedule.of(row), row.version, caller.actor)
    if isinstance(start, _Refusal):
        raise Invalid(start.text)

    def write(changes: Changes) -> None:
        connection = changes.connection
        current, _ = lock_schedule(connection, name, caller)
        schedules.move_on(
            connection, current._replace(last_instance=UUID(start.id), last_error=None)
        )
        now = schedules.read_clock(connection)
        store_starts(changes, [_scheduled(start, now)])

    commit(engine, write)
    return Started(start.id, start.new.process, start.new.version, "running")


def _scheduled(start: Start, occurrence: datetime) -> Start:
    return replace(start, new=replace(start.new, scheduled_at=occurrence))


def set_aside(engine: Engine, row: ScheduleRow) -> None:
    """Delay a schedule whose firing crashed, so that others run. Its occurrence stays due."""
    with engine.database.connection() as connection:
        schedules.set_aside(connection, row, _FAULT_PAUSE, _FAULT)


def _start_or_refusal(
    engine: Engine, schedule: Schedule, put_version: int, actor: str | None = None
) -> Start | _Refusal:
    labels = {**(schedule.labels or {}), LABEL: schedule.name}
    try:
        return prepare_start(
            engine,
            schedule.process,
            channel=schedule.channel,
            input=schedule.input,
            labels=labels,
            priority=schedule.priority,
            origin="schedule",
            actor=actor,
        )
    except (Invalid, NotFound) as refusal:
        # The version that refused keeps its own secrets, but may not know those of the put.
        at_put = engine.catalog.choose(schedule.process, version=put_version)
        scrubber = Scrubber(texts_in(secrets_in(at_put.definition, schedule.input)))
        return _Refusal(scrubber.text(str(refusal)), is_final=not isinstance(refusal, BadConfig))
