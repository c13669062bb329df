"""How far an instance has come: the tasks that it has passed, and its children."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.machine import slots
from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import Integer, Listing, Page, PageRequest, read_page


class TreePosition(NamedTuple):
    """An instance's place in its tree, and the counts of its children."""

    root_id: str
    parent_process: str | None
    closed: bool
    children: int
    """This and `unsettled_children` count only the children of the latest spawn."""
    unsettled_children: int
    revision: int


class Visit(NamedTuple):
    """One way in which visits to a task ended, however often."""

    event: str
    task: str
    next_task: str | None


_READ_TREE_POSITION = """
SELECT root_id::text, (SELECT process FROM stepwell.instances WHERE id = own.parent_id),
    closed, children, unsettled_children, revision
FROM stepwell.instances own WHERE id = %s
"""

# An entry's message names the next task too, but a secret may have been scrubbed from that.
_READ_VISITS = f"""
WITH ends AS (
    (SELECT id, event, task, false AS is_tail FROM stepwell.logs
     WHERE instance_id = %(id)s ORDER BY time, id LIMIT %(each)s)
    UNION ALL
    (SELECT id, event, task, true FROM stepwell.logs
     WHERE instance_id = %(id)s ORDER BY time DESC, id DESC LIMIT %(each)s)
), visits AS (
    SELECT id, event, task, coalesce(
        lead(task) OVER (PARTITION BY is_tail ORDER BY id),
        CASE WHEN is_tail THEN (SELECT task FROM stepwell.instances WHERE id = %(id)s) END
    ) AS next_task
    FROM ends WHERE event = ANY(%(endings)s)
)
SELECT
    ARRAY(SELECT ARRAY[event, task, next_task] FROM visits
          GROUP BY event, task, next_task ORDER BY max(id)),
    (SELECT count(DISTINCT id) FROM ends),
    EXISTS (SELECT FROM stepwell.payloads
            WHERE instance_id = %(id)s AND slot = '{slots.FINAL_ERROR}' AND value <> 'null')
"""

# The order keeps the planner to the parent's index, which it can leave at the limit.
_COUNT_CHILDREN = """
SELECT status, count(*) FROM (
    SELECT status FROM stepwell.instances WHERE parent_id = %s
    ORDER BY parent_step, position LIMIT %s
) AS counted GROUP BY status
"""

_CHILDREN = Listing(
    name="children",
    columns="""
        id::text, parent_id, parent_step, position, process, status, task, error_code,
        children, unsettled_children
    """,
    source="stepwell.instances",
    sorts={"spawned": {"parent_step": Integer, "position": Integer}},
    default_order="asc",
    within="parent_id",
)
# Appending to the status keeps the planner from the status index, which holds all trees.
_CHILD_FILTERS = {
    "parent_id": "parent_id = ANY(ARRAY[%(parent_id)s::uuid])",
    "statuses": "status || '' = ANY(%(statuses)s::text[])",
}


def read_tree_position(connection: Connection, instance_id: UUID) -> TreePosition | None:
    row = connection.execute(_READ_TREE_POSITION, [instance_id]).fetchone()
    return TreePosition(*row) if row else None


def read_visits(
    connection: Connection, instance_id: UUID, *, endings: Collection[str], from_each_end: int
) -> tuple[list[Visit], int, bool]:
    """Read how visits to tasks ended, from both ends of the log. `endings` are those events.

    Return the visits, latest last, the number of entries read, and whether the instance ended on
    an error of its last task's action.
    """
    values = {"id": instance_id, "endings": list(endings), "each": from_each_end}
    rows, entries, failed = connection.execute(_READ_VISITS, values, prepare=False).fetchall()[0]
    return [Visit(*row) for row in rows], entries, failed


def has_logged(connection: Connection, instance_id: str, events: Collection[str]) -> bool:
    query = "SELECT FROM stepwell.logs WHERE instance_id = %s AND event = ANY(%s) LIMIT 1"
    return connection.execute(query, [instance_id, list(events)]).rowcount > 0


def count_children(connection: Connection, parent_id: UUID, *, most: int | None) -> dict[str, int]:
    """Count the parent's first `most` children by status."""
    return dict(connection.execute(_COUNT_CHILDREN, [parent_id, most], prepare=False).fetchall())


def list_children(
    connection: Connection, parent_id: UUID, statuses: Collection[str], request: PageRequest
) -> Page:
    values = {"parent_id": parent_id, "statuses": list(statuses) or None}
    return read_page(connection, _CHILDREN, request, conditions=_CHILD_FILTERS, values=values)
