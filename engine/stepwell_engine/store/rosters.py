"""Locking all the unsettled members of a tree, so that they can be read a part at a time."""

from typing import NamedTuple

from stepwell_engine.machine.state import UNSETTLED
from stepwell_engine.store.database import Connection
from stepwell_engine.store.undos import HAS_UNDOS

PART_SIZE = 1000
_ENTRY_BYTES = 17

# It is `trees.WALK`, and also notes who is below an instance that is undoing.
_LOCK_UNSETTLED = f"""
WITH RECURSIVE tree AS (
    SELECT id, depth, spawn_step, ending, false AS is_below_undoing FROM stepwell.instances
    WHERE id = %(top)s AND status || '' = ANY(%(statuses)s::text[])
    UNION ALL
    SELECT child.id, child.depth, child.spawn_step, child.ending,
        tree.is_below_undoing OR (tree.ending ? 'stopped_at') IS TRUE
    FROM tree, LATERAL (
        SELECT id, depth, spawn_step, ending, status, apart FROM stepwell.instances
        WHERE parent_id = tree.id AND parent_step = tree.spawn_step OFFSET 0
    ) child
    WHERE tree.spawn_step IS NOT NULL AND child.status = ANY(%(statuses)s::text[])
        AND NOT child.apart
)
SELECT string_agg(uuid_send(id) || boolsend(is_below_undoing), '' ORDER BY depth, id),
    bool_or(has_undos)
FROM (SELECT id, depth, is_below_undoing FROM tree ORDER BY depth, id) member, LATERAL (
    SELECT {HAS_UNDOS} AS has_undos FROM stepwell.instances
    WHERE id = member.id AND status || '' = ANY(%(statuses)s::text[]) FOR NO KEY UPDATE
) locked
"""


class Roster(NamedTuple):
    """The locked members, parents first. They are packed, so that a million take 17 MB."""

    entries: bytes
    """Each is an id, and a byte that says whether an ancestor is undoing."""
    any_undos: bool

    @property
    def parts(self) -> int:
        return -(-len(self.entries) // (PART_SIZE * _ENTRY_BYTES))

    def part(self, number: int) -> dict[str, bool]:
        """Return the ids in one part, and for each whether an ancestor is undoing."""
        size = PART_SIZE * _ENTRY_BYTES
        entries = self.entries[number * size : (number + 1) * size]
        return {
            f"{x[:8]}-{x[8:12]}-{x[12:16]}-{x[16:20]}-{x[20:32]}": x.endswith("1")
            for x in entries.hex(" ", _ENTRY_BYTES).split()
        }


def lock_unsettled(connection: Connection, top_id: str) -> Roster:
    """Lock the unsettled instances from `top_id` down. The caller holds the tree's lock."""
    params = {"top": top_id, "statuses": list(UNSETTLED)}
    [(entries, any_undos)] = connection.execute(_LOCK_UNSETTLED, params, binary=True).fetchall()
    return Roster(entries or b"", bool(any_undos))
