"""Definitions that take the place of children which are not at hand."""

from collections.abc import Mapping

from stepwell_schema.definition import Definition, child_refs, load_definition
from stepwell_schema.definition.routes import check_code
from stepwell_schema.problems import Problems
from stepwell_schema.values import Json

_DESCRIPTION = "Stands in for a child whose definition was not given."
_TASK = "outcome"
_RAISED, _FAILED = "stand_in_raised", "stand_in_failed"


def stand_ins_for(definitions: Mapping[str, Definition]) -> dict[str, Definition]:
    """Return a definition for each child that is missing."""
    caught: dict[str, list[str]] = {}
    for definition in definitions.values():
        for task, ref in child_refs(definition):
            if ref.name not in definitions:
                patterns = (one for rule in task.on_error for one in rule.patterns)
                codes = (one.replace("%", "x") for one in patterns)
                caught.setdefault(ref.name, []).extend(filter(_can_be_raised, codes))
    return {name: load_definition(_document(name, codes)) for name, codes in caught.items()}


def is_stand_in(definition: Definition) -> bool:
    document = definition.document
    return isinstance(document, dict) and document.get("description") == _DESCRIPTION


def _can_be_raised(code: str) -> bool:
    check_code(code, problems := Problems())
    return not problems.found


def _document(name: str, caught: list[str]) -> Json:
    """Write a process that waits to be told its outcome: any output, a raise, or a failure."""
    raised = list(dict.fromkeys([*caught, _RAISED]))
    rules: list[Json] = [
        {"code": [code], "raise": {"code": code, "message": "raised by a stand-in"}}
        for code in raised
    ]
    raises: dict[str, Json] = dict.fromkeys([*raised, _FAILED])
    action: Json = {"type": "external", "result_schema": {}, "raises": raises}
    return {
        "name": name,
        "description": _DESCRIPTION,
        "tasks": [{"id": _TASK, "action": action, "on_error": rules, "switch": "end"}],
        "output": f"$: outputs.{_TASK}",
    }
