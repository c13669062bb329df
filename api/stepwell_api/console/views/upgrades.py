"""Previewing an upgrade of a process's live instances, and moving one instance."""

from functools import partial
from typing import Any
from uuid import UUID

from flask import render_template, request
from marshmallow import Schema, fields

from stepwell_api.authentication import principal
from stepwell_api.console.pages import PREFIX, Pages
from stepwell_api.console.views.repairs import (
    Page,
    StateQuery,
    command,
    find,
    is_as_seen,
    not_sent,
    refuse_old_page,
)
from stepwell_api.errors import STATUS_BY_CODE
from stepwell_api.fields import MAX_VERSION, Name, QueryInteger
from stepwell_api.routes.lifecycle import RetryQuery
from stepwell_api.routes.upgrades import MAX_RENAMED_TASKS
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.machine.state import SETTLED, Instance
from stepwell_engine.operations import repairs, upgrade, upgrade_preview
from stepwell_engine.operations.definitions import get_definition
from stepwell_engine.operations.offers import Offers

pages = Pages("upgrades")


class TargetQuery(Schema):
    version = QueryInteger(most=MAX_VERSION)
    tasks = fields.String(load_default="")


class PreviewQuery(TargetQuery):
    name = Name(required=True)


class InstanceQuery(TargetQuery, StateQuery):
    pass


@pages.route("GET", f"{PREFIX}/process/upgrade", permission="read", scope="caller")
def preview() -> Page:
    query = read_query(PreviewQuery())
    name = query["name"]
    version = (
        query["version"] or get_definition(services().engine, name, caller=principal()).version
    )
    render = partial(
        render_template, "processes/upgrade.html", name=name, version=version, tasks=query["tasks"]
    )
    try:
        renames = read_renames(query["tasks"])
        found = upgrade_preview.preview_upgrade(
            services().engine, name, version=version, tasks=renames, caller=principal()
        )
    except (Invalid, NotFound) as fault:
        return render(fault=str(fault)), STATUS_BY_CODE[fault.code]
    return render(fault=None, preview=found), 200


@pages.route("GET", f"{PREFIX}/instances/<id>/upgrade", permission="operate", scope="instance")
def check(id: str) -> Page:
    """Show whether the instance could move, and offer the move only if it could."""
    engine, query, instance = services().engine, read_query(InstanceQuery()), find(id)
    if not (is_as_seen(instance) and can_move(instance)):
        return refuse_old_page(instance, done="upgraded")
    version = query["version"] or starting_version(instance.process)
    render = partial(
        render_template,
        "instances/upgrade.html",
        instance=instance,
        version=version,
        tasks=query["tasks"],
    )
    try:
        renames = read_renames(query["tasks"])
        tried = upgrade.upgrade(
            engine, UUID(instance.id), version=version, tasks=renames, dry_run=True
        )
    except (Invalid, NotFound) as fault:
        return render(fault=str(fault)), STATUS_BY_CODE[fault.code]
    return render(fault=None, tried=tried, can_retry=Offers(engine, instance).retry()), 200


@pages.route("POST", f"{PREFIX}/instances/<id>/upgrade", permission="operate", scope="instance")
def move(id: str) -> Page:
    target = _sent_target()
    if "retry" in request.form:
        retry = partial(repairs.retry, **target, **read_query(RetryQuery()))
        return command(id, retry, done="retried")
    return command(id, partial(upgrade.upgrade, **target), done="upgraded")


pages.unsent(move)(not_sent)


def starting_version(process: str) -> int:
    return services().engine.catalog.choose(process).version


def can_move(instance: Instance) -> bool:
    """Whether it may yet run a task or an undo, and takes commands by its own id."""
    is_repairable = instance.status == "failed" and not (instance.closed and not instance.ending)
    return instance.is_top and (is_repairable or instance.status not in SETTLED)


def _sent_target() -> dict[str, Any]:
    return {"version": sent_version(), "tasks": read_renames(request.form.get("tasks", ""))}


def sent_version() -> int:
    version = request.form.get("version", 0, type=int)
    if not 0 < version <= MAX_VERSION:
        raise Invalid("version: must be the number of a version")
    return version


def read_renames(text: str) -> dict[str, str]:
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > MAX_RENAMED_TASKS:
        raise Invalid(f"at most {MAX_RENAMED_TASKS:,} tasks may be renamed")
    renames = {}
    for line in lines:
        old, _, new = map(str.strip, line.partition("="))
        if not (old and new):
            raise Invalid("write each renamed task on a line of its own, as old=new")
        renames[old] = new
    return renames
