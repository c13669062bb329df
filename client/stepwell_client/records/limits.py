"""Rate limits and locks."""

from dataclasses import dataclass, field
from datetime import datetime

from stepwell_client.records.base import Record


@dataclass(frozen=True, kw_only=True)
class RateLimitQueue:
    id: str
    """The SHA-256 of its key, which is not stored."""
    waiting: int
    next_at: datetime
    process: str | None = None
    task: str | None = None
    """Where the newest attempt was made."""
    spacing_us: int | None = None
    held_until: datetime | None = None
    """The end of a `Retry-After`."""


@dataclass(frozen=True, kw_only=True)
class LockQueue:
    id: str
    limit: int
    holders: int
    waiters: int
    holder_ids: list[str] = field(hash=False)
    key: str | None = None
    """None if it is secret."""
    waiting_since: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class LimitQueues(Record):
    rate_limits: list[RateLimitQueue] = field(hash=False)
    locks: list[LockQueue] = field(hash=False)


@dataclass(frozen=True, kw_only=True)
class LimitReset(Record):
    rate_limit: bool
    """Whether a rate limit had that key or id."""
    lock: dict[str, int] | None = field(default=None, hash=False)
    """If a lock had it: the entries `removed`, the waiters `admitted`, and its `holders` now."""
