"""External tasks as people see them: described, and with their secrets masked."""

from dataclasses import dataclass
from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, NotFound
from stepwell_engine.machine.waits import TAKES_ANSWERS
from stepwell_engine.operations.external import masked_input
from stepwell_engine.operations.reading import instance_uuid, no_instance
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.store import instances, progress, waits
from stepwell_engine.store.waits import TaskFilter
from stepwell_schema.definition import External
from stepwell_schema.time import time_text
from stepwell_schema.values import Json

_ENDS_WITHOUT_ANSWER = ("extern_timeout", "extern_lost")


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitingTask:
    instance_id: str
    wait: int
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


def list_waiting(engine: Engine, keep: TaskFilter, request: PageRequest) -> PageOf[WaitingTask]:
    with engine.database.connection() as connection:
        page = waits.list_offered(connection, keep, request)
    return page.of(lambda row: _waiting(engine, row))


def get_waiting(engine: Engine, instance_id: str, *, wait: int | None = None) -> WaitingTask:
    """Return the task that the instance waits at. With `wait`, only if it is still that wait.

    Raises `Conflict` if there is none that could be answered.
    """
    known_id = str(instance_uuid(instance_id))
    with engine.database.connection() as connection:
        found = instances.read(connection, [known_id]).instances
        row = waits.read_item(connection, known_id)
    if not found:
        raise no_instance(instance_id)
    if wait in (None, found[0].waits) and found[0].wait and found[0].wait.event:
        raise NotFound("the instance waits for an event, which is not a task for anyone")
    status, latest = found[0].status, found[0].waits
    asked = latest if wait is None else wait
    if not 0 < asked <= latest:
        raise NotFound("the instance has not waited at such a task")
    if asked == latest and status in ("cancelling", "cancelled"):
        raise Conflict("its instance was cancelled")
    if row is None or row["number"] != asked:
        with engine.database.connection() as connection:
            has_expired = progress.has_logged(connection, known_id, _ENDS_WITHOUT_ANSWER)
        later = _waiting(engine, row) if row and status in TAKES_ANSWERS else None
        raise WaitIsOver(was_answered=not has_expired, later=later)
    if status not in TAKES_ANSWERS:
        raise Conflict(f"its instance is {status}")
    return _waiting(engine, row)


def _waiting(engine: Engine, row: dict[str, Any]) -> WaitingTask:
    definition = engine.catalog.choose(row["process"], version=row["version"]).definition
    task = definition.all_tasks[row["task"]]
    assert isinstance(task.action, External)
    document: Any = definition.document
    return WaitingTask(
        instance_id=str(row["instance_id"]),
        wait=row["number"],
        token=f"{row['instance_id']}.{row['number']}",
        process=row["process"],
        version=row["version"],
        task=task.id,
        description=document["tasks"][task.index].get("description") or "",
        action=task.action,
        input=masked_input(engine, row),
        waiting_since=time_text(row["started_at"]),
        deadline=row["deadline"] and time_text(row["deadline"]),
        claimed_by=row["claimed_by"] if row["claim_is_live"] else None,
    )
