"""Which processes to explore, given definitions and test files, and with which seeds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from stepwell.documents import DocumentError, Fault, find_files, read_file
from stepwell.documents.kinds import is_test
from stepwell.testing.files import Suite, read_suite
from stepwell.testing.library import FileLibrary, read_library
from stepwell_schema.fields import hint
from stepwell_schema.values import dumps


@dataclass(frozen=True, slots=True)
class Target:
    process: str
    library: FileLibrary
    suites: list[Suite]
    """The test files that are about it."""


def find_targets(paths: Sequence[Path], process: str | None) -> list[Target]:
    """Return the process that is named, or else each one that is no other's child.

    Raises `DocumentError`.
    """
    files = {file.resolve(): file for path in paths for file in find_files(path)}
    tests = [file for file in files.values() if any(map(is_test, read_file(file)))]
    suites = [read_suite(file, to_explore=True) for file in tests]
    targets: dict[tuple[Path, str], Target] = {}
    for suite in suites:
        library = suite.library
        tested = [test["process"] for test in suite.tests] or [*library.documents]
        for name in _chosen(library, tested, process):
            targets.setdefault(_home(library, name), Target(name, library, [])).suites.append(suite)

    known = [name for suite in suites for name in suite.library.documents]
    if others := [path for path in paths if path not in tests]:
        library = read_library(others, [], stand_ins=True)
        known += library.documents
        covered = {
            _home(one.library, member.name)
            for one in targets.values()
            for member in one.library.family(one.process)
            if member.name in one.library.documents
        }
        for name in _chosen(library, [*library.documents], process):
            if _home(library, name) not in covered:
                targets[_home(library, name)] = Target(name, library, [])

    if not targets:
        lack = f"has no process {dumps(process)}{hint(process, known)}" if process else None
        raise DocumentError(Fault(", ".join(map(str, paths)), None, lack or "holds no definition"))
    return list(targets.values())


def _chosen(library: FileLibrary, names: Iterable[str], process: str | None) -> list[str]:
    if process is not None:
        return [process] if process in library.documents else []
    listed = list(dict.fromkeys(names))
    below = {one.name for name in listed for one in library.family(name)[1:]}
    return [name for name in listed if name not in below]


def _home(library: FileLibrary, process: str) -> tuple[Path, str]:
    return Path(library.documents[process].source).resolve(), process
