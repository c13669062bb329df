"""The rules engine: it runs dataflow-rs rule JSON on a message. No I/O."""

from stepwell_engine.rules.discovery import installed_functions
from stepwell_engine.rules.errors import InvalidMessage, InvalidRuleset, RuleError
from stepwell_engine.rules.limits import Limits
from stepwell_engine.rules.results import Outcome, Result
from stepwell_engine.rules.review import review_stored
from stepwell_engine.rules.ruleset import Ruleset, StoredRuleset
from stepwell_engine.rules.task_context import TaskContext

__all__ = [
    "InvalidMessage",
    "InvalidRuleset",
    "Limits",
    "Outcome",
    "Result",
    "RuleError",
    "Ruleset",
    "StoredRuleset",
    "TaskContext",
    "installed_functions",
    "review_stored",
]
