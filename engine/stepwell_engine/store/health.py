"""Whether the database is fit for use."""

import secrets
from typing import NamedTuple

import psycopg

from stepwell_engine.store.database import Connection, connect
from stepwell_engine.store.session import SETTINGS


class State(NamedTuple):
    is_read_only: bool
    disk_was_full: bool
    syncs: bool
    lost_settings: list[str]
    """Those that this connection made, and that its session on the server does not have."""


_STATE = """
    SELECT current_setting('transaction_read_only')::boolean,
        abs(extract(epoch FROM stepwell.now()) - last_value) < %(within_s)s,
        current_setting('fsync')::boolean,
        ARRAY(
            SELECT name FROM unnest(%(names)s::text[], %(values)s::text[]) AS made (name, value)
            WHERE current_setting(name) <> value
            UNION ALL
            SELECT 'synchronous_commit' WHERE current_setting('synchronous_commit') = 'off')
    FROM stepwell.disk_full_at
"""

_RECORD_DISK_FULL = """
    SELECT setval('stepwell.disk_full_at', extract(epoch FROM stepwell.now())::bigint)
"""


def read_state(connection: Connection, *, disk_full_within_s: int) -> State:
    params = {"within_s": disk_full_within_s, "names": [*SETTINGS], "values": [*SETTINGS.values()]}
    return State(*connection.execute(_STATE, params).fetchall()[0])


def record_disk_full(connection: Connection) -> None:
    connection.execute(_RECORD_DISK_FULL)


def shares_prepared_statements(connection: Connection, url: str) -> bool:
    """Whether a pooler lets this connection see what another has prepared."""
    if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
        return False
    name = f"stepwell_{secrets.token_hex(8)}"
    with connect(url) as other:
        other.pgconn.prepare(name.encode(), b"SELECT")
        seen = connection.execute("SELECT FROM pg_prepared_statements WHERE name = %s", [name])
    return bool(seen.rowcount)


def read_revision(connection: Connection) -> str | None:
    try:
        row = connection.execute("SELECT version_num FROM stepwell.alembic_version").fetchone()
    except psycopg.errors.UndefinedTable:
        return None
    return str(row[0]) if row else None
