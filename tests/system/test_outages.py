"""The API and a worker, while a Postgres or Redis of these tests' own is stopped or frozen."""

import os
import re
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from stepwell.local.servers import private_servers
from stepwell_engine.errors import Unavailable
from stepwell_engine.store.database import Database, connect
from tests.api.test_auth_routes import NEEDS
from tests.api.test_server import failure_to_start
from tests.support.api import Api, long_poll
from tests.support.databases import Databases
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.stack import audited_stack
from tests.support.waiting import wait_until

# Far above what the manual gives, for the sake of loaded machines.
FIRST_ANSWERS_S = 15
LATER_ANSWERS_S = 4


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with private_servers(tmp_path_factory.mktemp("outages")) as servers:
        yield servers


@pytest.fixture(scope="module")
def databases(servers):
    return Databases(servers)


@pytest.fixture(scope="module")
def api(databases):
    """One API and one worker, which go through every outage without a restart."""
    with (
        databases.postgres() as database_url,
        databases.redis() as redis_url,
        audited_stack(database_url=database_url, redis_url=redis_url) as stack,
    ):
        worker = stack.start_worker(wait=False)
        stack.start_api()
        worker.wait_until_ready()
        api = Api(stack)
        api.ok("PUT", "/definitions", document("{name: brief, tasks: [{id: t, switch: end}]}"))
        asking = "{name: ask, tasks: [{id: t, action: {type: external}, switch: end}]}"
        api.ok("PUT", "/definitions", document(asking))
        yield api


@contextmanager
def suspended(pids):
    try:
        send(pids, signal.SIGSTOP)
        yield
    finally:
        send(pids, signal.SIGCONT)


