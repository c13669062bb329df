"""The database migrations. Everything they make lives in the Postgres schema `stepwell`.

To add one, run `python -m stepwell_migrations "What it adds"`, fill in the new script, and append
its revision to `stepwell_engine.preflight.REVISIONS`.
"""

import psycopg
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError


def upgrade(database_url: str) -> None:
    """Apply what is missing, all or nothing, or raise `psycopg.Error`. Runs may overlap."""
    # libpq reads the URL, so that it means the same here as it does to the servers.
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(database_url, client_encoding="UTF8", connect_timeout=10),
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
