"""Creating instances, and what a child does to its ancestors.

Lists travel as one JSON parameter, which is far cheaper to build than an array per column.
Whoever waits for several rows locks them in the order of `(depth, id)`.
"""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from stepwell_engine.engine import WakeUp
from stepwell_engine.machine import slots
from stepwell_engine.machine.state import ChildResult, Instance, NewInstance
from stepwell_engine.store.database import Connection
from stepwell_engine.store.logs import ENTRY_COLUMNS, ENTRY_RECORD
from stepwell_schema.values import dumps

WAKE_UP = "i.id::text, i.step, i.pool, stepwell.now(), i.due_at, i.process, i.task"
"""The columns of a `WakeUp`, from instances `i`."""


class Placed(Struct, frozen=True, omit_defaults=True):
    """A new instance and its place in a tree."""

    id: str
    new: NewInstance
    root_id: str
    parent_id: str | None = None
    depth: int = 0
    parent_step: int | None = None
    position: int | None = None
    held: bool = False
    """Whether it begins behind its parent's window."""


_INSERT = f"""
WITH placed AS MATERIALIZED (
    SELECT p.id, p.root_id, p.parent_id, p.depth, p.parent_step, p.position, n.*,
        CASE WHEN p.held THEN 'window' ELSE 'ready' END AS phase,
        CASE WHEN p.held IS NULL THEN stepwell.now() END AS due_at
    FROM jsonb_to_recordset(%(placed)s::jsonb) AS p(
            id uuid, new jsonb, root_id uuid, parent_id uuid, depth integer,
            parent_step bigint, position integer, held boolean),
        jsonb_to_record(p.new) AS n(
            process text, version integer, task text, pool text, calls boolean, input text,
            entry jsonb, marks text)
), inputs AS (
    INSERT INTO stepwell.payloads (instance_id, slot, position, value)
    SELECT id, '{slots.INPUT}', 0, input FROM placed
    UNION ALL
    SELECT id, '{slots.MARKS}', 1, marks FROM placed WHERE marks IS NOT NULL
), entries AS (
    INSERT INTO stepwell.logs (instance_id, time, {ENTRY_COLUMNS})
    SELECT id, stepwell.now(), e.*
    FROM placed, LATERAL (SELECT {ENTRY_COLUMNS} FROM jsonb_to_record(entry) AS e({ENTRY_RECORD})) e
)
INSERT INTO stepwell.instances AS i (
    id, process, version, root_id, parent_id, depth, parent_step, position, task, pool, calls,
    status, phase, created_at, updated_at, due_at, expected_at)
SELECT id, process, version, root_id, parent_id, coalesce(depth, 0), parent_step, position,
    task, pool, calls, 'running', phase, stepwell.now(), stepwell.now(), due_at, due_at
FROM placed
RETURNING {WAKE_UP}
"""


def insert(connection: Connection, placed: Sequence[Placed]) -> list[WakeUp]:
    rows = connection.execute(_INSERT, {"placed": dumps(placed)}).fetchall()
    return [wake_up for row in rows if (wake_up := WakeUp(*row)).due_at]


# An operator's command takes the same lock exclusively, so it cannot miss a child being spawned.
_SHARE_TREES = """
SELECT pg_advisory_xact_lock_shared(key)
FROM (SELECT DISTINCT hashtextextended(root, 0) AS key FROM unnest(%s::text[]) root ORDER BY key) k
"""


def share_trees(connection: Connection, root_ids: Collection[str]) -> None:
    connection.execute(_SHARE_TREES, [list(root_ids)])


_LOCK = """
SELECT FROM stepwell.instances WHERE id = ANY(%s::uuid[]) ORDER BY depth, id FOR NO KEY UPDATE
"""


def lock(connection: Connection, ids: Collection[str]) -> None:
    connection.execute(_LOCK, [list(ids)])


# Above a failing instance all are failing already, so the walk stops there.
_ANCESTORS_NOT_FAILING = """
WITH RECURSIVE chain AS (
    SELECT id, parent_id FROM stepwell.instances WHERE id = %s AND status <> 'failing'
    UNION ALL
    SELECT i.id, i.parent_id
    FROM chain, LATERAL (SELECT * FROM stepwell.instances WHERE id = chain.parent_id LIMIT 1) i
    WHERE i.status <> 'failing'
)
SELECT id::text FROM chain
"""


def ancestors_not_failing(connection: Connection, parent_id: str) -> list[str]:
    """From this parent upward."""
    return [row[0] for row in connection.execute(_ANCESTORS_NOT_FAILING, [parent_id]).fetchall()]


# The first failure is kept, and a cancel outranks it.
_MARK_FAILING = """
UPDATE stepwell.instances
SET status = 'failing', error_code = %s, error = %s,
    revision = revision + 1, updated_at = greatest(updated_at, stepwell.now())
WHERE id = ANY(%s::uuid[]) AND status IN ('running', 'pausing', 'paused')
"""


