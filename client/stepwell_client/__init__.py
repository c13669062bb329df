"""The client of Stepwell, a durable process engine.

Start with `Client` or `AsyncClient`, and `Worker` for external tasks.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from stepwell_client.client import Client
from stepwell_client.errors import (
    BadReply,
    CannotUpgrade,
    Conflict,
    Forbidden,
    Invalid,
    NoReply,
    NotFound,
    StepwellError,
    TaskError,
    Unauthenticated,
    Unavailable,
    Unreachable,
    WaitTimeout,
)
from stepwell_client.records import (
    Abandonment,
    AppliedDefinition,
    AppliedRuleset,
    Cancellation,
    Channel,
    ChannelMember,
    DefinitionSummary,
    Diagnosis,
    Ending,
    Evaluation,
    EventReceipt,
    Explanation,
    Export,
    ExportedFile,
    ExternalTask,
    Instance,
    InstanceSummary,
    LimitQueues,
    LimitReset,
    LiveVersions,
    LockQueue,
    LogEntry,
    NewToken,
    ProblemGroup,
    PromotedProcess,
    Promotion,
    RateLimitQueue,
    Renewal,
    Repair,
    Retried,
    RulesetSummary,
    RunningUndo,
    Schedule,
    SignalReceipt,
    StaleRef,
    StartedInstance,
    StoredDefinition,
    StoredRuleset,
    TaskWarning,
    Token,
    UnreadEvent,
    UnreadSignals,
    Upgrade,
    UpgradePreview,
    UpgradeProblem,
    VersionCount,
    Wait,
    Webhook,
    WebhookDelivery,
)

if TYPE_CHECKING:
    from stepwell_client.async_client import AsyncClient
    from stepwell_client.worker import ClaimedTask, HandlerOutcome, Worker, call_handler
else:
    # These are loaded when first used, so that commands and servers start without them.
    _MODULES = {
        "AsyncClient": "async_client",
        "ClaimedTask": "worker",
        "HandlerOutcome": "worker",
        "Worker": "worker",
        "call_handler": "worker",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Abandonment",
    "AppliedDefinition",
    "AppliedRuleset",
    "AsyncClient",
    "BadReply",
    "Cancellation",
    "CannotUpgrade",
    "Channel",
    "ChannelMember",
    "ClaimedTask",
    "Client",
    "Conflict",
    "DefinitionSummary",
    "Diagnosis",
    "Ending",
    "Evaluation",
    "EventReceipt",
    "Explanation",
    "Export",
    "ExportedFile",
    "ExternalTask",
    "Forbidden",
    "HandlerOutcome",
    "Instance",
    "InstanceSummary",
    "Invalid",
    "LimitQueues",
    "LimitReset",
    "LiveVersions",
    "LockQueue",
    "LogEntry",
    "NewToken",
    "NoReply",
    "NotFound",
    "ProblemGroup",
    "PromotedProcess",
    "Promotion",
    "RateLimitQueue",
    "Renewal",
    "Repair",
    "Retried",
    "RulesetSummary",
    "RunningUndo",
    "Schedule",
    "SignalReceipt",
    "StaleRef",
    "StartedInstance",
    "StepwellError",
    "StoredDefinition",
    "StoredRuleset",
    "TaskError",
    "TaskWarning",
    "Token",
    "Unauthenticated",
    "Unavailable",
    "Unreachable",
    "UnreadEvent",
    "UnreadSignals",
    "Upgrade",
    "UpgradePreview",
    "UpgradeProblem",
    "VersionCount",
    "Wait",
    "WaitTimeout",
    "Webhook",
    "WebhookDelivery",
    "Worker",
    "call_handler",
]
