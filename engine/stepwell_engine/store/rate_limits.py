"""The queues of rate limits, by the digest of their key, and the instances that wait in them."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from stepwell_engine.machine.pacing import RateQueue
from stepwell_engine.machine.state import Instance
from stepwell_engine.store import instances
from stepwell_engine.store.database import Connection
from stepwell_engine.store.hold import NOT_ON_HOLD
from stepwell_schema.definition import PRIORITIES
from stepwell_schema.values import dumps

MAX_COUNTED = 100_000

_MICROSECOND = timedelta(microseconds=1)

_IS_WAITING = "rate_key IS NOT NULL AND status <> 'paused'"
"""The condition of the index `instances_by_rate_key`."""

# A queue that exists is locked, whether or not it changes.
_UPSERT = """
INSERT INTO stepwell.rate_limits AS queue (digest, free_at, tail, seen_at, last_ticket, call_at)
SELECT digest, now, now, now, now, {call_at}
FROM unnest(%s::text[]) digest, stepwell.now() now ORDER BY digest
ON CONFLICT (digest) DO UPDATE SET call_at = excluded.call_at WHERE {changes}
"""
_LOCK = _UPSERT.format(call_at="NULL", changes="false")
_NOTE_SLEEPERS = _UPSERT.format(call_at="now", changes="queue.call_at IS NULL")

_COLUMNS = (
    "free_at",
    "tail",
    "seen_at",
    "last_ticket",
    "process",
    "task",
    "held_until",
    "restarted",
    "contested",
)
_SAVED = (*_COLUMNS, "spacing_us", "slid_us", "call_at")

# A statement of its own, so that the time is from after the wait for the locks.
_READ = f"""
SELECT stepwell.now(), digest, {", ".join(_SAVED)} FROM stepwell.rate_limits
WHERE digest = ANY(%s::text[])
"""

_SAVE = f"""
UPDATE stepwell.rate_limits queue SET ({", ".join(_SAVED)}) = (new.{", new.".join(_SAVED)})
FROM jsonb_populate_recordset(NULL::stepwell.rate_limits, %(queues)s::jsonb) new
WHERE queue.digest = new.digest AND queue.digest = ANY(%(digests)s::text[])
"""


def lock_queues(
    connection: Connection, digests: Collection[str]
) -> tuple[dict[str, RateQueue], datetime]:
    """Lock and read the queues, creating those that are new. Also return the time."""
    connection.execute(_LOCK, [list(digests)])
    rows = connection.execute(_READ, [list(digests)]).fetchall()
    queues = {}
    for _, digest, *columns, spacing_us, slid_us, call_at in rows:
        queues[digest] = RateQueue(
            key=digest,
            spacing=spacing_us * _MICROSECOND,
            slid=slid_us * _MICROSECOND,
            has_sleepers=call_at is not None,
            **dict(zip(_COLUMNS, columns, strict=True)),
        )
    return queues, rows[0][0]


def save_queues(connection: Connection, queues: Mapping[str, RateQueue]) -> None:
    rows = [
        {name: getattr(queue, name) for name in (*_COLUMNS, "call_at")}
        | {"spacing_us": queue.spacing // _MICROSECOND, "slid_us": queue.slid // _MICROSECOND}
        | {"digest": digest}
        for digest, queue in queues.items()
    ]
    connection.execute(_SAVE, {"digests": list(queues), "queues": dumps(rows)})


def note_sleepers(connection: Connection, digests: Collection[str]) -> None:
    """Have these queues looked at, in the transaction that gives them sleepers.

    It locks them, so a call that finds no sleeper either comes first, or sees these.
    """
    connection.execute(_NOTE_SLEEPERS, [list(digests)])


# A change that lies in the future means that the clock has stepped back.
_DUE = f"""
SELECT digest FROM (
    (SELECT digest FROM stepwell.rate_limits WHERE call_at <= stepwell.now()
     ORDER BY call_at LIMIT %(limit)s)
    UNION
    (SELECT digest FROM stepwell.rate_limits WHERE seen_at > stepwell.now()
     ORDER BY seen_at LIMIT %(limit)s)
) due WHERE {NOT_ON_HOLD}
"""


def due_queues(connection: Connection, *, limit: int) -> list[str]:
    """Find queues that may have a turn for a sleeper."""
    return [row[0] for row in connection.execute(_DUE, {"limit": limit}).fetchall()]


# Ordering by `due_at`, which is null in every row, lets the index give the order.
_FIRST_SLEEPERS = f"""
    unnest(%(digests)s::text[], %(counts)s::integer[]) AS queue(digest, count),
    unnest(%(priorities)s::text[]) AS level, LATERAL (
        SELECT * FROM stepwell.instances
        WHERE rate_key = digest AND due_at IS NULL AND priority = level AND {_IS_WAITING}
        ORDER BY due_at, ticket LIMIT queue.count FOR NO KEY UPDATE SKIP LOCKED
    ) i
