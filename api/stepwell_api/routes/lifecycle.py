from typing import Any

from marshmallow import Schema

from stepwell_api.fields import (
    query_boolean,
)
from stepwell_api.openapi.operation import replies
from stepwell_api.routes.instances import INSTANCE_ID, no_such_instance
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import lifecycle, repairs
from stepwell_engine.operations.reading import instance_uuid

routes = Routes(
    "lifecycle",
    "Each of these acts on a whole tree at once, and never interrupts an action in flight.",
    INSTANCE_ID | {"description": "The root's id. A child's is a 400 that names the root."},
)


class RetryQuery(Schema):
    force = query_boolean("Also repeats an `only_once` task, which may have had its effect.")


@routes.route("POST", "/instances/<id>/pause", permission="operate", confirms="paused")
@no_such_instance
@replies(409, "No instance of the tree is running.", "no instance of this tree is running")
def pause(id: str) -> None:
    """Hold a tree before its next actions.

    Each running instance becomes `paused`, or `pausing` until its action ends. Timers keep running
    and external outcomes are still taken, and both take effect on resume.
    """
    lifecycle.pause(services().engine, instance_uuid(id))


@routes.route("POST", "/instances/<id>/resume", permission="operate", confirms="resumed")
@no_such_instance
@replies(409, "No instance of the tree is paused or pausing.", "no instance of this tree is paused")
def resume(id: str) -> None:
    """Let a paused tree go on. It repeats nothing, and keeps its timers and retry counts."""
    lifecycle.resume(services().engine, instance_uuid(id))


@routes.route("POST", "/instances/<id>/cancel", permission="operate")
@replies(200, "The whole tree has stopped.")
@replies(202, "It stops when an action ends.", {"outcome": "accepted", "status": "cancelling"})
@replies(204, "The tree had already settled.")
@no_such_instance
def cancel(id: str) -> tuple[lifecycle.Cancellation | None, int]:
    """Stop a tree for good. No `on_error` rule runs, and no further action starts."""
    cancelled = lifecycle.cancel(services().engine, instance_uuid(id))
    if cancelled is None:
        return None, 204
    return cancelled, 200 if cancelled.outcome == "applied" else 202


@routes.route(
    "POST", "/instances/<id>/retry", permission="operate", query=RetryQuery, confirms="retried"
)
@no_such_instance
@replies(409, "It is not `failed`, or needs `force`.", "only a failed instance can be retried")
def retry(query: dict[str, Any], id: str) -> None:
    """Reopen a failed tree where it failed. Finished tasks and children are not run again."""
    repairs.retry(services().engine, instance_uuid(id), **query)
