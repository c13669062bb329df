"""Versions of definitions, and the channels that point at them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.versions import Saved, VersionTable
from stepwell_schema.values import dumps, loads

LATEST = "latest"

_READ_VERSION = """
    SELECT document, pins, created_at, actor FROM stepwell.definitions
    WHERE name = %(name)s AND version = %(version)s
"""

_READ_HEAD = """
    SELECT
        (SELECT version FROM stepwell.channels WHERE name = %(name)s AND channel = %(channel)s),
        (SELECT max(version) FROM stepwell.definitions WHERE name = %(name)s)
"""

_READ_NAMES = """
    SELECT DISTINCT name FROM stepwell.channels
    WHERE %(reach)s::text[] IS NULL OR name = ANY(%(reach)s::text[]) ORDER BY name LIMIT %(limit)s
"""

# The two-key form cannot collide with the one-key locks on trees and migrations.
_LOCK_REGISTRY = "SELECT pg_advisory_xact_lock(hashtext('stepwell.definitions'), 0)"

# A null digest equals none, so a put always inserts.
_INSERT_UNLESS_STORED = """
    WITH stored AS (
        SELECT version FROM stepwell.definitions WHERE name = %(name)s AND digest = %(digest)s
    ), inserted AS (
        INSERT INTO stepwell.definitions (
            name, version, document, raises, synced_tasks, pins, digest, actor)
        SELECT
            %(name)s,
            (SELECT coalesce(max(version), 0) + 1 FROM stepwell.definitions WHERE name = %(name)s),
            %(document)s, %(raises)s::text[], %(synced)s::text[], %(pins)s, %(digest)s, %(actor)s
        WHERE NOT EXISTS (SELECT FROM stored)
        RETURNING version
    )
    SELECT version, false FROM stored UNION ALL SELECT version, true FROM inserted
"""

_ADD_POOLS = "INSERT INTO stepwell.pools SELECT unnest(%s::text[]) ON CONFLICT DO NOTHING"

_POINT_IF_UNSET = """
    INSERT INTO stepwell.channels (name, channel, version, actor)
    SELECT name, %(channel)s, version, %(actor)s
    FROM unnest(%(names)s::text[], %(versions)s::integer[]) AS pointers (name, version)
    ON CONFLICT (name, channel) DO NOTHING
"""
MOVE_CHANNEL = """
    DO UPDATE SET version = excluded.version,
        actor = CASE WHEN channels.version = excluded.version THEN channels.actor
            ELSE excluded.actor END
"""
"""What to do with a pointer that exists. It keeps its actor unless it moves."""
_POINT = _POINT_IF_UNSET.replace("DO NOTHING", MOVE_CHANNEL)

DEFINITIONS = VersionTable(
    table="definitions",
    columns="name, version, created_at, actor, raises",
    large=("raises",),
    newest_listing="processes",
    newest_columns="""
        name, version, created_at, actor,
        ARRAY(
            SELECT json_build_object('channel', channel, 'version', channels.version)
            FROM stepwell.channels WHERE name = names.name ORDER BY channel LIMIT 10
        ) AS channels
    """,
)


class Pins(NamedTuple):
    """The versions that were chosen at registration, by name."""

    processes: Mapping[str, int]
    """Empty after a put."""
    rulesets: Mapping[str, int]

    def text(self) -> str:
        return dumps(self._asdict())


class StoredVersion(NamedTuple):
    document: str
    pins: Pins
    created_at: datetime
    actor: str | None


class Head(NamedTuple):
    on_channel: int | None
    highest: int | None
    """None if there is no such process."""


def read_version(connection: Connection, name: str, version: int) -> StoredVersion | None:
    row = connection.execute(_READ_VERSION, {"name": name, "version": version}).fetchone()
    return StoredVersion(row[0], Pins(**loads(row[1])), *row[2:]) if row else None


def read_head(connection: Connection, name: str, channel: str = LATEST) -> Head:
    (row,) = connection.execute(_READ_HEAD, {"name": name, "channel": channel}).fetchall()
    return Head(*row)


def read_names(connection: Connection, *, limit: int, processes: reach.Reach = None) -> list[str]:
    values = {"limit": limit, "reach": reach.names(processes)}
    return [name for (name,) in connection.execute(_READ_NAMES, values)]


def lock_registry(connection: Connection) -> None:
    """Keep other writers out until the commit, so that versions have no gap or duplicate."""
    connection.execute(_LOCK_REGISTRY)


def insert_unless_stored(
    connection: Connection,
    *,
    name: str,
    document: str,
    raises: Sequence[str],
    synced_tasks: Sequence[str],
    pins: Pins,
    digest: bytes | None,
    actor: str | None,
) -> Saved:
    """Store the next version, unless one has this digest. Call it after `lock_registry`."""
    values = {
        "name": name,
        "document": document,
        "raises": list(raises),
        "synced": list(synced_tasks),
        "pins": pins.text(),
        "digest": digest,
        "actor": actor,
    }
    (row,) = connection.execute(_INSERT_UNLESS_STORED, values).fetchall()
    return Saved(name, *row)


def add_pools(connection: Connection, pools: Sequence[str]) -> None:
    connection.execute(_ADD_POOLS, [list(pools)])


def read_pools(connection: Connection) -> list[str]:
    """Read the names of the pools that stored definitions use."""
    return [name for (name,) in connection.execute("SELECT name FROM stepwell.pools ORDER BY name")]


def point_channel(
    connection: Connection,
    channel: str,
    versions: Mapping[str, int],
    *,
    actor: str | None,
    if_unset: bool = False,
) -> None:
    connection.execute(
        _POINT_IF_UNSET if if_unset else _POINT,
        {
            "channel": channel,
            "names": list(versions),
            "versions": list(versions.values()),
            "actor": actor,
        },
    )
