"""A run of a ruleset in words: the names of its rules and tasks, and a sentence for each step."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from stepwell_engine.rules.explanation import Ending, Step
from stepwell_engine.rules.results import HALT_STATUS, Record

_STOPPED = re.compile(r'rule ".*" stopped at task "(.*)"', re.DOTALL)
_THROWN = re.compile(r'Thrown(?:: (?:\{"type":"(.*)"\}|(.*)))?$', re.DOTALL)
_THROWN_TYPES = {
    "NaN": "a value is not a number",
    "Invalid Arguments": "an operator got arguments that it cannot use",
}
_STATUS = re.compile(r'^task ".*?" (?:ended with status 500: |(ended with status))', re.DOTALL)
_POSITION = re.compile(r"^(rule|mapping)s\[(\d+)\]")
_PARTS = {"rule": "check", "mapping": "mapping"}


class Names:
    """What to call each rule and task. One is called by its id if it has no name of its own."""

    def __init__(self, rules: list[Record]) -> None:
        # Rules may share an id, and then a trace does not tell which of them ran.
        self._names: dict[tuple[str, str | None], set[str]] = defaultdict(set)
        for rule in rules:
            self._names[rule["id"], None].add(rule.get("name") or rule["id"])
            for step in _steps(rule):
                self._names[rule["id"], step["id"]].add(step.get("name") or step["id"])

    def of(self, rule: str, task: str | None = None) -> str:
        names = self._names.get((rule, task), set())
        return next(iter(names)) if len(names) == 1 else task or rule


class Verdict(NamedTuple):
    tone: str
    word: str
    sentence: str = ""


def verdict(step: Step) -> Verdict:
    """Say what became of a step."""
    status, ends_rule = step.status, step.ending is not None
    stop = ", so the rest of its rule did not run." if ends_rule else "."
    if step.failed_to_start:
        cause = "Its condition" if step.task else "Its condition, or the counter of its loop,"
        return Verdict("bad", "Failed", f"{cause} could not be worked out.")
    if not step.ran:
        if step.task is None:
            return Verdict("plain", "Skipped", "The rule does not apply to this message.")
        return Verdict("plain", "Skipped", "Its condition, or that of its group, does not hold.")
    if status is None:
        return Verdict("plain", "Ran", f"It recorded no result{stop}")
    own = "" if status in (200, HALT_STATUS, 400, 500) else f" with status {status}"
    if status >= 500:
        return Verdict("bad", "Failed", f"It ended in an error{own}{stop}")
    if status >= 400:
        if step.ending is Ending.REJECTED:
            return Verdict("warn", "Rejected", f"It rejected the message{own}{stop}")
        return Verdict("warn", "Objected", f"It found fault with the message{own}{stop}")
    if status == HALT_STATUS:
        return Verdict("other", "Stopped", f"It called a halt{stop}")
    if ends_rule:
        what = "group" if step.ending is Ending.TERMINAL_GROUP else "task"
        return Verdict("other", "Done", f"The {what} is marked as terminal{stop}")
    return Verdict("good", "Done", own and f"It ended{own}.")


def error_text(error: Record, names: Names) -> str:
    """Reword the message of an error. One that the ruleset's author wrote stays as it is."""
    message: str = error["message"]
    if error["code"] == "WORKFLOW_ERROR":
        if stopped := _STOPPED.fullmatch(message):
            return f"The rule stopped at “{names.of(error['workflow_id'], stopped[1])}”."
        if message.endswith("stopped before its tasks"):
            return "The rule stopped before its tasks."
    if error["code"] not in ("LOGIC_ERROR", "EVALUATION_ERROR", "TASK_STATUS_ERROR"):
        return message
    message = _STATUS.sub(lambda found: f"the task {found[1]}" if found[1] else "", message)
    message = _POSITION.sub(lambda found: f"in {_PARTS[found[1]]} {int(found[2]) + 1}", message)
    message = re.sub(r"(^|: )NaN: ", r"\1", message)
    message = re.sub(r'Invalid Arguments for (".*")', r"\1 cannot use its arguments", message)
    message = _THROWN.sub(_thrown_text, message)
    return f"{message[:1].upper()}{message[1:]}."


def _thrown_text(found: re.Match[str]) -> str:
    kind, other = found.groups()
    if kind is not None:
        return _THROWN_TYPES.get(kind, f"the logic raised the error “{kind}”")
    return f"the logic raised the error {other}" if other else "the logic raised an error"


def _steps(holder: Record) -> Iterator[Record]:
    for step in holder.get("tasks", []):
        yield step
        yield from _steps(step)
