"""The transition function. Workers and the offline test runner both drive it."""

from copy import copy
from datetime import timedelta

from stepwell_engine.machine import kept, log, routing
from stepwell_engine.machine.actions import children, delay, external, fetch, fetch_reply, rules
from stepwell_engine.machine.http import NoResponse, Response
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Outcome, Parked, Succeeded
from stepwell_engine.machine.pacing import Deferred
from stepwell_engine.machine.rule_runs import RulesNotRun, RulesRan
from stepwell_engine.machine.run import Missing, Run
from stepwell_engine.machine.signals import warn_of_unread
from stepwell_engine.machine.state import (
    STOPPING,
    Answer,
    Call,
    Event,
    Facts,
    Fault,
    Instance,
    Need,
    Transition,
    Withheld,
    Woken,
)
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import (
    Action,
    Child,
    ChildList,
    ChildMap,
    Definition,
    Delay,
    External,
    Fetch,
    Rules,
)
from stepwell_schema.values import dumps

MAX_TASKS_PER_STEP = 1000
MAX_LAPSES = 10
MIN_CONFIG_WAIT = timedelta(milliseconds=50)
MAX_CONFIG_WAIT = timedelta(seconds=30)


def advance(
    definition: Definition | None, instance: Instance, event: Event, facts: Facts
) -> Transition | Call | Need:
    """Decide what an instance does next. Nothing passed in is changed.

    A `Need` asks for more facts, and a `Call` for a request's outcome. Either way the driver
    then advances the same state again.
    """
    decision = _decide(definition, instance, event, facts)
    return warn_of_unread(decision, facts) if isinstance(decision, Transition) else decision


def _decide(
    definition: Definition | None, instance: Instance, event: Event, facts: Facts
) -> Transition | Call | Need:
    if isinstance(event, Woken) and event.lapses >= MAX_LAPSES:
        event = Fault(f"{event.lapses} workers in a row died or stalled while running it")
    if isinstance(event, Fault):
        return _abort(instance, "engine.panic", event.message, facts)
    if definition is None:
        missing = f"version {instance.version} of {dumps(instance.process)} cannot be found"
        return _abort(instance, "engine.definition", missing, facts)

    try:
        run = Run(definition, instance, facts)
        try:
            return _step(run, event) or run.finish()
        except EngineFailure as failure:
            run.fail(failure.code, failure.message)
            return run.finish()
    except Missing as lack:
        return lack.need


def _step(run: Run, event: Woken | Answer | Withheld | Deferred) -> Call | None:
    instance = run.instance
    if instance.status == "failing":
        run.settle("failed", instance.error_code, instance.error)
        run.log("inst_settled")
        return None
    if isinstance(event, Withheld):
        run.instance.park("ready", until=run.facts.now)
        return None
    if isinstance(event, Deferred):
        instance.park("rate_limit", until=event.until)
        instance.line, instance.ticket = event.line, event.ticket
        return None
    if isinstance(event, Woken) and instance.status in STOPPING:
        run.lapses = event.lapses if instance.status == "pausing" else 0
        return None

    try:
        run.config = (
            run.definition.config.resolve(run.facts.environ) if run.definition.config else {}
        )
    except ConfigError as error:
        _leave_to_another_worker(run, str(error))
        run.lapses = event.lapses if isinstance(event, Woken) else 0
        return None
    instance.lacks_config_since = None
    instance.repeatable = True

    action = run.task.action
    run.note_sent()
    outcome: Outcome
    if earlier := kept.take(run):
        outcome = earlier
    elif not isinstance(action, (Fetch, Rules)):
        outcome = _act(run, action)
    elif not isinstance(event, Woken):
        instance.repeatable = isinstance(event, RulesNotRun)
        outcome = _judge(run, action, event)
    elif event.lapses and run.task.only_once:
        outcome = _interrupted(run)
    elif isinstance(action, Fetch):
        if isinstance(call := fetch.prepare(run, action), Call):
            return call
        outcome = call
    else:
        return rules.prepare(run, action)
    _route(run, outcome)
    return None


def _judge(run: Run, action: Fetch | Rules, answer: Answer) -> Outcome:
    match action, answer:
        case Fetch(), Response() | NoResponse():
            return fetch_reply.judge(run, action, answer)
        case Rules(), RulesRan() | RulesNotRun():
            return rules.judge(run, action, answer)
    raise TypeError("the answer is to another kind of action")


def _interrupted(run: Run) -> Failed:
    message = "the worker stopped during this attempt, so it may or may not have taken effect"
    run.log("action_failed", code="only_once.interrupted", message=message)
    return Failed("only_once.interrupted", message)


def _route(run: Run, outcome: Outcome) -> None:
    """Go from task to task until the instance waits, ends, or needs a step of its own."""
    pool = run.instance.pool
    for count in range(1, MAX_TASKS_PER_STEP + 1):
        if isinstance(outcome, Parked):
            return
        outcome = run.receive(outcome)
        run.instance.repeatable = _can_repeat(run.task.action, outcome)
        with kept.keep_on_failure(run, outcome):
            if isinstance(outcome, Succeeded):
                moved = routing.after_success(run, outcome)
            else:
                moved = routing.after_failure(run, outcome)
        if not moved or count == MAX_TASKS_PER_STEP or run.facts.should_yield():
            return
        if run.instance.status == "cancelling":
            return
        task = run.task
        # A call always opens a step, so that the step's claim is the record of its attempt.
        if isinstance(task.action, (Fetch, Rules)):
            return
        if task.action and (task.pool != pool or run.instance.status == "pausing"):
            return
        outcome = _act(run, task.action)


def _can_repeat(action: Action | None, outcome: Succeeded | Failed) -> bool:
    """Whether running the task again would repeat nothing that may have had an effect."""
    if isinstance(action, Fetch) and isinstance(outcome, Failed):
        return outcome.code.startswith("pre.") and not outcome.acted_on
    # A task with children only looks again at those that it has.
    return not isinstance(action, (Fetch, Rules, External))


def _act(run: Run, action: Delay | External | children.Action | None) -> Outcome:
    """Begin or carry on an action that happens wholly inside the transition."""
    match action:
        case None:
            return Succeeded()
        case Delay():
            return delay.act(run, action)
        case External():
            return external.act(run, action)
        case Child() | ChildMap() | ChildList():
            return children.act(run, action)


def _leave_to_another_worker(run: Run, lack: str) -> None:
    """Make the same step due again: soon at first, and less often if no worker has the config."""
    instance, now = run.instance, run.facts.now
    if instance.lacks_config_since is None:
        instance.lacks_config_since = now
        run.log("config_missing", message=lack)
    waited = now - instance.lacks_config_since
    instance.due_at = now + min(MIN_CONFIG_WAIT + waited / 4, MAX_CONFIG_WAIT)


def _abort(instance: Instance, code: str, cause: str, facts: Facts) -> Transition:
    """Fail without looking at the definition or the values, either of which may be at fault."""
    failed = copy(instance)
    values = kept.values_after_fault(instance)
    failed.status, failed.repeatable = "failed", bool(values)
    failed.park("ready")
    failed.error_code, failed.error = code, f"task {dumps(instance.task)}: {cause}"
    failed.step += 1
    entry = log.entry(
        "inst_failed", time=facts.now, task=instance.task, code=code, message=failed.error
    )
    return Transition(facts.now, failed, values, [entry])
