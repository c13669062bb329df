"""Tells a slow statement from one that will never be answered.

TCP notices a dead machine, but not a frozen Postgres or a proxy that has lost its other end.
A time limit would cut honest work, so a connection that hears nothing asks on a second one.
"""

import errno
import math
import os
import time
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

T = TypeVar("T")

_ASK_AFTER_S = 1
_ANSWER_WITHIN_S = 3

# A session that has only just gone idle may have its reply on the way.
_WORKING = """
SELECT pg_backend_pid(), array(
    SELECT pid FROM pg_stat_activity
    WHERE (state LIKE 'idle%' AND state_change < now() - interval '2 s') IS NOT TRUE)
"""


class WatchedConnection(psycopg.Connection[tuple[Any, ...]]):
    """A connection that closes itself once a probe finds its server session idle or gone."""

    probe: "SessionProbe"

    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        return super().wait(self._watched(gen), *args, **options)

    def _watched(self, exchange: PQGen[T]) -> PQGen[T]:
        """Relay an exchange, and check on silences. psycopg resumes it ten times a second."""
        try:
            wanted = next(exchange)
            while True:
                silent_since = time.monotonic()
                while not (ready := (yield wanted)):
                    self._check_silence(silent_since)
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result

    def _check_silence(self, since: float) -> None:
        # The probe must be from late enough for a delayed statement to have arrived.
        if self.probe.found_idle(self.pgconn.backend_pid, after=since + _ANSWER_WITHIN_S):
            self.pgconn.finish()
            raise psycopg.OperationalError("Postgres has stopped answering")
        if time.monotonic() > since + _ASK_AFTER_S:
            self.probe.look()


class _ImpatientConnection(psycopg.Connection[tuple[Any, ...]]):
    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        try:
            return super().wait(gen, timeout=_ANSWER_WITHIN_S)
        except psycopg.OperationalError as error:
            if error.sqlstate or self.broken:
                raise
            raise ConnectionTimeout from error


@dataclass(frozen=True, slots=True)
class _Result:
    at: float
    working: frozenset[int] | None
    """The sessions at work, by process id. None if Postgres answered without telling."""


class SessionProbe:
    """Asks Postgres on a second connection which sessions are working. A pool shares one."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        self._url = url
        self._options = options
        self._result = _Result(-math.inf, None)
        self._next_look_at = -math.inf

    def found_idle(self, pid: int, *, after: float) -> bool:
        result = self._result
        return result.at > after and result.working is not None and pid not in result.working

    def look(self) -> None:
        now = time.monotonic()
        if now < self._next_look_at:
            return
        self._next_look_at = math.inf
        try:
            working = self._working()
            # No answer at all holds until now, and so also for those who fell silent meanwhile.
            self._result = _Result(now if working else time.monotonic(), working)
        finally:
            self._next_look_at = now + _ASK_AFTER_S

    def _working(self) -> frozenset[int] | None:
        try:
            with closing(_ImpatientConnection.connect(self._url, **self._options)) as connection:
                ((own_pid, pids),) = connection.execute(_WORKING).fetchall()
                # A pooler hands out process ids of its own.
                return frozenset(pids) if own_pid == connection.info.backend_pid else None
        except psycopg.Error as error:
            # EAGAIN is how a Unix socket says that nobody accepts. A refused login proves life.
            silent = isinstance(error, ConnectionTimeout) or os.strerror(errno.EAGAIN) in str(error)
            return frozenset() if silent else None
