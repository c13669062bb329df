"""The rows of the instance list: what each waits for, and how they stay put in a refresh."""

from collections.abc import Sequence
from typing import NamedTuple

from flask import request

from stepwell_api.authentication import principal
from stepwell_api.services import services
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.operations import reading
from stepwell_engine.operations.reading import InstanceFilter, InstanceSummary
from stepwell_engine.pages import PageRequest

# A longer page is not refreshed, since its ids would not fit in a header.
MAX_LIVE_ROWS = 100

_AWAITED = {
    "ready": "its turn, or its call",
    "backoff": "a retry",
    "rate_limit": "a rate limit",
    "delay": "a delay",
    "waiting": "its children",
    "external": "an answer",
    "window": "its turn among its siblings",
    "lock": "a lock",
}


class Wait(NamedTuple):
    words: str
    until: str | None = None


def kept_in_place(listed: Sequence[InstanceSummary]) -> Sequence[InstanceSummary]:
    """Return the rows to show. A refresh names those on the screen, and gets just them again."""
    shown = request.headers.get("Stepwell-Shown", "").split()[:MAX_LIVE_ROWS]
    if not shown or shown == [it.id for it in listed]:
        return listed
    keep = InstanceFilter(ids=[reading.instance_uuid(id) for id in shown])
    paging = PageRequest(limit=len(shown))
    found = reading.list_instances(services().engine, keep, paging, caller=principal())
    by_id = {it.id: it for it in found.items}
    return [by_id[id] for id in shown if id in by_id]


def waits_of(rows: Sequence[InstanceSummary]) -> dict[str, Wait]:
    """Say what each unsettled instance waits for, by id."""
    unsettled = {it.id: it for it in rows if it.status not in SETTLED}
    phases = reading.get_phases(services().engine, list(unsettled)) if unsettled else {}
    return {id: _wait(unsettled[id], *found) for id, found in phases.items()}


def _wait(instance: InstanceSummary, phase: str, due_at: str | None) -> Wait:
    if instance.status == "paused":
        return Wait("someone to resume it")
    if instance.status == "undoing":
        return Wait("its undos")
    if children := instance.children:
        return Wait(f"its children: {children.settled:,} of {children.total:,} settled")
    until = due_at if phase in ("backoff", "delay") else None
    return Wait(_AWAITED.get(phase, "its turn"), until)
