"""Says why Postgres failed a statement or a connection."""

import re

import psycopg
from psycopg.errors import DiskFull, ReadOnlySqlTransaction

from stepwell_engine.errors import Unavailable

UNREACHABLE = "the database cannot be reached"
READ_ONLY = "the database is read-only"
DISK_FULL = "the database's disk is full"
BUSY = "all of this server's connections to the database are busy; try again"

# A failure to connect carries no SQLSTATE, only text.
_CONNECT_FAILURES = {
    "No space left on device": DISK_FULL,
    "too many (clients|connections)|connection slots|max_client_conn": (
        "the database has no connection to spare"
    ),
    'password|authentication|pg_hba|role ".*"|permission denied for': (
        "the database refuses this server's login"
    ),
    "database system is": "the database is starting or stopping",
}


def unavailable(error: psycopg.Error, *, is_connected: bool) -> Unavailable:
    """Build the error for a caller. It quotes nothing, since Postgres's text may name hosts."""
    if isinstance(error, DiskFull):
        return Unavailable(DISK_FULL)
    if isinstance(error, ReadOnlySqlTransaction):
        return Unavailable(READ_ONLY)
    if is_connected and error.sqlstate:
        condition = re.sub("(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        return Unavailable(f"the database failed a statement: {condition} ({error.sqlstate})")
    known = (text for pattern, text in _CONNECT_FAILURES.items() if re.search(pattern, str(error)))
    return Unavailable(next(known, UNREACHABLE))
