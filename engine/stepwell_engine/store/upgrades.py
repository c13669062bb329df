"""Reading what an upgrade judges, and saving the part of it that the writer cannot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.json import Decoder

from stepwell_engine.machine.actions.joins import MAX_PAYLOAD_BYTES
from stepwell_engine.machine.state import UNSETTLED, ChildResult, Instance
from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.machine.upgrading.move import Belongings, BufferedSignal
from stepwell_engine.machine.upgrading.tree import Decision
from stepwell_engine.store import instances, reach, trees, undos
from stepwell_engine.store.database import Connection
from stepwell_schema.values import dumps

MAX_INSTANCES_READ = 100
MAX_BYTES_READ = 16 * 2**20
"""Both limit one read of values. An instance that has more is read alone."""

# A child that was set apart may have outlived its ancestors, so the walk also starts from those.
# OFFSET 0 makes each level a look-up in the parent's index.
_DESCENDANTS = f"""
WITH RECURSIVE tree AS (
    SELECT id, spawn_step, undos FROM stepwell.instances WHERE id = %(top)s
    UNION
    SELECT id, spawn_step, undos FROM stepwell.instances
    WHERE root_id = %(root)s AND apart AND depth > %(depth)s
        AND status || '' NOT IN ('completed', 'raised', 'cancelled')
    UNION
    SELECT child.id, child.spawn_step, child.undos FROM tree, LATERAL (
        SELECT id, spawn_step, undos, parent_step, status, apart FROM stepwell.instances
        WHERE parent_id = tree.id
            AND parent_step >= least(tree.spawn_step, (tree.undos ->> 'children_from')::bigint)
        OFFSET 0
    ) child
    WHERE NOT child.apart AND (child.{undos.HAS_UNDOS}
        OR (child.parent_step = tree.spawn_step AND child.status NOT IN ('completed', 'raised')))
)
SELECT id::text FROM stepwell.instances i
WHERE id = ANY(ARRAY(SELECT id FROM tree WHERE id <> %(top)s LIMIT %(most)s)) ORDER BY depth, i.id
"""

_VALUES = """
SELECT instance_id::text, slot, value FROM stepwell.payloads
WHERE instance_id = ANY(%s::uuid[]) ORDER BY position, slot
"""
_SIGNALS = """
SELECT instance_id::text, id, task, answer FROM stepwell.signals
WHERE instance_id = ANY(%s::uuid[]) ORDER BY id
"""
_UNDOS = """
SELECT instance_id::text, to_json(undos)::text FROM stepwell.undos
WHERE instance_id = ANY(%s::uuid[]) ORDER BY number
"""
_undo = Decoder(Undo)
# Postgres knows a text's length in bytes without reading it.
_SIZES = """
SELECT (
    SELECT coalesce(sum(size), 0) FROM (
        SELECT octet_length(value) FROM stepwell.payloads WHERE instance_id = o.id
        UNION ALL SELECT octet_length(answer) FROM stepwell.signals WHERE instance_id = o.id
        UNION ALL SELECT octet_length(scope) FROM stepwell.undos WHERE instance_id = o.id
    ) AS stored(size))
