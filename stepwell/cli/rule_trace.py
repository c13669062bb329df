"""A run of a ruleset, for people: what ran, what it changed, and where each rule ended."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from stepwell.cli import terminal
from stepwell_schema.values import dumps

if TYPE_CHECKING:
    from stepwell.rules import Result

Record: TypeAlias = dict[str, Any]

_MAX_VALUE_LENGTH = 60


def print_run(result: "Result", rules: list[Record]) -> None:
    """`rules` are those that the ruleset was compiled from."""
    rows = list(_rows(result, rules))
    if rows:
        terminal.print_table(("RULE", "TASK", "STATUS", "RESULT", "CHANGES"), rows)
        terminal.say("")
    terminal.say(f"Outcome: {result.outcome}")
    if result.errors:
        terminal.say("Errors:")
        terminal.print_table(
            None,
            [
                (
                    "",
                    error.get("workflow_id"),
                    error.get("task_id"),
                    error["code"],
                    error["message"],
                )
                for error in result.errors
            ],
        )
    terminal.say("Data:")
    terminal.print_json(result.data)


def _rows(result: "Result", rules: list[Record]) -> Iterator[list[object]]:
    from stepwell_engine.rules.explanation import explain

    for step in explain(rules, result.trace or [], result.audit_trail):
        rule = step.rule if step.sweep is None else f"{step.rule}[{step.sweep}]"
        changes = [_change_text(change) for change in step.changes] or [""]
        yield [rule, step.task or "-", step.status, step.result, changes[0]]
        for change in changes[1:]:
            yield ["", "", "", "", change]


def _change_text(change: Record) -> str:
    old, new = (
        terminal.shorten(dumps(change[side]), _MAX_VALUE_LENGTH)
        for side in ("old_value", "new_value")
    )
    was = "" if change["old_value"] is None else f" (was {old})"
    what = "removed" if change.get("removed") else f"= {new}"
    return f"{change['path']} {what}{was}"
