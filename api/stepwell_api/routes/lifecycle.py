from typing import Any

from marshmallow import Schema

from stepwell_api.fields import query_boolean
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import lifecycle
from stepwell_engine.operations.reading import instance_uuid
from stepwell_engine.operations.replies import Reply

routes = Routes("lifecycle")


class RetryQuery(Schema):
    force = query_boolean()


@routes.route("POST", "/instances/<id>/pause", permission="operate")
def pause(id: str) -> Reply:
    """Hold a tree before its next actions."""
    lifecycle.pause(services().engine, instance_uuid(id))
    return {"paused": True}


@routes.route("POST", "/instances/<id>/resume", permission="operate")
def resume(id: str) -> Reply:
    """Let a paused tree go on."""
    lifecycle.resume(services().engine, instance_uuid(id))
    return {"resumed": True}


@routes.route("POST", "/instances/<id>/cancel", permission="operate")
def cancel(id: str) -> tuple[Reply | str, int]:
    """Stop a tree for good."""
    cancelled = lifecycle.cancel(services().engine, instance_uuid(id))
    if cancelled is None:
        return "", 204
    if cancelled.status == "cancelling":
        return {"outcome": "accepted", **cancelled._asdict()}, 202
    return {"outcome": "applied", **cancelled._asdict()}, 200


@routes.route("POST", "/instances/<id>/retry", permission="operate", query=RetryQuery)
def retry(query: dict[str, Any], id: str) -> Reply:
    """Reopen a failed tree where it failed."""
    lifecycle.retry(services().engine, instance_uuid(id), **query)
    return {"retried": True}
