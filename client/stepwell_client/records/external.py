"""External tasks, and the signals and events that answer them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stepwell_client.records.base import Record


@dataclass(frozen=True, kw_only=True)
class ExternalTask(Record):
    """An external task that an instance is waiting at."""

    token: str
    process: str
    version: int
    task: str
    input: Any
    """The API's `external_input`."""
    waiting_since: datetime
    result_schema: Any = None
    raises: dict[str, Any] = field(default_factory=dict)
    """The codes that a `TaskError` may have, each with the schema of its data or None."""
    deadline: datetime | None = None
    assignee: list[str] | None = None
    exclude: list[str] | None = None
    claimed_by: str | None = None
    claim_expires: datetime | None = None
    traceparent: str | None = None
    """The W3C trace to do the work in, if the instance has one."""
    tracestate: str | None = None

    @property
    def instance_id(self) -> str:
        return self.token.partition(".")[0]


@dataclass(frozen=True, kw_only=True)
class Renewal(Record):
    renewed: list[str]
    lost: list[str]
    """No longer this worker's: stop, and do not release."""
    cancelled: list[str]
    """No longer wanted: stop and release, or resolve if the work is done already."""
    renew_before_ms: int


@dataclass(frozen=True, kw_only=True)
class SignalReceipt(Record):
    delivered: bool
    buffered: bool
    replayed: bool = False
    """Whether an earlier signal had the key, so that this is its reply."""


@dataclass(frozen=True, kw_only=True)
class EventReceipt(Record):
    delivered: bool
    buffered: bool
    instance_id: str | None = None
    """The instance whose wait it answered."""
    replayed: bool = False
    """Whether an earlier event had the name and id, so that this is its reply."""


@dataclass(frozen=True, kw_only=True)
class UnreadEvent(Record):
    name: str
    key: str
    created_at: datetime
    expires_at: datetime
    id: str | None = None
