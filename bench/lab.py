"""A private Postgres and Redis, and installations of Stepwell on them, with default settings."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from stepwell.local import services
from stepwell.local.migrate import migrate
from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Process, Supervisor, stop_together
from stepwell.local.servers import Servers, private_servers
from stepwell_engine.engine import connect


class Installation:
    """The API, on an empty database."""

    def __init__(self, supervisor: Supervisor, *, database_url: str, redis_url: str) -> None:
        self.database_url, self.redis_url = database_url, redis_url
        self._supervisor = supervisor
        # With the caller's settings, the load could land in a real database.
        self._environ = {k: v for k, v in os.environ.items() if not k.startswith("STEPWELL_")}
        self._environ |= {"STEPWELL_DATABASE_URL": database_url, "STEPWELL_REDIS_URL": redis_url}
        migrate(database_url)
        port = reserve_port()
        self.url = f"http://{HOST}:{port}"
        self.api = services.start_api(supervisor, port=port, environ=self._environ)
        self.api.wait_until_ready()

    def add_workers(self, count: int, *arguments: str) -> list[Process]:
        workers = [
            services.start_worker(
                self._supervisor, name="worker", environ=self._environ, arguments=arguments
            )
            for _ in range(count)
        ]
        for worker in workers:
            worker.wait_until_ready()
        return workers

    def add_flower(self) -> str:
        port = reserve_port()
        services.start_flower(self._supervisor, port=port, environ=self._environ).wait_until_ready()
        return f"http://{HOST}:{port}"

    def sql(self, statement: str, params: object = None) -> list[tuple]:
        with connect(self.database_url) as connection:
            connection.execute("RESET enable_seqscan")
            cursor = connection.execute(statement, params, prepare=False)
            return cursor.fetchall() if cursor.description else []


class Lab:
    def __init__(self, servers: Servers) -> None:
        self.servers = servers
        self._numbers = itertools.count(1)

    @contextmanager
    def database(self) -> Iterator[str]:
        """The name of an empty one."""
        name = f"bench_{next(self._numbers)}"
        with connect(self.servers.database_url()) as connection:
            connection.execute(f"CREATE DATABASE {name}")
            yield name
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def installation(self, *, workers: int | None = None) -> Iterator[Installation]:
        """By default with a worker for each core."""
        with self.database() as name, Supervisor() as supervisor:
            installation = Installation(
                supervisor,
                database_url=self.servers.database_url(name),
                redis_url=self.servers.redis_url(int(name.removeprefix("bench_")) % 16),
            )
            installation.add_workers(os.cpu_count() or 1 if workers is None else workers)
            yield installation
            stop_together(supervisor.processes, grace_seconds=0)


@contextmanager
def open_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as folder, private_servers(Path(folder)) as servers:
        with connect(servers.database_url()) as connection:
            (version,) = connection.execute("SHOW server_version").fetchone()
        print(f"{os.cpu_count()} cores, Postgres {version.split()[0]}, every commit synced\n")
        yield Lab(servers)


def servers_cpu_s(name: str | None = None) -> float:
    """The CPU time so far of everything that this process has started, or of one program."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if name in (None, process.name()):
                total += sum(process.cpu_times()[:4])
    return total
