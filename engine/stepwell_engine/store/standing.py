"""Bounded reads of what stands undone in a tree. They take no lock."""

from collections.abc import Collection
from typing import NamedTuple

from psycopg.rows import class_row

from stepwell_engine.machine.state import Instance
from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.store import instances
from stepwell_engine.store.database import Connection
from stepwell_engine.store.reading import NEEDS_ATTENTION
from stepwell_engine.store.trees import WALK
from stepwell_engine.store.undos import HAS_UNDOS

WAS_UNDONE = f"(closed AND undos IS NOT NULL AND NOT {HAS_UNDOS} AND (NOT apart OR undos ? 'done'))"
"""The condition on a child's row that undos have run at or below it, and none is left."""


class Member(NamedTuple):
    id: str
    process: str
    task: str
    error_code: str | None


class Members(NamedTuple):
    first: list[Member]
    number: int
    """How many there are, up to the limit that was given."""


_NEWEST = """
SELECT number, task, pool, spawn_step FROM stepwell.undos
WHERE instance_id = %s ORDER BY number DESC LIMIT %s
"""


def newest_undos(connection: Connection, instance_id: str, *, limit: int) -> list[Undo]:
    cursor = connection.cursor(row_factory=class_row(Undo))
    return cursor.execute(_NEWEST, [instance_id, limit]).fetchall()


_UNDONE_TASKS = """
SELECT task, count(*) FROM (
    SELECT id, event, task FROM stepwell.logs
    WHERE instance_id = %s ORDER BY time DESC, id DESC LIMIT %s
) tail WHERE event = 'undo_completed' GROUP BY task ORDER BY min(id)
"""


def undone_tasks(connection: Connection, instance_id: str, *, entries: int) -> dict[str, int]:
    """Count how often each undo has run, by the last `entries` of the log."""
    return dict(connection.execute(_UNDONE_TASKS, [instance_id, entries]).fetchall())


def children_with_undos(
    connection: Connection, parent_id: str, spawn_step: int, *, first: int, most: int
) -> Members:
    where = f"parent_id = %s AND parent_step = %s AND {HAS_UNDOS} AND NOT apart ORDER BY position"
    return _members(connection, where, [parent_id, spawn_step], first, most)


def undone_children(connection: Connection, parent_id: str, *, first: int, most: int) -> Members:
    where = f"parent_id = %s AND {WAS_UNDONE} ORDER BY parent_step, position"
    return _members(connection, where, [parent_id], first, most)


def set_apart(connection: Connection, instance: Instance, *, first: int, most: int) -> Members:
    """Find the children set apart that need attention. For a root, those of its whole tree."""
    where = f"root_id = %s AND apart AND %s::uuid IN (root_id, parent_id) AND {NEEDS_ATTENTION}"
    return _members(connection, where, [instance.root_id, instance.id], first, most)


def _members(
    connection: Connection, where: str, params: list[object], first: int, most: int
) -> Members:
    query = f"""
        SELECT id::text, process, task, error_code, count(*) OVER ()
        FROM (SELECT id, process, task, error_code FROM stepwell.instances WHERE {where} LIMIT %s) i
        LIMIT %s
    """
    rows = connection.execute(query, [*params, most, first], prepare=False).fetchall()
    return Members([Member(*row[:-1]) for row in rows], rows[0][-1] if rows else 0)


def first_members(
    connection: Connection, top_id: str, statuses: Collection[str], *, limit: int
) -> list[Instance]:
    """Read the first instances from `top_id` down that have these statuses, parents first."""
    params = {"root": top_id, "statuses": list(statuses), "limit": limit}
    rows = connection.execute(f"{WALK} LIMIT %(limit)s", params).fetchall()
    return instances.read(connection, [str(row[0]) for row in rows]).instances
