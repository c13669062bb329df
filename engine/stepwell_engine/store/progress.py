"""How far an instance has come: the tasks that it has passed, and its children."""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.machine import slots
from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import Integer, Listing, Page, PageRequest, read_page
from stepwell_engine.store.side_runs import IS_NO_SIDE_RUN
from stepwell_engine.store.standing import WAS_UNDONE
from stepwell_engine.store.undos import HAS_UNDOS


class Visit(NamedTuple):
    """One way in which visits to a task ended, however often."""

    event: str
    task: str
    next_task: str | None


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
        lead(task) OVER (PARTITION BY is_tail, event = ANY(%(beside)s) ORDER BY id),
        CASE WHEN is_tail THEN (SELECT task FROM stepwell.instances WHERE id = %(id)s) END
    ) AS next_task
    FROM ends WHERE event = ANY(%(endings)s) OR event = ANY(%(beside)s)
)
SELECT
    ARRAY(SELECT ARRAY[event, task, next_task] FROM visits
          GROUP BY event, task, next_task ORDER BY max(id)),
    (SELECT count(DISTINCT id) FROM ends),
    EXISTS (SELECT FROM stepwell.payloads
            WHERE instance_id = %(id)s AND slot = '{slots.FINAL_ERROR}' AND value <> 'null')
"""

# The order keeps the planner to the parent's index, which it can leave at the limit.
_COUNT_CHILDREN = f"""
SELECT status, count(*) FROM (
    SELECT status FROM stepwell.instances WHERE parent_id = %s AND {IS_NO_SIDE_RUN}
    ORDER BY parent_step, position LIMIT %s
) AS counted GROUP BY status
"""

_CHILDREN = Listing(
    name="children",
    columns=f"""
        id::text, parent_id, parent_step, position, process, status, task, error_code,
        children, unsettled_children, apart, abandoned, {WAS_UNDONE} AS was_undone,
        coalesce({HAS_UNDOS}, false) AS has_undos
    """,
    source=f"(SELECT * FROM stepwell.instances WHERE {IS_NO_SIDE_RUN}) AS instances",
    sorts={"spawned": {"parent_step": Integer, "position": Integer}},
    default_order="asc",
    within="parent_id",
)
# Appending to the status keeps the planner from the status index, which holds all trees.
_CHILD_FILTERS = {
    "parent_id": "parent_id = ANY(ARRAY[%(parent_id)s::uuid])",
    "statuses": "status || '' = ANY(%(statuses)s::text[])",
}


def read_duration(connection: Connection, instance_id: UUID) -> timedelta | None:
    query = "SELECT updated_at - created_at FROM stepwell.instances WHERE id = %s"
    row = connection.execute(query, [instance_id]).fetchone()
    return row[0] if row else None


def read_visits(
    connection: Connection,
    instance_id: UUID,
    *,
    endings: Collection[str],
    beside: Collection[str],
    from_each_end: int,
) -> tuple[list[Visit], int, bool]:
    """Read how visits to tasks ended, from both ends of the log. `endings` are those events.

    `beside` are those of side runs, which do not come between a task and the next.

    Return the visits, latest last, the number of entries read, and whether the instance ended on
    an error of its last task's action.
    """
    values = {"id": instance_id, "endings": [*endings], "beside": [*beside], "each": from_each_end}
    rows, entries, failed = connection.execute(_READ_VISITS, values, prepare=False).fetchall()[0]
    return [Visit(*row) for row in rows], entries, failed


_READ_WINNERS = """
SELECT meta::jsonb ->> 'winner' FROM (
    SELECT event, meta FROM stepwell.logs
    WHERE instance_id = %s ORDER BY time DESC, id DESC LIMIT %s
) tail WHERE event = 'child_collected'
"""


def read_winners(connection: Connection, instance_id: UUID, *, entries: int) -> set[str]:
    """Read which children won a `join: first`, from the last `entries` of the log."""
    return {row[0] for row in connection.execute(_READ_WINNERS, [instance_id, entries]) if row[0]}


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
