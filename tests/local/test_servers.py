"""The private Postgres and Redis."""

import os
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import redis

from stepwell.local import programs
from stepwell.local.servers import private_servers
from stepwell_engine.errors import SetupError
from stepwell_engine.store.database import connect


def test_the_servers_listen_only_in_a_private_folder(servers):
    for server in (servers.postgres, servers.redis):
        assert psutil.Process(server.pid).net_connections("inet") == []
    folder = servers.sockets.stat()
    assert (folder.st_uid, stat.S_IMODE(folder.st_mode)) == (os.geteuid(), 0o700)


def test_postgres_is_durable_and_redis_keeps_nothing(servers):
    with connect(servers.database_url()) as connection:
        for setting in ("fsync", "synchronous_commit", "full_page_writes"):
            assert connection.execute(f"SHOW {setting}").fetchone() == ("on",)
    with redis.Redis.from_url(servers.redis_url()) as client:
        assert client.config_get("save") == {"save": ""}
        assert client.config_get("appendonly") == {"appendonly": "no"}


def test_data_survives_a_crash_in_a_long_odd_path_under_a_private_folder(tmp_path):
    tmp_path.chmod(0o700)
    data_dir = tmp_path / f'it\'s 100% $odd, "ž" {"x" * 150}'
    with private_servers(data_dir) as servers:
        with connect(servers.database_url()) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 'ž' AS letter")
        servers.postgres.kill()
    # As after a reboot, the dead server's pid now belongs to a live process.
    pid_file = data_dir / "postgres/data/postmaster.pid"
    pid_file.write_text(
        pid_file.read_text().replace(str(servers.postgres.pid), str(os.getpid()), 1)
    )

    with private_servers(data_dir) as servers, connect(servers.database_url()) as connection:
        assert connection.execute("SELECT letter FROM kept").fetchall() == [("ž",)]

    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700
    assert not servers.sockets.exists()


def test_a_data_directory_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(SetupError, match="choose another --data-dir"):
        private_servers(tmp_path / "file" / "data").__enter__()


def test_a_data_directory_asks_for_the_postgres_that_made_it(tmp_path, monkeypatch):
    def install(spec, prefix, *, title):
        raise SetupError(f"would fetch {spec}")

    monkeypatch.setattr(programs, "cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setattr(programs, "_install", install)
    (tmp_path / "postgres/data").mkdir(parents=True)
    (tmp_path / "postgres/data/PG_VERSION").write_text("99\n")

    with pytest.raises(SetupError, match="would fetch postgresql=99"):
        private_servers(tmp_path).__enter__()


def test_a_program_is_fetched_until_that_succeeds_and_then_never_again(tmp_path, monkeypatch):
    attempts = []

    def install(spec, prefix, *, title):
        attempts.append(spec)
        prefix.mkdir(exist_ok=True)
        if len(attempts) == 1:
            raise SetupError("the network went away")

    monkeypatch.setattr(programs, "cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setattr(programs, "_install", install)
    outdated = tmp_path / "redis-server"
    outdated.write_text("#!/bin/sh\necho Redis server v=6.0.16\n")
    outdated.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(SetupError):
        programs.find_redis()
    found = {programs.find_redis(), programs.find_redis()}

    assert found == {tmp_path / "cache/redis-server-8/bin/redis-server"}
    assert attempts == ["redis-server=8"] * 2


def test_copies_that_start_together_fetch_once_and_in_place(tmp_path, monkeypatch):
    prefixes, all_started = [], threading.Barrier(4, timeout=30)

    def install(spec, prefix, *, title):
        prefixes.append(prefix)
        prefix.mkdir(exist_ok=True)
        # Time for the others to barge in, if nothing holds them back.
        time.sleep(0.1)

    def find(_):
        all_started.wait()
        return programs.find_redis()

    monkeypatch.setattr(programs, "cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setattr(programs, "_install", install)
    monkeypatch.setenv("PATH", str(tmp_path))
    with ThreadPoolExecutor(4) as threads:
        found = set(threads.map(find, range(4)))

    (prefix,) = prefixes
    assert found == {prefix / "bin/redis-server"}
