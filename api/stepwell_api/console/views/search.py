"""Where the search box at the top of every page leads."""

from flask import render_template
from marshmallow import fields
from werkzeug import Response

from stepwell_api.authentication import principal
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.console.trimming import TrimmedQuery
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.operations import search

pages = Pages("search")


class SearchQuery(TrimmedQuery):
    find = fields.String()


@pages.route("GET", f"{PREFIX}/search", permission="read", scope="caller")
def index() -> str | Response:
    """Go to the only match, or list the matches."""
    text = read_query(SearchQuery()).get("find", "")
    found = search.find(services().engine, text, principal()) if text else search.Found(None, [])
    ids = {instance.id for match in found.matches for instance in match.instances}
    if found.process and not ids:
        return go_to("processes.show", name=found.process)
    if len(ids) == 1 and not found.process:
        return go_to("instances.show", id=ids.pop())
    return render_template("search.html", sought=text, found=found)
