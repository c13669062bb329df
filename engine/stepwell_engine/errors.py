"""Why an operation was refused. `code` is the API's error code."""

from collections.abc import Sequence

from stepwell_schema.problems import Problem


class EngineError(Exception):
    code = "internal"


class Invalid(EngineError):
    """The request can never succeed as written."""

    code = "invalid"

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = problems


class NotFound(EngineError):
    code = "not_found"


class Conflict(EngineError):
    """The target's present state forbids it."""

    code = "conflict"


class Unavailable(EngineError):
    """The database cannot be reached. A write that was under way may or may not have committed."""

    code = "unavailable"


class SetupError(Exception):
    """A setting, a server or a migration is missing. The message says what to do about it."""
