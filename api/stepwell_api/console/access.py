"""Who is looking at the console, and whether a form came from it.

Each browser has a random key in a cookie. Forms carry a digest of it, which no other site can
know. Signing in ties a new key to a token, so the token itself is never kept in the browser.

A form with the digest of an earlier key is stale: it is never acted on, and comes back filled in.
Signing in and out are the exception, where the browser vouches for the form's origin.
"""

import hashlib
import hmac
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from flask import g, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response
from werkzeug.exceptions import Forbidden

from stepwell_api.authentication import check_scope
from stepwell_api.console.pages import go_to
from stepwell_api.console.unsent import sign_in_page
from stepwell_api.routing import Permission, Scope
from stepwell_api.services import services
from stepwell_engine.machine import links
from stepwell_engine.operations import sessions
from stepwell_engine.operations.tokens import Grant

COOKIE = "stepwell_console"


def new_key() -> str:
    return secrets.token_urlsafe(32)


def is_link() -> bool:
    """Whether the request is for a task's link. Its key alone gives the right, and no cookie."""
    return request.path.startswith(links.PATH)


@dataclass(slots=True)
class Visitor:
    """Templates know it as `g.visitor`."""

    needs_token: bool
    key: str = field(repr=False)
    session: Grant | None = None
    sent_stale_form: bool = False

    @property
    def csrf(self) -> str:
        return hashlib.sha256(f"form {self.key}".encode()).hexdigest()

    @property
    def is_limited(self) -> bool:
        """Whether its token reaches only certain processes."""
        return self.session is not None and self.session.principal.processes is not None

    def may(self, permission: Permission) -> bool:
        held = self.session.perms if self.session else ()
        return not self.needs_token or permission in held or "admin" in held


def visitor() -> Visitor:
    found: Visitor = g.visitor
    return found


@dataclass(frozen=True, slots=True)
class Access:
    """Checks that run before each request. The mappings are by endpoint."""

    permissions: Mapping[str, Permission]
    scopes: Mapping[str, Scope | None]
    unsent_pages: Mapping[str, Callable[..., str]]
    auth: bool

    def greet(self) -> None:
        g.visitor = Visitor(self.auth, request.cookies.get(COOKIE) or new_key())

    def is_public(self) -> bool:
        return self.permissions.get(request.endpoint or "") == "public"

    def refuse_forgery(self) -> None:
        if request.method != "POST" or is_link():
            return
        # A server on another port of this host could set the cookie, but not this header.
        is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        given = request.form.get("csrf", "").encode()
        is_stale = not hmac.compare_digest(given, visitor().csrf.encode())
        # Signing in from one tab changes the key under the others, which must still get in and out.
        if request.blueprint == "sign_in" and _names_own_origin():
            is_stale = False
        may_come_back = request.endpoint in self.unsent_pages and not _names_other_origin()
        if is_foreign or (is_stale and not may_come_back):
            raise Forbidden("this form is out of date or came from another site; load it again")
        visitor().sent_stale_form = is_stale

    def return_stale_form(self) -> tuple[str, int] | None:
        if not visitor().sent_stale_form:
            return None
        return self.unsent_pages[request.endpoint or ""](**request.view_args or {}), 403

    def check_permission(self) -> ResponseReturnValue | None:
        if self.is_public():
            return None
        who = visitor()
        if self.auth:
            g.caller = who.session = sessions.find(services().engine.database, who.key)
            if who.session is None:
                here = request.full_path.removesuffix("?")
                if request.endpoint in self.unsent_pages:
                    return sign_in_page(here, holds_form=True), 403
                return go_to("sign_in.form", next=here if request.method == "GET" else None)
        if request.endpoint is None:
            return None
        needed = self.permissions[request.endpoint]
        if request.path == "/" and not who.may(needed):
            is_worker = who.may("worker")
            return go_to("inbox.index") if is_worker else render_template("without_read.html")
        if not who.may(needed):
            raise Forbidden(f'your token lacks the permission "{needed}"')
        check_scope(self.scopes.get(request.endpoint))
        return None

    def set_cookie(self, response: Response) -> Response:
        if is_link():
            return response
        # Only with a page, or the files that it loads at once could each set another key.
        if request.endpoint != "static" and visitor().key != request.cookies.get(COOKIE):
            # Behind a TLS proxy, only the browser knows the scheme.
            secure = request.headers.get("Origin", "").startswith("https:")
            response.set_cookie(COOKIE, visitor().key, httponly=True, samesite="Lax", secure=secure)
        return response


def _names_other_origin() -> bool:
    """Whether `Origin` is another site. Over plain HTTP a browser sends no `Sec-Fetch-Site`."""
    origin = request.headers.get("Origin")
    is_own = origin is None or origin.partition("://")[2] == request.host
    return not is_own and "Sec-Fetch-Site" not in request.headers


def _names_own_origin() -> bool:
    """Whether the browser itself says that the form was on a page of this server."""
    if "Sec-Fetch-Site" in request.headers:
        return request.headers["Sec-Fetch-Site"] == "same-origin"
    return "Origin" in request.headers and not _names_other_origin()
