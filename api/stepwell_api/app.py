"""The Flask application."""

from collections.abc import Collection
from functools import partial
from typing import Any

from flask import Flask, Response, request
from flask.json.provider import JSONProvider

from stepwell_api.authentication import Guard
from stepwell_api.availability import OutageGate
from stepwell_api.console.app import add_console
from stepwell_api.cross_site import refuse_strangers
from stepwell_api.errors import render_errors
from stepwell_api.grouping import StartBatcher
from stepwell_api.routes import (
    channels,
    definitions,
    events,
    external,
    instances,
    lifecycle,
    limits,
    rulesets,
    schedules,
    server,
    tokens,
    upgrades,
    webhooks,
)
from stepwell_api.routing import NameConverter, declarations_of
from stepwell_api.scraping import Scraper
from stepwell_api.services import EXTENSION, Services
from stepwell_api.sharing import Sharing
from stepwell_api.waiters import Waiters
from stepwell_engine.engine import Engine
from stepwell_engine.operations.troubles import DatabaseCheck
from stepwell_engine.operations.webhook_deliveries import HookReceiver
from stepwell_schema import values
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.redis_troubles import redis_troubles
from stepwell_workers.shared.trouble_watcher import TroubleWatcher


def create_app(
    engine: Engine,
    waiters: Waiters,
    *,
    broker: Broker,
    auth: bool,
    loopback_names: Collection[str] | None = ("localhost",),
    allow_proxies: bool = False,
    public_url: str | None = None,
) -> Flask:
    """Build the API, with the console in front of it.

    `loopback_names` are the server's host names, or None if it listens beyond loopback.
    `allow_proxies` lets forwarded requests in although `auth` is off.
    """
    app = Flask(__name__, static_folder=None)
    watcher = TroubleWatcher(
        DatabaseCheck(engine.database, with_workers=True), partial(redis_troubles, broker)
    )
    app.extensions[EXTENSION] = Services(
        engine,
        waiters,
        Scraper(engine, broker, watcher),
        StartBatcher(engine),
        public_url,
        HookReceiver(engine),
        watcher,
    )
    app.json = _ExactJson(app)
    app.url_map.merge_slashes = False
    app.url_map.converters["name"] = NameConverter
    render_errors(app)
    sharing = Sharing(engine.database.max_connections)
    sharing.apply_to(app)

    for group in (
        definitions,
        channels,
        instances,
        lifecycle,
        upgrades,
        external,
        events,
        rulesets,
        schedules,
        webhooks,
        limits,
        tokens,
        server,
    ):
        app.register_blueprint(group.routes.blueprint)

    # These run in order, and before Flask reads a body or answers 404 or 405.
    gate = OutageGate(engine.database)
    guard = Guard(engine.database, declarations_of(app))
    keep_out = partial(refuse_strangers, loopback_names, allow_proxies=allow_proxies)
    if auth:
        app.before_request(guard.require_token)
        app.before_request(gate.before_request)
        app.before_request(guard.check_token)
    else:
        # A webhook's sender is a stranger by nature, and its signature is what lets it in.
        app.before_request(
            lambda: None if request.endpoint == webhooks.HOOK_ENDPOINT else keep_out()
        )
        app.before_request(gate.before_request)
    app.before_request(guard.refuse_undeclared_route)
    app.after_request(gate.after_request)
    add_console(app, sharing, auth=auth, keep_out=keep_out)
    return app


class _ExactJson(JSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return values.dumps(obj)

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return values.loads(s)

    def response(self, *args: Any, **kwargs: Any) -> Response:
        body = values.encode(self._prepare_response_obj(args, kwargs))
        return Response(body, content_type="application/json")
