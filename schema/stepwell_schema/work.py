"""Limits on computing. Work is counted, not timed, so every worker agrees."""

MAX_WORK = 20_000_000
"""For one task. A unit is about what it takes to apply one operator, or to visit one element."""
BYTES_PER_UNIT = 32
"""Of text that is searched or compared, and of values that are built."""

TOO_MUCH_WORK = f"the task takes more than the limit of {MAX_WORK:,} units of work"


class OutOfWork(Exception):
    """More work was asked of a meter than it had left."""


class Meter:
    """Counts work down from a limit. The hottest loops subtract from `left` to save a call."""

    __slots__ = ("left",)

    def __init__(self, limit: int) -> None:
        self.left = limit

    @property
    def is_spent(self) -> bool:
        return self.left < 0

    def spend(self, units: int) -> None:
        """Count work that is about to be done, and call `run_out` if it is too much."""
        self.left -= units
        if self.left < 0:
            self.run_out()

    def try_spend(self, units: int) -> bool:
        """Count work, and return whether it was within the limit."""
        self.left -= units
        return self.left >= 0

    def run_out(self) -> None:
        raise OutOfWork


class Allowance(Meter):
    """The work left to one task, which its expressions and schema checks share."""

    __slots__ = ()

    def __init__(self) -> None:
        self.left = MAX_WORK
