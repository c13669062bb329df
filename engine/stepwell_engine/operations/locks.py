"""Listing and resetting locks, and waking the holders that a hand-over could not."""

from typing import Annotated

from stepwell_engine.engine import Engine
from stepwell_engine.errors import NotFound
from stepwell_engine.machine.event_waits import digest_of
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.records import Count, Id, Record, Time, about
from stepwell_engine.store import locks
from stepwell_schema.time import time_text
from stepwell_schema.values import name_fault

_WAKE_BATCH = 100


class LockSummary(Record, kw_only=True):
    """A lock that is held or waited for."""

    id: Annotated[str, about("The key's digest, which stands for a secret key.", "9f86d081")]
    key: Annotated[str | None, about("Unless it is secret.", "seller:42")] = None
    limit: Annotated[Count, about("The lowest of its holders' limits.", 1)]
    holders: Annotated[Count, about("Descendants that share a place are not counted.", 1)]
    waiters: Count
    holder_ids: Annotated[list[Id], about(f"The first {locks.MAX_HOLDERS_NAMED} holders.")]
    waiting_since: Annotated[Time | None, about("When the oldest waiter came.")] = None


class LockReset(Record):
    """What a reset of a lock did."""

    removed: Annotated[Count, about("Entries whose instance had settled or was gone.")]
    admitted: Annotated[Count, about("Waiters that were let in.")]
    holders: Annotated[Count, about("How many hold it now.")]


def list_locks(engine: Engine, *, key: str | None = None, limit: int = 100) -> list[LockSummary]:
    """List the locks that are in use, the longest queue first. `key` may be a lock's id."""
    with engine.database.connection() as connection:
        rows = locks.list_locks(connection, None if key is None else _digests(key), limit)
    return [
        LockSummary(
            id=row.digest,
            key=row.key,
            limit=row.limit,
            holders=row.holders,
            waiters=row.waiters,
            holder_ids=row.holder_ids,
            waiting_since=time_text(row.waiting_since) if row.waiting_since else None,
        )
        for row in rows
    ]


def reset_lock(engine: Engine, key_or_id: str) -> LockReset:
    """Drop the entries of instances that have settled or are gone, and fill the free places.

    An unsettled holder keeps its place: it could go on working beside its successor.
    """

    def work(changes: Changes) -> LockReset:
        connection, queues = changes.connection, locks.StoredQueues(changes.connection)
        digests = queues.open_stored(_digests(key_or_id))[:1]
        if not digests:
            raise NotFound("no instance holds that lock or waits for it")
        dead = locks.dead_entries(connection, digests[0])
        queues.remove(dead)
        [before] = queues.read(digests)
        changes.hand_over(queues, digests)
        holders = len(locks.read_holders(connection, digests[0]))
        return LockReset(len(dead), holders - before.holders, holders)

    return commit(engine, work)


def _digests(key_or_id: str) -> list[str]:
    return [] if name_fault(key_or_id) else [digest_of(key_or_id), key_or_id]


def wake_new_holders(engine: Engine) -> None:
    """Let instances begin whose row somebody else had locked when they were given a place."""
    with engine.database.connection() as connection:
        digests = locks.with_untold(connection, limit=_WAKE_BATCH)

    def work(changes: Changes) -> None:
        queues = locks.StoredQueues(changes.connection)
        changes.hand_over(queues, queues.open_stored(digests))

    if digests:
        commit(engine, work)
