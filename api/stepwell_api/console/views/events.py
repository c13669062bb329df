from flask import render_template

from stepwell_api.console.pages import PREFIX, Pages
from stepwell_api.console.trimming import TrimmedQuery
from stepwell_api.fields import take_page
from stepwell_api.routes.events import EventsQuery
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.operations import events

pages = Pages("events")


class FilterQuery(TrimmedQuery, EventsQuery):
    """The API's filters, trimmed."""


@pages.route("GET", f"{PREFIX}/events", permission="read", scope="closed")
def index() -> str:
    keep = read_query(FilterQuery())
    request = take_page(keep)
    keep = {name: text for name, text in keep.items() if text}
    listed = events.list_events(services().engine, request, **keep)
    is_first = not (request.after or request.before)
    return render_template("events/index.html", listed=listed, keep=keep, is_first=is_first)
