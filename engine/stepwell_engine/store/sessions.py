"""Browsers that have signed in to the console. Only the digests of their keys come this far."""

from typing import NamedTuple
from uuid import UUID

from stepwell_engine.store.database import Connection

HOURS = 12
MAX_FOR_TOKEN = 1000


class Session(NamedTuple):
    token_id: UUID
    label: str | None
    perms: list[str]


_INSERT = f"""
WITH dropped AS (
    DELETE FROM stepwell.sessions WHERE expires_at <= stepwell.now() OR digest IN (
        SELECT digest FROM stepwell.sessions WHERE token_id = %(token_id)s
        ORDER BY expires_at DESC OFFSET {MAX_FOR_TOKEN - 1})
)
INSERT INTO stepwell.sessions (digest, token_id, expires_at)
VALUES (%(digest)s, %(token_id)s, stepwell.now() + interval '{HOURS} hours')
"""

_FIND_IF_LIVE = """
SELECT t.id, t.label, t.perms FROM stepwell.sessions s JOIN stepwell.tokens t ON t.id = s.token_id
WHERE s.digest = %s AND s.expires_at > stepwell.now() AND t.revoked_at IS NULL
"""


def insert(connection: Connection, digest: bytes, token_id: UUID) -> None:
    """Store a session. Delete those that have expired, and the token's oldest beyond the limit."""
    connection.execute(_INSERT, {"digest": digest, "token_id": token_id})


def find_if_live(connection: Connection, digest: bytes) -> Session | None:
    row = connection.execute(_FIND_IF_LIVE, [digest]).fetchone()
    return Session(*row) if row else None


def delete(connection: Connection, digest: bytes) -> None:
    connection.execute("DELETE FROM stepwell.sessions WHERE digest = %s", [digest])
