from typing import Any

from marshmallow import Schema, fields

from stepwell_api.fields import Name
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import tokens
from stepwell_engine.operations.replies import Reply
from stepwell_engine.settings import PERMISSIONS

routes = Routes("tokens")


class TokenBody(Schema):
    perms = fields.Raw(
        required=True,
        metadata={"type": "array", "minItems": 1, "items": {"enum": list(PERMISSIONS)}},
    )
    label = Name()


@routes.route("POST", "/tokens", permission="admin", body=TokenBody)
def create_token(body: dict[str, Any]) -> tuple[Reply, dict[str, str]]:
    """Make a token, which is shown only this once."""
    reply = tokens.create_token(services().engine.database, body["perms"], label=body.get("label"))
    return reply, {"Cache-Control": "no-store"}


@routes.route("GET", "/tokens", permission="admin")
def list_tokens() -> Reply:
    """List every token, newest first."""
    return {"items": tokens.list_tokens(services().engine.database)}


@routes.route("DELETE", "/tokens/<id>", permission="admin")
def revoke_token(id: str) -> Reply:
    """Refuse a token from the next request on."""
    tokens.revoke_token(services().engine.database, id)
    return {"revoked": True}
