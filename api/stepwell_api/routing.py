"""How routes are declared, and how their requests are read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import Any, Literal, NoReturn

from flask import Flask, Request, jsonify, request
from flask_smorest import Blueprint
from marshmallow import Schema, ValidationError, fields
from marshmallow.exceptions import SCHEMA
from msgspec import defstruct
from webargs.flaskparser import FlaskParser
from werkzeug.datastructures import MultiDict
from werkzeug.routing import PathConverter

from stepwell_api.bodies import read_body
from stepwell_api.openapi.operation import JSON, View, notes_of, reply_types, responses
from stepwell_api.services import services
from stepwell_engine.errors import Invalid
from stepwell_engine.records import Object, Record
from stepwell_schema.problems import Path, did_you_mean, path_text
from stepwell_schema.values import MAX_NAME_LENGTH, InvalidJson, Json, decode, dumps

Permission = Literal["read", "operate", "deploy", "worker", "admin", "public"]
Scope = Literal["instance", "caller", "shared", "closed"]
"""How a route or page treats a token with `processes`. One that does not say is closed to it.

- `instance`: the path's `<id>` must be in its reach, which is checked before the view runs.
- `caller`: the view gives `principal()` to operations, which keep to its reach.
- `shared`: nothing in it belongs to a process.
- `closed`: it is a 403.
"""

_MAX_FAULTS_SHOWN = 10
_OFFLOAD_ABOVE_BYTES = 256 * 1024
_DECLARATIONS = "stepwell.routes"
# genroc's clients send it to have stored values written out, which Stepwell always does.
_IGNORED_PARAMETER = "resolve"


@dataclass(frozen=True, slots=True)
class Declaration:
    """Who may call a route, and the types that its reply may have."""

    permission: Permission
    scope: Scope | None
    reply: list[Any]
    reply_name: str


class OptionalBody(Schema):
    """A body that may be left out."""

    in_query: tuple[str, ...] = ()
    """The route's query parameters, which a caller may put in the body by mistake."""


def declarations_of(app: Flask) -> dict[str, Declaration]:
    """Return the declarations of the app's routes, by endpoint."""
    found: dict[str, Declaration] = app.extensions.setdefault(_DECLARATIONS, {})
    return found


class Routes:
    """A group of routes under `/api`, which is also one tag of the OpenAPI document.

    `path_parts` describe the parts of their paths, such as `<id>`.
    """

    def __init__(self, name: str, description: str, *path_parts: Object) -> None:
        self.blueprint = Blueprint(name, __name__, description=description)
        self.blueprint.ARGUMENTS_PARSER = _Parser()
        self._path_parts = path_parts
        # By endpoint, as `request.endpoint` names it.
        self._declarations: dict[str, Declaration] = {}
        self.blueprint.record(lambda state: declarations_of(state.app).update(self._declarations))

    def route(
        self,
        method: str,
        path: str,
        *,
        permission: Permission,
        scope: Scope | None = None,
        body: type[Schema] | Object | None = None,
        query: type[Schema] | None = None,
        headers: Sequence[Object] = (),
        confirms: str | None = None,
        reply_name: str | None = None,
        also_at_root: bool = False,
        offline: bool = False,
        any_query: bool = False,
    ) -> Callable[[View], View]:
        """Serve and document a view. Its docstring describes it, and its return type its reply.

        The view is given the loaded `body` and `query`, in that order, then the path's parts.
        Whatever is not declared is refused. If `body` is a JSON Schema, the view reads it itself.
        With `confirms="paused"` the view returns nothing, and the reply is `{"paused": true}`.
        A reply that is not one record needs a `reply_name`. An `offline` route needs no database.
        With `any_query` the view reads the query string itself, and no parameter is refused.
        """

        def register(view: View) -> View:
            reply = reply_types(view)
            if confirms:
                reply = [defstruct(confirms.title(), [(confirms, Literal[True])])]
            declared = Declaration(permission, scope, reply, reply_name or reply[0].__name__)
            serve = _replying(view, confirms)
            for schema, location in ((query, "query"), (body, "json")):
                if isinstance(schema, type):
                    serve = self.blueprint.arguments(schema(), location=location)(serve)
            if not any_query:
                serve = _refusing_extras(serve, query, takes_body=body is not None)

            shown = notes_of(view).get("example", {})
            parameters = [part for part in self._path_parts if f"{part['name']}>" in path]
            parameters += [{"in": "query", "schema": query}] if query else []
            absent = {
                401: permission == "public" and 401 not in notes_of(view),
                413: not body,
                503: offline,
            }
            left_out = {status for status in absent if absent[status]}
            operation = {
                "x-permission": permission,
                "x-example-query": {} if body else shown,
                "security": [] if permission == "public" else [{"bearer": []}],
                "parameters": [*parameters, *headers],
                "responses": responses(view, reply[0], declared.reply_name, permission, left_out),
            }
            if body:
                is_optional = isinstance(body, type) and issubclass(body, OptionalBody)
                content = {JSON: {"schema": body, "example": shown}}
                operation["requestBody"] = {"required": not is_optional, "content": content}
            paths = {view.__name__: f"/api{path}"}
            paths |= {f"{view.__name__}_at_root": path} if also_at_root else {}
            for name, rule in paths.items():
                documented = self.blueprint.doc(operationId=name, **operation)(serve)
                self.blueprint.route(rule, methods=[method], endpoint=name)(documented)
                self._declarations[f"{self.blueprint.name}.{name}"] = declared
            return view

        return register


