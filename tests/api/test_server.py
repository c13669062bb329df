import http.client
import socket
import subprocess
import sys
from contextlib import closing

import psutil
import psycopg

from tests.support.api import Api, long_poll
from tests.support.registry import plain
from tests.support.stack import clean_environ
from tests.support.waiting import wait_until


def failure_to_start(environ, *arguments):
    command = [sys.executable, "-m", "stepwell_api", *arguments]
    result = subprocess.run(command, env=environ, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.startswith("Error: ")
    return line


def test_a_missing_setting_is_one_plain_line():
    assert "STEPWELL_DATABASE_URL is not set" in failure_to_start(clean_environ())


def test_a_bad_seed_file_is_one_plain_line(api, tmp_path):
    (tmp_path / "tokens").write_text("# Tokens\nci=read=hunter2\n")
    environ = api.stack.environ | {"STEPWELL_SEED_TOKENS_FILE": str(tmp_path / "tokens")}
    line = failure_to_start(environ, "--port", "0")
    assert "line 2" in line
    assert "hunter2" not in line


def test_a_busy_port_is_one_plain_line(api):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        line = failure_to_start(api.stack.environ, "--port", port)
    assert f"port {port}: Address already in use" in line


def test_the_api_opens_no_control_socket(stack):
    master = psutil.Process(stack.start_api().pid)
    family = [master, *master.children()]
    assert [
        each.laddr for one in family for each in one.net_connections("unix") if each.laddr
    ] == []


def test_sigterm_answers_waiters_and_hangs_up_on_idle_connections(stack):
    server, api = stack.start_api(), Api(stack)
    api.ok("PUT", "/definitions", plain("brew"))
    instance_id = api.ok("POST", "/instances", {"process": "brew"})["id"]
    answer = long_poll(api, instance_id)
    with closing(http.client.HTTPConnection("127.0.0.1", stack.port, timeout=20)) as idle:
        idle.request("GET", "/healthz")
        idle.getresponse().read()

        server.terminate()
        assert answer()["status"] == "running"
        assert idle.sock.recv(1) == b""
    assert server.wait(30) == 0
    # Gunicorn would report a worker that it had to kill.
    assert [line for line in server.output().splitlines() if " INFO " not in line] == []


def test_a_database_outage_is_a_503_and_needs_no_restart(stack, databases):
    stack.start_api()
    api = Api(stack)
    name = psycopg.conninfo.conninfo_to_dict(stack.database_url)["dbname"]

    databases.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    databases.execute(
        f"SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    try:
        for path in ("/instances", "/definitions", "/healthz"):
            assert api.refusal("GET", path)[:2] == (503, "unavailable")
    finally:
        databases.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    wait_until(lambda: api.send("GET", "/instances").status_code == 200)


def test_a_fault_is_logged_and_its_details_are_not_sent(api):
    instance_id = api.insert_instance()
    api.insert("payloads", instance_id=instance_id, slot="input", position=0, value="{corrupt")

    status, code, text = api.refusal("GET", f"/instances/{instance_id}")
    assert (status, code) == (500, "internal")
    assert "DecodeError" not in text
    wait_until(lambda: "DecodeError" in api.stack.api.output())
