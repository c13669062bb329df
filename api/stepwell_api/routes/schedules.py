from typing import Any

from marshmallow import Schema

from stepwell_api.authentication import principal
from stepwell_api.fields import (
    Boolean,
    BoundedInteger,
    Name,
    PageQuery,
    any_json,
    one_of,
    sorts,
    take_page,
    text,
)
from stepwell_api.labels import Labels
from stepwell_api.openapi.operation import example, parameter, replies
from stepwell_api.routes.definitions import no_such_process
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import occurrences, schedules
from stepwell_engine.operations.start import Started
from stepwell_engine.pages import PageOf
from stepwell_engine.records import EXAMPLE_INPUT
from stepwell_schema.definition import PRIORITIES
from stepwell_schema.schedule import MAX_CATCH_UP, OVERLAPS

routes = Routes(
    "schedules",
    "A schedule starts an instance at each occurrence of a cron expression or an interval.",
    parameter("path", "name", "The schedule's name.", "monthly-rebate"),
)
_no_such_schedule = replies(404, "No such schedule.", 'there is no schedule "weekly-rebate"')


class ScheduleBody(Schema):
    name = Name("1 to 63 of `A-Z a-z 0-9 _ . -`.", required=True)
    process = Name("The process to start.", required=True)
    cron = text("A cron expression. Give this or `every`.", allow_none=True)
    every = text("A duration of at least `1s`, like `90m`, counted from the put.", allow_none=True)
    tz = text("The time zone of `cron`. The default is UTC.", allow_none=True)
    channel = Name("Gives the version at each occurrence. The default is `latest`.")
    input = any_json("Any JSON that fits the definition's `input_schema`.")
    labels = Labels("For each instance. The key `schedule` is taken.")
    priority = one_of(PRIORITIES, "The default is the definition's.", allow_none=True)
    overlap = one_of(
        OVERLAPS,
        "`skip`, the default, passes over an occurrence while the previous instance is unsettled.",
        allow_none=True,
    )
    catch_up = BoundedInteger(
        "After an outage, how many of the newest missed occurrences start. The default is 1.",
        least=1,
        most=MAX_CATCH_UP,
    )
    paused = Boolean("Absent, it stays as it is. What a pause misses is not made up.")


class SchedulesQuery(PageQuery):
    sort = sorts("name")


@routes.route(
    "PUT",
    "/schedules",
    permission="deploy",
    scope="caller",
    body=ScheduleBody,
    reply_name="Schedule",
)
@example(name="monthly-rebate", process="refund", cron="0 9 1 * *", input=EXAMPLE_INPUT)
@no_such_process
def put_schedule(body: dict[str, Any]) -> schedules.StoredSchedule:
    """Create a schedule, or replace the one of that name.

    A put keeps a pause, and `next_at` if the timing is the same, so a deployment can repeat it.
    """
    given = {key: value for key, value in body.items() if value or key in ("input", "paused")}
    return schedules.put_schedule(
        services().engine, schedules.Schedule(**given), caller=principal()
    )


@routes.route(
    "GET",
    "/schedules",
    permission="read",
    scope="caller",
    query=SchedulesQuery,
    reply_name="SchedulePage",
)
def list_schedules(query: dict[str, Any]) -> PageOf[schedules.StoredSchedule]:
    """List the schedules by name, paused ones included."""
    return schedules.list_schedules(services().engine, take_page(query), caller=principal())


@routes.route("GET", "/schedules/<name>", permission="read", scope="caller", reply_name="Schedule")
@_no_such_schedule
def get_schedule(name: str) -> schedules.StoredSchedule:
    """Read a schedule."""
    return schedules.get_schedule(services().engine, name, caller=principal())


@routes.route(
    "DELETE", "/schedules/<name>", permission="deploy", scope="caller", confirms="deleted"
)
@_no_such_schedule
def delete_schedule(name: str) -> None:
    """Delete a schedule. Its instances go on. To stop it for a while, pause it."""
    schedules.delete_schedule(services().engine, name, caller=principal())


@routes.route(
    "POST", "/schedules/<name>/pause", permission="operate", scope="caller", reply_name="Schedule"
)
@replies(200, "It is paused.", {"paused": True})
@_no_such_schedule
def pause_schedule(name: str) -> schedules.StoredSchedule:
    """Let a schedule start nothing until it is resumed. Its instances go on."""
    return schedules.set_paused(services().engine, name, paused=True, caller=principal())


@routes.route(
    "POST", "/schedules/<name>/resume", permission="operate", scope="caller", reply_name="Schedule"
)
@_no_such_schedule
def resume_schedule(name: str) -> schedules.StoredSchedule:
    """End a pause. The next occurrence is when it would have been without the pause."""
    return schedules.set_paused(services().engine, name, paused=False, caller=principal())


@routes.route(
    "POST", "/schedules/<name>/run", permission="operate", scope="caller", reply_name="ScheduleRun"
)
@_no_such_schedule
def run_schedule(name: str) -> Started:
    """Start a schedule's instance now, even if it is paused or its previous one is unsettled."""
    return occurrences.run_now(services().engine, name, caller=principal())
