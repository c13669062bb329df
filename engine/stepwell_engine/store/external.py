"""External tasks: the queue of armings, outside workers' claims, and buffered signals.

An arming lives on its instance's row, so one lock and one revision settle every race over it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.rows import dict_row

from stepwell_engine.engine import WakeUp
from stepwell_engine.machine import slots
from stepwell_engine.machine.claims import Expiry
from stepwell_engine.machine.state import Phase, Signal, Status
from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.instances import WAKE_UP
from stepwell_engine.store.paging import Listing, Page, PageRequest, Time, read_page, time_bound
from stepwell_schema.values import dumps

_ARMED = "phase = 'external' AND status = 'running'"

_CLAIMABLE = f"""
    {_ARMED} AND (deadline IS NULL OR deadline > stepwell.now()) AND {NOT_ON_HOLD}
    AND (claimed_by IS NULL
        OR (reclaimable AND coalesce(offer_at, claim_expires) <= stepwell.now()))
"""

_ITEM = f"""
    i.id, i.process, i.version, i.task, i.arming, i.grants, i.parked_at, i.deadline,
    i.claimed_by, i.claim_expires, i.claim_expires > stepwell.now() AS claim_is_live,
    (SELECT value FROM stepwell.payloads
        WHERE instance_id = i.id AND slot = '{slots.EXTERNAL_INPUT}') AS input
"""

# In the same statement as the input, so that the marks are those of that input.
_MASKABLE_ITEM = f"""
    {_ITEM}, ARRAY(
        SELECT ARRAY[slot, value] FROM stepwell.payloads
        WHERE instance_id = i.id AND slot IN ('{slots.MARKS}', '{slots.ECHOES}')
    ) AS secrets
"""

_EXPIRY = "stepwell.now() + %(lease_ms)s * interval '1 millisecond'"


def _due(instant: str) -> str:
    """Move the due time. A new step number voids the old timer; the reconciler sends the new."""
    moved = f"i.due_at IS DISTINCT FROM {instant}"
    return f"""
        due_at = {instant}, step = i.step + ({moved})::integer, revision = i.revision + 1,
        expected_at = CASE WHEN {moved} THEN NULL ELSE i.expected_at END
    """


# The queue


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskFilter:
    process: str | None = None
    version: int = 0
    task: str | None = None

    def index(self) -> tuple[str, ...]:
        """The columns of the index that serves it. See `Listing.within` for how that is chosen."""
        if self.process and self.version:
            return "process", "version"
        return tuple(name for name in ("process", "task") if getattr(self, name))

    def within(self) -> str | None:
        """What that index begins with."""
        joined = r" || E'\n' || ".join(f"{name}::text" for name in self.index())
        return f"({joined})" if joined else None

    def conditions(self) -> dict[str, str]:
        rest = [name for name in ("task", "version") if name not in self.index()]
        found = {name: f"{name} = %({name})s" for name in rest if getattr(self, name)}
        if within := self.within():
            found["within"] = f"{within} = ANY(ARRAY[%(within)s::text])"
        return found

    def values(self) -> dict[str, object]:
        within = "\n".join(str(getattr(self, name)) for name in self.index())
        return {"version": self.version, "task": self.task, "within": within}


def _oldest_claimable(keep: TaskFilter, *more: str, columns: str = "id") -> str:
    conditions = " AND ".join([_CLAIMABLE, *keep.conditions().values(), *more])
    order = ", ".join(filter(None, [keep.within(), "parked_at", "id"]))
    return f"SELECT {columns} FROM stepwell.instances candidate WHERE {conditions} ORDER BY {order}"


# Locking follows a row to its newest version, but the input is read as of the statement's start.
# Without this a later arming would be granted with the input of an earlier one.
_SAME_ARMING = "arming <= (SELECT arming FROM stepwell.instances WHERE id = candidate.id)"


def grant_query(keep: TaskFilter) -> str:
    columns = "id, claimed_by IS NULL OR offer_at IS NOT NULL AS is_free"
    return f"""
        WITH oldest AS MATERIALIZED (
            {_oldest_claimable(keep, _SAME_ARMING, columns=columns)}
            LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED
        ), granted AS (
            UPDATE stepwell.instances i
            SET grants = grants + 1, claimed_by = %(worker)s, claim_expires = {_EXPIRY},
                offer_at = NULL, crash = NULL, {_due(f"least(deadline, {_EXPIRY})")}
            WHERE id = ANY(ARRAY(SELECT id FROM oldest WHERE is_free))
            RETURNING {_ITEM}
        )
        SELECT id AS oldest_id, granted.* FROM oldest LEFT JOIN granted USING (id)
    """


class Granted(NamedTuple):
    rows: list[dict[str, Any]]
    expired: list[str]
    """The instances that were passed over, because their claim's expiry has to be logged first."""


