"""Locks by key: a row of `locks` for each key in use, and an entry for each holder and waiter.

Whoever changes a lock's entries first locks its row. That comes last in a transaction, after the
rows of instances, and in order of digest. So a hand-over must not wait for a waiter's row, whose
owner may be waiting for the lock's. It gives the place all the same, and the instance is told
later, by that owner or by a worker's duty.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.json import Decoder

from stepwell_engine.machine.lock_queue import HandOver, Queue
from stepwell_engine.machine.state import Instance
from stepwell_engine.store import plans, trees
from stepwell_engine.store.database import Connection
from stepwell_schema.definition import PRIORITIES
from stepwell_schema.values import dumps

MAX_HOLDERS_NAMED = 10

# A conflict locks the row even if it changes nothing.
_OPEN = """
INSERT INTO stepwell.locks (digest) SELECT unnest(%s::text[])
ON CONFLICT (digest) DO UPDATE SET passes = excluded.passes WHERE false
"""

_OPEN_STORED = """
SELECT digest FROM stepwell.locks WHERE digest = ANY(%s::text[]) ORDER BY digest FOR UPDATE
"""

_REMOVE = """
WITH gone AS (
    DELETE FROM stepwell.lock_entries WHERE instance_id = ANY(%(ids)s::uuid[])
    RETURNING state, place
)
UPDATE stepwell.lock_entries SET state = 'held' WHERE instance_id = ANY(ARRAY(
    SELECT heir.instance_id FROM gone, LATERAL (
        SELECT instance_id FROM stepwell.lock_entries
        WHERE place = gone.place AND state = 'shared' AND instance_id <> ALL(%(ids)s::uuid[])
        LIMIT 1
    ) heir
    WHERE gone.state = 'held'))
"""

_ADD = """
INSERT INTO stepwell.lock_entries AS entry (instance_id, digest, priority, max_holders, state)
SELECT (one ->> 0)::uuid, one ->> 1, one ->> 2, (one ->> 3)::integer, one ->> 4
FROM jsonb_array_elements(%s::jsonb) WITH ORDINALITY AS given (one, n) ORDER BY n
ON CONFLICT (instance_id) DO UPDATE
SET state = CASE WHEN entry.place IS NULL THEN excluded.state ELSE entry.state END, is_told = false
"""

_HOLDERS_ABOVE = """
WITH RECURSIVE above AS (
    SELECT id AS start, id FROM unnest(%s::uuid[]) id
    UNION ALL
    SELECT start, i.parent_id
    FROM above, LATERAL (SELECT parent_id FROM stepwell.instances WHERE id = above.id LIMIT 1) i
    WHERE i.parent_id IS NOT NULL
)
SELECT start::text, entry.digest, id::text FROM above, LATERAL (
    SELECT digest FROM stepwell.lock_entries WHERE instance_id = id AND place IS NOT NULL LIMIT 1
) entry
"""

_SHARE = """
UPDATE stepwell.lock_entries entry
SET (state, place, max_holders) = (
    SELECT 'shared', place, max_holders FROM stepwell.lock_entries
    WHERE instance_id = (%(holders)s::jsonb ->> entry.instance_id::text)::uuid)
WHERE instance_id = ANY(%(ids)s::uuid[]) AND place IS NULL
"""

_LINE = """
    stepwell.lock_entries WHERE digest = l.digest AND state = 'waiting' AND priority = level
    ORDER BY number
