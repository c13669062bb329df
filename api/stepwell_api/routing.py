"""How routes are declared, and how their requests are read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import Any, Literal, NoReturn, TypeVar

from flask import Flask, Request, request
from flask_smorest import Blueprint
from gunicorn.http.errors import ParseException
from marshmallow import Schema, ValidationError, fields
from marshmallow.exceptions import SCHEMA
from webargs.flaskparser import FlaskParser
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.routing import PathConverter

from stepwell_api.services import services
from stepwell_engine.errors import Invalid
from stepwell_schema.problems import Path, did_you_mean, path_text
from stepwell_schema.values import MAX_NAME_LENGTH, InvalidJson, Json, decode, dumps

View = TypeVar("View", bound=Callable[..., object])
Permission = Literal["read", "operate", "deploy", "worker", "admin", "public"]

MAX_BODY_BYTES = 10 * 1024 * 1024

_MAX_FAULTS_SHOWN = 10
_OFFLOAD_ABOVE_BYTES = 256 * 1024
_DECLARATIONS = "stepwell.routes"
# genroc's clients send it to have stored values written out, which Stepwell always does.
_IGNORED_PARAMETER = "resolve"


@dataclass(frozen=True, slots=True)
class Declaration:
    """What a route says of itself. The name and the summary are those of its view."""

    name: str
    summary: str | None
    method: str
    permission: Permission
    body: type[Schema] | None
    query: type[Schema] | None


def declarations_of(app: Flask) -> dict[str, Declaration]:
    """By endpoint."""
    found: dict[str, Declaration] = app.extensions.setdefault(_DECLARATIONS, {})
    return found


class Routes:
    """A blueprint whose routes declare who may call them and what they read."""

    def __init__(self, name: str) -> None:
        self.blueprint = Blueprint(name, __name__)
        self.blueprint.ARGUMENTS_PARSER = _Parser()
        # By endpoint, as `request.endpoint` names it.
        self._declarations: dict[str, Declaration] = {}
        self.blueprint.record(lambda state: declarations_of(state.app).update(self._declarations))

    def route(
        self,
        method: str,
        path: str,
        *,
        permission: Permission,
        body: type[Schema] | None = None,
        query: type[Schema] | None = None,
        reads_json: bool = False,
    ) -> Callable[[View], View]:
        """The view is given the loaded `body` and `query`, in that order, then the path's parts.

        With `reads_json` the view reads the body itself. Whatever is not declared is refused.
        """

        def register(view: View) -> View:
            parsing: Callable[..., object] = view
            for schema, location in ((query, "query"), (body, "json")):
                if schema:
                    parsing = self.blueprint.arguments(schema(), location=location)(parsing)
            parsing = _refusing_extras(parsing, query, takes_body=reads_json or body is not None)
            # Each declaration is its own endpoint, so that two of one view can differ.
            endpoint = f"{view.__name__}_{len(self._declarations)}"
            self.blueprint.route(path, methods=[method], endpoint=endpoint)(parsing)
            self._declarations[f"{self.blueprint.name}.{endpoint}"] = Declaration(
                view.__name__, view.__doc__, method, permission, body, query
            )
            return view

        return register


def _refusing_extras(
    view: Callable[..., object], query: type[Schema] | None, *, takes_body: bool
) -> Callable[..., object]:
    """A misspelt filter that was ignored would make a script act on everything."""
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
    """Many clients send `{}` or `null` when they have nothing to send."""
    data = _read_body()
    body = _decode(data) if data.strip() else None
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
    """The rest of the path, since a name may hold slashes anywhere."""

    regex = "(?s:.+)"
    part_isolating = False


def read_json() -> Json:
    """The request's body, whatever its `Content-Type`."""
    if not (data := _read_body()):
        raise Invalid("the body is empty; send JSON")
    return _decode(data)


def _read_body() -> bytes:
    # Werkzeug cuts a chunked body at its limit without a word, so it is allowed one byte more.
    request.max_content_length = MAX_BODY_BYTES + 1
    try:
        data = request.get_data(cache=False)
    except ParseException as error:
        raise Invalid("the body is not well-formed HTTP") from error
    if len(data) > MAX_BODY_BYTES:
        raise RequestEntityTooLarge
    return data


def _decode(data: bytes) -> Json:
    try:
        if len(data) > _OFFLOAD_ABOVE_BYTES:
            return services().engine.catalog.offload(lambda: decode(data))
        return decode(data)
    except InvalidJson as error:
        raise Invalid(f"the body cannot be read as JSON: {error}") from None


def read_query(schema: Schema) -> dict[str, Any]:
    query: dict[str, Any] = _Parser().parse(schema, request, location="query")
    return query


class _Parser(FlaskParser):
    DEFAULT_VALIDATION_STATUS = 400

    def load_json(self, req: Request, schema: Schema) -> dict[str, Json]:
        body = read_json()
        if not isinstance(body, dict):
            raise Invalid("the body must be a JSON object")
        known = _keys_of(schema)
        for key in body:
            if key not in known:
                hint = did_you_mean(key, known)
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
