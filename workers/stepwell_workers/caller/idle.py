"""Keeps connections open between one call and the next."""

import socket
import ssl
import time
from collections import deque

import gevent

from stepwell_workers.caller.connector import Route

MAX_IDLE_CONNECTIONS = 1024
# Below the shortest common server setting, 2 s. A request that crosses the server's close
# cannot be told from one that it received, and has to be sent again.
MAX_IDLE_S = 1.0


class IdleConnections:
    """The idle connections, by route. It needs no lock, since nothing here waits."""

    def __init__(self) -> None:
        self._by_route: dict[Route, deque[tuple[socket.socket, float]]] = {}
        self._count = 0
        self._sweep_is_due = False
        self._closed = False

    def take(self, route: Route) -> socket.socket | None:
        idle = self._by_route.get(route)
        while idle:
            sock, expires_at = idle.pop()
            self._count -= 1
            if time.monotonic() < expires_at and _is_open_and_silent(sock):
                return sock
            sock.close()
        return None

    def keep(self, route: Route, sock: socket.socket) -> None:
        if self._closed or self._count >= MAX_IDLE_CONNECTIONS:
            sock.close()
            return
        self._by_route.setdefault(route, deque()).append((sock, time.monotonic() + MAX_IDLE_S))
        self._count += 1
        self._schedule_sweep()

    def close(self) -> None:
        self._closed = True
        self._close_expired(now=float("inf"))

    def _schedule_sweep(self) -> None:
        if self._count and not self._sweep_is_due:
            self._sweep_is_due = True
            gevent.spawn_later(MAX_IDLE_S, self._sweep)

    def _sweep(self) -> None:
        self._sweep_is_due = False
        self._close_expired(now=time.monotonic())
        self._schedule_sweep()

    def _close_expired(self, *, now: float) -> None:
        for route, idle in list(self._by_route.items()):
            while idle and idle[0][1] <= now:
                idle.popleft()[0].close()
                self._count -= 1
            if not idle:
                del self._by_route[route]


def _is_open_and_silent(sock: socket.socket) -> bool:
    sock.settimeout(0)
    try:
        sock.recv(1)
    except (BlockingIOError, ssl.SSLWantReadError):
        sock.settimeout(None)
        return True
    except OSError:
        return False
    return False
