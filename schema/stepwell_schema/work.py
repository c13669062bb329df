"""How much computing one task may cause. It is counted, not timed, so every worker agrees."""

MAX_WORK = 20_000_000
"""A unit is about what it takes to apply one operator, or to visit one element."""
BYTES_PER_UNIT = 32
"""Of text that is searched or compared, and of values that are built."""

TOO_MUCH_WORK = f"the task takes more than the limit of {MAX_WORK:,} units of work"


class Allowance:
    """The work that is left, for all that shares it. Below zero it is spent."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = MAX_WORK
