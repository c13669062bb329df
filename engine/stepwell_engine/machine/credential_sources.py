"""The marks that make the sources of a definition's credentials secret."""

from collections import defaultdict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from stepwell_engine.machine.marks import Marks, union
from stepwell_schema.checker.credential_paths import credential_paths
from stepwell_schema.definition import Definition


@dataclass(frozen=True, slots=True)
class Sources:
    """The marks that a definition's credentials add to those of its schemas."""

    config: Marks
    input: Marks
    variables: Marks
    results: dict[str, Marks]
    """Of `self`, by task id."""


_known: WeakKeyDictionary[Definition, Sources] = WeakKeyDictionary()


def sources_of(definition: Definition) -> Sources:
    if definition not in _known:
        _known[definition] = _find_sources(definition)
    return _known[definition]


def _find_sources(definition: Definition) -> Sources:
    roots: dict[str, list[Marks]] = defaultdict(list)
    results: dict[str, list[Marks]] = defaultdict(list)
    for reader, (root, *rest) in credential_paths(definition):
        (results[reader] if root == "self" else roots[root]).append(_marks_at(rest))
    by_task = {task_id: union(marks) for task_id, marks in results.items()}
    return Sources(union(roots["config"]), union(roots["input"]), union(roots["vars"]), by_task)


def _marks_at(path: list[str]) -> Marks:
    return {path[0]: _marks_at(path[1:])} if path else True
