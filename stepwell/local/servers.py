"""A private Postgres and Redis, on sockets in a folder that other users cannot enter."""

import fcntl
import os
import re
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stepwell.local.account import Handover, postgres_identity
from stepwell.local.processes import Process, Supervisor
from stepwell.local.programs import find_postgres, find_redis
from stepwell_engine.errors import SetupError

# Long enough for the Postgres of a copy that was just killed to shut down.
_LOCK_PATIENCE_SECONDS = 3
_READY_TEXT = "ready to accept connections"

_POSTGRES_SETTINGS = {
    "listen_addresses": "",
    "port": "5432",  # only names the socket
    "cluster_name": "stepwell",
    "max_connections": "200",
    "fsync": "on",
    "synchronous_commit": "on",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Servers:
    postgres: Process
    redis: Process
    sockets: Path

    def database_url(self, database: str = "postgres") -> str:
        host = quote(str(self.sockets / "postgres"), safe="")
        return f"postgresql://stepwell@{host}:5432/{database}"

    def redis_url(self, database: int = 0) -> str:
        return f"unix://{quote(str(self.sockets / 'redis.sock'))}?db={database}"


@contextmanager
def private_servers(data_dir: Path) -> Iterator[Servers]:
    """Run both servers. Postgres keeps its data in `data_dir`; Redis keeps none."""
    with ExitStack() as cleanup:
        handover = Handover(cleanup)
        try:
            home = _make_home(data_dir.absolute())
            # Postgres inherits the lock, so it is held until the last writer is gone.
            lock = cleanup.enter_context(_locked(home))
            supervisor = cleanup.enter_context(Supervisor())
            sockets = supervisor.private_directory()
            postgres = _start_postgres(supervisor, handover, home, sockets, lock=lock)
            redis = _start_redis(supervisor, sockets)
        except OSError as error:
            raise SetupError(
                f"Cannot start Postgres and Redis with the data directory {data_dir}: {error}. "
                "Check that path's owner and permissions, or choose another --data-dir."
            ) from None
        postgres.wait_until_ready()
        redis.wait_until_ready()
        yield Servers(postgres=postgres, redis=redis, sockets=sockets)


def _make_home(data_dir: Path) -> Path:
    """Our own private folder, so that the permissions of the user's do not matter."""
    if not data_dir.exists():
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data_dir / ".gitignore").write_text("*\n")
    home = data_dir / "postgres"
    home.mkdir(mode=0o700, exist_ok=True)
    if home.stat().st_uid != os.geteuid():
        raise SetupError(
            f"The data directory {data_dir} belongs to another user. "
            "Run this as that user, or choose another --data-dir."
        )
    return home


@contextmanager
def _locked(home: Path) -> Iterator[int]:
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    with (home / "lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise SetupError(
                        f"The data directory {home.parent} is in use by another `stepwell dev`. "
                        "Stop that one, or choose another --data-dir."
                    ) from None
                time.sleep(0.05)
        yield lock.fileno()


def _start_postgres(
    supervisor: Supervisor, handover: Handover, home: Path, sockets: Path, *, lock: int
) -> Process:
    cluster = home / "data"
    if cluster.exists():
        programs = find_postgres(major=_major_version(cluster))
    else:
        programs = find_postgres()
        _create_cluster(programs, cluster, handover, lock=lock)
    _remove_stale_pid_file(cluster / "postmaster.pid")
    (sockets / "postgres").mkdir(mode=0o700)
    settings = _POSTGRES_SETTINGS | {
        "unix_socket_directories": f'"{handover.lend(sockets / "postgres")}"'
    }
    return Process(
        supervisor,
        "Postgres",
        [
            programs / "postgres",
            *("-D", handover.lend(cluster)),
            *(f"--{name}={value}" for name, value in settings.items()),
        ],
        ready_text=_READY_TEXT,
        # Its "fast" shutdown, which does not wait for clients to leave.
        stop_signal=signal.SIGINT,
        orphan_signal=signal.SIGINT,
        **_postgres_options(handover, lock=lock),
    )


def _remove_stale_pid_file(path: Path) -> None:
    """After a crash the pid may have gone to another process, and Postgres would not start."""
    # We hold the lock, so no server of ours is running. One started by hand keeps its file, which
    # names some other socket directory.
    if path.exists() and re.search(
        rb"^/proc/self/fd/|/stepwell-\w+/postgres$", path.read_bytes(), re.M
    ):
        path.unlink()


def _major_version(cluster: Path) -> int:
    text = (cluster / "PG_VERSION").read_text().strip()
    if not text.isdecimal():
        raise SetupError(f"{cluster} is damaged. Restore it, or choose another --data-dir.")
    return int(text)


def _create_cluster(programs: Path, cluster: Path, handover: Handover, *, lock: int) -> None:
    # Renamed when complete, so that an interrupted first start leaves nothing half made.
    draft = cluster.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    with Supervisor() as supervisor:
        initdb = Process(
            supervisor,
            "initdb",
            [
                programs / "initdb",
                f"--pgdata={handover.lend(draft)}",
                "--username=stepwell",
                "--encoding=UTF8",
                "--locale=C",
                "--auth-local=trust",
                "--auth-host=reject",
            ],
            **_postgres_options(handover, lock=lock),
        )
        if initdb.wait() != 0:
            raise initdb.failure(f"could not create a database in {cluster}")
    draft.rename(cluster)


def _postgres_options(handover: Handover, *, lock: int) -> dict[str, Any]:
    # The user's PG* variables are meant for some other server.
    environ = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    return postgres_identity() | {
        "env": environ | {"LC_ALL": "C"},
        "cwd": "/",
        "pass_fds": [lock, *handover.descriptors],
    }


def _start_redis(supervisor: Supervisor, sockets: Path) -> Process:
    return Process(
        supervisor,
        "Redis",
        [
            find_redis(),
            *("--port", "0"),
            *("--unixsocket", sockets / "redis.sock"),
            *("--unixsocketperm", "700"),
            *("--save", ""),
            *("--appendonly", "no"),
        ],
        ready_text=_READY_TEXT,
        cwd=sockets,
        env=os.environ | {"LC_ALL": "C"},
    )