"""
# No more of a level can get in than the limit of its first waiter allows.
_READ = f"""
SELECT coalesce(json_agg(json_build_array(digest, holders, lowest, passes, ARRAY(
    SELECT json_build_array(instance_id, priority, max_holders)
    FROM unnest({plans.array("levels", "text")}) level,
        LATERAL (SELECT max_holders - holders AS room FROM {_LINE} LIMIT 1) head,
        LATERAL (SELECT * FROM {_LINE} LIMIT greatest(head.room, 0) + 1) waiter
    ORDER BY number
)) ORDER BY digest), '[]')::text
FROM stepwell.locks l, LATERAL (
    SELECT count(*) AS holders, min(max_holders) AS lowest FROM stepwell.lock_entries
    WHERE digest = l.digest AND state = 'held'
) held
WHERE digest = ANY({plans.array("digests", "text")})
"""
_queues = Decoder(list[Queue])

_GRANT = """
WITH counted AS (
    UPDATE stepwell.locks SET passes = %(passes)s::jsonb -> digest
    WHERE digest = ANY(%(digests)s::text[]) AND passes <> %(passes)s::jsonb -> digest
)
UPDATE stepwell.lock_entries SET state = 'held', place = number
WHERE instance_id = ANY(%(ids)s::uuid[])
"""

_IS_UNTOLD = "place IS NOT NULL AND NOT is_told"
"""The condition of the index `lock_entries_untold`."""

_TAKE_UNTOLD = f"""
WITH free AS MATERIALIZED (
    SELECT id FROM stepwell.instances WHERE id = ANY(ARRAY(
        SELECT instance_id FROM stepwell.lock_entries
        WHERE digest = ANY(%s::text[]) AND {_IS_UNTOLD}))
    FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE stepwell.lock_entries SET is_told = true WHERE instance_id = ANY(ARRAY(SELECT id FROM free))
RETURNING instance_id::text
"""

_DELETE_UNUSED = """
DELETE FROM stepwell.locks l WHERE digest = ANY(%s::text[])
    AND (SELECT true FROM stepwell.lock_entries WHERE digest = l.digest LIMIT 1) IS NULL
"""


class StoredQueues:
    """The `Queues` of the machine, in one transaction. Call `close` before it ends."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._maybe_unused: set[str] = set()
        self._has_removed = False

    def open(self, digests: Collection[str]) -> None:
        self._connection.execute(_OPEN, [sorted(digests)])
        self._maybe_unused.update(digests)

    def open_stored(self, digests: Collection[str]) -> list[str]:
        """Open those of the locks that are in use, and return their digests."""
        found = [row[0] for row in self._connection.execute(_OPEN_STORED, [list(digests)])]
        self._maybe_unused.update(found)
        return found

    def remove(self, ids: Collection[str]) -> None:
        self._connection.execute(_REMOVE, {"ids": list(ids)})
        self._has_removed = True

    def add(self, waiters: Sequence[Instance]) -> None:
        rows = [
            (one.id, one.lock.digest, one.priority, one.lock.limit, _state_of(one))
            for one in waiters
            if one.lock
        ]
        self._connection.execute(_ADD, [dumps(rows)])

    def holders_above(self, parent_ids: Collection[str]) -> dict[tuple[str, str], str]:
        rows = self._connection.execute(_HOLDERS_ABOVE, [list(parent_ids)])
        return {(parent_id, digest): holder for parent_id, digest, holder in rows}

    def share(self, holders: Mapping[str, str]) -> None:
        self._connection.execute(_SHARE, {"ids": list(holders), "holders": dumps(holders)})

    def read(self, digests: Collection[str]) -> list[Queue]:
        params = {"digests": list(digests), "levels": list(PRIORITIES)}
        return _queues.decode(self._connection.execute(_READ, params).fetchall()[0][0])

    def grant(self, hand_overs: Sequence[HandOver]) -> None:
        passes = {one.digest: one.passes for one in hand_overs}
        ids = [id for one in hand_overs for id in one.admitted]
        params = {"digests": list(passes), "passes": dumps(passes), "ids": ids}
        self._connection.execute(_GRANT, params)

    def take_untold(self, digests: Collection[str]) -> list[Instance]:
        ids = [row[0] for row in self._connection.execute(_TAKE_UNTOLD, [list(digests)])]
        return trees.read_all(self._connection, ids)

    def close(self) -> None:
        """Delete the locks that nobody holds or waits for any more."""
        if self._has_removed:
            self._connection.execute(_DELETE_UNUSED, [list(self._maybe_unused)])


def _state_of(waiter: Instance) -> str:
    return "paused" if waiter.status == "paused" else "waiting"


def with_untold(connection: Connection, *, limit: int) -> list[str]:
    """Find locks that have given a place to an instance without telling it."""
    query = f"SELECT DISTINCT digest FROM stepwell.lock_entries WHERE {_IS_UNTOLD} LIMIT %s"
    return [row[0] for row in connection.execute(query, [limit])]


_DEAD_ENTRIES = """
SELECT instance_id::text FROM stepwell.lock_entries
WHERE digest = %s AND (
    SELECT status NOT IN ('completed', 'raised', 'failed', 'cancelled') FROM stepwell.instances
    WHERE id = instance_id) IS NOT TRUE
"""


def dead_entries(connection: Connection, digest: str) -> list[str]:
    """Find the entries whose instance has settled or is gone. Only an edit by hand leaves any."""
    return [row[0] for row in connection.execute(_DEAD_ENTRIES, [digest])]


class LockRow(NamedTuple):
    digest: str
    limit: int
    holders: int
    waiters: int
    waiting_since: datetime | None
    holder_ids: list[str]
    key: str | None
    """None if it is secret to any of those holders."""


_LIST = f"""
SELECT * FROM (
    SELECT digest, counted.* FROM stepwell.locks l, LATERAL (
        SELECT coalesce(min(max_holders) FILTER (WHERE state = 'held'), min(max_holders), 1),
            count(*) FILTER (WHERE state = 'held'),
            count(*) FILTER (WHERE place IS NULL) AS waiters,
            min(queued_at) FILTER (WHERE place IS NULL)
        FROM stepwell.lock_entries WHERE digest = l.digest
    ) counted
    {{only}} ORDER BY waiters DESC, digest LIMIT %(limit)s
) top, LATERAL (
    SELECT coalesce(array_agg(id ORDER BY number), ARRAY[]::text[]),
        CASE WHEN every(key IS NOT NULL) THEN min(key) END AS key
    FROM (
        SELECT instance_id::text AS id, number,
            (SELECT lock ->> 'key' FROM stepwell.instances WHERE id = instance_id) AS key
        FROM stepwell.lock_entries WHERE digest = top.digest AND state = 'held'
        ORDER BY number LIMIT {MAX_HOLDERS_NAMED}
    ) holder
) named
ORDER BY waiters DESC, key, digest
"""


def list_locks(connection: Connection, digests: Sequence[str] | None, limit: int) -> list[LockRow]:
    """List these locks, or all that are in use, the longest queue first."""
    query = _LIST.format(only="" if digests is None else "WHERE digest = ANY(%(digests)s::text[])")
    return [
        LockRow(*row) for row in connection.execute(query, {"digests": digests, "limit": limit})
    ]


class Holder(NamedTuple):
    id: str
    process: str
    root_process: str | None
    status: str


_HOLDERS = """
SELECT instance_id::text, i.* FROM stepwell.lock_entries, LATERAL (
    SELECT process, root_process, status FROM stepwell.instances WHERE id = instance_id LIMIT 1
) i
WHERE digest = %s AND state = 'held' ORDER BY number
"""


def read_holders(connection: Connection, digest: str) -> list[Holder]:
    """Read a lock's holders, in the order in which they asked for it."""
    return [Holder(*row) for row in connection.execute(_HOLDERS, [digest])]
