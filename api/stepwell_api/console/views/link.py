"""The page behind `wait.url`: one task's form, for whoever has the link."""

from contextlib import suppress
from functools import partial

from flask import render_template, request

from stepwell_api.console.outcomes import Outcome
from stepwell_api.console.pages import Pages
from stepwell_api.console.views.inbox import outcomes_of, take_answer, task_page
from stepwell_api.services import services
from stepwell_engine.errors import Conflict
from stepwell_engine.machine import links
from stepwell_engine.operations import inbox
from stepwell_engine.operations.inbox import WaitingTask

pages = Pages("link")


@pages.route("GET", f"{links.PATH}<key>", permission="public")
def show(key: str) -> tuple[str, int]:
    task = inbox.get_linked(services().engine, key)
    return (_page(task, outcomes_of(task)), 200) if task else _dead()


@pages.route("POST", f"{links.PATH}<key>", permission="public")
def answer(key: str) -> tuple[str, int]:
    engine = services().engine
    # A refusal means that the task changed since it was read, and the next look tells how.
    while task := inbox.get_linked(engine, key):
        send = partial(inbox.answer_by_link, engine, task.instance_id, task.wait)
        with suppress(Conflict):
            page = take_answer(task, send, _page)
            return page or (render_template("link/over.html", is_answered=True), 200)
    return _dead()


def _page(task: WaitingTask, outcomes: list[Outcome], used: Outcome | None = None) -> str:
    return task_page(task, outcomes, used, template="link/show.html", action=request.path)


def _dead() -> tuple[str, int]:
    return render_template("link/over.html", is_answered=False), 404
