from typing import Any

from marshmallow import Schema, fields, validate

from stepwell_api.fields import Name, OptionalBoolean, PageQuery, take_page
from stepwell_api.labels import Labels
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import schedules
from stepwell_engine.operations.replies import Reply

routes = Routes("schedules")


class ScheduleBody(Schema):
    name = Name(required=True)
    process = Name(required=True)
    cron = fields.String(allow_none=True)
    every = fields.String(allow_none=True)
    tz = fields.String(allow_none=True)
    channel = Name()
    input = fields.Raw(allow_none=True)
    labels = Labels()
    overlap = fields.String(
        allow_none=True,
        validate=validate.OneOf(schedules.OVERLAPS, error="must be one of {choices}"),
    )
    paused = OptionalBoolean()


@routes.route("PUT", "/schedules", permission="deploy", body=ScheduleBody)
def put_schedule(body: dict[str, Any]) -> Reply:
    """Create a schedule, or replace the one of that name."""
    given = {key: value for key, value in body.items() if value or key in ("input", "paused")}
    return schedules.put_schedule(services().engine, schedules.Schedule(**given))


@routes.route("GET", "/schedules", permission="read", query=PageQuery)
def list_schedules(query: dict[str, Any]) -> Reply:
    """List the schedules, by name."""
    return schedules.list_schedules(services().engine, take_page(query))


@routes.route("GET", "/schedules/<name>", permission="read")
def get_schedule(name: str) -> Reply:
    """Read a schedule."""
    return schedules.get_schedule(services().engine, name)


@routes.route("DELETE", "/schedules/<name>", permission="deploy")
def delete_schedule(name: str) -> Reply:
    """Delete a schedule. Its instances go on."""
    return schedules.delete_schedule(services().engine, name)
