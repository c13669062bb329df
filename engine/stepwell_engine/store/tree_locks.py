"""The two advisory locks of a tree, which are taken in this order, and before any row.

1. A command on a large tree may take many seconds, and marks the tree as busy. Whoever else would
   change a member shares that lock or stands aside, and so never waits for the command's rows.
2. Every command holds the tree's own lock, which spawns share, so that no child is missed.
"""

from collections.abc import Collection

from stepwell_engine.machine.state import STATUSES, UNSETTLED, Instance
from stepwell_engine.store.database import Connection
from stepwell_engine.store.trees import WALK

LARGE_TREE = 1000
"""A tree is large if its current tasks have more instances than this."""


class TreeBusy(Exception):
    """A command is changing a large tree. Give the connection back, and try again later."""


_BUSY_KEY = "hashtextextended(%(tree)s, 1)"

# Trying for the exclusive lock could fail for ever among steps. So it is waited for, once a share
# that is given back at once has shown that no other command has it.
_LOCK_FOR_COMMAND = f"""
SELECT CASE
    WHEN CASE
        WHEN (SELECT count(*) FROM ({WALK} LIMIT %(large)s + 1) members) <= %(large)s
            THEN pg_try_advisory_xact_lock_shared({_BUSY_KEY})
        WHEN NOT pg_try_advisory_lock_shared({_BUSY_KEY}) THEN false
        WHEN pg_advisory_unlock_shared({_BUSY_KEY})
            THEN pg_advisory_xact_lock({_BUSY_KEY})::text = ''
    END
    THEN pg_advisory_xact_lock(hashtextextended(%(tree)s, 0))::text = ''
END
"""


def lock_for_command(connection: Connection, instance: Instance) -> None:
    """Keep other commands off the tree until the commit, and let no child be spawned in it."""
    # The repair of a settled instance reopens its ancestors, and may restart their other children.
    top_id = instance.id if instance.status in UNSETTLED else instance.root_id
    params = {"tree": instance.root_id, "root": top_id, "statuses": list(STATUSES)}
    if not connection.execute(_LOCK_FOR_COMMAND, params | {"large": LARGE_TREE}).fetchall()[0][0]:
        raise TreeBusy


_SHARE = """
SELECT pg_advisory_xact_lock_shared(key)
FROM (SELECT DISTINCT hashtextextended(root, 0) AS key FROM unnest(%s::text[]) root ORDER BY key) k
"""


def share(connection: Connection, root_ids: Collection[str]) -> None:
    """Keep commands off these trees, so that none misses a child that is being spawned."""
    connection.execute(_SHARE, [list(root_ids)])


_BUSY = """
SELECT root FROM unnest(%s::text[]) root
WHERE NOT pg_try_advisory_xact_lock_shared(hashtextextended(root, 1))
"""


def busy_trees(connection: Connection, root_ids: Collection[str]) -> set[str]:
    """Return the roots of those that are busy. The others cannot become so before the commit."""
    return {row[0] for row in connection.execute(_BUSY, [list(root_ids)]).fetchall()}


_IS_BUSY = """CASE WHEN parent_id IS NULL AND spawn_step IS NULL THEN false
    ELSE NOT pg_try_advisory_xact_lock_shared(hashtextextended(root_id::text, 1)) END"""
_IN_BUSY_TREES = f"""
SELECT id::text FROM (SELECT * FROM stepwell.instances WHERE id = ANY(%(ids)s::uuid[]) OFFSET 0) i
WHERE {_IS_BUSY}
"""


def in_busy_trees(connection: Connection, ids: Collection[str]) -> set[str]:
    """Return those of the instances whose tree is busy."""
    return {row[0] for row in connection.execute(_IN_BUSY_TREES, {"ids": list(ids)}).fetchall()}


_LOCK_UNLESS_BUSY = f"""
SELECT CASE WHEN NOT EXISTS ({_IN_BUSY_TREES}) THEN (
    SELECT count(*) FROM (
        SELECT FROM stepwell.instances WHERE id = ANY(%(ids)s::uuid[])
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
UPDATE stepwell.instances
SET lease_until = lease_until + (statement_timestamp() - transaction_timestamp())
WHERE id = ANY(%s::uuid[]) AND claim IS NOT NULL
"""


def extend_leases(connection: Connection, locked_ids: Collection[str]) -> None:
    """Add this transaction's time to the leases on rows that it locked, which none could renew."""
    connection.execute(_EXTEND_LEASES, [list(locked_ids)])
