"""The queue of waits at external tasks, and outside workers' claims on them.

Whoever changes a wait locks its instance first and raises its revision. So one lock settles every
race between an answer, a timeout, a claim and a signal.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.rows import dict_row

from stepwell_engine.machine import people, slots
from stepwell_engine.machine.wait_tokens import ClaimId
from stepwell_engine.pages import MAX_PAGE_BYTES
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_engine.store.paging import Listing, Page, PageRequest, Time, read_page, time_bound
from stepwell_schema.values import dumps

_CLAIMABLE = """
    offered AND (deadline IS NULL OR deadline > stepwell.now())
    AND (claimed_by IS NULL
        OR (reclaimable AND coalesce(offer_at, claim_expires) <= stepwell.now()))
"""

_ITEM = f"""
    w.instance_id, w.process, w.version, w.task, w.number, w.claims, w.started_at, w.deadline,
    w.assignee, w.exclude,
    w.claimed_by, w.claim_expires, w.claim_expires > stepwell.now() AS claim_is_live,
    (SELECT value FROM stepwell.payloads
        WHERE instance_id = w.instance_id AND slot = '{slots.EXTERNAL_INPUT}') AS input
"""

# In the same statement as the input, so that the marks are those of that input.
_MASKABLE_ITEM = f"""
    {_ITEM}, ARRAY(
        SELECT ARRAY[slot, value] FROM stepwell.payloads
        WHERE instance_id = w.instance_id AND slot IN ('{slots.MARKS}', '{slots.ECHOES}')
    ) AS secrets
"""

_EXPIRY = "stepwell.now() + %(lease_ms)s * interval '1 millisecond'"

# The instance is next due when the claim expires. A new step number voids its old timer, and the
# reconciler sends the new one.
_TIME_THE_CLAIMS = """
    UPDATE stepwell.instances i
    SET due_at = c.due, step = step + (due_at IS DISTINCT FROM c.due)::integer,
        expected_at = CASE WHEN due_at = c.due THEN expected_at END, revision = revision + 1
    FROM (SELECT instance_id, least(deadline, claim_expires) AS due FROM claimed) c
    WHERE i.id = c.instance_id AND i.id = ANY(ARRAY(SELECT instance_id FROM claimed))
"""


# The queue

# Tasks with and without an assignee have indexes of their own. The planner merges the two in order
# only if the branches have no WHERE, so `OFFERED` sorts the rows into them from outside.
_QUEUE = """(
    SELECT *, false AS is_assigned FROM stepwell.waits
    UNION ALL SELECT *, true FROM stepwell.waits
)"""
OFFERED = f"(SELECT * FROM {_QUEUE} w WHERE offered AND is_assigned = (assignee IS NOT NULL))"


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskFilter:
    process: str | None = None
    version: int = 0
    task: str | None = None
    among: Sequence[str] | None = None
    """Keeps these tasks, each given as its process, a line break and its id."""
    caller: Principal = EVERYONE
    """Keeps the tasks that the caller may answer."""
    assigned: bool | None = None
    """Keeps only the tasks that have an assignee, or only those that have none."""

    def index(self) -> tuple[str, ...]:
        """The columns of the index that serves it. See `Listing.within` for how that is chosen."""
        if self.process and self.version:
            return "process", "version"
        return tuple(name for name in ("process", "task") if getattr(self, name))

    def within(self) -> str | None:
        """What that index begins with."""
        joined = r" || E'\n' || ".join(f"{name}::text" for name in self.index())
        return f"({joined})" if joined else None

    def walks_by_reach(self) -> bool:
        """Whether the indexes of the caller's processes serve it better than its own."""
        if self.caller.processes is None:
            return False
        return not self.caller.reaches(self.process) if self.process else not self.task

    def conditions(self) -> dict[str, str]:
        rest = [name for name in ("task", "version") if name not in self.index()]
        found = {name: f"{name} = %({name})s" for name in rest if getattr(self, name)}
        if within := self.within():
            found["within"] = f"{within} = ANY(ARRAY[%(within)s::text])"
        if self.among is not None:
            found["among"] = r"process || E'\n' || task = ANY(%(among)s::text[])"
        return found | {"names": self.for_caller()}

    def for_caller(self) -> str:
        """Write `people.may_answer` and the reach as SQL that lets the planner skip a branch."""
        caller = self.caller
        named = "assignee && %(names)s::text[]" if people.assignable_names(caller) else "false"
        assigned = "false" if self.assigned is False else "true" if caller.is_admin else named
        unassigned = people.takes_unassigned(caller) and not self.assigned
        allowed = f"CASE WHEN is_assigned THEN {assigned} ELSE {unassigned} END"
        allowed += f" AND {reach.condition(caller.processes)}"
        return f"{allowed} AND (exclude IS NULL OR NOT exclude && %(excludable)s::text[])"

    def values(self) -> dict[str, object]:
        within = "\n".join(str(getattr(self, name)) for name in self.index())
        return {
            "version": self.version,
            "task": self.task,
            "within": within,
            "among": self.among,
            "reach": reach.names(self.caller.processes),
            "names": people.assignable_names(self.caller),
            "excludable": people.excludable_names(self.caller),
        }


