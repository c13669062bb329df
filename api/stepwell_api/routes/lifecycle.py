from typing import Annotated, Any, Literal

from marshmallow import Schema, ValidationError, fields

from stepwell_api.authentication import actor, principal
from stepwell_api.fields import Boolean, Name, any_json, query_boolean, text
from stepwell_api.openapi.operation import example, replies
from stepwell_api.routes.external import EVENT_NAME, ErrorBody, outcome_of
from stepwell_api.routes.instances import INSTANCE_ID, no_such_instance
from stepwell_api.routes.upgrades import TargetBody
from stepwell_api.routing import OptionalBody, Routes
from stepwell_api.services import services
from stepwell_engine.operations import lifecycle, repairs
from stepwell_engine.operations.reading import instance_uuid
from stepwell_engine.records import EXAMPLE_ID, Record, Status, about

routes = Routes(
    "lifecycle",
    "Each of these acts on a whole tree at once, and never interrupts an action in flight.",
    INSTANCE_ID | {"description": "The id of a root, or of a child that is `apart`."},
)

MAX_REASON_LENGTH = 1000


class RetryQuery(Schema):
    force = query_boolean("Also repeats an `only_once` task, which may have had its effect.")


class RetryBody(TargetBody, OptionalBody):
    in_query = ("force",)


class UndoQuery(Schema):
    undo = query_boolean("`false` drops the pending undos, so that the work done so far stands.")


class Abandoned(Record):
    """It is given up."""

    abandoned: Literal[True]
    status: Annotated[Status, about("`undoing`, or `failed` with nothing to undo.", "failed")]


def _check_reason(reason: str) -> None:
    if not reason.strip() or len(reason) > MAX_REASON_LENGTH:
        raise ValidationError(f"must say why, in at most {MAX_REASON_LENGTH:,} characters")


class SuppliedError(ErrorBody):
    code = Name("Any code that `on_error` can match, but none of `engine.*`.", required=True)


class SupplyBody(Schema):
    task = Name("The instance's current task. An undo is `TASK.undo`.", required=True)
    result = any_json("What the action gave. It is conformed as the action's own would be.")
    error = fields.Nested(SuppliedError, allow_none=True, metadata={"description": "Or a failure."})
    event = Name(EVENT_NAME)
    reason = text(
        f"How you know, for the log. At most {MAX_REASON_LENGTH:,} characters.",
        required=True,
        validate=_check_reason,
    )
    force = Boolean("Also starts afresh a stopped child whose `only_once` work is partly undone.")


@routes.route(
    "POST", "/instances/<id>/pause", permission="operate", scope="instance", confirms="paused"
)
@no_such_instance
@replies(409, "No instance of the tree is running.", "no instance of this tree is running")
def pause(id: str) -> None:
    """Hold a tree before its next actions.

    Each running instance becomes `paused`, or `pausing` until its action ends. Timers keep running
    and external outcomes are still taken, and both take effect on resume.
    """
    lifecycle.pause(services().engine, instance_uuid(id), actor=actor())


@routes.route(
    "POST", "/instances/<id>/resume", permission="operate", scope="instance", confirms="resumed"
)
@no_such_instance
@replies(409, "No instance of the tree is paused or pausing.", "no instance of this tree is paused")
def resume(id: str) -> None:
    """Let a paused tree go on. It repeats nothing, and keeps its timers and retry counts."""
    lifecycle.resume(services().engine, instance_uuid(id), actor=actor())


@routes.route(
    "POST", "/instances/<id>/cancel", permission="operate", scope="instance", query=UndoQuery
)
@replies(200, "The whole tree has stopped.")
@replies(202, "It waits for an action or its undos.", {"outcome": "accepted", "status": "undoing"})
@replies(204, "The tree had already settled.")
@no_such_instance
def cancel(query: dict[str, Any], id: str) -> tuple[lifecycle.Cancellation | None, int]:
    """Stop a tree for good, and run its pending undos. No other action starts."""
    cancelled = lifecycle.cancel(services().engine, instance_uuid(id), actor=actor(), **query)
    if cancelled is None:
        return None, 204
    return cancelled, 200 if cancelled.outcome == "applied" else 202


@routes.route(
    "POST",
    "/instances/<id>/retry",
    permission="operate",
    scope="instance",
    body=RetryBody,
    query=RetryQuery,
)
@no_such_instance
@replies(
    409,
    "It has not failed, may never go on, needs `force`, or cannot move to that version.",
    "only a failed instance can be retried",
)
def retry(body: dict[str, Any], query: dict[str, Any], id: str) -> repairs.Retried:
    """Reopen a failed tree where it failed. Finished tasks and children are not run again.

    In a `failing` tree the failed branches go on. Once undoing has begun, only that goes on.
    Given a version or a channel, it upgrades first. If either is refused, nothing changes.
    """
    return repairs.retry(services().engine, instance_uuid(id), actor=actor(), **body, **query)


@routes.route(
    "POST",
    "/instances/<id>/supply",
    permission="operate",
    scope="instance",
    body=SupplyBody,
    confirms="supplied",
)
@example(task="approve", result={"approved": True}, reason="Approved by phone, ticket 4711.")
@no_such_instance
@replies(
    409,
    "It is at another task, its action is in flight or claimed, or it may never go on.",
    f'instance {EXAMPLE_ID} is at task "pay", not "approve"',
)
def supply(body: dict[str, Any], id: str) -> None:
    """Say what came of the current task of a root or of any child. Nothing is sent.

    The task has failed, or waits for a backoff, a rate limit, a delay or an answer. A result goes
    on as a success, and an error goes through `on_error` with no retry. Failed ancestors reopen.
    """
    repairs.supply(
        services().engine,
        instance_uuid(id),
        body["task"],
        reason=body["reason"],
        event=body.get("event") or None,
        force=bool(body.get("force")),
        caller=principal(),
        **outcome_of(body),
    )


@routes.route(
    "POST", "/instances/<id>/abandon", permission="operate", scope="instance", query=UndoQuery
)
@no_such_instance
@replies(409, "It is not a `failed` root.", "only a failed instance can be abandoned")
def abandon(query: dict[str, Any], id: str) -> Abandoned:
    """Give up a failed tree for good, and run its pending undos."""
    status = repairs.abandon(services().engine, instance_uuid(id), actor=actor(), **query)
    return Abandoned(abandoned=True, status=status)
