from typing import Any

from marshmallow import Schema

from stepwell_api.fields import NAME_KEYWORDS, BoundedInteger, Name, any_json
from stepwell_api.openapi.operation import example, parameter, replies
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import tokens
from stepwell_engine.records import EXAMPLE_ID, Object, Record
from stepwell_engine.settings import MAX_TOKEN_NAMES, PERMISSIONS

routes = Routes(
    "tokens",
    "Bearer tokens. The first one comes from `stepwell token create`.",
    parameter(
        "path", "id", "The id that the list shows, not the token.", EXAMPLE_ID, format="uuid"
    ),
)

_PERMS: Object = {"type": "array", "minItems": 1, "items": {"enum": list(PERMISSIONS)}}
_NAME: Object = {"type": "string", "minLength": 1, **NAME_KEYWORDS}
_NAMES: Object = {"type": "array", "maxItems": MAX_TOKEN_NAMES, "items": _NAME}


class TokenBody(Schema):
    perms = any_json("What it allows. Only `admin` includes others.", required=True, **_PERMS)
    label = Name("A note on who holds it.")
    subject = Name("The person whose token it is, as `assignee` and `exclude` name them.")
    groups = any_json("The groups that its holder is in, as `assignee` names them.", **_NAMES)
    processes = any_json(
        "It reaches only these processes, and the trees whose root is one of them.",
        minItems=1,
        **_NAMES,
    )
    expires_in_ms = BoundedInteger(
        "How long it lasts. By default it never expires.", least=1, most=tokens.MAX_LIFETIME_MS
    )


class Tokens(Record):
    """The tokens, without their secret text."""

    items: list[tokens.ListedToken]


@routes.route("POST", "/tokens", permission="admin", scope="closed", body=TokenBody)
@example(label="checkout", perms=["operate", "read"])
def create_token(body: dict[str, Any]) -> tuple[tokens.NewToken, dict[str, str]]:
    """Make a token, which is shown only this once."""
    reply = tokens.create_token(services().engine.database, **body)
    return reply, {"Cache-Control": "no-store"}


@routes.route("GET", "/tokens", permission="admin", scope="closed")
def list_tokens() -> Tokens:
    """List every token, revoked ones too, newest first. `last_used_at` may lag by a minute."""
    return Tokens(tokens.list_tokens(services().engine.database))


@routes.route("DELETE", "/tokens/<id>", permission="admin", scope="closed", confirms="revoked")
@replies(404, "No such token is usable.", "no token has that id, or it is already revoked")
def revoke_token(id: str) -> None:
    """Refuse a token from the next request on. It cannot be undone."""
    tokens.revoke_token(services().engine.database, id)
