"""Reading and dropping pending undos. The writer stores them, with their transition."""

from collections.abc import Mapping

from msgspec.json import Decoder

from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.store.database import Connection
from stepwell_schema.values import dumps

COLUMNS = ", ".join(Undo.__struct_fields__)

HAS_UNDOS = "undos ? 'newest'"
"""The condition on an instance's row that it, or a descendant, has pending undos."""

_READ_NEWEST = """
SELECT coalesce(json_object_agg(stack.key, (
    SELECT coalesce(json_object_agg(number, undo), '{}') FROM (
        SELECT number, task, pool, calls, spawn_step, concurrency,
            CASE WHEN number = depth THEN scope END AS scope
        FROM stepwell.undos
        WHERE instance_id = stack.key::uuid AND number BETWEEN depth - 1 AND depth
            AND (number = depth AND octet_length(scope) > %(max_bytes)s) IS NOT TRUE
    ) undo
)), '{}')::text
FROM jsonb_each(%(depths)s::jsonb) stack, CAST(stack.value AS integer) depth
"""
_stacks = Decoder(dict[str, dict[int, Undo]])


def read_newest(
    connection: Connection, depths: Mapping[str, int], *, max_bytes: int | None = None
) -> dict[str, dict[int, Undo]]:
    """Given the depth of each instance's stack, read its top two entries, by number.

    Only the newest has its scope, and it is left out if that is over `max_bytes`.
    """
    params = {"depths": dumps(depths), "max_bytes": max_bytes}
    return _stacks.decode(connection.execute(_READ_NEWEST, params).fetchall()[0][0])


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
