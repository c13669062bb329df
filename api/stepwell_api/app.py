"""The Flask application."""

from collections.abc import Collection
from typing import Any

from flask import Flask, Response
from flask.json.provider import JSONProvider

from stepwell_api.availability import OutageGate
from stepwell_api.cross_site import refuse_cross_site
from stepwell_api.errors import render_errors
from stepwell_api.routes import definitions, health, instances
from stepwell_api.routing import NameConverter
from stepwell_api.services import EXTENSION, Services
from stepwell_api.waiters import Waiters
from stepwell_engine.engine import Engine
from stepwell_schema import values


def create_app(
    engine: Engine, waiters: Waiters, *, loopback_names: Collection[str] | None = ("localhost",)
) -> Flask:
    """`loopback_names` are the server's host names, or None if it listens beyond loopback."""
    app = Flask(__name__, static_folder=None)
    app.extensions[EXTENSION] = Services(engine, waiters)
    app.json = _ExactJson(app)
    app.url_map.merge_slashes = False
    app.url_map.converters["name"] = NameConverter
    render_errors(app)

    gate = OutageGate(engine.database)
    app.before_request(lambda: refuse_cross_site(loopback_names))
    app.before_request(gate.before_request)
    app.after_request(gate.after_request)

    app.register_blueprint(health.routes.blueprint)
    for resource in (definitions, instances):
        app.register_blueprint(resource.routes.blueprint, url_prefix="/api")
    return app


class _ExactJson(JSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return values.dumps(obj)

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return values.loads(s)

    def response(self, *args: Any, **kwargs: Any) -> Response:
        body = values.encode(self._prepare_response_obj(args, kwargs))
        return Response(body, content_type="application/json")
