"""`stepwell export`."""

import sys
from pathlib import Path

import click

from stepwell.cli import options, terminal
from stepwell.cli.ids import whole_id
from stepwell.cli.root import main
from stepwell_client.client import Client


@main.command()
@click.argument("instance_id", metavar="ID")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="Where to write the files. [default: the current folder]",
)
@click.option("--overwrite", is_flag=True, help="Replace files that have other content.")
@options.with_client
def export(client: Client, instance_id: str, folder: Path, overwrite: bool) -> None:
    """Write a run as a test file, beside the definitions that it ran.

    The run must have ended, or be paused. Secrets are replaced by stand-ins. Exits 1 if too little
    was recorded for the test to pass.
    """
    from stepwell.testing import Failure, InvalidTest, load_tests

    made = client.export(whole_id(client, instance_id))
    file = made.save(folder, overwrite=overwrite)
    for one in made.files:
        terminal.say(terminal.plain(f"Wrote {click.format_filename(folder / one.name)}"))
    for gap in made.not_recorded:
        terminal.tell(terminal.plain(f"Not recorded: {gap}"))
    # The server has replayed it too, but what counts is that the files pass here.
    try:
        for case in load_tests(file):
            case.run()
    except (Failure, InvalidTest) as failure:
        terminal.tell(f"The test does not pass as it is:\n{failure}")
        sys.exit(options.EXIT_REFUSED)
    terminal.say("The test passes.")
