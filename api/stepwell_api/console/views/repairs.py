"""An operator's commands on one instance, and the pages that ask before the dangerous ones.

Each carries the `state` in which its sender saw the instance, and is refused in any other. So a
double click, Back or an old page repeats nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias
from uuid import UUID

from flask import render_template, request
from marshmallow import Schema, fields
from werkzeug import Response

from stepwell_api.authentication import actor, principal
from stepwell_api.console.forms import Form, fixed_schema
from stepwell_api.console.outcomes import (
    MESSAGE,
    Outcome,
    declared_errors,
    event_choice,
    take_typed,
)
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.errors import STATUS_BY_CODE
from stepwell_api.fields import QueryInteger
from stepwell_api.routes.lifecycle import MAX_REASON_LENGTH, RetryQuery, UndoQuery
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine import supplied
from stepwell_engine.machine.repair import NeedsForce
from stepwell_engine.machine.state import SETTLED, Instance
from stepwell_engine.operations import commands, lifecycle, reading, repairs
from stepwell_engine.operations.offers import Offers
from stepwell_engine.operations.standing import get_standing
from stepwell_schema.definition import ChildList, ChildMap, External, Task
from stepwell_schema.values import MAX_NAME_LENGTH, name_fault

pages = Pages("repairs")

Page: TypeAlias = Response | tuple[str, int]

MAX_SUPPLY_LINKS = 5

_INSTANCE = f"{PREFIX}/instances/<id>"
_CODE = fixed_schema(
    {
        "type": "string",
        "maxLength": MAX_NAME_LENGTH,
        "description": "The task's on_error rules match it, as they would http.402.",
    }
)
_REASON = fixed_schema(
    {
        "type": "string",
        "maxLength": MAX_REASON_LENGTH,
        "description": "How you know. It is kept in the log.",
    }
)


class StateQuery(Schema):
    state = fields.String()


class SupplyQuery(StateQuery):
    entries = QueryInteger(most=2**53)


@pages.route("POST", f"{_INSTANCE}/pause", permission="operate", scope="instance")
def pause(id: str) -> Page:
    return command(id, lifecycle.pause, done="paused")


@pages.route("POST", f"{_INSTANCE}/resume", permission="operate", scope="instance")
def resume(id: str) -> Page:
    return command(id, lifecycle.resume, done="resumed")


@pages.route("GET", f"{_INSTANCE}/retry", permission="operate", scope="instance")
def ask_to_force(id: str) -> Page:
    """Show what a retry would repeat. If nothing, the instance's page tells what applies."""
    instance = find(id)
    reason = Offers(services().engine, instance).why_retry_needs_force()
    if reason is None:
        return go_to("instances.show", id=id)
    return _force_page(instance, reason, {"state": commands.state_tag(instance)}), 200


@pages.route("POST", f"{_INSTANCE}/retry", permission="operate", scope="instance")
def retry(id: str) -> Page:
    return command(id, partial(repairs.retry, **read_query(RetryQuery())), done="retried")


@pages.route("GET", f"{_INSTANCE}/cancel", permission="operate", scope="instance")
def ask_to_cancel(id: str) -> Page:
    instance = find(id)
    may_undo = Offers(services().engine, instance).may_undo()
    if not (is_as_seen(instance) and can_cancel(instance, lambda: may_undo)):
        return refuse_old_page(instance, done="cancelled")
    return _question("cancel", instance, may_undo=may_undo, is_stopping=is_stopping(instance))


@pages.route("POST", f"{_INSTANCE}/cancel", permission="operate", scope="instance")
def cancel(id: str) -> Page:
    def cancel_or_say_so(engine: Engine, instance_id: UUID, **options: Any) -> None:
        if lifecycle.cancel(engine, instance_id, **options) is None:
            raise Conflict("the instance had settled already")

    return command(id, partial(cancel_or_say_so, **read_query(UndoQuery())), done="cancelled")


@pages.route("GET", f"{_INSTANCE}/abandon", permission="operate", scope="instance")
def ask_to_abandon(id: str) -> Page:
    instance = find(id)
    offers = Offers(services().engine, instance)
    if not (is_as_seen(instance) and offers.abandon(undo=False)):
        return refuse_old_page(instance, done="abandoned")
    return _question("abandon", instance, can_undo=offers.abandon(undo=True))


@pages.route("POST", f"{_INSTANCE}/abandon", permission="operate", scope="instance")
def abandon(id: str) -> Page:
    return command(id, partial(repairs.abandon, **read_query(UndoQuery())), done="abandoned")


@pages.unsent(pause, resume, cancel, retry, abandon)
def not_sent(id: str) -> str:
    reason = "the page was out of date, so the command was not sent; look again, and then repeat it"
    return render_template("instances/refused.html", id=id, done="changed", reason=reason)


def is_stopping(instance: Instance) -> bool:
    return instance.status == "cancelling" or instance.is_undoing


def can_cancel(instance: Instance, may_undo: Callable[[], bool]) -> bool:
    """Whether a cancel would change anything. Once it is stopping, one can only drop its undos."""
    if not instance.is_top or instance.status in SETTLED:
        return False
    if instance.ending and instance.ending.drops_undos:
        return False
    return not is_stopping(instance) or may_undo()


def find(id: str) -> Instance:
    return commands.find(services().engine, reading.instance_uuid(id))


