"""Signing in to the console with a token, and out."""

from stepwell_engine.operations.tokens import digest_of
from stepwell_engine.store import sessions, tokens
from stepwell_engine.store.database import Database
from stepwell_engine.store.sessions import Session as Session


def begin(database: Database, key: str, *, token: str) -> bool:
    """Sign a browser in. Returns False if the token is unknown or revoked."""
    with database.connection() as connection:
        if grant := tokens.find_unless_revoked(connection, digest_of(token.encode())):
            tokens.record_use_if_stale(connection, grant.token_id)
            sessions.insert(connection, digest_of(key.encode()), grant.token_id)
    return grant is not None


def find(database: Database, key: str) -> Session | None:
    """Look a session up. Nothing is cached, so revoking a token signs its browsers out at once."""
    with database.connection() as connection:
        return sessions.find_if_live(connection, digest_of(key.encode()))


def end(database: Database, key: str) -> None:
    with database.connection() as connection:
        sessions.delete(connection, digest_of(key.encode()))
