"""Runs rules, groups and tasks in order, and decides when to stop."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Literal

from stepwell_engine.rules.conditions import Condition
from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.limits import LimitExceeded
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.model import ErrorContext, Failed, Group, Loop, Rule, Task
from stepwell_engine.rules.results import HALT_STATUS, Outcome, Record, Result
from stepwell_engine.rules.values import checked_copy, safe_text
from stepwell_schema.work import Meter

_FREE_ID_BYTES = 128


class _Stop(Enum):
    """Why a rule's remaining steps do not run."""

    HALT = auto()
    ERROR = auto()


class RulesetRun:
    """Runs a ruleset's rules on one message, and collects the audit trail and the trace."""

    def __init__(self, message: Message, error_context: ErrorContext | None, trace: bool) -> None:
        self._message = message
        self._error_context = error_context
        self._step_meter = Meter(message.limits.steps)
        self._audit_trail: list[Record] = []
        self._trace: list[Record] | None = [] if trace else None
        # The errors of the first task that rejected, and of the last whose error propagated.
        self._rejection: list[Record] = []
        self._failure: list[Record] = []

    def run_rules(self, rules: Iterable[Rule], bucket: int | None) -> Result:
        message = self._message
        try:
            for rule in rules:
                message.workflow_id, message.task_id, message.loop_counter = rule.id, None, None
                if rule.buckets is not None and bucket not in rule.buckets:
                    self._add_to_trace("skipped")
                elif self._rule(rule) is _Stop.ERROR:
                    return self._result("error", self._failure)
        except LimitExceeded as limit:
            message.errors.append(message.error_record("LIMIT_EXCEEDED", str(limit)))
            return self._result("error", message.errors[-1:])
        return self._result("rejected" if self._rejection else "ok", self._rejection)

    def _rule(self, rule: Rule) -> _Stop | None:
        try:
            if rule.loop is not None:
                return self._loop(rule, rule.loop)
            if self._holds(rule):
                return self._run_once(rule)
        except RuleError as error:  # From its condition, or from writing its loop's counter.
            self._fail_outside_task(error)
            return self._fail(rule, f'rule "{rule.id}" stopped before its tasks')
        self._add_to_trace("skipped")
        return None

    def _loop(self, rule: Rule, loop: Loop) -> _Stop | None:
        message = self._message
        count = loop.init
        while True:
            message.task_id = None
            if loop.counter is not None:
                message.place(loop.counter.segments, checked_copy(count, 0))
            if count >= loop.max:
                return None
            if not self._holds(rule):
                if count == loop.init:
                    self._add_to_trace("skipped")
                return None
            message.loop_counter = count
            self._count_step(None)
            if stop := self._run_once(rule):
                return stop
            count += loop.increment

    def _run_once(self, rule: Rule) -> _Stop | None:
        stop = self._steps(rule.steps)
        if stop is None or stop is _Stop.HALT:
            return stop
        return self._fail(rule, f'rule "{rule.id}" stopped at task "{self._message.task_id}"')

    def _fail(self, rule: Rule, text: str) -> _Stop | None:
        del self._message.add_error("WORKFLOW_ERROR", text)["task_id"]
        return None if rule.continue_on_error else _Stop.ERROR

    def _fail_outside_task(self, error: RuleError) -> None:
        """Record the error of a rule or group itself, which has no audit entry."""
        self._add_to_trace("failed")
        self._failure = [self._message.add_error(error.code, error.message)]
        self._add_to_error_context(self._failure, 500)

    def _holds(self, guarded: Rule | Group) -> bool:
        if guarded.condition is None:
            return True
        self._message.task_id = None
        self._message.check_time()
        return guarded.condition.holds(self._message)

    def _steps(self, steps: tuple[Task | Group, ...]) -> _Stop | None:
        for step in steps:
            stop = self._task(step) if isinstance(step, Task) else self._group(step)
            if stop is not None:
                return stop
        return None

    def _group(self, group: Group) -> _Stop | None:
        try:
            holds = self._holds(group)
        except RuleError as error:
            self._message.task_id = group.id
            self._fail_outside_task(error)
            return _Stop.ERROR
        if holds:
            return self._steps(group.steps) or (_Stop.HALT if group.terminal else None)
        self._skip(group)
        return None

    def _skip(self, group: Group) -> None:
        for step in group.steps:
            if isinstance(step, Group):
                self._skip(step)
            else:
                self._count_step(step.id)
                self._add_to_trace("skipped")

    def _task(self, task: Task) -> _Stop | None:
        message = self._message
        self._count_step(task.id)
        first_error = len(message.errors)
        message.changes = []
        ending: int | Outcome | Failed
        try:
            if task.condition is not None and not self._should_run(task.condition):
                return None
            if self._trace is not None:
                self._add_to_trace("executed")
            ending = task.function(message)
        except RuleError as error:
            message.add_error(safe_text(error.code), safe_text(error.message))
            message.changes = []
            ending = status = 500
        else:
            if ending == 200:
                self._record(200, message.errors[first_error:])
                return _Stop.HALT if task.terminal else None
            if ending is Outcome.SKIP:
                return None
            status = self._status(ending)
        errors = message.errors[first_error:]
        self._record(status, errors)

        if status >= 500 and not task.continue_on_error:
            self._failure = errors
            return _Stop.ERROR
        if status >= 400 and (task.terminal or task.halt_on_failure):
            self._rejection = self._rejection or errors or [self._status_error(status)]
            return _Stop.HALT
        return _Stop.HALT if task.terminal or ending is Outcome.HALT else None

    def _should_run(self, condition: Condition) -> bool:
        """Test a task's condition, and trace the task if it will not run."""
        try:
            if condition.holds(self._message):
                return True
        except RuleError:
            self._add_to_trace("failed")
            raise
        self._add_to_trace("skipped")
        return False

    def _status(self, ending: int | Outcome | Failed) -> int:
        """Return the audit status for a function's result. Add an error if it is 500 or more."""
        if isinstance(ending, int):
            status, reason = ending, ""
        elif isinstance(ending, Failed):
            status, reason = 500, f": {ending.reason}"
        else:
            return HALT_STATUS
        if status >= 500:
            error = self._status_error(status)
            self._message.add_error(error["code"], error["message"] + reason)
        return status

    def _status_error(self, status: int) -> Record:
        text = f'task "{self._message.task_id}" ended with status {status}'
        return self._message.error_record("TASK_STATUS_ERROR", text)

    def _record(self, status: int, errors: list[Record]) -> None:
        message = self._message
        rule_id, task_id = message.workflow_id, message.task_id
        entry: Record = {
            "workflow_id": rule_id,
            "task_id": task_id,
            "status": status,
            "changes": message.changes,
            "timestamp": message.timestamp,
        }
        if message.loop_counter is not None:
            entry["loop_counter"] = message.loop_counter
        self._audit_trail.append(entry)
        if errors:
            self._add_to_error_context(errors, status)
        if type(metadata := message.context["metadata"]) is dict:
            metadata["progress"] = {
                "workflow_id": rule_id,
                "task_id": task_id,
                "status_code": status,
            }

    def _add_to_error_context(self, errors: list[Record], status: int) -> None:
        if self._error_context is not None:
            message = self._message
            place = {"workflow_id": message.workflow_id, "task_id": message.task_id}
            records = [{**place, "code": error["code"], "status": status} for error in errors]
            message.append(self._error_context.keys, records, self._error_context.limit)

    def _count_step(self, task_id: str | None) -> None:
        message = self._message
        message.task_id = task_id
        if not self._step_meter.try_spend(1):
            raise LimitExceeded(f"the run took more than the limit of {message.limits.steps} steps")
        message.check_time()
        # The audit trail and the trace repeat the ids, which may be of any length.
        if (size := len(message.workflow_id) + len(task_id or "")) > _FREE_ID_BYTES:
            message.charge(size)

    def _add_to_trace(self, result: str) -> None:
        """Record what became of the current task or rule, if a trace was asked for."""
        if self._trace is not None:
            message = self._message
            entry: Record = {
                "workflow_id": message.workflow_id,
                "task_id": message.task_id,
                "result": result,
            }
            if message.loop_counter is not None:
                entry["loop_counter"] = message.loop_counter
            self._trace.append(entry)

    def _result(self, outcome: Literal["ok", "rejected", "error"], causes: list[Record]) -> Result:
        context = self._message.context
        return Result(
            outcome=outcome,
            data=context["data"],
            metadata=context["metadata"],
            temp_data=context["temp_data"],
            errors=self._message.errors,
            audit_trail=self._audit_trail,
            trace=self._trace,
            causes=list(map(dict, causes)),
        )
