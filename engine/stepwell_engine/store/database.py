"""Connections to Postgres."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar

import psycopg
from psycopg.errors import DeadlockDetected, ProgramLimitExceeded, ReadOnlySqlTransaction
from psycopg_pool import ConnectionPool, PoolTimeout

from stepwell_engine.errors import Unavailable
from stepwell_engine.store.silence import SessionProbe, WatchedConnection

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]
T = TypeVar("T")

_DEADLOCK_TRIES = 5
_PATIENCE_WHILE_DOWN_S = 1

# Without these a dead peer blocks a caller for minutes.
_CONNECT_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "application_name": "stepwell",
    "client_encoding": "UTF8",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}

# Every query has an index that fits, but a plan prepared while its table was still small would go
# on scanning. The timeout frees the locks of a process that froze inside a transaction.
_SESSION_SETTINGS = """
    SET enable_seqscan = off;
    SET jit = off;
    SET TimeZone = 'UTC';
    SET idle_in_transaction_session_timeout = '5s'
"""


def connect(url: str) -> Connection:
    """Open a connection outside the pool, in autocommit mode."""
    connection = WatchedConnection.connect(url, **_CONNECT_OPTIONS)
    _configure(SessionProbe(url, _CONNECT_OPTIONS), connection)
    return connection


def _configure(probe: SessionProbe, connection: WatchedConnection) -> None:
    connection.probe = probe
    connection.execute(_SESSION_SETTINGS, prepare=False)


class Database:
    """A pool of autocommit connections. Open it after any fork."""

    def __init__(self, url: str, *, max_connections: int = 8) -> None:
        self._down = False
        self._pool = ConnectionPool(
            url,
            connection_class=WatchedConnection,
            kwargs=_CONNECT_OPTIONS,
            configure=partial(_configure, SessionProbe(url, _CONNECT_OPTIONS)),
            min_size=1,
            max_size=max_connections,
            timeout=5,
            reconnect_timeout=3,
            open=True,
        )

    @contextmanager
    def connection(self, *, timeout: float | None = None) -> Iterator[Connection]:
        """Lend a connection on which each statement commits by itself."""
        if self._down and timeout is None:
            # Callers that queue behind each other would each wait out the pool's full time.
            timeout = _PATIENCE_WHILE_DOWN_S
        try:
            connection = self._pool.getconn(timeout)
        except PoolTimeout as error:
            raise Unavailable("the database cannot be reached") from error
        self._down = False
        try:
            yield connection
        except (DeadlockDetected, ProgramLimitExceeded):
            raise
        except psycopg.Error as error:
            # Read-only is what a demoted primary looks like, until one connects anew.
            if connection.broken or isinstance(error, ReadOnlySqlTransaction):
                # Its siblings are probably dead too, and each would fail one more caller.
                self._pool.drain()
                self._down = True
            elif not isinstance(error, psycopg.OperationalError):
                raise
            raise Unavailable("the database cannot be reached") from error
        finally:
            self._pool.putconn(connection)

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
