"""Every failure becomes the API's error body."""

import logging
import re
from typing import Annotated, Any

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from stepwell_api.tracing import request_trace
from stepwell_engine.errors import Conflict, EngineError, Invalid
from stepwell_engine.machine.links import KEY_PREFIX
from stepwell_engine.operations.tokens import TOKEN_PREFIX
from stepwell_engine.operations.upgrade import CannotUpgrade, UpgradeProblem
from stepwell_engine.records import Record, about
from stepwell_schema.problems import path_text
from stepwell_schema.values import MAX_NAME_LENGTH, dumps

logger = logging.getLogger("stepwell.api")

STATUS_BY_CODE = {
    "invalid": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "too_large": 413,
    "internal": 500,
    "unavailable": 503,
}
CODE_BY_STATUS = {status: code for code, status in STATUS_BY_CODE.items()}
_MAX_FIELDS = 100
_TOKEN = re.compile(rf"(?<={TOKEN_PREFIX})[\w-]+|(?<={KEY_PREFIX})\w+|(?<=/api/tokens/)[^\s\"]+")


class MissingField(Record):
    field: str
    rule: Annotated[str, about(enum=["required", "min"])]
    message: str
    param: str | None = None


class Error(Record):
    error: Annotated[str, about("For people. Branch on `code`, since this may change.")]
    code: Annotated[str, about(enum=list(STATUS_BY_CODE))]
    fields: Annotated[list[MissingField] | None, about("What a definition lacks.")] = None
    upgraded: Annotated[bool | None, about("False, beside `problems`.")] = None
    problems: Annotated[list[UpgradeProblem] | None, about("What prevents an upgrade.")] = None


def render_errors(app: Flask) -> None:
    app.register_error_handler(EngineError, _refusal)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(Exception, _fault)


def without_tokens(text: str) -> str:
    """Mask API tokens and links' keys, since an error may repeat a part of the request."""
    return _TOKEN.sub("***", text)


def _reply(code: str, text: str, **more: Any) -> Response:
    response = jsonify(Error(without_tokens(text), code, **more))
    response.status_code = STATUS_BY_CODE[code]
    if code == "unauthenticated":
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _refusal(error: EngineError) -> Response:
    if error.code == "internal":
        return _fault(error)
    if isinstance(error, CannotUpgrade):
        return _reply(error.code, str(error), upgraded=False, problems=error.problems)
    # A command's refusal speaks of "this instance", which a script's log could not identify.
    instance_id = (request.view_args or {}).get("id", "")
    if isinstance(error, Conflict) and instance_id not in str(error):
        return _reply(error.code, f"instance {instance_id}: {error}")
    problems = error.problems if isinstance(error, Invalid) else ()
    missing = [
        MissingField(path_text(one.path), one.rule, one.message, "1" if one.rule == "min" else None)
        for one in problems
        if one.rule
    ]
    return _reply(error.code, str(error), fields=missing[:_MAX_FIELDS] or None)


def _http_error(error: HTTPException) -> Response:
    code = CODE_BY_STATUS.get(error.code or 500, "invalid")
    path = dumps(request.path[:MAX_NAME_LENGTH])
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        response = _reply(code, f"{path} takes {allowed}, not {request.method}")
        response.headers["Allow"] = allowed
        return response
    if code == "not_found":
        return _reply(code, f"there is no route {path}{_prefix_hint()}")
    return _reply(code, error.description or error.name)


def _prefix_hint() -> str:
    """Help a caller that is used to a server with its routes at the root."""
    if request.path == "/api" or request.path.startswith("/api/"):
        return ""
    return "; the API's routes begin with /api, so add that to the server's address"


def _fault(error: Exception) -> Response:
    path, trace = without_tokens(request.path), request_trace()
    extra = {"about": {"trace_id": trace.id}} if trace else None
    logger.error("%s %r failed", request.method, path, exc_info=error, extra=extra)
    return _reply("internal", "a fault in Stepwell; the server's log has the details")
