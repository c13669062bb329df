import re

from flask import redirect, request
from flask.typing import ResponseReturnValue

from stepwell_api.console.access import new_key, visitor
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.console.unsent import sign_in_page
from stepwell_api.services import services
from stepwell_engine.operations import sessions, tokens

pages = Pages("sign_in")

_OWN_PAGE = re.compile(rf"{PREFIX}/[^\x00-\x1f\x7f]*")


@pages.route("GET", f"{PREFIX}/sign-in", permission="public")
def form() -> ResponseReturnValue:
    if not visitor().needs_token:
        return go_to("overview.index")
    # This tab was sent here before another tab signed in.
    if "next" in request.args and sessions.find(services().engine.database, visitor().key):
        return redirect(_back(), 303)
    return _page()


@pages.route("POST", f"{PREFIX}/sign-in", permission="public")
def sign_in() -> ResponseReturnValue:
    token, holds_form = request.form.get("token", "").strip(), "holds_form" in request.form
    if not holds_form and _is_signed_in_with(token):
        # Another tab was first, and a new key would put its forms out of date.
        return redirect(_back(), 303)
    # A new key, in case someone else chose the old one.
    key = new_key()
    if not sessions.begin(services().engine.database, key, token=token):
        return _page("That token is unknown or revoked, or has expired."), 403
    visitor().key = key
    # A 307 posts the held form again. The new key makes it stale, so it is only shown.
    return redirect(_back(), 307 if holds_form and _back() != "/" else 303)


@pages.unsent(sign_in)
def ask_again() -> str:
    return _page("This page was out of date. Enter the token once more.")


@pages.route("POST", f"{PREFIX}/sign-out", permission="public")
def sign_out() -> ResponseReturnValue:
    sessions.end(services().engine.database, visitor().key)
    return go_to("sign_in.form")


def _is_signed_in_with(token: str) -> bool:
    database = services().engine.database
    session = sessions.find(database, visitor().key)
    given = session and tokens.grant_of(database, token.encode())
    return bool(session and given and given.token_id == session.token_id)


def _back() -> str:
    """Return the page that was asked for, if it is one of the console's."""
    back = request.args.get("next", "")
    return back if _OWN_PAGE.fullmatch(back) else "/"


def _page(refusal: str = "") -> str:
    back = request.args.get("next", "")
    return sign_in_page(back, holds_form="holds_form" in request.form, refusal=refusal)
