"""Checks of Postgres before a process starts. No message shows a password."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict

from stepwell_engine.errors import SetupError
from stepwell_engine.store import health, hold
from stepwell_engine.store.database import Connection, connect

# Oldest first. Listed here because asking Alembic would slow the start of every server.
REVISIONS = (
    "0001",
    "0002",
    "0003",
    "0004",
    "0005",
    "0006",
    "0007",
    "0008",
    "0009",
    "0010",
    "0011",
    "0012",
    "0013",
    "0014",
    "0015",
    "0016",
    "0017",
)

OLDEST_POSTGRES = 14


def check_database(url: str) -> None:
    """Raise `SetupError` unless the database is usable and migrated to this release."""
    revision = applied_revision(url)
    if revision is None:
        raise SetupError("The database has no Stepwell tables yet. Run `stepwell migrate`.")
    if revision != REVISIONS[-1]:
        raise SetupError(
            f"The database is at revision {revision}, and this release needs {REVISIONS[-1]}. "
            "Run `stepwell migrate`."
        )


def read_installation(url: str) -> str:
    """Return the name under which this database's servers find each other in Redis."""
    try:
        with connect(url) as connection:
            return hold.read(connection).installation
    except psycopg.Error as error:
        raise SetupError(_explain_postgres(error)) from None


def applied_revision(url: str) -> str | None:
    """Return the last migration applied. Raise `SetupError` if migrating would not help."""
    _check_database_url(url)
    try:
        with connect(url) as connection:
            _check_postgres(connection)
            _check_pooler(connection, url)
            revision = health.read_revision(connection)
    except psycopg.Error as error:
        raise SetupError(_explain_postgres(error)) from None
    if revision is not None and revision not in REVISIONS:
        raise SetupError(
            f"The database was migrated by a newer release of Stepwell: it is at revision "
            f"{revision}, and this release knows only up to {REVISIONS[-1]}. Upgrade Stepwell."
        )
    return revision


def _check_database_url(url: str) -> None:
    try:
        parts = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise _malformed("STEPWELL_DATABASE_URL") from None
    # An unescaped password spills into these parts, which libpq's errors repeat.
    hosts = [host for host in str(parts.get("host", "")).split(",") if not host.startswith("/")]
    spilled = any("@" in host for host in hosts) or re.match(r"\w+://[^@/]*:[^@/]*/[^?]*@", url)
    if spilled or not re.fullmatch(r"[0-9,]*", str(parts.get("port", ""))):
        raise _malformed("STEPWELL_DATABASE_URL")


def _check_postgres(connection: Connection) -> None:
    major = connection.info.server_version // 10_000
    if major < OLDEST_POSTGRES:
        raise SetupError(
            f"Postgres {major} is too old. "
            f"Point STEPWELL_DATABASE_URL at Postgres {OLDEST_POSTGRES} or newer."
        )
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise SetupError(
            f"The database's encoding is {encoding}, and Stepwell needs UTF-8. Make one with "
            "`createdb --encoding=UTF8 --template=template0 NAME` and name it in "
            "STEPWELL_DATABASE_URL."
        )


def _check_pooler(connection: Connection, url: str) -> None:
    """Refuse a pooler that would let one client run another's prepared statements."""
    if health.shares_prepared_statements(connection, url):
        raise SetupError(
            "STEPWELL_DATABASE_URL leads to a pooler that mixes up its clients' prepared "
            "statements. For PgBouncer, set pool_mode = session, or max_prepared_statements = 200."
        )


def _explain_postgres(error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        return (
            "The user in STEPWELL_DATABASE_URL may not read the schema `stepwell`. "
            "Connect as the user that ran `stepwell migrate`, or grant this one access."
        )
    # A failure to connect carries no SQLSTATE, only text.
    reason = str(error).partition("\n")[0].removeprefix("connection failed: ")
    reason = " ".join(reason.removeprefix("connection is bad: ").split())
    if re.search(r'database ".*" does not exist', reason):
        return (
            f"Postgres has no such database ({reason}). "
            "Create it with `createdb`, or correct the name in STEPWELL_DATABASE_URL."
        )
    if re.search(r'password|authentication|pg_hba|role ".*"|permission denied for', reason):
        return (
            f"Postgres refused the login ({reason}). "
            "Check the user and password in STEPWELL_DATABASE_URL."
        )
    return (
        f"Cannot reach Postgres ({reason}). "
        "Check that it is running, and the host and port in STEPWELL_DATABASE_URL."
    )


def _malformed(name: str) -> SetupError:
    return SetupError(
        f"{name} is not a well-formed URL. Check its port and options, and percent-encode special "
        "characters in the password (%40 for @, %2F for /, %25 for %)."
    )
