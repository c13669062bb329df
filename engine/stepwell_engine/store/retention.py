"""Deleting settled trees, from the leaves up."""

from collections.abc import Sequence

from stepwell_engine.store.database import Connection
from stepwell_engine.store.side_runs import IS_LIVE_SIDE_RUN
from stepwell_engine.store.undos import HAS_UNDOS
from stepwell_schema.time import Duration

OWNED_TABLES = (
    "logs",
    "log_gaps",
    "tree_room",
    "waits",
    "event_waits",
    "undos",
    "lock_entries",
    "signals",
    "signal_keys",
    "answers",
    "payloads",
    "labels",
    "idempotency_keys",
)
"""Every table with an `instance_id`, in the order in which they are emptied. A key comes last, so
that it stays taken for as long as its instance is stored."""

_SETTLED = "('completed', 'raised', 'failed', 'cancelled')"

# The row lock gives a tree to one worker at a time, and settles the race with a retry: either that
# comes first and the root no longer matches, or it waits and finds the root closed or gone.
# A tree is kept while it has pending undos or a held stop, a child that was set apart and needs
# attention, or a side run. OFFSET 0 makes those checks look-ups for each root, and never joins.
# A root settles last, but deleting is for good, so its tree is read through once to make sure.
_CLOSE_EXPIRED = f"""
WITH expired AS MATERIALIZED (
    SELECT id FROM stepwell.instances root
    WHERE parent_id IS NULL AND status IN {_SETTLED}
        AND updated_at <= stepwell.now() - make_interval(
            months => %(months)s::integer, days => %(days)s::integer, secs => %(seconds)s)
        AND ({HAS_UNDOS}) IS NOT TRUE AND ending IS NULL
        AND NOT EXISTS (
            SELECT FROM stepwell.instances WHERE root_id = root.id AND apart
                AND (status NOT IN {_SETTLED} OR {HAS_UNDOS}
                    OR (status = 'failed' AND NOT abandoned))
            OFFSET 0)
        AND NOT EXISTS (
            SELECT FROM stepwell.instances WHERE root_id = root.id AND {IS_LIVE_SIDE_RUN} OFFSET 0)
        AND (closed OR NOT EXISTS (
            WITH RECURSIVE tree AS (
                SELECT root.id, root.status
                UNION ALL
                SELECT child.* FROM tree, LATERAL (
                    SELECT id, status FROM stepwell.instances WHERE parent_id = tree.id OFFSET 0
                ) child
            )
            SELECT FROM tree WHERE status NOT IN {_SETTLED}))
    ORDER BY updated_at LIMIT %(limit)s
    FOR NO KEY UPDATE SKIP LOCKED
), closing AS (
    UPDATE stepwell.instances SET closed = true, revision = revision + 1
    WHERE id = ANY(ARRAY(SELECT id FROM expired)) AND NOT closed
)
SELECT id::text FROM expired
"""


def close_expired(connection: Connection, retention: Duration, *, limit: int) -> list[str]:
    """Lock and close the roots that settled longest ago, and give their ids."""
    params = {
        "months": retention.months,
        "days": retention.days,
        "seconds": retention.milliseconds / 1000,
        "limit": limit,
    }
    return [row[0] for row in connection.execute(_CLOSE_EXPIRED, params).fetchall()]


# A level that was cut short fills the result by itself, so no parent comes without its children.
_LOWEST = """
WITH RECURSIVE levels (ids, depth) AS (
    SELECT %(roots)s::uuid[], 0
    UNION ALL
    SELECT ARRAY(
        SELECT child.id FROM unnest(ids) parent, LATERAL (
            SELECT id FROM stepwell.instances WHERE parent_id = parent
            ORDER BY parent_step, position LIMIT %(limit)s
        ) child LIMIT %(limit)s
    ), depth + 1
    FROM levels WHERE ids <> '{}'
)
SELECT id::text FROM levels, unnest(ids) id ORDER BY depth DESC LIMIT %(limit)s
"""


def lowest_members(connection: Connection, root_ids: Sequence[str], *, limit: int) -> list[str]:
    """Instances of these trees, among which are all the descendants of each."""
    rows = connection.execute(_LOWEST, {"roots": list(root_ids), "limit": limit})
    return [row[0] for row in rows.fetchall()]


def delete_owned(connection: Connection, table: str, ids: Sequence[str], *, limit: int) -> int:
    """Delete some of the instances' rows in one of `OWNED_TABLES`, and say how many."""
    statement = f"""
        DELETE FROM stepwell.{table} WHERE ctid = ANY(ARRAY(
            SELECT owned.ctid FROM unnest(%(ids)s::uuid[]) owner, LATERAL (
                SELECT ctid FROM stepwell.{table} WHERE instance_id = owner LIMIT %(limit)s
            ) owned LIMIT %(limit)s))
    """
    return connection.execute(statement, {"ids": list(ids), "limit": limit}).rowcount


def delete_instances(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute("DELETE FROM stepwell.instances WHERE id = ANY(%s::uuid[])", [list(ids)])
