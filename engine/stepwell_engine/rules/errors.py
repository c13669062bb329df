"""What the rules engine raises, and what a function raises to fail its task."""

from collections.abc import Iterable

from stepwell_schema.problems import Problem


class InvalidRuleset(ValueError):
    """The rules were refused. `problems` has every fault, each with its position."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class InvalidMessage(ValueError):
    """A run was given bad input. The text names the place and never quotes a value."""


class RuleError(Exception):
    """Raised by a function to fail its task with a code of its own."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
