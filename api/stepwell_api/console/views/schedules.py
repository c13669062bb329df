"""The schedules, with their buttons to pause, resume and run."""

from flask import render_template, request, url_for
from werkzeug import Response
from werkzeug.exceptions import Forbidden

from stepwell_api.authentication import principal
from stepwell_api.console.access import visitor
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.fields import PageQuery, take_page
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.operations import occurrences, schedules

pages = Pages("schedules")


@pages.route("GET", f"{PREFIX}/schedules", permission="read", scope="caller")
def index() -> str:
    found = schedules.list_schedules(
        services().engine, take_page(read_query(PageQuery())), caller=principal()
    )
    return render_template("schedules/index.html", schedules=found.items, page=found.page)


@pages.route("POST", f"{PREFIX}/schedules/<name>/pause", permission="operate", scope="caller")
def pause(name: str) -> Response:
    schedules.set_paused(services().engine, name, paused=True, caller=principal())
    return _back_to_the_list()


@pages.route("POST", f"{PREFIX}/schedules/<name>/resume", permission="operate", scope="caller")
def resume(name: str) -> Response:
    schedules.set_paused(services().engine, name, paused=False, caller=principal())
    return _back_to_the_list()


@pages.route("GET", f"{PREFIX}/schedules/<name>/run", permission="operate", scope="caller")
def ask_to_run(name: str) -> str:
    schedule = schedules.get_schedule(services().engine, name, caller=principal())
    return render_template(
        "confirm.html",
        question=f"Run {name} now?",
        consequence=(
            f"This starts an instance of {schedule.process} at once, even if the schedule is "
            "paused or its previous instance has not ended."
        ),
        label="Run now",
        back=url_for("schedules.index"),
    )


@pages.route("POST", f"{PREFIX}/schedules/<name>/run", permission="operate", scope="caller")
def run(name: str) -> Response:
    started = occurrences.run_now(services().engine, name, caller=principal())
    return go_to("instances.show", id=started.id)


@pages.unsent(pause, resume, run)
def bring_back(name: str) -> str:
    if not visitor().may("read"):
        raise Forbidden('this form is out of date, and your token lacks the permission "read"')
    return index()


def _back_to_the_list() -> Response:
    cursor = {key: request.args.get(key) for key in ("after", "before")}
    return go_to("schedules.index", **cursor)
