"""Versions of rulesets."""

from datetime import datetime
from typing import NamedTuple

from stepwell_engine.store.database import Connection
from stepwell_engine.store.versions import Saved, VersionTable

_READ_VERSION = """
    SELECT document, created_at, actor FROM stepwell.rulesets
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
        INSERT INTO stepwell.rulesets (name, version, document, digest, actor)
        SELECT %(name)s, coalesce((SELECT version FROM latest), 0) + 1, %(document)s, %(digest)s,
            %(actor)s
        WHERE NOT EXISTS (SELECT FROM latest WHERE same)
        RETURNING version
    )
    SELECT version, false FROM latest WHERE same UNION ALL SELECT version, true FROM inserted
"""

RULESETS = VersionTable(table="rulesets", newest_listing="latest rulesets")


class StoredRuleset(NamedTuple):
    document: str
    created_at: datetime
    actor: str | None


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
    connection: Connection, *, name: str, document: str, digest: bytes, actor: str | None
) -> Saved:
    """Store the next version, unless the latest has this digest. Call it in a transaction."""
    # A name's writers take turns until they commit, so its versions have no gap or duplicate.
    connection.execute(_LOCK_NAME, {"name": name})
    values = {"name": name, "document": document, "digest": digest, "actor": actor}
    (row,) = connection.execute(_INSERT_UNLESS_LATEST, values).fetchall()
    return Saved(name, *row)
