"""Finding and locking the members of a tree."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from stepwell_engine.machine import slots
from stepwell_engine.machine.actions.joins import MAX_REPORTED_ERROR
from stepwell_engine.machine.state import ChildResult, Instance
from stepwell_engine.store import instances, plans
from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.undos import HAS_UNDOS

# An earlier spawn has settled whole, so nothing is missed, and finished work is never read.
# OFFSET 0 makes each level a look-up in the parent's index. Appending to the status keeps the
# planner from the status index, which holds all trees.
WALK_FROM = """
    WITH RECURSIVE tree AS (
        SELECT id, spawn_step FROM stepwell.instances
        WHERE {tops} AND status || '' = ANY(%(statuses)s::text[])
        UNION ALL
        SELECT child.id, child.spawn_step FROM tree, LATERAL (
            SELECT id, spawn_step, status, apart FROM stepwell.instances
            WHERE parent_id = tree.id AND parent_step = tree.spawn_step OFFSET 0
        ) child
        WHERE tree.spawn_step IS NOT NULL AND child.status = ANY(%(statuses)s::text[])
            AND NOT child.apart
    )
    SELECT id FROM tree
"""
WALK = WALK_FROM.format(tops="id = %(root)s")
"""The ids from `root` down that have one of `statuses`, through current spawns only."""

_MEMBERS = f"""
SELECT id::text FROM stepwell.instances i
WHERE id = ANY(ARRAY({WALK})) AND status || '' = ANY(%(statuses)s::text[]) ORDER BY depth, i.id
FOR NO KEY UPDATE
"""
_ROWS_PER_READ = 2000


def _lock_members(connection: Connection, top_id: str, statuses: Collection[str]) -> list[str]:
    params = {"root": top_id, "statuses": list(statuses)}
    return [row[0] for row in connection.execute(_MEMBERS, params).fetchall()]


def read_all(connection: Connection, ids: Sequence[str]) -> list[Instance]:
    """Read any number of instances, which must be in order of depth."""
    # Deciding for a huge tree can take longer than a transaction may usually stay idle.
    if len(ids) > _ROWS_PER_READ and connection.info.transaction_status:
        connection.execute("SET LOCAL idle_in_transaction_session_timeout = '2min'")
    chunks = (ids[start : start + _ROWS_PER_READ] for start in range(0, len(ids), _ROWS_PER_READ))
    return [one for chunk in chunks for one in instances.read(connection, chunk).instances]


_CHILDREN_WITH_UNDOS = f"""
SELECT id::text FROM stepwell.instances
WHERE parent_id = %s AND parent_step = %s AND {HAS_UNDOS} AND NOT apart
ORDER BY id FOR NO KEY UPDATE
"""


class LockedRelatives:
    """Locks instances and reads them, as a `Tree` asks for them."""

    def __init__(
        self, connection: Connection, locked: Iterable[Instance], *, has_tree_lock: bool
    ) -> None:
        self._connection = connection
        self._known = {instance.id: instance for instance in locked}
        self._has_tree_lock = has_tree_lock
        self.claimed = {one.id for one in self._known.values() if one.claim}
        """Those of the instances that it has read on which a worker had a claim."""

    def load(self, ids: Collection[str]) -> list[Instance]:
        """Return instances that are locked already, reading together those that are not known."""
        if unknown := [id for id in ids if id not in self._known]:
            self._remember(read_all(self._connection, unknown))
        return [self._known[id] for id in ids]

    def forget(self) -> None:
        """Drop what has been read, since it has been changed."""
        self._known.clear()

    def _remember(self, found: Sequence[Instance]) -> None:
        self._known |= {one.id: one for one in found}
        self.claimed.update(one.id for one in found if one.claim)

    def instance(self, instance_id: str) -> Instance:
        if instance_id not in self._known:
            instances.lock(self._connection, [instance_id])
            [self._known[instance_id]] = instances.read(self._connection, [instance_id]).instances
        return self._known[instance_id]

    def members(self, top_id: str, statuses: Collection[str]) -> list[Instance]:
        lock = partial(_lock_members, self._connection, top_id, statuses)
        ids, earlier = lock(), list[str]()
        # A member may have spawned while this waited for its row. Once it is locked, it cannot.
        while not self._has_tree_lock and ids != earlier:
            ids, earlier = lock(), ids
        members = read_all(self._connection, ids)
        self._remember(members)
        return members

    def next_in_window(self, room: Mapping[str, int]) -> list[Instance]:
        params: dict[str, object] = {"parents": list(room), "room": list(room.values())}
        return instances.select(self._connection, _NEXT_IN_WINDOW, params).instances

    def children_with_undos(self, parent: Instance) -> list[Instance]:
        rows = self._connection.execute(_CHILDREN_WITH_UNDOS, [parent.id, parent.spawn_step])
        children = read_all(self._connection, [row[0] for row in rows.fetchall()])
        return sorted(children, key=lambda child: child.position or 0)


IS_DECIDED = f"""
    id = ANY({plans.array("won")} || %(lost)s::uuid[]) AND NOT joining ? 'decided_by'
    AND CASE joining ->> 'kind'
        WHEN 'first' THEN id = ANY(%(won)s::uuid[])
        WHEN 'fail_fast' THEN id = ANY(%(lost)s::uuid[]) END
