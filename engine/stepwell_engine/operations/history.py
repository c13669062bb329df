"""What the console tells of an instance's past, beyond the entries of its log."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.errors import NotFound
from stepwell_engine.machine.state import Instance
from stepwell_engine.store import history
from stepwell_schema.definition import ChildList, ChildMap, Task


def get_failed_retries(engine: Engine, instance: Instance) -> history.Retries | None:
    """Return the latest retries, if the instance failed again and has had no other repair since."""
    if instance.status not in ("failed", "failing"):
        return None
    with engine.database.connection() as connection:
        retries = history.read_retries(connection, instance.id)
    # A retried undo that works leaves the instance failed too. A failing one logs nothing.
    has_failed = retries and (retries.has_failed_since or instance.status == "failing")
    return retries if has_failed else None


class Place(NamedTuple):
    """Where in its parent a child comes from."""

    task: str
    key: str | int | None
    """Its key in a `child_map`, or its index in a `child_list`."""


def get_places(
    engine: Engine, parent: Instance, children: Sequence[tuple[str, int]]
) -> dict[str, Place]:
    """Find the place of each child, given as its id and position, if the log still tells it."""
    current = engine.catalog.choose(parent.process, version=parent.version).definition
    beside = [task.id for task in current.all_tasks.values() if task.runs_beside]
    with engine.database.connection() as connection:
        spawns = history.read_spawns(
            connection, parent.id, [id for id, _ in children], beside=beside
        )
    places = {}
    for id, position in children:
        if spawn := spawns.get(id):
            then = engine.catalog.get(parent.process, spawn.old_version or parent.version)
            if then and spawn.task in then.definition.all_tasks:
                places[id] = _place(then.definition.all_tasks[spawn.task], position)
    return places


def _place(task: Task, position: int) -> Place:
    if isinstance(task.action, ChildMap) and position < len(task.action.children):
        return Place(task.id, list(task.action.children)[position])
    if isinstance(task.action, ChildList):
        return Place(task.id, position)
    return Place(task.id, None)


def get_kept_data(engine: Engine, instance_id: UUID, number: int) -> str:
    """Return as much of one entry's data as the log holds. Its secrets were masked then."""
    with engine.database.connection() as connection:
        data = history.read_data(connection, str(instance_id), number)
    if data is None:
        raise NotFound("that entry has no data, or has been dropped from the instance's log")
    return data
