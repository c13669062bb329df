"""The checks of registration that need no server, with each problem traced to its line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import getitem
from typing import Any

from stepwell.documents import Document, Fault
from stepwell_engine.warnings import find_warnings
from stepwell_schema.checker import check_types
from stepwell_schema.definition import (
    BatchError,
    ChildRef,
    Definition,
    check_children,
    order_batch,
    read_definition,
    types_can_be_checked,
)
from stepwell_schema.problems import Problem, did_you_mean, place_text
from stepwell_schema.values import dumps


@dataclass(slots=True)
class Report:
    problems: list[Fault] = field(default_factory=list)
    unchecked: list[tuple[str, Fault]] = field(default_factory=list)
    """Each mention of a child that only the server can know, with the child's name."""


def check_documents(documents: Sequence[Document]) -> Report:
    report = Report()
    read: list[tuple[Document, Definition]] = []
    typed: list[tuple[Document, Definition, list[Problem]]] = []
    homes: dict[str, Document] = {}
    given: dict[str, Definition] = {}
    for document in documents:
        definition, problems = read_definition(document.value)
        report.problems += [_locate(problem, document) for problem in problems]
        if definition is None:
            continue
        read.append((document, definition))
        if types_can_be_checked(definition, problems):
            typed.append((document, definition, problems))
        given.setdefault(definition.name, definition)
        home = homes.setdefault(definition.name, document)
        if home is not document:
            where = f"{home.source}:{home.line_of(('name',))}"
            twice = f"process {dumps(definition.name)} is given twice; it is also at {where}"
            report.problems.append(_locate(Problem(("name",), twice), document))
    for document, definition in read:
        _check_children(document, definition, given, report)
    children = {one.name: one for _, one, _ in typed if given[one.name] is one}
    for document, definition, problems in typed:
        found = _type_problems(definition, children, known=problems)
        report.problems += [_locate(problem, document) for problem in found]
    try:
        order_batch(list(given.values()))
    except BatchError as cycle:
        home = next(home for name, home in homes.items() if dumps(name) in str(cycle))
        report.problems.append(Fault(home.source, home.line_of(("name",)), str(cycle)))
    return report


def locate_warnings(documents: Sequence[Document]) -> list[Fault]:
    """Return the warnings of each definition that can be read whole, with their lines."""
    faults = []
    for document in documents:
        definition, problems = read_definition(document.value)
        for warning in find_warnings(definition) if definition and not problems else ():
            faults.append(Fault(document.source, document.line_of(warning.path), str(warning)))
    return faults


def compile_documents(documents: Sequence[Document]) -> tuple[list[Definition], list[Fault]]:
    """Each by itself, with neither types nor children checked."""
    definitions, faults = [], []
    for document in documents:
        definition, problems = read_definition(document.value)
        definitions += [definition] if definition else []
        faults += [_locate(problem, document) for problem in problems]
    return definitions, faults


def _find(given: Mapping[str, Definition], ref: ChildRef) -> Definition | None:
    return None if ref.version else given.get(ref.name)


def _type_problems(
    definition: Definition, children: Mapping[str, Definition], *, known: Sequence[Problem]
) -> list[Problem]:
    """Without those of a field that holds a known problem, which they would repeat."""
    refused = {one.path[:length] for one in known for length in range(len(one.path) + 1)}
    found = check_types(definition, partial(_find, children))
    return [problem for problem in found if problem.path not in refused]


def _check_children(
    document: Document, definition: Definition, given: Mapping[str, Definition], report: Report
) -> None:
    for problem in check_children(definition, partial(_find, given)):
        match problem.path:
            case (*_, "action", "name") | (*_, "action", "children", _, "name"):
                # The child was not found. That is no problem yet: the server may have it.
                name = _value_at(document, problem)
                report.unchecked.append((name, _unchecked(name, problem, document, given)))
            case _:
                report.problems.append(_locate(problem, document))


def _unchecked(
    name: str, problem: Problem, document: Document, given: Mapping[str, Definition]
) -> Fault:
    reason = (
        "names a stored version"
        if name in given
        else f"is not among these files{did_you_mean(name, given)}"
    )
    place = place_text(problem.path, problem.task)
    message = f"{place}: the child {dumps(name)} was not checked offline, since it {reason}"
    return Fault(document.source, document.line_of(problem.path), message)


def _value_at(document: Document, problem: Problem) -> str:
    value: Any = document.value
    return str(reduce(getitem, problem.path, value))


def _locate(problem: Problem, document: Document) -> Fault:
    return Fault(document.source, document.line_of(problem.path), str(problem))