def grant_oldest(
    connection: Connection, keep: TaskFilter, *, worker: str, limit: int, lease_ms: int
) -> Granted:
    params = keep.values() | {"worker": worker, "limit": limit, "lease_ms": lease_ms}
    rows = connection.cursor(row_factory=dict_row).execute(grant_query(keep), params).fetchall()
    expired = [str(row["oldest_id"]) for row in rows if not row["id"]]
    return Granted([row for row in rows if row["id"]], expired)


def any_claimable(connection: Connection, keep: TaskFilter) -> bool:
    return bool(connection.execute(f"{_oldest_claimable(keep)} LIMIT 1", keep.values()).fetchall())


_LISTING = Listing(
    name="external tasks",
    columns=_MASKABLE_ITEM,
    source=f"(SELECT * FROM stepwell.instances WHERE {_ARMED}) AS i",
    sorts={"updated": {"parked_at": Time, "id": UUID}},
)


def list_armed(
    connection: Connection,
    keep: TaskFilter,
    request: PageRequest,
    *,
    parked_after_ms: int,
    parked_before_ms: int,
) -> Page:
    conditions = keep.conditions() | {
        "after": "parked_at >= %(after)s",
        "before": "parked_at < %(before)s",
    }
    bounds = {"after": time_bound(parked_after_ms), "before": time_bound(parked_before_ms)}
    listing = replace(_LISTING, within=keep.within())
    return read_page(
        connection, listing, request, conditions=conditions, values=keep.values() | bounds
    )


_READ_ARMING = f"SELECT {_MASKABLE_ITEM}, i.status, i.phase FROM stepwell.instances i WHERE id = %s"


def read_arming(connection: Connection, instance_id: str) -> dict[str, Any] | None:
    """As the listing has it, whatever the instance's status and phase."""
    return connection.cursor(row_factory=dict_row).execute(_READ_ARMING, [instance_id]).fetchone()


# Claims


class Grant(NamedTuple):
    """What a claim token names."""

    id: str
    arming: int
    number: int


_ASKED = """
    SELECT (g ->> 0)::uuid AS id, (g ->> 1)::bigint AS arming, (g ->> 2)::bigint AS number
    FROM jsonb_array_elements(%(grants)s::jsonb) AS g
"""

_RENEW_IF_CURRENT = f"""
WITH asked AS ({_ASKED}), locked AS (
    SELECT id FROM stepwell.instances
    WHERE id = ANY(ARRAY(SELECT id FROM asked)) AND claimed_by = %(worker)s
    ORDER BY depth, id FOR NO KEY UPDATE
)
UPDATE stepwell.instances i
SET claim_expires = {_EXPIRY}, offer_at = NULL, {_due(f"least(deadline, {_EXPIRY})")}
WHERE id = ANY(ARRAY(SELECT id FROM locked)) AND claimed_by = %(worker)s
    AND (id, arming, grants) IN (SELECT * FROM asked) AND status <> 'cancelled'
RETURNING id::text, arming, grants
"""

_HELD_WHEN_CANCELLED = f"""
WITH asked AS ({_ASKED})
SELECT i.id::text, i.arming, i.grants
FROM asked, LATERAL (SELECT * FROM stepwell.instances WHERE id = asked.id LIMIT 1) i
WHERE (i.arming, i.grants) = (asked.arming, asked.number)
    AND i.claimed_by = %(worker)s AND i.status = 'cancelled'
"""


def renew_if_current(
    connection: Connection, grants: Sequence[Grant], *, worker: str, lease_ms: int
) -> set[Grant]:
    params = {"grants": dumps(grants), "worker": worker, "lease_ms": lease_ms}
    return {Grant(*row) for row in connection.execute(_RENEW_IF_CURRENT, params).fetchall()}


def held_when_cancelled(
    connection: Connection, grants: Sequence[Grant], *, worker: str
) -> set[Grant]:
    params = {"grants": dumps(grants), "worker": worker}
    return {Grant(*row) for row in connection.execute(_HELD_WHEN_CANCELLED, params).fetchall()}


class Standing(NamedTuple):
    """An instance as a caller's release, resolve or signal finds it."""

    id: str
    revision: int
    process: str
    version: int
    status: Status
    task: str
    phase: Phase
    arming: int
    grants: int
    claimed_by: str | None
    claim_is_live: bool
    signals: int
    claim_expires: datetime | None
    reclaimable: bool
    expired_claims: int
    offer_at: datetime | None
    has_crashed: bool


