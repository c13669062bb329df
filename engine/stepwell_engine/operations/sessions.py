"""Signing in to the console with a token, and out."""

from stepwell_engine.operations.tokens import Grant, digest_of
from stepwell_engine.store import sessions, tokens
from stepwell_engine.store.database import Database


def begin(database: Database, key: str, *, token: str) -> bool:
    """Sign a browser in. Returns False if the token is unknown, revoked or expired."""
    with database.connection() as connection:
        if grant := tokens.find_if_in_force(connection, digest_of(token.encode())):
            tokens.record_use_if_stale(connection, grant.token_id)
            sessions.insert(connection, digest_of(key.encode()), grant.token_id)
    return grant is not None


def find(database: Database, key: str) -> Grant | None:
    """Return a session's token. Nothing is cached, so the session ends as soon as that does."""
    with database.connection() as connection:
        return sessions.find_if_live(connection, digest_of(key.encode()))


def end(database: Database, key: str) -> None:
    with database.connection() as connection:
        sessions.delete(connection, digest_of(key.encode()))
