"""The parts of a step that concern stops: a definition's timeout, and beginning afresh."""

from datetime import UTC

from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.lifecycle import awaits_outcome, has_timed_out, timeout_ending
from stepwell_engine.machine.run import Run
from stepwell_schema.time import TimeError


def watch_timeout(run: Run) -> None:
    """Set the deadline at an instance's first step, and stop the instance if it has passed.

    An instance that is waiting at its deadline is found by a worker's background duty instead.
    """
    instance, timeout = run.instance, run.definition.timeout
    if timeout is None or instance.status != "running" or instance.side:
        return
    try:
        # A first step is due from the start, or from when a window let the instance begin.
        instance.times_out_at = instance.times_out_at or timeout.after(
            instance.due_at or run.now, UTC
        )
    except TimeError as error:
        raise run.unusable(("timeout",), str(error)) from None
    if run.facts.has_passed(instance.times_out_at):
        instance.status, instance.ending = "cancelling", timeout_ending(instance.times_out_at)


def has_outcome(run: Run) -> bool:
    """Whether an instance that is being stopped has an outcome to route first.

    If an outside worker may still bring one, the instance is parked until that claim expires.
    """
    instance, wait = run.instance, run.instance.wait
    if instance.risk and wait and wait.is_claimed(run.now):
        instance.park("external", until=wait.claim_expires)
        return False
    return awaits_outcome(run)


def overrules_ending(run: Run) -> bool:
    """Whether a stop takes the place of the ending that the current task's success leads to."""
    instance, task, stop = run.instance, run.task, run.instance.ending
    if stop is None or stop.drops_undos or task.commit:
        return False
    # Work that a join has done without must not stand.
    if instance.apart and instance.has_undos:
        return True
    return task.undo is not None or (has_timed_out(instance) and not task.only_once)


def begin_afresh(run: Run) -> None:
    """Clear what a stopped child had computed, and enter its first task."""
    run.instance.resumes = None
    for slot in run.slot_names():
        if slots.is_output(slot) or slot in (*slots.ERRORS, slots.OUTCOME):
            run.write(slot, None, marks=False)
    if variables := run.definition.variables:
        initial = variables.initial
        run.write(slots.VARS, initial, declared.variable_marks(run.definition, initial))
    run.log("inst_restarted")
    run.enter(run.definition.first_task.id)