_READ_STANDING = """
SELECT id::text, revision, process, version, status, task, phase, arming, grants, claimed_by,
    coalesce(claim_expires > stepwell.now(), false), signals, claim_expires, reclaimable,
    expired_claims, offer_at, crash IS NOT NULL
FROM stepwell.instances WHERE id = %s
"""


def read_standing(connection: Connection, instance_id: str) -> Standing | None:
    row = connection.execute(_READ_STANDING, [instance_id]).fetchone()
    return Standing(*row) if row else None


_RELEASE_IF_UNCHANGED = f"""
UPDATE stepwell.instances i
SET claimed_by = NULL, claim_expires = NULL, offer_at = NULL, crash = NULL, {_due("deadline")}
WHERE id = %s AND revision = %s
"""


def release_if_unchanged(connection: Connection, standing: Standing) -> bool:
    return connection.execute(_RELEASE_IF_UNCHANGED, [standing.id, standing.revision]).rowcount > 0


_EXPIRE_IF_UNCHANGED = """
UPDATE stepwell.instances SET expired_claims = %s, offer_at = %s, revision = revision + 1
WHERE id = %s AND revision = %s
"""


def expire_if_unchanged(connection: Connection, standing: Standing, expiry: Expiry) -> bool:
    params = [expiry.expired_claims, expiry.offer_at, standing.id, standing.revision]
    return connection.execute(_EXPIRE_IF_UNCHANGED, params).rowcount > 0


_SAVE_CRASH_IF_UNCHANGED = """
UPDATE stepwell.instances SET crash = %s, revision = revision + 1 WHERE id = %s AND revision = %s
"""


def save_crash_if_unchanged(connection: Connection, standing: Standing, crash: str) -> bool:
    params = [crash, standing.id, standing.revision]
    return connection.execute(_SAVE_CRASH_IF_UNCHANGED, params).rowcount > 0


# Outcomes

_ANSWER_IF_UNCHANGED = f"""
WITH i AS (
    UPDATE stepwell.instances
    SET phase = 'answered', parked_at = NULL, deadline = NULL, claimed_by = NULL,
        claim_expires = NULL, signals = signals - (%(signal)s::bigint IS NOT NULL)::integer,
        step = step + 1, revision = revision + 1, due_at = stepwell.now(),
        expected_at = stepwell.now(), updated_at = greatest(updated_at, stepwell.now())
    WHERE id = %(id)s AND revision = %(revision)s
    RETURNING id, step, pool, due_at, process, task
), kept AS (
    INSERT INTO stepwell.payloads (instance_id, slot, position, value)
    SELECT id, '{slots.ANSWER}', 0, %(answer)s FROM i
    ON CONFLICT (instance_id, slot) DO UPDATE SET value = excluded.value
), used AS (
    DELETE FROM stepwell.signals
    WHERE instance_id = (SELECT id FROM i) AND id = %(signal)s::bigint
)
SELECT {WAKE_UP} FROM i
"""


def answer_if_unchanged(
    connection: Connection, standing: Standing, answer: str, *, signal_id: int | None = None
) -> WakeUp | None:
    """End the arming. `signal_id` names the buffered signal that the answer is taken from."""
    params = {
        "id": standing.id,
        "revision": standing.revision,
        "answer": answer,
        "signal": signal_id,
    }
    row = connection.execute(_ANSWER_IF_UNCHANGED, params).fetchone()
    return WakeUp(*row) if row else None


# The new revision makes a worker that is arming the task look at the buffer again. A signal
# behind a claim takes the place of the next claim.
_BUFFER = """
WITH counted AS (
    UPDATE stepwell.instances
    SET signals = signals + 1, revision = revision + 1,
        reclaimable = reclaimable AND task <> %(task)s
    WHERE id = %(id)s
)
INSERT INTO stepwell.signals (instance_id, task, answer) VALUES (%(id)s, %(task)s, %(answer)s)
"""


def buffer_signal(connection: Connection, instance_id: str, task: str, answer: str) -> None:
    connection.execute(_BUFFER, {"id": instance_id, "task": task, "answer": answer})


_OLDEST_SIGNAL = """
SELECT id, answer FROM stepwell.signals WHERE instance_id = %s AND task = %s ORDER BY id LIMIT 1
"""


def oldest_signal(connection: Connection, instance_id: str, task: str) -> Signal | None:
    row = connection.execute(_OLDEST_SIGNAL, [instance_id, task]).fetchone()
    return Signal(*row) if row else None