# Twice the largest claim, which leaves room for those that other claims have locked.
_CANDIDATES_PER_PROCESS = 200


def _oldest_claimable(keep: TaskFilter) -> str:
    conditions = " AND ".join([_CLAIMABLE, NOT_ON_HOLD, *keep.conditions().values()])
    if keep.walks_by_reach():
        key = ("started_at", "instance_id")
        firsts = reach.first_of_each(
            f"{OFFERED} w", conditions, key=key, order="ASC", limit=_CANDIDATES_PER_PROCESS
        )
        return f"SELECT instance_id, number, version FROM {firsts} w ORDER BY {', '.join(key)}"
    order = ", ".join(filter(None, [keep.within(), "started_at", "instance_id"]))
    return (
        f"SELECT instance_id, number, version FROM {OFFERED} w WHERE {conditions} ORDER BY {order}"
    )


def grant_query(keep: TaskFilter, bytes_taken: int = 0) -> str:
    # Each candidate is checked again once its instance is locked, and passed over if an upgrade
    # may have reassigned it. `IS TRUE` keeps that look-up on the primary key. Others may have
    # locked any number of candidates, so they have no limit, but one that the planner cannot see
    # makes it walk the index rather than sort them all.
    return f"""
        WITH oldest AS MATERIALIZED (
            SELECT wait.*
            FROM ({_oldest_claimable(keep)} LIMIT (SELECT NULL::bigint)) candidate,
                LATERAL (
                    SELECT id FROM stepwell.instances WHERE id = candidate.instance_id
                    FOR NO KEY UPDATE SKIP LOCKED
                ) i,
                LATERAL (
                    SELECT instance_id, claimed_by IS NULL OR offer_at IS NOT NULL AS is_free
                    FROM stepwell.waits
                    WHERE instance_id = i.id AND number = candidate.number
                        AND ({_CLAIMABLE}) IS TRUE
                        AND version = candidate.version
                    FOR NO KEY UPDATE
                ) wait
            LIMIT %(limit)s
        ), fitting AS (
            SELECT instance_id, row_number() OVER so_far AS place, coalesce(sum((
                SELECT octet_length(value) FROM stepwell.payloads
                WHERE instance_id = oldest.instance_id AND slot = '{slots.EXTERNAL_INPUT}'
            )) OVER so_far, 0) AS bytes
            FROM oldest WHERE is_free WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
        ), claimed AS (
            UPDATE stepwell.waits w
            SET claims = claims + 1, claimed_by = %(worker)s, claim_expires = {_EXPIRY},
                offer_at = NULL, crash = NULL
            WHERE instance_id = ANY(ARRAY(
                SELECT instance_id FROM fitting
                WHERE (place = 1 AND {not bytes_taken}) OR bytes <= {MAX_PAGE_BYTES - bytes_taken}))
            RETURNING {_ITEM}
        ), timed AS ({_TIME_THE_CLAIMS})
        SELECT instance_id::text AS oldest_id, claimed.*
        FROM oldest LEFT JOIN claimed USING (instance_id)
        WHERE NOT is_free OR claimed.instance_id IS NOT NULL
    """


class Granted(NamedTuple):
    rows: list[dict[str, Any]]
    expired: list[str]
    """The instances that were passed over, because their claim's expiry has to be logged first."""