FROM unnest(%s::uuid[]) WITH ORDINALITY AS o(id, n) ORDER BY n
"""
_RETRIED_CODES = """
SELECT DISTINCT o.id::text, code FROM unnest(%s::uuid[], %s::integer[]) AS o(id, retries), LATERAL (
    SELECT code FROM stepwell.logs WHERE instance_id = o.id AND event = 'retry_scheduled'
    ORDER BY time DESC, logs.id DESC LIMIT o.retries
) latest ORDER BY code
"""
_EXPIRED = """
SELECT id::text FROM stepwell.instances WHERE id = ANY(%s::uuid[]) AND lease_until < stepwell.now()
"""


class TooLarge(Exception):
    """The tree has more members than the reader was allowed."""


class UnlockedRelatives(trees.LockedRelatives):
    """For a tree whose decisions are not saved. An upgrade asks it only for single instances."""

    def __init__(self, connection: Connection, known: Sequence[Instance]) -> None:
        super().__init__(connection, known, has_tree_lock=False)

    def instance(self, instance_id: str) -> Instance:
        if instance_id not in self._known:
            [self._known[instance_id]] = instances.read(self._connection, [instance_id]).instances
        return self._known[instance_id]


class Reader:
    """Reads for an upgrade. Given `most`, it locks nothing, and reads only so many descendants."""

    def __init__(self, connection: Connection, *, most: int | None = None) -> None:
        self._connection = connection
        self._most = most
        self.descendants_read = 0

    def descendants(self, top: Instance) -> list[Instance]:
        if not (top.children or top.undos):
            return []
        most = None if self._most is None else self._most + 1
        params = {"top": top.id, "root": top.root_id, "depth": top.depth, "most": most}
        query = _DESCENDANTS + "FOR NO KEY UPDATE" * (most is None)
        ids = [row[0] for row in self._connection.execute(query, params).fetchall()]
        if len(ids) == most:
            raise TooLarge
        self.descendants_read += len(ids)
        return trees.read_all(self._connection, ids)

    def belongings(self, owners: Sequence[Instance]) -> Iterator[Belongings]:
        for start in range(0, len(owners), MAX_INSTANCES_READ):
            for group in self._split_by_size(owners[start : start + MAX_INSTANCES_READ]):
                yield from self._read(group)

    def _split_by_size(self, owners: Sequence[Instance]) -> Iterator[Sequence[Instance]]:
        start = total = 0
        if len(owners) > 1:
            sizes = self._connection.execute(_SIZES, [[one.id for one in owners]]).fetchall()
            for index, (size,) in enumerate(sizes):
                total += size
                if total > MAX_BYTES_READ and index > start:
                    yield owners[start:index]
                    start, total = index, size
        yield owners[start:]

    def _read(self, owners: Sequence[Instance]) -> Iterator[Belongings]:
        execute = self._connection.execute
        values: defaultdict[str, dict[str, str]] = defaultdict(dict)
        signals: defaultdict[str, list[BufferedSignal]] = defaultdict(list)
        stacks: defaultdict[str, list[Undo]] = defaultdict(list)
        codes: defaultdict[str, list[str]] = defaultdict(list)
        for owner, slot, text in execute(_VALUES, [[one.id for one in owners]]):
            values[owner][slot] = text
        if ids := [one.id for one in owners if one.signals]:
            for owner, *signal in execute(_SIGNALS, [ids]):
                signals[owner].append(BufferedSignal(*signal))
        if ids := [one.id for one in owners if one.has_undos]:
            for owner, text in execute(_UNDOS, [ids]):
                stacks[owner].append(_undo.decode(text))
        if retries := {one.id: one.retry_count for one in owners if one.retry_count}:
            for owner, code in execute(_RETRIED_CODES, [[*retries], [*retries.values()]]):
                codes[owner].append(code)
        ids = [one.id for one in owners if one.in_flight]
        expired = {owner for (owner,) in execute(_EXPIRED, [ids])} if ids else set()
        for id in (one.id for one in owners):
            yield Belongings(values[id], signals[id], stacks[id], codes[id], id in expired)

    def child_results(self, parent: Instance) -> list[ChildResult]:
        return trees.child_results(self._connection, parent, max_output_bytes=MAX_PAYLOAD_BYTES)


_REMOVE_SLOTS = """
DELETE FROM stepwell.payloads WHERE ctid = ANY(ARRAY(
    SELECT found.ctid FROM jsonb_array_elements(%s::jsonb) AS pair, LATERAL (
        SELECT ctid FROM stepwell.payloads
        WHERE instance_id = (pair ->> 0)::uuid AND slot = pair ->> 1 OFFSET 0
    ) found))
