"""What a search is given, and what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from stepwell_engine.offline.library import Branch

Kind: TypeAlias = Literal["effect_left", "in_doubt", "repeated", "crash", "endless", "broken"]
KINDS: tuple[Kind, ...] = get_args(Kind)

DEFAULT_MAX_STATES = 10_000


@dataclass(frozen=True, slots=True)
class Budget:
    states: int = DEFAULT_MAX_STATES
    """Time and memory are in proportion to it, since a state's work and size have limits too."""
    seconds: float | None = None
    """Of searching, with as much again for the replays. It makes the result depend on the load."""


class Fault(NamedTuple):
    """What a finding is reported once for."""

    kind: Kind
    process: str
    task: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    kind: Kind
    process: str
    """The one that has the task. It may be a child of the process that was explored."""
    task: str | None
    trace: list[str]
    """What happened, in order, as clauses of one sentence."""
    advice: str
    test: dict[str, Any] = field(repr=False)
    """The run, as an entry of a test file's `tests`."""
    loop: Sequence[str] = ()
    """For `endless`, all the tasks that go round."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Exploration:
    findings: list[Finding]
    states: int
    limits: list[str]
    """Why runs were left unsearched, if any were."""
    untaken: list[Branch]
    stand_ins: list[str]
    """The children that were missing, and so could end in any way."""

    @property
    def complete(self) -> bool:
        return not self.limits
