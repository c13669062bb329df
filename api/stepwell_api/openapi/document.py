"""Have flask-smorest put the routes of an app together into one document."""

from functools import lru_cache
from importlib.metadata import version
from typing import Any

from apispec.ext.marshmallow import MarshmallowPlugin
from flask import Flask
from flask_smorest import Api
from marshmallow import fields
from msgspec.inspect import type_info

from stepwell_api.errors import Error
from stepwell_api.openapi.definition import definition_components
from stepwell_api.openapi.records import record_field
from stepwell_api.routing import declarations_of
from stepwell_engine.pages import Position
from stepwell_engine.records import Object

_INTRODUCTION = (
    "Store definitions, start instances of them, and follow, steer and answer those instances. "
    "A body is UTF-8 JSON in which unknown fields are refused and `null` leaves an optional field "
    "out. An unknown query parameter is refused, and an empty one is ignored. "
    "Numbers keep every digit, and times are UTC. A 4xx changes nothing."
)
_BEARER = (
    "A token that holds the operation's `x-permission`, or `admin`. A server that listens only on "
    "loopback asks for none unless `STEPWELL_AUTH` is true."
)


class _Api(Api):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None


@lru_cache(maxsize=1)
def openapi_document(app: Flask) -> Object:
    """Build the document at its first use, on a scratch app, so that a server starts sooner."""
    plugin = MarshmallowPlugin(
        schema_name_resolver=lambda _: ""
    )  # Nameless, and so written inline.
    settings = {"title": "Stepwell", "version": version("stepwell"), "openapi_version": "3.1.0"}
    more = {"info": {"description": _INTRODUCTION}, "marshmallow_plugin": plugin}
    scratch = Flask(__name__)
    scratch.url_map.converters = app.url_map.converters
    api = _Api(scratch, spec_kwargs=settings | more)
    api.ma_plugin.converter.add_attribute_function(_all_metadata)
    components = api.spec.components
    components.security_scheme(
        "bearer", {"type": "http", "scheme": "bearer", "description": _BEARER}
    )

    replies: dict[str, list[Any]] = {"Error": [Error], "Page": [Position]}
    replies |= {route.reply_name: route.reply for route in declarations_of(app).values()}
    names = {forms[0]: name for name, forms in replies.items() if len(forms) == 1}
    for name, forms in replies.items():
        others = {kind: other for kind, other in names.items() if kind not in forms}
        described = [record_field(type_info(form), others) for form in forms]
        schemas = [api.ma_plugin.converter.field2property(field) for field in described]
        # Of several forms each extends the first, so the fields that they add are optional.
        for fuller in schemas[1:]:
            schemas[0]["properties"] = fuller["properties"] | schemas[0]["properties"]
        components.schema(name, schemas[0])
    for blueprint in app.blueprints.values():
        api.register_blueprint(blueprint)

    document: Object = api.spec.to_dict()
    document["components"]["schemas"] |= definition_components()
    for by_method in document["paths"].values():
        # Each operation lists the parts of its path itself, with their descriptions.
        by_method.pop("parameters", None)
        for operation in by_method.values():
            shown = operation.pop("x-example-query")
            for one in operation["parameters"]:
                if one["name"] in shown:
                    one["example"] = shown[one["name"]]
                # A field that takes null in a body cannot be given it in a query.
                if isinstance(types := one["schema"]["type"], list):
                    one["schema"]["type"] = types[0]
    return document


def _all_metadata(_: object, field: fields.Field[Any], **__: Any) -> Object:
    """Take every keyword of a field's metadata, where apispec would drop those of OpenAPI 3.1."""
    return dict(field.metadata)
