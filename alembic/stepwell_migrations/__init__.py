"""The database migrations. Everything they make lives in the Postgres schema `stepwell`.

To add one, run `python -m stepwell_migrations "What it adds"`, fill in the new script, and append
its revision to `stepwell_engine.preflight.REVISIONS`.
"""

from functools import partial
from typing import Any

import psycopg
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError

# A role's limits are meant for queries, and a migration may rewrite a table or wait for another.
_SETTINGS = """
    SET statement_timeout = 0;
    SET lock_timeout = 0;
    SET idle_session_timeout = 0;
    SET idle_in_transaction_session_timeout = 0;
    SET search_path = pg_catalog;
    SET TimeZone = 'UTC';
    SET DateStyle = 'ISO, MDY';
    SET IntervalStyle = 'postgres';
    SET standard_conforming_strings = on;
    SET array_nulls = on;
    SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'transaction_timeout';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""


def upgrade(database_url: str) -> None:
    """Apply what is missing, all or nothing, or raise `psycopg.Error`. Runs may overlap."""
    # libpq reads the URL, so that it means the same here as it does to the servers.
    engine = create_engine(
        "postgresql+psycopg://",
        creator=partial(_connect, database_url),
        poolclass=NullPool,
        # A run that waited for another must see what that one committed.
        isolation_level="READ COMMITTED",
    )
    config = alembic_config()
    try:
        with engine.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except DBAPIError as error:
        raise error.orig or error from None


def _connect(url: str) -> psycopg.Connection[Any]:
    options: dict[str, Any] = {"connect_timeout": 10, "application_name": "stepwell"}
    options |= conninfo_to_dict(url) | {"client_encoding": "UTF8"}
    connection = psycopg.connect(autocommit=True, **options)
    connection.execute(_SETTINGS)
    connection.autocommit = False
    return connection


def revisions() -> list[str]:
    """Every revision, oldest first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return [script.revision for script in scripts.walk_revisions()][::-1]


def head_revision() -> str:
    return revisions()[-1]


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "stepwell_migrations:.")
    return config
