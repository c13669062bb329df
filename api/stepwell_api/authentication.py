"""Who may call a route, and who is calling."""

from collections.abc import Mapping

from flask import g, request
from werkzeug.exceptions import Forbidden, Unauthorized

from stepwell_api.routing import Declaration, Permission, Scope
from stepwell_api.services import services
from stepwell_engine.engine import Database
from stepwell_engine.operations.reading import require_in_reach
from stepwell_engine.operations.tokens import Grant, grant_of
from stepwell_engine.principal import EVERYONE, Principal


def needs_tokens(setting: bool | None, *, on_loopback: bool) -> bool:
    """Say whether the server asks for tokens. `setting` is STEPWELL_AUTH."""
    return not on_loopback if setting is None else setting


def principal() -> Principal:
    """Return who sent the current request, to the API or the console.

    A public route or page has no token, so it must not ask.
    """
    caller: Grant | None = g.get("caller")
    return caller.principal if caller else EVERYONE


def actor() -> str | None:
    """Name who sent the current request, for the log. With authentication off there is nobody."""
    return principal().actor


def may(permission: Permission) -> bool:
    """Say whether the sender of the current request to the API has a permission."""
    caller: Grant | None = g.get("caller")
    return caller is None or permission in caller.perms or "admin" in caller.perms


def longest_wait_ms(asked_ms: int) -> int:
    """Shorten a long poll so that it ends when its token expires."""
    caller: Grant | None = g.get("caller")
    return min(asked_ms, caller.expires_in_ms or asked_ms) if caller else asked_ms


def check_scope(scope: Scope | None) -> None:
    """Keep a token with `processes` from the route or page, or from another's instance."""
    caller = principal()
    if caller.processes is None or request.endpoint is None:
        return
    if scope == "instance":
        require_in_reach(services().engine, (request.view_args or {})["id"], caller)
    elif scope not in ("caller", "shared"):
        raise Forbidden("the token is limited to certain processes, and this concerns them all")


class Guard:
    """Checks that run before each request. `routes` is by endpoint."""

    def __init__(self, database: Database, routes: Mapping[str, Declaration]) -> None:
        self._database = database
        self._routes = routes

    def require_token(self) -> None:
        """Refuse a request with no token. Unlike `check_token`, this needs no database."""
        if self._needed() != "public" and not _bearer_token():
            raise Unauthorized("this server needs a token; send `Authorization: Bearer TOKEN`")

    def check_token(self) -> None:
        needed = self._needed()
        if needed == "public":
            return
        g.caller = grant = grant_of(self._database, _bearer_token())
        if grant is None:
            raise Unauthorized("the token is unknown or revoked, or has expired")
        if needed and needed not in grant.perms and "admin" not in grant.perms:
            raise Forbidden(f'the token lacks the permission "{needed}"')
        declared = self._routes.get(request.endpoint or "")
        check_scope(declared.scope if declared else None)

    def refuse_undeclared_route(self) -> None:
        if request.endpoint is not None and self._needed() is None:
            raise Forbidden("this route declares no permission, so nobody may call it")

    def _needed(self) -> Permission | None:
        """Return the route's permission. With no route it is None, so any token gets its 404."""
        declared = self._routes.get(request.endpoint or "")
        return declared.permission if declared else None


def _bearer_token() -> bytes:
    # WSGI gives a header's bytes as Latin-1. Werkzeug's parser would split a token at "=".
    header: bytes = request.environ.get("HTTP_AUTHORIZATION", "").encode("latin-1")
    scheme, _, token = header.partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else b""
