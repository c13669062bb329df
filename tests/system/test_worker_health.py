"""The health check of a real worker, which the test can make stick."""

import os
import signal
import socket
import sys
import threading
import time

import pytest
import requests

from stepwell import Client
from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Process, Supervisor
from stepwell_engine.store.database import connect
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until

STUCK_AFTER_S = 2

# While a file named `loop` or `consumer` exists, that part of the worker stands still.
FAULTY_WORKER = f"""
from stepwell_workers.__main__ import main
import os, sys, time
from gevent.monkey import get_original
from stepwell_workers.duties import health
from stepwell_workers.celery.private import transport

def drain_events(*arguments, drain=transport.Transport.drain_events, **options):
    while os.path.exists("loop"):
        get_original("time", "sleep")(0.05)
    while os.path.exists("consumer"):
        time.sleep(0.05)
    drain(*arguments, **options)

health.STUCK_AFTER_S = {STUCK_AFTER_S}
transport.Transport.drain_events = drain_events
sys.exit(main())
"""


@pytest.fixture
def port():
    return reserve_port()


@pytest.fixture
def worker(stack, port, tmp_path):
    stack.start_api(wait=False)
    with Supervisor() as supervisor:
        command = [sys.executable, "-c", FAULTY_WORKER, f"--health-port={port}", "--concurrency=1"]
        worker = Process(
            supervisor,
            "worker",
            command,
            ready_text="worker ready",
            env=stack.environ,
            cwd=tmp_path,
        )
        worker.wait_until_ready()
        yield worker
        worker.kill()


@pytest.fixture
def client(stack, worker):
    stack.api.wait_until_ready()
    with Client(stack.url) as client:
        yield client


@pytest.fixture
def health(worker, port):
    def ask():
        reply = requests.get(f"http://{HOST}:{port}/healthz", timeout=10)
        return reply.json() | {"code": reply.status_code}

    return ask


def stays_200(health):
    until = time.monotonic() + STUCK_AFTER_S + 1.5
    while time.monotonic() < until:
        answer = health()
        assert answer["code"] == 200, answer
        time.sleep(0.1)
    return answer


def start_calls(client, url, count):
    task = f'{{id: call, action: {{type: fetch, url: "{url}"}}, timeout: 10m, switch: end}}'
    client.put_definition(document(f"tasks: [{task}]"))
    return [client.start("p").id for _ in range(count)]


def test_a_stuck_loop_or_consumer_is_a_503_until_it_moves(health, client, remote, port, tmp_path):
    with socket.create_connection((HOST, port)):  # A silent caller holds up no other.
        (tmp_path / "loop").touch()
        wait_until(lambda: "event loop" in health().get("reason", ""))
    assert health()["code"] == 503
    (tmp_path / "consumer").touch()
    (tmp_path / "loop").unlink()
    wait_until(lambda: health()["code"] == 200)

    started = start_calls(client, remote.script("/call"), 3)
    wait_until(lambda: "no message was taken" in health().get("reason", ""))
    assert health()["code"] == 503
    (tmp_path / "consumer").unlink()
    assert client.wait(started[-1], timeout_s=60).status == "completed"
    wait_until(lambda: health()["code"] == 200)
    assert requests.get(f"http://{HOST}:{port}/", timeout=10).status_code == 404


def test_an_idle_full_or_draining_worker_is_healthy(health, client, remote, worker):
    assert stays_200(health) == {"code": 200, "status": "ok", "postgres": "ok", "redis": "ok"}
    answer = threading.Event()
    start_calls(client, remote.script("/call", Reply(hold=answer)), 5)
    wait_until(lambda: remote.calls("/call"))
    assert stays_200(health)["status"] == "ok"
    worker.terminate()
    assert stays_200(health)["status"] == "stopping"
    answer.set()
    assert worker.wait(timeout=30) == 0


def test_an_outage_is_reported_and_is_no_reason_for_a_restart(health, stack, databases, servers):
    with connect(stack.database_url) as witness:
        (name,) = witness.execute("SELECT current_database()").fetchone()
        databases.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        witness.execute("""
            SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()
        """)
    os.kill(servers.redis.pid, signal.SIGSTOP)
    try:
        wait_until(lambda: health()["postgres"] == health()["redis"] == "unavailable")
        wait_until(lambda: "database cannot be reached" in health().get("reason", ""))
        assert stays_200(health)["status"] == "degraded"
    finally:
        os.kill(servers.redis.pid, signal.SIGCONT)
        databases.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    wait_until(lambda: health()["postgres"] == health()["redis"] == "ok")