def grant_oldest(
    connection: Connection,
    keep: TaskFilter,
    *,
    worker: str,
    limit: int,
    lease_ms: int,
    bytes_taken: int = 0,
) -> Granted:
    """Grant tasks whose inputs fit in a page, beside the `bytes_taken` by those granted before."""
    params = keep.values() | {"worker": worker, "limit": limit, "lease_ms": lease_ms}
    query = grant_query(keep, bytes_taken)
    rows = connection.cursor(row_factory=dict_row).execute(query, params).fetchall()
    expired = [row["oldest_id"] for row in rows if not row["instance_id"]]
    return Granted([row for row in rows if row["instance_id"]], expired)


def any_claimable(connection: Connection, keep: TaskFilter) -> bool:
    return bool(connection.execute(f"{_oldest_claimable(keep)} LIMIT 1", keep.values()).fetchall())


_LISTING = Listing(
    name="external tasks",
    columns=_MASKABLE_ITEM,
    large=("input", "secrets"),
    source=f"{OFFERED} AS w",
    sorts={"updated": {"started_at": Time, "instance_id": UUID}},
)


def list_offered(
    connection: Connection,
    keep: TaskFilter,
    request: PageRequest,
    *,
    started_after_ms: int = 0,
    started_before_ms: int = 0,
) -> Page:
    conditions = keep.conditions() | {
        "after": "started_at >= %(after)s",
        "before": "started_at < %(before)s",
    }
    bounds = {"after": time_bound(started_after_ms), "before": time_bound(started_before_ms)}
    if keep.walks_by_reach():
        listing = replace(_LISTING, by_reach="w")
    else:
        listing = replace(_LISTING, within=keep.within())
    return read_page(
        connection, listing, request, conditions=conditions, values=keep.values() | bounds
    )


def read_item(connection: Connection, instance_id: str) -> dict[str, Any] | None:
    """Read an instance's wait as the listing has it, whether it is offered or not."""
    query = f"SELECT {_MASKABLE_ITEM} FROM stepwell.waits w WHERE instance_id = %s"
    return connection.cursor(row_factory=dict_row).execute(query, [instance_id]).fetchone()


def find_linked(connection: Connection, digest: str) -> tuple[str, int] | None:
    """Return the instance and the number of the wait whose link's key has this digest."""
    query = "SELECT instance_id::text, number FROM stepwell.waits WHERE link = %s"
    return connection.execute(query, [digest]).fetchone()


# Renewing

_RENEW = f"""
WITH held AS MATERIALIZED (
    SELECT w.instance_id, w.number, w.claims,
        (SELECT status FROM stepwell.instances WHERE id = w.instance_id)
            IN ('cancelling', 'cancelled') AS cancelled
    FROM jsonb_array_elements(%(claims)s::jsonb) AS asked, LATERAL (
        SELECT *, assignee IS NOT NULL AS is_assigned
        FROM stepwell.waits WHERE instance_id = (asked ->> 0)::uuid LIMIT 1
    ) w
    WHERE (w.number, w.claims) = ((asked ->> 1)::bigint, (asked ->> 2)::bigint)
        AND w.claimed_by = %(worker)s AND {{allowed}}
), claimed AS (
    UPDATE stepwell.waits SET claim_expires = {_EXPIRY}, offer_at = NULL
    WHERE instance_id = ANY(ARRAY(SELECT instance_id FROM held WHERE NOT cancelled))
    RETURNING instance_id, deadline, claim_expires
), timed AS ({_TIME_THE_CLAIMS})
SELECT instance_id::text, number, claims, cancelled FROM held
"""


def renew(
    connection: Connection,
    claims: Sequence[ClaimId],
    caller: Principal,
    *,
    worker: str,
    lease_ms: int,
) -> dict[ClaimId, str]:
    """Say `renewed` or `cancelled` of each claim that the worker holds. Lock the rows first."""
    params = {"claims": dumps(claims), "worker": worker, "lease_ms": lease_ms}
    keep = TaskFilter(caller=caller)
    rows = connection.execute(
        _RENEW.format(allowed=keep.for_caller()), keep.values() | params
    ).fetchall()
    return {ClaimId(*row[:3]): "cancelled" if row[3] else "renewed" for row in rows}
