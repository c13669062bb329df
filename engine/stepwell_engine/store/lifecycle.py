"""Pausing, resuming, cancelling and reopening the instances of a tree."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from stepwell_engine.engine import WakeUp
from stepwell_engine.machine import slots
from stepwell_engine.machine.state import Phase, Status
from stepwell_engine.store.database import Connection
from stepwell_engine.store.instances import WAKE_UP

_TOUCH = "revision = revision + 1, updated_at = greatest(updated_at, stepwell.now())"

# A claim on any other step has no effect outside the database, so it can simply be voided.
_KEEP_CLAIM_IF_CALLING = """
    claim = CASE WHEN calls THEN claim END, lease_until = CASE WHEN calls THEN lease_until END
"""


class Member(NamedTuple):
    """An instance, as a command finds it in its tree."""

    id: str
    parent_id: str | None
    revision: int
    process: str
    version: int
    task: str
    status: Status
    phase: Phase
    in_flight: bool
    depth: int
    position: int | None
    concurrency: int | None
    closed: bool
    repeatable: bool
    signals: int


def read_root_id(connection: Connection, instance_id: str) -> str | None:
    query = "SELECT root_id::text FROM stepwell.instances WHERE id = %s"
    row = connection.execute(query, [instance_id]).fetchone()
    return row[0] if row else None


def walk(statuses: str) -> str:
    """The ids from `%(root)s` down whose status is in an SQL array, through current spawns only.

    An earlier spawn has settled whole, so nothing is missed, and finished work is never read.
    """
    return f"""
        WITH RECURSIVE tree AS (
            SELECT id, spawn_step FROM stepwell.instances
            WHERE id = %(root)s AND status = ANY({statuses})
            UNION ALL
            SELECT child.id, child.spawn_step FROM tree, LATERAL (
                SELECT id, spawn_step, status FROM stepwell.instances
                WHERE parent_id = tree.id AND parent_step = tree.spawn_step OFFSET 0
            ) child
            WHERE tree.spawn_step IS NOT NULL AND child.status = ANY({statuses})
        )
        SELECT id FROM tree
    """


# Appending to the status keeps the planner from the status index, which holds all trees.
_READ_MEMBERS = f"""
SELECT id::text, parent_id::text, revision, process, version, task, status, phase,
    calls AND claim IS NOT NULL, depth, position, concurrency, closed, repeatable, signals
FROM stepwell.instances
WHERE id = ANY(ARRAY({walk("%(statuses)s::text[]")})) AND status || '' = ANY(%(statuses)s::text[])
ORDER BY depth, id
"""


def read_members(connection: Connection, root_id: str, statuses: Collection[str]) -> list[Member]:
    """Parents come before their children."""
    rows = connection.execute(_READ_MEMBERS, {"root": root_id, "statuses": list(statuses)})
    return [Member(*row) for row in rows.fetchall()]


def lock_members(connection: Connection, root_id: str, statuses: Collection[str]) -> list[Member]:
    """As `read_members`, and until the commit none of them changes and no child is spawned."""
    connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [root_id])
    params = {"root": root_id, "statuses": list(statuses)}
    rows = connection.execute(f"{_READ_MEMBERS} FOR NO KEY UPDATE", params)
    return [Member(*row) for row in rows.fetchall()]


_PAUSE = f"""
UPDATE stepwell.instances
SET status = CASE WHEN calls AND claim IS NOT NULL THEN 'pausing' ELSE 'paused' END,
    {_KEEP_CLAIM_IF_CALLING}, {_TOUCH}
WHERE id = ANY(%s::uuid[])
"""


def pause(connection: Connection, ids: Collection[str]) -> None:
    connection.execute(_PAUSE, [list(ids)])


# The messages of a paused instance were dropped. The reconciler sends those that are not yet due.
_RESUME = f"""
WITH resumed AS (
    UPDATE stepwell.instances
    SET status = 'running', {_TOUCH}, expected_at = CASE
        WHEN claim IS NOT NULL THEN expected_at
        WHEN due_at <= stepwell.now() THEN stepwell.now() END
    WHERE id = ANY(%s::uuid[])
    RETURNING *
)
SELECT {WAKE_UP} FROM resumed i WHERE claim IS NULL AND expected_at IS NOT NULL
"""


def resume(connection: Connection, ids: Collection[str]) -> list[WakeUp]:
    return [WakeUp(*row) for row in connection.execute(_RESUME, [list(ids)]).fetchall()]


# An outside worker's claim stays on the row, so that its next renewal is told of the cancel.
_CANCEL = f"""
UPDATE stepwell.instances
SET status = 'cancelled', error_code = NULL, error = NULL, unsettled_children = 0, deadline = NULL,
    due_at = NULL, expected_at = NULL, claim = NULL, lease_until = NULL, {_TOUCH}
WHERE id = ANY(%s::uuid[])
"""

_BEGIN_CANCELLING = f"""
UPDATE stepwell.instances i
SET status = 'cancelling', error_code = NULL, error = NULL, unsettled_children = held.children,
    {_TOUCH}
FROM unnest(%(ids)s::uuid[], %(children)s::integer[]) AS held(id, children)
WHERE i.id = held.id AND i.id = ANY(%(ids)s::uuid[])
"""


def cancel(
    connection: Connection, root_id: str, *, at_once: Collection[str], later: Mapping[str, int]
) -> None:
    """`later` gives, for each that must wait for an action, how many of its children do too."""
    connection.execute(_CANCEL, [list(at_once)])
    connection.execute(_BEGIN_CANCELLING, {"ids": list(later), "children": list(later.values())})
    connection.execute("UPDATE stepwell.instances SET closed = true WHERE id = %s", [root_id])


_REOPEN = f"""
WITH forgotten AS (
    DELETE FROM stepwell.payloads
    WHERE instance_id = ANY(%(ids)s::uuid[]) AND slot = '{slots.FINAL_ERROR}'
), reopened AS (
    UPDATE stepwell.instances i
    SET status = 'running', error_code = NULL, error = NULL, step = step + 1, {_TOUCH},
        unsettled_children = failed.children, phase = failed.phase,
        due_at = CASE WHEN failed.phase = 'ready' THEN stepwell.now() END,
        expected_at = CASE WHEN failed.phase = 'ready' THEN stepwell.now() END
    FROM unnest(%(ids)s::uuid[], %(children)s::integer[], %(phases)s::text[])
        AS failed(id, children, phase)
    WHERE i.id = failed.id AND i.id = ANY(%(ids)s::uuid[])
    RETURNING i.*
)
SELECT {WAKE_UP} FROM reopened i WHERE due_at IS NOT NULL
"""


def reopen(
    connection: Connection, phases: Mapping[str, Phase], *, children: Counter[str | None]
) -> list[WakeUp]:
    """`children` counts, by parent, those that are reopened."""
    counts = [children[instance_id] for instance_id in phases]
    params = {"ids": list(phases), "phases": list(phases.values()), "children": counts}
    return [WakeUp(*row) for row in connection.execute(_REOPEN, params).fetchall()]
