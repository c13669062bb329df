"""Gunicorn's gevent worker, made to stop promptly.

The stock one waits out its whole grace period for long polls and idle keep-alive connections.
"""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import gevent
from gevent.event import Event
from gevent.pool import Pool
from gevent.server import StreamServer
from gunicorn.http.errors import InvalidHeader, InvalidHeaderName, ParseException
from gunicorn.workers.ggevent import GeventWorker

from stepwell_api.errors import without_tokens
from stepwell_api.services import EXTENSION
from stepwell_schema.values import encode

# A caller that has just been answered may already be sending its next request.
_LAST_CALL_S = 0.25


class ApiWorker(GeventWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        self._stopping = Event()
        self._idle: dict[Any, Any] = {}
        """The timeout of each greenlet that is waiting for its connection's next request."""
        super().init_process()

    def run(self) -> None:
        (listener,) = self.sockets
        listener.setblocking(True)
        connections = Pool(self.worker_connections)
        server = StreamServer(listener, partial(self.handle, listener), spawn=connections)
        server.start()
        while self.alive:
            self.notify()
            self._stopping.wait(1)

        server.close()
        self.wsgi.extensions[EXTENSION].waiters.close()
        connections.join(timeout=_LAST_CALL_S)
        for greenlet in list(self._idle):
            if timeout := self._idle.get(greenlet):
                greenlet.kill(timeout)
        connections.join(timeout=self.cfg.graceful_timeout)

    def handle_exit(self, sig: int, frame: object) -> None:
        super().handle_exit(sig, frame)
        gevent.get_hub().loop.run_callback_threadsafe(self._stopping.set)

    @contextmanager
    def timeout_ctx(self) -> Iterator[None]:
        with gevent.Timeout(self.cfg.keepalive if self.alive else _LAST_CALL_S, False) as timeout:
            self._idle[gevent.getcurrent()] = timeout
            try:
                yield
            finally:
                del self._idle[gevent.getcurrent()]

    def handle_error(self, req: object, client: socket.socket, addr: object, exc: object) -> None:
        """What is not even HTTP gets the API's error body too, in place of a page."""
        if not isinstance(exc, ParseException):
            super().handle_error(req, client, addr, exc)
            return
        # Gunicorn quotes a bad header, which may be the one with the token.
        is_header = isinstance(exc, (InvalidHeader, InvalidHeaderName))
        reason = "a header is malformed or repeated" if is_header else without_tokens(str(exc))
        text = f"the request is not acceptable HTTP: {ascii(reason[:200])[1:-1]}"
        body = encode({"error": text, "code": "invalid"})
        head = (
            "HTTP/1.1 400 Bad Request\r\nConnection: close\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with suppress(OSError):
            client.sendall(head.encode() + body)
