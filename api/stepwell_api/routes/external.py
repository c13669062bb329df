import select
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import request
from marshmallow import Schema, fields, validate

from stepwell_api.authentication import longest_wait_ms, principal
from stepwell_api.fields import (
    MAX_VERSION,
    MAX_WAIT_MS,
    Integer,
    Name,
    PageQuery,
    QueryInteger,
    any_json,
    query_boolean,
    sorts,
    take_page,
    text,
    unix_ms,
)
from stepwell_api.idempotency import KEY_HEADER, read_idempotency_key
from stepwell_api.openapi.operation import example, replies
from stepwell_api.routes.instances import INSTANCE_ID, no_such_instance
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.errors import Conflict
from stepwell_engine.operations import external
from stepwell_engine.operations.external import EXAMPLE_CLAIM, ExternalTask, TaskFilter
from stepwell_engine.operations.waiting import claim_topics
from stepwell_engine.pages import PageOf
from stepwell_engine.records import EXAMPLE_ID, Object

routes = Routes(
    "external-tasks", "An external task waits until a worker or a person answers it.", INSTANCE_ID
)

DEFAULT_LEASE_MS = 30_000
MAX_LEASE_MS = 3_600_000
MAX_CLAIMS = 100
MAX_RENEWALS = 1000
MAX_MESSAGE_LENGTH = 4096
MAX_CRASH_LENGTH = 65_536
"""Far more than is kept, since a secret that the sender cut in two could not be found."""

_NOT_EMPTY = validate.Length(min=1, error="must not be empty")
_LEASE = "How long the claims hold, counted from now. Absent or 0 gives 30,000."
_ERROR = {"code": "ledger_closed", "message": "The books for April are closed."}
_SIGNAL: Object = {"headers": KEY_HEADER, "reply_name": "Signalled"}
EVENT_NAME = "For a task with an `event`, the name that `self.event` reads. Default the first."
_SIGNAL_KEY = "The same signal with this key counts once per instance, and gets the first reply."

_claim_is_over = replies(
    409, "The claim is no longer current.", "the claim was released or replaced"
)
_signal_refused = replies(
    409,
    "The instance takes no more outcomes or can no longer reach the task, its buffer of signals is "
    "full, or another signal has taken the key.",
    f"instance {EXAMPLE_ID} is completed and takes no more answers",
)
_no_such_task = replies(404, "No such instance or task.", 'version 1 of "refund" has no task "x"')


def _message(about: str, most: int) -> fields.String:
    within = validate.Length(1, most, error="must be {min} to {max} characters")
    return text(f"What went wrong. {about}", required=True, validate=within)


class ClaimBody(Schema):
    worker_id = Name("A name that the worker picks for itself.", required=True)
    limit = Integer("The most tasks to take. Absent or 0 gives 1.", most=MAX_CLAIMS)
    lease_ms = Integer(_LEASE, most=MAX_LEASE_MS)
    process = Name("Keeps the tasks of this process.")
    version = Integer("Keeps the tasks of this version.", most=MAX_VERSION)
    task = Name("Keeps the tasks with this id.")
    wait_ms = Integer("How long to wait for a first task.", most=MAX_WAIT_MS)


class RenewBody(Schema):
    worker_id = Name("The name under which the worker claimed.", required=True)
    tokens = fields.List(
        fields.String(),
        required=True,
        validate=validate.Length(1, MAX_RENEWALS, error="must hold {min} to {max} tokens"),
        metadata={"description": "Tokens that claims gave to this worker."},
    )
    lease_ms = Integer(_LEASE, most=MAX_LEASE_MS)


class ReleaseBody(Schema):
    token = text("The token that the claim gave.", required=True)


class CrashBody(ReleaseBody):
    message = _message("Secrets are masked, and the first 1,000 bytes are kept.", MAX_CRASH_LENGTH)


class ErrorBody(Schema):
    code = text("One of the codes in the task's `raises`.", required=True, validate=_NOT_EMPTY)
    message = _message("It is for people.", MAX_MESSAGE_LENGTH)
    data = any_json("Any JSON that fits the code's schema.")


