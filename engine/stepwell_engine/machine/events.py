"""Everything that can happen to an instance."""

from dataclasses import dataclass
from typing import TypeAlias

from stepwell_engine.machine.call_queues import HeldBack
from stepwell_engine.machine.http import NoResponse, Response
from stepwell_engine.machine.pacing import Deferred
from stepwell_engine.machine.rule_runs import RulesNotRun, RulesRan
from stepwell_engine.machine.state import Instance, Signal
from stepwell_engine.machine.undo_state import Ending, Hold
from stepwell_engine.machine.wait_tokens import Token
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_schema.definition import Definition

# A worker's step


@dataclass(frozen=True, slots=True)
class Woken:
    """The instance is due, and a worker has claimed its step."""

    expiries: int = 0
    """How many workers in a row claimed this step and never finished it."""


@dataclass(frozen=True, slots=True)
class Withheld:
    """The worker sent nothing, because its lease may have expired."""


@dataclass(frozen=True, slots=True)
class Fault:
    """Stepwell itself went wrong on this instance."""

    message: str


CallResult: TypeAlias = Response | NoResponse | RulesRan | RulesNotRun
StepEvent: TypeAlias = Woken | CallResult | Withheld | Deferred | HeldBack | Fault


# An operator's commands, as each instance of the tree meets them


@dataclass(frozen=True, slots=True)
class Pause:
    pass


@dataclass(frozen=True, slots=True)
class Resume:
    pass


@dataclass(frozen=True, slots=True)
class Cancel:
    ending: Ending | None = None
    """Given to the top of the stop, which decides about the undos of all below it."""
    drops_undos: bool = False
    any_undos: bool = False
    """Whether any of the instances that are being stopped has pending undos."""
    is_final: bool = False
    """A person's cancel. After a timeout or a join's stop, a retry may let the instance go on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reopen:
    """A retry or a supply lets the instance go on, or lets some of its settled children."""

    children: int = 0
    """How many of its settled children are reopened with it."""
    behind_window: bool = False
    is_stopping: bool = False
    """It belongs to a stop that was held, and goes on with that."""
    restarts_children: bool = False
    still_failed: Instance | None = None
    hold: Hold | None = None
    """This and `still_failed` come from descendants that are not being repaired."""


@dataclass(frozen=True, slots=True)
class Restart:
    behind_window: bool


@dataclass(frozen=True, slots=True)
class Supply:
    answer: str
    """JSON text."""


# What relatives do


@dataclass(frozen=True, slots=True)
class ChildSettled:
    child: Instance


@dataclass(frozen=True, slots=True)
class UndoAll:
    behind_window: bool = False


@dataclass(frozen=True, slots=True)
class DescendantFailed:
    descendant: Instance


@dataclass(frozen=True, slots=True)
class Admitted:
    """Its parent's concurrency window has room for it."""


# What callers do with external tasks


@dataclass(frozen=True, slots=True)
class Answered:
    token: Token
    answer: str
    """JSON text."""
    by: Principal


@dataclass(frozen=True, slots=True)
class Signalled:
    definition: Definition
    task: str
    answer: str
    """JSON text."""
    by: Principal = EVERYONE


@dataclass(frozen=True, slots=True)
class Released:
    token: Token
    signal: Signal | None
    """The oldest signal that is buffered for the task."""
    by: Principal


@dataclass(frozen=True, slots=True)
class Crashed:
    token: Token
    message: str
    by: Principal


@dataclass(frozen=True, slots=True)
class ClaimExpired:
    """A caller has met an expired claim before the instance's own timer did."""


Command: TypeAlias = (
    Pause
    | Resume
    | Cancel
    | Reopen
    | Restart
    | Supply
    | UndoAll
    | ChildSettled
    | DescendantFailed
    | Admitted
    | Answered
    | Signalled
    | Released
    | Crashed
    | ClaimExpired
)
"""An event that is decided under the instance's row lock, and needs no worker."""
