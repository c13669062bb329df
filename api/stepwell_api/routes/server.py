from functools import partial
from typing import Annotated, Literal

from flask import current_app
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from stepwell_api.availability import check_database
from stepwell_api.openapi.document import openapi_document
from stepwell_api.openapi.operation import replies
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import hold
from stepwell_engine.records import Object, Record, about
from stepwell_engine.troubles import why_work_stops
from stepwell_schema.definition.json_schema import process_schema

routes = Routes("server", "The server's health, metrics and descriptions of itself.")


class Health(Record, kw_only=True):
    """The database answers."""

    status: Annotated[
        Literal["ok", "restored", "degraded"],
        about("`restored` while work is on hold, and `degraded` while a trouble stops it."),
    ]
    reason: str | None = None
    database: Literal["postgres"]


@routes.route("GET", "/healthz", permission="public", also_at_root=True)
def health() -> Health:
    """Say whether this server can reach its database, and whether work can move.

    It is a 503 if the database takes over 2 seconds.
    """
    if check_database(services().engine.database, within_s=2).on_hold:
        # Still a 200, since operators need this server to pause and cancel.
        return Health(status="restored", reason=hold.EXPLANATION, database="postgres")
    if reason := why_work_stops(services().watcher.while_connected()):
        # A 200 too, since reads work and every other server would say the same.
        return Health(status="degraded", reason=reason, database="postgres")
    return Health(status="ok", database="postgres")


@routes.route(
    "GET", "/metrics", permission="read", scope="closed", also_at_root=True, reply_name="Metrics"
)
@replies(200, "Any one API server gives them all.", 'stepwell_workers{pool="default"} 2.0\n')
def metrics() -> tuple[str, dict[str, str]]:
    """Read the whole installation's metrics, in Prometheus's text format."""
    return generate_latest(services().scraper).decode(), {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}


_document = partial(routes.route, "GET", permission="public", reply_name="Document", offline=True)


@_document("/process-schema.json")
@replies(200, "The schema, of which the example shows a part.", {"type": "object"})
def get_process_schema() -> Object:
    """Read the JSON Schema of a definition, for editors.

    It checks a definition's shape. Only the server checks its expressions and types.
    """
    return process_schema()


@_document("/openapi.json")
@replies(200, "This document, of which the example shows a part.", {"openapi": "3.1.0"})
def get_openapi_document() -> Object:
    """Read the OpenAPI document of this API.

    Each operation names the permission that it needs in `x-permission`.
    """
    return openapi_document(current_app._get_current_object())  # type: ignore[attr-defined]