def send(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def frozen(server):
    # The parent first, so that it starts no further child.
    with (
        suspended([server.pid]),
        suspended([child.pid for child in psutil.Process(server.pid).children()]),
    ):
        yield


@contextmanager
def ended(server, number):
    os.kill(server.pid, number)
    server.wait(30)
    try:
        yield
    finally:
        server.start()
        server.wait_until_ready()


def stopped(server):
    return ended(server, signal.SIGINT)


def crashed(server):
    return ended(server, signal.SIGQUIT)


def killed(server):
    return ended(server, signal.SIGKILL)


def start(api, process):
    return api.ok("POST", "/instances", {"process": process})["id"]


def wait_for_completion(api, *instance_ids):
    def is_completed(instance_id):
        return api.send("GET", f"/instances/{instance_id}").json().get("status") == "completed"

    wait_until(lambda: all(map(is_completed, instance_ids)), timeout=60)


def held_payment(api, remote, answer):
    url = remote.script("/pay", Reply(hold=answer))
    task = f'{{id: t, only_once: true, action: {{type: fetch, url: "{url}"}}, timeout: 10m'
    api.ok("PUT", "/definitions", document(f"{{name: pay, tasks: [{task}, switch: end}}]}}"))
    instance_id = start(api, "pay")
    wait_until(lambda: remote.calls("/pay"))
    return instance_id


def assert_unavailable(api, requests, *, within_s):
    with ThreadPoolExecutor(len(requests)) as threads:
        replies = list(threads.map(lambda request: api.send(*request), requests))
    assert {(reply.status_code, reply.json()["code"]) for reply in replies} == {
        (503, "unavailable")
    }
    assert max(reply.elapsed.total_seconds() for reply in replies) < within_s


def every_route():
    for route in [*NEEDS, "GET /api/healthz"]:
        method, path = re.sub("<.*?>", str(uuid.uuid4()), route).split()
        yield method, path.removeprefix("/api")


@pytest.mark.parametrize("outage", [stopped, crashed, frozen])
def test_without_postgres_every_route_is_a_503_and_no_outcome_is_lost(api, servers, remote, outage):
    answer = threading.Event()
    payment = held_payment(api, remote, answer)
    load = [("POST", "/instances", {"process": "brief"}), ("GET", "/instances")] * 30

    with outage(servers.postgres):
        answer.set()
        assert_unavailable(api, load, within_s=FIRST_ANSWERS_S)
        assert_unavailable(api, [*every_route(), *load], within_s=LATER_ANSWERS_S)

    wait_for_completion(api, payment)
    wait_for_completion(api, start(api, "brief"))
    assert len(remote.calls("/pay")) == 1


def test_a_worker_leaves_connections_that_have_gone_silent(api, remote):
    """As after a failover from a frozen server: new connections work, and the old never answer."""
    answer = threading.Event()
    payment = held_payment(api, remote, answer)
    sessions = """
        SELECT pid, state FROM pg_stat_activity
        WHERE application_name = 'stepwell' AND pid <> pg_backend_pid()
    """
    lease = "SELECT lease_until FROM stepwell.instances WHERE id = %s"

    with frozen(api.stack.api), frozen(api.stack.workers[0]):
        # A session that is frozen in the middle of a statement would keep its locks.
        wait_until(lambda: {state for _, state in api.execute(sessions)} == {"idle"})
        pids = [pid for pid, _ in api.execute(sessions)]
        before = api.execute(lease, [payment])
        send(pids, signal.SIGSTOP)
    with suspended(pids):
        wait_until(lambda: api.execute(lease, [payment]) > before)
        answer.set()
        wait_for_completion(api, payment)
    assert len(remote.calls("/pay")) == 1


def test_a_slow_statement_is_not_cut_and_holds_up_no_other_request(api, databases):
    """Nor is one whose database refuses further connections, as a full one does."""
    with (
        databases.postgres() as full_url,
        connect(full_url) as sleeper,
        ThreadPoolExecutor() as threads,
        connect(api.stack.database_url) as locker,
    ):
        databases.execute(f"ALTER DATABASE {sleeper.info.dbname} ALLOW_CONNECTIONS false")
        locker.execute("SET idle_in_transaction_session_timeout = 0")
        with locker.transaction():
            locker.execute("LOCK stepwell.tokens")
            slow = threads.submit(api.get, "/tokens")
            assert sleeper.execute("SELECT 1 FROM pg_sleep(5)").fetchone() == (1,)
            assert api.get("/healthz")["status"] == "ok"
            assert not slow.done()
        assert slow.result()["items"] == []


def test_a_transaction_on_a_frozen_server_is_an_outage_and_commits_nothing(servers, database_url):
    with closing(Database(database_url)) as database:
        with (
            pytest.raises(Unavailable),
            database.connection() as connection,
            connection.transaction(),
        ):
            connection.execute("CREATE TABLE half_done ()")
            with frozen(servers.postgres):
                connection.execute("SELECT 1")
        with connect(database_url) as connection:
            assert connection.execute("SELECT to_regclass('half_done')").fetchone() == (None,)


@pytest.mark.parametrize("outage", [killed, frozen])
def test_without_redis_the_api_takes_work_and_ends_its_waits(api, servers, outage):
    claim = {"worker_id": "w", "process": "ask", "wait_ms": 20_000}
    resolved = start(api, "ask")
    (task,) = api.ok("POST", "/external-tasks/claim", claim)["items"]
    signalled, cancelled = start(api, "ask"), start(api, "ask")
    wait_until(lambda: len(api.get("/external-tasks")["items"]) == 3)
    cancellation = long_poll(api, cancelled)

    with outage(servers.redis):
        replies = [api.send("POST", "/instances", {"process": "brief"}) for _ in range(20)]
        started = [reply.json()["id"] for reply in replies]
        replies += [
            api.send("POST", "/external-tasks/resolve", {"token": task["token"], "result": 1}),
            api.send("POST", f"/instances/{signalled}/signal", {"task_id": "t", "result": 1}),
            api.send("POST", f"/instances/{cancelled}/cancel"),
            api.send("GET", "/healthz"),
        ]
        assert [reply.text for reply in replies if reply.status_code != 200] == []
        # One wait for Redis in each would come to three times as much.
        assert sum(reply.elapsed.total_seconds() for reply in replies) < 16
        assert cancellation()["status"] == "cancelled"
        assert api.get(f"/instances/{started[-1]}", wait_ms=1500)["status"] == "running"
        assert api.ok("POST", "/external-tasks/claim", claim | {"wait_ms": 1500})["items"] == []
        assert "stepwell_redis_up 0.0" in api.send("GET", "/metrics").text

    wait_for_completion(api, resolved, signalled, *started)


def test_a_worker_that_holds_timers_and_calls_outlasts_redis(api, servers, remote):
    napping = "{name: nap, tasks: [{id: t, action: {type: delay, for: 2s}, switch: end}]}"
    api.ok("PUT", "/definitions", document(napping))
    answer = threading.Event()
    payment, nap = held_payment(api, remote, answer), start(api, "nap")
    wait_until(lambda: "delay_armed" in api.send("GET", f"/instances/{nap}/logs").text)

    with killed(servers.redis):
        answer.set()
        wait_for_completion(api, payment)

    wait_for_completion(api, nap)
    assert len(remote.calls("/pay")) == 1


def test_a_worker_tells_once_that_redis_is_gone_and_once_that_it_is_back(stack, servers):
    worker = stack.start_worker()

    with killed(servers.redis):
        wait_until(lambda: "cannot reach Redis" in worker.output())
    wait_until(lambda: "Redis is back" in worker.output())

    # A longer outage is also logged as a trouble.
    lines = [line for line in worker.output().splitlines() if "stepwell.troubles" not in line]
    _ready, gone, back = lines
    assert "WARNING" in gone and "cannot reach Redis" in gone
    assert back.endswith("Redis is back")


def test_the_api_starts_without_redis_but_not_with_a_url_that_cannot_be_right(stack, servers):
    with killed(servers.redis):
        assert "host and port in STEPWELL_REDIS_URL" in stack.start_api().output()
        api = Api(stack)
        api.ok("PUT", "/definitions", document("{name: brief, tasks: [{id: t, switch: end}]}"))
        instance_id = start(api, "brief")
        worker = stack.start_worker(wait=False)
        assert worker.wait(60) == 1
        wait_until(lambda: "Error: Cannot reach Redis" in worker.output())
    stack.start_worker()
    wait_for_completion(api, instance_id)

    wrong = stack.environ | {"STEPWELL_REDIS_URL": servers.redis_url(9999)}
    assert "database number" in failure_to_start(wrong, "--port", "0")
