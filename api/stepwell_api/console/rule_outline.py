"""A ruleset at a glance: its rules in the order that they run, with their conditions as text."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from stepwell_engine.rules.results import Record
from stepwell_schema.values import dumps

MAX_LINES = 500

_MAX_DEPTH = 8
_BETWEEN_TWO = ("==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "+", "-", "*", "/", "%")
_BETWEEN_MANY = ("and", "or")


class Line(NamedTuple):
    """A rule, a group or a task."""

    depth: int
    """0 for a rule."""
    id: str
    name: str
    kind: str
    """A rule's priority, `group`, or a task's function."""
    condition: str | None
    notes: list[str]


class Outline(NamedTuple):
    lines: list[Line]
    is_cut: bool


def outline(rules: list[Record]) -> Outline:
    lines = list(islice(_rule_lines(rules), MAX_LINES + 1))
    return Outline(lines[:MAX_LINES], len(lines) > MAX_LINES)


def logic_text(logic: Any, depth: int = 0) -> str:
    """Paths and the usual operators as people write them. The rest stays JSON."""
    if isinstance(logic, dict) and len(logic) == 1 and depth < _MAX_DEPTH:
        ((operator, given),) = logic.items()
        if operator == "var" and isinstance(given, str) and "." in given and " " not in given:
            return given
        count = len(given) if isinstance(given, list) else 0
        if (operator in _BETWEEN_TWO and count == 2) or (operator in _BETWEEN_MANY and count > 1):
            text = f" {operator} ".join(logic_text(one, depth + 1) for one in given)
            return f"({text})" if depth else text
    return dumps(logic)


def _rule_lines(rules: list[Record]) -> Iterator[Line]:
    for rule in sorted(rules, key=_priority):
        yield _line(rule, 0, f"priority {_priority(rule)}", _rule_notes(rule))
        yield from _step_lines(rule["tasks"], 1)


def _priority(rule: Record) -> int:
    return rule.get("priority") or 0


def _step_lines(steps: list[Record], depth: int) -> Iterator[Line]:
    for step in steps:
        kind = "group" if "tasks" in step else step["function"]["name"]
        yield _line(step, depth, kind, _step_notes(step))
        yield from _step_lines(step.get("tasks", []), depth + 1)


def _line(fields: Record, depth: int, kind: str, notes: Iterator[str]) -> Line:
    logic = fields.get("condition", True)
    condition = None if logic is True else logic_text(logic)
    continues = ["continues on error"] if fields.get("continue_on_error") else []
    return Line(
        depth, fields["id"], fields.get("name") or "", kind, condition, [*notes, *continues]
    )


def _rule_notes(rule: Record) -> Iterator[str]:
    if rule.get("status") not in (None, "active"):
        yield rule["status"]
    if rule.get("channel") not in (None, "default"):
        yield f"channel {rule['channel']}"
    if rollout := rule.get("rollout"):
        yield f"buckets from {rollout['bucket_start']}, below {rollout['bucket_end']}"
    if loop := rule.get("loop"):
        yield f"loops while below {loop['max']}"


def _step_notes(step: Record) -> Iterator[str]:
    if step.get("terminal"):
        yield "terminal"
    if step.get("halt_on") == "failure":
        yield "halts on failure"
