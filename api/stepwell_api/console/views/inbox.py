"""The external tasks that wait, and answering one."""

from dataclasses import replace

from flask import render_template, request
from marshmallow import Schema, fields
from werkzeug import Response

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

pages = Pages("inbox")

PAGE_SIZE = 25


class FilterQuery(Schema):
    process = Name()
    task = Name()


class InboxQuery(FilterQuery):
    after = fields.String()
    before = fields.String()
    answered = fields.UUID(error_messages={"invalid_uuid": "must be an instance id"})


@pages.route("GET", f"{PREFIX}/inbox", permission="worker")
def index() -> str:
    query = read_query(InboxQuery())
    answered = query.pop("answered", None)
    paging = replace(take_page(query), limit=PAGE_SIZE, order="asc")
    is_first = not (paging.after or paging.before)
    return render_template(
        "inbox/index.html",
        listed=inbox.list_waiting(services().engine, external.TaskFilter(**query), paging),
        keep=query,
        is_first=is_first,
        answered=str(answered) if answered and is_first else None,
        glimpse=layout.glimpse,
    )


@pages.route("GET", f"{PREFIX}/inbox/<id>", permission="worker")
def find(id: str) -> Response | tuple[str, int]:
    """Lead to the address of the instance's present wait."""
    try:
        task = inbox.get_waiting(services().engine, id)
    except Conflict as reason:
        return _gone(id, reason), 404
    return go_to("inbox.show", id=id, wait=task.wait, **read_query(FilterQuery()))


@pages.route("GET", f"{PREFIX}/inbox/<id>/<int:wait>", permission="worker")
def show(id: str, wait: int) -> tuple[str, int]:
    try:
        task = inbox.get_waiting(services().engine, id, wait=wait)
    except Conflict as reason:
        return _gone(id, reason), 404
    return _task_page(task, _outcomes(task)), 200


@pages.route("POST", f"{PREFIX}/inbox/<id>/<int:wait>", permission="worker")
def answer(id: str, wait: int) -> Response | tuple[str, int]:
    engine, keep = services().engine, read_query(FilterQuery())
    # A refusal means that the task changed since it was read, and the next look tells how.
    while True:
        try:
            task = inbox.get_waiting(engine, id, wait=wait)
        except Conflict as reason:
            return _gone(id, reason), 409
        outcomes = _outcomes(task)
        used = take_typed(outcomes)
        if "switch" in request.form and used.data:
            used.data.switch()
            return _task_page(task, outcomes, used), 400 if used.has_faults else 200
        given = used.read()
        if used.has_faults or task.claimed_by:
            return _task_page(task, outcomes, used), 400 if used.has_faults else 409
        try:
            external.resolve(engine, task.token, **given)
        except Conflict:
            continue
        return go_to("inbox.index", answered=task.instance_id, **keep)


@pages.unsent(answer)
def bring_back(id: str, wait: int) -> str:
    try:
        task = inbox.get_waiting(services().engine, id, wait=wait)
    except Conflict as reason:
        return _gone(id, reason)
    outcomes = _outcomes(task)
    return _task_page(task, outcomes, take_typed(outcomes))


def _outcomes(task: WaitingTask) -> list[Outcome]:
    result = Outcome("result", Form("result", task.action.result_schema, label="Answer"))
    return [result, *declared_errors(task.action, message_label="Reason")]


def _task_page(task: WaitingTask, outcomes: list[Outcome], used: Outcome | None = None) -> str:
    return render_template(
        "inbox/show.html",
        task=task,
        title=label_of(task.task),
        input=None if task.input in ({}, None) else layout.lay_out(task.input),
        outcomes=outcomes,
        used=used,
        keep=read_query(FilterQuery()),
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
