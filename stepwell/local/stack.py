"""The whole of Stepwell: servers, migrations, the API and workers, kept running."""

import os
import shlex
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepwell.local.examples import Examples
from stepwell.local.migrate import migrate
from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import OnLine, Process, Supervisor, stop_together
from stepwell.local.servers import private_servers
from stepwell.local.services import start_api, start_flower, start_worker
from stepwell_engine.errors import SetupError
from stepwell_engine.settings import read_settings
from stepwell_workers.shared.redis_check import check_redis

MAX_DEFAULT_WORKERS = 4
STOP_GRACE_SECONDS = 30

_DATABASE_URL = "STEPWELL_DATABASE_URL"
_REDIS_URL = "STEPWELL_REDIS_URL"
_USUAL_FLOWER_PORT = 5555
_WATCH_SECONDS = 0.2
# Keeps a process that dies as it starts from spinning.
_SECONDS_BETWEEN_STARTS = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class LocalStack:
    url: str
    """The server's root, without `/api`."""
    database_url: str = field(repr=False)
    workers: Sequence[Process]


def print_line(name: str, line: str) -> None:
    # A closed terminal must not stop the reading, or the child would block on a full pipe.
    with suppress(OSError, ValueError):
        sys.stderr.write(f"{name} | {line}")


@contextmanager
def local_stack(
    data_dir: Path,
    *,
    port: int = 0,
    workers: int | None = None,
    flower: bool = False,
    examples: bool = False,
    environ: Mapping[str, str] = os.environ,
    on_line: OnLine = lambda name, line: None,
) -> Iterator[LocalStack]:
    """Run Stepwell for the length of the block, or raise `SetupError`.

    `environ` is the environment of the API and the workers. If it holds both server URLs, those
    servers are used and `data_dir` is not. `on_line` gets each process's name and log lines.
    """
    with ExitStack() as cleanup:
        # Before anything slow, such as a download.
        reserve_port(port)
        watched: list[Process] = []
        is_private = not _names_servers(environ)
        if is_private:
            servers = cleanup.enter_context(private_servers(data_dir))
            watched += [servers.postgres, servers.redis]
            environ = {**environ, _DATABASE_URL: servers.database_url()}
            environ[_REDIS_URL] = servers.redis_url()
        settings = read_settings(environ)
        check_redis(settings.redis_url)
        migrate(settings.database_url)

        showcase = None
        if examples:
            # A supervisor of its own, so that the shop stops after the workers that call it.
            showcase = Examples(cleanup.enter_context(Supervisor()), on_line)
            environ = {**environ, **showcase.environ}

        supervisor = cleanup.enter_context(Supervisor())
        cleanup.callback(stop_together, supervisor.processes, grace_seconds=STOP_GRACE_SECONDS)
        port = reserve_port(port)
        url = f"http://{HOST}:{port}"
        environ = {**environ, "STEPWELL_PUBLIC_URL": settings.public_url or url}
        shared: dict[str, Any] = {"environ": environ, "on_line": on_line}
        start_api(supervisor, port=port, **shared)
        pool = [
            start_worker(supervisor, name=f"worker {n + 1}", arguments=["--all-pools"], **shared)
            for n in range(_default_workers() if workers is None else workers)
        ]
        if flower:
            start_flower(supervisor, port=_flower_port(), **shared)
        for process in supervisor.processes:
            process.wait_until_ready()
        if settings.auth and is_private:
            # Nothing else tells where the private database is.
            variable = f"{_DATABASE_URL}={shlex.quote(settings.database_url)}"
            on_line("dev", f"to make a token: {variable} stepwell token create --perms admin\n")
        cleanup.enter_context(_restarting([*watched, *supervisor.processes], on_line=on_line))
        if showcase:
            showcase.load(url)
        yield LocalStack(url=url, database_url=settings.database_url, workers=pool)


def _names_servers(environ: Mapping[str, str]) -> bool:
    given = [name for name in (_DATABASE_URL, _REDIS_URL) if environ.get(name, "").strip()]
    if len(given) == 1:
        missing = _REDIS_URL if given == [_DATABASE_URL] else _DATABASE_URL
        raise SetupError(
            f"{given[0]} is set but {missing} is not. "
            "Set both to use your own servers, or neither to have private ones started."
        )
    return bool(given)


def _flower_port() -> int:
    """Return Flower's usual port, or any free one if that is taken."""
    try:
        return reserve_port(_USUAL_FLOWER_PORT)
    except SetupError:
        return reserve_port()


def _default_workers() -> int:
    # A container may be given fewer cores than the machine has.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_WORKERS)


@contextmanager
def _restarting(processes: Sequence[Process], *, on_line: OnLine) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            for process in processes:
                _restart_if_ended(process, on_line)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _restart_if_ended(process: Process, on_line: OnLine) -> None:
    status = process.poll()
    if status is None or time.monotonic() - process.started_at < _SECONDS_BETWEEN_STARTS:
        return
    on_line(process.name, f"ended with status {status}; starting it again\n")
    try:
        process.start()
    except OSError as error:
        on_line(process.name, f"could not be started: {error}\n")
