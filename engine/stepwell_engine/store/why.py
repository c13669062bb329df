"""What the unsettled part of a tree waits for, from one statement that takes no lock."""

from datetime import datetime
from typing import Literal, TypeAlias
from uuid import UUID

from msgspec import Struct
from msgspec.json import Decoder

from stepwell_engine.machine.lock_state import Lock
from stepwell_engine.machine.loops import FREE_TASKS
from stepwell_engine.machine.people import Audience
from stepwell_engine.machine.state import UNSETTLED, EventWait, Phase, Status
from stepwell_engine.records import Count, Id, Name, Record, TaskId
from stepwell_engine.store.database import Connection
from stepwell_engine.store.side_runs import IS_LIVE_SIDE_RUN
from stepwell_engine.store.trees import WALK, WALK_FROM
from stepwell_engine.store.workers import LIVE_FOR_S

MAX_UNREAD_SIGNALS = 1000

Reason: TypeAlias = Literal[
    "delay",
    "backoff",
    "rate_limit",
    "slowed",
    "external_unclaimed",
    "external_claimed",
    "event",
    "in_flight",
    "held_back",
    "queued",
    "no_worker",
    "config",
    "window",
    "lock",
    "paused",
    "restored",
]


class Waiters(Struct, frozen=True):
    """The instances that wait for one reason, at one task of one process."""

    reason: Reason
    process: str
    task: str
    count: int
    statuses: list[Status]
    pools: list[str]
    holders: int
    lease_expired: bool
    """Whether any has lost its worker in the middle of a step."""
    is_undo: bool

    instance: str
    """The instance that has waited longest. The remaining fields describe it."""
    owner: str | None
    """If it is a side run, the instance that it runs for."""
    since: datetime
    phase: Phase
    due_at: datetime | None
    deadline: datetime | None
    claimed_by: str | None
    crash: str | None
    expired_claims: int
    offer_at: datetime | None
    """When the task is next offered, if that is being delayed."""
    config_error: str | None
    event: EventWait | None
    audience: Audience | None
    lock: Lock | None
    parent_phase: Phase | None
    """If it is behind a window."""


class UnreadSignals(Record):
    """The signals that are kept for one task of one instance."""

    instance: Id
    task: TaskId
    count: Count


class RunningUndo(Record):
    """The instances of one process that are busy with one undo."""

    process: Name
    task: TaskId
    count: Count
    instance: Id


class WaitReport(Struct, frozen=True):
    status: Status
    root_id: str
    has_side_runs: bool
    """Whether any is under way in its whole tree."""
    top_id: str
    """The root, or the nearest ancestor that has been set apart. Commands take this id."""
    undos: list[RunningUndo]
    waiters: list[Waiters]
    """Longest wait first."""
    unread_signals: list[UnreadSignals]


_report = Decoder(WaitReport)

_SERVED_POOLS = f"""
    SELECT unnest(pools) FROM stepwell.workers
    WHERE NOT stopping AND seen_at > stepwell.now() - interval '{LIVE_FOR_S} s'
"""

# A worker that lacks config gives a step back at once, so one that keeps it has the config.
_A_MOMENT_AGO = "stepwell.now() - interval '2 s'"

