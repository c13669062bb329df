from typing import Any

from marshmallow import Schema, fields

from stepwell_api.fields import MAX_VERSION, Name, PageQuery, QueryInteger, take_page, unix_ms
from stepwell_api.routing import Routes, read_json
from stepwell_api.services import services
from stepwell_engine.operations import definitions, registration
from stepwell_engine.operations.replies import Reply

routes = Routes("definitions")


class BatchBody(Schema):
    definitions = fields.Raw(
        required=True,
        metadata={"type": "array", "minItems": 1, "maxItems": registration.MAX_BATCH_SIZE},
    )
    channel = Name()


class VersionsQuery(PageQuery):
    """Filters a list of versions, of definitions or of rulesets."""

    name = Name()
    created_after_ms = unix_ms("created_after")
    created_before_ms = unix_ms("created_before")


class DefinitionQuery(Schema):
    version = QueryInteger(most=MAX_VERSION)
    channel = Name()


@routes.route("PUT", "/definitions", permission="deploy", reads_json=True)
def put_definition() -> Reply:
    """Store the next version of a definition."""
    return registration.put_definition(services().engine, read_json())._asdict()


@routes.route("PUT", "/definitions/batch", permission="deploy", body=BatchBody)
def apply_batch(body: dict[str, Any]) -> list[Reply]:
    """Apply definitions to a channel, all or nothing, and pin their children."""
    engine = services().engine
    applied = registration.apply_batch(engine, body["definitions"], channel=body.get("channel"))
    return [saved._asdict() for saved in applied]


@routes.route("POST", "/definitions/validate", permission="read", reads_json=True)
def validate_definitions() -> list[Reply]:
    """Check definitions as a batch would, and store nothing."""
    return registration.validate_definitions(services().engine, read_json())


@routes.route("GET", "/definitions", permission="read", query=VersionsQuery)
def list_definitions(query: dict[str, Any]) -> Reply:
    """List every version of every process."""
    page = take_page(query)
    return definitions.list_definitions(services().engine, page, **query)


@routes.route("GET", "/definitions/<name:name>", permission="read", query=DefinitionQuery)
def get_definition(query: dict[str, Any], name: str) -> Reply:
    """Read a definition as it was submitted."""
    return definitions.get_definition(services().engine, name, **query)
