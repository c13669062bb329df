"""Serves a worker's /healthz from a native thread, which answers while the event loop is stuck."""

import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from gevent.monkey import get_original
from gevent.pywsgi import WSGIHandler, WSGIServer

from stepwell_engine.errors import SetupError
from stepwell_schema.values import encode
from stepwell_workers.duties.health import Vitals, verdict

_MAX_CONNECTIONS = 100
_IDLE_S = 5


class _Handler(WSGIHandler):  # type: ignore[misc]
    def handle(self) -> None:
        self.socket.settimeout(_IDLE_S)
        super().handle()


def listen(host: str, port: int) -> int:
    """Open the port. Return a bare descriptor, since a gevent socket belongs to one thread."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family).detach()
    except OSError as error:
        raise SetupError(
            f"Cannot serve the health check: {error.strerror}. "
            "Give each worker a --health-port of its own, and check --health-host."
        ) from None


def serve_health(listener: int, read_vitals: Callable[[], Vitals]) -> None:
    """Answer health checks on the listening socket until the process ends."""

    def answer(request: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
        if request["PATH_INFO"] == "/healthz" and request["REQUEST_METHOD"] in ("GET", "HEAD"):
            status, body = verdict(read_vitals())
        else:
            status, body = 404, {"error": "a worker serves only GET /healthz"}
        headers = [("Content-Type", "application/json"), ("Connection", "close")]
        start_response(f"{status} {HTTPStatus(status).phrase}", headers)
        return [] if request["REQUEST_METHOD"] == "HEAD" else [encode(body)]

    def serve() -> None:
        WSGIServer(
            socket.socket(fileno=listener),
            answer,
            spawn=_MAX_CONNECTIONS,
            handler_class=_Handler,
            log=None,
            error_log=None,
            # Or it would look the name up, and wait for a name server that is down.
            environ={"SERVER_NAME": "worker"},
        ).serve_forever()

    get_original("_thread", "start_new_thread")(serve, ())
