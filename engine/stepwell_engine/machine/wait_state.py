"""What is stored of an instance's wait at an external task."""

from datetime import datetime

from msgspec import Struct


class EventWait(Struct, frozen=True, gc=False):
    """The events that answer a wait."""

    names: tuple[str, ...]
    digest: str
    """Of the key."""
    key: str | None
    """None if it is secret."""


class Wait(Struct, frozen=True, kw_only=True, gc=False):
    """One wait of an instance at an external task, and an outside worker's claim on it."""

    number: int
    """Counts the instance's waits. With the instance's id, it is the wait's id and its token."""
    task: str
    started_at: datetime
    deadline: datetime | None = None
    claims: int = 0
    """Counts the claims that were granted. The latest one's token ends in this number."""
    claimed_by: str | None = None
    claim_expires: datetime | None = None
    """The holder may still answer after this, until the claim is replaced."""
    reclaimable: bool
    """Whether the task is offered again when a claim expires."""
    expired_claims: int = 0
    offer_at: datetime | None = None
    """When it may be claimed again. None until the current claim's expiry is logged."""
    crash: str | None = None
    """What the current holder reported."""
    event: EventWait | None = None
    """If set, the wait is never offered or claimed."""
    notifies: bool = False
    link: str | None = None
    """The digest of its link's key."""

    def is_claimed(self, now: datetime) -> bool:
        return self.claim_expires is not None and self.claim_expires > now
