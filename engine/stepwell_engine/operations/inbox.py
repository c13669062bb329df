"""External tasks as people see them: described, and with their secrets masked."""

from dataclasses import dataclass
from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, NotFound
from stepwell_engine.operations.external import TAKES_OUTCOMES, masked_input
from stepwell_engine.operations.reading import instance_uuid, no_instance
from stepwell_engine.operations.replies import Reply
from stepwell_engine.store import external, progress
from stepwell_engine.store.external import TaskFilter
from stepwell_engine.store.paging import PageRequest
from stepwell_schema.definition import External
from stepwell_schema.time import time_text
from stepwell_schema.values import Json

_ENDS_WITHOUT_ANSWER = ("extern_timeout", "extern_lost")


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitingTask:
    instance_id: str
    arming: int
    token: str
    process: str
    version: int
    task: str
    description: str
    action: External
    input: Json
    waiting_since: str
    deadline: str | None
    claimed_by: str | None


class WaitIsOver(Conflict):
    """The wait that was asked for has ended. `later` is the instance's present one, if any."""

    def __init__(self, *, was_answered: bool, later: WaitingTask | None) -> None:
        super().__init__(
            "it has been answered already" + ("" if was_answered else ", or it timed out")
        )
        self.was_answered = was_answered
        self.later = later


def list_waiting(engine: Engine, keep: TaskFilter, request: PageRequest) -> Reply:
    with engine.database.connection() as connection:
        page = external.list_armed(connection, keep, request, parked_after_ms=0, parked_before_ms=0)
    return {"items": [_waiting(engine, row) for row in page.rows], "page": page.position}


def get_waiting(engine: Engine, instance_id: str, *, arming: int | None = None) -> WaitingTask:
    """The task that the instance waits at. With `arming`, only if it is still that wait.

    Raises `Conflict` if there is none that could be answered.
    """
    known_id = str(instance_uuid(instance_id))
    with engine.database.connection() as connection:
        row = external.read_arming(connection, known_id)
    if row is None:
        raise no_instance(instance_id)
    latest = row["arming"]
    asked = latest if arming is None else arming
    if not 0 < asked <= latest:
        raise NotFound("the instance has not waited at such a task")
    if asked == latest and row["status"] in ("cancelling", "cancelled"):
        raise Conflict("its instance was cancelled")
    is_armed = row["phase"] == "external"
    if asked < latest or not is_armed:
        with engine.database.connection() as connection:
            has_expired = progress.has_logged(connection, known_id, _ENDS_WITHOUT_ANSWER)
        later = _waiting(engine, row) if is_armed and row["status"] in TAKES_OUTCOMES else None
        raise WaitIsOver(was_answered=not has_expired, later=later)
    if row["status"] not in TAKES_OUTCOMES:
        raise Conflict(f"its instance is {row['status']}")
    return _waiting(engine, row)


def _waiting(engine: Engine, row: dict[str, Any]) -> WaitingTask:
    definition = engine.catalog.choose(row["process"], version=row["version"]).definition
    task = definition.tasks[row["task"]]
    assert isinstance(task.action, External)
    document: Any = definition.document
    return WaitingTask(
        instance_id=str(row["id"]),
        arming=row["arming"],
        token=f"{row['id']}.{row['arming']}",
        process=row["process"],
        version=row["version"],
        task=task.id,
        description=document["tasks"][task.index].get("description") or "",
        action=task.action,
        input=masked_input(engine, row),
        waiting_since=time_text(row["parked_at"]),
        deadline=row["deadline"] and time_text(row["deadline"]),
        claimed_by=row["claimed_by"] if row["claim_is_live"] else None,
    )
