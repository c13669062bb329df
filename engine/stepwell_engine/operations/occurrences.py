"""Starting the instances of schedules that are due, once each however many workers try."""

import random
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.machine.scrubbing import Scrubber, texts_in
from stepwell_engine.operations.schedules import LABEL, Schedule, secrets_in
from stepwell_engine.operations.start import BadConfig, Start, prepare_start, store_starts
from stepwell_engine.store import schedules
from stepwell_engine.store.database import Connection
from stepwell_engine.store.schedules import ScheduleRow
from stepwell_engine.wake_ups import WakeUp

_INSTANT = timedelta(microseconds=1)
_FAULT_PAUSE = timedelta(minutes=1)
_FAULT = "a fault in Stepwell kept it from starting; see the workers' logs"
_CONFIG_PAUSE = timedelta(seconds=1)


class _Refusal(NamedTuple):
    text: str
    is_final: bool
    """If not, it concerns only this worker, and another may start the occurrence."""


def due_schedules(engine: Engine, limit: int) -> list[ScheduleRow]:
    with engine.database.connection() as connection:
        return schedules.read_due(connection, limit)


def fire(engine: Engine, row: ScheduleRow) -> None:
    """Deal with the newest occurrence that is due, unless the schedule has changed meanwhile.

    The older ones are skipped. So is the newest, if it may not overlap the previous instance.
    """
    schedule = Schedule.of(row)
    recurrence = schedule.recurrence()
    # Before the transaction, since the catalog borrows connections.
    start = _start_or_refusal(engine, schedule, row.version)

    def write(connection: Connection) -> tuple[list[WakeUp], int]:
        turn = schedules.lock_if_due(connection, row)
        if turn is None:
            return [], 0
        occurrence = recurrence.newest(turn.due, turn.now)
        skipped_until = next_at = recurrence.after(occurrence)
        moved = row._replace(next_at=next_at)
        wake_ups = []
        if schedule.overlap == "allow" or not turn.previous_is_unsettled:
            if isinstance(start, Start):
                wake_ups = store_starts(connection, [start])
                moved = moved._replace(last_instance=UUID(start.id), last_error=None)
            elif start.is_final:
                moved = moved._replace(last_error=start.text)
            else:
                # Workers poll in step, so after a fixed pause this one would always be first again.
                pause = _CONFIG_PAUSE * random.uniform(0.5, 1)
                schedules.set_aside(connection, row, pause, start.text)
                return [], 0
            moved = moved._replace(last_at=occurrence)
            skipped_until = occurrence
        if skipped := recurrence.count(turn.due, skipped_until):
            last = recurrence.newest(turn.due, skipped_until - _INSTANT)
            moved = moved._replace(skipped=row.skipped + skipped, last_skipped_at=last)
        schedules.move_on(connection, moved)
        return wake_ups, skipped

    wake_ups, skipped = engine.database.transaction(write)
    engine.notifier.wake(wake_ups)
    if skipped:
        engine.counts.occurrences_skipped(schedule.process, schedule.name, skipped)


def set_aside(engine: Engine, row: ScheduleRow) -> None:
    """Delay a schedule whose firing crashed, so that others run. Its occurrence stays due."""
    with engine.database.connection() as connection:
        schedules.set_aside(connection, row, _FAULT_PAUSE, _FAULT)


def _start_or_refusal(engine: Engine, schedule: Schedule, put_version: int) -> Start | _Refusal:
    labels = {**(schedule.labels or {}), LABEL: schedule.name}
    try:
        return prepare_start(
            engine,
            schedule.process,
            channel=schedule.channel,
            input=schedule.input,
            labels=labels,
            origin="schedule",
        )
    except (Invalid, NotFound) as refusal:
        # The version that refused keeps its own secrets, but may not know those of the put.
        at_put = engine.catalog.choose(schedule.process, version=put_version)
        scrubber = Scrubber(texts_in(secrets_in(at_put.definition, schedule.input)))
        return _Refusal(scrubber.text(str(refusal)), is_final=not isinstance(refusal, BadConfig))
