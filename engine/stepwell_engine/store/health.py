"""Whether the database is fit for use."""

import secrets

import psycopg

from stepwell_engine.store.database import Connection, connect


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
