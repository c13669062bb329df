"""Connections to Postgres."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, Self, TypeAlias, TypeVar

import psycopg
from psycopg.errors import DeadlockDetected, ProgramLimitExceeded, ReadOnlySqlTransaction
from psycopg_pool import ConnectionPool, PoolTimeout

from stepwell_engine.errors import Unavailable
from stepwell_engine.store import failures, session
from stepwell_engine.store.shares import room_for_a_connection
from stepwell_engine.store.silence import SessionProbe, WatchedConnection

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]
T = TypeVar("T")

_DEADLOCK_TRIES = 5
_PATIENCE_WHILE_DOWN_S = 1
_RECONNECT_EVERY_S = 1
_LEND_AGAIN_AFTER_S = 10


def connect(url: str) -> Connection:
    """Open a connection outside the pool, in autocommit mode."""
    options = session.connect_options(url)
    connection = WatchedConnection.connect(url, **options)
    _configure(SessionProbe(url, options), connection)
    return connection


def _configure(probe: SessionProbe, connection: WatchedConnection) -> None:
    connection.probe = probe
    connection.execute(session.SET_UP, prepare=False)


class _PoolConnection(WatchedConnection):
    """Reports how each attempt to connect went, which the pool keeps to itself."""

    idle_since: float

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Self:
        report = options.pop("report")
        try:
            connection = super().connect(conninfo, **options)
        except psycopg.Error as error:
            report(error)
            raise
        report(None)
        return connection


class _Stack(deque[_PoolConnection]):
    """Takes the place of the pool's queue, so that the connection used last is lent first.

    Its server process has the statements prepared and the caches warm. The pool has no such option.

    A connection that has been idle for a while goes first, though. Left at the bottom, it would
    be cut by a proxy's idle timeout, and then fail a caller in the next burst. It would also
    outlive the pool's limit on age, which is checked only when a connection is given back.
    """

    def append(self, connection: _PoolConnection) -> None:
        connection.idle_since = time.monotonic()
        super().append(connection)

    def popleft(self) -> _PoolConnection:
        if time.monotonic() - self[0].idle_since >= _LEND_AGAIN_AFTER_S:
            return super().popleft()
        return self.pop()


class Database:
    """A pool of autocommit connections. Open it after any fork."""

    def __init__(self, url: str, *, max_connections: int = 8) -> None:
        self.max_connections = max_connections
        self._down = False
        self._connect_error: psycopg.Error | None = None
        self._reconnected_at = -math.inf
        self._lent: set[Connection] = set()
        self._failures: set[str] = set()
        options = session.connect_options(url)
        self._pool = ConnectionPool(
            url,
            connection_class=_PoolConnection,
            kwargs={**options, "report": partial(setattr, self, "_connect_error")},
            configure=partial(_configure, SessionProbe(url, options)),
            min_size=1,
            max_size=max_connections,
            timeout=5,
            reconnect_timeout=3,
            open=False,
        )
        self._pool._pool = _Stack()
        self._pool.open()

    @contextmanager
    def connection(self, *, timeout: float | None = None) -> Iterator[Connection]:
        """Lend a connection on which each statement commits by itself."""
        # Whoever gives a timeout wants a quick answer, and so does everyone during an outage.
        room = nullcontext() if self._down or timeout else room_for_a_connection()
        with room, self._lend(timeout) as connection:
            yield connection

    @contextmanager
    def _lend(self, timeout: float | None) -> Iterator[Connection]:
        if self._down and timeout is None:
            # Callers that queue behind each other would each wait out the pool's full time.
            timeout = _PATIENCE_WHILE_DOWN_S
        try:
            connection = self._pool.getconn(timeout)
        except PoolTimeout as error:
            raise self._noted(self.why_no_connection()) from error
        self._down = False
        self._lent.add(connection)
        try:
            yield connection
        except (DeadlockDetected, ProgramLimitExceeded):
            raise
        except psycopg.Error as error:
            if connection.broken:
                # Its siblings are probably dead too, and each would fail one more caller.
                self._pool.drain()
                self._down = True
            elif isinstance(error, ReadOnlySqlTransaction):
                self.seek_primary()
            elif not isinstance(error, psycopg.OperationalError):
                raise
            refusal = failures.unavailable(error, is_connected=not connection.broken)
            raise self._noted(refusal) from error
        finally:
            self._lent.discard(connection)
            self._pool.putconn(connection)

    def seek_primary(self) -> None:
        """Replace the connections. A demoted primary looks read-only until one connects anew."""
        # Not at each refused write, or reads would seldom find a connection.
        if time.monotonic() > self._reconnected_at + _RECONNECT_EVERY_S:
            self._reconnected_at = time.monotonic()
            self._pool.drain()

    def why_no_connection(self) -> Unavailable:
        """Build the error for a caller that has waited for a connection in vain."""
        if error := self._connect_error:
            return failures.unavailable(error, is_connected=False)
        is_busy = not self._down and len(self._lent) == self._pool.max_size
        return Unavailable(failures.BUSY if is_busy else failures.UNREACHABLE)

    def take_failures(self) -> set[str]:
        """Return the reasons that callers were given since the last call. Most retry silently."""
        taken, self._failures = self._failures, set()
        return taken

    def _noted(self, error: Unavailable) -> Unavailable:
        self._failures.add(str(error))
        return error

    def transaction(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in one transaction, and again if Postgres chose it to break a deadlock."""
        for _ in range(_DEADLOCK_TRIES):
            try:
                with self.connection() as connection, connection.transaction():
                    return work(connection)
            except DeadlockDetected:
                continue
        raise Unavailable("the database is too contended; try again")

    def close(self) -> None:
        self._pool.close()
