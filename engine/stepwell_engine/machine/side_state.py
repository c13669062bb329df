"""What is stored for `notify` and `on_end`. An instance that has neither stores none of it."""

from datetime import datetime

from msgspec import Struct

from stepwell_engine.machine import slots
from stepwell_schema.definition import Definition


class SideRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Marks a row that is no instance to users, but runs a side task for its parent, the owner.

    It works in rounds: one for `on_end`, and one for each reminder of a wait.
    """

    started_at: datetime
    """The owner's."""
    deadline: datetime | None = None
    """That of the wait, after which no reminder begins."""
    count: int = 0
    """How many rounds have begun."""
    is_sending: bool = False
    """Whether a round is under way. If not, the next begins when the row is due."""
    is_stopped: bool = False
    """Its wait has ended, and it only waits for a call in flight, or for its child to stop."""


class OnEnd(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that it takes to begin an instance's `on_end` without its definition."""

    pool: str
    reads: tuple[str, ...]
    """The slots to copy."""
    is_owed: bool = False
    """Whether it has yet to begin for the coming ending, or for the present one."""
    told_failed_undo: bool = False
    """Whether it last began for a failed undo, so that the instance's own ending is untold."""


def on_end_of(definition: Definition, *, is_owed: bool = True) -> OnEnd | None:
    if (task := definition.on_end) is None:
        return None
    reads = [slots.INPUT] if any(root == "input" for root, _ in task.reads) else []
    if not task.reads.isdisjoint([("ending", "output"), ("ending", None)]):
        reads.append(slots.OUTPUT)
    return OnEnd(pool=task.pool, reads=tuple(reads), is_owed=is_owed)
