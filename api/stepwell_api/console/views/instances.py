"""The list of instances, and the page of one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from typing import Any
from uuid import UUID
from zipfile import ZipFile

from flask import render_template, send_file
from marshmallow import Schema, fields, validate
from msgspec import UNSET
from werkzeug import Response

from stepwell_api.authentication import principal
from stepwell_api.console import drawing, instance_filters, instance_rows, timeline
from stepwell_api.console.access import visitor
from stepwell_api.console.formatting import json_text
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.console.views import repairs, upgrades
from stepwell_api.fields import QueryInteger, one_of
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.machine import state
from stepwell_engine.machine.state import SETTLED, STATUSES, UNSETTLED
from stepwell_engine.operations import commands, exports, history, progress, reading, why
from stepwell_engine.operations.diagnosis import Diagnosis, diagnose, find_top_above
from stepwell_engine.operations.offers import Offers
from stepwell_engine.operations.reading import Context, Instance, LogFilter
from stepwell_engine.operations.standing import get_standing
from stepwell_engine.pages import ORDERS, PageOf, PageRequest
from stepwell_schema.definition import Definition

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


class ValueQuery(Schema):
    part = fields.String(load_default="input", validate=validate.OneOf(Context.__struct_fields__))
    task = fields.String()


class KeptQuery(Schema):
    number = QueryInteger(most=2**53)


@pages.route("GET", f"{PREFIX}/instances", permission="read", scope="caller")
def index() -> tuple[str, int]:
    render = partial(
        render_template,
        "instances/index.html",
        typed=instance_filters.as_typed(),
        field_time=instance_filters.field_time,
        statuses=STATUSES,
        now=f"{datetime.now(UTC):%Y-%m-%d %H:%M}",
    )
    try:
        keep, paging = instance_filters.read_filter()
        paging = replace(paging, limit=paging.limit or PAGE_SIZE)
        listed = reading.list_instances(services().engine, keep, paging, caller=principal())
    except Invalid as fault:
        return render(fault=str(fault)), 400
    rows = instance_rows.kept_in_place(listed.items)
    page = render(
        fault=None,
        listed=listed,
        rows=rows,
        waits=instance_rows.waits_of(rows),
        new_rows=len({it.id for it in listed.items} - {it.id for it in rows}),
        has_changed=[it.id for it in rows] != [it.id for it in listed.items],
        is_live=not listed.page.before and len(rows) <= instance_rows.MAX_LIVE_ROWS,
        only_roots=keep.is_root,
        has_cursor=bool(paging.after or paging.before),
    )
    return page, 200


@pages.route("GET", f"{PREFIX}/instances/<id>/export", permission="read", scope="instance")
def export(id: str) -> Response:
    """Download the run as a test. The test's first lines say what was not recorded."""
    instance_id, may_deploy = reading.instance_uuid(id), visitor().may("deploy")
    made = exports.export_run(
        services().engine, instance_id, caller=principal(), shows_config=may_deploy
    )
    archive = BytesIO()
    with ZipFile(archive, "w") as members:
        for file in made.files:
            members.writestr(file.name, file.text)
    archive.seek(0)
    name = made.files[0].name.removesuffix(".test.yaml") + ("" if made.passes else "-incomplete")
    return send_file(archive, "application/zip", as_attachment=True, download_name=f"{name}.zip")


@pages.route("GET", f"{PREFIX}/instances/<id>", permission="read", scope="instance")
def show(id: str) -> str | Response:
    engine, instance_id = services().engine, reading.instance_uuid(id)
    query = read_query(InstanceQuery())
    # Read first, so that a command names no revision later than the one that the page shows.
    stored = commands.find(engine, instance_id)
    if stored.side:
        return go_to("instances.show", id=stored.owner_id)
    # Once this says settled the page stops refreshing, so nothing that is shown may be older.
    instance = reading.get_instance(engine, instance_id)
    is_settled = instance.status in SETTLED
    definition = engine.catalog.choose(instance.process, version=instance.version).definition
    path = progress.get_path(engine, instance_id)

    # Counting and explaining read every child, so a wide instance does them only when asked.
    counts = progress.count_children(engine, instance_id, however_many="children" in query)
    is_too_wide = counts is None and instance.children is not None
    may_operate = visitor().may("operate")
    is_over = is_settled and not stored.on_end
    reasons = (
        None
        if is_over or is_too_wide
        else why.explain(engine, instance_id, principal(), may_operate)
    )
    # If it has changed between the two reads, the next refresh offers what applies then.
    has_changed = stored.status != instance.status
    offers = Offers(engine, stored, principal()) if may_operate and not has_changed else None
    top = find_top_above(engine, stored)
    # The page of a root that needs attention shows by its buttons what can be done.
    diagnosis = (
        diagnose(engine, stored, top, principal(), may_operate=may_operate)
        if stored.status in ("failed", "failing") and (not stored.is_top or stored.abandoned)
        else None
    )
    children = None if counts == {} else _children(engine, instance_id, query)
    parent = commands.find(engine, UUID(stored.parent_id)) if stored.parent_id else None
    standing = get_standing(engine, stored)
    # Someone may yet repair a failed one, or a child that is set apart, and undos may yet run.
    may_reopen = instance.status == "failed" or stored.has_undos or standing.set_apart.number > 0
    # The last change of an abandoned one may have come days after its failure.
    has_ended_by_itself = is_settled and not stored.abandoned
    return render_template(
        "instances/show.html",
        instance=instance,
        is_settled=is_settled,
        has_output=instance.context.output is not UNSET,
        took=progress.get_duration(engine, instance_id) if has_ended_by_itself else None,
        stored=stored,
        parent=parent,
        place=_place(engine, parent, stored) if parent else None,
        commands=_commands(stored, offers, reasons) if offers else [],
        top=top,
        commands_at_top=_commands_at_top(stored, top, reasons, diagnosis) if offers else [],
        diagnosis=diagnosis,
        retries=history.get_failed_retries(engine, stored),
        to_supply=offers.to_supply(most=repairs.MAX_SUPPLY_LINKS) if offers else [],
        # The version that a start would run, if this instance could move at all.
        newest=upgrades.starting_version(stored.process)
        if offers and upgrades.can_move(stored)
        else 0,
        standing=standing,
        is_live=has_changed or may_reopen or not is_settled or bool(reasons and reasons.side_tasks),
        why=reasons,
        path=path,
        drawing=drawing.draw(definition, _on_graph(instance, stored, path)),
        counts=counts,
        kept=query.get("children", "all"),
        children=children,
        places=_places(engine, stored, children.items) if children else {},
        log=_log(engine, instance_id, query, definition),
        most_characters=timeline.MAX_PAYLOAD_CHARACTERS,
        path_entries=progress.PATH_ENTRIES,
    )


