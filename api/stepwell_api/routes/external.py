from collections.abc import Callable
from contextlib import suppress
from typing import Any

from marshmallow import Schema, fields, validate

from stepwell_api.fields import (
    MAX_VERSION,
    MAX_WAIT_MS,
    Integer,
    Name,
    PageQuery,
    QueryInteger,
    query_boolean,
    take_page,
    unix_ms,
)
from stepwell_api.hangups import has_hung_up
from stepwell_api.idempotency import read_idempotency_key
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.errors import Conflict
from stepwell_engine.operations import external
from stepwell_engine.operations.replies import Reply
from stepwell_engine.store.waits import TaskFilter
from stepwell_engine.wake_ups import offer_topic

routes = Routes("external")

DEFAULT_LEASE_MS = 30_000
MAX_LEASE_MS = 3_600_000
MAX_CLAIMS = 100
MAX_RENEWALS = 1000
MAX_MESSAGE_LENGTH = 4096
MAX_CRASH_LENGTH = 65_536
"""Far more than is kept, since a secret that the sender cut in two could not be found."""

_NOT_EMPTY = validate.Length(min=1, error="must not be empty")


class ClaimBody(Schema):
    worker_id = Name(required=True)
    limit = Integer(most=MAX_CLAIMS)
    lease_ms = Integer(most=MAX_LEASE_MS)
    process = Name()
    version = Integer(most=MAX_VERSION)
    task = Name()
    wait_ms = Integer(most=MAX_WAIT_MS)


class RenewBody(Schema):
    worker_id = Name(required=True)
    tokens = fields.List(
        fields.String(),
        required=True,
        validate=validate.Length(1, MAX_RENEWALS, error="must hold {min} to {max} tokens"),
    )
    lease_ms = Integer(most=MAX_LEASE_MS)


class ReleaseBody(Schema):
    token = fields.String(required=True)


class CrashBody(Schema):
    token = fields.String(required=True)
    message = fields.String(
        required=True,
        validate=validate.Length(1, MAX_CRASH_LENGTH, error="must be {min} to {max} characters"),
    )


class ErrorBody(Schema):
    code = fields.String(required=True, validate=_NOT_EMPTY)
    message = fields.String(
        required=True,
        validate=validate.Length(1, MAX_MESSAGE_LENGTH, error="must be {min} to {max} characters"),
    )
    data = fields.Raw(allow_none=True)


class OutcomeBody(Schema):
    result = fields.Raw(allow_none=True)
    error = fields.Nested(ErrorBody, allow_none=True)


class ResolveBody(OutcomeBody):
    token = fields.String(required=True)


class SignalBody(OutcomeBody):
    instance_id = fields.String(required=True, validate=_NOT_EMPTY)
    task = Name(required=True)
    idempotency_key = Name()


class InstanceSignalBody(OutcomeBody):
    task_id = Name(required=True)
    idempotency_key = Name()


class TasksQuery(PageQuery):
    process = Name()
    version = QueryInteger(most=MAX_VERSION)
    task = Name()
    updated_after_ms = unix_ms("updated_after")
    updated_before_ms = unix_ms("updated_before")
    masked = query_boolean()


@routes.route("GET", "/external-tasks", permission="worker", query=TasksQuery)
def list_tasks(query: dict[str, Any]) -> Reply:
    """List the external tasks that wait, claimed or not."""
    page, keep = take_page(query), _take_filter(query)
    return external.list_tasks(services().engine, keep, page, **query)


@routes.route("POST", "/external-tasks/claim", permission="worker", body=ClaimBody)
def claim(body: dict[str, Any]) -> Reply:
    """Lease the tasks that have waited longest, and with `wait_ms` wait for one."""
    engine, keep = services().engine, _take_filter(body)
    lease_ms = body["lease_ms"] or DEFAULT_LEASE_MS

    def take() -> list[Reply]:
        limit = body["limit"] or 1
        worker_id = body["worker_id"]
        return external.claim(engine, keep, worker_id=worker_id, limit=limit, lease_ms=lease_ms)

    items = _long_poll(take, keep, wait_ms=body["wait_ms"])
    return {"items": items, "renew_before_ms": _renew_before_ms(lease_ms)}


def _long_poll(take: Callable[[], list[Reply]], keep: TaskFilter, *, wait_ms: int) -> list[Reply]:
    """A lease given to a caller that has gone would cost an `only_once` task its one chance."""
    items: list[Reply] = []
    with services().waiters.watch(offer_topic(keep.process, keep.task), wait_ms=wait_ms) as watch:
        while not has_hung_up():
            if (items := take()) or watch.is_over:
                break
            watch.wait()
    if items and has_hung_up():
        for item in items:
            with suppress(Conflict):
                external.release(services().engine, item["token"])
        return []
    return items


@routes.route("POST", "/external-tasks/renew", permission="worker", body=RenewBody)
def renew(body: dict[str, Any]) -> Reply:
    """Extend a worker's claims, and say which are no longer its own."""
    lease_ms = body["lease_ms"] or DEFAULT_LEASE_MS
    engine, worker_id = services().engine, body["worker_id"]
    lists = external.renew(engine, body["tokens"], worker_id=worker_id, lease_ms=lease_ms)
    return lists | {"renew_before_ms": _renew_before_ms(lease_ms)}


@routes.route("POST", "/external-tasks/release", permission="worker", body=ReleaseBody)
def release(body: dict[str, Any]) -> Reply:
    """Give a claim back, saying that its work was not begun."""
    external.release(services().engine, body["token"])
    return {"released": True}


@routes.route("POST", "/external-tasks/crash", permission="worker", body=CrashBody)
def report_crash(body: dict[str, Any]) -> Reply:
    """Say why a claim's work broke off, for the instance's log."""
    external.report_crash(services().engine, body["token"], body["message"])
    return {"reported": True}


@routes.route("POST", "/external-tasks/resolve", permission="worker", body=ResolveBody)
def resolve(body: dict[str, Any]) -> Reply:
    """Answer a waiting task with a result or an error."""
    external.resolve(services().engine, body["token"], **_outcome(body))
    return {"resolved": True}


@routes.route("POST", "/external-tasks/signal", permission="worker", body=SignalBody)
def signal(body: dict[str, Any]) -> Reply:
    """Answer a task by name, now if it waits and otherwise when it next does."""
    return _signal(body["instance_id"], body["task"], body)


@routes.route("POST", "/instances/<id>/signal", permission="worker", body=InstanceSignalBody)
def signal_instance(body: dict[str, Any], id: str) -> Reply:
    """The same as a signal to `/external-tasks/signal`."""
    return _signal(id, body["task_id"], body)


def _signal(instance_id: str, task: str, body: dict[str, Any]) -> Reply:
    engine, key = services().engine, read_idempotency_key(body)
    return external.signal(engine, instance_id, task, idempotency_key=key, **_outcome(body))


def _take_filter(given: dict[str, Any]) -> TaskFilter:
    process, task = given.pop("process", None), given.pop("task", None)
    return TaskFilter(process=process, version=given.pop("version"), task=task)


def _outcome(body: dict[str, Any]) -> dict[str, Any]:
    error = body.get("error")
    return {"result": body.get("result"), "error": external.Error(**error) if error else None}


def _renew_before_ms(lease_ms: int) -> int:
    return lease_ms // 3
