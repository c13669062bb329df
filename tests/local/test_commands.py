"""`stepwell migrate`, `api`, `worker` and `dev`, as a user runs them."""

import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest
import requests

from stepwell.local.ports import reserve_port
from stepwell.local.processes import Process, Supervisor
from tests.support.remote import Reply
from tests.support.stack import clean_environ
from tests.support.waiting import wait_until

STEPWELL = [sys.executable, "-P", "-m", "stepwell"]
READY = "Stepwell is ready at "


@pytest.fixture
def urls(database_url, redis_url):
    return {"STEPWELL_DATABASE_URL": database_url, "STEPWELL_REDIS_URL": redis_url}


@pytest.fixture
def run(tmp_path):
    def run(*arguments, env=None):
        return subprocess.run(
            [*STEPWELL, *arguments],
            env=clean_environ() | (env or {}),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture
def start(tmp_path):
    def start(*arguments, env=None, ready_text=None):
        environ = clean_environ() | (env or {})
        command = [*STEPWELL, *arguments]
        process = Process(
            supervisor, arguments[0], command, ready_text=ready_text, env=environ, cwd=tmp_path
        )
        process.wait_until_ready(timeout_seconds=300)
        return process

    with Supervisor() as supervisor:
        yield start
    for process in supervisor.processes:
        print(process.output())


@pytest.fixture
def dev(start):
    def dev(*, port=0, env=None):
        process = start("dev", f"--port={port}", env=env, ready_text=READY.lower())
        return process, process.output().partition(READY)[2].split()[0]

    return dev


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def answers(url):
    with suppress(requests.RequestException):
        return requests.get(f"{url}/healthz", timeout=30).ok


def start_call(url, target):
    """Start an instance that calls `target` once, and return the instance's URL."""
    task = {"id": "call", "action": {"type": "fetch", "url": target}, "switch": "end"}
    # A new pool, which `dev` must begin to serve.
    definition = {"name": "call", "pool": "calls", "tasks": [task | {"only_once": True}]}
    requests.put(f"{url}/api/definitions", json=definition).raise_for_status()
    started = requests.post(f"{url}/api/instances", json={"process": "call"})
    started.raise_for_status()
    return f"{url}/api/instances/{started.json()['id']}"


def test_the_commands_load_no_server_code_until_they_run():
    program = "import sys, stepwell.cli.servers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert not {"stepwell_engine", "stepwell.local", "psycopg", "flask", "celery"} & set(loaded)


@pytest.mark.parametrize("command", ["migrate", "api", "worker"])
def test_a_missing_setting_is_one_plain_line(run, command):
    result = run(command)

    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "STEPWELL_DATABASE_URL is not set" in line


def test_servers_ask_for_migrate_which_then_does_it(run, databases, redis_url):
    with databases.postgres(migrated=False) as url:
        env = {"STEPWELL_DATABASE_URL": url, "STEPWELL_REDIS_URL": redis_url}
        for command in (["api", f"--port={reserve_port()}"], ["worker"]):
            result = run(*command, env=env)
            assert result.returncode == 1
            assert "Run `stepwell migrate`" in result.stderr

        assert run("migrate", env=env).stdout == "Migrated the database.\n"
        assert run("migrate", env=env).stdout == "The database is up to date.\n"


def test_api_and_worker_ignore_modules_in_the_current_directory(start, urls, tmp_path):
    (tmp_path / "gevent.py").write_text("raise SystemExit('imported from the current directory')")
    port = reserve_port()

    api = start("api", f"--port={port}", env=urls)
    worker = start("worker", "--concurrency=5", env=urls, ready_text="worker ready")
    wait_until(lambda: answers(f"http://127.0.0.1:{port}"))

    listening = psutil.Process(api.pid).net_connections("tcp")
    assert [tuple(c.laddr) for c in listening if c.status == "LISTEN"] == [("127.0.0.1", port)]
    api.terminate()
    worker.terminate()
    assert (api.wait(60), worker.wait(60)) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--pool", "a,b"], '"a,b" is not a pool\'s name'),
        (["--pool", "a", "--all-pools"], "either --pool or --all-pools"),
        (["--health-host", "127.0.0.1"], "needs --health-port"),
    ],
)
def test_a_worker_refuses_options_that_it_cannot_follow(run, arguments, words):
    refused = run("worker", *arguments)
    assert refused.returncode != 0
    assert words in refused.stderr


def test_a_worker_takes_its_pools_and_a_health_port_of_its_own(start, run, urls):
    port = reserve_port()
    options = ["--pool", "b", "--pool", "a", "--pool", "a", "--health-port", str(port)]
    worker = start("worker", *options, env=urls, ready_text="worker ready")
    assert "pools a, b," in worker.output()
    assert answers(f"http://127.0.0.1:{port}")
    refused = run("worker", *options, env=urls)
    assert refused.returncode == 1
    assert "Address already in use" in refused.stderr


def test_a_worker_refuses_to_start_with_a_proxy_that_it_cannot_use(run, urls):
    proxy = {"https_proxy": f"socks5://ann:canary@127.0.0.1:{reserve_port()}", "no_proxy": ""}
    refused = run("worker", env=urls | proxy)
    assert refused.returncode == 1
    assert refused.stderr.startswith("Error: HTTPS_PROXY must be a URL like")
    assert "canary" not in refused.stderr


def test_dev_refuses_a_busy_port_before_it_makes_anything(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("dev", f"--port={port}")

    assert result.returncode == 1
    assert f"Port {port} is in use" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_dev_refuses_one_server_url_without_the_other(run, redis_url):
    result = run("dev", "--port=0", env={"STEPWELL_REDIS_URL": redis_url})

    assert result.returncode == 1
    assert "STEPWELL_REDIS_URL is set but STEPWELL_DATABASE_URL is not" in result.stderr


def test_dev_keeps_its_data_and_leaves_no_process_however_it_ends(dev, run, remote):
    process, url = dev()
    port = int(url.rpartition(":")[2])
    assert "is in use by another `stepwell dev`" in run("dev", "--port=0").stderr
    release = threading.Event()
    instance = start_call(url, remote.script("/pay", Reply(json={}, hold=release)))
    wait_until(lambda: remote.calls("/pay"))

    family = descendants(process)
    psutil.Process(process.pid).send_signal(signal.SIGINT)
    wait_until(lambda: not answers(url))
    release.set()
    assert process.wait(60) == 0
    assert alive(family) == []

    process, _ = dev(port=port)
    assert requests.get(instance).json()["status"] == "completed"
    family = descendants(process)
    process.kill()
    wait_until(lambda: not alive(family))


def test_dev_uses_given_servers_and_restarts_what_dies(dev, urls, remote, tmp_path):
    process, url = dev(env=urls | {"STEPWELL_LOG_LEVEL": "warning"})
    assert list(tmp_path.iterdir()) == []

    for child in psutil.Process(process.pid).children():
        if {"stepwell_api", "stepwell_workers"} & set(child.cmdline()):
            child.kill()
    wait_until(lambda: "api | ended with status -9" in process.output())
    wait_until(lambda: answers(url), timeout=60)
    instance = start_call(url, remote.script("/pay", Reply(json={})))
    wait_until(lambda: requests.get(instance).json()["status"] == "completed", timeout=60)

    family = descendants(process)
    process.terminate()
    assert process.wait(60) == 0
    assert alive(family) == []
