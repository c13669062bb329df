"""Real Flower beside real workers, read through its API and its pages."""

import re
import socket
import subprocess
import sys
import threading
from urllib.parse import quote

import psutil
import pytest
import redis
import trustme

from stepwell.local.ports import reserve_port
from stepwell.local.processes import Process, Supervisor
from stepwell.local.programs import find_redis
from stepwell_workers.celery.app import celery_app
from tests.support.api import Api
from tests.support.flower import TABLE, Flower, watch
from tests.support.remote import Reply
from tests.support.stack import audited_stack, clean_environ
from tests.support.waiting import wait_until

STEPWELL = [sys.executable, "-P", "-m", "stepwell"]
NAME = "<script>alert(1)</script>"


@pytest.fixture
def supervisor():
    with Supervisor() as supervisor:
        yield supervisor
    for process in supervisor.processes:
        print(process.output())


def as_celery_spells_it(socket_url):
    return socket_url.replace("unix://", "redis+socket://").replace("?db=", "?virtual_host=")


def control(stack):
    return celery_app(stack.redis_url).control


def define(stack, remote, *replies):
    action = {"type": "fetch", "url": remote.script("/pay", *replies), "body": ["$: input"]}
    tasks = [
        {"id": "reserve", "action": action, "switch": "next"},
        {"id": "charge", "action": action, "switch": "end"},
    ]
    document = {"name": NAME, "input_schema": {"type": "string"}, "tasks": tasks}
    Api(stack).ok("PUT", "/definitions", document)


def start(stack):
    return Api(stack).ok("POST", "/instances", {"process": NAME, "input": "canary"})["id"]


def finish(stack, instance):
    assert Api(stack).get(f"/instances/{instance}", wait_ms=30_000)["status"] == "completed"
    return instance


def test_flower_lists_both_workers_and_the_steps_of_a_run_but_no_data(stack, remote, supervisor):
    stack.start_worker(wait=False)
    stack.start_api(wait=False)
    _, flower = watch(supervisor, stack)
    stack.start_worker()
    stack.api.wait_until_ready()
    control(stack).enable_events(reply=True, limit=2, timeout=30)
    names = {f"stepwell-{worker.pid}@{socket.gethostname()}" for worker in stack.workers}
    wait_until(lambda: flower.online() == names == set(flower.get("/api/workers").json()))

    release = threading.Event()
    define(stack, remote, Reply(echo=True), Reply(echo=True, hold=release))
    instance = start(stack)
    (running,) = wait_until(
        lambda: [one for one in flower.tasks(instance, "STARTED") if "charge" in one["args"]]
    )
    during = flower.everything()
    release.set()
    finish(stack, instance)
    wait_until(lambda: len(flower.tasks(instance)) == 2)

    tasks = flower.tasks(instance)
    assert [(task["name"], task["args"]) for task in tasks] == [
        ("stepwell.step", f"{NAME}: {task}") for task in ("reserve", "charge")
    ]
    assert list(flower.get("/api/tasks?search=kwargs:task=charge").json()) == [running["uuid"]]
    assert tasks[1]["uuid"] == running["uuid"]
    assert all(task["worker"] in names and task["runtime"] > 0 for task in tasks)
    counted = flower.get("/workers?json=1").json()["data"]
    assert sum(worker.get("task-received", 0) for worker in counted) == 2

    assert [call.json for call in remote.calls("/pay")] == [["canary"]] * 2
    for path, text in [*during.items(), *flower.everything().items()]:
        assert "canary" not in text, path
        assert path.startswith(("/api/", TABLE)) or NAME not in text, path
    assert "&lt;script&gt;alert(1)" in during[f"/task/{running['uuid']}"]
    assert "&lt;script&gt;alert(1)" in during[f"/worker/{quote(running['worker'])}"]
    # The page escapes the table's texts, and only its texts.
    rows = flower.get(TABLE).json()["data"]
    assert {type(row[column]) for row in rows for column in ("args", "kwargs")} == {str}
    labels = re.findall(r'task="(.*?)"', flower.get("/metrics").text)
    assert set(labels) == {"stepwell.step"}

    assert flower.queues() == {stack.queue(): 0}

    assert flower.send(f"/api/worker/shutdown/{running['worker']}", "POST").status_code == 403
    assert flower.send("/api/tasks", headers={"Host": "other.example"}).status_code == 403
    assert flower.send("/api/tasks", headers={"Origin": "http://other.example"}).status_code == 403
    assert flower.send("/api/tasks", headers={"Origin": flower.url}).status_code == 200

    stack.workers[0].stop()
    wait_until(lambda: len(flower.online()) == 1)


