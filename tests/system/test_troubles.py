"""Each stoppage is made for real, and must show in the log, health, the console and an alert."""

from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests

from stepwell.local.ports import HOST, reserve_port
from stepwell.local.servers import _POSTGRES_SETTINGS, private_servers
from stepwell_engine.store.database import connect
from tests.support.alerts import firing
from tests.support.api import Api
from tests.support.console import Visit
from tests.support.databases import Databases
from tests.support.engine import step_clock
from tests.support.machine import document
from tests.support.stack import audited_stack
from tests.support.waiting import wait_until

NAP = "{name: nap, tasks: [{id: t, action: {type: delay, for: 2m}, switch: end}]}"
PAGES = ("/", "/console/processes", "/console/instances", "/console/rulesets")
# Servers look for troubles ten times as often.
QUICK = {"PYTHONPATH": str(Path(__file__).parents[1] / "support/quick_hold")}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One API and one worker, on servers that these tests may harm."""
    with ExitStack() as cleanup:
        with pytest.MonkeyPatch.context() as patch:
            # On the command line, it could not be changed.
            patch.delitem(_POSTGRES_SETTINGS, "fsync")
            servers = cleanup.enter_context(private_servers(tmp_path_factory.mktemp("troubles")))
        databases, port = Databases(servers), reserve_port()
        with (
            databases.postgres() as database_url,
            databases.redis() as redis_url,
            audited_stack(database_url=database_url, redis_url=redis_url) as stack,
            Visit(stack.url) as visit,
        ):
            worker = stack.start_worker(QUICK, [f"--health-port={port}"], wait=False)
            stack.start_api(QUICK)
            worker.wait_until_ready()
            api = Api(stack)
            api.ok("PUT", "/definitions", document(NAP))
            yield SimpleNamespace(
                servers=servers, stack=stack, api=api, worker=worker, port=port, visit=visit
            )


def api_health(site):
    return site.api.get("/healthz")


def worker_health(site):
    reply = requests.get(f"http://{HOST}:{site.port}/healthz", timeout=10)
    assert reply.status_code == 200
    return reply.json()


def scrape(site):
    return site.api.send("GET", "/metrics").text


def assert_told(site, cause, words, alert, *, by_worker=True, status="degraded"):
    """Wait for the trouble to be found, check every place that tells it, and return the alerts."""
    wait_until(lambda: f'stepwell_trouble{{cause="{cause}"}} 1.0' in scrape(site))
    servers = [(site.stack.api, api_health), (site.worker, worker_health)]
    for process, health in servers[: 1 + by_worker]:
        wait_until(lambda process=process: f"{cause}: " in process.output())
        assert words in process.output().rpartition(f"{cause}: ")[2].splitlines()[0]
        answer = health(site)
        assert answer["status"] == status
        assert status == "ok" or words in answer["reason"]
    for path in PAGES:
        assert words in site.visit.page(path).partition(f'id="trouble-{cause}"')[2]
    alerts = firing(scrape(site))
    assert alert in alerts
    return alerts


def assert_over(site, cause):
    wait_until(lambda: f"{cause} has ended" in site.stack.api.output())
    wait_until(lambda: api_health(site)["status"] == worker_health(site)["status"] == "ok")
    assert f"trouble-{cause}" not in site.visit.page("/")


def asleep(site):
    instance_id = site.api.ok("POST", "/instances", {"process": "nap"})["id"]
    wait_until(lambda: "delay_armed" in site.api.send("GET", f"/instances/{instance_id}/logs").text)
    return instance_id


def status_of(site, instance_id):
    return site.api.get(f"/instances/{instance_id}")["status"]


def pass_minutes(site, minutes):
    with connect(site.stack.database_url) as connection:
        connection.execute("SET default_transaction_read_only = off")
        step_clock(connection, seconds=minutes * 60)


@contextmanager
def server_setting(site, name, value):
    with connect(site.stack.database_url) as connection:
        connection.execute("SET default_transaction_read_only = off")
        connection.execute(f"ALTER SYSTEM SET {name} = {value}")
        connection.execute("SELECT pg_reload_conf()")
        try:
            yield
        finally:
            connection.execute(f"ALTER SYSTEM RESET {name}")
            connection.execute("SELECT pg_reload_conf()")


@contextmanager
def full_disk(site):
    """Put /dev/full in the place of the log's file, so that the kernel answers with ENOSPC.

    A small file system would need privileges. As on a real full disk, pages that exist can still
    be written.
    """
    data = Path(psutil.Process(site.servers.postgres.pid).cwd())
    with connect(site.stack.database_url) as connection:
        # This gives the table a new, empty file, which nobody opens before the commit.
        with connection.transaction():
            connection.execute("TRUNCATE stepwell.logs")
            [(path,)] = connection.execute("SELECT pg_relation_filepath('stepwell.logs')")
            (data / path).unlink()
            (data / path).symlink_to("/dev/full")
        try:
            yield
        finally:
            connection.execute("TRUNCATE stepwell.logs")


def test_a_sound_installation_tells_of_no_trouble(site):
    assert api_health(site) == {"status": "ok", "database": "postgres"}
    assert 'id="trouble-' not in site.visit.page("/")
    assert firing(scrape(site), minutes=20) == set()


def test_a_read_only_database_is_told_and_can_still_be_read(site):
    napper = asleep(site)
    with server_setting(site, "default_transaction_read_only", "on"):
        wait_until(lambda: worker_health(site)["status"] == "degraded")
        pass_minutes(site, 3)
        alerts = assert_told(site, "postgres_read_only", "read-only", "StepwellPostgresIsReadOnly")
        assert alerts == {"StepwellPostgresIsReadOnly"}, "the worker is not to blame"
        refusal = site.api.refusal("POST", "/instances", {"process": "nap"})
        assert refusal == (503, "unavailable", "the database is read-only")
        assert status_of(site, napper) == "running"
    wait_until(lambda: status_of(site, napper) == "completed")
    assert_over(site, "postgres_read_only")


def test_a_full_disk_is_told_though_only_the_worker_has_met_it(site):
    napper = asleep(site)
    with full_disk(site):
        pass_minutes(site, 3)
        assert_told(site, "postgres_disk_full", "disk is full", "StepwellPostgresDiskIsFull")
        assert "No space left on device" in site.servers.postgres.output()
        refusal = site.api.refusal("POST", "/instances", {"process": "nap"})
        assert refusal == (503, "unavailable", "the database's disk is full")
        assert status_of(site, napper) == "running"
    wait_until(lambda: status_of(site, napper) == "completed")
    # Again and again, since a server may only now be recording its last failure.
    wait_until(lambda: pass_minutes(site, 1) or api_health(site)["status"] == "ok")
    assert_over(site, "postgres_disk_full")


def test_work_that_falls_due_with_every_worker_dead_is_told(site):
    napper = asleep(site)
    site.api.ok("PUT", "/schedules", {"name": "naps", "process": "nap", "every": "1m"})
    site.worker.kill()
    pass_minutes(site, 15)

    told = ("no_worker", "no live worker", "StepwellHasNoWorkers")
    assert assert_told(site, *told, by_worker=False) == {
        "StepwellHasNoWorkers",
        "StepwellPoolHasNoWorker",
        "StepwellStepsAreOverdue",
        "StepwellSchedulesAreOverdue",
    }
    assert "Waiting: pool default, schedules." in site.stack.api.output()

    site.worker.start()
    site.worker.wait_until_ready()
    wait_until(lambda: status_of(site, napper) == "completed")
    site.api.ok("DELETE", "/schedules/naps")
    assert_over(site, "no_worker")


@pytest.mark.parametrize(
    ("setting", "cause", "words", "alert"),
    [
        ("maxmemory", "redis_full", "reached its maxmemory", "StepwellRedisIsFull"),
        ("min-replicas-to-write", "redis_refuses", "refuses writes", "StepwellRedisRefusesWrites"),
    ],
)
def test_a_redis_that_takes_no_message_is_told(site, setting, cause, words, alert):
    client = site.stack.broker().client
    site.api.ok("PUT", "/definitions", document("{name: brief, tasks: [{id: t, switch: end}]}"))
    client.config_set(setting, 1)
    try:
        instance_id = site.api.ok("POST", "/instances", {"process": "brief"})["id"]
        assert_told(site, cause, words, alert)
        assert status_of(site, instance_id) == "running"
    finally:
        client.config_set(setting, 0)
    wait_until(lambda: status_of(site, instance_id) == "completed")
    assert_over(site, cause)


def test_a_redis_that_is_down_is_told(site):
    site.servers.redis.kill()
    try:
        assert_told(site, "redis_unreachable", "Redis cannot be reached", "StepwellRedisDown")
    finally:
        site.servers.redis.start()
        site.servers.redis.wait_until_ready()
    assert_over(site, "redis_unreachable")


def test_a_server_that_does_not_sync_is_told_and_stays_healthy(site):
    with server_setting(site, "fsync", "off"):
        told = ("postgres_not_durable", "can lose work", "StepwellPostgresIsNotDurable")
        assert_told(site, *told, status="ok")
    assert_over(site, "postgres_not_durable")
