"""Where control goes once an action has an outcome.

Each function returns whether the instance has entered a task, rather than ended or parked.
"""

from stepwell_engine.machine import kept, retry, slots, stopping, undoing, variables
from stepwell_engine.machine.lifecycle import has_timed_out
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_schema.definition import Arm, End, Goto, Stop
from stepwell_schema.values import Json, dumps, kind_of


def after_success(run: Run, outcome: Succeeded) -> bool:
    task = run.task
    slot = slots.task_output(task.id)
    own = {"result": outcome.result, **outcome.details}
    if run.reads_self("previous"):
        own["previous"] = run.read(slot)
    try:
        if task.output:
            output = run.write_from(slot, task.output, own)
            # A new object, because the output may hold `self` itself.
            own = {**own, "output": output}
        if task.assignments:
            variables.assign(run, task.assignments, own)
    finally:
        # The action has had its effect, even if a template fails after it.
        undoing.record_success(run, own)

    arm = next(arm for arm in task.switch if _selects(run, arm, own))
    if run.facts.observe:
        run.facts.observe(task, arm)
    route = arm.route
    match route:
        case Goto():
            run.log("task_completed", message=f"on to {route.task}")
            run.enter(route.task)
        case End():
            if not stopping.overrules_ending(run):
                _complete(run, "inst_completed")
        case Stop():
            if not (has_timed_out(run.instance) and stopping.overrules_ending(run)):
                _stop(run, route, own)
    return isinstance(route, Goto)


def after_failure(run: Run, failure: Failed) -> bool:
    task = run.task
    rule = next((rule for rule in task.on_error if rule.matches(failure.code)), None)
    if rule and run.facts.observe:
        run.facts.observe(task, rule)
    is_handled = rule is not None and bool(rule.route or rule.retry)
    if run.instance.status == "cancelling" and (is_handled or has_timed_out(run.instance)):
        if task.only_once and is_handled and run.instance.parent_id:
            kept.keep(run, failure)
        return False
    if rule and not failure.is_supplied and retry.schedule(run, rule, failure):
        return False

    error = {"code": failure.code, "message": failure.message, "task": task.id, **failure.details}
    route = rule.route if rule else None
    if isinstance(route, Goto):
        run.log("error_routed", code=failure.code, message=f"on to {route.task}")
        run.enter(route.task, error=error, marks=failure.marks)
        return True

    run.write(slots.FINAL_ERROR, error, failure.marks)
    match route:
        case End():
            _complete(run, "error_handled", failure.code)
        case Stop():
            _stop(run, route, None)
        case None:
            cause = f"{failure.origin} raised {failure.code}" if failure.origin else failure.code
            run.fail(failure.code, f"task {dumps(task.id)}: {cause}: {failure.message}")
    return False


def after_undo(run: Run, outcome: Succeeded | Failed) -> None:
    """Go on to the next undo, try this one again, or stop the undoing."""
    if isinstance(outcome, Succeeded):
        undoing.after_undo(run)
        return
    ending = run.instance.ending
    may_retry = not outcome.is_supplied and not (ending and ending.drops_undos)
    rule = next((rule for rule in run.task.on_error if rule.matches(outcome.code)), None)
    if not (rule and may_retry and retry.schedule(run, rule, outcome)):
        run.fail(outcome.code, outcome.message)


def _selects(run: Run, arm: Arm, own: dict[str, Json]) -> bool:
    if arm.case is None:
        return True
    verdict = run.evaluate(arm.case, own)
    if not isinstance(verdict, bool):
        raise run.unusable(arm.case.path, f"must be a boolean, not {kind_of(verdict)}")
    return verdict


def _complete(run: Run, event: str, code: str | None = None) -> None:
    shown = None
    if run.definition.output:
        output = run.write_from(slots.OUTPUT, run.definition.output)
        shown = dumps(run.shown(run.definition.output, output))
    run.end("completed", event, code, data=shown)


def _stop(run: Run, stop: Stop, own: dict[str, Json] | None) -> None:
    try:
        message = run.evaluate(stop.message, own)
    except EngineFailure:
        message = None
    # A broken message must not change how the instance ends.
    if not isinstance(message, str):
        message = str(stop.message.source)
    if stop.kind == "panic":
        run.fail(stop.code, message)
    else:
        run.end("raised", "inst_raised", stop.code, message)