@pages.route("GET", f"{PREFIX}/instances/<id>/value", permission="read", scope="instance")
def value(id: str) -> Response:
    """Give the whole of a value that the instance's page cuts short."""
    query = read_query(ValueQuery())
    context = reading.get_instance(services().engine, reading.instance_uuid(id)).context
    found = getattr(context, query["part"])
    if "task" in query:
        found = context.outputs.get(query["task"], UNSET)
    if found is UNSET:
        raise NotFound("the instance has no such value now")
    return Response(json_text(found), mimetype="text/plain")


@pages.route("GET", f"{PREFIX}/instances/<id>/kept", permission="read", scope="instance")
def kept_data(id: str) -> Response:
    """Give all that the log kept of a request, a response or another payload."""
    number = read_query(KeptQuery())["number"]
    data = history.get_kept_data(services().engine, reading.instance_uuid(id), number)
    return Response(data, mimetype="text/plain")


def _commands(stored: state.Instance, offers: Offers, reasons: why.Explanation | None) -> list[str]:
    """List the commands for the whole tree that the engine would accept."""
    if not stored.is_top:
        return []
    return [
        *(["retry"] if offers.retry() else []),
        *_pause_and_cancel(stored, offers, reasons),
        *(["abandon"] if offers.abandon(undo=False) else []),
    ]


def _commands_at_top(
    child: state.Instance,
    top: state.Instance,
    reasons: why.Explanation | None,
    diagnosis: Diagnosis | None,
) -> list[str]:
    """List the commands that the top of a child's tree would accept, and that would reach it."""
    if child.is_top:
        return []
    offered = diagnosis.repairs if diagnosis else []
    names: list[str] = [repair.command for repair in offered if repair.command != "supply"]
    if child.status in SETTLED:
        return names
    return names + _pause_and_cancel(top, Offers(services().engine, top), reasons)


def _pause_and_cancel(
    top: state.Instance, offers: Offers, reasons: why.Explanation | None
) -> list[str]:
    names = []
    match top.status:
        case "running" | "undoing":
            names += ["pause"]
        case "pausing" | "paused":
            names += ["resume"]
        case "failing" if reasons:
            # Its status does not tell whether the rest of its tree is paused.
            is_paused = any(wait.reason == "paused" for wait in reasons.waits)
            names += ["resume" if is_paused else "pause"]
        case "failing":
            names += ["pause", "resume"]
    if repairs.can_cancel(top, offers.may_undo):
        names += ["drop_undos" if repairs.is_stopping(top) else "cancel"]
    return names


def _place(engine: Engine, parent: state.Instance, child: state.Instance) -> history.Place | None:
    return history.get_places(engine, parent, [(child.id, child.position or 0)]).get(child.id)


def _places(
    engine: Engine, parent: state.Instance, children: Sequence[progress.Child]
) -> dict[str, history.Place]:
    return history.get_places(engine, parent, [(child.id, child.position) for child in children])


def _on_graph(instance: Instance, stored: state.Instance, path: progress.Path) -> drawing.Progress:
    stopped_at = stored.ending and stored.ending.stopped_at
    return drawing.Progress(
        visited=path.visited,
        moves=path.moves,
        error_moves=path.error_moves,
        failed=path.failed,
        current=instance.task,
        stopped_at=stopped_at.task if stopped_at else None,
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


def _log(
    engine: Engine, instance_id: UUID, query: dict[str, Any], definition: Definition
) -> dict[str, Any]:
    """Read a page of the log, by default the latest, and arrange it oldest first."""
    paging = PageRequest(
        limit=LOG_PAGE_SIZE,
        order=query.get("log_order", "desc"),
        after=query.get("log_after"),
        before=query.get("log_before"),
    )
    listed = reading.list_numbered_log(engine, instance_id, LogFilter(), paging)
    entries, earlier, later = listed.items, "before", "after"
    if paging.order == "desc":
        entries, earlier, later = entries[::-1], later, earlier

    def link(side: str) -> dict[str, str | None] | None:
        cursor = getattr(listed.page, side)
        return {"log_after": None, "log_before": None, f"log_{side}": cursor} if cursor else None

    beside = {task.id for task in definition.all_tasks.values() if task.runs_beside}
    return {
        "chapters": timeline.tell(entries, beside),
        "earlier": link(earlier),
        "later": link(later),
    }
