from typing import Any

from marshmallow import Schema

from stepwell_api.authentication import principal
from stepwell_api.fields import (
    MAX_VERSION,
    Name,
    PageQuery,
    QueryInteger,
    any_json,
    sorts,
    take_page,
    unix_ms,
)
from stepwell_api.openapi.operation import example, parameter, replies
from stepwell_api.openapi.records import ref
from stepwell_api.routing import Routes, read_json
from stepwell_api.services import services
from stepwell_engine.operations import definitions, registration
from stepwell_engine.operations.inferred import InferredTypes
from stepwell_engine.operations.versions import ListedVersion
from stepwell_engine.pages import PageOf
from stepwell_engine.records import Object

routes = Routes(
    "definitions",
    "A process's versions count up from 1 and never change.",
    parameter("path", "name", "The process's name, percent-encoded.", "refund"),
)
no_such_process = replies(404, "No such process, version or channel.", 'there is no process "x"')

_ORDER = {"order": {"type": "string"}, "amount_cents": {"type": "integer"}}
_APPROVAL = {
    "type": "external",
    "input": {"order": "$: input.order", "amount_cents": "$: input.amount_cents"},
    "result_schema": {"properties": {"approved": {"type": "boolean"}}, "required": ["approved"]},
    "raises": {"ledger_closed": None},
}
_REFUND = {
    "name": "refund",
    "input_schema": {"type": "object", "properties": _ORDER, "required": list(_ORDER)},
    "tasks": [{"id": "approve", "action": _APPROVAL, "output": "$: self.result", "switch": "end"}],
    "output": {"approved": "$: outputs.approve.approved"},
}
_BATCH: Object = {"type": "array", "items": ref("Definition"), "minItems": 1}
_BATCH["maxItems"] = registration.MAX_BATCH_SIZE


class BatchBody(Schema):
    definitions = any_json("The definitions, each with a name of its own.", required=True, **_BATCH)
    channel = Name("The channel that moves to the resulting versions. The default is `latest`.")


class VersionsQuery(PageQuery):
    """Filters a list of versions, of definitions or of rulesets."""

    name = Name("Keeps the versions that have this name.")
    sort = sorts("created", "name")
    created_after_ms = unix_ms("created_after")
    created_before_ms = unix_ms("created_before")


class DefinitionQuery(Schema):
    version = QueryInteger("This version, whatever `channel` says.", most=MAX_VERSION)
    channel = Name("The version on this channel. The default is `latest`.")


@routes.route("PUT", "/definitions", permission="deploy", scope="caller", body=ref("Definition"))
@example(_REFUND)
def put_definition() -> registration.Saved:
    """Store the next version of a definition, even of the same content, and move `latest` to it."""
    return registration.put_definition(services().engine, read_json(), caller=principal())


@routes.route(
    "PUT",
    "/definitions/batch",
    permission="deploy",
    scope="caller",
    body=BatchBody,
    reply_name="SavedBatch",
)
@example(channel="staging", definitions=[_REFUND])
def apply_batch(body: dict[str, Any]) -> list[registration.Saved]:
    """Apply definitions to a channel, all or nothing, and pin their children.

    Members may call each other in any order, and children come first in the reply. Where an earlier
    batch stored the same content with the same pins, that version is used again, so applying an old
    document rolls the channel back.
    """
    engine = services().engine
    return registration.apply_batch(
        engine, body["definitions"], channel=body.get("channel"), caller=principal()
    )


@routes.route(
    "POST",
    "/definitions/validate",
    permission="read",
    scope="caller",
    body=_BATCH,
    reply_name="InferredTypes",
)
@example([_REFUND])
def validate_definitions() -> list[InferredTypes]:
    """Check definitions as a batch would, and store nothing. The first bad one makes it a 400."""
    return registration.validate_definitions(services().engine, read_json(), caller=principal())


@routes.route(
    "GET",
    "/definitions",
    permission="read",
    scope="caller",
    query=VersionsQuery,
    reply_name="DefinitionPage",
)
@example(name="refund")
def list_definitions(query: dict[str, Any]) -> PageOf[ListedVersion]:
    """List every version of every process."""
    page = take_page(query)
    return definitions.list_definitions(services().engine, page, **query, caller=principal())


@routes.route(
    "GET", "/definitions/<name:name>", permission="read", scope="caller", query=DefinitionQuery
)
@example(version=1)
@replies(200, "The definition.", {"definition": _REFUND})
@no_such_process
def get_definition(query: dict[str, Any], name: str) -> definitions.StoredDefinition:
    """Read a definition as it was submitted. The version is chosen as for a start."""
    return definitions.get_definition(services().engine, name, **query, caller=principal())
