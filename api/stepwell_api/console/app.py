"""The console's own Flask application, so that the API never sees a cookie or answers a page."""

import logging
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from stepwell_api.availability import OutageGate
from stepwell_api.bodies import read_form_ahead
from stepwell_api.console import formatting
from stepwell_api.console.access import Access, is_link, visitor
from stepwell_api.console.near_misses import redirect_near_miss
from stepwell_api.console.pages import PREFIX, REFERENCE_PATH, server_origin
from stepwell_api.console.views import (
    bulk,
    events,
    inbox,
    instances,
    limits,
    link,
    overview,
    processes,
    reference,
    repairs,
    rulesets,
    schedules,
    search,
    sign_in,
    starting,
    upgrades,
    webhooks,
)
from stepwell_api.errors import STATUS_BY_CODE, without_tokens
from stepwell_api.fields import MAX_BODY_BYTES
from stepwell_api.routing import Permission, Scope
from stepwell_api.services import EXTENSION, services
from stepwell_api.sharing import Sharing
from stepwell_engine.errors import EngineError
from stepwell_engine.operations.commands import state_tag
from stepwell_engine.troubles import Trouble

logger = logging.getLogger("stepwell.api")

_VIEWS = (
    sign_in,
    overview,
    search,
    processes,
    starting,
    instances,
    repairs,
    upgrades,
    bulk,
    inbox,
    link,
    events,
    rulesets,
    schedules,
    webhooks,
    limits,
    reference,
)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def add_console(api: Flask, sharing: Sharing, *, auth: bool, keep_out: Callable[[], None]) -> None:
    console, serve_api = _create(api, sharing, auth=auth, keep_out=keep_out), api.wsgi_app

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        is_page = path.rstrip("/") in ("", PREFIX, REFERENCE_PATH) or path.startswith(PREFIX + "/")
        return (console if is_page else serve_api)(environ, start_response)

    api.wsgi_app = dispatch  # type: ignore[method-assign]


def _create(api: Flask, sharing: Sharing, *, auth: bool, keep_out: Callable[[], None]) -> Flask:
    app = Flask(__name__, static_url_path=f"{PREFIX}/static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES)
    app.extensions[EXTENSION] = api.extensions[EXTENSION]
    app.extensions[reference.API] = api
    app.jinja_options = {
        "undefined": StrictUndefined,
        "finalize": formatting.visible,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters.update(formatting.FILTERS)
    app.jinja_env.globals["server_origin"] = server_origin
    app.jinja_env.globals["state_tag"] = state_tag
    app.jinja_env.globals["troubles"] = _troubles
    app.register_error_handler(Exception, _error_page)

    permissions: dict[str, Permission] = {"static": "public"}
    scopes: dict[str, Scope | None] = {}
    unsent_pages: dict[str, Callable[..., str]] = {}
    for view in _VIEWS:
        app.register_blueprint(view.pages.blueprint)
        permissions |= view.pages.permissions
        scopes |= view.pages.scopes
        unsent_pages |= view.pages.unsent_pages

    access = Access(permissions, scopes, unsent_pages, auth=auth)
    gate = OutageGate(api.extensions[EXTENSION].engine.database)
    sharing.apply_to(app)
    app.before_request(access.greet)
    if not auth:
        # A link is meant for strangers, and its page needs the stylesheets.
        app.before_request(
            lambda: None if is_link() or request.endpoint == "static" else keep_out()
        )
    app.before_request(redirect_near_miss)
    app.before_request(read_form_ahead)
    app.before_request(access.refuse_forgery)
    app.before_request(
        lambda: None if access.is_public() and not is_link() else gate.before_request()
    )
    app.before_request(access.check_permission)
    app.before_request(access.return_stale_form)
    app.after_request(gate.after_request)
    app.after_request(access.set_cookie)
    app.after_request(_protect)
    return app


def _troubles() -> list[Trouble]:
    """Return the troubles for the top of a page. They are no business of a stranger's."""
    is_stranger = is_link() or (visitor().needs_token and visitor().session is None)
    return [] if is_stranger else services().watcher.while_connected()


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if is_link():
        response.headers.update({"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"})
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _error_page(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or error.name
    elif isinstance(error, EngineError) and error.code != "internal":
        status, text = STATUS_BY_CODE[error.code], str(error)
    else:
        logger.error("%s %r failed", request.method, without_tokens(request.path), exc_info=error)
        status, text = 500, "a fault in Stepwell; the server's log has the details"
    return render_template("error.html", status=status, text=without_tokens(text)), status
