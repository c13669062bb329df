"""The `rules` action: from its input to a run, and from the run's result to an outcome."""

from stepwell_engine.machine import log
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Outcome, Succeeded
from stepwell_engine.machine.rule_runs import RuleRun, RulesNotRun, RulesRan, bucket_of
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.state import Call
from stepwell_schema.definition import MESSAGE_KEYS, Rules
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import MAX_NAME_LENGTH, Json, dumps, kind_of

MAX_ERRORS_TOLD = 100
ERROR_KEYS = ("code", "message", "path", "workflow_id", "task_id", "timestamp")


def prepare(run: Run, action: Rules) -> Call:
    message = run.evaluate(action.input)
    if not isinstance(message, dict):
        raise run.unusable(action.input.path, f"must be an object, not {kind_of(message)}")
    if not message.keys() <= set(MESSAGE_KEYS):
        raise run.unusable(action.input.path, f"may have only {', '.join(MESSAGE_KEYS)}")
    entry = log.entry(
        "action_started", time=run.facts.now, task=run.task.id, meta=_identity(run, action)
    )
    bucket = bucket_of(run.instance.root_id)
    return Call(
        RuleRun(action.ruleset.name, _version(run, action), message, bucket, run.facts.now), entry
    )


def judge(run: Run, action: Rules, answer: RulesRan | RulesNotRun) -> Outcome:
    if isinstance(answer, RulesNotRun):
        if answer.reason == "bad message":
            raise run.unusable(action.input.path, answer.detail)
        ruleset = f"version {_version(run, action)} of ruleset {dumps(action.ruleset.name)}"
        raise EngineFailure(
            "engine.definition", f"task {dumps(run.task.id)}: {ruleset} cannot be found"
        )

    outcome = _outcome(run, action, answer)
    scrubber = run.scrubber()
    distinct = list(dict.fromkeys(str(error["code"]) for error in answer.errors))
    codes = [log.storable(code, scrubber) for code in distinct[:MAX_ERRORS_TOLD]]
    meta = _identity(run, action)
    meta |= {"outcome": answer.outcome, "errors": [code[:MAX_NAME_LENGTH] for code in codes]}
    if isinstance(outcome, Failed):
        run.log("action_failed", code=outcome.code, message=outcome.message, meta=meta)
    else:
        run.log("action_succeeded", meta=meta)
    return outcome


def _outcome(run: Run, action: Rules, answer: RulesRan) -> Succeeded | Failed:
    if answer.outcome != "ok":
        told = [f"{code}: {message}" for code, message in answer.causes[:MAX_ERRORS_TOLD]]
        if untold := len(answer.causes) - len(told):
            told.append(f"and {untold} more")
        return Failed(f"rules.{answer.outcome}", "; ".join(told))
    schema = action.result_schema
    try:
        result = schema.conform(answer.data) if schema else answer.data
    except Mismatch as error:
        return Failed("output.invalid", f"the ruleset's data does not fit its schema: {error}")
    errors: list[Json] = [{key: error.get(key) for key in ERROR_KEYS} for error in answer.errors]
    return Succeeded(result, {"errors": errors})


def _version(run: Run, action: Rules) -> int:
    return action.ruleset.version or run.facts.ruleset_pins.get(action.ruleset.name, 0)


def _identity(run: Run, action: Rules) -> dict[str, Json]:
    return {"ruleset": action.ruleset.name, "version": _version(run, action)}
