"""What an instance's log tells of its past: a retry, its spawns, and the data of one entry.

Each reads one instance's log at most, whose length is limited.
"""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from stepwell_engine.store.database import Connection


class Retries(NamedTuple):
    """Those since the instance's last repair of another kind."""

    in_a_row: int
    latest_at: datetime
    latest_by: str | None
    has_failed_since: bool


_RETRIES = """
WITH entries AS MATERIALIZED (
    SELECT id, time, event, meta FROM stepwell.logs
    WHERE instance_id = %(id)s AND event = ANY(%(all)s)
)
SELECT count(*) OVER (), time, meta::json ->> 'actor',
    EXISTS (SELECT FROM entries WHERE id > retry.id AND event = ANY(%(failures)s))
FROM entries retry
WHERE event = 'inst_retried'
    AND id > (SELECT coalesce(max(id), 0) FROM entries WHERE event = ANY(%(others)s))
ORDER BY id DESC LIMIT 1
"""
_FAILURES = ["inst_failed", "inst_settled", "undo_failed", "undos_held"]
_OTHER_REPAIRS = ["outcome_supplied", "inst_abandoned"]


def read_retries(connection: Connection, instance_id: str) -> Retries | None:
    values = {
        "id": instance_id,
        "failures": _FAILURES,
        "others": _OTHER_REPAIRS,
        "all": ["inst_retried", *_FAILURES, *_OTHER_REPAIRS],
    }
    row = connection.execute(_RETRIES, values).fetchone()
    return Retries(*row) if row else None


class Spawn(NamedTuple):
    """A task's starting of children."""

    task: str
    old_version: int | None
    """The version that it ran under, if the instance has been upgraded since."""


# A child's first entry is stored right after its parent's `child_spawned`, so their numbers pair
# them. Before the end of a gap in the log, the right entry may be gone and an older one be found.
_SPAWNS = """
WITH entries AS MATERIALIZED (
    SELECT id, event, task, meta FROM stepwell.logs
    WHERE instance_id = %(parent)s AND event IN ('child_spawned', 'inst_upgraded')
        AND id > coalesce((SELECT id FROM stepwell.log_gaps WHERE instance_id = %(parent)s), 0)
)
SELECT child::text, spawn.task, (
    SELECT (meta::json ->> 'from')::integer FROM entries
    WHERE event = 'inst_upgraded' AND id > spawn.id ORDER BY id LIMIT 1)
FROM unnest(%(children)s::uuid[]) AS child, LATERAL (
    SELECT id FROM stepwell.logs WHERE instance_id = child ORDER BY time, id LIMIT 1
) AS created, LATERAL (
    SELECT id, task FROM entries
    WHERE event = 'child_spawned' AND id < created.id AND task <> ALL(%(beside)s::text[])
    ORDER BY id DESC LIMIT 1
) AS spawn
"""


def read_spawns(
    connection: Connection, parent_id: str, child_ids: Collection[str], *, beside: Collection[str]
) -> dict[str, Spawn]:
    """Find the spawn of each child. `beside` are the tasks of side runs, which share the log."""
    values = {"parent": parent_id, "children": list(child_ids), "beside": list(beside)}
    rows = connection.execute(_SPAWNS, values, prepare=False)
    return {child: Spawn(task, version) for child, task, version in rows}


def read_data(connection: Connection, instance_id: str, number: int) -> str | None:
    query = "SELECT data FROM stepwell.logs WHERE instance_id = %s AND id = %s"
    row = connection.execute(query, [instance_id, number]).fetchone()
    return row[0] if row else None
