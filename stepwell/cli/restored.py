"""`stepwell restored`."""

import sys
from typing import TYPE_CHECKING

import click

from stepwell.cli import terminal
from stepwell.cli.database import open_database
from stepwell.cli.root import main

if TYPE_CHECKING:
    from stepwell_engine.operations.hold import Repeatable


@main.command()
@click.option("--dry-run", is_flag=True, help="Only show what could be repeated.")
@click.option("--hold", "holding", is_flag=True, help="Set the hold, as after a physical restore.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first, even at a terminal.")
def restored(dry_run: bool, holding: bool, yes: bool) -> None:
    """Let work go on in a restored database.

    A restored copy has forgotten what was done since its backup, so Stepwell sends and starts
    nothing in it. This shows what could be repeated, and lifts that hold.

    Needs STEPWELL_DATABASE_URL, and no server.
    """
    from stepwell_engine.operations import hold

    if holding and dry_run:
        raise click.UsageError("Give --hold or --dry-run, not both.")
    with open_database() as database:
        if holding:
            hold.set_hold(database)
        if not hold.read_state(database).on_hold:
            terminal.say("Work is not on hold. After a physical restore, hold it with --hold.")
            return
        terminal.say("Work is on hold: nothing is sent or started.")
        _print_repeatable(hold.find_repeatable(database))
        if holding or dry_run:
            terminal.say("Pause or cancel what must not be repeated, then run `stepwell restored`.")
            terminal.say("A cancel runs undos, which may be repeats too, unless it has --no-undo.")
            return
        if not yes and sys.stdin.isatty():
            click.confirm("Go on, and repeat whatever of this was done since?", abort=True)
        hold.lift_hold(database)
    terminal.say("The hold is lifted, and work goes on.")


def _print_repeatable(found: "Repeatable") -> None:
    running = terminal.count(sum(group.instances for group, _ in found.tasks), "running instance")
    ready = sum(group.due for group, only_once in found.tasks if only_once == "this task")
    terminal.say(
        f"{running} could repeat what was done after the backup, "
        f"with {terminal.count(ready, 'only_once task')} due at once."
    )
    if found.tasks:
        header = ("PROCESS", "VERSION", "TASK", "INSTANCES", "DUE", "ONLY_ONCE")
        terminal.print_table(header, [(*group, only_once) for group, only_once in found.tasks])
    if found.schedules:
        terminal.say("These schedules are due, and may have started that occurrence already:")
        terminal.print_table(None, [("", name) for name in found.schedules])
