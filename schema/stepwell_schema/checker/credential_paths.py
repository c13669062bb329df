"""Finds the config, input, variables and results from which a definition's credentials are taken.

With `bearer: "$: outputs.login.token"`, the token is secret from the moment that `login` returns
it, and not only once it is sent.
"""

from collections.abc import Iterator
from typing import TypeAlias

from stepwell_schema.definition import Definition, Fetch
from stepwell_schema.expressions import nodes

# An output that is made from its own earlier value could lead back for ever.
MAX_PATH_LENGTH = 16
MAX_PATHS = 10_000

ELEMENTS = "[]"
"""In a path, any element of an array."""

ValuePath: TypeAlias = tuple[str, ...]
"""A root, such as `input`, and the members below it."""


def credential_paths(definition: Definition) -> Iterator[tuple[str, ValuePath]]:
    """Yield the path of each source of a credential, after the id of the task that reads it."""
    pending = [
        # In a side task, `self` is its owner's.
        (task.owner_id, path)
        for task in definition.all_tasks.values()
        if isinstance(task.action, Fetch)
        for template in task.action.secret_templates.values()
        for path in paths_into(template.node, ())
    ]
    seen: set[tuple[str, ValuePath]] = set()
    for reader, path in pending:
        if (reader, path) in seen or len(path) > MAX_PATH_LENGTH:
            continue
        seen.add((reader, path))
        match path:
            case ("outputs", task_id, *rest):
                task = definition.tasks.get(task_id)
                if task and task.output and len(pending) < MAX_PATHS:
                    pending += [(task_id, one) for one in paths_into(task.output.node, tuple(rest))]
            case ("vars", *rest):
                yield reader, path
                for task in definition.tasks.values():
                    if task.assignments and len(pending) < MAX_PATHS:
                        found = paths_into(task.assignments.node, tuple(rest))
                        pending += [(task.id, one) for one in found]
            case ("ending", "output", *rest) if definition.output:
                pending += [
                    (reader, one) for one in paths_into(definition.output.node, tuple(rest))
                ]
            case ("self", "previous" | "output", *rest):
                pending.append((reader, ("outputs", reader, *rest)))
            case _:
                yield reader, path


def paths_into(
    node: nodes.TemplateNode | nodes.Expression | nodes.Lambda, inside: ValuePath
) -> Iterator[ValuePath]:
    """Yield each path, from a root, whose value ends up at `inside` in the node's value."""
    match node:
        case nodes.Name():
            yield node.name, *inside
        case nodes.Member():
            yield from paths_into(node.target, (node.name, *inside))
        case nodes.Index(key=nodes.Literal()):
            yield from paths_into(node.target, (ELEMENTS, *inside))
        case nodes.Index():
            yield from paths_into(node.target, ())
        case nodes.TypedLeaf():
            yield from paths_into(node.expression, inside)
        case nodes.Conditional(then=one, otherwise=other) | nodes.Binary(_, "??" | "+", one, other):
            yield from paths_into(one, inside)
            yield from paths_into(other, inside)
        case nodes.Call(arguments=[only]):
            yield from paths_into(only, ())
        case nodes.Text():
            for part in node.parts:
                yield from () if isinstance(part, str) else paths_into(part, ())
        case nodes.ObjectTemplate() | nodes.ObjectLiteral():
            for key, member in node.members.items():
                yield from paths_into(member, inside[1:]) if inside[:1] in ((), (key,)) else ()
        case nodes.ArrayTemplate() | nodes.ArrayLiteral():
            for item in node.items:
                yield from paths_into(item, inside[1:])