class OutcomeBody(Schema):
    result = any_json("Any JSON that fits the task's `result_schema`.")
    error = fields.Nested(ErrorBody, allow_none=True, metadata={"description": "Or a failure."})


class ResolveBody(OutcomeBody):
    token = text("The token that a claim or the list gave.", required=True)


class SignalBody(OutcomeBody):
    event = Name(EVENT_NAME)
    instance_id = text("The instance's id.", required=True, validate=_NOT_EMPTY)
    task = Name("The id of an external task of its definition.", required=True)
    idempotency_key = Name(_SIGNAL_KEY)


class InstanceSignalBody(OutcomeBody):
    event = Name(EVENT_NAME)
    task_id = Name("The id of an external task of its definition.", required=True)
    idempotency_key = Name(_SIGNAL_KEY)


class TasksQuery(PageQuery):
    process = Name("Keeps the tasks of this process.")
    version = QueryInteger("Keeps the tasks of this version.", most=MAX_VERSION)
    task = Name("Keeps the tasks with this id.")
    sort = sorts("updated")
    updated_after_ms = unix_ms("updated_after")
    updated_before_ms = unix_ms("updated_before")
    masked = query_boolean("Shows `***` for the secrets in each task's input.")


@routes.route(
    "GET",
    "/external-tasks",
    permission="worker",
    scope="caller",
    query=TasksQuery,
    reply_name="ExternalTaskPage",
)
@example(process="refund")
def list_tasks(query: dict[str, Any]) -> PageOf[external.ListedTask]:
    """List the external tasks that wait, claimed or not.

    They are sorted by when they began to wait. An item's token resolves the task unless a claim on
    it is live. Only tasks that the caller may answer are listed, by `assignee` and `exclude`.
    """
    page, keep = take_page(query), _take_filter(query)
    return external.list_tasks(services().engine, keep, page, **query)


@routes.route("POST", "/external-tasks/claim", permission="worker", scope="caller", body=ClaimBody)
@example(worker_id="desk-1", process="refund", lease_ms=60_000)
def claim(body: dict[str, Any]) -> external.Claims:
    """Lease the tasks that have waited longest, and with `wait_ms` wait for one.

    A task whose lease runs out is offered again. An `only_once` task gets `external.lost` instead.
    A claim ends at 4 MiB of inputs, so more tasks may wait although it has fewer than `limit`.
    """
    engine, keep = services().engine, _take_filter(body)
    lease_ms = body["lease_ms"] or DEFAULT_LEASE_MS

    def take() -> list[ExternalTask]:
        limit = body["limit"] or 1
        worker_id = body["worker_id"]
        return external.claim(engine, keep, worker_id=worker_id, limit=limit, lease_ms=lease_ms)

    items = _long_poll(take, keep, wait_ms=longest_wait_ms(body["wait_ms"]))
    return external.Claims(items, external.renew_before_ms(lease_ms))


def _long_poll(
    take: Callable[[], list[ExternalTask]], keep: TaskFilter, *, wait_ms: int
) -> list[ExternalTask]:
    """Wait for tasks. A caller that has gone gets none, since an `only_once` task would be lost."""
    items: list[ExternalTask] = []
    with services().waiters.watch(*claim_topics(keep), wait_ms=wait_ms) as watch:
        while not _has_hung_up():
            if (items := take()) or watch.is_over:
                break
            watch.wait()
    if items and _has_hung_up():
        for item in items:
            with suppress(Conflict):
                external.release(services().engine, item.token)
        return []
    return items


@routes.route("POST", "/external-tasks/renew", permission="worker", scope="caller", body=RenewBody)
@example(worker_id="desk-1", tokens=[EXAMPLE_CLAIM], lease_ms=60_000)
def renew(body: dict[str, Any]) -> external.Renewal:
    """Extend a worker's claims. Stop the work of each one that is `lost` or `cancelled`."""
    lease_ms = body["lease_ms"] or DEFAULT_LEASE_MS
    engine, worker_id = services().engine, body["worker_id"]
    return external.renew(
        engine, body["tokens"], worker_id=worker_id, lease_ms=lease_ms, caller=principal()
    )


