"""Bringing a database up to this release."""

import psycopg

from stepwell_engine.errors import SetupError
from stepwell_engine.preflight import REVISIONS, applied_revision


def migrate(database_url: str) -> bool:
    """Whether there was anything to do."""
    if applied_revision(database_url) == REVISIONS[-1]:
        return False
    # Alembic is slow to import, and most starts do not need it.
    from stepwell_migrations import upgrade

    try:
        upgrade(database_url)
    except psycopg.errors.InsufficientPrivilege as error:
        raise SetupError(
            f"The user in STEPWELL_DATABASE_URL may not migrate ({error.diag.message_primary}). "
            "Grant it CREATE on the database, or make it the owner of a schema named `stepwell`."
        ) from None
    except psycopg.Error as error:
        raise SetupError(f"The migration failed: {error}") from None
    return True
