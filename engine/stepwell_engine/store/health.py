"""Whether the database answers."""

from stepwell_engine.store.database import Database


def ping(database: Database, *, timeout_s: float) -> None:
    """Raise `Unavailable` unless a connection can be had in time, and works."""
    with database.connection(timeout=timeout_s) as connection:
        connection.execute("SELECT 1")
