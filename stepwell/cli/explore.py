"""`stepwell explore`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stepwell.cli import junit, options, terminal
from stepwell.cli.root import main

if TYPE_CHECKING:
    from stepwell.testing import Exploration, Finding
    from stepwell.testing.targets import Target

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
@junit.option
@options.json_option
def explore(
    paths: Sequence[Path],
    process: str | None,
    folder: Path | None,
    max_states: int | None,
    report_path: Path | None,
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
    with junit.report(report_path, "explore") as verdicts:
        targets = find_targets(paths, process)
        result = explore_targets(targets, max_states or DEFAULT_MAX_STATES)
        verdicts += _verdicts(result, targets)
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


def _verdicts(result: "Exploration", targets: Sequence["Target"]) -> Iterator[junit.Verdict]:
    """Give a test case for each finding. A process passes only if a whole search found nothing."""
    for one in (*result.findings, *result.accepted):
        name = f"{one.kind} at {one.task}" if one.task else one.kind
        verdict = junit.Verdict(one.process, name, file=one.file, line=one.line)
        if one.reason is None:
            yield verdict._replace(outcome="failure", text=f"{one.story}\n{one.advice}")
        else:
            yield verdict._replace(outcome="skipped", text=f"Accepted: {one.reason}")
    faulty = {one.process for one in result.findings}
    for target in targets:
        name, library = target.process, target.library
        verdict = junit.Verdict(
            name, "the search finds nothing", file=library.documents[name].source
        )
        if limits := [one for one in result.limits if one.startswith(f"{name}: ")]:
            text = "\n".join(["The search is not complete:", *limits])
            yield verdict._replace(outcome="skipped", text=text)
        elif faulty.isdisjoint(one.name for one in library.family(name)):
            yield verdict


def _record(finding: "Finding") -> dict[str, object]:
    keys = ("kind", "process", "task", "trace", "advice", "file", "line")
    return {key: getattr(finding, key) for key in keys}
