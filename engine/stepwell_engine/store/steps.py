"""Claiming steps and renewing their leases, many to a statement."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.json import Decoder

from stepwell_engine.machine.state import Instance
from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.instances import INSTANCE, WAKE_UP
from stepwell_engine.store.tree_locks import IS_BUSY
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps

INLINE_BYTES = 4096
"""A larger value is not read with the claim, but only if the step asks for it."""


class ClaimRequest(Struct, frozen=True):
    """A worker's request for one step."""

    id: str
    step: int
    claim: str
    """Made by the worker beforehand, so that it can ask again when a reply is lost."""
    max_expiries: int
    """It declines a step that has been cut short more often than this."""


class Snapshot(Struct, frozen=True):
    """A claimed instance, as one statement saw it."""

    instance: Instance
    values: dict[str, str | None]
    sizes: dict[str, int] | None
    """The bytes in each value that was left out."""
    claim: str
    updated_at: datetime
    now: datetime


_snapshots = Decoder(list[Snapshot])

_SNAPSHOTS = f"""
coalesce(json_agg(snapshot), '[]')::text FROM (
    SELECT i AS instance, i.claim, i.updated_at, stepwell.now() AS now, stored.*
    FROM claimed i, LATERAL (
        SELECT json_object_agg(
                slot, CASE WHEN octet_length(value) <= {INLINE_BYTES} THEN value END
                ORDER BY position) AS values,
            json_object_agg(slot, octet_length(value))
                FILTER (WHERE octet_length(value) > {INLINE_BYTES}) AS sizes
        FROM stepwell.payloads WHERE instance_id = i.id
    ) stored
) snapshot
"""

_CLAIMED = f"{INSTANCE}, i.updated_at"

# By the worker's reckoning too, so that a step of the database's clock expires nothing.
_HAS_EXPIRED = "(i.lease_until < stepwell.now() AND i.lease_until < %(expired_before)s)"

# Taking over an expired claim counts an expiry; asking again for one's own does not.
_EXPIRIES_AFTER = "i.expiries + (i.claim IS NOT NULL AND i.claim <> request.claim)::integer"

# The commit waits for the disk only if some claim in it must outlast a crash. A stop does not wait
# for a call whose claim is forgotten, and would free a lock or begin undos beside it. Those may be
# an ancestor's. A definition that does not list its `synced_tasks` has all of them synced.
_HAS_MORE_AT_STAKE = """
    i.keeps_only_once OR i.undos IS NOT NULL OR i.lock IS NOT NULL OR i.parent_id IS NOT NULL"""
_SKIP_SYNC_IF_SAFE = f"""CASE WHEN NOT EXISTS (
    SELECT FROM claimed i
    WHERE i.calls AND ({_HAS_MORE_AT_STAKE} OR (
        SELECT i.task = ANY(d.synced_tasks) FROM stepwell.definitions d
        WHERE d.name = i.process AND d.version = i.version
    ) IS NOT FALSE)
) THEN set_config('synchronous_commit', 'off', true) END"""

# Locking follows a row to its newest version, but its wait is read as of the statement's start.
# So a row with a wait is claimed only if it has not changed since then.
# A command takes long to lock all of a busy tree, and steps claimed meanwhile could only wait.
_CLAIM_IF_DUE = f"""
WITH won AS (
    SELECT i.id, request.claim, i.expiries
    FROM jsonb_to_recordset(%(requests)s::jsonb)
            AS request(id uuid, step bigint, claim uuid, max_expiries integer),
        LATERAL (
            SELECT i.id, {_EXPIRIES_AFTER} AS expiries FROM stepwell.instances i
            WHERE i.id = request.id AND i.step = request.step
                AND i.due_at <= stepwell.now() AND i.status <> 'paused'
                AND (i.claim IS NULL OR i.claim = request.claim OR {_HAS_EXPIRED})
                AND {_EXPIRIES_AFTER} <= request.max_expiries
                AND (i.waits = 0
                    OR i.revision = (SELECT revision FROM stepwell.instances WHERE id = request.id))
                AND NOT {IS_BUSY}
            FOR NO KEY UPDATE SKIP LOCKED
        ) i
    WHERE {NOT_ON_HOLD}
), claimed AS (
    UPDATE stepwell.instances i
    SET claim = won.claim, expiries = won.expiries,
        lease_until = stepwell.now() + %(lease_ms)s * interval '1 millisecond'
    FROM won WHERE i.id = won.id AND i.id = ANY(ARRAY(SELECT id FROM won))
    RETURNING {_CLAIMED}
)
SELECT {_SKIP_SYNC_IF_SAFE}, {_SNAPSHOTS}
"""


