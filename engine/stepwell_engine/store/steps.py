"""Claiming, renewing and committing steps, many to a statement."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.json import Decoder

from stepwell_engine.engine import WakeUp
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.state import Instance
from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.instances import WAKE_UP
from stepwell_engine.store.logs import ENTRY_COLUMNS, ENTRY_RECORD
from stepwell_schema.values import dumps

INLINE_BYTES = 4096
"""A larger value is not read with the claim, but only if the step asks for it."""


class Bid(Struct, frozen=True):
    """A worker's request for one step."""

    id: str
    step: int
    claim: str
    """Made by the worker beforehand, so that it can ask again when a reply is lost."""
    max_lapses: int
    """It declines a step that has been cut short more often than this."""


class Snapshot(Struct, frozen=True):
    """A claimed instance, as one statement saw it."""

    instance: Instance
    values: dict[str, str | None]
    sizes: dict[str, int] | None
    """The bytes in each value that was left out."""
    claim: str
    revision: int
    lapses: int
    updated_at: datetime
    now: datetime


_snapshots = Decoder(list[Snapshot])

_SNAPSHOTS = f"""
SELECT coalesce(json_agg(snapshot), '[]')::text FROM (
    SELECT i AS instance, i.claim, i.revision, i.lapses, i.updated_at, stepwell.now() AS now,
        stored.*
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

_INSTANCE = ", ".join(f"i.{name}" for name in Instance.__struct_fields__)
_CLAIMED = f"{_INSTANCE}, i.claim, i.revision, i.lapses, i.updated_at"

# Taking over a lapsed claim counts a lapse; asking again for one's own does not.
_LAPSES_AFTER = "i.lapses + (i.claim IS NOT NULL AND i.claim <> bid.claim)::integer"

_CLAIM_IF_DUE = f"""
WITH won AS (
    SELECT i.id, bid.claim, i.lapses
    FROM jsonb_to_recordset(%(bids)s::jsonb)
            AS bid(id uuid, step bigint, claim uuid, max_lapses integer),
        LATERAL (
            SELECT i.id, {_LAPSES_AFTER} AS lapses FROM stepwell.instances i
            WHERE i.id = bid.id AND i.step = bid.step
                AND i.due_at <= stepwell.now() AND i.status <> 'paused'
                AND (i.claim IS NULL OR i.claim = bid.claim
                    OR (%(take_lapsed)s AND i.lease_until < stepwell.now()))
                AND {_LAPSES_AFTER} <= bid.max_lapses
            FOR NO KEY UPDATE SKIP LOCKED
        ) i
    WHERE {NOT_ON_HOLD}
), claimed AS (
    UPDATE stepwell.instances i
    SET claim = won.claim, lapses = won.lapses,
        lease_until = stepwell.now() + %(lease_ms)s * interval '1 millisecond'
    FROM won WHERE i.id = won.id AND i.id = ANY(ARRAY(SELECT id FROM won))
    RETURNING {_CLAIMED}
)
{_SNAPSHOTS}
"""


def claim_if_due(
    connection: Connection, bids: Sequence[Bid], *, lease_ms: int, take_lapsed: bool
) -> list[Snapshot]:
    params = {"bids": dumps(bids), "lease_ms": lease_ms, "take_lapsed": take_lapsed}
    return _snapshots.decode(connection.execute(_CLAIM_IF_DUE, params).fetchall()[0][0])


class Unclaimed(NamedTuple):
    """A step that is still wanted, though a bid for it did not win."""

    claim: str
    lapses: int
    wake_up: WakeUp


_STILL_WANTED = f"""
SELECT bid.claim::text, {_LAPSES_AFTER}, {WAKE_UP}
FROM jsonb_to_recordset(%(bids)s::jsonb) AS bid(id uuid, step bigint, claim uuid),
    LATERAL (SELECT * FROM stepwell.instances WHERE id = bid.id LIMIT 1) i
WHERE i.step = bid.step AND i.due_at IS NOT NULL AND i.status <> 'paused' AND {NOT_ON_HOLD}
    AND (i.claim IS NULL OR i.claim = bid.claim
        OR (%(take_lapsed)s AND i.lease_until < stepwell.now()))
