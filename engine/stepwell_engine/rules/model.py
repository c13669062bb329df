"""The compiled form of a ruleset: rules, groups, tasks and loops."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from stepwell_engine.rules.conditions import Condition
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.paths import DottedPath
from stepwell_engine.rules.results import Outcome


@dataclass(frozen=True, slots=True)
class Failed:
    """What a function returns to end with status 500 and give a reason in its error."""

    reason: str


Function: TypeAlias = Callable[[Message], int | Outcome | Failed]
"""A function bound to its task's input. It may raise `RuleError`."""


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    condition: Condition | None
    function: Function
    continue_on_error: bool
    terminal: bool
    halt_on_failure: bool


@dataclass(frozen=True, slots=True)
class Group:
    id: str
    condition: Condition | None
    steps: "tuple[Task | Group, ...]"
    terminal: bool


@dataclass(frozen=True, slots=True)
class Loop:
    init: int
    max: int
    increment: int
    counter: DottedPath | None


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    priority: int
    condition: Condition | None
    steps: tuple[Task | Group, ...]
    continue_on_error: bool
    loop: Loop | None
    channel: str
    active: bool
    buckets: range | None


@dataclass(frozen=True, slots=True)
class ErrorContext:
    """The path at which a run lists its newest errors for rules to read, and how many."""

    keys: tuple[str, ...]
    limit: int
