"""How pages are declared, and the addresses that they lead to."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from stepwell_api.routing import Permission, Scope
from stepwell_api.services import services

View = TypeVar("View", bound=Callable[..., Any])

PREFIX = "/console"
REFERENCE_PATH = "/api/docs"


class Pages:
    """A blueprint whose pages each need the permission of the API routes that they stand for."""

    def __init__(self, name: str) -> None:
        self.blueprint = Blueprint(name, __name__)
        self.permissions: dict[str, Permission] = {}
        self.scopes: dict[str, Scope | None] = {}
        self.unsent_pages: dict[str, Callable[..., str]] = {}

    def route(
        self, method: str, path: str, *, permission: Permission, scope: Scope | None = None
    ) -> Callable[[View], View]:
        def register(view: View) -> View:
            self.blueprint.add_url_rule(path, view_func=view, methods=[method])
            endpoint = f"{self.blueprint.name}.{view.__name__}"
            self.permissions[endpoint], self.scopes[endpoint] = permission, scope
            return view

        return register

    def unsent(self, *views: Callable[..., Any]) -> Callable[[View], View]:
        """Declare the page that is shown in place of `views` for a form that is out of date.

        It gives back what was typed. It must change nothing, since the form may be forged.
        """

        def register(page: View) -> View:
            for view in views:
                self.unsent_pages[f"{self.blueprint.name}.{view.__name__}"] = page
            return page

        return register


def go_to(endpoint: str, **values: Any) -> Response:
    """Redirect after a form has had its effect, so that a reload does not repeat it."""
    return redirect(url_for(endpoint, **values), 303)


class Origin(NamedTuple):
    """The server's address, as the commands on a page give it."""

    url: str
    is_guess: bool
    """If so, the page's script puts the browser's own origin in its place."""


def server_origin() -> Origin:
    if url := services().public_url:
        return Origin(url, is_guess=False)
    # Anyone may send the header, but it can only turn their own page's commands to TLS.
    is_tls = request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
    return Origin(f"{'https' if is_tls else request.scheme}://{request.host}", is_guess=True)
