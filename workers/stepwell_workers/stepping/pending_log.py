"""The log entries that a step makes before it has an outcome."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import gevent

from stepwell_engine.errors import Unavailable
from stepwell_engine.machine.log import Entry

SLOW_CALL_S = 0.5


class PendingLog:
    """Holds entries for the step's commit. If the call is slow, it writes them sooner."""

    def __init__(self, write: Callable[[Sequence[Entry]], None]) -> None:
        self.unwritten: list[Entry] = []
        self._write = write
        self._writing: gevent.Greenlet | None = None

    @contextmanager
    def during_call(self) -> Iterator[None]:
        timer = gevent.get_hub().loop.timer(SLOW_CALL_S)
        timer.start(self._begin_writing)
        try:
            yield
        finally:
            timer.close()
            if self._writing is not None:
                self._writing.join()

    def write(self) -> None:
        with suppress(Unavailable):
            self._write(self.unwritten)
            self.unwritten = []

    def _begin_writing(self) -> None:
        self._writing = gevent.spawn(self.write)
