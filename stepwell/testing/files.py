"""Test files: finding them, and reading their tests."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepwell.documents import Document, DocumentError, Fault, find_files, read_file
from stepwell.documents.kinds import has_test_name, is_test
from stepwell.testing.accepting import Acceptance, read_accept
from stepwell.testing.errors import InvalidTest
from stepwell.testing.importing import with_handlers
from stepwell.testing.library import FileLibrary, read_library
from stepwell_engine.exploring.always import read_always
from stepwell_engine.offline import scenario
from stepwell_engine.offline.expectations import ENDLESS_TASKS, EXPECT_KEYS, Check, read_expect
from stepwell_engine.offline.handlers import HandlerSimulation, crash_report
from stepwell_engine.offline.results import Endless, Failure, Result, path_taken
from stepwell_engine.offline.scenario import Scenario, read_scenario
from stepwell_schema.expressions import Template
from stepwell_schema.fields import read_fields, read_text
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import Json, dumps

_FILE_KEYS = ("definitions", "rulesets", "as_stored", "tests", "always", "accept", "description")
_TEST_KEYS = ("name", *scenario.KEYS, "expect", "description")
_NOT_OF_FILE = dict.fromkeys(_TEST_KEYS, "it belongs in each test, under `tests`")
_NOT_OF_TEST = {
    **dict.fromkeys(_FILE_KEYS, "it belongs at the top of the file"),
    **dict.fromkeys(EXPECT_KEYS, "it belongs under `expect`"),
}


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """One test of a file. As text it is its name."""

    name: str
    file: str
    line: int
    _library: FileLibrary = field(repr=False)
    _scenario: Scenario = field(repr=False)
    _checks: Sequence[Check] = field(repr=False)
    _is_endless: bool = field(repr=False)

    def __str__(self) -> str:
        return self.name

    def run(self) -> Result:
        """Raises `Failure` unless the run ends as the test expects."""
        __tracebackhide__ = True
        limit = ENDLESS_TASKS if self._is_endless else None
        simulation = HandlerSimulation(self._library, self._scenario, limit)
        try:
            result = simulation.run()
        except Endless:
            if self._is_endless:
                return simulation.result()
            raise
        if differences := [text for check in self._checks for text in check(result)]:
            ending = [f"{result.status}: {result.error}"] if result.error_code else []
            lines = [f"path: {path_taken(result.path)}", *ending, *differences]
            raise Failure("\n".join([*lines, *crash_report(result.crashes)]))
        return result


@dataclass(frozen=True, slots=True)
class Suite:
    """One test file."""

    library: FileLibrary
    cases: list[Case]
    tests: list[dict[str, Any]]
    """As they are written."""
    always: list[Template]
    accepted: list[Acceptance]


def load_tests(*paths: str | os.PathLike[str]) -> list[Case]:
    """The tests of these files, and of the test files in these folders. Raises `InvalidTest`."""
    try:
        files = find_tests([Path(path) for path in paths])
        return [case for file in files for case in read_suite(file).cases]
    except DocumentError as error:
        raise InvalidTest(str(error)) from None


def find_tests(paths: Sequence[Path]) -> list[Path]:
    """Each file once. Raises `DocumentError` for a folder that has none."""
    found: dict[Path, Path] = {}
    for path in paths:
        files = [file for file in find_files(path) if file == path or _is_test_file(file)]
        if not files:
            raise DocumentError(
                Fault(str(path), None, "holds no test file, such as NAME.test.yaml")
            )
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def _is_test_file(file: Path) -> bool:
    try:
        return has_test_name(file.name) or any(map(is_test, read_file(file)))
    except DocumentError:
        return False


def read_suite(file: Path, *, to_explore: bool = False) -> Suite:
    """Raises `DocumentError` with every problem.

    With `to_explore`, a child may be missing, and no handler is imported.
    """
    document = _only_document(file)
    problems = Problems()
    fields = read_fields(_without_extras(document.value), _FILE_KEYS, problems, _NOT_OF_FILE)
    if not isinstance(as_stored := fields.get("as_stored", False), bool):
        problems.at("as_stored").add("must be true or false")
    definitions = _read_paths(fields.get("definitions"), file, problems.at("definitions"))
    rulesets = _read_paths(fields.get("rulesets"), file, problems.at("rulesets"))
    tests: Any = fields.get("tests")
    if not fields.get("definitions"):
        problems.at("definitions").add("must name at least one file")
    if tests in (None, []) and (to_explore or fields.get("always") or fields.get("accept")):
        tests = []
    elif not isinstance(tests, list) or not tests:
        problems.at("tests").add("must be a list of at least one test")
        tests = []
    _refuse_if_any(problems, document)

    library = read_library(definitions, rulesets, stand_ins=to_explore, as_stored=as_stored is True)
    cases = [
        _read_case(test, library, document, problems.at("tests", index), imports=not to_explore)
        for index, test in enumerate(tests)
    ]
    everything = list(library.definitions.values())
    always = read_always(fields.get("always"), everything, problems.at("always"))
    accepted = read_accept(fields.get("accept"), everything, problems.at("accept"))
    _refuse_if_any(problems, document)
    return Suite(library, [case for case in cases if case], tests, always, accepted)


def _only_document(file: Path) -> Document:
    documents = read_file(file)
    if len(documents) > 1:
        line = documents[1].line_of()
        raise DocumentError(Fault(str(file), line, "a second document; a test file holds one"))
    value = documents[0].value if documents else None
    if not isinstance(value, dict) or "tasks" in value:
        raise DocumentError(
            Fault(str(file), None, "is not a test file, with definitions and tests")
        )
    return documents[0]


def _without_extras(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {key: member for key, member in value.items() if not key.startswith("x-")}


def _read_paths(value: Json, file: Path, problems: Problems) -> list[Path]:
    paths = []
    for index, written in enumerate(value if isinstance(value, list) else [value] if value else []):
        text = read_text(written, problems.at(index))
        path = file.parent / text
        # Unlike Path.exists, this answers no for a name that is too long or out of reach.
        if not os.path.exists(path):  # noqa: PTH110
            beside = [one.name for one in file.parent.iterdir()]
            problems.at(index).add(
                f"there is no file {dumps(str(path))}{did_you_mean(text, beside)}"
            )
        paths.append(path)
    return paths


def _read_case(
    value: Json, library: FileLibrary, document: Document, problems: Problems, *, imports: bool
) -> Case | None:
    fields = read_fields(_without_extras(value), _TEST_KEYS, problems, _NOT_OF_TEST)
    name = read_text(fields.get("name"), problems.at("name"))
    folder, place = Path(document.source).parent, problems.at("outcomes")
    fields["outcomes"] = with_handlers(fields.get("outcomes"), folder, place, imports=imports)
    given = read_scenario(fields, library, problems)
    if given is None:
        return None
    family = library.family(given.root.process)
    checks = read_expect(fields.get("expect"), family, given.now, problems.at("expect"))
    line, is_endless = document.line_of(problems.path), fields.get("expect") == {"endless": True}
    return Case(name, document.source, line, library, given, checks, is_endless)


def _refuse_if_any(problems: Problems, document: Document) -> None:
    faults = [Fault(document.source, document.line_of(p.path), str(p)) for p in problems.found]
    if faults:
        raise DocumentError(*sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0))
