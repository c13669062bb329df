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
import time
from ipaddress import ip_address
from pathlib import Path

import gevent
import gevent.socket
from gevent import monkey

from stepwell_engine.machine.http import Request
from stepwell_engine.settings import read_settings
from stepwell_workers.caller import Caller, NotSent
from stepwell_workers.caller.resolver import system_lookup
from tests.support.raw_server import PATIENCE_S, reply
from tests.support.raw_server import Server as Server

_UNUSED_SERVERS = {"STEPWELL_DATABASE_URL": "postgresql:///x", "STEPWELL_REDIS_URL": "unix:///x"}
_START = f"from gevent import monkey; monkey.patch_all(); import {__name__} as r; r.serve_calls()"


def request(
    url, *, method="POST", headers=None, body=None, timeout_ms=20_000, only_once=False, **more
):
    return Request(method, url, headers or {}, body, timeout_ms, only_once, **more)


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
