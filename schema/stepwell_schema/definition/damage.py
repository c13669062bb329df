"""Whether a refused definition was read well enough for its types to mean anything."""

from collections.abc import Sequence

from stepwell_schema.definition.model import Definition
from stepwell_schema.definition.routes import UNREADABLE_CODE
from stepwell_schema.problems import Problem

# Without one of these, names and guards go missing elsewhere.
_DECLARING_KEYS = (
    *("input_schema", "config_schema", "$defs", "result_schema", "responses", "raises"),
    *("vars_schema", "join", "event"),
    *("action", "accepted_status", "response_format", "output", "on_error", "code", "case", "goto"),
)
_LOCAL_TASK_KEYS = ("description", "timeout", "only_once", "pool", "rate_limit", "commit")
_LOCAL_ACTION_KEYS = (
    *("method", "headers", "query", "form", "auth", "tls"),
    *("for", "until", "tz", "concurrency", "assignee", "exclude", "priority"),
)


def types_can_be_checked(definition: Definition, problems: Sequence[Problem]) -> bool:
    """Whether its schemas and routes are as meant, so that no type error only echoes a problem."""
    stops = (stop for task in definition.tasks.values() for _, stop in task.stops())
    return all(map(_is_local, problems)) and all(stop.code != UNREADABLE_CODE for stop in stops)


def _is_local(problem: Problem) -> bool:
    if problem.excerpt is not None:
        return True  # A syntax error: the checker passes over that one expression.
    match problem.path:
        case ("on_end", *_) | ("tasks", _, "undo" | "notify", *_):
            return True  # A side task declares nothing that others read.
        case ("lock", *_):
            return True
    if problem.message.startswith("unknown key "):
        # The message quotes the key, and the one that was meant.
        return not any(f'"{key}"' in problem.message for key in _DECLARING_KEYS)
    match problem.path:
        case ("name" | "description" | "pool" | "timeout" | "on_failure" | "priority",):
            return True
        case ("tasks", _, "action", key, *_):
            return key in _LOCAL_ACTION_KEYS
        case ("tasks", _, "switch" | "on_error", _, key, *_):
            return key in ("retry", "not_reached", "raise", "panic")
        case ("tasks", _, key, *_):
            return key in _LOCAL_TASK_KEYS
    return False
