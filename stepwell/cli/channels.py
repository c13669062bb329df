"""`stepwell channels`."""

import click

from stepwell.cli import options, terminal
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.records import StaleRef


@main.group()
def channels() -> None:
    """Release and roll back, by choosing the version that a channel runs."""


@channels.command("list")
@click.argument("process")
@options.json_option
@options.with_client
def list_(client: Client, process: str, as_json: bool) -> None:
    """List the channels of a process."""
    found = list(client.list_channels(process))
    header = ("CHANNEL", "VERSION", "BY")
    rows = [(item.channel, item.version, item.actor) for item in found]
    terminal.print_listing(
        found, header, rows, as_json=as_json, if_none=f"{process} is on no channel."
    )


@channels.command("set")
@click.argument("process")
@click.argument("channel")
@click.argument("version", type=click.IntRange(min=1))
@options.with_client
def set_(client: Client, process: str, channel: str, version: int) -> None:
    """Point a process's channel at one of its versions."""
    client.set_channel(process, channel, version)
    terminal.say(f"{channel} points at version {version} of {process}.")


@channels.command()
@click.argument("process")
@click.argument("channel")
@options.with_client
def delete(client: Client, process: str, channel: str) -> None:
    """Take a process off a channel. Its versions and instances stay."""
    client.delete_channel(process, channel)
    terminal.say(f"{process} is off {channel}.")


@channels.command()
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@click.option("--process", metavar="NAME", help="Only this process and its descendants.")
@options.json_option
@options.with_client
def promote(client: Client, source: str, target: str, process: str | None, as_json: bool) -> None:
    """Copy the pointers of one channel to another, all at once."""
    promotion = client.promote_channel(source, target, process=process)
    if as_json:
        terminal.print_json(promotion.raw)
    elif promotion.promoted:
        rows = [(item.name, item.version) for item in promotion.promoted]
        terminal.print_table(("NAME", "VERSION"), rows)
    else:
        reason = f"{process} is not on {source}" if process else f"no process is on {source}"
        terminal.tell(f"Nothing was promoted: {reason}.")


@channels.command()
@click.argument("channel")
@options.json_option
@options.with_client
def status(client: Client, channel: str, as_json: bool) -> None:
    """List the processes on a channel, and the children that they run at an older version."""
    found = client.channel_status(channel)
    header = ("NAME", "VERSION", "STALE")
    rows = [(item.name, item.version, "; ".join(map(_lag, item.stale_refs))) for item in found]
    terminal.print_listing(
        found, header, rows, as_json=as_json, if_none=f"No process is on {channel}."
    )


def _lag(ref: StaleRef) -> str:
    return f"{ref.task_id} runs {ref.child_name} {ref.baked_version}, not {ref.channel_version}"
