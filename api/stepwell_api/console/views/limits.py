"""The queues of rate limits and locks, with their buttons to reset one."""

from flask import render_template, url_for
from werkzeug import Response
from werkzeug.exceptions import Forbidden

from stepwell_api.console.access import visitor
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.services import services
from stepwell_engine.operations import limits

pages = Pages("limits")


@pages.route("GET", f"{PREFIX}/limits", permission="read", scope="closed")
def index() -> str:
    found = limits.list_limits(services().engine)
    return render_template("limits/index.html", found=found, most=limits.DEFAULT_LISTED)


@pages.route("GET", f"{PREFIX}/limits/<name>/reset", permission="operate", scope="closed")
def ask_to_reset(name: str) -> str:
    return render_template(
        "confirm.html",
        question=f"Reset the limit {name[:12]}?",
        consequence=(
            "A rate limit sends its next call now, even if the rate or the service says to wait. "
            "A lock drops the holders that have ended, and one that is under way keeps its place."
        ),
        label="Reset",
        back=url_for("limits.index"),
    )


@pages.route("POST", f"{PREFIX}/limits/<name>/reset", permission="operate", scope="closed")
def reset(name: str) -> Response:
    limits.reset_limit(services().engine, name)
    return go_to("limits.index")


@pages.unsent(reset)
def bring_back(name: str) -> str:
    if not visitor().may("read"):
        raise Forbidden('this form is out of date, and your token lacks the permission "read"')
    return index()
