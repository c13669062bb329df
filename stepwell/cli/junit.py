"""Writes the results of `test` and `explore` as JUnit XML, which CI servers read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import click

from stepwell.cli import terminal
from stepwell.documents import DocumentError
from stepwell.documents.files import SUFFIXES


class Verdict(NamedTuple):
    """One test case of the report."""

    suite: str
    name: str
    outcome: Literal["passed", "failure", "error", "skipped"] = "passed"
    text: str = ""
    file: str | None = None
    line: int | None = None
    seconds: float = 0


def _not_a_source(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    # `--junit *.test.yaml` would otherwise overwrite the first test file.
    if path and (path.name.lower().endswith((*SUFFIXES, ".py")) or path == Path("-")):
        raise click.BadParameter("name the file to write, such as report.xml")
    return path


option = click.option(
    "--junit",
    "report_path",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_not_a_source,
    help="Also write the results there, as JUnit XML.",
)


@contextmanager
def report(path: Path | None, command: str) -> Iterator[list[Verdict]]:
    """Give a list to add verdicts to, and write them at the end if there is a path."""
    # Written first, so that a run which is killed does not leave an earlier run's passes behind.
    _write(path, [Verdict(command, command, "error", "The run did not finish.")])
    verdicts: list[Verdict] = []
    try:
        yield verdicts
    except DocumentError as error:
        _write(path, [*verdicts, refusal(error.faults[0].source, error)])
        raise
    _write(path, verdicts)


def refusal(file: str, error: DocumentError) -> Verdict:
    return Verdict(file, "the file is valid", "error", "\n".join(map(str, error.faults)), file)


def _write(path: Path | None, verdicts: Sequence[Verdict]) -> None:
    if path is None:
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_xml(verdicts))
    except OSError as error:
        raise click.ClickException(f"cannot write {path}: {error.strerror}") from None


def _xml(verdicts: Sequence[Verdict]) -> bytes:
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    suites = defaultdict(list)
    for one in verdicts:
        suites[one.suite].append(one)
    root = Element("testsuites", _totals(verdicts))
    for name, members in suites.items():
        suite = SubElement(root, "testsuite", {"name": _text(name)} | _totals(members))
        for one in members:
            facts = {"classname": name, "name": one.name, "file": one.file, "line": one.line}
            given = {key: _text(str(value)) for key, value in facts.items() if value is not None}
            case = SubElement(suite, "testcase", given, time=f"{one.seconds:.3f}")
            if one.outcome != "passed":
                lines = [_text(line) for line in one.text.split("\n")]
                message = terminal.shorten(" ".join(map(str.strip, lines)), 300)
                SubElement(case, one.outcome, message=message).text = "\n".join(lines)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _totals(verdicts: Sequence[Verdict]) -> dict[str, str]:
    outcomes = Counter(one.outcome for one in verdicts)
    return {
        "tests": str(len(verdicts)),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "skipped": str(outcomes["skipped"]),
        "time": f"{sum(one.seconds for one in verdicts):.3f}",
    }


def _text(line: str) -> str:
    """Spell out the characters that XML does not allow, even as entities."""
    return terminal.plain(line).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
