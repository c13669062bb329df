"""How reading and evaluating an expression fail."""

from stepwell_schema.problems import Path, path_text
from stepwell_schema.values import Json, kind_of

_EXCERPT_REACH = 60


class EvaluationError(Exception):
    """A template failed at run time. The message holds no value, since any may be a secret."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(path, message)
        self.path = path
        self.message = message

    def __str__(self) -> str:
        return f"{path_text(self.path)}: {self.message}" if self.path else self.message


class Fault(Exception):
    """A run-time error on its way up to the leaf that knows its path."""


class InvalidSyntax(Exception):
    """The text breaks the grammar or a limit at `position`, an offset into the leaf's string."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.message = message
        self.position = position


def a_kind(value: Json) -> str:
    """What a message calls a value: `null`, `a string`, `an array`."""
    kind = kind_of(value)
    if value is None:
        return kind
    return f"an {kind}" if kind in ("array", "object") else f"a {kind}"


def excerpt(source: str, position: int) -> str:
    """The line of `source` around `position`, safe to print, with a caret under that place."""
    before = source[:position].rpartition("\n")[2]
    after = source[position:].partition("\n")[0]
    if len(before) > _EXCERPT_REACH:
        before = "..." + before[-_EXCERPT_REACH:]
    if len(after) > _EXCERPT_REACH:
        after = after[:_EXCERPT_REACH] + "..."
    line = "".join(character if character.isprintable() else " " for character in before + after)
    return f"{line}\n{' ' * len(before)}^"
