"""What an instance remembers for undoing. One that has nothing to undo stores none of it."""

from typing import Literal, TypeAlias

from msgspec import Struct

Risk: TypeAlias = Literal["undo", "only_once"]
"""Why it matters whether a task's action took effect. A task with both keys counts as `undo`."""


class Undo(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An entry on an instance's stack: the undo of one task, or those of one task's children."""

    number: int
    """Its place on the stack. The oldest is 1."""
    task: str
    """The side task to run, or the task that spawned the children."""
    pool: str
    calls: bool = False
    spawn_step: int | None = None
    """Names the children. None for the instance's own undo."""
    concurrency: int | None = None
    scope: str | None = None
    """The JSON text of an `UndoScope`. It is loaded only by the step that runs the undo."""


class Undos(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A summary of the stack, whose entries are stored apart."""

    newest: Undo | None = None
    pending: int = 0
    done: int = 0
    """This and `pending` count only the instance's own undos."""
    has_had_own: bool = False
    children_from: int | None = None
    """The step of the oldest spawn that is on the stack."""

    @property
    def depth(self) -> int:
        return self.newest.number if self.newest else 0


class Ending(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How an instance is to end, once it has stopped and its undos have run."""

    status: Literal["completed", "raised", "failed", "cancelled"]
    code: str | None = None
    error: str | None = None
    drops_undos: bool = False
    stopped_at: "StoppedAt | None" = None
    """Set once the undoing has begun."""
    has_settled: bool = False
    """Whether it had settled before, and was opened again only to be undone."""


class StoppedAt(Struct, frozen=True, omit_defaults=True):
    """The fields of an instance that undoing overwrites, and gives back at its end."""

    task: str
    spawn_step: int | None = None
    children: int = 0
    joining: "Join | None" = None


class Hold(Struct, frozen=True):
    """A reason not to undo without a person, found at an instance or at a failed descendant."""

    reason: Risk | Literal["asked"]
    """`asked` is an `engine.*` failure or `on_failure: hold`. The rest mean an unknown effect."""
    code: str
    message: str


class Join(Struct, frozen=True, omit_defaults=True):
    """How the current task's children end it, where that is not by all of them settling."""

    kind: Literal["fail_fast", "settled", "first"]
    decided_by: int | None = None
    """The position of the child on whose account the others were stopped."""
    has_raise: bool = False
    """A child raised under `fail_fast`. No repair changes that, so the others stay stopped."""