# The first arm that fits decides. An expired outside claim that cannot be granted again is due, as
# is a step whose lease has expired.
_REASON = f"""
    CASE
        WHEN (SELECT stepwell.on_hold()) AND status <> 'paused' AND phase <> 'waiting'
                AND NOT coalesce(calls AND lease_until >= stepwell.now(), false)
            THEN 'restored'
        WHEN lacks_config_since IS NOT NULL AND status IN ('running', 'undoing')
                AND NOT coalesce(lease_until >= stepwell.now() AND due_at < {_A_MOMENT_AGO}, false)
            THEN 'config'
        WHEN calls AND lease_until >= stepwell.now() THEN 'in_flight'
        WHEN status = 'paused' THEN 'paused'
        WHEN phase = 'waiting' THEN NULL
        WHEN phase IN ('window', 'lock') THEN phase
        WHEN phase = 'rate_limit' AND due_at IS NULL THEN 'rate_limit'
        WHEN phase = 'external' AND (deadline IS NULL OR deadline > stepwell.now())
                AND (claim_expires > stepwell.now()
                    OR (status <> 'cancelling' AND (claimed_by IS NULL OR reclaimable)))
            THEN CASE WHEN event IS NOT NULL THEN 'event' WHEN claim_expires > stepwell.now()
                THEN 'external_claimed' ELSE 'external_unclaimed' END
        WHEN phase IN ('delay', 'backoff', 'rate_limit') AND due_at > stepwell.now() THEN phase
        WHEN phase = 'ready' AND spins > {FREE_TASKS} AND due_at > stepwell.now() THEN 'slowed'
        WHEN call_queue IS NOT NULL AND due_at > stepwell.now() AND pool IN ({_SERVED_POOLS})
            THEN 'held_back'
        WHEN lease_until >= stepwell.now() OR pool IN ({_SERVED_POOLS}) THEN 'queued'
        ELSE 'no_worker'
    END
"""

# A claim records no time, so a call is taken to have begun when it fell due.
_SINCE = """
    CASE
        WHEN reason IN ('external_claimed', 'external_unclaimed', 'event') THEN started_at
        WHEN reason = 'in_flight' THEN due_at
        WHEN reason = 'config' THEN lacks_config_since
        WHEN reason = 'no_worker' AND due_at > stepwell.now() THEN updated_at
        WHEN reason IN ('queued', 'no_worker') THEN greatest(due_at, updated_at, lease_until)
        ELSE updated_at
    END
"""

_TOP = """
    WITH RECURSIVE above AS (
        SELECT id, parent_id, apart FROM stepwell.instances WHERE id = %(root)s
        UNION ALL
        SELECT parent.* FROM above, LATERAL (
            SELECT id, parent_id, apart FROM stepwell.instances WHERE id = above.parent_id LIMIT 1
        ) parent
        WHERE NOT above.apart
    )
    SELECT id FROM above WHERE apart OR parent_id IS NULL
"""