"""


def still_wanted(
    connection: Connection, bids: Sequence[Bid], *, take_lapsed: bool
) -> list[Unclaimed]:
    rows = connection.execute(_STILL_WANTED, {"bids": dumps(bids), "take_lapsed": take_lapsed})
    return [Unclaimed(row[0], row[1], WakeUp(*row[2:])) for row in rows.fetchall()]


_REREAD_IF_HELD = f"""
WITH claimed AS (SELECT {_CLAIMED} FROM stepwell.instances i WHERE id = %s AND claim = %s)
{_SNAPSHOTS}
"""


def reread_if_held(connection: Connection, instance_id: str, claim: str) -> Snapshot | None:
    rows = connection.execute(_REREAD_IF_HELD, [instance_id, claim]).fetchall()
    return next(iter(_snapshots.decode(rows[0][0])), None)


def read_slots(connection: Connection, instance_id: str) -> list[str]:
    query = "SELECT slot FROM stepwell.payloads WHERE instance_id = %s"
    return [row[0] for row in connection.execute(query, [instance_id])]


_READ_VALUES = "SELECT slot, value FROM stepwell.payloads WHERE instance_id = %s AND slot = ANY(%s)"


def read_values(connection: Connection, instance_id: str, slots: Sequence[str]) -> dict[str, str]:
    rows = connection.execute(_READ_VALUES, [instance_id, list(slots)]).fetchall()
    return dict.fromkeys(slots, "null") | {row[0]: row[1] for row in rows}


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


class Value(Struct, frozen=True):
    slot: str
    position: int
    value: str


class Change(Struct, frozen=True):
    """A transition, and the claim and revision that it was decided under."""

    id: str
    claim: str
    revision: int
    now: datetime
    instance: Instance
    spawned: int
    used_signal: int | None
    lapses: int
    values: Sequence[Value]
    log: Sequence[Entry]


class Saved(NamedTuple):
    claim: str
    wake_up: WakeUp | None
    """None unless the instance is due within the horizon."""


# A worker that stalled past its lease must not overwrite its successor, and a decision must not
# overwrite a change that it has not seen.
_SAVE_IF_HELD = f"""
WITH change AS MATERIALIZED (
    SELECT c.id, c.claim, c.revision, c.now, c.spawned, c.used_signal, c.lapses, c.values, c.log,
        next.*,
        CASE WHEN next.phase = 'ready' AND next.due_at <= c.now
            THEN stepwell.now() ELSE next.due_at END AS due
    FROM jsonb_to_recordset(%(changes)s::jsonb) AS c(
            id uuid, claim uuid, revision bigint, now timestamptz, instance jsonb,
            spawned integer, used_signal bigint, lapses integer, "values" jsonb, log jsonb),
        jsonb_to_record(c.instance) AS next(
            status text, task text, phase text, pool text, calls boolean, retry_count bigint,
            retries bigint[], repeatable boolean, lacks_config_since timestamptz,
            error_code text, error text, spawn_step bigint, concurrency integer,
            line text, ticket timestamptz, step bigint, due_at timestamptz,
            arming bigint, parked_at timestamptz, deadline timestamptz, claimed_by text,
            claim_expires timestamptz, reclaimable boolean, signals integer,
            expired_claims integer, offer_at timestamptz)
), locked AS (
    SELECT id FROM stepwell.instances WHERE id = ANY(ARRAY(SELECT id FROM change))
    ORDER BY depth, id FOR NO KEY UPDATE
), saved AS (
    UPDATE stepwell.instances i
    SET status = c.status, task = c.task, phase = c.phase, pool = c.pool, calls = c.calls,
        retries = c.retries, repeatable = c.repeatable, lacks_config_since = c.lacks_config_since,
        retry_count = c.retry_count, error_code = c.error_code, error = c.error,
        spawn_step = c.spawn_step, concurrency = c.concurrency, line = c.line, ticket = c.ticket,
        step = c.step, revision = i.revision + 1,
        children = CASE WHEN c.spawned > 0 THEN c.spawned ELSE i.children END,
        unsettled_children = c.spawned,
        arming = c.arming, parked_at = c.parked_at, deadline = c.deadline,
        claimed_by = c.claimed_by, claim_expires = c.claim_expires,
        reclaimable = c.reclaimable, signals = c.signals,
        expired_claims = c.expired_claims, offer_at = c.offer_at,
        due_at = c.due,
        expected_at = CASE
            WHEN c.status <> 'paused'
                AND c.due <= stepwell.now() + %(horizon_ms)s * interval '1 millisecond'
            THEN greatest(c.due, stepwell.now()) END,
        claim = NULL, lease_until = NULL, lapses = c.lapses,
        updated_at = greatest(c.now, stepwell.now())
    FROM change c
    WHERE i.id = ANY(ARRAY(SELECT id FROM locked))
        AND i.id = c.id AND i.claim = c.claim AND i.revision = c.revision
    RETURNING i.id, i.step, i.pool, i.due_at, i.process, i.task, i.expected_at,
        c.claim, c.used_signal, c.values, c.log
), used AS (
    DELETE FROM stepwell.signals
    WHERE instance_id = ANY(ARRAY(SELECT id FROM saved WHERE used_signal IS NOT NULL))
        AND id = ANY(ARRAY(SELECT used_signal FROM saved))
), written AS (
    INSERT INTO stepwell.payloads (instance_id, slot, position, value)
    SELECT saved.id, v.*
    FROM saved, jsonb_to_recordset(saved.values) AS v(slot text, position integer, value text)
    ON CONFLICT (instance_id, slot) DO UPDATE SET value = excluded.value
), logged AS (
    INSERT INTO stepwell.logs (instance_id, time, {ENTRY_COLUMNS})
    SELECT saved.id, e.*
    FROM saved, jsonb_to_recordset(saved.log) AS e(time timestamptz, {ENTRY_RECORD})
)
SELECT i.claim::text, i.expected_at IS NOT NULL, {WAKE_UP} FROM saved i
"""


def save_if_held(
    connection: Connection, changes: Sequence[Change], *, horizon_ms: int
) -> list[Saved]:
    params = {"changes": dumps(changes), "horizon_ms": horizon_ms}
    rows = connection.execute(_SAVE_IF_HELD, params).fetchall()
    return [Saved(row[0], WakeUp(*row[2:]) if row[1] else None) for row in rows]