def mark_failing(connection: Connection, ids: Sequence[str], cause: Instance) -> None:
    connection.execute(_MARK_FAILING, [cause.error_code, cause.error, list(ids)])


_COUNT_SETTLED_CHILDREN = """
UPDATE stepwell.instances i
SET unsettled_children = unsettled_children - settled.count, revision = revision + 1
FROM (SELECT id, count(*) FROM unnest(%(parents)s::uuid[]) id GROUP BY id) settled
WHERE i.id = settled.id AND i.id = ANY(%(parents)s::uuid[])
RETURNING i.id::text, i.unsettled_children,
    CASE WHEN i.concurrency IS NOT NULL THEN settled.count END
"""

_WAKE_TO_COLLECT = f"""
UPDATE stepwell.instances i
SET phase = 'collecting', step = step + 1, revision = revision + 1, due_at = stepwell.now(),
    expected_at = stepwell.now(), updated_at = greatest(updated_at, stepwell.now())
WHERE id = ANY(%s::uuid[])
RETURNING {WAKE_UP}
"""


def count_settled_children(connection: Connection, parent_ids: Sequence[str]) -> list[WakeUp]:
    """Take one child off each parent, as often as it is named; wake those that have none left."""
    counts = connection.execute(_COUNT_SETTLED_CHILDREN, {"parents": list(parent_ids)}).fetchall()
    wake_ups = _admit(connection, {parent: room for parent, left, room in counts if left and room})
    if done := [parent for parent, left, _ in counts if not left]:
        wake_ups += [WakeUp(*row) for row in connection.execute(_WAKE_TO_COLLECT, [done])]
    return wake_ups


# Only after a retry can a child behind the window have children, which are then behind it too.
_ADMIT = f"""
UPDATE stepwell.instances i
SET phase = CASE WHEN unsettled_children > 0 THEN 'waiting' ELSE 'ready' END,
    due_at = CASE WHEN unsettled_children = 0 THEN stepwell.now() END,
    expected_at = CASE WHEN unsettled_children = 0 THEN stepwell.now() END,
    revision = revision + 1, updated_at = greatest(updated_at, stepwell.now())
WHERE id = ANY(ARRAY(
    SELECT next.id
    FROM unnest(%(parents)s::uuid[], %(room)s::integer[]) AS parent(id, room), LATERAL (
        SELECT id FROM stepwell.instances
        WHERE parent_id = parent.id AND phase = 'window' AND status <> 'cancelled'
        ORDER BY position LIMIT parent.room
    ) next))
RETURNING CASE WHEN unsettled_children > 0 THEN least(unsettled_children, concurrency) END,
    {WAKE_UP}
"""


def _admit(connection: Connection, room: Mapping[str, int]) -> list[WakeUp]:
    """Let so many children of each parent out of its window, in order."""
    wake_ups = []
    while room:
        params = {"parents": list(room), "room": list(room.values())}
        rows = connection.execute(_ADMIT, params).fetchall()
        wake_ups += [WakeUp(*row[1:]) for row in rows if not row[0]]
        room = {row[1]: row[0] for row in rows if row[0]}
    return wake_ups


# octet_length reads a value's header, so outputs that are too large are never fetched.
_CHILD_RESULTS = f"""
SELECT i.id::text, i.process, i.status, i.error_code,
    CASE WHEN i.position = min(i.position) FILTER (WHERE i.status = 'raised') OVER ()
        THEN i.error END,
    CASE WHEN sum(p.bytes) OVER () <= %(max_bytes)s THEN coalesce(p.output, 'null') END,
    CASE WHEN sum(p.bytes) OVER () <= %(max_bytes)s THEN p.marks END
FROM stepwell.instances i
LEFT JOIN LATERAL (
    SELECT output.value AS output, marks.value AS marks,
        coalesce(octet_length(output.value), 0) + coalesce(octet_length(marks.value), 0) AS bytes
    FROM (SELECT) AS child
    LEFT JOIN stepwell.payloads output
        ON output.instance_id = i.id AND output.slot = '{slots.OUTPUT}'
    LEFT JOIN stepwell.payloads marks ON marks.instance_id = i.id AND marks.slot = '{slots.MARKS}'
    LIMIT 1
) p ON true
WHERE i.parent_id = %(parent)s AND i.parent_step = %(step)s
ORDER BY i.position
"""


def child_results(
    connection: Connection, parent: Instance, *, max_output_bytes: int
) -> list[ChildResult]:
    """The children of the parent's current task."""
    rows = connection.execute(
        _CHILD_RESULTS,
        {"parent": parent.id, "step": parent.spawn_step, "max_bytes": max_output_bytes},
    )
    return [ChildResult(*row) for row in rows.fetchall()]