# Of the paused parents only the topmost is kept, and only if nothing else asks for the resume.
_REPORT = f"""
WITH member AS MATERIALIZED (
    SELECT *, {_SINCE} AS since FROM (
        SELECT id, depth, position, process, task, status, phase, pool, signals, claimed_by,
            started_at, due_at, updated_at, lease_until, lacks_config_since, {_REASON} AS reason,
            ending ? 'stopped_at' AND NOT undos -> 'newest' ? 'spawn_step' AS is_undo
        FROM stepwell.instances i LEFT JOIN LATERAL (
            SELECT started_at, deadline, claimed_by, claim_expires, reclaimable, event
            FROM stepwell.waits
            WHERE i.waits > 0 AND instance_id = i.id LIMIT 1
        ) wait ON true
        WHERE id = ANY(ARRAY({{walk}}))
    ) i
), waiter AS (
    SELECT * FROM member WHERE phase <> 'waiting'
    UNION ALL (
        SELECT * FROM member
        WHERE reason = 'paused'
            AND NOT EXISTS (SELECT FROM member WHERE reason = 'paused' AND phase <> 'waiting')
        ORDER BY depth, id LIMIT 1)
), grouped AS (
    SELECT reason, process, task, count(*), min(since) AS since,
        (array_agg(id ORDER BY since, depth, position, id))[1] AS instance,
        array_agg(DISTINCT status) AS statuses, array_agg(DISTINCT pool) AS pools,
        count(DISTINCT claimed_by) AS holders,
        coalesce(bool_or(lease_until < stepwell.now()), false) AS lease_expired,
        coalesce(bool_or(is_undo), false) AS is_undo
    FROM waiter GROUP BY reason, process, task
), waiters AS (
    SELECT grouped.*, longest.* FROM grouped, LATERAL (
        SELECT CASE WHEN side IS NOT NULL THEN parent_id END AS owner, phase,
            coalesce(due_at, (
                SELECT greatest(tail, stepwell.now()) FROM stepwell.rate_limits
                WHERE digest = rate_key)) AS due_at,
            deadline, claimed_by, crash, coalesce(expired_claims, 0) AS expired_claims,
            CASE WHEN offer_at > stepwell.now() THEN offer_at END AS offer_at, event, audience,
            lock, CASE WHEN reason = 'window' THEN (
                SELECT phase FROM stepwell.instances parent WHERE parent.id = instances.parent_id
            ) END AS parent_phase, (
            SELECT message FROM stepwell.logs
            WHERE reason = 'config' AND event = 'config_missing' AND logs.task = grouped.task
                AND instance_id = CASE WHEN side IS NULL THEN grouped.instance ELSE parent_id END
            ORDER BY time DESC LIMIT 1
        ) AS config_error
        FROM stepwell.instances LEFT JOIN stepwell.waits ON instance_id = grouped.instance
        WHERE id = grouped.instance LIMIT 1
    ) longest
), undoing AS (
    SELECT process, task, count(*), (array_agg(id ORDER BY depth, position, id))[1] AS instance,
        min(depth) AS depth
    FROM member WHERE is_undo GROUP BY process, task
), unread AS (
    SELECT instance_id AS instance, task, count(*), min(id) AS oldest FROM stepwell.signals
    WHERE instance_id = ANY(
        ARRAY(SELECT id FROM member WHERE signals IS NOT NULL) || %(root)s::uuid)
    GROUP BY instance_id, task ORDER BY oldest LIMIT {MAX_UNREAD_SIGNALS}
)
SELECT json_build_object(
    'status', status,
    'root_id', root_id,
    'has_side_runs', EXISTS (
        SELECT FROM stepwell.instances WHERE root_id = asked.root_id AND {IS_LIVE_SIDE_RUN}),
    'top_id', coalesce(({_TOP}), root_id),
    'undos', ARRAY(SELECT to_json(u) FROM undoing u ORDER BY depth, process, task),
    'waiters', ARRAY(SELECT to_json(w) FROM waiters w ORDER BY since, process, task, reason),
    'unread_signals', ARRAY(SELECT to_json(u) FROM unread u ORDER BY oldest)
)::text
FROM stepwell.instances asked WHERE id = %(root)s
"""

_OF_INSTANCES = _REPORT.replace("{walk}", WALK)
_SIDE_RUNS = f"root_id = %(tree)s AND {IS_LIVE_SIDE_RUN} AND %(root)s IN (root_id, parent_id)"
_OF_SIDE_RUNS = _REPORT.replace("{walk}", WALK_FROM.format(tops=_SIDE_RUNS))


def read_side_waiters(connection: Connection, instance_id: UUID, root_id: str) -> list[Waiters]:
    """Read what the instance's side runs and their children wait for. For a root, its tree's."""
    params = {"root": instance_id, "tree": root_id, "statuses": list(UNSETTLED)}
    row = connection.execute(_OF_SIDE_RUNS, params).fetchone()
    return _report.decode(row[0]).waiters if row else []


def read_top_id(connection: Connection, instance_id: str) -> str | None:
    """Find the instance's root, or the nearest ancestor that has been set apart."""
    row = connection.execute(_TOP, {"root": instance_id}).fetchone()
    return str(row[0]) if row else None


def read_report(connection: Connection, instance_id: UUID) -> WaitReport | None:
    """Read what the instance and its descendants wait for. None if it does not exist."""
    params = {"root": instance_id, "statuses": list(UNSETTLED)}
    row = connection.execute(_OF_INSTANCES, params).fetchone()
    return _report.decode(row[0]) if row else None
