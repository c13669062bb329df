"""Schedules and webhooks."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stepwell_client.records.base import Record


@dataclass(frozen=True, kw_only=True)
class Schedule(Record):
    name: str
    process: str
    overlap: str
    paused: bool
    cron: str | None = None
    every: str | None = None
    tz: str | None = None
    channel: str | None = None
    input: Any = None
    """With its secrets masked."""
    labels: dict[str, str] = field(default_factory=dict)
    next_at: datetime | None = None
    last_at: datetime | None = None
    last_instance: str | None = None
    last_error: str | None = None
    skipped: int = 0
    last_skipped_at: datetime | None = None
    catch_up: int | None = None
    priority: str | None = None
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class Webhook(Record):
    name: str
    verify: dict[str, Any] = field(hash=False)
    """With its secret masked."""
    updated_at: datetime
    when: str | bool | None = None
    event: dict[str, Any] | None = field(default=None, hash=False)
    start: dict[str, Any] | None = field(default=None, hash=False)
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class WebhookDelivery(Record):
    time: datetime
    outcome: str
    count: int
    """Above 1 only for `unverified` requests, which are counted by reason."""
    reason: str | None = None
    event: str | None = None
    key: str | None = None
    instance_id: str | None = None
