"""Connections to Redis: direct, or to whichever server the Sentinels name as the master."""

from contextlib import suppress
from functools import cache
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from stepwell_workers.shared.redis_url import RedisUrl

_DEFAULTS = {
    # A frozen Redis would otherwise block its callers for good.
    "socket_timeout": 2,
    "socket_connect_timeout": 2,
    # Older servers do not know the newer handshake, and should get to say their version.
    "protocol": 2,
    # Announcing the client library would take one more right.
    "driver_info": None,
}


class SentinelRefusal(redis.ConnectionError):
    """The Sentinels answer, but will not name the master. Waiting does not help."""


def connection_pool(url: RedisUrl, **defaults: Any) -> redis.ConnectionPool:
    """Return a pool, which connects when it is used. The URL's options outrank `defaults`."""
    options = {**_DEFAULTS, **defaults, **url.options, "db": url.database}
    if url.socket_path:
        return redis.ConnectionPool(_UnixConnection, path=url.socket_path, **options)
    if url.master_name:
        options["sentinels"] = _sentinels_of(url)
    host, port = url.addresses[0]
    kind = _TlsConnection if url.tls else _TcpConnection
    return redis.ConnectionPool(kind, host=host, port=port, **options)


def follow_master(pool: redis.ConnectionPool) -> None:
    """Ask the Sentinels again, if there are any, so that this process leaves a former master.

    One that is still alive takes writes until a Sentinel reaches it, which may be long after.
    """
    if sentinels := pool.connection_kwargs.get("sentinels"):
        with suppress(redis.ConnectionError):
            if sentinels.master != sentinels.find_master():
                pool.disconnect(inuse_connections=False)


class _LeavesReplicas(redis.connection.AbstractConnection):
    def read_response(self, *arguments: Any, **options: Any) -> Any:
        """Hang up on a server that has become a replica, so that the next try finds the master."""
        try:
            return super().read_response(*arguments, **options)
        except redis.ReadOnlyError:
            self.disconnect()  # type: ignore[no-untyped-call]
            raise


class _UnixConnection(_LeavesReplicas, redis.UnixDomainSocketConnection):
    pass


class _TcpConnection(_LeavesReplicas, redis.Connection):
    """Asks for the master whenever it connects, and leaves one that has been replaced.

    redis-py's own Sentinel connection returns to the old master if it reconnects while sending.
    """

    def __init__(self, *, sentinels: "_Sentinels | None" = None, **options: Any) -> None:
        self._sentinels = sentinels
        super().__init__(**options)  # type: ignore[no-untyped-call]

    def _connect(self) -> Any:
        if self._sentinels:
            self.host, self.port = self._sentinels.find_master()
        return super()._connect()  # type: ignore[no-untyped-call]

    def send_packed_command(self, command: Any, check_health: bool = True) -> None:
        if self._sock and self._sentinels and self._sentinels.master != (self.host, self.port):
            self.disconnect()
            raise redis.ConnectionError("the Sentinels have chosen another master")
        super().send_packed_command(command, check_health)  # type: ignore[no-untyped-call]


class _TlsConnection(_TcpConnection, redis.SSLConnection):
    pass


class _Sentinels:
    def __init__(self, url: RedisUrl) -> None:
        self.master: tuple[str, int] | None = None
        self._url = url
        self._addresses = list(url.addresses)
        shared = {k: v for k, v in url.options.items() if k.startswith(("socket_", "ssl_"))}
        self._options: dict[str, Any] = {**_DEFAULTS, **shared, **url.sentinel_login}

    def find_master(self) -> tuple[str, int]:
        """Ask each Sentinel in turn, beginning with the one that answered last."""
        errors = []
        for address in self._addresses:
            try:
                master = self._ask(*address)
            except redis.RedisError as error:
                errors.append(error)
            else:
                self._addresses = [address, *(one for one in self._addresses if one != address)]
                self.master = master
                return master
        refusals = [error for error in errors if isinstance(error, SentinelRefusal)]
        raise (
            refusals[0] if refusals else redis.ConnectionError(f"no Sentinel answers: {errors[0]}")
        )

    def _ask(self, host: str, port: int) -> tuple[str, int]:
        name, where = self._url.master_name, f"The Sentinel at {host}:{port}"
        options = {"ssl": self._url.tls, "retry": Retry(NoBackoff(), 0), **self._options}
        try:
            with redis.Redis(host, port, **options) as sentinel:
                master = sentinel.execute_command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name)
        except redis.AuthenticationError:
            raise SentinelRefusal(
                f"{where} refused the login. Check the options sentinel_username and "
                "sentinel_password"
            ) from None
        except redis.ResponseError as error:
            raise SentinelRefusal(
                f"{where} does not name the master ({error}). Check the port and the login"
            ) from None
        if not master:
            raise SentinelRefusal(f"{where} watches no master called {name!r}. Check the name")
        return master[0].decode(), int(master[1])


@cache
def _sentinels_of(url: RedisUrl) -> _Sentinels:
    """All of a process's pools share them, so that it never writes to one and reads another."""
    return _Sentinels(url)
