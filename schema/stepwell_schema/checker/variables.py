"""What a task's `set` must fit."""

from collections.abc import Iterator
from functools import partial

from stepwell_schema.checker.templates import Finding
from stepwell_schema.definition import Task
from stepwell_schema.definition.model import Variables
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.fields import hint
from stepwell_schema.types.model import (
    Arm,
    Array,
    Member,
    Object,
    Scalar,
    Type,
    array_of,
    flatten,
    object_of,
)
from stepwell_schema.values import dumps


def assignable(variables: Type, assignments: Template) -> Type:
    """Return the type of an object that holds values for any of the variables.

    Arithmetic and functions forget bounds, so those of a computed value are left to be checked
    as it is stored. Otherwise a counter could never have a `minimum`.
    """
    (whole,) = (arm for arm in flatten(variables) if isinstance(arm, Object))
    node = assignments.node
    values = node.members if isinstance(node, nodes.ObjectTemplate) else {}
    types = {
        name: _without_bounds(one.type) if _is_computed(values.get(name)) else one.type
        for name, one in whole.members.items()
    }
    return object_of({name: Member(type, required=False) for name, type in types.items()})


def _is_computed(node: nodes.TemplateNode | None) -> bool:
    if isinstance(node, nodes.TypedLeaf):
        return isinstance(node.expression, nodes.Binary | nodes.Call | nodes.Conditional)
    return isinstance(node, nodes.Text)


def _without_bounds(type: Type) -> Type:
    arms: set[Arm] = set()
    for arm in flatten(type):
        if isinstance(arm, Array):
            arms |= array_of(arm.items, prefix=arm.prefix)
        else:
            arms.add(Scalar(arm.kind, arm.values) if isinstance(arm, Scalar) else arm)
    return frozenset(arms)


def undeclared_names(task: Task, variables: Variables | None) -> Iterator[Finding]:
    for name in task.assigned:
        path = "tasks", task.index, "set", name
        message = f"there is no variable {dumps(name)}"
        if variables is None:
            yield Finding(path, f"{message}; declare it in the definition's `vars_schema`")
        elif name not in variables.initial:
            yield Finding(path, message, partial(hint, name, variables.initial))
