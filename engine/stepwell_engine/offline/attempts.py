"""One attempt of an offline run: what a test sees of it, and when and how a fetch ends."""

from datetime import UTC, datetime, timedelta

from stepwell_engine.machine import http
from stepwell_engine.machine.events import StepEvent
from stepwell_engine.machine.people import Audience
from stepwell_engine.machine.state import Instance
from stepwell_engine.offline.forms import sent_form
from stepwell_engine.offline.outcomes import Reply
from stepwell_engine.offline.results import Request
from stepwell_schema.values import Json


def recorded(
    instance: Instance, elapsed: timedelta, body: Json, sent: http.Request | None
) -> Request:
    """Return the attempt as a test sees it. Only a fetch has `sent`."""
    audience = instance.audience or Audience()
    return Request(
        elapsed=elapsed,
        body=body,
        method=sent.method if sent else None,
        url=sent.url if sent else None,
        headers={name.lower(): text for name, text in sent.headers.items()} if sent else {},
        form=sent_form(sent) if sent else None,
        assignee=None if audience.assignee is None else list(audience.assignee),
        exclude=None if audience.exclude is None else list(audience.exclude),
    )


def end_of_fetch(reply: Reply, sent_at: datetime, timeout_ms: int) -> tuple[datetime, StepEvent]:
    """Return when the fetch ends, and with what: the test's reply, or a timeout if that is late."""
    event, deadline = reply.event, sent_at + timedelta(milliseconds=timeout_ms)
    if reply.after is None:
        return deadline, event
    if (at := reply.after.after(sent_at, UTC)) < deadline or reply.outlasts_timeout:
        return at, event
    code = event.code if isinstance(event, http.NoResponse) else None
    if code == "pre.auth":
        return deadline, event
    if code == "pre.error":
        return deadline, http.NoResponse("pre.timeout", f"no connection within {timeout_ms} ms")
    return deadline, http.NoResponse("http.timeout", f"no complete response within {timeout_ms} ms")
