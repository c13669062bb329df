from functools import partial
from typing import Any
from uuid import UUID

from marshmallow import Schema, fields, validate

from stepwell_api.fields import (
    MAX_VERSION,
    MAX_WAIT_MS,
    Integer,
    Name,
    OptionalInteger,
    PageQuery,
    QueryInteger,
    one_of,
    query_boolean,
    take_page,
    unix_ms,
)
from stepwell_api.idempotency import read_idempotency_key
from stepwell_api.labels import LabelFilters, Labels
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_api.waiters import Watch
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.machine.state import SETTLED, STATUSES
from stepwell_engine.operations import reading
from stepwell_engine.operations.replies import Reply
from stepwell_engine.operations.start import StartRequest, start_or_replay
from stepwell_engine.store.reading import InstanceFilter, LogFilter
from stepwell_engine.wake_ups import settled_topic

routes = Routes("instances")


class StartBody(Schema):
    process = Name(required=True)
    version = OptionalInteger(least=0, most=MAX_VERSION)
    channel = Name()
    input = fields.Raw(allow_none=True)
    labels = Labels()
    idempotency_key = Name()
    wait_ms = Integer(most=MAX_WAIT_MS)


class WaitQuery(Schema):
    wait_ms = QueryInteger(most=MAX_WAIT_MS)


class InstancesQuery(PageQuery):
    status = one_of(sorted(STATUSES))
    error_code = fields.String(validate=validate.ContainsNoneOf("\x00", error="has a NUL"))
    process = Name()
    version = QueryInteger(most=MAX_VERSION)
    parent_id = fields.UUID(error_messages={"invalid_uuid": "must be an instance id"})
    labels = LabelFilters()
    created_after_ms = unix_ms("created_after")
    created_before_ms = unix_ms("created_before")
    updated_after_ms = unix_ms("updated_after")
    updated_before_ms = unix_ms("updated_before")


class LogQuery(PageQuery):
    level = one_of(reading.LOG_LEVELS)
    recursive = query_boolean()
    created_after_ms = unix_ms("created_after")
    created_before_ms = unix_ms("created_before")


@routes.route("POST", "/instances", permission="operate", body=StartBody)
def start_instance(body: dict[str, Any]) -> Reply:
    """Start an instance, and with `wait_ms` wait for it to settle."""
    engine, wait_ms = services().engine, body.pop("wait_ms")
    body["idempotency_key"] = read_idempotency_key(body)
    instance_id = new_id()
    start = partial(
        start_or_replay,
        engine,
        StartRequest(**body),
        instance_id=instance_id,
        trips=services().trips,
    )
    if not wait_ms:
        return start()
    with services().waiters.watch(settled_topic(instance_id), wait_ms=wait_ms) as watch:
        started = start()
        if "replayed" not in started:
            watch.wait()
            return _get_started(engine, started, watch)
    with services().waiters.watch(settled_topic(started["id"]), wait_ms=wait_ms) as watch:
        return _get_started(engine, started, watch) | {"replayed": True}


@routes.route("GET", "/instances", permission="read", query=InstancesQuery)
def list_instances(query: dict[str, Any]) -> Reply:
    """List instances, roots and children alike."""
    page = take_page(query)
    return reading.list_instances(services().engine, InstanceFilter(**query), page)


@routes.route("GET", "/instances/<id>", permission="read", query=WaitQuery)
def get_instance(query: dict[str, Any], id: str) -> Reply:
    """Read an instance, and with `wait_ms` wait for it to settle."""
    engine, instance_id = services().engine, reading.instance_uuid(id)
    if not query["wait_ms"]:
        return reading.get_instance(engine, instance_id)
    topic = settled_topic(str(instance_id))
    with services().waiters.watch(topic, wait_ms=query["wait_ms"]) as watch:
        return _get_once_settled(engine, instance_id, watch)


@routes.route("GET", "/instances/<id>/logs", permission="read", query=LogQuery)
def list_log(query: dict[str, Any], id: str) -> Reply:
    """List an instance's audit trail."""
    page = take_page(query)
    return reading.list_log(services().engine, reading.instance_uuid(id), LogFilter(**query), page)


def _get_started(engine: Engine, started: Reply, watch: Watch) -> Reply:
    try:
        return _get_once_settled(engine, UUID(started["id"]), watch)
    except Unavailable:
        # The instance is stored. A 503 would invite the caller to start it a second time.
        return started


def _get_once_settled(engine: Engine, instance_id: UUID, watch: Watch) -> Reply:
    while True:
        last_look = watch.is_over
        instance = reading.get_instance(engine, instance_id)
        if last_look or instance["status"] in SETTLED:
            return instance
        watch.wait()