def claim_if_due(
    connection: Connection,
    requests: Sequence[ClaimRequest],
    *,
    lease_ms: int,
    expired_before: datetime | None,
) -> list[Snapshot]:
    params = {"requests": dumps(requests), "lease_ms": lease_ms, "expired_before": expired_before}
    return _snapshots.decode(connection.execute(_CLAIM_IF_DUE, params).fetchall()[0][1])


class Unclaimed(NamedTuple):
    """A step that is still wanted, though a request for it did not win."""

    claim: str
    expiries: int
    wake_up: WakeUp


_STILL_WANTED = f"""
SELECT request.claim::text, {_EXPIRIES_AFTER}, {WAKE_UP}
FROM jsonb_to_recordset(%(requests)s::jsonb) AS request(id uuid, step bigint, claim uuid),
    LATERAL (SELECT * FROM stepwell.instances WHERE id = request.id LIMIT 1) i
WHERE i.step = request.step AND i.due_at IS NOT NULL AND i.status <> 'paused' AND {NOT_ON_HOLD}
    AND (i.claim IS NULL OR i.claim = request.claim OR {_HAS_EXPIRED})
"""


def still_wanted(
    connection: Connection, requests: Sequence[ClaimRequest], *, expired_before: datetime | None
) -> list[Unclaimed]:
    rows = connection.execute(
        _STILL_WANTED, {"requests": dumps(requests), "expired_before": expired_before}
    )
    return [Unclaimed(row[0], row[1], WakeUp(*row[2:])) for row in rows.fetchall()]


_REREAD_IF_HELD = f"""
WITH claimed AS (SELECT {_CLAIMED} FROM stepwell.instances i WHERE id = %s AND claim = %s)
SELECT {_SNAPSHOTS}
"""


def reread_if_held(connection: Connection, instance_id: str, claim: str) -> Snapshot | None:
    rows = connection.execute(_REREAD_IF_HELD, [instance_id, claim]).fetchall()
    return next(iter(_snapshots.decode(rows[0][0])), None)


# Skipping locked rows keeps one busy row from costing the others their leases. Moving
# `expected_at` keeps a long call out of the reconciler's way.
_RENEW_IF_HELD = """
WITH held AS (
    SELECT i.id FROM jsonb_array_elements(%(claims)s::jsonb) AS pair,
        LATERAL (
            SELECT id FROM stepwell.instances
            WHERE id = (pair ->> 0)::uuid AND claim = (pair ->> 1)::uuid
            FOR NO KEY UPDATE SKIP LOCKED
        ) i
)
UPDATE stepwell.instances
SET lease_until = stepwell.now() + %(lease_ms)s * interval '1 millisecond',
    expected_at = CASE WHEN due_at <= stepwell.now() THEN stepwell.now() ELSE expected_at END
WHERE id = ANY(ARRAY(SELECT id FROM held))
RETURNING claim::text
"""


def renew_if_held(
    connection: Connection, claims: Sequence[tuple[str, str]], *, lease_ms: int
) -> list[str]:
    """Takes pairs of instance id and claim, and gives the claims that were renewed."""
    rows = connection.execute(_RENEW_IF_HELD, {"claims": dumps(claims), "lease_ms": lease_ms})
    return [row[0] for row in rows.fetchall()]
