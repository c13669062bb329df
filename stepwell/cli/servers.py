"""The commands that run servers. Each imports what it needs, so that `--help` stays quick."""

import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import click

from stepwell.cli.root import main

DEFAULT_PORT = 8448
DEFAULT_FLOWER_PORT = 5555

_WATCHING_OWN_DATABASE = (
    "watch | warning: STEPWELL_DATABASE_URL is set, so every save goes to that database, and the "
    "handlers take its tasks. If it holds real work, press Ctrl-C, and unset it and "
    "STEPWELL_REDIS_URL."
)

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)
port_option = partial(
    click.option,
    "--port",
    type=click.IntRange(1, 65535),
    show_default=True,
    help="The port to listen on.",
)


@main.command()
def migrate() -> None:
    """Create or update the tables in STEPWELL_DATABASE_URL."""
    from stepwell.local import migrate as migration
    from stepwell_engine.settings import read_database_url

    changed = migration.migrate(read_database_url())
    click.echo("Migrated the database." if changed else "The database is up to date.")


@main.command()
@host_option
@port_option(default=DEFAULT_PORT)
def api(host: str, port: int) -> None:
    """Serve the HTTP API.

    Needs STEPWELL_DATABASE_URL and STEPWELL_REDIS_URL.
    """
    _become("stepwell_api", "--host", host, "--port", str(port))


@main.command()
@click.option(
    "--concurrency",
    type=click.IntRange(1, 100_000),
    default=1000,
    show_default=True,
    help="The most steps to run at once.",
)
@click.option(
    "--pool",
    "pools",
    metavar="NAME",
    multiple=True,
    help="A pool to serve; repeat it for more.  [default: default]",
)
@click.option("--all-pools", is_flag=True, help="Serve every pool, as definitions name them.")
@click.option(
    "--health-port", type=click.IntRange(1, 65535), help="Serve GET /healthz on this port."
)
@click.option("--health-host", help="The address for --health-port.  [default: 127.0.0.1]")
def worker(
    concurrency: int,
    pools: tuple[str, ...],
    all_pools: bool,
    health_port: int | None,
    health_host: str | None,
) -> None:
    """Run a worker. Start one for each core.

    Needs STEPWELL_DATABASE_URL and STEPWELL_REDIS_URL.
    """
    if pools and all_pools:
        raise click.UsageError("Give either --pool or --all-pools.")
    if health_host and not health_port:
        raise click.UsageError("--health-host needs --health-port.")
    arguments = [f"--concurrency={concurrency}", *(f"--pool={pool}" for pool in pools)]
    if all_pools:
        arguments.append("--all-pools")
    if health_port:
        arguments.append(f"--health-port={health_port}")
    if health_host:
        arguments.append(f"--health-host={health_host}")
    _become("stepwell_workers", *arguments)


@main.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="The API's port; 0 picks a free one.",
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=".stepwell",
    show_default=True,
    help="Where the private Postgres keeps its data.",
)
@click.option("--flower", is_flag=True, help="Also run Flower, to watch workers and steps.")
@click.option("--examples", is_flag=True, help="Load the examples, and start some instances.")
@click.option(
    "--watch",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Apply the folder's files as they are saved, and run its handlers.",
)
def dev(port: int, data_dir: Path, flower: bool, examples: bool, folder: Path | None) -> None:
    """Run all of Stepwell on this machine, until Ctrl-C.

    Starts its own Postgres and Redis, unless STEPWELL_DATABASE_URL and STEPWELL_REDIS_URL are set.
    """
    if folder:
        from stepwell.watching.scanning import scan

        scan(folder, data_dir)  # Refuses one that is too large, before anything has started.
        if os.environ.get("STEPWELL_DATABASE_URL", "").strip():
            click.echo(_WATCHING_OWN_DATABASE, err=True)
    with suppress(KeyboardInterrupt):
        _interrupt_on_signals()
        from stepwell.local.stack import local_stack, print_line

        with local_stack(
            data_dir, port=port, flower=flower, examples=examples, on_line=print_line
        ) as stack:
            if folder:
                from stepwell.watching.loop import watch

                watch(folder, data_dir, stack.url, print_line, partial(_announce, stack.url))
            _announce(stack.url)
            while True:
                # Not signal.pause(), which would sleep through a signal that another thread took.
                time.sleep(0.5)


@main.command()
@host_option
@port_option(default=DEFAULT_FLOWER_PORT)
def flower(host: str, port: int) -> None:
    """Watch workers, queues and steps in Flower, read-only.

    Needs STEPWELL_REDIS_URL, and beyond loopback STEPWELL_FLOWER_LOGIN=user:password.
    """
    _become("stepwell_workers.flower", "--host", host, "--port", str(port))


def _announce(url: str) -> None:
    click.echo(f"Stepwell is ready at {url}")
    click.echo(f"Open the console at {url}/")


def _become(module: str, *arguments: str) -> NoReturn:
    """Replace this process, since gevent must patch an interpreter that has imported nothing."""
    # -P: a file in the current directory must not stand in for a library.
    os.execv(sys.executable, [sys.executable, "-P", "-m", module, *arguments])


def _interrupt_on_signals() -> None:
    """The first signal starts an orderly stop. After it, only Ctrl-C cuts that short."""
    stopping = False

    def interrupt(number: int, _: object) -> None:
        nonlocal stopping
        if not stopping:
            stopping = True
            with suppress(OSError):
                os.write(2, b"Stopping. Calls under way may finish; Ctrl-C ends them now.\n")
        elif number != signal.SIGINT:
            return
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, interrupt)
