"""Binds a custom function to a task."""

from collections.abc import Callable
from typing import Any

from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.logic import Compiler, log
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.model import Function
from stepwell_engine.rules.results import Outcome
from stepwell_engine.rules.task_context import TaskContext
from stepwell_engine.rules.values import copy_of

_STATUSES = range(2**16)


def bind(name: str, function: Callable[..., Any], config: Any, compiler: Compiler) -> Function:
    """Bind a custom function to a task's input. Errors from its `prepare` pass through."""
    prepare = getattr(function, "prepare", None)
    prepared = prepare(config) if prepare else None

    def run(message: Message) -> int | Outcome:
        try:
            # A copy, or a function that alters its config would alter the ruleset.
            given = prepared if prepare else copy_of(config)
            return _ending(function(TaskContext(message, compiler), given))
        except RuleError:
            raise
        except (Exception, SystemExit):
            place = (message.workflow_id, message.task_id)
            log.exception("the function %r failed in rule %r, task %r", name, *place)
            raise RuleError(
                "FUNCTION_ERROR", f'the function "{name}" failed; see the log'
            ) from None

    return run


def unavailable(code: str, text: str) -> Function:
    """Return a function that fails its task, in place of one that has become unusable."""

    def run(message: Message) -> int:
        raise RuleError(code, text)

    return run


def _ending(returned: object) -> int | Outcome:
    if returned is None or returned is Outcome.SUCCESS:
        return 200
    if isinstance(returned, Outcome):
        return returned
    if isinstance(returned, int) and not isinstance(returned, bool) and int(returned) in _STATUSES:
        return int(returned)
    raise TypeError(f"it must return None, an Outcome or a status, not {returned!r}")
