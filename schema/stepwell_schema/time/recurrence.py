"""When a schedule comes round: at a fixed interval, or by a cron expression."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TypeAlias

from cronsim import CronSim, CronSimError

from stepwell_schema.time.durations import parse_duration
from stepwell_schema.time.errors import TimeError, reading
from stepwell_schema.time.zones import from_wall_clock

MAX_CRON_COUNT = 1000
"""A cron expression's occurrences are counted one by one, so the counting stops here."""

_SECOND = timedelta(seconds=1)
_DAY = timedelta(days=1)
_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_SHAPE = 'write minute, hour, day of month, month and day of week, as in "30 2 * * mon-fri"'


@dataclass(frozen=True, slots=True)
class Every:
    period: timedelta

    @property
    def key(self) -> str:
        """Equal for spellings of the same timing."""
        return f"{self.period // timedelta(milliseconds=1)}ms"

    def after(self, moment: datetime) -> datetime:
        return moment + self.period

    def newest(self, due: datetime, now: datetime) -> datetime:
        """The last occurrence up to `now`, given one that is no later."""
        return now - (now - due) % self.period

    def oldest_of_last(self, most: int, due: datetime, now: datetime) -> datetime:
        """The first of the last `most` occurrences from the occurrence `due` up to `now`."""
        return self.newest(due, now) - min(most - 1, (now - due) // self.period) * self.period

    def count(self, first: datetime, end: datetime) -> int:
        """How many occurrences there are from the occurrence `first` until before `end`."""
        return -((first - end) // self.period)

    def after_step_back(
        self, now: datetime, *, last_at: datetime | None, next_at: datetime
    ) -> datetime:
        """The next occurrence once the clock has stepped back to `now`."""
        return min(next_at, self.after(now))


@dataclass(frozen=True, slots=True)
class Cron:
    """Cronsim only lists wall-clock readings, since its rule for clock changes is not ours."""

    fields: tuple[str, ...]
    zone: tzinfo

    @property
    def key(self) -> str:
        return " ".join([*self.fields, str(self.zone)])

    def after(self, moment: datetime) -> datetime:
        # Around a clock change, readings and their instants come in different orders.
        best = None
        for wall in CronSim(" ".join(self.fields), min(self._readings_near(moment))):
            for instant in self._instants(wall):
                if instant > moment and (best is None or instant < best):
                    best = instant
            if best and wall >= max(self._readings_near(best)):
                return best
        raise TimeError("the cron expression never fires again")

    def newest(self, due: datetime, now: datetime) -> datetime:
        """The last occurrence up to `now`, given one that is no later."""
        return self.oldest_of_last(1, due, now)

    def oldest_of_last(self, most: int, due: datetime, now: datetime) -> datetime:
        """The first of the last `most` occurrences from the occurrence `due` up to `now`."""

        def leaves_few_enough(seconds: int) -> bool:
            moment = due + seconds * _SECOND
            for _ in range(most):
                moment = self.after(moment)
                if moment > now:
                    return True
            return False

        if leaves_few_enough(0):
            return due
        seconds = range((now - due) // _SECOND + 1)
        return due + bisect_left(seconds, True, key=leaves_few_enough) * _SECOND

    def count(self, first: datetime, end: datetime) -> int:
        """How many occurrences there are from the occurrence `first` until before `end`."""
        count, occurrence = 0, first
        while occurrence < end and count < MAX_CRON_COUNT:
            count, occurrence = count + 1, self.after(occurrence)
        return count

    def after_step_back(
        self, now: datetime, *, last_at: datetime | None, next_at: datetime
    ) -> datetime:
        """The next occurrence once the clock has stepped back to `now`.

        Times that have fired come round again only if waiting would stop the schedule for long.
        """
        following = self.after(now)
        if last_at is not None and following <= last_at:
            is_near = self._has_fixed_hours and last_at - now <= _DAY
            if is_near or self.after(following) > last_at:
                following = self.after(last_at)
        return min(next_at, following)

    @property
    def _has_fixed_hours(self) -> bool:
        return self.fields[1] != "*" and "/" not in self.fields[1]

    def _instants(self, wall: datetime) -> Iterator[datetime]:
        first = from_wall_clock(wall, self.zone)
        yield first
        second = wall.replace(tzinfo=self.zone, fold=1).astimezone(UTC)
        if second > first and not self._has_fixed_hours:
            yield second

    def _readings_near(self, moment: datetime) -> list[datetime]:
        """The moment as a wall clock, under the offsets of the day before and the day after."""
        return [
            (moment + shift).astimezone(self.zone).replace(tzinfo=None, fold=0) - shift
            for shift in (-_DAY, _DAY)
        ]


Recurrence: TypeAlias = Every | Cron


def parse_every(text: str) -> Every:
    duration = parse_duration(text)
    with reading(text, "interval"):
        if not duration.is_fixed:
            raise TimeError('use ms, s, m and h, as in "24h"; for calendar days use cron')
        period = timedelta(milliseconds=duration.milliseconds)
        if period < _SECOND:
            raise TimeError("the shortest is 1s")
    return Every(period)


def parse_cron(text: str, zone: tzinfo) -> Cron:
    with reading(text, "cron expression"):
        fields = tuple(text.lower().split())
        if len(fields) != 5:
            raise TimeError(f"it must have five fields; {_SHAPE}")
        try:
            next(CronSim(text, _ANY_DAY))
        except CronSimError as error:
            raise TimeError(f"{str(error).lower()}; {_SHAPE}") from None
        except StopIteration:
            raise TimeError("no date matches it, so it would never fire") from None
    return Cron(fields, zone)
