import re

from flask import redirect, render_template, request
from flask.typing import ResponseReturnValue

from stepwell_api.console.access import new_key, visitor
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.services import services
from stepwell_engine.operations import sessions

pages = Pages("sign_in")

_OWN_PAGE = re.compile(rf"{PREFIX}/[^\x00-\x1f\x7f]*")


@pages.route("GET", f"{PREFIX}/sign-in", permission="public")
def form() -> ResponseReturnValue:
    if not visitor().needs_token:
        return go_to("overview.index")
    return render_template("sign_in.html", refused=False)


@pages.route("POST", f"{PREFIX}/sign-in", permission="public")
def sign_in() -> ResponseReturnValue:
    # A new key, in case someone else chose the old one.
    key, token = new_key(), request.form.get("token", "").strip()
    if not sessions.begin(services().engine.database, key, token=token):
        return render_template("sign_in.html", refused=True), 403
    visitor().key = key
    back = request.args.get("next", "")
    return redirect(back if _OWN_PAGE.fullmatch(back) else "/", 303)


@pages.route("POST", f"{PREFIX}/sign-out", permission="public")
def sign_out() -> ResponseReturnValue:
    sessions.end(services().engine.database, visitor().key)
    return go_to("sign_in.form")
