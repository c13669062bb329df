"""A test file's `always`: expressions that must hold however a run ends."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from stepwell_schema.definition import Definition
from stepwell_schema.expressions import EvaluationError, Template, compile_expression
from stepwell_schema.fields import hint, read_text
from stepwell_schema.problems import Problems
from stepwell_schema.values import Json, dumps

ROOTS = ("status", "error_code", "held", "output", "input", "effects")

Effects: TypeAlias = Counter[tuple[str, str]]
"""Successes less undos, by process and task."""


def read_always(
    value: Json, definitions: Sequence[Definition], problems: Problems
) -> list[Template]:
    """Read one expression, or a list of them."""
    listed = enumerate(value) if isinstance(value, list) else ()
    written = [(one, problems.at(index)) for index, one in listed]
    if not (value is None or isinstance(value, list)):
        written = [(value, problems)]
    tasks, templates = _names(definitions), []
    for text, place in written:
        if not (source := read_text(text, place)):
            continue
        template = Template(source, compile_expression(source, place).node, ROOTS)
        for name in sorted(template.unknown_names):
            place.add(f"{dumps(name)} cannot be read here{hint(name, ROOTS)}")
        for name in sorted(named_tasks(template) - tasks.keys()):
            place.add(f"there is no task {dumps(name)}{hint(name, tasks)}")
        templates.append(template)
    return templates


def named_tasks(template: Template) -> set[str]:
    return {name for root, name in template.reads if root == "effects" and name}


def applies_to(template: Template, family: Sequence[Definition]) -> bool:
    """Whether the family has all the tasks that it names. One file may test several."""
    return named_tasks(template) <= _names(family).keys()


def counted_tasks(always: Sequence[Template], family: Sequence[Definition]) -> set[tuple[str, str]]:
    """Return the tasks whose effects are read."""
    names = _names(family)
    reads = {name for one in always for root, name in one.reads if root == "effects"}
    return {task for name in names if name in reads or None in reads for task in names[name]}


def first_broken(
    always: Sequence[Template],
    ending: dict[str, Json],
    effects: Effects,
    family: Sequence[Definition],
) -> tuple[Template, str] | None:
    """Return an expression that is not true, and words for what it is instead."""
    counts: dict[str, Json] = {
        name: sum(effects[one] for one in tasks) for name, tasks in _names(family).items()
    }
    for template in always:
        try:
            if (verdict := template.evaluate({**ending, "effects": counts})) is True:
                continue
            words = "is false" if verdict is False else "is not a boolean"
        except EvaluationError as error:
            words = f"cannot be evaluated ({error.message})"
        read = [f"effects.{name} is {counts[name]}" for name in sorted(named_tasks(template))]
        return template, words + (f", where {' and '.join(read)}" if read else "")
    return None


def _names(definitions: Sequence[Definition]) -> dict[str, list[tuple[str, str]]]:
    """Return the tasks under each name that they go by: the id, and `process.task`."""
    found: dict[str, list[tuple[str, str]]] = {}
    for definition in definitions:
        for task in definition.all_tasks:
            for name in (task, f"{definition.name}.{task}"):
                found.setdefault(name, []).append((definition.name, task))
    return found
