"""The definitions and rulesets under test, read from their files and checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from stepwell.cli.checking import check_documents
from stepwell.documents import Document, DocumentError, Fault, find_files, read_file
from stepwell.documents.kinds import is_trigger, other_kind
from stepwell.documents.rulesets import is_ruleset, read_ruleset
from stepwell_engine.errors import SetupError
from stepwell_engine.rules import Ruleset
from stepwell_schema.definition import (
    Definition,
    End,
    Goto,
    Route,
    Stop,
    Task,
    child_refs,
    read_definition,
)
from stepwell_schema.problems import did_you_mean, place_text
from stepwell_schema.values import dumps


class Branch(NamedTuple):
    """A switch arm, an `on_error` rule or a side task."""

    process: str
    task: str
    key: str
    position: int


@dataclass(frozen=True, slots=True)
class Library:
    definitions: Mapping[str, Definition]
    documents: Mapping[str, Document]
    rulesets: Mapping[str, Ruleset]
    taken: set[Branch] = field(default_factory=set)
    """By all runs so far."""

    @property
    def has_undos(self) -> bool:
        return any(task.undo for one in self.definitions.values() for task in one.tasks.values())

    def family(self, process: str) -> list[Definition]:
        """A process, and all that it can spawn."""
        names = [process]
        for name in names:
            names += [one for one in _children(self.definitions[name]) if one not in names]
        return [self.definitions[name] for name in names]

    def branches(self) -> Iterator[tuple[Fault, bool]]:
        """Each one where it is written, and whether a run has taken it."""
        for name, definition in self.definitions.items():
            document = self.documents[name]
            for task in definition.tasks.values():
                arms = [_route_text(arm.route) for arm in task.switch]
                rules = [", ".join(rule.patterns) or "any error" for rule in task.on_error]
                for key, texts in (("on_error", rules), ("switch", arms)):
                    for position, text in enumerate(texts):
                        path = ("tasks", task.index, key, position)
                        message = f"{place_text(path, task.id)} ({text})"
                        taken = Branch(name, task.id, key, position) in self.taken
                        yield Fault(document.source, document.line_of(path), message), taken
                yield from (self._side_branch(name, one, task.id) for one in task.side_tasks)
            if definition.on_end:
                yield self._side_branch(name, definition.on_end, None)

    def _side_branch(self, process: str, task: Task, owner: str | None) -> tuple[Fault, bool]:
        document = self.documents[process]
        fault = Fault(document.source, document.line_of(task.path), place_text(task.path, owner))
        return fault, Branch(process, task.id, "side", 0) in self.taken


def read_library(definitions: Sequence[Path], rulesets: Sequence[Path]) -> Library:
    """Raises `DocumentError` for whatever registration would refuse."""
    documents = _read_definitions(definitions)
    report = check_documents(documents)
    if report.problems:
        raise DocumentError(*sorted(report.problems, key=lambda one: (one.source, one.line or 0)))
    read = [(one, home) for home in documents if (one := read_definition(home.value)[0])]
    by_name = {one.name: one for one, _ in read}
    absent = "is not among the test's definitions"
    if missing := [
        replace(note, message=f"the child {dumps(name)} {absent}{did_you_mean(name, by_name)}")
        for name, note in report.unchecked
        if name not in by_name
    ]:
        raise DocumentError(*missing)
    return Library(by_name, {one.name: home for one, home in read}, _read_rulesets(rulesets))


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


def _children(definition: Definition) -> list[str]:
    return list(dict.fromkeys(ref.name for _, ref in child_refs(definition)))


def _route_text(route: Route) -> str:
    match route:
        case Goto():
            return f"to {route.task}"
        case End():
            return "end"
        case Stop():
            return f"{route.kind} {route.code}"
