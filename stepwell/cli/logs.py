"""`stepwell logs`."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from stepwell.cli import options, terminal
from stepwell.cli.ids import whole_id
from stepwell.cli.root import Plural, main
from stepwell_client.client import Client
from stepwell_client.records import LEVELS, LogEntry

_DATA_CHARS = 60
# Their level is debug, but no other entry says why a call failed or that a command took effect.
_ALWAYS_SHOWN = {"action_failed", "inst_paused", "inst_resumed", "inst_cancelled"}


@main.command(cls=Plural)
@click.argument("instance_id", metavar="ID")
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the instance settles.")
@click.option("-r", "--recursive", is_flag=True, help="Include its children and theirs.")
@click.option("--level", type=click.Choice(LEVELS), help="Only entries of exactly this level.")
@click.option("--debug", is_flag=True, help="Show every debug entry, such as calls and replies.")
@options.json_option
@options.with_client
def logs(
    client: Client, instance_id: str, follow: bool, debug: bool, as_json: bool, **which: Any
) -> None:
    """Print an instance's trail, oldest first.

    The table shortens long payloads. Of the debug entries it shows only failed actions, pauses,
    resumes and cancels. --json has all that the log kept, and with --follow prints an entry a line.
    """
    read = client.follow_logs if follow else client.list_logs
    entries = read(whole_id(client, instance_id), **which)
    if not as_json:
        shown = entries if debug or which["level"] else _without_debug(entries)
        _print_entries(shown, recursive=which["recursive"])
    elif follow:
        for entry in entries:
            terminal.print_json(entry.raw, indent=-1)
    else:
        terminal.print_json([entry.raw for entry in entries])


def _without_debug(entries: Iterable[LogEntry]) -> Iterator[LogEntry]:
    hidden = 0
    for entry in entries:
        if entry.level == "debug" and entry.event not in _ALWAYS_SHOWN:
            hidden += 1
        else:
            yield entry
    if hidden:
        terminal.tell(f"Debug entries hidden: {hidden:,}. --debug shows them.")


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
