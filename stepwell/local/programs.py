"""Where Postgres and Redis are: on the machine, or else fetched once from conda-forge."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stepwell.local.account import is_root, postgres_identity
from stepwell.local.processes import Process, Supervisor, module_command
from stepwell_engine.errors import SetupError
from stepwell_engine.preflight import OLDEST_POSTGRES
from stepwell_workers.shared.redis_check import OLDEST_REDIS

FETCHED_POSTGRES = 18
FETCHED_REDIS = 8

# Packagers keep Postgres off the PATH: Debian, Red Hat, Alpine, Homebrew and Postgres.app.
_POSTGRES_HOMES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/libexec/postgresql*",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_postgres(*, major: int | None = None) -> Path:
    """The folder of `postgres` and `initdb`: of that major version, or else the newest at hand."""
    found = dict(_installed_postgres())
    wanted = major or max(found, default=FETCHED_POSTGRES)
    return found.get(wanted) or _fetched("postgresql", wanted, title="Postgres")


def _installed_postgres() -> Iterator[tuple[int, Path]]:
    folders = [folder for pattern in _POSTGRES_HOMES for folder in Path("/").glob(pattern)]
    if on_path := shutil.which("postgres"):
        folders.append(Path(on_path).resolve().parent)
    for folder in folders:
        major, _ = _version(folder / "postgres", **postgres_identity())
        if major >= OLDEST_POSTGRES and (folder / "initdb").exists():
            yield major, folder


def find_redis() -> Path:
    for name in ("redis-server", "valkey-server"):
        on_path = shutil.which(name)
        if on_path and _version(Path(on_path)) >= OLDEST_REDIS:
            return Path(on_path).absolute()
    return _fetched("redis-server", FETCHED_REDIS, title="Redis") / "redis-server"


def _version(program: Path, **identity: Any) -> tuple[int, int]:
    """Major and minor, or zeros for a program that does not run."""
    try:
        banner = subprocess.check_output(
            [program, "--version"], stderr=subprocess.DEVNULL, cwd="/", timeout=30, **identity
        )
    except (OSError, subprocess.SubprocessError):
        return 0, 0
    match = re.search(rb"(\d+)\.(\d+)", banner)
    return (int(match[1]), int(match[2])) if match else (0, 0)


def cache_directory() -> Path:
    if is_root():
        # Postgres loads its own files by their real path, and `nobody` cannot enter root's home.
        return Path("/var/cache/stepwell")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "stepwell"


def _fetched(package: str, major: int, *, title: str) -> Path:
    """The `bin` folder of a package in the cache. Only the first call needs the network."""
    # The path is written into the programs, so they are installed in place and then marked.
    prefix = cache_directory() / f"{package}-{major}"
    complete = prefix / ".complete"
    if not complete.exists():
        if not prefix.parent.exists():
            prefix.parent.mkdir(parents=True, exist_ok=True)
            prefix.parent.chmod(0o755)
        with prefix.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                _install(f"{package}={major}", prefix, title=f"{title} {major}")
                complete.touch()
    return prefix / "bin"


def _install(spec: str, prefix: Path, *, title: str) -> None:
    print(f"Fetching {title} from conda-forge into {prefix}. This happens once.", file=sys.stderr)
    downloads = prefix.with_suffix(".downloads")
    shutil.rmtree(prefix, ignore_errors=True)
    command = module_command("stepwell.local.fetch", spec, prefix, downloads)
    with Supervisor() as supervisor:
        # Its progress bar goes straight to the terminal.
        installer = Process(supervisor, "fetch", command, stdout=2, stderr=None, umask=0o022)
        status = installer.wait()
    if status != 0:
        raise SetupError(
            f"Could not fetch {title} from conda-forge. Check the network and try again, install "
            "it with the system's package manager, or set STEPWELL_DATABASE_URL and "
            "STEPWELL_REDIS_URL to servers of your own."
        )
    shutil.rmtree(downloads, ignore_errors=True)
