"""What a task's `set` must fit."""

from collections.abc import Iterator
from functools import partial

from stepwell_schema.checker.templates import Finding
from stepwell_schema.definition import Task
from stepwell_schema.definition.model import Variables
from stepwell_schema.fields import hint
from stepwell_schema.types.model import Member, Object, Type, flatten, object_of
from stepwell_schema.values import dumps


def assignable(variables: Type) -> Type:
    """Return the type of an object that holds values for any of the variables."""
    (whole,) = (arm for arm in flatten(variables) if isinstance(arm, Object))
    members = whole.members.items()
    return object_of({name: Member(one.type, required=False) for name, one in members})


def undeclared_names(task: Task, variables: Variables | None) -> Iterator[Finding]:
    for name in task.assigned:
        path = "tasks", task.index, "set", name
        message = f"there is no variable {dumps(name)}"
        if variables is None:
            yield Finding(path, f"{message}; declare it in the definition's `vars_schema`")
        elif name not in variables.initial:
            yield Finding(path, message, partial(hint, name, variables.initial))
