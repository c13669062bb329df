"""External tasks as people see them: described, and with their secrets masked."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Forbidden, NotFound
from stepwell_engine.machine import links, people
from stepwell_engine.machine.waits import TAKES_ANSWERS
from stepwell_engine.operations.external import Error, resolve
from stepwell_engine.operations.masking import masked_input
from stepwell_engine.operations.reading import instance_uuid, no_instance
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store import inbox, instances, progress, waits
from stepwell_engine.store.waits import TaskFilter
from stepwell_schema.definition import External
from stepwell_schema.time import time_text
from stepwell_schema.values import Json

ANSWERS_SHOWN = 10

_ENDS_WITHOUT_ANSWER = ("extern_timeout", "extern_lost")


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitingTask:
    instance_id: str
    wait: int
    token: str
    process: str
    version: int
    task: str
    undoes: str | None
    """If it is an undo, the task whose work it takes back. `description` is then that task's."""
    description: str
    assignee: list[str] | None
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


@dataclass(frozen=True, slots=True)
class PastAnswer:
    instance_id: str
    process: str
    task: str
    answered_at: str


def assigned_to_caller(keep: TaskFilter) -> TaskFilter:
    """Narrow the filter to the tasks that name the caller or one of the caller's groups."""
    return replace(keep, caller=replace(keep.caller, is_admin=False), assigned=True)


def searching(engine: Engine, keep: TaskFilter, text: str) -> TaskFilter:
    """Narrow the filter to the tasks whose process or id holds each word of the text."""
    if not (words := [_folded(word) or word for word in text.split()]):
        return keep
    with engine.database.connection() as connection:
        names = inbox.waiting_names(connection)
    found = [name for name in names if all(word in _folded(name) or word in name for word in words)]
    return replace(keep, among=found)


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def count_waiting(engine: Engine, keep: TaskFilter) -> int:
    """Count the tasks, up to a little more than `MAX_COUNT`."""
    with engine.database.connection() as connection:
        page = waits.list_offered(connection, keep, PageRequest(limit=1))
    return len(page.rows) + page.position.items_after


def latest_answers(engine: Engine, who: Principal) -> list[PastAnswer]:
    if who.subject is None:
        return []
    with engine.database.connection() as connection:
        found = inbox.latest_answers(connection, who.subject, who.processes, limit=ANSWERS_SHOWN)
    return [PastAnswer(id, process, task, time_text(at)) for id, process, task, at in found]


def get_linked(engine: Engine, key: str) -> WaitingTask | None:
    """Return the task that a link's key opens. None if no wait has that key any more."""
    with engine.database.connection() as connection:
        found = waits.find_linked(connection, links.digest_of(key))
    with suppress(Conflict, Forbidden, NotFound):
        return found and get_waiting(engine, found[0], wait=found[1], caller=people.LINK)
    return None


def answer_by_link(
    engine: Engine, instance_id: str, wait: int, *, result: Json = None, error: Error | None = None
) -> None:
    """Answer as `link`, for a caller who has shown the wait's link. It names no claim.

    Raises `Conflict` under a live claim, and `Forbidden` for a task with `exclude`.
    """
    resolve(engine, f"{instance_id}.{wait}", result=result, error=error, caller=people.LINK)


def list_waiting(engine: Engine, keep: TaskFilter, request: PageRequest) -> PageOf[WaitingTask]:
    with engine.database.connection() as connection:
        page = waits.list_offered(connection, keep, request)
    return page.of(lambda row: _waiting(engine, row))


def get_waiting(
    engine: Engine, instance_id: str, *, wait: int | None = None, caller: Principal = EVERYONE
) -> WaitingTask:
    """Return the task that the instance waits at. With `wait`, only if it is still that wait.

    Raises `Conflict` if there is none that could be answered, and `Forbidden` if it is not for
    this caller.
    """
    known_id = str(instance_uuid(instance_id))
    with engine.database.connection() as connection:
        found = instances.read(connection, [known_id]).instances
        row = waits.read_item(connection, known_id)
    if not found:
        raise no_instance(instance_id)
    if wait in (None, found[0].waits) and found[0].wait and found[0].wait.event:
        raise NotFound("the instance waits for an event, which is not a task for anyone")
    audience = people.Audience(row["assignee"], row["exclude"]) if row else None
    if row and wait in (None, row["number"]):
        people.require_allowed(audience, caller)
    status, latest = found[0].status, found[0].waits
    asked = latest if wait is None else wait
    if not 0 < asked <= latest:
        raise NotFound("the instance has not waited at such a task")
    if asked == latest and status in ("cancelling", "cancelled"):
        raise Conflict("its instance was cancelled")
    if row is None or row["number"] != asked:
        with engine.database.connection() as connection:
            has_expired = progress.has_logged(connection, known_id, _ENDS_WITHOUT_ANSWER)
        is_open = status in TAKES_ANSWERS and people.may_answer(audience, caller)
        later = _waiting(engine, row) if row and is_open else None
        raise WaitIsOver(was_answered=not has_expired, later=later)
    if status not in TAKES_ANSWERS:
        raise Conflict(f"its instance is {status}")
    return _waiting(engine, row)


def _waiting(engine: Engine, row: dict[str, Any]) -> WaitingTask:
    definition = engine.catalog.choose(row["process"], version=row["version"]).definition
    task = definition.all_tasks[row["task"]]
    assert isinstance(task.action, External)
    document: Any = definition.document
    described = document if task is definition.on_end else document["tasks"][task.index]
    return WaitingTask(
        instance_id=str(row["instance_id"]),
        wait=row["number"],
        token=f"{row['instance_id']}.{row['number']}",
        process=row["process"],
        version=row["version"],
        task=task.id,
        undoes=task.owner_id if task.side == "undo" else None,
        assignee=row["assignee"],
        description=described.get("description") or "",
        action=task.action,
        input=masked_input(engine, row),
        waiting_since=time_text(row["started_at"]),
        deadline=row["deadline"] and time_text(row["deadline"]),
        claimed_by=row["claimed_by"] if row["claim_is_live"] else None,
    )
