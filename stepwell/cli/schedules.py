"""`stepwell schedules`."""

from functools import partial
from typing import Any

import click

from stepwell.cli import options, terminal
from stepwell.cli.inputs import read_value
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.errors import Invalid
from stepwell_client.records import Schedule


@main.group()
def schedules() -> None:
    """Start a process by the clock."""


@schedules.command("list")
@options.limit_option
@options.json_option
@options.with_client
def list_(client: Client, limit: int, as_json: bool) -> None:
    """List the schedules."""
    found = options.take(client.list_schedules(), limit)
    header = ("NAME", "PROCESS", "WHEN", "NEXT", "LAST", "SKIPPED", "ERROR")
    rows = [
        (
            item.name,
            item.process,
            _timing(item),
            item.next_at or "paused",
            item.last_at,
            item.skipped,
            terminal.shorten(item.last_error or "", 60),
        )
        for item in found
    ]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="There are no schedules.")


@schedules.command()
@click.argument("name")
@options.json_option
@options.with_client
def get(client: Client, name: str, as_json: bool) -> None:
    """Show a schedule."""
    _show(client.get_schedule(name), as_json=as_json)


@schedules.command()
@click.argument("name")
@click.argument("process")
@click.option("--cron", metavar="FIELDS", help="Five fields, in quotes: '30 2 * * mon-fri'.")
@click.option("--every", metavar="DURATION", help="An interval, such as 90s or 12h.")
@click.option("--tz", metavar="ZONE", help="The zone of --cron. [default: UTC]")
@options.input_option
@click.option("--channel", metavar="NAME", help="Run the version on it. [default: latest]")
@options.label_option(help="A label for each instance. Repeatable.")
@options.priority_option(
    help="How urgent its instances are. [default: the definition's]",
)
@click.option(
    "--overlap",
    type=click.Choice(["skip", "allow"]),
    default="skip",
    show_default=True,
    help="What to do while the previous instance is unsettled.",
)
@click.option(
    "--catch-up",
    type=int,
    metavar="N",
    help="After an outage, start up to the newest N missed occurrences. [default: 1]",
)
@click.option(
    "--paused/--no-paused", default=None, help="Pause it, or resume it. [default: as it is]"
)
@options.json_option
@options.with_client
def put(client: Client, input_text: str | None, as_json: bool, **fields: Any) -> None:
    """Create a schedule, or replace the one with that name. A pause is kept."""
    if bool(fields["cron"]) == bool(fields["every"]):
        raise click.UsageError("give exactly one of --cron and --every")
    value = None if input_text is None else read_value(input_text, option="--input")
    put_with = partial(client.put_schedule, **fields)
    try:
        schedule = put_with(input=value)
    except Invalid as refusal:
        if input_text is not None or not str(refusal).startswith("input validation"):
            raise
        # As for `run`, no input means "no fields: use the defaults".
        schedule = put_with(input={})
    _show(schedule, as_json=as_json)


@schedules.command()
@click.argument("name")
@options.with_client
def delete(client: Client, name: str) -> None:
    """Delete a schedule. The instances that it has started go on."""
    client.delete_schedule(name)
    terminal.say(f"Deleted the schedule {name}.")


@schedules.command()
@click.argument("name")
@options.json_option
@options.with_client
def pause(client: Client, name: str, as_json: bool) -> None:
    """Let a schedule start nothing until it is resumed."""
    _show(client.pause_schedule(name), as_json=as_json)


@schedules.command()
@click.argument("name")
@options.json_option
@options.with_client
def resume(client: Client, name: str, as_json: bool) -> None:
    """End a pause. What the schedule missed is not made up."""
    _show(client.resume_schedule(name), as_json=as_json)


@schedules.command()
@click.argument("name")
@options.json_option
@options.with_client
def run(client: Client, name: str, as_json: bool) -> None:
    """Start a schedule's instance now, even if it is paused, and print the instance's id."""
    started = client.run_schedule(name)
    if as_json:
        terminal.print_json(started.raw)
    else:
        terminal.say(started.id)


def _timing(schedule: Schedule) -> str:
    return (
        f"{schedule.cron} ({schedule.tz or 'UTC'})" if schedule.cron else f"every {schedule.every}"
    )


def _show(schedule: Schedule, *, as_json: bool) -> None:
    if as_json:
        terminal.print_json(schedule.raw)
        return
    rows = {
        "Name": schedule.name,
        "Process": schedule.process,
        "Channel": schedule.channel,
        "When": _timing(schedule),
        "Overlap": schedule.overlap,
        "Priority": schedule.priority,
        "Catch up": schedule.catch_up,
        "Input": None if schedule.input is None else terminal.json_text(schedule.input, indent=0),
        "Labels": ", ".join(f"{key}:{value}" for key, value in schedule.labels.items()),
        "Next": schedule.next_at or "paused",
        "Last": schedule.last_at,
        "Last instance": schedule.last_instance,
        "Last error": schedule.last_error,
        "Skipped": schedule.skipped,
        "Last skipped": schedule.last_skipped_at,
        "By": schedule.actor,
    }
    terminal.print_table(None, [row for row in rows.items() if row[1]])
