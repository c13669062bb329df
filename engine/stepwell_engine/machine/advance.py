"""The two ways into the state machine: `advance` for a worker's step, and `apply` for the rest.

Workers, the API and the offline test runner all come through here.
"""

from stepwell_engine.machine import events, lifecycle, side_runs, signals, step, waits
from stepwell_engine.machine.events import Command, Fault, StepEvent, Woken
from stepwell_engine.machine.state import Call, Facts, Instance, Need, Transition
from stepwell_schema.definition import Definition
from stepwell_schema.values import dumps

MAX_EXPIRIES = 10


def advance(
    definition: Definition | None, instance: Instance, event: StepEvent, facts: Facts
) -> Transition | Call | Need:
    """Decide an instance's step. Nothing passed in is changed.

    A `Need` asks for more facts, and a `Call` for a request's outcome. Either way the driver
    then advances the same state again.
    """
    if isinstance(event, Woken) and event.expiries >= MAX_EXPIRIES:
        event = Fault(f"{event.expiries} workers in a row died or stalled while running it")
    if isinstance(event, Fault):
        return step.abort(instance, "engine.panic", event.message, facts.now)
    if definition is None:
        missing = f"version {instance.version} of {dumps(instance.process)} cannot be found"
        return step.abort(instance, "engine.definition", missing, facts.now)
    return step.decide(definition, instance, event, facts)


def apply(transition: Transition, command: Command) -> Transition:
    """Add a command's effect to a transition, and return it. Raises `Conflict` to refuse."""
    match command:
        case events.Pause():
            lifecycle.pause(transition)
        case events.Resume():
            lifecycle.resume(transition)
        case events.Cancel():
            lifecycle.cancel(transition, command)
        case events.Reopen():
            side_runs.owe_again(transition.instance)
            lifecycle.reopen(transition, command)
        case events.Restart():
            side_runs.owe_again(transition.instance)
            lifecycle.restart(transition, command)
        case events.Supply():
            lifecycle.supply(transition, command)
        case events.UndoAll():
            side_runs.owe_untold_ending(transition.instance)
            lifecycle.undo_all(transition, command)
        case events.ChildSettled():
            side_runs.note_settled_child(transition.instance, command.child)
            lifecycle.count_settled_child(transition, command)
        case events.DescendantFailed():
            lifecycle.begin_failing(transition, command)
        case events.Admitted():
            lifecycle.admit(transition)
        case events.Answered():
            waits.answer(transition, command)
        case events.Signalled():
            signals.deliver_or_buffer(transition, command)
        case events.Released():
            waits.release(transition, command)
        case events.Crashed():
            waits.record_crash(transition, command)
        case events.ClaimExpired():
            waits.record_expiry_if_offered(transition)
    return transition