"""
"""Whether the instance's join is decided by a child that is settling. See `deciding`."""


def deciding(settling: Sequence[Instance]) -> dict[str, list[str | None]]:
    """Return the parameters of `IS_DECIDED` for these children."""
    won = {child.parent_id for child in settling if child.status == "completed"}
    lost = {child.parent_id for child in settling if child.status in ("failed", "raised")}
    return {"won": list(won), "lost": list(lost)}


_LOCK_WITH_LOSERS = f"""
WITH RECURSIVE stopped AS (
    SELECT id, spawn_step FROM stepwell.instances WHERE {IS_DECIDED}
    UNION ALL
    SELECT child.id, child.spawn_step FROM stopped, LATERAL (
        SELECT id, spawn_step, status FROM stepwell.instances
        WHERE parent_id = stopped.id AND parent_step = stopped.spawn_step OFFSET 0
    ) child
    WHERE child.status NOT IN ('completed', 'raised', 'cancelled')
)
SELECT FROM stepwell.instances WHERE id = ANY(%(ids)s::uuid[] || ARRAY(SELECT id FROM stopped))
ORDER BY depth, id FOR NO KEY UPDATE
"""


def lock_with_losers(
    connection: Connection, ids: Collection[str], settling: Sequence[Instance]
) -> None:
    """Lock the rows, and those that a join would stop on account of these settling children.

    Locked later, out of order, the losers would deadlock with another worker's group of steps.
    """
    connection.execute(_LOCK_WITH_LOSERS, {"ids": list(ids), **deciding(settling)})


# Above a failing instance nothing changes, so the walk may stop at the first.
_ANCESTORS = """
WITH RECURSIVE chain AS (
    SELECT id, parent_id, status FROM stepwell.instances WHERE id = %(id)s
    UNION ALL
    SELECT i.id, i.parent_id, i.status
    FROM chain, LATERAL (SELECT * FROM stepwell.instances WHERE id = chain.parent_id LIMIT 1) i
    WHERE %(to_root)s OR chain.status <> 'failing'
)
SELECT id::text FROM chain
"""


def line_upward(connection: Connection, instance_id: str, *, to_root: bool) -> list[str]:
    """Return the ids from this instance up to the root, or only up to the first that is failing."""
    rows = connection.execute(_ANCESTORS, {"id": instance_id, "to_root": to_root})
    return [row[0] for row in rows.fetchall()]


_PAST_DEADLINE = f"""
SELECT id::text FROM stepwell.instances
WHERE times_out_at <= stepwell.now() AND status IN ('running', 'failing') AND {NOT_ON_HOLD}
ORDER BY times_out_at LIMIT %s FOR NO KEY UPDATE SKIP LOCKED
"""


def past_deadline(connection: Connection, *, limit: int) -> list[str]:
    """Find instances whose definition's timeout has passed, and that nobody is changing."""
    return [row[0] for row in connection.execute(_PAST_DEADLINE, [limit]).fetchall()]


_NEXT_IN_WINDOW = """
    unnest(%(parents)s::uuid[], %(room)s::integer[]) AS parent(id, room), LATERAL (
        SELECT * FROM stepwell.instances
        WHERE parent_id = parent.id AND phase = 'window' AND status <> 'cancelled'
        ORDER BY position LIMIT parent.room FOR NO KEY UPDATE
    ) i
"""


# A child that was set apart had failed, even if it has been abandoned since and is undoing.
# octet_length reads a value's header, so outputs that are too large are never fetched.
_CHILD_RESULTS = f"""
SELECT i.id::text, i.process, CASE WHEN i.apart THEN 'failed' ELSE i.status END,
    coalesce(i.error_code, i.ending ->> 'code'),
    CASE WHEN i.position = min(i.position) OVER (PARTITION BY i.status) AND NOT i.apart THEN i.error
        WHEN %(all_errors)s THEN left(coalesce(i.error, i.ending ->> 'error'), {MAX_REPORTED_ERROR})
    END,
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
    params = {"parent": parent.id, "step": parent.spawn_step, "max_bytes": max_output_bytes}
    rows = connection.execute(_CHILD_RESULTS, params | {"all_errors": parent.joining is not None})
    return [ChildResult(*row) for row in rows.fetchall()]
