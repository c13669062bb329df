"""Unread events, the ids of recent events, and the index of the waits for events.

An event and a wait meet at an address: the digest of the key, followed by the name. Whoever posts
an event or begins a wait locks the key before any row, and holds it until the commit. So the later
of the two always sees the earlier.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from stepwell_engine.machine.event_waits import digest_of
from stepwell_engine.machine.waits import TAKES_ANSWERS
from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import Integer, Listing, Page, PageRequest, read_page

_EXPIRY = "stepwell.now() + %(ttl_ms)s * interval '1 millisecond'"

# In order, so that none deadlocks. The two-key form cannot collide with the locks on trees.
_LOCK = """
SELECT pg_advisory_xact_lock(hashtext('stepwell.events'), key)
FROM (SELECT DISTINCT hashtext(one) AS key FROM unnest(%s::text[]) one ORDER BY key) k
"""


def lock(connection: Connection, subjects: Iterable[str]) -> None:
    """Lock these digests of keys, or ids of events, until the commit."""
    connection.execute(_LOCK, [list(subjects)])


def address_of(digest: str, name: str) -> str:
    return digest + name


# Waits

TAKES_EVENTS = f"""
    i.status IN {TAKES_ANSWERS}
    AND (i.times_out_at <= stepwell.now() AND i.status = 'running' AND i.risk IS NULL) IS NOT TRUE
"""
"""Chooses among instances `i` as `takes_events` does."""

_OLDEST_WAIT = f"""
SELECT instance_id::text, number FROM stepwell.event_waits w
WHERE address = %s AND (SELECT {TAKES_EVENTS} FROM stepwell.instances i WHERE id = w.instance_id)
ORDER BY started_at, instance_id LIMIT 1
"""


class WaitId(NamedTuple):
    instance_id: str
    number: int


def oldest_wait(connection: Connection, address: str) -> WaitId | None:
    row = connection.execute(_OLDEST_WAIT, [address]).fetchone()
    return WaitId(*row) if row else None


# Unread events


class Backlog(NamedTuple):
    at_address: int
    in_all: int
    """Postgres's estimate, which costs the same however many there are."""


_BACKLOG = """
SELECT count(*), (SELECT reltuples::bigint FROM pg_class WHERE oid = 'stepwell.events'::regclass)
FROM stepwell.events WHERE address = %s AND (expires_at > stepwell.now()) IS TRUE
"""


def read_backlog(connection: Connection, address: str) -> Backlog:
    return Backlog(*connection.execute(_BACKLOG, [address]).fetchall()[0])


_INSERT = f"""
INSERT INTO stepwell.events (address, name, key, id, answer, expires_at)
VALUES (%(address)s, %(name)s, %(key)s, %(id)s, %(answer)s, {_EXPIRY})
"""


def insert(
    connection: Connection, name: str, key: str, *, id: str | None, answer: str, ttl_ms: int
) -> None:
    address = address_of(digest_of(key), name)
    event = {"address": address, "name": name, "key": key, "id": id, "answer": answer}
    connection.execute(_INSERT, {**event, "ttl_ms": ttl_ms})


_WITH_UNREAD = """
SELECT DISTINCT address FROM stepwell.events WHERE address = ANY(%s)
"""


def with_unread(connection: Connection, addresses: Collection[str]) -> set[str]:
    """Return those of the addresses at which an event is stored."""
    return {row[0] for row in connection.execute(_WITH_UNREAD, [list(addresses)])}


# `+ 0` and `IS TRUE` keep the planner on the index of addresses. Under the key's lock, a row that
# someone else has locked has expired and is being pruned.
_TAKE_OLDEST = """
DELETE FROM stepwell.events WHERE number = (
    SELECT number FROM stepwell.events
    WHERE address = ANY(%s) AND (expires_at > stepwell.now()) IS TRUE
    ORDER BY number + 0 LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING answer
"""


def take_oldest(connection: Connection, addresses: Collection[str]) -> str | None:
    """Delete the oldest unread event at any of the addresses, and return its answer."""
    row = connection.execute(_TAKE_OLDEST, [list(addresses)]).fetchone()
    return row[0] if row else None


_LISTING = Listing(
    name="events",
    columns="number, address, name, key, id, created_at, expires_at",
    source="(SELECT * FROM stepwell.events WHERE (expires_at > stepwell.now()) IS TRUE) AS e",
    sorts={"created": {"number": Integer}},
)


def list_unread(
    connection: Connection, request: PageRequest, *, name: str | None, key: str | None
) -> Page:
    if name and key:
        column, value = "address", address_of(digest_of(key), name)
    else:
        column, value = ("name", name) if name else ("key", key or "")
    return read_page(
        connection,
        replace(_LISTING, within=column if value else None),
        request,
        conditions={"within": f"{column} = ANY(ARRAY[%(within)s::text])"},
        values={"within": value or None},
    )


# Ids


class FirstPost(NamedTuple):
    """What is remembered of the first event that had an id."""

    delivered_to: str | None


_READ_ID = """
SELECT delivered_to::text FROM stepwell.event_ids
WHERE name = %s AND id = %s AND (expires_at > stepwell.now()) IS TRUE
"""


def read_id(connection: Connection, name: str, id: str) -> FirstPost | None:
    row = connection.execute(_READ_ID, [name, id]).fetchone()
    return FirstPost(*row) if row else None


# An id that has expired may not have been pruned yet.
_PUT_ID = f"""
INSERT INTO stepwell.event_ids (name, id, delivered_to, expires_at)
VALUES (%(name)s, %(id)s, %(delivered_to)s, {_EXPIRY})
ON CONFLICT (name, id) DO UPDATE
SET delivered_to = excluded.delivered_to, expires_at = excluded.expires_at
"""


def put_id(
    connection: Connection, name: str, id: str, *, delivered_to: str | None, ttl_ms: int
) -> None:
    params = {"name": name, "id": id, "delivered_to": delivered_to, "ttl_ms": ttl_ms}
    connection.execute(_PUT_ID, params)


# Pruning

_DELETE_EXPIRED = """
DELETE FROM stepwell.{table} WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM stepwell.{table} WHERE expires_at <= stepwell.now()
    ORDER BY expires_at LIMIT %s FOR UPDATE SKIP LOCKED))
"""


def delete_expired(connection: Connection, *, limit: int) -> int:
    return connection.execute(_DELETE_EXPIRED.format(table="events"), [limit]).rowcount


def delete_expired_ids(connection: Connection, *, limit: int) -> int:
    return connection.execute(_DELETE_EXPIRED.format(table="event_ids"), [limit]).rowcount
