"""What an instance stores of its definition's lock."""

from msgspec import Struct

from stepwell_schema.time import Duration


class Lock(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """The lock that an instance needs. Its key and limit are fixed when the instance is created."""

    digest: str
    """Of the key."""
    key: str | None = None
    """None if it is secret."""
    limit: int
    timeout: Duration | None = None
    """The definition's, which runs while the instance waits, with no step to look it up."""
    is_held: bool = False


def is_lacking(lock: Lock | None) -> bool:
    """Whether an instance has this lock in its definition, and does not hold it."""
    return lock is not None and not lock.is_held
