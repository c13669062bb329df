"""A scriptable HTTP service on loopback that records its calls."""

import socket
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

import msgspec

# Only what the oldest msgspec that the client allows has, since its tests run on that too.
_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(decimal_format="number")

_NO_JSON = object()


@dataclass(frozen=True, kw_only=True)
class Reply:
    status: int = 200
    json: Any = _NO_JSON
    body: bytes | str = b""
    headers: dict[str, str] = field(default_factory=dict)
    echo: bool = False
    """Answer with the request's own body."""
    hold: threading.Event | None = None
    """Record the call, then answer only when this is set."""
    disconnect: bool = False
    """Read the request and hang up without an answer."""


@dataclass(frozen=True, kw_only=True)
class Call:
    method: str
    path: str
    query_string: str
    headers: Message
    """Looked up without regard to case."""
    body: bytes
    received_at: float
    """On `time.monotonic()`."""

    @property
    def query(self):
        return dict(parse_qsl(self.query_string, keep_blank_values=True))

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return _decoder.decode(self.body)


class Remote:
    """A path with no script answers 404."""

    def __init__(self):
        self._lock = threading.Lock()
        self._scripts = {}
        self._calls = defaultdict(list)
        self._holds = set()
        self._server = _Server(self)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def script(self, path, *replies):
        """Answer the path's next calls in this order, the last reply repeating. Returns its URL."""
        with self._lock:
            self._scripts[path] = list(replies or [Reply()])
            self._holds.update(reply.hold for reply in replies if reply.hold)
        return self.url(path)

    def url(self, path=""):
        return f"http://127.0.0.1:{self._server.server_address[1]}{path}"

    def calls(self, path):
        with self._lock:
            return list(self._calls[path])

    def close(self):
        for hold in self._holds:
            hold.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)

    def answer(self, call):
        with self._lock:
            self._calls[call.path].append(call)
            replies = self._scripts.get(call.path, [Reply(status=404)])
            return replies.pop(0) if len(replies) > 1 else replies[0]


class _Server(ThreadingHTTPServer):
    request_queue_size = 4096

    def __init__(self, remote):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.remote = remote
        self.connections = set()

    def handle_error(self, request, client_address):
        # Callers time out and get killed on purpose.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def _serve(self):
        path, _, query_string = self.path.partition("?")
        call = Call(
            method=self.command,
            path=path,
            query_string=query_string,
            headers=self.headers,
            body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            received_at=time.monotonic(),
        )
        reply = self.server.remote.answer(call)
        if reply.hold:
            reply.hold.wait()
        if reply.disconnect:
            self.close_connection = True
        else:
            self._send(reply, call)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _send(self, reply, call):
        headers = {}
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        if reply.echo or reply.json is not _NO_JSON:
            body = call.body if reply.echo else _encoder.encode(reply.json)
            headers["Content-Type"] = "application/json"
        headers["Content-Length"] = str(len(body))
        headers |= {name.title(): value for name, value in reply.headers.items()}
        self.send_response(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        """Calls are recorded, not printed."""
