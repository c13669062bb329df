"""API tokens. Only their digests come this far."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from stepwell_engine.principal import Principal
from stepwell_engine.settings import SeedToken
from stepwell_engine.store.database import Connection


class TokenRow(NamedTuple):
    id: UUID
    label: str | None
    perms: list[str]
    subject: str | None
    groups: list[str]
    processes: list[str] | None
    expires_at: datetime | None
    created_at: datetime
    last_used_at: datetime | None
    revoked_at: datetime | None


class Grant(NamedTuple):
    """A token that is in force."""

    token_id: UUID
    perms: list[str]
    principal: Principal
    expires_in_ms: int | None
    should_record_use: bool


IN_FORCE = "revoked_at IS NULL AND coalesce(tokens.expires_at > stepwell.now(), true)"

_USE_IS_STALE = "(last_used_at IS NULL OR last_used_at <= stepwell.now() - interval '1 minute')"

# A read-only database can still serve reads, so it is not asked to record them.
GRANT_COLUMNS = f"""
    id, label, perms, subject, groups, processes,
    ceil(extract(epoch FROM tokens.expires_at - stepwell.now()) * 1000)::bigint,
    {_USE_IS_STALE} AND NOT current_setting('transaction_read_only')::boolean
"""

_ROW_COLUMNS = """
    id, label, perms, subject, groups, processes, expires_at, created_at, last_used_at, revoked_at
"""

_INSERT = f"""
INSERT INTO stepwell.tokens (id, digest, label, perms, subject, groups, processes, expires_at)
VALUES (%s, %s, %s, %s, %s, %s, %s, stepwell.now() + %s::bigint * interval '1 millisecond')
RETURNING {_ROW_COLUMNS}
"""

_LOCK_SEEDS = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'seedfile')})"

# The file can undo its own revocation, but not an admin's.
_PUT_SEED = """
INSERT INTO stepwell.tokens AS old (id, digest, label, perms, subject, groups, processes, seed)
VALUES (%s, %s, %s, %s, %s, %s, %s, 'listed')
ON CONFLICT (digest) DO UPDATE
SET label = excluded.label, perms = excluded.perms, subject = excluded.subject,
    groups = excluded.groups, processes = excluded.processes, seed = 'listed', revoked_at = NULL
WHERE old.revoked_at IS NULL OR old.seed = 'removed'
"""

# Their sessions go, so that putting a line back signs no browser in again.
_REVOKE_SEEDS_EXCEPT = """
WITH revoked AS (
    UPDATE stepwell.tokens SET seed = 'removed', revoked_at = stepwell.now()
    WHERE seed = 'listed' AND revoked_at IS NULL AND digest <> ALL(%s::bytea[])
    RETURNING id
)
DELETE FROM stepwell.sessions WHERE token_id IN (SELECT id FROM revoked)
"""

_FIND_IF_IN_FORCE = f"SELECT {GRANT_COLUMNS} FROM stepwell.tokens WHERE digest = %s AND {IN_FORCE}"

# Of the requests that find it stale together, one writes and none waits.
_RECORD_USE_IF_STALE = f"""
UPDATE stepwell.tokens SET last_used_at = stepwell.now()
WHERE id = (
    SELECT id FROM stepwell.tokens WHERE id = %s AND {_USE_IS_STALE} FOR UPDATE SKIP LOCKED
)
"""

_LIST = f"SELECT {_ROW_COLUMNS} FROM stepwell.tokens ORDER BY created_at DESC, id DESC"

_REVOKE_UNLESS_REVOKED = """
UPDATE stepwell.tokens SET revoked_at = coalesce(revoked_at, stepwell.now()), seed = NULL
WHERE id = %s AND (revoked_at IS NULL OR seed = 'removed')
"""

_ANY_USABLE = f"SELECT FROM stepwell.tokens WHERE {IN_FORCE} LIMIT 1"


def insert(
    connection: Connection,
    token_id: str,
    digest: bytes,
    *,
    label: str | None,
    perms: list[str],
    subject: str | None,
    groups: list[str],
    processes: list[str] | None,
    expires_in_ms: int | None,
) -> TokenRow:
    values = [token_id, digest, label, perms, subject, groups, processes, expires_in_ms]
    (row,) = connection.execute(_INSERT, values)
    return TokenRow(*row)


def lock_seeds(connection: Connection) -> None:
    """Make servers that start together apply their seed files one after the other."""
    connection.execute(_LOCK_SEEDS)


def put_seed(connection: Connection, token_id: str, digest: bytes, seed: SeedToken) -> None:
    """Store a line of the seed file. A known token keeps its id, and is the file's from here on."""
    limits = [seed.subject, list(seed.groups), list(seed.processes) or None]
    connection.execute(_PUT_SEED, [token_id, digest, seed.label, list(seed.perms), *limits])


def revoke_seeds_except(connection: Connection, digests: Sequence[bytes]) -> None:
    connection.execute(_REVOKE_SEEDS_EXCEPT, [list(digests)])


def find_if_in_force(connection: Connection, digest: bytes) -> Grant | None:
    row = connection.execute(_FIND_IF_IN_FORCE, [digest]).fetchone()
    return grant_from(row) if row else None


def grant_from(row: Sequence[Any]) -> Grant:
    """Read a row of `GRANT_COLUMNS`."""
    token_id, label, perms, subject, groups, processes, expires_in_ms, should_record_use = row
    principal = Principal(
        actor=subject or label or str(token_id),
        subject=subject,
        groups=frozenset(groups),
        is_admin="admin" in perms,
        processes=None if processes is None else frozenset(processes),
    )
    return Grant(token_id, perms, principal, expires_in_ms, should_record_use)


def record_use_if_stale(connection: Connection, token_id: UUID) -> None:
    connection.execute(_RECORD_USE_IF_STALE, [token_id])


def list_newest_first(connection: Connection) -> list[TokenRow]:
    return [TokenRow(*row) for row in connection.execute(_LIST)]


def revoke_unless_revoked(connection: Connection, token_id: UUID) -> bool:
    return connection.execute(_REVOKE_UNLESS_REVOKED, [token_id]).rowcount == 1


def any_usable(connection: Connection) -> bool:
    return connection.execute(_ANY_USABLE).rowcount == 1
