"""Why an operation was refused. `code` is the API's error code."""

from collections.abc import Sequence

from stepwell_client.errors import SetupError as SetupError
from stepwell_schema.problems import Problem

MAX_PROBLEMS_SHOWN = 20


class EngineError(Exception):
    code = "internal"


class Invalid(EngineError):
    """The request can never succeed as written."""

    code = "invalid"

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = problems


class Unauthenticated(EngineError):
    code = "unauthenticated"


class TooLarge(EngineError):
    code = "too_large"


class Forbidden(EngineError):
    """The request is valid, but not from this caller."""

    code = "forbidden"


class NotFound(EngineError):
    code = "not_found"


class Conflict(EngineError):
    """The request is valid, but its target's present state does not allow it."""

    code = "conflict"


class Unavailable(EngineError):
    """The database cannot be reached. A write that was under way may or may not have committed."""

    code = "unavailable"


def refusal(
    subject: str,
    problems: Sequence[Problem],
    *,
    advice: str | None = None,
    shown: int = MAX_PROBLEMS_SHOWN,
) -> Invalid:
    """Build the error for a document with problems. Its message lists the first `shown`."""
    lines = [f"{subject}: {problem}" for problem in problems[:shown]]
    if len(problems) > shown:
        lines.append(f"and {len(problems) - shown} more problems")
    return Invalid("\n".join([*lines, advice] if advice else lines), problems)
