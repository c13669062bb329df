"""`stepwell explore`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stepwell.cli import options, terminal
from stepwell.cli.root import main

if TYPE_CHECKING:
    from stepwell.testing import Finding

MAX_STATES = 1_000_000


@main.command()
@options.files_argument(required=True)
@click.option("--process", metavar="NAME", help="Explore only this process, which may be a child.")
@click.option(
    "--save",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each finding there as a test file.",
)
@click.option(
    "--max-states",
    metavar="N",
    type=click.IntRange(1, MAX_STATES),
    help="The budget for each process.  [default: 10000]",
)
@options.json_option
def explore(
    paths: Sequence[Path],
    process: str | None,
    folder: Path | None,
    max_states: int | None,
    as_json: bool,
) -> None:
    """Try every way in which processes can go wrong, without a server or mocks.

    FILE is a definition, a test file, or a folder of them. Exits 1 if there is a finding, or a file
    is refused. A search that is not complete says so, and is no failure.
    """
    from stepwell.testing.exploration import explore_targets
    from stepwell.testing.targets import find_targets
    from stepwell_engine.exploring.findings import DEFAULT_MAX_STATES

    if Path("-") in paths:
        raise click.UsageError("name a file, and not standard input: findings point into files")
    result = explore_targets(find_targets(paths, process), max_states or DEFAULT_MAX_STATES)
    if as_json:
        terminal.print_json(
            {
                "findings": [_record(one) for one in result.findings],
                "states": result.states,
                "complete": result.complete,
                "untaken": result.untaken,
                "accepted": [_record(one) | {"reason": one.reason} for one in result.accepted],
                "limits": result.limits,
                "stand_ins": result.stand_ins,
            }
        )
    else:
        for line in result.lines():
            terminal.say(line)
    for path in result.save(folder) if folder else ():
        terminal.tell(f"Saved {path}")
    if result.findings:
        sys.exit(options.EXIT_REFUSED)


def _record(finding: "Finding") -> dict[str, object]:
    keys = ("kind", "process", "task", "trace", "advice", "file", "line")
    return {key: getattr(finding, key) for key in keys}
