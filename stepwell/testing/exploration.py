"""Exploring the processes of some files, and reporting the findings at their lines."""

import os
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepwell.documents import DocumentError
from stepwell.documents.saving import save_files
from stepwell.testing.errors import InvalidTest
from stepwell.testing.library import FileLibrary
from stepwell.testing.targets import Target, find_targets
from stepwell_engine.exploring import findings, search
from stepwell_engine.exploring.findings import DEFAULT_MAX_STATES, Budget
from stepwell_engine.exporting.writing import file_stem, test_file_text

_WIDTH = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    kind: str
    process: str
    task: str | None
    file: str
    line: int
    trace: list[str]
    """What happened, in order."""
    advice: str
    reason: str | None = None
    """Why a test file accepts it, if one does."""
    test: dict[str, Any] = field(repr=False)
    """The run, as an entry of a test file's `tests`."""
    _library: FileLibrary = field(repr=False, compare=False)

    @property
    def heading(self) -> str:
        return f"{self.kind}  {self.task or self.process}  {self.file}:{self.line}"

    @property
    def story(self) -> str:
        *earlier, last = self.trace
        return f"{', '.join(earlier)}, and {last}." if earlier else f"{last}."

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        return [self.heading, *_indented(self.story), *_indented(self.advice)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Exploration:
    """As text, it is the report of `stepwell explore`."""

    findings: list[Finding]
    accepted: list[Finding]
    states: int
    limits: list[str]
    """Why runs were left unsearched, if any were."""
    untaken: list[str]
    stand_ins: list[str]
    """The children that were not given, and so could end in any way."""

    @property
    def complete(self) -> bool:
        return not self.limits

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        lines = [line for one in self.findings for line in one.lines()]
        for one in self.accepted:
            lines += [f"accepted: {one.heading}", *_indented(one.reason or "")]
        if self.stand_ins:
            lines.append(f"Not given, so taken to end in any way: {', '.join(self.stand_ins)}")
        if self.untaken:
            lines += ["No run took:", *(f"    {one}" for one in self.untaken)]
        number = len(self.findings)
        summary = f"{number or 'No'} finding{'s' * (number != 1)} in {self.states:,} state"
        summary += "s." if self.states != 1 else "."
        if self.complete:
            return [*lines, summary]
        summary += " The search is not complete, so there may be more:"
        return [*lines, summary, *(f"    {one}" for one in self.limits)]

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each finding as a test file, and return their paths. Raises `InvalidTest`."""
        texts: dict[str, str] = {}
        stems: Counter[str] = Counter()
        for one in self.findings:
            stem = "-".join(map(file_stem, filter(None, (one.process, one.task, one.kind))))
            stems[stem] += 1
            texts |= _files(one, f"{stem}-{stems[stem]}" if stems[stem] > 1 else stem, Path(folder))
        try:
            saved = save_files(Path(folder), texts, overwrite=True) if texts else []
        except DocumentError as error:
            raise InvalidTest(str(error)) from None
        return [path for path in saved if path.name.endswith(".test.yaml")]


def explore(
    *paths: str | os.PathLike[str], process: str | None = None, max_states: int = DEFAULT_MAX_STATES
) -> Exploration:
    """Search the runs of the processes in these definitions, test files or folders for faults.

    `max_states` is the budget for each process. Raises `InvalidTest`.
    """
    if not paths or max_states < 1:
        raise InvalidTest("explore needs at least one path, and a `max_states` of at least 1")
    try:
        targets = find_targets([*map(Path, paths)], process)
    except DocumentError as error:
        raise InvalidTest(str(error)) from None
    return explore_targets(targets, max_states)


def explore_targets(targets: list[Target], max_states: int) -> Exploration:
    found: dict[tuple[object, ...], Finding] = {}
    taken: dict[str, bool] = {}
    states, limits, stand_ins = 0, list[str](), list[str]()
    for target in targets:
        library, suites = target.library, target.suites
        result = search.explore(
            library,
            target.process,
            budget=Budget(max_states),
            tests=[test for suite in suites for test in suite.tests],
            always=[one for suite in suites for one in suite.always],
        )
        for one in (_placed(one, target) for one in result.findings):
            # Two roots may share a child, and so a finding.
            key = one.kind, Path(one.file).resolve(), one.process, one.task, one.reason is None
            if key not in found or len(one.trace) < len(found[key].trace):
                found[key] = one
        family, untaken = {one.name for one in library.family(target.process)}, {*result.untaken}
        for branch, place in library.placed_branches():
            if branch.process in family:
                taken[str(place)] = taken.get(str(place), False) or branch not in untaken
        states += result.states
        limits += [f"{target.process}: {one}" for one in result.limits]
        stand_ins += result.stand_ins
    return Exploration(
        findings=[one for one in found.values() if one.reason is None],
        accepted=[one for one in found.values() if one.reason is not None],
        states=states,
        limits=limits,
        untaken=[place for place, is_taken in taken.items() if not is_taken],
        stand_ins=list(dict.fromkeys(stand_ins)),
    )


def _placed(finding: findings.Finding, target: Target) -> Finding:
    library = target.library
    document = library.documents[finding.process]
    task = library.definitions[finding.process].all_tasks.get(finding.task or "")
    accepted = (one for suite in target.suites for one in suite.accepted if one.covers(finding))
    return Finding(
        kind=finding.kind,
        process=finding.process,
        task=finding.task,
        file=document.source,
        line=document.line_of(task.path if task else ("name",)),
        trace=finding.trace,
        advice=finding.advice,
        reason=next((one.reason for one in accepted), None),
        test=finding.test,
        _library=library,
    )


def _files(finding: Finding, stem: str, folder: Path) -> dict[str, str]:
    """Return a finding's test file, and a file for each stand-in that it needs, by name."""
    library = finding._library
    homes = (Path(one.source).resolve() for one in library.documents.values())
    definitions = [Path(os.path.relpath(one, folder.resolve())).as_posix() for one in homes]
    texts = {
        f"{stem}-{file_stem(name)}.stand-in.yaml": test_file_text(one.document)
        for name, one in library.definitions.items()
        if name not in library.documents and isinstance(one.document, dict)
    }
    document = {"definitions": [*dict.fromkeys(definitions), *texts], "tests": [finding.test]}
    comment = "\n".join(
        [
            *textwrap.wrap(finding.story, _WIDTH - 2),
            *textwrap.wrap(finding.advice, _WIDTH - 2),
            "This test expects the fault. Once that is mended, change `expect` to keep it out.",
        ]
    )
    return texts | {f"{stem}.test.yaml": test_file_text(document, comment)}


def _indented(text: str) -> Iterator[str]:
    lines = textwrap.wrap(text, _WIDTH - 4, break_long_words=False, break_on_hyphens=False)
    return (f"    {line}" for line in lines)
