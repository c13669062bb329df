"""The external tasks that wait, and answering one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flask import render_template
from marshmallow import Schema, fields, validate
from werkzeug import Response

from stepwell_api.authentication import principal
from stepwell_api.console import layout
from stepwell_api.console.forms import Form, label_of
from stepwell_api.console.outcomes import Outcome, declared_errors, take_typed
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.fields import Name, take_page
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.errors import Conflict
from stepwell_engine.operations import external, inbox
from stepwell_engine.operations.inbox import WaitingTask, WaitIsOver
from stepwell_engine.pages import MAX_COUNT

pages = Pages("inbox")

PAGE_SIZE = 25


class FilterQuery(Schema):
    process = Name()
    task = Name()
    q = Name()
    show = fields.String(validate=validate.OneOf(["mine", "all"]))


class InboxQuery(FilterQuery):
    after = fields.String()
    before = fields.String()
    answered = fields.UUID(error_messages={"invalid_uuid": "must be an instance id"})


@pages.route("GET", f"{PREFIX}/inbox", permission="worker", scope="caller")
def index() -> str:
    query = read_query(InboxQuery())
    answered = query.pop("answered", None)
    paging = replace(take_page(query), limit=PAGE_SIZE, order="asc")
    is_first = not (paging.after or paging.before)
    engine, who = services().engine, principal()
    exact = external.TaskFilter(process=query.get("process"), task=query.get("task"), caller=who)
    every = inbox.searching(engine, exact, query.get("q", ""))
    views = _views(every)
    totals = {name: inbox.count_waiting(engine, keep) for name, keep in views.items()}
    shown = query.get("show")
    if shown not in views:
        shown = "mine" if totals.get("mine") or "all" not in views else "all"
    return render_template(
        "inbox/index.html",
        listed=inbox.list_waiting(engine, views[shown], paging),
        totals={name: _total(total) for name, total in totals.items()},
        shown=shown,
        past=inbox.latest_answers(engine, who),
        keep=query,
        is_first=is_first,
        answered=str(answered) if answered and is_first else None,
        glimpse=layout.glimpse,
    )


def _views(every: external.TaskFilter) -> dict[str, external.TaskFilter]:
    """Return the lists that the caller has: their own tasks, all that they may answer, or both."""
    who = every.caller
    mine = {"mine": inbox.assigned_to_caller(every)} if who.subject or who.groups else {}
    return mine if who.subject and not who.is_admin else mine | {"all": every}


def _total(count: int) -> str:
    return f"{count:,}" if count < MAX_COUNT else f"over {MAX_COUNT - 1:,}"


@pages.route("GET", f"{PREFIX}/inbox/<id>", permission="worker", scope="instance")
def find(id: str) -> Response | tuple[str, int]:
    """Lead to the address of the instance's present wait."""
    try:
        task = inbox.get_waiting(services().engine, id, caller=principal())
    except Conflict as reason:
        return _gone(id, reason), 404
    return go_to("inbox.show", id=id, wait=task.wait, **read_query(FilterQuery()))


@pages.route("GET", f"{PREFIX}/inbox/<id>/<int:wait>", permission="worker", scope="instance")
def show(id: str, wait: int) -> tuple[str, int]:
    try:
        task = inbox.get_waiting(services().engine, id, wait=wait, caller=principal())
    except Conflict as reason:
        return _gone(id, reason), 404
    return task_page(task, outcomes_of(task)), 200


@pages.route("POST", f"{PREFIX}/inbox/<id>/<int:wait>", permission="worker", scope="instance")
def answer(id: str, wait: int) -> Response | tuple[str, int]:
    engine, keep = services().engine, read_query(FilterQuery())
    # A refusal means that the task changed since it was read, and the next look tells how.
    while True:
        try:
            task = inbox.get_waiting(engine, id, wait=wait, caller=principal())
        except Conflict as reason:
            return _gone(id, reason), 409
        send = partial(external.resolve, engine, task.token, caller=principal())
        with suppress(Conflict):
            page = take_answer(task, send, task_page)
            return page or go_to("inbox.index", answered=task.instance_id, **keep)


@pages.unsent(answer)
def bring_back(id: str, wait: int) -> str:
    try:
        task = inbox.get_waiting(services().engine, id, wait=wait, caller=principal())
    except Conflict as reason:
        return _gone(id, reason)
    outcomes = outcomes_of(task)
    return task_page(task, outcomes, take_typed(outcomes))


def take_answer(
    task: WaitingTask,
    send: Callable[..., object],
    page: Callable[[WaitingTask, list[Outcome], Outcome], str],
) -> tuple[str, int] | None:
    """Pass the answer in this request to `send`, or else return the page with its form again."""
    outcomes = outcomes_of(task)
    used = take_typed(outcomes)
    if used.edit():
        return page(task, outcomes, used), 400 if used.has_faults else 200
    given = used.read()
    if used.has_faults or task.claimed_by:
        return page(task, outcomes, used), 400 if used.has_faults else 409
    send(**given)
    return None


def outcomes_of(task: WaitingTask) -> list[Outcome]:
    result = Outcome("result", Form("result", task.action.result_schema, label="Answer"))
    return [result, *declared_errors(task.action, message_label="Reason")]


def task_page(
    task: WaitingTask,
    outcomes: list[Outcome],
    used: Outcome | None = None,
    *,
    template: str = "inbox/show.html",
    action: str | None = None,
) -> str:
    """Render a task with its forms. They post to `action`, or else to the inbox."""
    return render_template(
        template,
        action=action,
        task=task,
        title=f"Undo: {label_of(task.undoes)}" if task.undoes else label_of(task.task),
        input=None if task.input in ({}, None) else layout.lay_out(task.input),
        outcomes=outcomes,
        used=used,
        keep={} if action else read_query(FilterQuery()),
    )


def _gone(id: str, reason: Conflict) -> str:
    title, later = "This task is no longer waiting", None
    if isinstance(reason, WaitIsOver):
        title = "Already answered" if reason.was_answered else "Already answered, or timed out"
        later = reason.later
    keep = read_query(FilterQuery())
    return render_template(
        "inbox/gone.html", id=id, title=title, reason=str(reason), later=later, keep=keep
    )
