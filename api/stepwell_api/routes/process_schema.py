"""The documents that describe the server, which need no database."""

from flask import current_app

from stepwell_api.openapi import openapi_document
from stepwell_api.routing import Routes
from stepwell_engine.operations.replies import Reply
from stepwell_schema.definition.json_schema import process_schema

routes = Routes("process_schema")


@routes.route("GET", "/process-schema.json", permission="public")
def get_process_schema() -> Reply:
    """The JSON Schema of a definition, for editors."""
    return process_schema()


@routes.route("GET", "/openapi.json", permission="public")
def get_openapi_document() -> Reply:
    """The OpenAPI document of this API."""
    return openapi_document(current_app)
