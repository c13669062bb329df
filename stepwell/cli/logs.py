"""`stepwell logs`."""

from collections.abc import Iterable
from typing import Any

import click

from stepwell.cli import options, terminal
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.records import LEVELS, LogEntry

_DATA_CHARS = 60


@main.command()
@click.argument("instance_id", metavar="ID")
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the instance settles.")
@click.option("-r", "--recursive", is_flag=True, help="Include its children and theirs.")
@click.option("--level", type=click.Choice(LEVELS), help="Only entries of exactly this level.")
@options.json_option
@options.with_client
def logs(client: Client, follow: bool, as_json: bool, **which: Any) -> None:
    """Print an instance's trail, oldest first.

    Long payloads are shortened; --json has all that the log kept, and with --follow prints an
    entry a line.
    """
    read = client.follow_logs if follow else client.list_logs
    entries = read(**which)
    if not as_json:
        _print_entries(entries, recursive=which["recursive"])
    elif follow:
        for entry in entries:
            terminal.print_json(entry.raw, indent=-1)
    else:
        terminal.print_json([entry.raw for entry in entries])


def _print_entries(entries: Iterable[LogEntry], *, recursive: bool) -> None:
    # The widths are set ahead, since rows are printed as they come.
    widths = {"TIME": 24, "LEVEL": 5, "INSTANCE": 12, "EVENT": 16, "TASK": 14, "DETAIL": 0}
    if not recursive:
        del widths["INSTANCE"]
    for index, entry in enumerate(entries):
        if index == 0:
            terminal.print_row(list(widths), list(widths.values()), bold=True)
        cells = {
            "TIME": entry.raw["time"],
            "LEVEL": terminal.Status(entry.level),
            # The end of an id, because ids made together may start alike.
            "INSTANCE": "  " * min(entry.depth, 2) + entry.instance[-8:],
            "EVENT": entry.event,
            "TASK": entry.task,
            "DETAIL": _detail(entry),
        }
        terminal.print_row([cells[name] for name in widths], list(widths.values()))


def _detail(entry: LogEntry) -> str:
    meta = [
        f"{key}={value if isinstance(value, str) else terminal.json_text(value, indent=-1)}"
        for key, value in entry.meta.items()
    ]
    data = entry.data and terminal.shorten(entry.data, _DATA_CHARS)
    # An HTTP error's message is its body, which `data` holds too.
    message = None if entry.message == entry.data else entry.message
    return "  ".join(filter(None, [entry.code, message, *meta, data]))
