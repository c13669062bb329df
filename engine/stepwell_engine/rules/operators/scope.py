"""One evaluation of an expression: what it can read, and how much more it may do."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from stepwell_engine.rules.limits import LimitExceeded
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.values import CONTAINER_BYTES, digits_of
from stepwell_schema.work import Meter

MISSING: Any = object()
BYTES_PER_OPERATION = 64

_MEMBER_BYTES = 4
# The budget is handed out in portions, and the clock is read between them.
_PORTION = 50_000


class Scope(Meter):
    """The data that an expression reads, and the meter of its operations.

    A call subtracts one from `left` without a check, since only an iterator can repeat it. Work
    that grows with a value goes through `spend`, before it is done.
    """

    __slots__ = (
        *("message", "data", "index", "key", "accumulator", "outer"),
        *("_reserve", "_bytes_left"),
    )

    def __init__(self, message: Message) -> None:
        self.message = message
        self.data: Any = message.context
        """The context, or an iterator's item."""
        self.index: int | None = None
        self.key: str | None = None
        self.accumulator: Any = MISSING
        self.outer: Any = None
        """The enclosing level's `data`, `index`, `key`, `accumulator` and `outer`."""
        budget = message.limits.ops_budget
        self.left = budget if budget < _PORTION else _PORTION
        self._reserve = budget - self.left

    def enter(self, data: Any = None) -> None:
        self.outer = (self.data, self.index, self.key, self.accumulator, self.outer)
        self.data = data
        self.index = self.key = None
        self.accumulator = MISSING

    def leave(self) -> None:
        self.data, self.index, self.key, self.accumulator, self.outer = self.outer

    def read(self, text: str) -> None:
        """Count the work of reading a text from end to end."""
        if len(text) >= BYTES_PER_OPERATION:
            self.spend(len(text) // BYTES_PER_OPERATION)

    def run_out(self) -> None:
        """Take more of the budget, or raise `LimitExceeded` if it or the time has run out."""
        limits = self.message.limits
        remaining = self._reserve + self.left
        if remaining < 0:
            limit = limits.ops_budget
            raise LimitExceeded(f"an expression took more than the limit of {limit} operations")
        self.message.check_time()
        self.left = min(remaining, _PORTION)
        self._reserve = remaining - self.left

    def result(self, container: Any) -> Any:
        """A copy of an array or object that shares nothing, if it is within the limit on bytes.

        Keys are sorted. During an evaluation values share their parts, so that `[a, a]` in a
        `reduce` can stand for 2^60 of them. Nothing may walk through a value without a limit.
        """
        self._bytes_left = self.message.limits.written_bytes
        return self._copy(container)

    def copy(self, value: Any) -> Any:
        """As `result`, for any value. Its size counts against the budget."""
        (copy,) = self.result([value])
        self.spend((self.message.limits.written_bytes - self._bytes_left) // BYTES_PER_OPERATION)
        return copy

    def _copy(self, container: Any) -> Any:
        members: Iterable[tuple[Any, Any]]
        size = CONTAINER_BYTES + _MEMBER_BYTES * len(container)
        if type(container) is dict:
            members = sorted(container.items())
            copy: Any = dict(members)
            size += sum(map(len, copy))
        else:
            copy, members = container.copy(), enumerate(container)
        for key, member in members:
            kind = type(member)
            if kind is str:
                size += len(member)
            elif kind is dict or kind is list:
                copy[key] = self._copy(member)
            elif kind is Decimal or (kind is int and member.bit_length() > 64):
                size += digits_of(member)
        self._bytes_left -= size
        if self._bytes_left < 0:
            limit = self.message.limits.written_bytes
            raise LimitExceeded(f"an expression gave more than the limit of {limit} bytes")
        return copy
