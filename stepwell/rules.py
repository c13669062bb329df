"""Run dataflow-rs rule JSON inside your own program, with no server. Start with `Ruleset`."""

from stepwell_engine.rules import (
    InvalidMessage,
    InvalidRuleset,
    Limits,
    Outcome,
    Result,
    RuleError,
    Ruleset,
    TaskContext,
)

__all__ = [
    "InvalidMessage",
    "InvalidRuleset",
    "Limits",
    "Outcome",
    "Result",
    "RuleError",
    "Ruleset",
    "TaskContext",
]
