"""What the document says of one route, and the decorators that add examples and statuses to it."""

from collections.abc import Callable
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from msgspec.inspect import type_info

from stepwell_api.errors import CODE_BY_STATUS
from stepwell_api.openapi.records import example_of, ref
from stepwell_engine.records import Object

View = TypeVar("View", bound=Callable[..., object])

JSON = "application/json"

_USUAL_ERRORS = {
    400: ("Sending it again unchanged will not help.", "the query string is not UTF-8"),
    401: (
        "The token is missing, unknown, revoked or expired.",
        "the token is unknown or revoked, or has expired",
    ),
    403: (
        "The token lacks the permission or, with authentication off, another site sent this.",
        'the token lacks the permission "PERMISSION"',
    ),
    413: ("The body is too large.", "the body is over the limit of 10 MiB"),
    500: ("A bug in Stepwell.", "a fault in Stepwell; the server's log has the details"),
    503: (
        "Postgres is out of reach. A write that was cut off may have committed.",
        "the database cannot be reached",
    ),
}


def example(value: Any = None, **fields: Any) -> Callable[[View], View]:
    """Give the route's example body or, if it takes none, its example query."""
    return lambda view: _noted(view, "example", fields or value)


def replies(status: int, description: str, shown: Any = None) -> Callable[[View], View]:
    """Document a status. `shown` is an error's example text, or what to change in an example."""
    return lambda view: _noted(view, status, (description, shown))


def _noted(view: View, key: str | int, value: object) -> View:
    vars(view).setdefault("notes", {})[key] = value
    return view


def notes_of(view: Callable[..., object]) -> dict[Any, Any]:
    """Return what `example` and `replies` said of a view, by "example" and by status."""
    return getattr(view, "notes", {})


def parameter(place: str, name: str, about: str, shown: str = "", **keywords: str) -> Object:
    """Describe a part of the path, or a header."""
    found = {"in": place, "name": name, "description": about, "required": place == "path"}
    return (
        found | {"schema": {"type": "string", **keywords}} | ({"example": shown} if shown else {})
    )


def reply_types(view: Callable[..., object]) -> list[Any]:
    """Read the forms of a view's reply from its return type, leaving out a status or headers."""
    hint = get_type_hints(view)["return"]
    body = get_args(hint)[0] if get_origin(hint) is tuple else hint
    forms = get_args(body) if isinstance(body, UnionType) else [body]
    return [form for form in forms if form is not type(None)]


def responses(
    view: Callable[..., object], reply: Any, name: str, permission: str, left_out: set[int]
) -> dict[int, Object]:
    """Describe each status of a route whose reply has this type and this name in the document."""
    record = get_args(reply)[0] if get_origin(reply) is list else get_origin(reply) or reply
    usual: dict[int, Any] = {200: (record.__doc__ or "It is done.", None), **_USUAL_ERRORS}
    found = {}
    for status, note in (usual | notes_of(view)).items():
        if isinstance(status, str) or status in left_out:
            continue
        description, shown = note
        if status >= 400:
            error = shown.replace("PERMISSION", permission)
            content = {"schema": ref("Error"), "example": {"error": error}}
            content["example"]["code"] = CODE_BY_STATUS[status]
        else:
            made = example_of(type_info(reply))
            shown = made | shown if isinstance(shown, dict) else shown or made
            content = {"schema": ref(name), "example": shown}
        media_type = "text/plain" if reply is str and status == 200 else JSON
        body = {} if status == 204 else {"content": {media_type: content}}
        found[status] = {"description": description, **body}
    return dict(sorted(found.items()))
