"""Reads all that is stored of one run, for an export."""

from typing import Any
from uuid import UUID

from psycopg.rows import dict_row

from stepwell_engine.store.database import Connection
from stepwell_engine.store.reading import IS_HELD

# The walk stops at the limit. OFFSET 0 makes each join a look-up by index.
_READ_TREE = f"""
    WITH RECURSIVE tree (member) AS (
        SELECT %(id)s::uuid
        UNION ALL
        SELECT child.id FROM tree, LATERAL (
            SELECT id FROM stepwell.instances WHERE parent_id = tree.member OFFSET 0
        ) AS child
    )
    SELECT one.* FROM (SELECT member FROM tree LIMIT %(limit)s) AS members, LATERAL (
        SELECT id, parent_id, position, process, version, created_at, scheduled_at, status, task,
            error_code, undos, {IS_HELD} AS held, apart, side IS NOT NULL AS is_side_run
        FROM stepwell.instances WHERE id = member OFFSET 0
    ) AS one
    ORDER BY id <> %(id)s, created_at, parent_id, position
"""

_MEASURE = """
    SELECT count(*), coalesce(sum(bytes), 0) + (
        SELECT coalesce(sum(octet_length(value)), 0) FROM stepwell.payloads
        WHERE instance_id = ANY(%(ids)s::uuid[])
    )
    FROM (
        SELECT coalesce(octet_length(data), 0) + coalesce(octet_length(message), 0)
            + coalesce(octet_length(meta), 0) AS bytes
        FROM stepwell.logs WHERE instance_id = ANY(%(ids)s::uuid[]) LIMIT %(limit)s
    ) AS entries
"""

_READ_LOG = """
    SELECT instance_id::text, time, event, task, message, code, data, meta FROM stepwell.logs
    WHERE instance_id = ANY(%(ids)s::uuid[]) ORDER BY id LIMIT %(limit)s
"""

_READ_VALUES = """
    SELECT instance_id, slot, value FROM stepwell.payloads WHERE instance_id = ANY(%(ids)s::uuid[])
"""


def read_tree(connection: Connection, top: UUID, *, limit: int) -> list[dict[str, Any]]:
    """Read an instance, and then its descendants and side runs in the order of their creation."""
    reader = connection.cursor(row_factory=dict_row)
    return reader.execute(_READ_TREE, {"id": top, "limit": limit}).fetchall()


def measure(connection: Connection, ids: list[UUID], *, limit: int) -> tuple[int, int]:
    """Count the log's entries up to the limit, and the bytes in those and in the values."""
    [(entries, size_bytes)] = connection.execute(_MEASURE, {"ids": ids, "limit": limit}).fetchall()
    return entries, int(size_bytes)


def read_log(connection: Connection, ids: list[UUID], *, limit: int) -> list[tuple[Any, ...]]:
    return connection.execute(_READ_LOG, {"ids": ids, "limit": limit}).fetchall()


def read_values(connection: Connection, ids: list[UUID]) -> dict[UUID, dict[str, str]]:
    """Read the JSON text of each instance's slots."""
    found: dict[UUID, dict[str, str]] = {one: {} for one in ids}
    for instance_id, slot, text in connection.execute(_READ_VALUES, {"ids": ids}):
        found[instance_id][slot] = text
    return found
