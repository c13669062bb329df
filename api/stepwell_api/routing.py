"""How routes are declared, and how their requests are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NoReturn, TypeVar

from flask import Flask, Request, request
from flask_smorest import Blueprint
from gunicorn.http.errors import ParseException
from marshmallow import Schema, ValidationError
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
    ) -> Callable[[View], View]:
        """The view is given the loaded `body` and `query`, in that order, then the path's parts."""

        def register(view: View) -> View:
            parsing = view
            for schema, location in ((query, "query"), (body, "json")):
                if schema:
                    parsing = self.blueprint.arguments(schema(), location=location)(parsing)
            # Each declaration is its own endpoint, so that two of one view can differ.
            endpoint = f"{view.__name__}_{len(self._declarations)}"
            self.blueprint.route(path, methods=[method], endpoint=endpoint)(parsing)
            self._declarations[f"{self.blueprint.name}.{endpoint}"] = Declaration(
                view.__name__, view.__doc__, method, permission, body, query
            )
            return view

        return register


class NameConverter(PathConverter):
    """The rest of the path, since a name may hold slashes anywhere."""

    regex = "(?s:.+)"
    part_isolating = False


def read_json() -> Json:
    """The request's body, whatever its `Content-Type`."""
    # Werkzeug cuts a chunked body at its limit without a word, so it is allowed one byte more.
    request.max_content_length = MAX_BODY_BYTES + 1
    try:
        data = request.get_data(cache=False)
    except ParseException as error:
        raise Invalid("the body is not well-formed HTTP") from error
    if len(data) > MAX_BODY_BYTES:
        raise RequestEntityTooLarge
    if not data:
        raise Invalid("the body is empty; send JSON")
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
        known = [field.data_key or name for name, field in schema.load_fields.items()]
        for key in body:
            if key not in known:
                hint = did_you_mean(key, known)
                raise Invalid(f"unknown field {dumps(key[:MAX_NAME_LENGTH])}{hint}")
        return body

    def load_querystring(self, req: Request, schema: Schema) -> Any:
        if not req.query_string:
            return {}
        try:
            given = MultiDict([pair for pair in req.args.items(multi=True) if pair[1]])
        except UnicodeError:
            raise Invalid("the query string is not UTF-8") from None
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