"""
_CHANGE_SIGNALS = """
UPDATE stepwell.signals s SET task = moved ->> 1, answer = moved ->> 2
FROM jsonb_array_elements(%(signals)s::jsonb) AS moved
WHERE s.instance_id = %(id)s AND s.id = (moved ->> 0)::bigint
"""


def save(connection: Connection, decision: Decision) -> None:
    """Delete the slots that were renamed, and rewrite the buffered signals."""
    if pairs := [(id, slot) for id, gone in decision.removed_slots.items() for slot in gone]:
        connection.execute(_REMOVE_SLOTS, [dumps(pairs)])
    for instance_id, signals in decision.signals.items():
        connection.execute(_CHANGE_SIGNALS, {"id": instance_id, "signals": dumps(signals)})


def _is_open(row: str) -> str:
    """The condition that the row is unsettled, or has failed and is not final."""
    return f"""{row}.status || '' NOT IN ('completed', 'raised', 'cancelled')
        AND NOT ({row}.status = 'failed' AND {row}.closed AND {row}.ending IS NULL)"""


# As `_does_without` in stepwell_engine.machine.repair.
_DOES_WITHOUT = """(walked.hold IS NULL AND CASE parent.joining ->> 'kind'
    WHEN 'settled' THEN parent.status = 'failed'
    WHEN 'first' THEN parent.joining ->> 'decided_by' IS NOT NULL
END)"""
# A failed child can be repaired while its parent waits for it or may undo it, and a command can
# still reach it: from its root, or from a child that was set apart.
_IS_REPAIRABLE_CHILD = f"""
    (walked.{undos.HAS_UNDOS} OR EXISTS (
        SELECT FROM stepwell.instances parent
        WHERE parent.id = walked.parent_id AND parent.spawn_step = walked.parent_step
            AND {_is_open("parent")} AND {_DOES_WITHOUT} IS NOT true OFFSET 0))
    AND (EXISTS (
        SELECT FROM stepwell.instances root
        WHERE root.id = walked.root_id AND {_is_open("root")} OFFSET 0
    ) OR EXISTS (
        SELECT FROM stepwell.instances top
        WHERE top.root_id = walked.root_id AND top.apart AND top.depth < walked.depth
            AND {_is_open("top")} OFFSET 0))
"""
_IS_LIVE = f"""{_is_open("walked")} AND side IS NULL
    AND (status <> 'failed' OR is_root OR apart OR ({_IS_REPAIRABLE_CHILD}))"""
_LIVE_COLUMNS = """
    id, version, parent_id IS NULL AS is_root, process, root_process, status, closed, ending, side,
    root_id, parent_id, parent_step, depth, apart, undos, hold
"""

# No index has both the process and the status, so each of the two is walked for a bounded stretch.
# The arrays keep the planner to that index, and the last column says whether a walk was cut short.
_LIVE = """
WITH walked AS MATERIALIZED ({walk})
SELECT (SELECT coalesce(json_agg(json_build_array(id, version, is_root)), '[]')::text FROM walked
        WHERE process = %(process)s AND {is_live} AND {{in_reach}}),
    EXISTS (SELECT FROM walked GROUP BY part HAVING count(*) = %(most)s)
"""
_LIVE_BY_PROCESS = _LIVE.format(
    is_live=_IS_LIVE,
    walk=f"""
        SELECT {_LIVE_COLUMNS}, 0 AS part FROM stepwell.instances
        WHERE process = ANY(ARRAY[%(process)s::text])
        ORDER BY process DESC, created_at DESC LIMIT %(most)s""",
)
_LIVE_BY_STATUS = _LIVE.format(
    is_live=_IS_LIVE,
    walk=f"""
        SELECT newest.*, part FROM unnest(%(statuses)s::text[]) AS part, LATERAL (
            SELECT {_LIVE_COLUMNS} FROM stepwell.instances WHERE status = ANY(ARRAY[part])
            ORDER BY status DESC, created_at DESC LIMIT %(most)s
        ) AS newest""",
)


class Live(NamedTuple):
    id: str
    version: int
    is_root: bool


_live = Decoder(list[Live])


def read_live(
    connection: Connection, process: str, *, most: int, processes: reach.Reach = None
) -> tuple[list[Live], bool]:
    """Find a process's unsettled and repairable instances, and say whether those are all."""
    params = {
        "process": process,
        "statuses": [*UNSETTLED, "failed"],
        "most": most,
        "reach": reach.names(processes),
    }
    found: set[Live] = set()
    with connection.transaction():
        connection.execute("SET LOCAL enable_sort = off")
        for query in (_LIVE_BY_PROCESS, _LIVE_BY_STATUS):
            kept = query.replace("{in_reach}", reach.condition(processes))
            [(text, is_cut)] = connection.execute(kept, params).fetchall()
            found.update(_live.decode(text))
            if not is_cut:
                break
    return sorted(found), not is_cut
