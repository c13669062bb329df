"""How far an instance has come: the tasks that it has passed, and its children."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import Integer, Listing, Page, PageRequest, read_page


class Standing(NamedTuple):
    """An instance's place in its tree."""

    root_id: str
    parent_process: str | None
    closed: bool
    children: int
    """Of its latest spawn, as is `unsettled_children`."""
    unsettled_children: int


class Passage(NamedTuple):
    """What the log says of a task, however often it says so."""

    event: str
    task: str
    message: str | None


_READ_STANDING = """
SELECT root_id::text, (SELECT process FROM stepwell.instances WHERE id = own.parent_id),
    closed, children, unsettled_children
FROM stepwell.instances own WHERE id = %s
"""

_LOG_END = """(
    SELECT id, event, task, CASE WHEN event = ANY(%(moves)s) THEN message END AS message
    FROM stepwell.logs WHERE instance_id = %(id)s ORDER BY time {order}, id {order} LIMIT %(each)s
)"""
_READ_PASSAGES = f"""
SELECT event, task, message, count(*)
FROM ({_LOG_END.format(order="ASC")} UNION {_LOG_END.format(order="DESC")}) AS ends
GROUP BY event, task, message ORDER BY max(id)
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


def read_standing(connection: Connection, instance_id: UUID) -> Standing | None:
    row = connection.execute(_READ_STANDING, [instance_id]).fetchone()
    return Standing(*row) if row else None


def read_passages(
    connection: Connection, instance_id: UUID, *, moves: Collection[str], from_each_end: int
) -> tuple[list[Passage], int]:
    """The latest last, and how many entries were read. Only `moves` keep their messages."""
    values = {"id": instance_id, "moves": list(moves), "each": from_each_end}
    rows = connection.execute(_READ_PASSAGES, values, prepare=False).fetchall()
    return [Passage(*row[:3]) for row in rows if row[1]], sum(row[3] for row in rows)


def count_children(connection: Connection, parent_id: UUID, *, most: int | None) -> dict[str, int]:
    """By status, of the first `most`."""
    return dict(connection.execute(_COUNT_CHILDREN, [parent_id, most], prepare=False).fetchall())


def list_children(
    connection: Connection, parent_id: UUID, statuses: Collection[str], request: PageRequest
) -> Page:
    values = {"parent_id": parent_id, "statuses": list(statuses) or None}
    return read_page(connection, _CHILDREN, request, conditions=_CHILD_FILTERS, values=values)