def _replying(view: Callable[..., object], confirms: str | None) -> Callable[..., object]:
    """Write the record that a view returns as JSON. A status or headers may follow it."""

    @wraps(view)
    def reply(*args: Any, **kwargs: Any) -> object:
        result = view(*args, **kwargs)
        body, more = result if isinstance(result, tuple) else (result, 200)
        if body is None:
            body = {confirms: True} if confirms else ""
        # The encoder writes a record itself, some sixty times as fast as marshmallow dumps it.
        return jsonify(body) if isinstance(body, Record) else body, more

    return reply


def _refusing_extras(
    view: Callable[..., object], query: type[Schema] | None, *, takes_body: bool
) -> Callable[..., object]:
    """Refuse unknown parameters, since a misspelt filter would make a script act on everything."""
    schema = query() if query else Schema()
    known = _keys_of(schema)
    repeatable = {
        field.data_key or name
        for name, field in schema.load_fields.items()
        if isinstance(field, fields.List)
    }

    @wraps(view)
    def checked(**path_parts: str) -> object:
        for name, values in _query_parameters(request).lists() if request.query_string else ():
            if name not in known and name != _IGNORED_PARAMETER:
                raise _unknown("query parameter", name, known)
            if name in known and name not in repeatable and len(set(values) - {""}) > 1:
                raise Invalid(f"the query parameter {dumps(name)} takes only one value")
        if not takes_body:
            _refuse_body(known)
        return view(**path_parts)

    return checked


def _refuse_body(parameters: Sequence[str]) -> None:
    """Refuse any body but `{}` or `null`, which many clients send in place of none."""
    body = _read_json_if_any()
    if body is None or body == {}:
        return
    if not isinstance(body, dict):
        raise Invalid("this route takes no body")
    key = next(iter(body))
    advice = f", and {dumps(key)} goes in the query" if key in parameters else ""
    raise Invalid(f"unknown field {dumps(key[:MAX_NAME_LENGTH])}; this route takes no body{advice}")


def _keys_of(schema: Schema) -> list[str]:
    return [field.data_key or name for name, field in schema.load_fields.items()]


def _unknown(noun: str, name: str, known: Sequence[str]) -> Invalid:
    advice = did_you_mean(name, known) or f"; this route takes {', '.join(known) or 'none'}"
    return Invalid(f"unknown {noun} {dumps(name[:MAX_NAME_LENGTH])}{advice}")


def _query_parameters(req: Request) -> MultiDict[str, str]:
    try:
        return req.args
    except UnicodeError:
        raise Invalid("the query string is not UTF-8") from None


class NameConverter(PathConverter):
    """Matches the rest of the path, since a name may hold slashes anywhere."""

    regex = "(?s:.+)"
    part_isolating = False


def read_json() -> Json:
    """Read the request's body as JSON, whatever its `Content-Type`."""
    if not (data := read_body()):
        raise Invalid("the body is empty; send JSON")
    return _decode(data)


def _read_json_if_any() -> Json:
    data = read_body()
    return _decode(data) if data.strip() else None


def _decode(data: bytes) -> Json:
    try:
        if len(data) > _OFFLOAD_ABOVE_BYTES:
            return services().engine.offload(lambda: decode(data))
        return decode(data)
    except InvalidJson as error:
        raise Invalid(f"the body cannot be read as JSON: {error}") from None


def read_query(schema: Schema) -> dict[str, Any]:
    query: dict[str, Any] = _Parser().parse(schema, request, location="query")
    return query


class _Parser(FlaskParser):
    DEFAULT_VALIDATION_STATUS = 400

    def load_json(self, req: Request, schema: Schema) -> dict[str, Json]:
        if not isinstance(schema, OptionalBody):
            body = read_json()
        elif (body := _read_json_if_any()) is None:
            return {}
        if not isinstance(body, dict):
            raise Invalid("the body must be a JSON object")
        known = _keys_of(schema)
        for key in body:
            if key not in known:
                hint = did_you_mean(key, known)
                if isinstance(schema, OptionalBody) and key in schema.in_query:
                    hint = f"; {dumps(key)} goes in the query"
                raise Invalid(f"unknown field {dumps(key[:MAX_NAME_LENGTH])}{hint}")
        return body

    def load_querystring(self, req: Request, schema: Schema) -> Any:
        if not req.query_string:
            return {}
        given = MultiDict([pair for pair in _query_parameters(req).items(multi=True) if pair[1]])
        return self._makeproxy(given, schema)

    def handle_error(self, error: ValidationError, *_: Any, **__: Any) -> NoReturn:
        (by_field,) = error.messages_dict.values()
        raise Invalid("; ".join(islice(_faults((), by_field), _MAX_FAULTS_SHOWN)))


def _faults(path: Path, messages: Any) -> Iterator[str]:
    if isinstance(messages, dict):
        for key, inner in messages.items():
            yield from _faults(path if key == SCHEMA else (*path, key), inner)
    else:
        # Marshmallow's own messages are sentences, and ours are not.
        plain = (messages[0][:1].lower() + messages[0][1:]).removesuffix(".")
        yield f"{path_text(path)[:MAX_NAME_LENGTH]}: {plain}"
