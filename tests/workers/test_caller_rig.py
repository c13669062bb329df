"""What the caller's tests share: raw loopback servers, and a `Caller` in a patched process.

The servers are plain threads of the pytest process, which is never patched. The subprocess runs
`serve_calls` from this file.
"""

import os
import pickle
import resource
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import gevent
import gevent.socket
from gevent import monkey

from stepwell_engine.machine.http import Request
from stepwell_engine.settings import read_settings
from stepwell_workers.caller import Caller, NotSent
from stepwell_workers.caller.resolver import system_lookup

PATIENCE_S = 20
_UNUSED_SERVERS = {"STEPWELL_DATABASE_URL": "postgresql:///x", "STEPWELL_REDIS_URL": "unix:///x"}
_START = f"from gevent import monkey; monkey.patch_all(); import {__name__} as r; r.serve_calls()"


def request(
    url, *, method="POST", headers=None, body=None, timeout_ms=20_000, only_once=False, **more
):
    return Request(method, url, headers or {}, body, timeout_ms, only_once, **more)


def reply(status=200, body=b"", *headers):
    lines = [f"HTTP/1.1 {status} Whatever", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


def redirect(status, location):
    return reply(status, b"", f"Location: {location}")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def allow_many_sockets():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))


@dataclass
class Received:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes


class Server:
    """Gives its answers in order and repeats the last.

    An answer is bytes, or a function of the socket, after which the connection is closed
    unless the function returns True.
    """

    def __init__(self, *answers, tls=None, reads_body=True, host="127.0.0.1", port=0):
        self.answers = list(answers or [reply()])
        self.received = []
        self.accepted = []
        self.closed = []
        self._tls = tls
        self._reads_body = reads_body
        self._listener = socket.create_server((host, port), backlog=2048)
        self.port = self._listener.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def stop(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                sock, peer = self._listener.accept()
                self.accepted.append(peer)
                threading.Thread(target=self._serve, args=(sock, peer), daemon=True).start()

    def _serve(self, sock, peer):
        with suppress(OSError):
            sock.settimeout(3 * PATIENCE_S)
            sock = self._tls.wrap_socket(sock, server_side=True) if self._tls else sock
            with sock, sock.makefile("rb") as stream:
                while self._read_request(stream) and self._answer(sock):
                    pass
        self.closed.append(peer)

    def _read_request(self, stream):
        first_line = stream.readline()
        if not first_line:
            return False
        method, target, _ = first_line.decode().split(" ")
        headers = {}
        while line := stream.readline().decode().removesuffix("\r\n"):
            name, value = line.split(": ", 1)
            assert name.lower() not in headers
            headers[name.lower()] = value
        body = stream.read(int(headers.get("content-length", 0)) if self._reads_body else 0)
        self.received.append(Received(method, target, headers, body))
        return True

    def _answer(self, sock):
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if callable(answer):
            return answer(sock)
        sock.sendall(answer)
        return True


class PatchedCaller:
    """`NotSent` comes back as a value. Names resolve by `_lookup` below."""

    def __init__(self, **env):
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START],
            cwd=Path(__file__).parents[2],
            env=os.environ | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def call(self, url, *, lease=(), check_takes_s=0, room_takes_s=0, before_send=None, **options):
        """`lease` holds the first answers of `may_send`; the rest are True.

        With `before_send`, it creates that file's `.asked` twin, and waits for the file itself.
        """
        waits = check_takes_s, room_takes_s, before_send
        return self._ask("call", [request(url, **options)], list(lease), *waits)[0]

    def call_together(self, requests):
        return self._ask("call", requests, [], 0, 0, None)

    def close(self):
        self._ask("close")

    def stop(self):
        self._process.kill()
        self._process.communicate()

    def _ask(self, *command):
        pickle.dump(command, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def _lookup(host):
    if host == "127.1":
        return system_lookup(host)
    if host.startswith("slow"):
        monkey.get_original("time", "sleep")(3 * PATIENCE_S)
    if host.startswith("missing"):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")
    if host.startswith("two"):
        return [ip_address("127.0.0.2"), ip_address("127.0.0.1")]
    assert host.rstrip(".").endswith(".test")
    return [ip_address("127.0.0.1")]


def _call(caller, request, lease, check_takes_s, room_takes_s, before_send):
    def may_send():
        if before_send:
            before_send.with_suffix(".asked").touch()
            wait_until(before_send.exists)
        monkey.get_original("time", "sleep")(check_takes_s)
        return lease.pop(0) if lease else True

    try:
        return caller.call(
            request, may_send=may_send, make_room=lambda _: gevent.sleep(room_takes_s)
        )
    except NotSent as error:
        return error


def serve_calls():
    allow_many_sockets()
    caller = Caller(read_settings(os.environ | _UNUSED_SERVERS).egress, lookup=_lookup)
    while True:
        gevent.socket.wait_read(sys.stdin.fileno())
        match pickle.load(sys.stdin.buffer):
            case "call", requests, *options:
                calls = [gevent.spawn(_call, caller, each, *options) for each in requests]
                answer = [call.get() for call in calls]
            case ("close",):
                answer = caller.close()
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
