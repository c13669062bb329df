"""Keeps an action's outcome through an `engine.*` failure, so that a retry repeats nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from stepwell_engine.machine import slots
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.state import Instance
from stepwell_schema.definition import Delay, External
from stepwell_schema.values import dumps, loads


@contextmanager
def keep_on_failure(run: Run, outcome: Succeeded | Failed) -> Iterator[None]:
    """If routing fails, store the values from before it, and any outcome not to be repeated."""
    task = run.task
    slot = slots.task_output(task.id)
    earlier, earlier_marks = run.written(slot), run.marks_in(slot)
    earlier_vars, vars_marks = run.written(slots.VARS), run.marks_in(slots.VARS)

    def not_to_do_twice() -> dict[str, Any]:
        kept: dict[str, Any] = {"has_pushed_undo": True} if run.has_pushed_undo else {}
        if run.written(slots.VARS) is not earlier_vars:
            kept["vars"] = loads(earlier_vars or run.stored(slots.VARS))
            kept["vars_marks"] = vars_marks
        # A retry computes the output again, and a running total must not count twice.
        if run.written(slot) is not earlier:
            kept["previous"] = loads(earlier or run.stored(slot))
            kept["previous_marks"] = earlier_marks
        return kept

    try:
        yield
    except EngineFailure:
        kept = not_to_do_twice()
        is_precious = task.only_once or task.undo or outcome.is_supplied
        if is_precious or isinstance(task.action, (External, Delay)):
            kept |= _stored(outcome)
            run.instance.repeatable = True
        if kept:
            run.write(slots.OUTCOME, kept, marks=False)
        raise
    # After a panic a retry runs the same entry again, with the same `task.key`.
    if run.instance.status == "failed" and (kept := not_to_do_twice()):
        run.write(slots.OUTCOME, kept, marks=False)


def keep(run: Run, outcome: Succeeded | Failed) -> None:
    """Store an outcome that a stop has kept from being routed, in case the instance goes on."""
    run.write(slots.OUTCOME, _stored(outcome), marks=False)


def _stored(outcome: Succeeded | Failed) -> dict[str, Any]:
    kind = "succeeded" if isinstance(outcome, Succeeded) else "failed"
    return {kind: {field.name: getattr(outcome, field.name) for field in fields(outcome)}}


def values_after_fault(instance: Instance) -> dict[str, str]:
    """Return the slots that let a retry go on from a wait that had already ended."""
    had_ended = instance.phase in ("answered", "delay")
    return {slots.OUTCOME: dumps({"phase": instance.phase})} if had_ended else {}


def take(run: Run) -> Succeeded | Failed | None:
    """Restore the instance to where its action ended, and return the outcome if one was stored."""
    kept: Any = run.read(slots.OUTCOME)
    if kept is None:
        return None
    run.write(slots.OUTCOME, None, marks=False)
    if "phase" in kept:
        run.instance.phase = kept["phase"]
        return None
    run.has_pushed_undo = "has_pushed_undo" in kept
    if "vars" in kept:
        run.write(slots.VARS, kept["vars"], kept["vars_marks"])
    if "previous" in kept:
        run.write(slots.task_output(run.task.id), kept["previous"], kept["previous_marks"])
    if "succeeded" in kept:
        return Succeeded(**kept["succeeded"])
    return Failed(**kept["failed"]) if "failed" in kept else None
