"""Finds the config, input, variables and results from which a definition's credentials are taken.

With `bearer: "$: outputs.login.token"`, the token is secret from the moment that `login` returns
it, and not only once it is sent.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias
from weakref import WeakKeyDictionary

from stepwell_engine.machine.marks import ELEMENTS, Marks, union
from stepwell_schema.definition import Definition, Fetch
from stepwell_schema.expressions import nodes

# An output that is made from its own earlier value could lead back for ever.
MAX_PATH_LENGTH = 16
MAX_PATHS = 10_000

_Path: TypeAlias = tuple[str, ...]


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
    pending = [
        # In a side task, `self` is its owner's.
        (task.owner_id, path)
        for task in definition.all_tasks.values()
        if isinstance(task.action, Fetch)
        for template in task.action.secret_templates.values()
        for path in _paths(template.node, ())
    ]
    seen: set[tuple[str, _Path]] = set()
    roots: dict[str, list[Marks]] = defaultdict(list)
    results: dict[str, list[Marks]] = defaultdict(list)
    for reader, path in pending:
        if (reader, path) in seen or len(path) > MAX_PATH_LENGTH:
            continue
        seen.add((reader, path))
        match path:
            case ("outputs", task_id, *rest):
                task = definition.tasks.get(task_id)
                if task and task.output and len(pending) < MAX_PATHS:
                    pending += [(task_id, one) for one in _paths(task.output.node, tuple(rest))]
            case ("vars", *rest):
                roots["vars"].append(_marks_at(rest))
                for task in definition.tasks.values():
                    if task.assignments and len(pending) < MAX_PATHS:
                        found = _paths(task.assignments.node, tuple(rest))
                        pending += [(task.id, one) for one in found]
            case ("self", "previous" | "output", *rest):
                pending.append((reader, ("outputs", reader, *rest)))
            case ("self", *rest):
                results[reader].append(_marks_at(rest))
            case (root, *rest):
                roots[root].append(_marks_at(rest))
    by_task = {task_id: union(marks) for task_id, marks in results.items()}
    return Sources(union(roots["config"]), union(roots["input"]), union(roots["vars"]), by_task)


def _paths(
    node: nodes.TemplateNode | nodes.Expression | nodes.Lambda, inside: _Path
) -> Iterator[_Path]:
    """Yield each path, from a root, whose value ends up at `inside` in the node's value."""
    match node:
        case nodes.Name():
            yield node.name, *inside
        case nodes.Member():
            yield from _paths(node.target, (node.name, *inside))
        case nodes.Index(key=nodes.Literal()):
            yield from _paths(node.target, (ELEMENTS, *inside))
        case nodes.Index():
            yield from _paths(node.target, ())
        case nodes.TypedLeaf():
            yield from _paths(node.expression, inside)
        case nodes.Conditional(then=one, otherwise=other) | nodes.Binary(_, "??" | "+", one, other):
            yield from _paths(one, inside)
            yield from _paths(other, inside)
        case nodes.Call(arguments=[only]):
            yield from _paths(only, ())
        case nodes.Text():
            for part in node.parts:
                yield from () if isinstance(part, str) else _paths(part, ())
        case nodes.ObjectTemplate() | nodes.ObjectLiteral():
            for key, member in node.members.items():
                yield from _paths(member, inside[1:]) if inside[:1] in ((), (key,)) else ()
        case nodes.ArrayTemplate() | nodes.ArrayLiteral():
            for item in node.items:
                yield from _paths(item, inside[1:])


def _marks_at(path: list[str]) -> Marks:
    return {path[0]: _marks_at(path[1:])} if path else True
