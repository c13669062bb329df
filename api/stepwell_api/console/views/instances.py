"""The list of instances, one instance, and an operator's commands."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from flask import render_template, request
from marshmallow import Schema, fields
from msgspec import UNSET
from werkzeug import Response

from stepwell_api.console import drawing, instance_filters, timeline
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.errors import STATUS_BY_CODE
from stepwell_api.fields import one_of, take_page
from stepwell_api.routes.lifecycle import RetryQuery
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine.repair import NeedsForce
from stepwell_engine.machine.state import SETTLED, STATUSES, UNSETTLED
from stepwell_engine.operations import commands, lifecycle, progress, reading, repairs, why
from stepwell_engine.operations.reading import Instance, InstanceFilter, LogFilter
from stepwell_engine.pages import ORDERS, PageOf, PageRequest

pages = Pages("instances")

PAGE_SIZE = 25
CHILDREN_PAGE_SIZE = 10
LOG_PAGE_SIZE = 100

_CHILD_STATUSES: dict[str, list[str]] = {
    "all": [],
    "unsettled": list(UNSETTLED),
    **{status: [status] for status in STATUSES},
}


class InstanceQuery(Schema):
    children = one_of(list(_CHILD_STATUSES))
    children_after = fields.String()
    children_before = fields.String()
    log_order = one_of(ORDERS)
    log_after = fields.String()
    log_before = fields.String()


@pages.route("GET", f"{PREFIX}/instances", permission="read")
def index() -> tuple[str, int]:
    render = partial(
        render_template,
        "instances/index.html",
        typed=instance_filters.as_typed(),
        field_time=instance_filters.field_time,
        statuses=STATUSES,
    )
    try:
        query = read_query(instance_filters.ListQuery())
        paging = take_page(query)
        paging = replace(paging, limit=paging.limit or PAGE_SIZE)
        listed = reading.list_instances(services().engine, InstanceFilter(**query), paging)
    except Invalid as fault:
        return render(fault=str(fault)), 400
    has_cursor = bool(paging.after or paging.before)
    return render(fault=None, listed=listed, has_cursor=has_cursor), 200


@pages.route("GET", f"{PREFIX}/instances/<id>", permission="read")
def show(id: str) -> str:
    engine, instance_id = services().engine, reading.instance_uuid(id)
    query = read_query(InstanceQuery())
    # Read first, so that a command names no revision later than the one that the page shows.
    position = progress.get_tree_position(engine, instance_id)
    # Once this says settled the page stops refreshing, so nothing that is shown may be older.
    instance = reading.get_instance(engine, instance_id)
    is_settled = instance.status in SETTLED
    definition = engine.catalog.choose(instance.process, version=instance.version).definition
    path = progress.get_path(engine, instance_id)

    # Counting and explaining read every child, so a wide instance does them only when asked.
    counts = progress.count_children(engine, instance_id, however_many="children" in query)
    is_too_wide = counts is None and instance.children is not None
    reasons = None if is_settled or is_too_wide else why.explain(engine, instance_id)
    return render_template(
        "instances/show.html",
        instance=instance,
        is_settled=is_settled,
        has_output=instance.context.output is not UNSET,
        took=timeline.span(instance.created_at, instance.updated_at),
        position=position,
        commands=_commands(instance, position, reasons),
        state=commands.state_tag(instance.status, position.revision),
        why=reasons,
        path=path,
        drawing=drawing.draw(definition, _on_graph(instance, path)),
        counts=counts,
        kept=query.get("children", "all"),
        children=None if counts == {} else _children(engine, instance_id, query),
        log=_log(engine, instance_id, query),
        most_characters=timeline.MAX_PAYLOAD_CHARACTERS,
        path_entries=progress.PATH_ENTRIES,
    )


@pages.route("POST", f"{PREFIX}/instances/<id>/pause", permission="operate")
def pause(id: str) -> Response | tuple[str, int]:
    return _command(id, lifecycle.pause, done="paused")


@pages.route("POST", f"{PREFIX}/instances/<id>/resume", permission="operate")
def resume(id: str) -> Response | tuple[str, int]:
    return _command(id, lifecycle.resume, done="resumed")


@pages.route("POST", f"{PREFIX}/instances/<id>/cancel", permission="operate")
def cancel(id: str) -> Response | tuple[str, int]:
    def cancel_or_say_so(engine: Engine, instance_id: UUID, *, if_state: str) -> None:
        if lifecycle.cancel(engine, instance_id, if_state=if_state) is None:
            raise Conflict("the instance had settled already")

    return _command(id, cancel_or_say_so, done="cancelled")


@pages.route("POST", f"{PREFIX}/instances/<id>/retry", permission="operate")
def retry(id: str) -> Response | tuple[str, int]:
    return _command(id, partial(repairs.retry, **read_query(RetryQuery())), done="retried")


@pages.unsent(pause, resume, cancel, retry)
def not_sent(id: str) -> str:
    reason = "the page was out of date, so the command was not sent; look again, and then repeat it"
    return render_template("instances/refused.html", id=id, done="changed", reason=reason)


def _command(id: str, act: Callable[..., None], *, done: str) -> Response | tuple[str, int]:
    state = request.form.get("state", "")
    try:
        act(services().engine, reading.instance_uuid(id), if_state=state)
    except (Conflict, Invalid) as refusal:
        template = "force" if isinstance(refusal, NeedsForce) else "refused"
        page = render_template(
            f"instances/{template}.html", id=id, done=done, reason=str(refusal), state=state
        )
        return page, STATUS_BY_CODE[refusal.code]
    return go_to("instances.show", id=id)


def _commands(
    instance: Instance, position: progress.TreePosition, reasons: why.Explanation | None
) -> list[str]:
    """List the commands that the engine would accept."""
    if instance.parent_id or position.closed:
        return []
    match instance.status:
        case "running":
            return ["pause", "cancel"]
        case "pausing" | "paused":
            return ["resume", "cancel"]
        case "failed":
            return ["retry"]
        case "failing" if reasons:
            # Its status does not tell whether the rest of its tree is paused.
            is_paused = any(wait.reason == "paused" for wait in reasons.waits)
            return ["resume" if is_paused else "pause", "cancel"]
        case "failing":
            return ["pause", "resume", "cancel"]
    return []


def _on_graph(instance: Instance, path: progress.Path) -> drawing.Progress:
    return drawing.Progress(
        visited=path.visited,
        moves=path.moves,
        error_moves=path.error_moves,
        failed=path.failed,
        current=instance.task,
        status=instance.status,
        # A child's code may be that of a panic here, which was not reached all the same.
        error_code=None if path.failed_with_child else instance.error_code,
    )


def _children(engine: Engine, instance_id: UUID, query: dict[str, Any]) -> PageOf[progress.Child]:
    paging = PageRequest(
        limit=CHILDREN_PAGE_SIZE,
        after=query.get("children_after"),
        before=query.get("children_before"),
    )
    statuses = _CHILD_STATUSES[query.get("children", "all")]
    return progress.list_children(engine, instance_id, statuses, paging)


def _log(engine: Engine, instance_id: UUID, query: dict[str, Any]) -> dict[str, Any]:
    """Read a page of the log, by default the latest, and arrange it oldest first."""
    paging = PageRequest(
        limit=LOG_PAGE_SIZE,
        order=query.get("log_order", "desc"),
        after=query.get("log_after"),
        before=query.get("log_before"),
    )
    listed = reading.list_log(engine, instance_id, LogFilter(), paging)
    entries, earlier, later = listed.items, "before", "after"
    if paging.order == "desc":
        entries, earlier, later = entries[::-1], later, earlier

    def link(side: str) -> dict[str, str | None] | None:
        cursor = getattr(listed.page, side)
        return {"log_after": None, "log_before": None, f"log_{side}": cursor} if cursor else None

    return {"chapters": timeline.tell(entries), "earlier": link(earlier), "later": link(later)}
