"""Looks up host names in threads, so that a slow name blocks no deadline and no other call."""

import socket
from collections.abc import Callable
from ipaddress import ip_address

import gevent
from gevent import monkey
from gevent.event import AsyncResult
from gevent.threadpool import ThreadPool

from stepwell_engine.egress import Address

MAX_NAMES_AT_ONCE = 256
_THREAD_IDLE_S = 30

Lookup = Callable[[str], list[Address]]
"""Returns the addresses of a host name. It runs in a native thread, and may block it."""

_getaddrinfo = monkey.get_original("socket", "getaddrinfo")


def system_lookup(host: str) -> list[Address]:
    found = _getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return [ip_address(address[0]) for *_, address in found]


class Resolver:
    """Resolves host names. Concurrent calls to one name share a lookup, which holds a thread."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._threads = ThreadPool(MAX_NAMES_AT_ONCE, idle_task_timeout=_THREAD_IDLE_S)
        self._running: dict[str, AsyncResult] = {}

    def resolve(self, host: str) -> list[Address]:
        try:
            return [ip_address(host)]
        except ValueError:
            pass
        running = self._running.get(host)
        if running is None:
            running = self._running[host] = self._threads.spawn(self._addresses_or_error, host)
            running.rawlink(lambda _: self._running.pop(host, None))
        found: list[Address] | Exception = running.get()
        if isinstance(found, Exception):
            raise found
        return found

    def close(self) -> None:
        # In the background, because it waits for the lookups that are still running.
        gevent.spawn(self._threads.kill)

    def _addresses_or_error(self, host: str) -> list[Address] | Exception:
        # gevent prints the traceback of whatever a pool thread raises.
        try:
            return self._lookup(host)
        except Exception as error:
            return error
