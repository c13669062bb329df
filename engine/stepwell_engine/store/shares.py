"""Keeps one kind of work from taking all of a pool's connections."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from stepwell_engine.errors import Unavailable

MAX_WAIT_S = 10

_current: ContextVar["Share | None"] = ContextVar("share", default=None)


class Share:
    """The number of connections that one kind of work may hold at once."""

    def __init__(self, work: str, connections: int) -> None:
        self._work = work
        self._free = threading.Semaphore(max(connections, 1))

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Count against it each connection that this thread or greenlet borrows in the block."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @contextmanager
    def _taken(self) -> Iterator[None]:
        if not self._free.acquire(timeout=MAX_WAIT_S):
            raise Unavailable(f"too many {self._work} are waiting for the database; try again")
        try:
            yield
        finally:
            self._free.release()


def room_for_a_connection() -> AbstractContextManager[None]:
    """Wait until the current work's share, if it has one, allows it one more connection."""
    share = _current.get()
    return share._taken() if share else nullcontext()
