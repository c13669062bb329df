"""Makes the files of an export, and replays the test to find out whether it passes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

from stepwell_engine.exporting.definitions import without_secrets
from stepwell_engine.exporting.expecting import expectation
from stepwell_engine.exporting.history import History, read_history
from stepwell_engine.exporting.recorded import RecordedRun
from stepwell_engine.exporting.script import Detail, Script
from stepwell_engine.exporting.stand_ins import VARIANTS
from stepwell_engine.exporting.writing import file_stem, test_file_text
from stepwell_engine.machine.scrubbing import MASK
from stepwell_engine.offline.expectations import read_expect
from stepwell_engine.offline.library import Library
from stepwell_engine.offline.results import Failure
from stepwell_engine.offline.scenario import read_scenario
from stepwell_engine.offline.simulation import Simulation
from stepwell_engine.records import Record, about
from stepwell_engine.review import refusals_of
from stepwell_engine.yaml_writing import yaml_text
from stepwell_schema.definition import ChildRef, Definition
from stepwell_schema.problems import Problems
from stepwell_schema.values import dumps

MAX_GAPS_TOLD = 20

_SPARE_TASKS = 1000


class ExportedFile(Record):
    name: Annotated[str, about("A plain file name, with no folder.", "refund.v1.yaml")]
    text: Annotated[str, about(example="name: refund\n")]


class Export(Record, kw_only=True):
    """A run as a test file, and the definitions and rulesets that the test needs."""

    files: Annotated[list[ExportedFile], about("The test file is the first.")]
    passes: Annotated[bool, about("Whether the test passed when the server replayed it.")]
    not_recorded: Annotated[
        list[str],
        about("What had to be made up or left out. A test may pass all the same.", example=[]),
    ]
    difference: Annotated[str | None, about("Why the test does not pass.")] = None


@dataclass(frozen=True, slots=True)
class _Trial:
    test: dict[str, Any]
    gaps: list[str]
    difference: str | None


def export(run: RecordedRun) -> Export:
    # The replay runs what is written, so that no secret default gets into `expect` either.
    shown = {
        name: (number, without_secrets(one)) for name, (number, one) in run.definitions.items()
    }
    run = replace(run, definitions=shown)
    top = run.instances[0]
    trial = _best_trial(run)
    gaps, difference = [*run.gaps, *trial.gaps], trial.difference
    if difference and (not gaps or _has_masks(run)):
        gaps += _suspects(run)
    gaps = list(dict.fromkeys(gaps))
    if len(gaps) > MAX_GAPS_TOLD:
        gaps[MAX_GAPS_TOLD:] = [f"and {len(gaps) - MAX_GAPS_TOLD} more"]

    definitions = {
        f"{file_stem(name)}.v{version}.yaml": yaml_text(definition.document, compact=True)
        for name, (version, definition) in run.definitions.items()
    }
    rulesets = {
        f"{file_stem(name)}.rules.v{one.version}.yaml": yaml_text({"name": name, **one.document})
        for name, one in run.rulesets.items()
        if one.compiled
    }
    document: dict[str, Any] = {"definitions": [*definitions]}
    document |= {"rulesets": [*rulesets]} if rulesets else {}
    document |= {"as_stored": True} if _would_be_refused(run) else {}
    document["tests"] = [{"name": f"run {top.id} ends {top.status}", **trial.test}]
    comment = [f"Exported from instance {top.id}. Secrets are replaced by stand-ins."]
    comment += [f"Not recorded: {gap}" for gap in gaps]
    comment += ["It does not pass as it is."] if difference else []
    test = test_file_text(document, "\n".join(comment))
    files = {
        f"{file_stem(top.definition.name)}-{top.id}.test.yaml": test,
        **definitions,
        **rulesets,
    }
    return Export(
        files=[ExportedFile(*file) for file in files.items()],
        passes=difference is None,
        not_recorded=gaps,
        difference=difference,
    )


def _best_trial(run: RecordedRun) -> _Trial:
    """Return the plainest test that passes. If none does, return the most exact."""
    history = read_history(run)
    library = Library(
        {name: definition for name, (_, definition) in run.definitions.items()},
        {name: one.compiled for name, one in run.rulesets.items() if one.compiled},
    )
    failed = []
    for variant in range(VARIANTS if _has_masks(run) else 1):
        for detail in Detail:
            trial = _try(run, history, library, Script(run, history, detail, variant))
            if trial.difference is None:
                return trial
            failed.append(trial)
    return failed[Detail.STEPS]


def _try(run: RecordedRun, history: History, library: Library, script: Script) -> _Trial:
    fields, problems, replay = script.fields(), Problems(), None
    scenario = read_scenario(fields, library, problems)
    differences = [str(problem) for problem in problems.found]
    if scenario and not differences:
        try:
            replay = Simulation(library, scenario, 2 * len(run.log) + _SPARE_TASKS).run()
        except Failure as failure:
            differences.append(str(failure))
    expect = expectation(run, history, script, replay)
    if scenario and replay:
        checks = read_expect(expect, library.family(fields["process"]), scenario.now, problems)
        differences = [str(problem) for problem in problems.found] or [
            text for check in checks for text in check(replay)
        ]
    difference = "\n".join(differences[:MAX_GAPS_TOLD]) or None
    return _Trial(fields | {"expect": expect}, script.gaps, difference)


def _would_be_refused(run: RecordedRun) -> bool:
    def find(ref: ChildRef) -> Definition | None:
        return run.definitions[ref.name][1] if ref.name in run.definitions else None

    return any(refusals_of(one.document, find) for _, one in run.definitions.values())


def _has_masks(run: RecordedRun) -> bool:
    values = dumps([run.config, [one.values for one in run.instances]])
    return MASK in values or any(MASK in (entry.data or "") for entry in run.log)


def _suspects(run: RecordedRun) -> Iterator[str]:
    """Name what no export holds, and may have made the replay differ."""
    if _has_masks(run):
        yield "the values of secrets and of hidden config, on which the run may have depended"
    if any(run.config.values()):
        yield "the config at the time of the run; the export has today's"
    yield "the exact instants at which steps read `now`, or met each other and the timers"
