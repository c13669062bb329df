"""What a run gives back, and what it raises."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

MAX_PATH_SHOWN = 40


class Failure(AssertionError):
    """A run could not reach its end, or did not end as its test expects."""


class Endless(Failure):
    """A run was stopped at its limit of tasks."""


class Refused(Failure):
    """An outcome names someone who may not answer its task."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """One attempt of a fetch, external or `rules` task."""

    elapsed: timedelta
    """From the start of the run."""
    body: Any
    """A fetch's body, as a value if it was sent as JSON. For the others, the action's `input`."""
    method: str | None = None
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names in lower case."""
    form: Mapping[str, str | list[str]] | None = None
    """The decoded fields of a URL-encoded body, by names such as `a[b]`. A repeat gives a list."""
    assignee: list[str] | None = None
    exclude: list[str] | None = None
    """The names that these keys of an external task gave. None if it lacks the key."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    status: str
    """`completed`, `raised`, `failed`, `cancelled` or `paused`."""
    error_code: str | None
    error: str | None
    output: Any
    vars: dict[str, Any] = field(default_factory=dict)
    """The variables as the process left them."""
    labels: dict[str, str] = field(default_factory=dict)
    """Those that the definition gave the process."""
    path: list[str]
    """The tasks that the process entered, without its children's. A retry is no new entry."""
    undone: list[str] = field(default_factory=list)
    """The tasks whose undos were completed, in that order. A child's is named `process.task`."""
    pending_undos: int = 0
    """How many the whole tree is left with."""
    held: bool = False
    """Whether a failure is held for a person, at the root or at a child that a join went past."""
    crashes: list[str] = field(default_factory=list)
    """Each crash of a real handler, with its task and traceback."""
    elapsed: timedelta
    requests: Mapping[str, list[Request]] = field(repr=False)
    """Of the whole tree, in order, both by task id and by `process.task`."""


def path_taken(path: Sequence[str]) -> str:
    if len(path) > MAX_PATH_SHOWN:
        half = MAX_PATH_SHOWN // 2
        path = [*path[:half], f"({len(path) - 2 * half} more)", *path[-half:]]
    return " > ".join(path)
