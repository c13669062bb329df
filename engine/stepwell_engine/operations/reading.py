"""Get and list instances, and list their logs."""

from typing import Any
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.errors import NotFound
from stepwell_engine.ids import is_id
from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.operations.replies import Reply, page_reply, present
from stepwell_engine.store import reading
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.reading import InstanceFilter, LogFilter
from stepwell_schema.time import time_text
from stepwell_schema.values import MAX_NAME_LENGTH, Json, dumps, loads

LOG_LEVELS = ("debug", "info", "warn", "error")

_WAIT_STATES = frozenset({"external", "waiting", "collecting", "window"})


def instance_uuid(text: str) -> UUID:
    """Text that is no UUID names no instance."""
    if not is_id(text):
        raise no_instance(text)
    return UUID(text)


def get_instance(engine: Engine, instance_id: UUID) -> Reply:
    with engine.database.connection() as connection:
        row = reading.read_instance(connection, instance_id)
    if row is None:
        raise no_instance(str(instance_id))
    values = {slot: loads(text) for slot, text in row["payloads"]}
    if secrets := stored_secrets(engine, row, values):
        if row["status"] == "failing":
            row["error"] = secrets.scrubber().text(row["error"])
        values = {slot: secrets.shown(slot, v) for slot, v in values.items() if _is_shown(slot)}
    return _summary(row) | {"context": _context(row, values)}


def list_instances(engine: Engine, keep: InstanceFilter, request: PageRequest) -> Reply:
    with engine.database.connection() as connection:
        page = reading.list_instances(connection, keep, request)
    for row in page.rows:
        # Its error is a descendant's, written by a step that did not know this one's secrets.
        if row["status"] == "failing" and (row["failing_with_marks"] or _has_secrets(engine, row)):
            row["error"] = get_instance(engine, row["id"]).get("error")
    return page_reply(page, _summary)


def list_log(engine: Engine, instance_id: UUID, keep: LogFilter, request: PageRequest) -> Reply:
    with engine.database.connection() as connection:
        page = reading.list_log(connection, instance_id, keep, request)
        if not page.rows and not reading.read_statuses(connection, [instance_id]):
            raise no_instance(str(instance_id))
    return page_reply(page, _entry)


def no_instance(text: str) -> NotFound:
    return NotFound(f"there is no instance {dumps(text[:MAX_NAME_LENGTH])}")


def stored_secrets(engine: Engine, row: dict[str, Any], values: dict[str, Json]) -> Secrets | None:
    """The secrets of the instance in this row, given the values of its slots."""
    registered = engine.catalog.get(row["process"], row["version"])
    definition = registered.definition if registered else None
    return Secrets.load(definition, row["task"], engine.environ, values, lambda _: values)


def _has_secrets(engine: Engine, row: dict[str, Any]) -> bool:
    registered = engine.catalog.get(row["process"], row["version"])
    return registered is not None and declared.has_secrets(registered.definition)


def _is_shown(slot: str) -> bool:
    return slot == slots.INPUT or slot in slots.ERRORS or slots.is_output(slot)


def _summary(row: dict[str, Any]) -> Reply:
    waits = row["phase"] in _WAIT_STATES and row["status"] not in SETTLED
    children = None
    if waits and row["phase"] == "waiting":
        total = row["children"]
        children = {"total": total, "settled": total - row["unsettled_children"]}
    return present(
        id=str(row["id"]),
        process=row["process"],
        version=row["version"],
        status=row["status"],
        task=row["task"],
        wait_state=row["phase"] if waits else None,
        retry_count=row["retry_count"],
        error=row["error"],
        error_code=row["error_code"],
        parent_id=row["parent_id"] and str(row["parent_id"]),
        labels=dict(label.split(":", 1) for label in row["labels"]) or None,
        idempotency_key=row["idempotency_key"],
        children=children,
        created_at=time_text(row["created_at"]),
        updated_at=time_text(row["updated_at"]),
    )


def _context(row: dict[str, Any], values: dict[str, Json]) -> Reply:
    context = {
        "input": values.get(slots.INPUT),
        "outputs": {task: value for slot, value in values.items() if (task := slots.task_of(slot))},
    }
    if row["status"] == "completed" and slots.OUTPUT in values:
        context["output"] = values[slots.OUTPUT]
    context["error"] = values.get(slots.FINAL_ERROR) or values.get(slots.ERROR) or {}
    return context


def _entry(row: dict[str, Any]) -> Reply:
    return present(
        time=time_text(row["time"], milliseconds=True),
        instance=str(row["instance_id"]),
        depth=row["depth"],
        level=row["level"],
        event=row["event"],
        task=row["task"],
        message=row["message"],
        code=row["code"],
        data=row["data"],
        meta=row["meta"] and loads(row["meta"]),
    )
