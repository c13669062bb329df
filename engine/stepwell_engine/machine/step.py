"""One step of an instance: its action's outcome, and the routing from task to task after it."""

from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from stepwell_engine.machine import (
    ending,
    holds,
    kept,
    loops,
    routing,
    side_runs,
    side_steps,
    sleepers,
    stopping,
    supplied,
    undoing,
)
from stepwell_engine.machine.actions import (
    children,
    delay,
    external,
    fetch,
    fetch_reply,
    joins,
    rules,
)
from stepwell_engine.machine.call_queues import HeldBack, hold_back
from stepwell_engine.machine.events import CallResult, Withheld, Woken
from stepwell_engine.machine.http import NoResponse, Response
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Outcome, Parked, Succeeded
from stepwell_engine.machine.pacing import Deferred
from stepwell_engine.machine.rule_runs import RulesNotRun, RulesRan
from stepwell_engine.machine.run import Missing, Run
from stepwell_engine.machine.state import Call, Facts, Instance, Need, Transition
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
from stepwell_schema.definition.model import event_of
from stepwell_schema.values import dumps

MAX_TASKS_PER_STEP = 1000
MIN_CONFIG_WAIT = timedelta(milliseconds=50)
MAX_CONFIG_WAIT = timedelta(seconds=30)


def decide(
    definition: Definition,
    instance: Instance,
    event: Woken | CallResult | Withheld | Deferred | HeldBack,
    facts: Facts,
) -> Transition | Call | Need:
    try:
        run = Run(definition, instance, facts)
        try:
            return _step(run, event) or run.finish()
        except EngineFailure as failure:
            if facts.observe:
                facts.observe(run.task, failure)
            fail = side_steps.fail_round if instance.side else Run.fail
            fail(run, failure.code, failure.message)
            return run.finish()
    except Missing as lack:
        return lack.need


def _step(run: Run, event: Woken | CallResult | Withheld | Deferred | HeldBack) -> Call | None:
    instance = run.instance
    if not _goes_on(run, event):
        return None
    assert not isinstance(event, (Withheld, Deferred, HeldBack)), "these only park it"
    try:
        run.config = (
            run.definition.config.resolve(run.facts.environ) if run.definition.config else {}
        )
    except ConfigError as error:
        _leave_to_another_worker(run, str(error))
        instance.expiries = event.expiries if isinstance(event, Woken) else 0
        return None
    if instance.side and (lack := side_steps.lacks_setting(run)):
        _leave_to_another_worker(run, lack)
        return None
    instance.lacks_config_since = None
    instance.repeatable = True
    if instance.side and not instance.side.is_sending:
        side_steps.begin_round(run)
        return None

    action = run.task.action
    if run.task.side == "undo":
        run.enter_undo()
    earlier = None if run.task.side else kept.take(run)
    if instance.resumes == "again":
        earlier = instance.resumes = None
    run.note_sent()
    if not (earlier or run.has_pushed_undo):
        undoing.require_room(run)
    outcome: Outcome
    if instance.resumes == "supplied":
        outcome, instance.resumes = supplied.take(run), None
    elif earlier:
        outcome = earlier
    elif not isinstance(action, (Fetch, Rules)):
        outcome = _act(run, action)
    elif not isinstance(event, Woken):
        instance.repeatable = isinstance(event, RulesNotRun)
        # Sent again after a panic, a call has a second effect, unless it carries its key.
        run.has_pushed_undo &= not run.task.reads.isdisjoint([("task", "key"), ("task", None)])
        outcome = _judge(run, action, event)
    elif event.expiries and run.task.only_once:
        outcome = _interrupted(run)
    elif isinstance(action, Fetch):
        if isinstance(call := fetch.prepare(run, action), Call):
            return call
        outcome = call
    else:
        return rules.prepare(run, action)
    _route(run, outcome)
    loops.slow_if_spinning(run)
    return None


