from functools import partial
from typing import Any, get_args
from uuid import UUID

from marshmallow import Schema, fields, validate
from msgspec.structs import replace

from stepwell_api.authentication import longest_wait_ms, may, principal
from stepwell_api.bodies import release_body
from stepwell_api.fields import (
    MAX_VERSION,
    MAX_WAIT_MS,
    BoundedInteger,
    Integer,
    Name,
    PageQuery,
    QueryInteger,
    any_json,
    one_of,
    query_boolean,
    sorts,
    take_page,
    text,
    unix_ms,
)
from stepwell_api.idempotency import KEY_HEADER, read_idempotency_key
from stepwell_api.labels import LabelFilters, Labels
from stepwell_api.openapi.operation import example, parameter, replies
from stepwell_api.routes.definitions import no_such_process
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_api.tracing import request_trace
from stepwell_api.waiters import Watch
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.machine.state import SETTLED, STATUSES
from stepwell_engine.operations import exports, reading
from stepwell_engine.operations.reading import Instance, InstanceFilter, LogFilter
from stepwell_engine.operations.start import Started, StartRequest
from stepwell_engine.operations.why import Explanation, explain
from stepwell_engine.pages import PageOf
from stepwell_engine.records import EXAMPLE_ID, EXAMPLE_INPUT
from stepwell_engine.wake_ups import settled_topic
from stepwell_schema.definition import PRIORITIES

INSTANCE_ID = parameter("path", "id", "The instance's id.", EXAMPLE_ID, format="uuid")
no_such_instance = replies(404, "No such instance.", 'there is no instance "A-1042"')

routes = Routes(
    "instances", "An instance is one run of a definition. Its secrets read `***`.", INSTANCE_ID
)

_TRACE_HEADERS = [
    parameter("header", "traceparent", "The W3C trace to continue. An invalid one is ignored."),
    parameter("header", "tracestate", "Is passed on with it, up to 512 characters."),
]
_WAIT = "Waits this long for the instance to settle. It is a 200 either way, so check `status`."


class StartBody(Schema):
    process = Name("The process's name.", required=True)
    version = BoundedInteger("Runs this one, whatever `channel` says.", least=0, most=MAX_VERSION)
    channel = Name("Runs the version on this channel. The default is `latest`.")
    input = any_json("Any JSON that fits the definition's `input_schema`.")
    labels = Labels("Strings to find it by. They never change, and children do not get them.")
    priority = one_of(
        PRIORITIES, "The default is the definition's, or else `normal`.", allow_none=True
    )
    idempotency_key = Name("A repeat with this key gets the first instance. Processes share keys.")
    wait_ms = Integer(_WAIT, most=MAX_WAIT_MS)


class WaitQuery(Schema):
    wait_ms = QueryInteger(_WAIT, most=MAX_WAIT_MS)


class InstancesQuery(PageQuery):
    sort = sorts("created", "updated")
    short_id = text("Keeps those whose id ends so. Give its last 8 characters, or more.")
    status = one_of(sorted(STATUSES), "Keeps this status.")
    error_code = text(
        "Keeps this code.", validate=validate.ContainsNoneOf("\x00", error="has a NUL")
    )
    needs_attention = query_boolean(
        "Keeps the failed roots, and failed children that are `apart`, that are not given up."
    )
    process = Name("Keeps the instances of this process.")
    version = QueryInteger("Keeps this version.", most=MAX_VERSION)
    parent_id = fields.UUID(
        error_messages={"invalid_uuid": "must be an instance id"},
        metadata={"description": "Keeps the direct children of this instance."},
    )
    labels = LabelFilters(
        "Keeps those with this `key:value`, split at the first colon. Repeatable."
    )
    created_after_ms = unix_ms("created_after")
    created_before_ms = unix_ms("created_before")
    updated_after_ms = unix_ms("updated_after")
    updated_before_ms = unix_ms("updated_before")


class LogQuery(PageQuery):
    sort = sorts("created")
    level = one_of(get_args(reading.LogLevel), "Keeps exactly this level.")
    recursive = query_boolean("Adds the entries of all descendants, merged by time.")
    created_after_ms = unix_ms("created_after")
    created_before_ms = unix_ms("created_before")