def command(id: str, act: Callable[..., object], *, done: str) -> Page:
    """Run a command that a form has sent, and lead back to the instance or say why not."""
    engine, state = services().engine, request.form.get("state", "")
    try:
        act(engine, reading.instance_uuid(id), actor=actor(), if_state=state)
    except NeedsForce as refusal:
        sent = {name: text for name, text in request.form.items() if name != "csrf"}
        return _force_page(find(id), str(refusal), sent), 409
    except (Conflict, Invalid) as refusal:
        return _refused(id, str(refusal), done), STATUS_BY_CODE[refusal.code]
    return go_to("instances.show", id=id)


def _force_page(instance: Instance, reason: str, fields: dict[str, str]) -> str:
    """`fields` are those that the forced command is sent with."""
    targets = Offers(services().engine, instance, principal()).to_supply(most=MAX_SUPPLY_LINKS)
    return render_template(
        "instances/force.html", id=instance.id, reason=reason, to_supply=targets, fields=fields
    )


def refuse_old_page(instance: Instance, *, done: str) -> tuple[str, int]:
    reason = f"the instance is {instance.status} now, and that page no longer applies to it"
    return _refused(instance.id, reason, done), 409


def _refused(id: str, reason: str, done: str) -> str:
    return render_template("instances/refused.html", id=id, done=done, reason=reason)


def is_as_seen(instance: Instance) -> bool:
    return read_query(StateQuery()).get("state") in (None, commands.state_tag(instance))


def _question(name: str, instance: Instance, **facts: bool) -> Page:
    standing = get_standing(services().engine, instance)
    page = render_template(f"instances/{name}.html", instance=instance, standing=standing, **facts)
    return page, 200


# Supply


@pages.route("GET", f"{_INSTANCE}/supply", permission="operate", scope="instance")
def supply_form(id: str) -> Page:
    instance = find(id)
    if "state" not in request.args:
        # The form's address names one visit to one task, so that Back never shows it for the next.
        state = commands.state_tag(instance)
        return go_to("repairs.supply_form", id=id, state=state, entries=instance.entries)
    return _supply_page(instance, _outcomes(instance))


@pages.route("POST", f"{_INSTANCE}/supply", permission="operate", scope="instance")
def supply(id: str) -> Page:
    instance = find(id)
    if not _is_at_same_visit(instance):
        return refuse_old_page(instance, done="supplied")
    outcomes = _outcomes(instance)
    used = take_typed(outcomes)
    if used.edit():
        return _supply_page(instance, outcomes, used)
    given = used.read()
    if used.typed_code and not used.has_faults and (fault := name_fault(given["error"].code)):
        used.typed_code.refuse(fault)
    if used.has_faults:
        return _supply_page(instance, outcomes, used)
    try:
        repairs.supply(
            services().engine,
            UUID(instance.id),
            instance.task,
            force="force" in request.form,
            caller=principal(),
            if_state=commands.state_tag(instance),
            if_entries=instance.entries,
            **given,
        )
    except (Invalid, NeedsForce) as refusal:
        return _supply_page(instance, outcomes, used, str(refusal))
    except Conflict as refusal:
        return _refused(id, str(refusal), "supplied"), 409
    return go_to("instances.show", id=id)


@pages.unsent(supply)
def bring_back(id: str) -> str:
    instance = find(id)
    outcomes = _outcomes(instance)
    used = take_typed(outcomes) if _is_at_same_visit(instance) else None
    return _supply_page(instance, outcomes, used)[0]


def _is_at_same_visit(instance: Instance) -> bool:
    seen = read_query(SupplyQuery())
    return (seen.get("state"), seen["entries"]) == (commands.state_tag(instance), instance.entries)


def _task(instance: Instance) -> Task:
    registered = services().engine.catalog.choose(instance.process, version=instance.version)
    return registered.definition.all_tasks[instance.task]


def _outcomes(instance: Instance) -> list[Outcome]:
    task = _task(instance)
    action, outcomes = task.action, []
    join = action.join if isinstance(action, (ChildList, ChildMap)) else None
    if join not in ("settled", "first"):
        has_result = supplied.has_result(task)
        data = Form("result", supplied.result_schema(task), label="Result") if has_result else None
        outcomes.append(Outcome("result", data, event=event_choice(action)))
    if isinstance(action, External):
        outcomes += declared_errors(action, message_label="Message")
    code = Form("error.code", _CODE, label="Error code")
    outcomes.append(
        Outcome("error", None, "", Form("error.message", MESSAGE, label="Message"), code)
    )
    return [
        replace(one, reason=Form(f"why-{one.name}", _REASON, label="Reason")) for one in outcomes
    ]


def _supply_page(
    instance: Instance, outcomes: list[Outcome], used: Outcome | None = None, refusal: str = ""
) -> tuple[str, int]:
    engine = services().engine
    repairs.require_may_supply(engine, instance, principal())
    verdict = _is_at_same_visit(instance) and Offers(engine, instance).supply()
    if not verdict:
        return refuse_old_page(instance, done="supplied")
    page = render_template(
        "instances/supply.html",
        instance=instance,
        shown=reading.get_instance(engine, UUID(instance.id)),
        task=_task(instance),
        outcomes=outcomes,
        used=used,
        refusal=refusal,
        needs_force=verdict == "needs_force",
    )
    return page, 400 if refusal or (used and used.has_faults) else 200
