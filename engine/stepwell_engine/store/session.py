"""The options and settings of every connection, whatever the server or the role prefers."""

from typing import Any

from psycopg.conninfo import conninfo_to_dict

# Without the time limits a dead peer blocks a caller for minutes.
_DEFAULT_OPTIONS = {
    "application_name": "stepwell",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}

SETTINGS = {
    # First, so that the role's limit cannot cut the rest. `silence` ends what is never answered.
    "statement_timeout": "0",
    "lock_timeout": "0",
    "idle_session_timeout": "0",
    # It frees the locks of a process that froze inside a transaction.
    "idle_in_transaction_session_timeout": "5s",
    # A statement that waited for a lock must see what its holder committed.
    "default_transaction_isolation": "read committed",
    # Every query has an index that fits, but a plan prepared while its table was still small
    # would go on scanning.
    "enable_seqscan": "off",
    "jit": "off",
    "TimeZone": "UTC",
    "DateStyle": "ISO, MDY",
    "IntervalStyle": "postgres",
    "extra_float_digits": "1",
    "standard_conforming_strings": "on",
    "array_nulls": "on",
}

_DEPENDENT_SETTINGS = (
    # Only Postgres 17 and later have it.
    """
    SELECT pg_catalog.set_config('transaction_timeout', '0', false)
    WHERE pg_catalog.current_setting('transaction_timeout', true) IS NOT NULL
    """,
    # Left out of the path, `pg_catalog` is searched first. Stepwell's own names are qualified.
    """
    SELECT pg_catalog.set_config('search_path', pg_catalog.array_to_string(ARRAY(
        SELECT pg_catalog.quote_ident(name)
        FROM pg_catalog.unnest(pg_catalog.current_schemas(false)) AS name
        WHERE name <> 'pg_catalog'), ','), false)
    """,
    # The other values wait for the local disk too, and are the operator's choice for standbys.
    """
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') IN ('on', 'off')
    """,
)

# Statements, since PgBouncer refuses settings among a connection's options.
SET_UP = ";".join(
    [*(f"SET {name} = '{value}'" for name, value in SETTINGS.items()), *_DEPENDENT_SETTINGS]
)


def connect_options(url: str) -> dict[str, Any]:
    """Return the options to connect with. A default gives way to what the URL says."""
    given = conninfo_to_dict(url)
    defaults = {name: value for name, value in _DEFAULT_OPTIONS.items() if name not in given}
    # Planning a step's statement takes longer than running it, so it is prepared on its second use.
    return {**defaults, "autocommit": True, "client_encoding": "UTF8", "prepare_threshold": 1}