@routes.route(
    "POST",
    "/external-tasks/release",
    permission="worker",
    scope="caller",
    body=ReleaseBody,
    confirms="released",
)
@example(token=EXAMPLE_CLAIM)
@_claim_is_over
def release(body: dict[str, Any]) -> None:
    """Give back a claim whose work was not begun. Even an `only_once` task is offered again."""
    external.release(services().engine, body["token"], caller=principal())


@routes.route(
    "POST",
    "/external-tasks/crash",
    permission="worker",
    scope="caller",
    body=CrashBody,
    confirms="reported",
)
@example(token=EXAMPLE_CLAIM, message="KeyError: 'iban'")
@_claim_is_over
def report_crash(body: dict[str, Any]) -> None:
    """Say why a claim's work broke off, for the instance's log.

    The claim is left to expire, since its work may be half done. Only its first report counts.
    """
    external.report_crash(services().engine, body["token"], body["message"], caller=principal())


@routes.route(
    "POST",
    "/external-tasks/resolve",
    permission="worker",
    scope="caller",
    body=ResolveBody,
    confirms="resolved",
)
@example(token=EXAMPLE_CLAIM, result={"approved": True})
@no_such_instance
@replies(409, "The wait is over, or the claim is another's.", "the claim was released or replaced")
def resolve(body: dict[str, Any]) -> None:
    """Answer a waiting task with a result or an error.

    An outcome that does not fit the task is a 400, and the task goes on waiting. A caller whom
    its `assignee` or `exclude` keeps out gets a 403.
    """
    external.resolve(services().engine, body["token"], caller=principal(), **outcome_of(body))


@routes.route(
    "POST",
    "/external-tasks/signal",
    permission="worker",
    scope="caller",
    body=SignalBody,
    **_SIGNAL,
)
@example(instance_id=EXAMPLE_ID, task="approve", result={"approved": True})
@_no_such_task
@_signal_refused
def signal(body: dict[str, Any]) -> external.SignalReceipt:
    """Answer a task by name, now if it waits and otherwise when it next does.

    It needs no token, which suits a webhook that may come before the task waits.
    """
    return _signal(body["instance_id"], body["task"], body)


@routes.route(
    "POST",
    "/instances/<id>/signal",
    permission="worker",
    scope="instance",
    body=InstanceSignalBody,
    **_SIGNAL,
)
@example(task_id="approve", error=_ERROR)
@_no_such_task
@_signal_refused
def signal_instance(body: dict[str, Any], id: str) -> external.SignalReceipt:
    """Signal a task of the instance that the path names."""
    return _signal(id, body["task_id"], body)


def _signal(instance_id: str, task: str, body: dict[str, Any]) -> external.SignalReceipt:
    engine, key = services().engine, read_idempotency_key(body)
    outcome = outcome_of(body) | {"event": body.get("event") or None}
    return external.signal(
        engine, instance_id, task, idempotency_key=key, caller=principal(), **outcome
    )


def _take_filter(given: dict[str, Any]) -> TaskFilter:
    process, task = given.pop("process", None), given.pop("task", None)
    return TaskFilter(process=process, version=given.pop("version"), task=task, caller=principal())


def outcome_of(body: dict[str, Any]) -> dict[str, Any]:
    """Return the `result` and the `error` of a loaded `OutcomeBody`, as operations take them."""
    error = body.get("error")
    return {"result": body.get("result"), "error": external.Error(**error) if error else None}


def _has_hung_up() -> bool:
    """Return whether the caller of this request has closed its connection."""
    connection: socket.socket | None = request.environ.get("gunicorn.socket")
    if connection is None:
        return False
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    try:
        # A closed connection is readable, and gives nothing.
        return bool(poll.poll(0)) and not connection.recv(1, socket.MSG_PEEK)
    except OSError:
        return True
