"""How many more instances each tree may spawn.

Spawning uses room up, and settling does not give it back, which would cost every child a write.
When a tree's room is gone, its unsettled instances are counted, and it gets what is really left.

The room is split over several rows, so that workers that spawn in one tree do not wait for each
other. A row that does not exist yet has its full share.
"""

from collections.abc import Mapping, Sequence

from stepwell_engine.machine.state import UNSETTLED
from stepwell_engine.store.database import Connection
from stepwell_engine.store.trees import WALK

RECOUNT_S = 10
"""Counting a large tree takes seconds, so a count is trusted for this long."""

_SHARES = 8

# Neither part locks a row that has too little, which would deadlock with `take_from_all`.
_TAKE = f"""
WITH wanted AS (
    SELECT * FROM unnest(%(roots)s::uuid[], %(counts)s::integer[]) AS wanted(root, count)
), first AS (
    INSERT INTO stepwell.tree_room (instance_id, share, room)
    SELECT root, pg_backend_pid() %% {_SHARES}, %(full)s - count FROM wanted
    WHERE count <= %(full)s ORDER BY root
    ON CONFLICT DO NOTHING RETURNING instance_id
), later AS (
    UPDATE stepwell.tree_room SET room = room - count FROM wanted
    WHERE instance_id = ANY(%(roots)s::uuid[]) AND instance_id = root
        AND share = pg_backend_pid() %% {_SHARES} AND room >= count
    RETURNING instance_id
)
SELECT instance_id::text FROM first UNION ALL SELECT instance_id::text FROM later
"""


def take_from_share(connection: Connection, wanted: Mapping[str, int], *, limit: int) -> set[str]:
    """Take room from this connection's share of each tree. Return the roots that had enough."""
    params = {"roots": [*wanted], "counts": [*wanted.values()], "full": _full_share(limit)}
    return {row[0] for row in connection.execute(_TAKE, params).fetchall()}


_LOCK = f"""
INSERT INTO stepwell.tree_room AS old (instance_id, share, room)
SELECT %(root)s, share, %(full)s FROM generate_series(0, {_SHARES - 1}) share
ON CONFLICT (instance_id, share) DO UPDATE SET room = old.room WHERE false
"""

# A tree that has failed for want of room gets no more, or one that spawns without end would fill
# every place that a failure frees.
_READ = """
SELECT sum(room), bool_or(is_full), max(counted_at) IS NULL OR (
    max(counted_at) NOT BETWEEN stepwell.now() - %(trusted_s)s * interval '1 s'
        AND stepwell.now()
    AND NOT (bool_or(is_full) AND EXISTS (
        SELECT FROM stepwell.instances WHERE id = %(root)s AND status || '' = 'failing')))
FROM stepwell.tree_room WHERE instance_id = %(root)s
"""

_SHARE_OUT = f"""
UPDATE stepwell.tree_room
SET room = (%(room)s + share) / {_SHARES}, is_full = %(is_full)s,
    counted_at = CASE WHEN %(is_counted)s THEN stepwell.now() ELSE counted_at END
WHERE instance_id = %(root)s
"""


def take_from_all(
    connection: Connection, root_id: str, counts: Sequence[int], *, limit: int
) -> list[bool]:
    """Take room for each of a tree's spawns from all its shares, and say which of them fit."""
    connection.execute(_LOCK, {"root": root_id, "full": _full_share(limit)})
    rows = connection.execute(_READ, {"root": root_id, "trusted_s": RECOUNT_S})
    room, is_full, may_count = rows.fetchall()[0]
    if is_counted := may_count and room < sum(counts):
        walk = {"root": root_id, "statuses": list(UNSETTLED)}
        unsettled = connection.execute(f"SELECT count(*) FROM ({WALK}) tree", walk).fetchall()[0][0]
        room, is_full = max(limit - unsettled, 0), False
    fits = []
    for count in counts:
        fits.append(count <= room)
        room -= count if fits[-1] else 0
    params = {"root": root_id, "room": room, "is_counted": is_counted}
    connection.execute(_SHARE_OUT, params | {"is_full": is_full or not all(fits)})
    return fits


def _full_share(limit: int) -> int:
    """The root itself takes one place."""
    return (limit - 1) // _SHARES
