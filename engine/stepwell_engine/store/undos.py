"""Reading and dropping pending undos. The writer stores them, with their transition."""

from collections.abc import Mapping

from psycopg.rows import class_row

from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.store.database import Connection

COLUMNS = ", ".join(Undo.__struct_fields__)

HAS_UNDOS = "undos ? 'newest'"
"""The condition on an instance's row that it, or a descendant, has pending undos."""

_READ_FROM = """
SELECT number, task, pool, calls, spawn_step, concurrency,
    CASE WHEN number = %(number)s THEN scope END AS scope
FROM stepwell.undos WHERE instance_id = %(id)s AND number IN (%(number)s, %(number)s - 1)
"""


def read_from(connection: Connection, instance_id: str, number: int) -> list[Undo]:
    """Read an entry of an instance's stack, and the one below it without its scope."""
    cursor = connection.cursor(row_factory=class_row(Undo))
    return cursor.execute(_READ_FROM, {"id": instance_id, "number": number}).fetchall()


# OFFSET 0 makes each level a look-up in the parent's index.
_DROP_BELOW = f"""
WITH RECURSIVE below AS (
    SELECT id, children_from, false AS is_descendant
    FROM unnest(%(ids)s::uuid[], %(steps)s::bigint[]) AS top(id, children_from)
    UNION ALL
    SELECT child.id, (child.undos ->> 'children_from')::bigint, true FROM below, LATERAL (
        SELECT id, undos, apart FROM stepwell.instances
        WHERE parent_id = below.id AND parent_step >= below.children_from OFFSET 0
    ) child
    WHERE child.{HAS_UNDOS} AND NOT child.apart
), descendants AS MATERIALIZED (
    SELECT ARRAY(SELECT id FROM below WHERE is_descendant) AS ids
), deleted AS (
    DELETE FROM stepwell.undos WHERE instance_id = ANY((SELECT ids FROM descendants)::uuid[])
)
UPDATE stepwell.instances
SET undos = undos - 'newest' - 'pending' - 'children_from', revision = revision + 1
WHERE id = ANY((SELECT ids FROM descendants)::uuid[])
"""


def drop_below(connection: Connection, first_steps: Mapping[str, int]) -> None:
    """Drop the undos below each instance, through the children that it spawned from a step on."""
    params = {"ids": list(first_steps), "steps": list(first_steps.values())}
    connection.execute(_DROP_BELOW, params)
