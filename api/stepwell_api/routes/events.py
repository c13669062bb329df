from typing import Any

from marshmallow import Schema

from stepwell_api.authentication import actor, principal
from stepwell_api.fields import (
    NAME_KEYWORDS,
    Integer,
    Name,
    PageQuery,
    any_json,
    sorts,
    take_page,
)
from stepwell_api.openapi.operation import example, replies
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.errors import Forbidden
from stepwell_engine.machine.event_waits import MAX_DATA_MIB
from stepwell_engine.operations import events
from stepwell_engine.pages import PageOf
from stepwell_schema.definition.events import MAX_TTL_MS

routes = Routes("events", "An event answers the task that waits for its name and key.")

_IDENTIFIER: dict[str, Any] = {"type": ["string", "integer"], "minLength": 1, **NAME_KEYWORDS}


class EventBody(Schema):
    name = Name("What happened: one of the names in a task's `event`.", required=True)
    key = any_json("What it happened to. It is compared as text.", required=True, **_IDENTIFIER)
    data = any_json(f"The task's result, of at most {MAX_DATA_MIB} MiB.")
    id = any_json("The sender's id for the event, so that it counts once.", **_IDENTIFIER)
    ttl_ms = Integer("How long it is kept unread. Absent or 0 gives 7 days.", most=MAX_TTL_MS)


class EventsQuery(PageQuery):
    name = Name("Keeps the events with this name.")
    key = Name("Keeps the events with this key.")
    sort = sorts("created")


@routes.route("POST", "/events", permission="worker", scope="closed", body=EventBody)
@example(name="payment.succeeded", key="pay_81", id="evt_4", data={"fee": 30})
@replies(
    409,
    "Nothing waits for it, and no more unread events may be kept.",
    "nothing waits for this event, and the limit of 10,000,000 events are unread",
)
def post_event(body: dict[str, Any]) -> events.EventReceipt:
    """Answer the oldest wait with this name and key, or keep the event for the next one.

    A later event with the same `name` and `id` changes nothing, and gets the first one's reply.
    """
    if principal().subject:
        raise Forbidden("a person's token cannot post events; use one that has no `subject`")
    return events.post_event(services().engine, actor=actor(), **body)


@routes.route(
    "GET", "/events", permission="read", scope="closed", query=EventsQuery, reply_name="EventPage"
)
@example(name="payment.succeeded")
def list_events(query: dict[str, Any]) -> PageOf[events.UnreadEvent]:
    """List the events that no task has waited for yet, without their data."""
    page = take_page(query)
    return events.list_events(services().engine, page, **query)
