"""A traced run as steps: what ran, what it changed, and where each rule ended."""

from collections import defaultdict, deque
from collections.abc import Iterator
from enum import Enum
from itertools import pairwise
from typing import Any, NamedTuple

from stepwell_engine.rules.results import HALT_STATUS, Record


class Ending(Enum):
    """How a task ended its rule, in the words of the command line."""

    FAILED = "failed the rule"
    HALTED = "halted the rule"
    REJECTED = "rejected the message"
    TERMINAL_TASK = "ended the rule (terminal task)"
    TERMINAL_GROUP = "ended the rule (terminal group)"


class Step(NamedTuple):
    """One line of an explanation: a task, or a whole rule that did not start."""

    rule: str
    sweep: int | None
    """The count of the rule's loop."""
    task: str | None
    """None where a whole rule was skipped, or failed to start."""
    ran: bool
    status: int | None
    """None unless the task ran and was recorded."""
    ending: Ending | None
    """How it ended its rule, if it did."""
    changes: list[Record]
    failed_to_start: bool = False
    """Its condition could not be decided, or its loop's counter could not be written."""

    @property
    def result(self) -> str:
        said = "ran" if self.ran else "skipped"
        if self.failed_to_start:
            said = "failed to start"
        elif self.ran and self.status is None:
            said = "ran, not recorded"
        return f"{said}, {self.ending.value}" if self.ending else said


class _Task(NamedTuple):
    continues_on_error: bool
    terminal: bool
    halts_on_failure: bool
    ends_terminal_group: bool
    ends_rule: bool


def explain(rules: list[Record], trace: list[Record], audit_trail: list[Record]) -> Iterator[Step]:
    """Turn a run's trace into steps. `rules` are those that the ruleset was compiled from."""
    tasks, unread = _tasks_by_id(rules), deque(audit_trail)
    for entry, following in pairwise([*trace, {}]):
        rule, task, sweep = _place(entry)
        ran, failed = entry["result"] == "executed", entry["result"] == "failed"
        recorded = (ran or failed) and unread and _place(unread[0]) == _place(entry)
        audit = unread.popleft() if recorded else {}
        status = audit.get("status")
        # Rules may share an id, so say only what holds for each task that the entry could mean.
        is_last = following.get("workflow_id") != rule
        endings = {_ending(one, status, is_last=is_last) for one in tasks[rule, task]}
        ending = endings.pop() if len(endings) == 1 else None
        yield Step(rule, sweep, task, ran, status, ending, audit.get("changes", []), failed)


def _place(entry: Record) -> tuple[Any, Any, int | None]:
    return entry["workflow_id"], entry["task_id"], entry.get("loop_counter")


def _ending(task: _Task, status: int | None, *, is_last: bool) -> Ending | None:
    """Say how a task ended its rule, if it did. `is_last` marks the rule's last trace entry."""
    if status is not None:
        if status >= 500 and not task.continues_on_error:
            return Ending.FAILED
        if status == HALT_STATUS:
            return Ending.HALTED
        if status >= 400 and (task.terminal or task.halts_on_failure):
            return Ending.REJECTED
        if task.terminal:
            return Ending.TERMINAL_TASK
    if task.ends_terminal_group and is_last and (status is not None or not task.ends_rule):
        return Ending.TERMINAL_GROUP
    return None


def _tasks_by_id(rules: list[Record]) -> dict[tuple[str, str], set[_Task]]:
    tasks = defaultdict(set)
    for rule in rules:
        members = list(_members(rule["tasks"]))
        for number, (fields, ends_group) in enumerate(members, 1):
            tasks[rule["id"], fields["id"]].add(
                _Task(
                    continues_on_error=bool(fields.get("continue_on_error")),
                    terminal=bool(fields.get("terminal")),
                    halts_on_failure=fields.get("halt_on") == "failure",
                    ends_terminal_group=ends_group,
                    ends_rule=number == len(members),
                )
            )
    return tasks


def _members(steps: list[Record]) -> Iterator[tuple[Record, bool]]:
    """Yield each task in order, and whether it is the last of a terminal group."""
    for step in steps:
        if "tasks" in step:
            *others, (last, ends_inner_group) = _members(step["tasks"])
            yield from others
            yield last, ends_inner_group or bool(step.get("terminal"))
        else:
            yield step, False
