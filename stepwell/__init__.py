"""Stepwell, a durable process engine. Start with `Client`."""

from stepwell.client import Client
from stepwell.errors import (
    BadReply,
    Conflict,
    Forbidden,
    Invalid,
    NoReply,
    NotFound,
    StepwellError,
    Unauthenticated,
    Unavailable,
    Unreachable,
    WaitTimeout,
)
from stepwell.records import (
    AppliedDefinition,
    DefinitionSummary,
    Instance,
    InstanceSummary,
    LogEntry,
    StartedInstance,
    StoredDefinition,
)

__all__ = [
    "AppliedDefinition",
    "BadReply",
    "Client",
    "Conflict",
    "DefinitionSummary",
    "Forbidden",
    "Instance",
    "InstanceSummary",
    "Invalid",
    "LogEntry",
    "NoReply",
    "NotFound",
    "StartedInstance",
    "StepwellError",
    "StoredDefinition",
    "Unauthenticated",
    "Unavailable",
    "Unreachable",
    "WaitTimeout",
]
