"""What is stored of a run. Every secret in it is masked already."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stepwell_engine.rules import Ruleset
from stepwell_schema.definition import Definition
from stepwell_schema.values import Json


@dataclass(frozen=True, slots=True)
class RecordedEntry:
    instance: str
    time: datetime
    event: str
    task: str
    message: str | None
    code: str | None
    data: str | None
    meta: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordedInstance:
    id: str
    number: int
    """Counts the instances of its process from 0, in the order of their creation."""
    version: int
    definition: Definition
    created_at: datetime
    scheduled_at: datetime | None
    status: str
    error_code: str | None
    pending_undos: int
    is_held: bool
    values: Mapping[str, Json]
    """By slot."""


@dataclass(frozen=True, slots=True)
class RecordedRuleset:
    version: int
    document: Mapping[str, Any]
    compiled: Ruleset | None
    """None if it calls a custom function, which a replay on the server must not do."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordedRun:
    instances: Sequence[RecordedInstance]
    """The first is the one that was asked for."""
    log: Sequence[RecordedEntry]
    """Of all the instances, in the order in which it was written."""
    definitions: Mapping[str, tuple[int, Definition]]
    """By name, with the version: the process, and all that it can spawn."""
    rulesets: Mapping[str, RecordedRuleset]
    config: Mapping[str, Mapping[str, Json]]
    """By process: the variables that have a value. One that may not be shown is masked."""
    gaps: Sequence[str] = field(default_factory=list)
    """What is known to be missing."""
