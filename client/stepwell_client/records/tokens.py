"""API tokens."""

from dataclasses import dataclass, field
from datetime import datetime

from stepwell_client.records.base import Record


@dataclass(frozen=True, kw_only=True)
class _TokenFields(Record):
    id: str
    perms: tuple[str, ...]
    label: str | None = None
    subject: str | None = None
    groups: tuple[str, ...] = ()
    processes: tuple[str, ...] | None = None
    """None is all of them."""
    expires_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class NewToken(_TokenFields):
    token: str = field(repr=False)
    """The secret, which the server never shows again."""


@dataclass(frozen=True, kw_only=True)
class Token(_TokenFields):
    created_at: datetime
    last_used_at: datetime | None = None
    revoked_at: datetime | None = None
