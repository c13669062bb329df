"""Retry, upgrade, cancel or abandon many instances: the confirmation, and then each batch.

Both addresses carry the query string of the list that the instances were selected in.
"""

from collections import Counter
from functools import partial
from typing import Any, cast, get_args
from urllib.parse import urlencode

from flask import render_template, request
from werkzeug.exceptions import Forbidden

from stepwell_api.authentication import principal
from stepwell_api.console import instance_filters
from stepwell_api.console.access import visitor
from stepwell_api.console.bulk import selection
from stepwell_api.console.bulk.job import MAX_BATCH, Batch, Job, Target, read_job
from stepwell_api.console.bulk.selection import MAX_INSTANCES, Command, Place, Selection
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.console.views import upgrades
from stepwell_api.console.views.repairs import Page
from stepwell_api.errors import STATUS_BY_CODE
from stepwell_api.services import services
from stepwell_engine.errors import Invalid, NotFound, Unavailable
from stepwell_engine.operations.reading import InstanceFilter
from stepwell_engine.operations.upgrade import Versions

pages = Pages("bulk")


@pages.route("POST", f"{PREFIX}/instances/bulk", permission="operate", scope="caller")
def ask() -> Page:
    """Show what the command would act on. It is a POST only because the ids are many."""
    _require_read()
    if request.form.get("command") not in get_args(Command):
        raise Invalid("command: must be retry, upgrade, cancel or abandon")
    command = cast(Command, request.form["command"])
    chosen = _select(command)
    job = Job(command=command, pending=[], by_filter="all" in request.form, rest=chosen.rest)
    fault = None
    if command == "upgrade":
        job.tasks = request.form.get("tasks", "")
        try:
            _choose_version(job, chosen)
        except (Invalid, NotFound) as refusal:
            fault = refusal
    judged = [(it, selection.why_passed_over(command, it, job.version)) for it in chosen.instances]
    instances = [it for it, reason in judged if not reason]
    job.pending = [Target.of(it) for it in instances]
    kinds = Counter(
        (it.process, it.version, it.status, it.error_code or it.task) for it in instances
    )
    page = _render(
        "bulk/ask.html",
        job=job,
        fault=fault and str(fault),
        instances=instances,
        kinds=kinds.most_common(),
        passed_over=[(it, reason) for it, reason in judged if reason],
    )
    return page, STATUS_BY_CODE[fault.code] if fault else 200


@pages.route("POST", f"{PREFIX}/instances/bulk/run", permission="operate", scope="caller")
def run() -> Page:
    """Work through one batch, and show the account so far with the form for the next."""
    _require_read()
    job = read_job(request.form.get("job", ""))
    keep = _filter() if job.by_filter else None
    renames = upgrades.read_renames(job.tasks)
    batch = Batch(services().engine, job, principal(), keep=keep, renames=renames)
    progress = partial(_render, "bulk/progress.html", job=job)
    try:
        batch.run(max(request.form.get("batch", MAX_BATCH, type=int), 1))
    except Unavailable as outage:
        return progress(outage=str(outage)), 503
    return progress(outage=None), 200


@pages.route("GET", f"{PREFIX}/instances/bulk/run", permission="read", scope="caller")
@pages.route("GET", f"{PREFIX}/instances/bulk", permission="read", scope="caller")
def back_to_list() -> Page:
    """Lead to the list, since an address that is opened without its form selects nothing."""
    return go_to("instances.index", **instance_filters.as_typed().to_dict(flat=False))


@pages.unsent(ask, run)
def not_sent() -> str:
    return _render("bulk/not_sent.html")


def _render(template: str, **values: Any) -> str:
    filters = list(instance_filters.as_typed().items(multi=True))
    query = f"?{urlencode(filters)}" if filters else ""
    return render_template(template, filters=filters, query=query, most=MAX_INSTANCES, **values)


def _require_read() -> None:
    """These pages list instances, which `operate` alone does not allow."""
    if not visitor().may("read"):
        raise Forbidden('your token lacks the permission "read"')


def _filter() -> InstanceFilter:
    return instance_filters.read_filter()[0]


def _select(command: Command) -> Selection:
    engine, form = services().engine, request.form
    if "all" not in form:
        return selection.by_ids(engine, form.getlist("instance"), principal())
    start = Place(form.get("search", 0, type=int), form.get("after") or None)
    return selection.by_filter(engine, command, _filter(), start, principal())


def _choose_version(job: Job, chosen: Selection) -> None:
    """Set the version that was typed, or else the one that a start would run, and check it."""
    processes = {it.process for it in chosen.instances if it.is_top}
    if len(processes) > 1:
        raise Invalid(
            "versions belong to one process; filter the list by process, and select again"
        )
    for process in processes:
        is_typed = "version" in request.form
        job.version = upgrades.sent_version() if is_typed else upgrades.starting_version(process)
        renames = upgrades.read_renames(job.tasks)
        Versions(services().engine).choose(process, job.version, None, renames)
