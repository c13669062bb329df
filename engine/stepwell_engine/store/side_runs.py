"""Storing and finding side runs: the rows of `instances` that run a `notify` or an `on_end`."""

from collections.abc import Sequence

from stepwell_engine.machine.state import Instance, NewSideRun
from stepwell_engine.store import instances, trees
from stepwell_engine.store.database import Connection
from stepwell_engine.store.instances import WAKE_UP
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps

# Until a table is analysed the planner takes `side IS NULL` to be rare, and would sort all rows.
IS_NO_SIDE_RUN = "jsonb_typeof(side) IS DISTINCT FROM 'object'"
"""The condition on a row that users know it as an instance."""

IS_LIVE_SIDE_RUN = "side IS NOT NULL AND status NOT IN ('completed', 'cancelled')"
"""The condition of the index `instances_side_runs`. A side run ends in no other way."""

_COLUMNS = ", ".join(name for name in Instance.__struct_fields__ if name not in ("due_at", "wait"))

_INSERT = f"""
WITH begun AS MATERIALIZED (
    SELECT (instance ->> 'id')::uuid AS run_id, (instance ->> 'parent_id')::uuid AS owner_id, *
    FROM jsonb_to_recordset(%s::jsonb) AS b(instance jsonb, copies text[], "values" jsonb)
), written AS (
    INSERT INTO stepwell.payloads (instance_id, slot, position, value)
    SELECT run_id, copied.* FROM begun, LATERAL (
        SELECT slot, position, value FROM stepwell.payloads
        WHERE instance_id = owner_id AND slot = ANY(copies) OFFSET 0
    ) copied
    UNION ALL
    SELECT run_id, key, 0, value FROM begun, jsonb_each_text(begun.values)
)
INSERT INTO stepwell.instances AS i ({_COLUMNS}, updated_at, due_at, expected_at)
SELECT {_COLUMNS}, stepwell.now(), stepwell.now(), stepwell.now()
FROM begun, jsonb_populate_record(NULL::stepwell.instances, instance)
RETURNING {WAKE_UP}
"""


def insert(connection: Connection, begun: Sequence[NewSideRun]) -> list[WakeUp]:
    """Store side runs, each with a copy of the slots that it reads. Save their owners first."""
    return [WakeUp(*row) for row in connection.execute(_INSERT, [dumps(begun)]).fetchall()]


IS_OWING = "(on_end ? 'is_owed' AND status IN ('completed', 'raised', 'failed', 'cancelled'))"
"""The condition on an instance's row that it has settled, and its `on_end` has not begun."""

# OFFSET 0 makes each level a look-up in the parent's index.
_OWING_BELOW = f"""
WITH RECURSIVE below AS (
    SELECT %s::uuid AS id, true AS owes_below, false AS owes
    UNION ALL
    SELECT child.id, child.owes_below, child.owes FROM below, LATERAL (
        SELECT id, owes_below, apart, side, {IS_OWING} AS owes FROM stepwell.instances
        WHERE parent_id = below.id OFFSET 0
    ) child
    WHERE below.owes_below AND NOT child.apart AND child.side IS NULL
)
SELECT id::text FROM stepwell.instances i WHERE id = ANY(ARRAY(SELECT id FROM below WHERE owes))
ORDER BY depth, i.id FOR NO KEY UPDATE
"""


def owing_below(connection: Connection, top: Instance) -> list[Instance]:
    """Lock and read the settled descendants whose `on_end` has not begun."""
    rows = connection.execute(_OWING_BELOW, [top.id]).fetchall()
    return trees.read_all(connection, [row[0] for row in rows])


_SENDING = f"""
    stepwell.instances i WHERE root_id = %(root)s AND {IS_LIVE_SIDE_RUN}
        AND parent_id = %(owner)s AND task = %(task)s AND side ? 'is_sending'
    ORDER BY side ? 'is_stopped', created_at LIMIT 1
"""


def read_sending(connection: Connection, owner: Instance, task: str) -> Instance | None:
    """Read the owner's oldest side run that has a round of this task under way."""
    params: dict[str, object] = {"root": owner.root_id, "owner": owner.id, "task": task}
    return next(iter(instances.select(connection, _SENDING, params).instances), None)
