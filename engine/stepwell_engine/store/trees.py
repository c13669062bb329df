"""Finding and locking the members of a tree."""

from collections.abc import Collection, Mapping

from stepwell_engine.machine import slots
from stepwell_engine.machine.state import ChildResult, Instance
from stepwell_engine.store import instances
from stepwell_engine.store.database import Connection
from stepwell_engine.store.instances import Found

# An earlier spawn has settled whole, so nothing is missed, and finished work is never read.
# OFFSET 0 makes each level a look-up in the parent's index.
WALK = """
    WITH RECURSIVE tree AS (
        SELECT id, spawn_step FROM stepwell.instances
        WHERE id = %(root)s AND status = ANY(%(statuses)s::text[])
        UNION ALL
        SELECT child.id, child.spawn_step FROM tree, LATERAL (
            SELECT id, spawn_step, status FROM stepwell.instances
            WHERE parent_id = tree.id AND parent_step = tree.spawn_step OFFSET 0
        ) child
        WHERE tree.spawn_step IS NOT NULL AND child.status = ANY(%(statuses)s::text[])
    )
    SELECT id FROM tree
"""
"""The ids from `root` down that have one of `statuses`, through current spawns only."""

# Appending to the status keeps the planner from the status index, which holds all trees.
_MEMBERS = f"""
SELECT id::text FROM stepwell.instances i
WHERE id = ANY(ARRAY({WALK})) AND status || '' = ANY(%(statuses)s::text[]) ORDER BY depth, i.id
"""
_ROWS_PER_READ = 5000


def read_members(
    connection: Connection, root_id: str, statuses: Collection[str], *, locking: str = ""
) -> Found:
    """Read the instances of a tree that have these statuses, parents before their children."""
    params = {"root": root_id, "statuses": list(statuses)}
    ids = [row[0] for row in connection.execute(_MEMBERS + locking, params).fetchall()]
    members, now = instances.read(connection, ids[:_ROWS_PER_READ])
    for start in range(_ROWS_PER_READ, len(ids), _ROWS_PER_READ):
        members += instances.read(connection, ids[start : start + _ROWS_PER_READ]).instances
    return Found(members, now)


def lock_members(connection: Connection, root_id: str, statuses: Collection[str]) -> Found:
    """Lock and read the members. Until the commit, none changes and no child is spawned."""
    connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [root_id])
    found = read_members(connection, root_id, statuses, locking="FOR NO KEY UPDATE")
    # Deciding for a huge tree can take longer than a transaction may usually stay idle.
    if len(found.instances) > _ROWS_PER_READ:
        connection.execute("SET LOCAL idle_in_transaction_session_timeout = '2min'")
    return found


_SHARE = """
SELECT pg_advisory_xact_lock_shared(key)
FROM (SELECT DISTINCT hashtextextended(root, 0) AS key FROM unnest(%s::text[]) root ORDER BY key) k
"""


def share(connection: Connection, root_ids: Collection[str]) -> None:
    """Keep commands off these trees, so that none misses a child that is being spawned."""
    connection.execute(_SHARE, [list(root_ids)])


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
    """Return the ids from this parent upward."""
    return [row[0] for row in connection.execute(_ANCESTORS_NOT_FAILING, [parent_id]).fetchall()]


_NEXT_IN_WINDOW = """
    unnest(%(parents)s::uuid[], %(room)s::integer[]) AS parent(id, room), LATERAL (
        SELECT * FROM stepwell.instances
        WHERE parent_id = parent.id AND phase = 'window' AND status <> 'cancelled'
        ORDER BY position LIMIT parent.room FOR NO KEY UPDATE
    ) i
"""


def lock_next_in_window(connection: Connection, room: Mapping[str, int]) -> list[Instance]:
    """Lock and read the first so many children behind each parent's window."""
    params: dict[str, object] = {"parents": list(room), "room": list(room.values())}
    return instances.select(connection, _NEXT_IN_WINDOW, params).instances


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
    """Read how the children of the parent's current task ended, in order."""
    rows = connection.execute(
        _CHILD_RESULTS,
        {"parent": parent.id, "step": parent.spawn_step, "max_bytes": max_output_bytes},
    )
    return [ChildResult(*row) for row in rows.fetchall()]
