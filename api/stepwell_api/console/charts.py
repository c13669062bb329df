"""Lays out the overview's bar charts, which templates/overview/activity.html draws.

Positions across are percentages and positions down are pixels. So a chart fits any width, and its
text keeps its size.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import count

from stepwell_engine.operations.activity import Count, Period

_LEAST_BAR_HEIGHT = 2


@dataclass(frozen=True, slots=True)
class Plot:
    """A band of the chart, with a scale of its own."""

    bottom: int
    height: int
    most: int

    def y(self, number: int) -> int:
        """Return the top of a bar. One among millions can still be seen."""
        height = round(self.height * number / self.most)
        return self.bottom - (max(height, _LEAST_BAR_HEIGHT) if number else 0)


@dataclass(frozen=True, slots=True)
class Chart:
    periods: Sequence[Period]
    traffic: Plot
    """Starts and endings."""
    failures: Plot
    """Apart, since they would be too small to see on the scale of the rest."""
    ticks: Sequence[int]
    """The indexes of the periods whose start is written under the axis."""

    def across(self, periods: float) -> str:
        return f"{100 * periods / len(self.periods):.2f}%"

    def total(self, series: str) -> Count:
        counts: list[Count] = [getattr(period, series) for period in self.periods]
        return Count(sum(it.number for it in counts), all(it.is_whole for it in counts))


def chart(periods: Sequence[Period], *, tick_every: timedelta) -> Chart:
    busiest = max(max(period.started.number, period.ended.number) for period in periods)
    worst = max(period.failed.number for period in periods)
    ticks = [
        index
        for index, period in enumerate(periods)
        if period.since.timestamp() % tick_every.total_seconds() == 0
    ]
    return Chart(periods, Plot(104, 96, round_up(busiest)), Plot(160, 36, round_up(worst)), ticks)


def round_up(number: int) -> int:
    """Return the top of a scale: a round number whose half is a whole one."""
    tops: Iterator[int] = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
    return next(top for top in tops if top >= number)


def axis_label(number: int) -> str:
    for size, letter in ((10**6, "M"), (10**3, "k")):
        if number >= size:
            return f"{number / size:g}{letter}"
    return str(number)