@routes.route(
    "POST",
    "/instances",
    permission="operate",
    scope="caller",
    body=StartBody,
    headers=[*KEY_HEADER, *_TRACE_HEADERS],
)
@example(
    process="refund", input=EXAMPLE_INPUT, labels={"order": "A-1042"}, idempotency_key="A-1042"
)
@replies(200, "It is stored. With `wait_ms` the reply is the whole instance.")
@no_such_process
@replies(409, "Another request has taken the key.", "give each start a key of its own")
def start_instance(body: dict[str, Any]) -> Started | Instance:
    """Start an instance, and with `wait_ms` wait for it to settle.

    Give an idempotency key, and the request can be sent again after a timeout or a 503 without
    starting a second instance.
    """
    engine, wait_ms = services().engine, longest_wait_ms(body.pop("wait_ms"))
    body["idempotency_key"] = read_idempotency_key(body)
    instance_id = new_id()

    def start() -> Started:
        started = services().starts.start_or_replay(
            StartRequest(**body, trace=request_trace()), instance_id=instance_id, caller=principal()
        )
        # The input may be large, and the wait long.
        body.clear()
        release_body()
        return started

    if not wait_ms:
        return start()
    with services().waiters.watch(settled_topic(instance_id), wait_ms=wait_ms) as watch:
        started = start()
        if not started.replayed:
            watch.wait()
            return _get_started(engine, started, watch)
    with services().waiters.watch(settled_topic(started.id), wait_ms=wait_ms) as watch:
        return replace(_get_started(engine, started, watch), replayed=True)


@routes.route(
    "GET",
    "/instances",
    permission="read",
    scope="caller",
    query=InstancesQuery,
    reply_name="InstancePage",
)
@example(status="running", label=["order:A-1042"])
def list_instances(query: dict[str, Any]) -> PageOf[reading.InstanceSummary]:
    """List the instances, roots and children alike, that pass every filter that is given."""
    page = take_page(query)
    return reading.list_instances(
        services().engine, InstanceFilter(**query), page, caller=principal()
    )


@routes.route("GET", "/instances/<id>", permission="read", scope="instance", query=WaitQuery)
@no_such_instance
def get_instance(query: dict[str, Any], id: str) -> Instance:
    """Read an instance, and with `wait_ms` wait for it to settle.

    It has settled once `status` is `completed`, `raised`, `failed` or `cancelled`.
    """
    engine, instance_id = services().engine, reading.instance_uuid(id)
    if not query["wait_ms"]:
        return reading.get_instance(engine, instance_id, principal())
    topic = settled_topic(str(instance_id))
    with services().waiters.watch(topic, wait_ms=longest_wait_ms(query["wait_ms"])) as watch:
        return _get_once_settled(engine, instance_id, watch)


@routes.route(
    "GET",
    "/instances/<id>/logs",
    permission="read",
    scope="instance",
    query=LogQuery,
    reply_name="LogPage",
)
@example(order="asc")
@no_such_instance
def list_log(query: dict[str, Any], id: str) -> PageOf[reading.LogEntry]:
    """List an instance's audit trail. Its entries keep the order in which they happened."""
    page = take_page(query)
    return reading.list_log(services().engine, reading.instance_uuid(id), LogFilter(**query), page)


@routes.route("GET", "/instances/<id>/why", permission="read", scope="instance")
@no_such_instance
def why(id: str) -> Explanation:
    """Say what an instance and its descendants are waiting for.

    There is one entry for each reason, process and task, longest wait first.
    """
    asked = reading.instance_uuid(id), principal(), may("operate")
    return services().explanations.read(asked, partial(explain, services().engine, *asked))


@routes.route("GET", "/instances/<id>/export", permission="read", scope="instance")
@no_such_instance
@replies(409, "It has not ended, and is not paused.", "the instance is running")
@replies(413, "The run is too large.", "the run is over an export's limit of 1,000 instances")
def export_instance(id: str) -> exports.Export:
    """Give a run as a test file, with the definitions and rulesets that it ran.

    Secrets are replaced by stand-ins, and so is config unless the token may deploy. A token that
    is limited to certain processes must reach every process whose definition is needed.
    """
    engine, instance_id = services().engine, reading.instance_uuid(id)
    return exports.export_run(engine, instance_id, caller=principal(), shows_config=may("deploy"))


def _get_started(engine: Engine, started: Started, watch: Watch) -> Started | Instance:
    try:
        return _get_once_settled(engine, UUID(started.id), watch)
    except Unavailable:
        # The instance is stored. A 503 would invite the caller to start it a second time.
        return started


def _get_once_settled(engine: Engine, instance_id: UUID, watch: Watch) -> Instance:
    while True:
        last_look = watch.is_over
        instance = reading.get_instance(engine, instance_id, principal())
        if last_look or instance.status in SETTLED:
            return instance
        watch.wait()
