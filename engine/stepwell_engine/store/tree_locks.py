"""The two advisory locks of a tree, which are taken in this order, and before any row.

1. A command on a large tree may take many seconds, and marks the tree as busy. So does a step that
   stops or undoes very many children. Whoever else would change a member shares that lock or
   stands aside, and so never waits for the tree's rows.
2. Every command holds the tree's own lock, which spawns share, so that no child is missed.
"""

from collections.abc import Collection, Sequence

from stepwell_engine.machine.state import STATUSES, UNSETTLED, Instance, Transition
from stepwell_engine.store import plans
from stepwell_engine.store.database import Connection
from stepwell_engine.store.trees import IS_DECIDED, WALK_FROM, deciding

LARGE_TREE = 1000
"""A tree is large if its current tasks have more instances than this."""


class TreeBusy(Exception):
    """A command is changing a large tree. Give the connection back, and try again later."""


_BUSY_KEY = "hashtextextended(%(tree)s, 1)"

_TREE_KEY = "hashtextextended(%(tree)s, 0)"
_WALK_IS_LARGE = f"(SELECT count(*) FROM ({WALK_FROM} LIMIT %(large)s + 1) members) > %(large)s"
_IS_LARGE = _WALK_IS_LARGE.format(tops="id = %(top)s")

# Trying for the exclusive lock could fail for ever among steps. So it is waited for, once a share
# that is given back at once has shown that no other command has it.
_MARK_BUSY = f"""CASE
    WHEN NOT pg_try_advisory_lock_shared({_BUSY_KEY}) THEN 'busy'
    WHEN NOT pg_advisory_unlock_shared({_BUSY_KEY}) THEN 'busy'
    WHEN pg_advisory_xact_lock({_BUSY_KEY})::text <> '' THEN 'busy'
    WHEN pg_advisory_xact_lock({_TREE_KEY})::text = '' THEN 'locked'
END"""

_LOCK_FOR_COMMAND = f"""
SELECT CASE
    WHEN {_IS_LARGE} THEN {_MARK_BUSY}
    WHEN NOT pg_try_advisory_xact_lock_shared({_BUSY_KEY}) THEN 'busy'
    WHEN pg_try_advisory_xact_lock({_TREE_KEY}) THEN 'locked'
    WHEN pg_advisory_xact_lock({_TREE_KEY})::text = '' THEN 'waited'
END
"""


def lock_for_command(connection: Connection, instance: Instance) -> None:
    """Keep other commands off the tree until the commit, and let no child be spawned in it."""
    # The repair of a settled instance reopens its ancestors, and may restart their other children.
    top_id = instance.id if instance.status in UNSETTLED else instance.root_id
    params = {"tree": instance.root_id, "top": top_id}
    walk = params | {"statuses": list(STATUSES), "large": LARGE_TREE}
    [(answer,)] = connection.execute(_LOCK_FOR_COMMAND, walk).fetchall()
    if answer == "busy":
        raise TreeBusy
    # It may have waited for a spawn that made the tree large. Only a new transaction can mark it.
    if answer == "waited" and connection.execute(f"SELECT {_IS_LARGE}", walk).fetchall()[0][0]:
        raise TreeBusy


def try_mark_busy(connection: Connection, root_id: str) -> bool:
    """Lock a tree as a command locks a large one. Return False if it is busy already."""
    [(answer,)] = connection.execute(f"SELECT {_MARK_BUSY}", {"tree": root_id}).fetchall()
    return bool(answer == "locked")


_SHARE = """
SELECT pg_advisory_xact_lock_shared(key)
FROM (SELECT DISTINCT hashtextextended(root, 0) AS key FROM unnest(%s::text[]) root ORDER BY key) k
"""


def share(connection: Connection, root_ids: Collection[str]) -> None:
    """Keep commands off these trees, so that none misses a child that is being spawned."""
    connection.execute(_SHARE, [list(root_ids)])