"""


def lock_first_sleepers(connection: Connection, counts: Mapping[str, int]) -> list[Instance]:
    """Given a number for each queue, return its first so many sleepers of each priority."""
    params: dict[str, object] = {"digests": [*counts], "counts": [*counts.values()]}
    found = instances.select(connection, _FIRST_SLEEPERS, params | {"priorities": [*PRIORITIES]})
    return found.instances


_WITH_SLEEPERS = f"""
SELECT digest FROM unnest(%s::text[]) digest, LATERAL (
    SELECT FROM stepwell.instances WHERE rate_key = digest AND due_at IS NULL AND {_IS_WAITING}
    ORDER BY due_at, priority, ticket LIMIT 1
) sleeper
"""


def with_sleepers(connection: Connection, digests: Collection[str]) -> set[str]:
    return {row[0] for row in connection.execute(_WITH_SLEEPERS, [list(digests)]).fetchall()}


_DELETE_IDLE = """
DELETE FROM stepwell.rate_limits WHERE digest = ANY(ARRAY(
    SELECT digest FROM stepwell.rate_limits
    WHERE tail < stepwell.now() - interval '1 day' AND call_at IS NULL
    LIMIT %s FOR UPDATE SKIP LOCKED))
"""


def delete_idle(connection: Connection, *, limit: int) -> int:
    return connection.execute(_DELETE_IDLE, [limit]).rowcount


class BusyQueue(NamedTuple):
    digest: str
    process: str | None
    task: str | None
    spacing_us: int
    next_at: datetime
    held_until: datetime | None
    waiting: int


_BUSY = f"""
SELECT digest, process, task, spacing_us, greatest(free_at, stepwell.now()),
    CASE WHEN held_until > stepwell.now() THEN held_until END,
    (SELECT count(*) FROM (
        SELECT FROM stepwell.instances WHERE rate_key = digest AND {_IS_WAITING}
        LIMIT {MAX_COUNTED}) counted) AS waiting
FROM (
    SELECT * FROM stepwell.rate_limits WHERE call_at IS NOT NULL OR tail > stepwell.now()
    ORDER BY call_at IS NULL, tail DESC LIMIT %s
) busy ORDER BY waiting DESC, digest
"""


def list_busy(connection: Connection, *, limit: int) -> list[BusyQueue]:
    """Read the queues that have waiters, and then those that would make a newcomer wait."""
    return [BusyQueue(*row) for row in connection.execute(_BUSY, [limit]).fetchall()]


def find_digests(connection: Connection, start: str) -> list[str]:
    """Return up to two digests that begin so."""
    query = """
        SELECT digest FROM stepwell.rate_limits
        WHERE digest BETWEEN %(start)s AND %(start)s || 'g' LIMIT 2
    """
    return [row[0] for row in connection.execute(query, {"start": start}).fetchall()]
