"""What the rules engine raises, and what a function raises to fail its task."""

from collections.abc import Iterable

from stepwell_client.errors import StepwellError
from stepwell_schema.problems import Problem


class InvalidRuleset(StepwellError, ValueError):
    """The rules were refused. `problems` has every fault, each with its position."""

    code = "invalid"

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.problems,)


class InvalidMessage(StepwellError, ValueError):
    """A run was given bad input. The text names the place and never quotes a value."""

    code = "invalid"


class RuleError(Exception):
    """Raised by a function to fail its task with a code of its own."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
