"""Stored definitions and rulesets, the channels that point at them, and evaluations."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stepwell_client.records.base import Record


@dataclass(frozen=True, kw_only=True)
class AppliedVersion(Record):
    name: str
    version: int
    saved: bool
    """False when a stored version with the same content was used again."""


@dataclass(frozen=True, kw_only=True)
class TaskWarning:
    """A likely fault of a definition, which does not refuse it."""

    kind: str
    task: str
    message: str


@dataclass(frozen=True, kw_only=True)
class AppliedDefinition(AppliedVersion):
    """The version that holds a definition."""

    warnings: tuple[TaskWarning, ...] = ()


class AppliedRuleset(AppliedVersion):
    """The version that holds a ruleset. Only the latest version is ever used again."""


@dataclass(frozen=True, kw_only=True)
class StoredVersion(Record):
    name: str
    version: int
    created_at: datetime
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class DefinitionSummary(StoredVersion):
    raises: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StoredDefinition(StoredVersion):
    definition: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Channel(Record):
    channel: str
    version: int
    actor: str | None = None


@dataclass(frozen=True, kw_only=True)
class StaleRef:
    """A child that its parent runs at a lower version than the channel has."""

    task_id: str
    child_name: str
    baked_version: int
    channel_version: int


@dataclass(frozen=True, kw_only=True)
class ChannelMember(Record):
    name: str
    version: int
    stale_refs: tuple[StaleRef, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PromotedProcess:
    name: str
    version: int


@dataclass(frozen=True, kw_only=True)
class Promotion(Record):
    promoted: tuple[PromotedProcess, ...]


class RulesetSummary(StoredVersion):
    """A version of a ruleset, without its rules."""


@dataclass(frozen=True, kw_only=True)
class StoredRuleset(RulesetSummary):
    rules: list[dict[str, Any]]
    error_context_path: str | None = None
    error_context_limit: int | None = None


@dataclass(frozen=True, kw_only=True)
class Evaluation(Record):
    """The message after a run of a ruleset."""

    name: str
    version: int
    outcome: str
    """`ok`, `rejected` or `error`."""
    data: Any
    metadata: Any
    temp_data: Any
    """These three are objects, unless a rule replaced one whole."""
    errors: list[dict[str, Any]]
    audit_trail: list[dict[str, Any]]
    trace: list[dict[str, Any]] | None = None
