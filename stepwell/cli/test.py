"""`stepwell test`."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stepwell.cli import junit, options, terminal
from stepwell.cli.root import main
from stepwell.documents import DocumentError, Fault

if TYPE_CHECKING:
    from stepwell.testing import Case
    from stepwell.testing.library import FileLibrary


@main.command()
@options.files_argument(required=True)
@junit.option
def test(paths: Sequence[Path], report_path: Path | None) -> None:
    """Run tests of definitions without a server, on a virtual clock.

    FILE is a test file, or a folder with such files, named like order.test.yaml. Exits 1 if a test
    fails or a file is refused.
    """
    from stepwell.testing.files import find_tests, read_suite

    if Path("-") in paths:
        raise click.UsageError(
            "a test file cannot come from standard input, since its paths are relative to it"
        )
    libraries = []
    with junit.report(report_path, "test") as verdicts:
        for file in find_tests(paths):
            try:
                suite = read_suite(file)
            except DocumentError as error:
                verdicts.append(junit.refusal(str(file), error))
                for fault in error.faults:
                    terminal.say(str(fault))
                continue
            libraries.append(suite.library)
            verdicts += map(_run, suite.cases)

    if untaken := _untaken(libraries):
        terminal.say("\n".join(["No test took:", *map(str, untaken)]))
    elif libraries:
        terminal.say("Every switch arm and on_error rule was taken.")
        if any(library.has_undos for library in libraries):
            terminal.say("Every undo was run.")
    outcomes = Counter(one.outcome for one in verdicts)
    failed, refused = outcomes["failure"], outcomes["error"]
    summary = f"{outcomes['passed']} passed, {failed} failed"
    terminal.say(
        f"{summary}, {terminal.count(refused, 'file')} refused." if refused else f"{summary}."
    )
    if refused or failed:
        sys.exit(options.EXIT_REFUSED)


def _run(case: "Case") -> junit.Verdict:
    from stepwell.testing import Failure

    started = time.monotonic()
    verdict = junit.Verdict(case.file, case.name, file=case.file, line=case.line)
    try:
        case.run()
    except Failure as failure:
        terminal.say(f"FAIL  {case.name} ({case.file}:{case.line})\n{failure}")
        verdict = verdict._replace(outcome="failure", text=str(failure))
    else:
        terminal.say(f"ok    {case.name}")
    return verdict._replace(seconds=time.monotonic() - started)


def _untaken(libraries: Sequence["FileLibrary"]) -> list[Fault]:
    """Several test files may share a definition, each by its own path to it."""
    branches = [
        ((Path(place.source).resolve(), place.line, place.message), place, branch in library.taken)
        for library in libraries
        for branch, place in library.placed_branches()
    ]
    covered = {key for key, _, taken in branches if taken}
    return list({key: place for key, place, _ in branches if key not in covered}.values())
