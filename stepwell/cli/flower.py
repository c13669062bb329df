"""The command that serves Flower."""

import click

from stepwell.cli.servers import _become

DEFAULT_PORT = 5555


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="The port to listen on.",
)
def flower(host: str, port: int) -> None:
    """Watch workers, queues and steps in Flower, read-only.

    Needs STEPWELL_REDIS_URL, and beyond loopback STEPWELL_FLOWER_LOGIN=user:password.
    """
    _become("stepwell_workers.flower", "--host", host, "--port", str(port))


COMMANDS: list[click.Command] = [flower]
