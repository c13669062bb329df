"""Versions of rulesets."""

from datetime import datetime
from typing import NamedTuple

from stepwell_engine.store.database import Connection
from stepwell_engine.store.definitions import Saved
from stepwell_engine.store.paging import (
    Integer,
    Listing,
    Page,
    PageRequest,
    Text,
    Time,
    read_page,
    time_bound,
)

_READ_VERSION = """
    SELECT document, created_at FROM stepwell.rulesets
    WHERE name = %(name)s AND version = %(version)s
"""

_READ_LATEST = "SELECT max(version) FROM stepwell.rulesets WHERE name = %(name)s"

_READ_NAMES = "SELECT name FROM stepwell.rulesets WHERE version = 1 ORDER BY name LIMIT %(limit)s"

_LOCK_NAME = "SELECT pg_advisory_xact_lock(hashtext('stepwell.rulesets'), hashtext(%(name)s))"

_INSERT_UNLESS_LATEST = """
    WITH latest AS (
        SELECT version, digest = %(digest)s AS same FROM stepwell.rulesets
        WHERE name = %(name)s ORDER BY version DESC LIMIT 1
    ), inserted AS (
        INSERT INTO stepwell.rulesets (name, version, document, digest)
        SELECT %(name)s, coalesce((SELECT version FROM latest), 0) + 1, %(document)s, %(digest)s
        WHERE NOT EXISTS (SELECT FROM latest WHERE same)
        RETURNING version
    )
    SELECT version, false FROM latest WHERE same UNION ALL SELECT version, true FROM inserted
"""

_LISTING = Listing(
    name="rulesets",
    columns="name, version, created_at",
    source="stepwell.rulesets",
    sorts={
        "created": {"created_at": Time, "name": Text, "version": Integer},
        "name": {"name": Text, "version": Integer},
    },
)
_LATEST_LISTING = Listing(
    name="latest rulesets",
    columns="name, version, created_at",
    source="""
        (SELECT name FROM stepwell.rulesets WHERE version = 1) AS names, LATERAL (
            SELECT version, created_at FROM stepwell.rulesets
            WHERE name = names.name ORDER BY version DESC LIMIT 1
        ) AS latest
    """,
    sorts={"name": {"name": Text}},
    default_order="asc",
)
_FILTERS = {
    "name": "name = %(name)s",
    "created_after": "created_at >= %(created_after)s",
    "created_before": "created_at < %(created_before)s",
}


class StoredRuleset(NamedTuple):
    document: str
    created_at: datetime


def read_version(connection: Connection, name: str, version: int) -> StoredRuleset | None:
    row = connection.execute(_READ_VERSION, {"name": name, "version": version}).fetchone()
    return StoredRuleset(*row) if row else None


def read_latest(connection: Connection, name: str) -> int | None:
    (row,) = connection.execute(_READ_LATEST, {"name": name}).fetchall()
    latest: int | None = row[0]
    return latest


def read_names(connection: Connection, *, limit: int) -> list[str]:
    return [name for (name,) in connection.execute(_READ_NAMES, {"limit": limit})]


def insert_unless_latest(
    connection: Connection, *, name: str, document: str, digest: bytes
) -> Saved:
    """Store the next version, unless the latest has this digest. Call it in a transaction."""
    # A name's writers take turns until they commit, so its versions have no gap or duplicate.
    connection.execute(_LOCK_NAME, {"name": name})
    values = {"name": name, "document": document, "digest": digest}
    (row,) = connection.execute(_INSERT_UNLESS_LATEST, values).fetchall()
    return Saved(name, *row)


def list_latest(connection: Connection, request: PageRequest) -> Page:
    return read_page(connection, _LATEST_LISTING, request, conditions={}, values={})


def list_versions(
    connection: Connection,
    request: PageRequest,
    *,
    name: str | None,
    created_after_ms: int,
    created_before_ms: int,
) -> Page:
    values = {
        "name": name,
        "created_after": time_bound(created_after_ms),
        "created_before": time_bound(created_before_ms),
    }
    return read_page(connection, _LISTING, request, conditions=_FILTERS, values=values)
