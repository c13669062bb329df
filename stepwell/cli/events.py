"""`stepwell events`."""

import shlex
from uuid import uuid4

import click

from stepwell.cli import options, terminal
from stepwell.cli.inputs import read_value
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.errors import BadReply, Unavailable, Unreachable


@main.group()
def events() -> None:
    """Answer tasks by a name and a key."""


@events.command()
@click.argument("name")
@click.argument("key")
@click.option(
    "--data",
    "data_text",
    metavar="JSON",
    help="The task's result: JSON, @FILE (YAML or JSON), or - for standard input. [default: null]",
)
@click.option("--id", "event_id", metavar="ID", help="Events with one name and id count once.")
@click.option(
    "--ttl",
    "ttl_ms",
    metavar="DURATION",
    callback=options.milliseconds,
    help="How long it is kept if nothing waits for it, up to 90d. [default: 7d]",
)
@options.json_option
@options.with_client
def send(
    client: Client,
    name: str,
    key: str,
    data_text: str | None,
    event_id: str | None,
    ttl_ms: int | None,
    as_json: bool,
) -> None:
    """Send an event to the task that waits for it, or will."""
    data = None if data_text is None else read_value(data_text, option="--data")
    event_id = str(uuid4()) if event_id is None else event_id
    try:
        receipt = client.send_event(name, key, data, id=event_id, ttl_ms=ttl_ms)
    except (Unavailable, BadReply) as failure:
        if not isinstance(failure, Unreachable):
            terminal.tell(
                "The event may have arrived. So that it cannot count twice, send it again"
                f" with --id {shlex.quote(event_id)}"
            )
        raise
    fate = f"delivered to {receipt.instance_id}" if receipt.delivered else "kept"
    if as_json:
        terminal.print_json(receipt.raw)
    elif receipt.replayed:
        terminal.say(terminal.plain(f"Already {fate}: an earlier event had this name and id."))
    elif receipt.delivered:
        terminal.say(terminal.plain(f"Delivered to {receipt.instance_id}."))
    else:
        terminal.say("Kept: nothing waits for it yet.")


@events.command("list")
@click.option("--name", metavar="NAME", help="Only events with this name.")
@click.option("--key", metavar="KEY", help="Only events with this key.")
@options.limit_option
@options.json_option
@options.with_client
def list_(client: Client, name: str | None, key: str | None, limit: int, as_json: bool) -> None:
    """List the events that nothing has read, oldest first."""
    found = options.take(client.list_events(name=name, key=key), limit)
    header = ("NAME", "KEY", "ID", "SINCE", "EXPIRES")
    rows = [(one.name, one.key, one.id, one.created_at, one.expires_at) for one in found]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="No unread events found.")
