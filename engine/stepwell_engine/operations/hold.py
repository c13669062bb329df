"""Holding work after a restore, saying what going on could repeat, and going on.

These take a database in place of an engine, since they are used before any server is started.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stepwell_engine.catalog import Catalog
from stepwell_engine.store import hold
from stepwell_engine.store.database import Database
from stepwell_engine.store.hold import CopyState as CopyState
from stepwell_engine.store.hold import Running

EXPLANATION = (
    "The database is a restored copy, so nothing is sent or started until "
    "`stepwell restored` says to go on."
)

OnlyOnce: TypeAlias = Literal["this task", "another task"]


@dataclass(frozen=True, slots=True)
class Repeatable:
    """What may have been done already, after the backup was taken."""

    tasks: list[tuple[Running, OnlyOnce | None]]
    """Each with where its process has an `only_once` task. The riskiest come first."""
    schedules: list[str]


def read_state(database: Database, *, timeout_s: float | None = None) -> CopyState:
    with database.connection(timeout=timeout_s) as connection:
        return hold.read(connection)


def set_hold(database: Database) -> None:
    with database.connection() as connection:
        hold.hold(connection)


def lift_hold(database: Database) -> None:
    """Let work go on. The reconcilers then send a message for every step that is due."""
    with database.connection() as connection:
        hold.lift(connection)


def find_repeatable(database: Database) -> Repeatable:
    """Find the work that going on could repeat. This reads every running instance."""
    with database.connection() as connection:
        running, schedules = hold.count_running(connection), hold.due_schedules(connection)
    catalog = Catalog(database)
    tasks = [(group, _only_once(catalog, group)) for group in running]
    tasks.sort(key=lambda pair: ("this task", "another task", None).index(pair[1]))
    return Repeatable(tasks, schedules)


def _only_once(catalog: Catalog, group: Running) -> OnlyOnce | None:
    registered = catalog.get(group.process, group.version)
    tasks = registered.definition.all_tasks.values() if registered else ()
    marked = {task.id for task in tasks if task.only_once}
    if group.task in marked:
        return "this task"
    return "another task" if marked else None