def _goes_on(run: Run, event: Woken | CallResult | Withheld | Deferred | HeldBack) -> bool:
    """Deal with all that comes before the current task's action. Say whether that is next."""
    instance = run.instance
    if instance.status == "failing":
        run.hold_if_asked(instance.error_code or "")
        return False
    if instance.resumes == "afresh":
        stopping.begin_afresh(run)
        return False
    stopping.watch_timeout(run)
    # A decision that ends in a call is not saved, so the one after the call notes this too.
    expiries = event.expiries if isinstance(event, Woken) else run.before.expiries
    if expiries and instance.calls and instance.resumes != "supplied":
        holds.note_unknown(instance, holds.risk_of(run.task), "only_once.interrupted")
        instance.repeatable = False
    if isinstance(event, Withheld):
        instance.park("ready", until=run.now)
        return False
    if isinstance(event, HeldBack):
        hold_back(instance, event, run.now)
        return False
    if isinstance(event, Deferred):
        sleepers.wait(instance, event)
        return False
    if not isinstance(event, Woken):
        return True

    if instance.side and instance.side.is_stopped:
        side_runs.finish(run, "cancelled")
        return False
    if instance.status == "pausing":
        instance.expiries = event.expiries
        return False
    if instance.status == "cancelling":
        return stopping.has_outcome(run)
    if instance.is_undoing and instance.ending and instance.ending.drops_undos:
        ending.next_undo(run)
        return False
    if instance.undoes_children:
        undoing.step_at_children(run)
        return False
    return True


def _judge(run: Run, action: Fetch | Rules, answer: CallResult) -> Outcome:
    match action, answer:
        case Fetch(), Response() | NoResponse():
            return fetch_reply.judge(run, action, answer)
        case Rules(), RulesRan() | RulesNotRun():
            return rules.judge(run, action, answer)
    raise TypeError("the answer is to another kind of action")


def _interrupted(run: Run) -> Failed:
    message = "the worker stopped during this attempt, so it may or may not have taken effect"
    run.log("action_failed", code="only_once.interrupted", message=message)
    run.found_rules_interrupted = isinstance(run.task.action, Rules)
    return Failed("only_once.interrupted", message)


def _route(run: Run, outcome: Outcome) -> None:
    """Go from task to task until the instance waits, ends, or needs a step of its own."""
    pool = run.instance.pool
    for count in range(1, MAX_TASKS_PER_STEP + 1):
        if isinstance(outcome, Parked):
            return
        outcome = run.receive(outcome)
        _note_effect(run, outcome)
        if run.facts.observe:
            run.facts.observe(run.task, outcome)
        if run.task.side:
            after = side_steps.after_action if run.instance.side else routing.after_undo
            after(run, outcome)
            return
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
        undoing.require_room(run)
        outcome = _act(run, task.action)


def _note_effect(run: Run, outcome: Succeeded | Failed) -> None:
    """Record what an outcome says of the action's effect, for a later retry or undo."""
    instance, task = run.instance, run.task
    # An undo whose child has raised would start another child.
    instance.repeatable = _can_repeat(task.action, outcome) and not (
        task.side and isinstance(task.action, Child)
    )
    instance.risk = None
    if isinstance(outcome, Succeeded):
        instance.hold = None
    elif not outcome.is_supplied and holds.leaves_unknown(task, outcome):
        holds.note_unknown(instance, holds.risk_of(task), outcome.code)
    can_be_undone = task.undo and not instance.hold
    if task.only_once and not (task.side or can_be_undone or instance.repeatable):
        instance.acted = True


def _can_repeat(action: Action | None, outcome: Succeeded | Failed) -> bool:
    """Whether running the task again would repeat nothing that may have had an effect."""
    if isinstance(action, Fetch) and isinstance(outcome, Failed):
        return outcome.code.startswith("pre.") and not outcome.acted_on
    if event_of(action) and isinstance(outcome, Failed):
        return True
    # A task with children only looks again at those that it has.
    return not isinstance(action, (Fetch, Rules, External))


def _act(run: Run, action: Delay | External | joins.Action | None) -> Outcome:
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
    waited, instance.call_queue = now - instance.lacks_config_since, None
    instance.due_at = now + min(MIN_CONFIG_WAIT + waited / 4, MAX_CONFIG_WAIT)


def abort(instance: Instance, code: str, cause: str, now: datetime) -> Transition:
    """Fail without looking at the definition or the values, either of which may be at fault."""
    transition = Transition.begin(instance, now)
    transition.is_step, transition.values = True, kept.values_after_fault(instance)
    failed, error = transition.instance, f"task {dumps(instance.task)}: {cause}"
    if instance.calls:
        holds.note_unknown(failed, "only_once", code)
    log = partial(transition.note, "inst_failed", code=code, message=error)
    if instance.side:
        event = "on_end_failed" if instance.task == "on_end" else "notify_failed"
        transition.note(event, code=code, message=cause)
        side_runs.finish(transition, "cancelled")
    else:
        ending.end(transition, "failed", code, error, log=log)
    # A step that calls nothing has had no effect, so what was safe to retry still is.
    failed.repeatable = bool(transition.values) or (instance.repeatable and not instance.calls)
    failed.expiries = 0
    failed.step += 1
    transition.log = [replace(entry, time=now) for entry in transition.log]
    return transition
