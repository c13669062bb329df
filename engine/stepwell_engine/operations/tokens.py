"""Make, list, revoke and look up API tokens.

These take a database in place of an engine, since the first token is made with no server running.
No error repeats what it was given, which could be a token in the wrong place.
"""

import hashlib
import logging
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated
from uuid import UUID

import psycopg

from stepwell_engine.errors import Invalid, NotFound, SetupError, Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.records import (
    Id,
    Object,
    Record,
    Time,
    about,
)
from stepwell_engine.settings import MAX_TOKEN_NAMES, PERMISSIONS, SeedToken
from stepwell_engine.store import tokens
from stepwell_engine.store.database import Connection, Database, connect
from stepwell_engine.store.tokens import Grant as Grant
from stepwell_schema.time import time_text
from stepwell_schema.values import name_fault

logger = logging.getLogger("stepwell.tokens")

TOKEN_PREFIX = "stepwell_sk_"

MAX_LIFETIME_MS = 3650 * 24 * 60 * 60 * 1000

_RANDOM_BYTES = 32


Permissions = list[Annotated[str, about(example="read", enum=list(PERMISSIONS))]]


class _Token(Record, kw_only=True):
    id: Id
    label: str | None = None
    perms: Permissions
    subject: Annotated[str | None, about("The person whose token it is.")] = None
    groups: Annotated[list[str] | None, about("The groups that its holder is in.")] = None
    processes: Annotated[list[str] | None, about("If given, it reaches no others.")] = None
    expires_at: Time | None = None


class NewToken(_Token, kw_only=True):
    """The token."""

    token: Annotated[str, about(example=f"{TOKEN_PREFIX}{'EXAMPLE' * 6}0")]


class ListedToken(_Token, kw_only=True):
    created_at: Time
    last_used_at: Time | None = None
    revoked_at: Time | None = None


def create_token(
    database: Database,
    perms: object,
    *,
    label: str | None = None,
    subject: str | None = None,
    groups: object = None,
    processes: object = None,
    expires_in_ms: int | None = None,
) -> NewToken:
    """Make a token. Only its hash is stored, so its text can never be shown again."""
    granted = _checked_perms(perms)
    if label and (fault := name_fault(label)):
        raise Invalid(f"label: {fault}")
    # An empty value is refused, since dropping it would make a token that can do more.
    if subject is not None:
        _check_name("subject", subject)
    in_groups = [] if groups is None else _checked_names("groups", groups)
    reached = None if processes is None else _checked_names("processes", processes)
    if reached == []:
        raise Invalid("processes: must name at least one; leave it out to allow them all")
    if expires_in_ms is not None and not 1 <= expires_in_ms <= MAX_LIFETIME_MS:
        raise Invalid(f"expires_in_ms: must be 1 to {MAX_LIFETIME_MS}, which is 3,650 days")
    token = TOKEN_PREFIX + secrets.token_urlsafe(_RANDOM_BYTES)
    with database.connection() as connection:
        row = tokens.insert(
            connection,
            new_id(),
            digest_of(token.encode()),
            label=label or None,
            perms=granted,
            subject=subject,
            groups=in_groups,
            processes=reached,
            expires_in_ms=expires_in_ms,
        )
    return NewToken(token=token, **_shared_fields(row))


def list_tokens(database: Database) -> list[ListedToken]:
    with database.connection() as connection:
        return [_summary(row) for row in tokens.list_newest_first(connection)]


def revoke_token(database: Database, token_id: str) -> None:
    try:
        parsed = UUID(token_id)
    except ValueError:
        raise NotFound("no token has that id; give the id that the list of tokens shows") from None
    with database.connection() as connection:
        if not tokens.revoke_unless_revoked(connection, parsed):
            raise NotFound("no token has that id, or it is already revoked")


def grant_of(database: Database, token: bytes) -> Grant | None:
    """Look up a token that is in force. Nothing is cached, so a revocation holds at once."""
    try:
        with database.connection() as connection:
            grant = tokens.find_if_in_force(connection, digest_of(token))
            if grant and grant.should_record_use:
                # A full disk can still serve reads.
                with suppress(psycopg.errors.DiskFull):
                    tokens.record_use_if_stale(connection, grant.token_id)
    except psycopg.Error as error:
        logger.error("a token could not be looked up: %s", error)
        raise Unavailable("the token cannot be looked up") from error
    return grant


def store_seed_tokens(database_url: str, seeds: Sequence[SeedToken] | None) -> bool:
    """Make the stored tokens agree with the seed file, and say whether any token is usable.

    With no file, `seeds` is None and nothing changes: another server may be the one that has it.
    """
    try:
        with connect(database_url) as connection:
            if seeds is not None:
                _replace_seeds(connection, seeds)
            return tokens.any_usable(connection)
    except psycopg.Error as error:
        reason = str(error).partition("\n")[0]
        raise SetupError(
            f"Cannot set up tokens ({reason}). "
            "Check that STEPWELL_DATABASE_URL names a migrated database that takes writes."
        ) from None


def _replace_seeds(connection: Connection, seeds: Sequence[SeedToken]) -> None:
    by_digest = {digest_of(seed.token.encode()): seed for seed in seeds}
    with connection.transaction():
        tokens.lock_seeds(connection)
        for digest, seed in by_digest.items():
            tokens.put_seed(connection, new_id(), digest, seed)
        tokens.revoke_seeds_except(connection, list(by_digest))


def digest_of(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()


def _checked_perms(perms: object) -> list[str]:
    choices = ", ".join(PERMISSIONS)
    if not isinstance(perms, list) or not perms:
        raise Invalid(f"perms: must be a list of one or more of {choices}")
    for index, name in enumerate(perms):
        if name not in PERMISSIONS:
            raise Invalid(f"perms[{index}]: must be one of {choices}")
    return list(dict.fromkeys(perms))


def _checked_names(field: str, names: object) -> list[str]:
    if not isinstance(names, list) or len(names) > MAX_TOKEN_NAMES:
        raise Invalid(f"{field}: must be a list of at most {MAX_TOKEN_NAMES} names")
    for index, name in enumerate(names):
        _check_name(f"{field}[{index}]", name)
    return list(dict.fromkeys(names))


def _check_name(field: str, name: object) -> None:
    if not isinstance(name, str) or not name:
        raise Invalid(f"{field}: must be a string that is not empty")
    if fault := name_fault(name):
        raise Invalid(f"{field}: {fault}")


def _shared_fields(row: tokens.TokenRow) -> Object:
    return {
        "id": str(row.id),
        "label": row.label,
        "perms": row.perms,
        "subject": row.subject,
        "groups": row.groups or None,
        "processes": row.processes,
        "expires_at": time_text(row.expires_at) if row.expires_at else None,
    }


def _summary(row: tokens.TokenRow) -> ListedToken:
    return ListedToken(
        **_shared_fields(row),
        created_at=time_text(row.created_at),
        last_used_at=time_text(row.last_used_at) if row.last_used_at else None,
        revoked_at=time_text(row.revoked_at) if row.revoked_at else None,
    )
