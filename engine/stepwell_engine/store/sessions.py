"""Browsers that have signed in to the console. Only the digests of their keys come this far."""

from uuid import UUID

from stepwell_engine.store.database import Connection
from stepwell_engine.store.tokens import GRANT_COLUMNS, IN_FORCE, Grant, grant_from

HOURS = 12
MAX_FOR_TOKEN = 1000

_INSERT = f"""
WITH dropped AS (
    DELETE FROM stepwell.sessions WHERE expires_at <= stepwell.now() OR digest IN (
        SELECT digest FROM stepwell.sessions WHERE token_id = %(token_id)s
        ORDER BY expires_at DESC OFFSET {MAX_FOR_TOKEN - 1})
)
INSERT INTO stepwell.sessions (digest, token_id, expires_at)
VALUES (%(digest)s, %(token_id)s, stepwell.now() + interval '{HOURS} hours')
"""

_FIND_IF_LIVE = f"""
SELECT {GRANT_COLUMNS} FROM stepwell.sessions JOIN stepwell.tokens ON tokens.id = token_id
WHERE sessions.digest = %s AND sessions.expires_at > stepwell.now() AND {IN_FORCE}
"""


def insert(connection: Connection, digest: bytes, token_id: UUID) -> None:
    """Store a session. Delete those that have expired, and the token's oldest beyond the limit."""
    connection.execute(_INSERT, {"digest": digest, "token_id": token_id})


def find_if_live(connection: Connection, digest: bytes) -> Grant | None:
    row = connection.execute(_FIND_IF_LIVE, [digest]).fetchone()
    return grant_from(row) if row else None


def delete(connection: Connection, digest: bytes) -> None:
    connection.execute("DELETE FROM stepwell.sessions WHERE digest = %s", [digest])
