"""What is wrong with a document, and where."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from stepwell_schema.near_miss import nearest
from stepwell_schema.values import dumps

Path: TypeAlias = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[A-Za-z_$][\w$-]*")


def path_text(path: Path) -> str:
    """Spell a path as people write it: `tasks[1].action.headers["a.b"]`."""
    parts = (
        f".{key}" if isinstance(key, str) and _PLAIN_KEY.fullmatch(key) else f"[{dumps(key)}]"
        for key in path
    )
    return "".join(parts).removeprefix(".")


def place_text(path: Path, task: str | None) -> str:
    """Name a place in a definition: `task "ship", switch[0].case`."""
    if task is None:
        return path_text(path)
    return ", ".join(filter(None, [f"task {dumps(task)}", path_text(path[2:])]))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The tail of a message, `; did you mean "ship"?`, or nothing if no word is near."""
    near = nearest(word, known)
    return "" if near is None else f"; did you mean {dumps(near)}?"


@dataclass(frozen=True, slots=True)
class Problem:
    path: Path
    """From the root of the document."""
    message: str
    task: str | None = None
    """The id of the task that `path` lies in."""
    rule: str | None = None
    """`required` or `min`, for a required field that is missing or empty."""
    excerpt: str | None = None
    """A line of an expression, and under it a caret at the fault."""

    def __str__(self) -> str:
        text = ": ".join(filter(None, [place_text(self.path, self.task), self.message]))
        return f"{text}\n{self.excerpt}" if self.excerpt else text


@dataclass(frozen=True, slots=True)
class Problems:
    """A place in a document, and the list that all its places report to.

    Readers report and carry on, so that one pass finds every problem.
    """

    found: list[Problem] = field(default_factory=list)
    path: Path = ()
    task: str | None = None

    def at(self, *keys: str | int) -> "Problems":
        return Problems(self.found, (*self.path, *keys), self.task)

    def in_task(self, task: str) -> "Problems":
        """The same place, `tasks[i]`, with the name that messages call it by."""
        return Problems(self.found, self.path, task)

    def add(self, message: str, *, rule: str | None = None, excerpt: str | None = None) -> None:
        self.found.append(Problem(self.path, message, self.task, rule, excerpt))
