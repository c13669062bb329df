"""The first page: what runs, what failed, and what waits for a worker or a person."""

from datetime import timedelta

from flask import render_template

from stepwell_api.authentication import principal
from stepwell_api.console.charts import axis_label, chart
from stepwell_api.console.pages import Pages
from stepwell_api.services import services
from stepwell_engine.machine.state import STATUSES
from stepwell_engine.operations import activity, inbox, overview, schedules
from stepwell_engine.operations.external import TaskFilter
from stepwell_engine.pages import MAX_COUNT, PageRequest
from stepwell_engine.principal import EVERYONE
from stepwell_schema.time import time_text, to_unix_ms

pages = Pages("overview")

MAX_ROWS = 20

_ALWAYS_SHOWN = ("running", "paused", "failed", *overview.WINDOWED)


@pages.route("GET", "/", permission="read", scope="caller")
def index() -> str:
    engine = services().engine
    seen = overview.read_overview(engine, caller=principal())
    shown = [status for status in STATUSES if status in _ALWAYS_SHOWN or seen.by_status[status]]
    waiting_tasks, has_more_tasks = _count_inbox()
    lately = services().activity.read(engine, caller=principal())
    return render_template(
        "overview/index.html",
        seen=seen,
        current=[status for status in shown if status not in overview.WINDOWED],
        windowed=list(overview.WINDOWED),
        since_ms=to_unix_ms(seen.since),
        waiting_tasks=waiting_tasks,
        has_more_tasks=has_more_tasks,
        schedules=schedules.list_schedules(engine, PageRequest(limit=MAX_ROWS), caller=principal()),
        hours=overview.WINDOW_HOURS,
        most=overview.MAX_COUNT,
        max_rows=MAX_ROWS,
        last_hour=chart(lately.hour, tick_every=timedelta(minutes=10)),
        last_day=chart(lately.day, tick_every=timedelta(hours=4)),
        most_failures=activity.MAX_ROWS,
        axis_label=axis_label,
        time_text=time_text,
        unix_ms=to_unix_ms,
    )


def _count_inbox() -> tuple[int, bool]:
    """Count the tasks that the caller may answer, and say whether counting stopped early."""
    if principal() is EVERYONE:
        return sum(services().scraper.count_parked().values()), False
    count = inbox.count_waiting(services().engine, TaskFilter(caller=principal()))
    return min(count, MAX_COUNT - 1), count >= MAX_COUNT
