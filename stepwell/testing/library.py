"""The definitions and rulesets under test, read from their files and checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stepwell.cli.checking import check_documents
from stepwell.documents import Document, DocumentError, Fault, find_files, read_file
from stepwell.documents.kinds import is_trigger, other_kind
from stepwell.documents.rulesets import is_ruleset, read_ruleset
from stepwell_engine.errors import SetupError
from stepwell_engine.exploring.stand_ins import stand_ins_for
from stepwell_engine.offline.library import Branch, Library
from stepwell_engine.rules import Ruleset
from stepwell_schema.definition import (
    read_definition,
)
from stepwell_schema.problems import did_you_mean
from stepwell_schema.values import dumps


@dataclass(frozen=True, slots=True)
class FileLibrary(Library):
    documents: Mapping[str, Document]

    def placed_branches(self) -> Iterator[tuple[Branch, Fault]]:
        """Each branch, and where it is written. A stand-in's are written nowhere."""
        for branch, path, message in self.branches():
            if document := self.documents.get(branch.process):
                yield branch, Fault(document.source, document.line_of(path), message)


def read_library(
    definitions: Sequence[Path],
    rulesets: Sequence[Path],
    *,
    stand_ins: bool = False,
    as_stored: bool = False,
) -> FileLibrary:
    """Raises `DocumentError` for whatever registration would refuse.

    With `as_stored` it refuses only what is no definition at all, as a server does once it has one.
    """
    documents = _read_definitions(definitions)
    report = check_documents(documents)
    if report.problems and not (as_stored and all(read_definition(d.value)[0] for d in documents)):
        raise DocumentError(*sorted(report.problems, key=lambda one: (one.source, one.line or 0)))
    read = [(one, home) for home in documents if (one := read_definition(home.value)[0])]
    by_name = {one.name: one for one, _ in read}
    if stand_ins:
        by_name |= stand_ins_for(by_name)
    absent = "is not among the test's definitions"
    if missing := [
        replace(note, message=f"the child {dumps(name)} {absent}{did_you_mean(name, by_name)}")
        for name, note in report.unchecked
        if name not in by_name
    ]:
        raise DocumentError(*missing)
    return FileLibrary(by_name, _read_rulesets(rulesets), {one.name: home for one, home in read})


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file once, and whether it was named itself rather than found in a folder."""
    files = {file.resolve(): file for path in paths for file in find_files(path)}
    return ((file, file in paths) for file in files.values())


def _read_definitions(paths: Sequence[Path]) -> list[Document]:
    documents = []
    for file, named in _files(paths):
        parts = [part for document in read_file(file) for part in document.split()]
        parts = [part for part in parts if not is_trigger(part)]
        if parts and not other_kind(parts):
            documents += parts
        elif named:
            raise DocumentError(Fault(str(file), None, "holds no definition"))
    return documents


def _read_rulesets(paths: Sequence[Path]) -> dict[str, Ruleset]:
    rulesets = {}
    for path, named in _files(paths):
        documents = read_file(path)
        if not (named or any(is_ruleset(part) for one in documents for part in one.split())):
            continue
        file = read_ruleset(documents, source=str(path))
        if file.name in rulesets:
            raise DocumentError(Fault(str(path), None, f"{dumps(file.name)} is given twice"))
        try:
            rulesets[file.name] = file.compile({})
        except SetupError as error:
            raise DocumentError(Fault(str(path), None, str(error))) from None
    return rulesets