_BUSY = """
SELECT 'busy', root FROM unnest(%(roots)s::text[]) root
WHERE NOT pg_try_advisory_xact_lock_shared(hashtextextended(root, 1))
"""
_LARGE_JOINS = f"""UNION ALL
SELECT 'large', id::text FROM stepwell.instances parent
WHERE {IS_DECIDED} AND status <> 'cancelling' AND {_WALK_IS_LARGE.format(tops="id = parent.id")}
"""
_LARGE_UNDOS = """UNION ALL
SELECT 'large', parent.id::text
FROM unnest(%(undoing)s::uuid[], %(spawn_steps)s::bigint[]) AS parent(id, spawn_step)
WHERE EXISTS (
    SELECT FROM stepwell.instances
    WHERE parent_id = parent.id AND parent_step = parent.spawn_step OFFSET %(large)s)
"""


def sort_out(connection: Connection, steps: Sequence[Transition]) -> tuple[set[str], set[str]]:
    """Find the steps that would hold up their group, and return the ids of their instances.

    The first are in busy trees. The second would stop or undo the children of a large tree.
    No other tree of these steps can become busy before the commit.
    """
    joins = deciding([one.instance for one in steps if one.settles_a_child])
    undoing = [one.instance for one in steps if one.undoes_children]
    params = {
        "roots": list({one.before.root_id for one in steps}),
        "undoing": [one.id for one in undoing],
        "spawn_steps": [one.spawn_step for one in undoing],
        "statuses": [*UNSETTLED, "failed"],
        "large": LARGE_TREE,
    }
    query = _BUSY + _LARGE_JOINS * any(joins.values()) + _LARGE_UNDOS * bool(undoing)
    found = set(connection.execute(query, params | joins).fetchall())
    busy, large = set[str](), set[str]()
    for step in steps if found else ():
        instance = step.instance
        parent_id = instance.parent_id if step.settles_a_child else instance.id
        if ("busy", instance.root_id) in found:
            busy.add(instance.id)
        elif ("large", parent_id) in found:
            large.add(instance.id)
    return busy, large


IS_BUSY = """CASE WHEN parent_id IS NULL AND spawn_step IS NULL THEN false
    ELSE NOT pg_try_advisory_xact_lock_shared(hashtextextended(root_id::text, 1)) END"""
_IN_BUSY_TREES = f"""
SELECT id::text
FROM (SELECT * FROM stepwell.instances WHERE id = ANY({plans.array("ids")}) OFFSET 0) i
WHERE {IS_BUSY}
"""


def in_busy_trees(connection: Connection, ids: Collection[str]) -> set[str]:
    """Return those of the instances whose tree is busy."""
    return {row[0] for row in connection.execute(_IN_BUSY_TREES, {"ids": list(ids)}).fetchall()}


_LOCK_UNLESS_BUSY = f"""
SELECT CASE WHEN NOT EXISTS ({_IN_BUSY_TREES}) THEN (
    SELECT count(*) FROM (
        SELECT FROM stepwell.instances WHERE id = ANY({plans.array("ids")})
        ORDER BY depth, id FOR NO KEY UPDATE
    ) locked
) END
"""


def lock_unless_busy(connection: Connection, ids: Collection[str]) -> None:
    """Lock the instances' rows, or raise `TreeBusy`. Read them afterwards."""
    if connection.execute(_LOCK_UNLESS_BUSY, {"ids": list(ids)}).fetchall()[0][0] is None:
        raise TreeBusy


_GIVE_UP_CLAIMS = """
UPDATE stepwell.instances SET claim = NULL, lease_until = NULL
WHERE id = ANY(ARRAY(
    SELECT id FROM stepwell.instances WHERE id = ANY(%s::uuid[]) AND claim = ANY(%s::uuid[])
    FOR NO KEY UPDATE SKIP LOCKED))
"""


def give_up_claims(connection: Connection, claimed: Collection[Instance]) -> None:
    """Free these steps, which have called nothing. One whose row is locked is left to its lease."""
    ids, claims = [one.id for one in claimed], [one.claim for one in claimed]
    connection.execute(_GIVE_UP_CLAIMS, [ids, claims])


_EXTEND_LEASES = """
UPDATE stepwell.instances SET lease_until = lease_until + %s * interval '1 second'
WHERE id = ANY(ARRAY(
    SELECT id FROM stepwell.instances WHERE id = ANY(%s::uuid[]) AND claim IS NOT NULL
    FOR NO KEY UPDATE SKIP LOCKED))
"""


def extend_leases(connection: Connection, ids: Collection[str], *, by_s: float) -> None:
    connection.execute(_EXTEND_LEASES, [by_s, list(ids)])
