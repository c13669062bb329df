"""A run of a ruleset, for people: what ran, what it changed, and where each rule ended."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from stepwell.cli import terminal
from stepwell_schema.values import dumps

if TYPE_CHECKING:
    from stepwell.rules import Result

Record: TypeAlias = dict[str, Any]

_HALT_STATUS = 299
_MAX_VALUE_LENGTH = 60


class _Task(NamedTuple):
    fields: Record
    ends_terminal_group: bool
    ends_rule: bool


def print_run(result: "Result", rules: list[Record]) -> None:
    """`rules` are those that the ruleset was compiled from."""
    rows = list(_rows(result, _tasks_by_id(rules)))
    if rows:
        terminal.print_table(("RULE", "TASK", "STATUS", "RESULT", "CHANGES"), rows)
    else:
        terminal.say("No rule ran.")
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


def _rows(result: "Result", tasks: dict[tuple[str, str], list[_Task]]) -> Iterator[list[object]]:
    audit_trail = deque(result.audit_trail)
    trace: list[Record] = [*(result.trace or ()), {}]
    for entry, following in pairwise(trace):
        rule, task, sweep = _place(entry)
        ran = entry["result"] == "executed"
        recorded = ran and audit_trail and _place(audit_trail[0]) == _place(entry)
        audit = audit_trail.popleft() if recorded else {}
        status = audit.get("status")
        said = "ran" if ran else "skipped"
        if ran and status is None:
            said = "ran, not recorded"
        # Rules may share an id, so say only what holds for each task that the entry could mean.
        is_last = following.get("workflow_id") != rule
        endings = {_ending(one, status, is_last=is_last) for one in tasks[rule, task]}
        if len(endings) == 1 and (ending := endings.pop()):
            said = f"{said}, {ending}"
        changes = [_change_text(change) for change in audit.get("changes", ())] or [""]
        yield [rule if sweep is None else f"{rule}[{sweep}]", task or "-", status, said, changes[0]]
        for change in changes[1:]:
            yield ["", "", "", "", change]


def _place(entry: Record) -> tuple[Any, Any, int | None]:
    return entry["workflow_id"], entry["task_id"], entry.get("loop_counter")


def _ending(task: _Task, status: int | None, *, is_last: bool) -> str | None:
    """How the task ended its rule, if it did. `is_last`: the trace has no more of the rule."""
    if status is not None:
        if status >= 500 and not task.fields.get("continue_on_error"):
            return "failed the rule"
        if status == _HALT_STATUS:
            return "halted"
        if task.fields.get("terminal"):
            return "halted (terminal)"
        if status >= 400 and task.fields.get("halt_on") == "failure":
            return "halted (halt_on)"
    if task.ends_terminal_group and is_last and (status is not None or not task.ends_rule):
        return "halted (terminal group)"
    return None


def _change_text(change: Record) -> str:
    old, new = (
        terminal.shorten(dumps(change[side]), _MAX_VALUE_LENGTH)
        for side in ("old_value", "new_value")
    )
    was = "" if change["old_value"] is None else f" (was {old})"
    return f"{change['path']} = {new}{was}"


def _tasks_by_id(rules: list[Record]) -> dict[tuple[str, str], list[_Task]]:
    tasks = defaultdict(list)
    for rule in rules:
        members = list(_members(rule["tasks"]))
        for number, (fields, ends_group) in enumerate(members, 1):
            tasks[rule["id"], fields["id"]].append(
                _Task(fields, ends_group, number == len(members))
            )
    return tasks


def _members(steps: list[Record]) -> Iterator[tuple[Record, bool]]:
    """Each task in order, and whether it is the last of a terminal group."""
    for step in steps:
        if "tasks" in step:
            *others, (last, ends_inner_group) = _members(step["tasks"])
            yield from others
            yield last, ends_inner_group or bool(step.get("terminal"))
        else:
            yield step, False