def test_a_plain_flower_lists_the_steps_and_events_are_sent_only_while_it_runs(
    stack, remote, supervisor, tmp_path
):
    stack.start_api(wait=False)
    stack.start_worker()
    stack.api.wait_until_ready()
    define(stack, remote)

    def events_were_on():
        (reply,) = control(stack).disable_events(reply=True, limit=1, timeout=30)
        return "already" not in str(reply)

    assert not events_were_on()

    port = reserve_port()
    command = [
        sys.executable,
        "-m",
        "celery",
        "--broker",
        as_celery_spells_it(stack.redis_url),
        "flower",
    ]
    process = Process(
        supervisor,
        "plain Flower",
        [*command, "--address=127.0.0.1", f"--port={port}"],
        ready_text="visit me",
        env=clean_environ() | {"FLOWER_UNAUTHENTICATED_API": "true"},
        cwd=tmp_path,
    )
    process.wait_until_ready()
    flower = Flower(f"http://127.0.0.1:{port}")
    (name,) = wait_until(flower.online)
    assert name.startswith(f"stepwell-{stack.workers[0].pid}@")
    workers = flower.get("/api/workers?refresh=1").json()
    assert [queue["name"] for queue in workers[name]["active_queues"]] == [stack.queue()]
    # Flower's own first request comes after five seconds.
    wait_until(lambda: finish(stack, start(stack)) and flower.get("/api/tasks").json())
    instance = finish(stack, start(stack))
    wait_until(lambda: len(flower.tasks(instance)) == 2)
    assert [task["args"] for task in flower.tasks(instance)] == [
        f"{NAME}: reserve",
        f"{NAME}: charge",
    ]
    assert [path for path, text in flower.everything().items() if "canary" in text] == []

    process.kill()
    process.wait(30)
    with redis.from_url(stack.redis_url) as client, client.monitor() as monitor:
        # By its second heartbeat the worker has seen that nobody heard the first.
        for _ in range(2):
            while "celeryev/worker.heartbeat" not in monitor.next_command()["command"]:
                pass
    assert not events_were_on()


@pytest.mark.parametrize("scheme", ["redis", "rediss", "unix"])
def test_flower_asks_for_its_login_shows_no_password_and_outlasts_redis(
    scheme, database_url, remote, supervisor, tmp_path
):
    port, authority = reserve_port(), trustme.CA()
    trusted, pem = tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(trusted)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    listening = ["--port", str(port)]
    if scheme == "rediss":
        listening = ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
        listening += ["--tls-cert-file", pem, "--tls-key-file", pem]
    address = f"127.0.0.1:{port}/3"
    if scheme == "unix":
        address = str(supervisor.private_directory() / "redis.sock")
        listening = ["--port", "0", "--unixsocket", address]
    command = [find_redis(), *listening, "--bind", "127.0.0.1", "--requirepass", "canary@1"]
    server = Process(supervisor, "Redis", command, ready_text="ready to accept", cwd=tmp_path)
    server.wait_until_ready()

    redis_url = f"{scheme}://:canary%401@{address}" + ("?db=3" if scheme == "unix" else "")
    with audited_stack(database_url=database_url, redis_url=redis_url) as stack:
        stack.environ["SSL_CERT_FILE"] = str(trusted)
        stack.start_api(wait=False)
        stack.start_worker(wait=False)
        process, flower = watch(supervisor, stack, auth=("ops", "canary:2"))
        stack.api.wait_until_ready()
        wait_until(flower.online)
        define(stack, remote)

        for path in ("/", "/api/tasks", "/metrics"):
            for auth in (None, ("ops", "wrong")):
                assert flower.send(path, auth=auth).status_code == 401
        pages = flower.everything()
        assert f"{scheme}://{address}" in pages["/broker"]
        assert [path for path, text in pages.items() if "canary" in text] == []

        server.kill()
        failed = flower.send("/api/queues/length")
        assert failed.status_code >= 500
        assert "canary" not in failed.text
        server.start()
        server.wait_until_ready()
        wait_until(
            lambda: flower.tasks(finish(stack, start(stack))) or flower.get(TABLE).json()["data"]
        )
        stack.workers[0].stop()
        start(stack)
        wait_until(lambda: flower.queues() == {stack.queue(): 1})
        assert "canary" not in process.output()


@pytest.mark.parametrize(
    ("host", "login", "message"),
    [
        ("0.0.0.0", "", "so it needs a login"),
        ("", "", "so it needs a login"),
        ("127.0.0.1", "canary", "STEPWELL_FLOWER_LOGIN must be user:password"),
        ("127.0.0.1", "canary:", "STEPWELL_FLOWER_LOGIN must be user:password"),
    ],
)
def test_flower_refuses_to_start_without_a_login_that_it_needs(host, login, message, redis_url):
    result = subprocess.run(
        [*STEPWELL, "flower", "--host", host],
        env=clean_environ() | {"STEPWELL_REDIS_URL": redis_url, "STEPWELL_FLOWER_LOGIN": login},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "canary" not in result.stderr


def test_dev_runs_flower_and_stops_it_with_the_rest(database_url, redis_url, supervisor, tmp_path):
    urls = {"STEPWELL_DATABASE_URL": database_url, "STEPWELL_REDIS_URL": redis_url}
    command = [*STEPWELL, "dev", "--port=0", "--flower"]
    dev = Process(
        supervisor,
        "dev",
        command,
        ready_text="stepwell is ready",
        env=clean_environ() | urls,
        cwd=tmp_path,
    )
    dev.wait_until_ready()
    wait_until(Flower(re.search(r"flower ready at (\S+)", dev.output())[1]).online)
    children = psutil.Process(dev.pid).children()
    dev.terminate()
    assert dev.wait(60) == 0
    assert [child for child in children if child.is_running()] == []
