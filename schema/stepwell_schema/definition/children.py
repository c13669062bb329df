"""What a definition asks of the processes that it runs as children."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache

from stepwell_schema.definition.fields import suggest
from stepwell_schema.definition.model import (
    Child,
    ChildList,
    ChildMap,
    ChildRef,
    Definition,
    Task,
    code_matches,
    join_of,
)
from stepwell_schema.definition.tasks import task_place
from stepwell_schema.problems import Path, Problem, Problems
from stepwell_schema.values import dumps

_INVALID_OUTPUT = "output.invalid"
_MAX_CODES_LISTED = 10


def raise_codes(definition: Definition) -> list[str]:
    """The codes of its `raise` clauses, sorted. Panics are not among them."""
    stops = (stop for task in definition.tasks.values() for _, stop in task.stops())
    return sorted({stop.code for stop in stops if stop.kind == "raise"})


def child_refs(definition: Definition) -> list[tuple[Task, ChildRef]]:
    """Each mention of a child, in the order of the tasks and of a `child_map`'s sorted keys."""
    return [(task, ref) for task in definition.all_tasks.values() for _, ref in _refs_of(task)]


def check_children(
    definition: Definition,
    find: Callable[[ChildRef], Definition | None],
    *,
    known_names: Callable[[], Collection[str]] = tuple,
) -> list[Problem]:
    """Check that each child exists, and that each pattern on a child task can match.

    `find` gives the version that a ref resolves to, and is asked once for each. `known_names`
    gives the processes to suggest, and is called only if a child is missing.
    """
    itself = ChildRef(definition.name, 0)
    catchable: dict[ChildRef, frozenset[str]] = {}
    for ref in dict.fromkeys(ref for _, ref in child_refs(definition)):
        child = definition if ref == itself else find(ref)
        if child is not None:
            catchable[ref] = frozenset([_INVALID_OUTPUT, *raise_codes(child)])

    @cache
    def names() -> Collection[str]:
        return {definition.name, *known_names()}

    @cache
    def can_match(pattern: str, ref: ChildRef) -> bool:
        if "%" not in pattern:
            return pattern in catchable[ref]
        return any(code_matches(pattern, code) for code in catchable[ref])

    problems = Problems()
    for task in definition.all_tasks.values():
        place = task_place(problems, task.index, task.owner_id).at(*task.path[2:])
        if task is definition.on_end:
            place = problems.at(*task.path)
        refs = list(_refs_of(task))
        missing = [(path, ref) for path, ref in refs if ref not in catchable]
        for path, ref in missing:
            _report_missing(ref, names(), place.at(*path))
        # Nobody wrote a side task's patterns, and the reader has refused those under `settled`.
        if refs and not (missing or task.side or join_of(task.action) == "settled"):
            _check_patterns(task, {ref: catchable[ref] for _, ref in refs}, can_match, place)
    return problems.found


def _refs_of(task: Task) -> Iterator[tuple[Path, ChildRef]]:
    """Each child of the task, and the path from the task to the object that names it."""
    if isinstance(task.action, Child | ChildList):
        yield ("action",), task.action.process
    elif isinstance(task.action, ChildMap):
        for key, child in task.action.children.items():
            yield ("action", "children", key), child.process


def _report_missing(ref: ChildRef, names: Collection[str], problems: Problems) -> None:
    version = f" at version {ref.version}" if ref.version else ""
    advice = "" if ref.name in names else suggest(ref.name, names, problems)
    problems.at("name").add(f"no process {dumps(ref.name)}{version}{advice}")


def _check_patterns(
    task: Task,
    catchable: Mapping[ChildRef, frozenset[str]],
    can_match: Callable[[str, ChildRef], bool],
    problems: Problems,
) -> None:
    # An empty pattern stands for one that the reader has refused already.
    unmatched = [
        (problems.at("on_error", rule_index, "code", index), pattern)
        for rule_index, rule in enumerate(task.on_error)
        for index, pattern in enumerate(rule.patterns)
        if pattern and not any(can_match(pattern, ref) for ref in catchable)
    ]
    if not unmatched:
        return
    codes = sorted(frozenset().union(*catchable.values()))
    listing = f"; it can catch {', '.join(codes)}" if len(codes) <= _MAX_CODES_LISTED else ""
    for place, pattern in unmatched:
        advice = suggest(pattern, codes, place) or listing
        place.add(f"{dumps(pattern)} matches no code that this task's children raise{advice}")
