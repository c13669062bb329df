"""The webhooks, and what came of their last requests."""

from flask import render_template

from stepwell_api.console.pages import PREFIX, Pages
from stepwell_api.fields import PageQuery, take_page
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.operations import webhooks

pages = Pages("webhooks")


@pages.route("GET", f"{PREFIX}/webhooks", permission="read", scope="closed")
def index() -> str:
    found = webhooks.list_webhooks(services().engine, take_page(read_query(PageQuery())))
    return render_template("webhooks/index.html", webhooks=found.items, page=found.page)


@pages.route("GET", f"{PREFIX}/webhooks/<name>", permission="read", scope="closed")
def show(name: str) -> str:
    engine = services().engine
    return render_template(
        "webhooks/show.html",
        webhook=webhooks.get_webhook(engine, name),
        deliveries=webhooks.list_deliveries(engine, name).items,
        kept=webhooks.KEPT_PER_OUTCOME,
    )
