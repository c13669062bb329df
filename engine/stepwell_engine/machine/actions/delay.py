"""The `delay` action."""

from stepwell_engine.machine import timers
from stepwell_engine.machine.outcomes import Outcome, Parked, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_schema.definition import Delay
from stepwell_schema.time import time_text


def act(run: Run, action: Delay) -> Outcome:
    # A driver wakes an instance only once it is due.
    if run.instance.phase == "delay":
        return Succeeded()
    due_at = timers.due_at(run, action.timer, "action", action.timer.kind)
    run.log("delay_armed", message=f"until {time_text(due_at, milliseconds=True)}")
    if run.facts.has_passed(due_at):
        return Succeeded()
    run.instance.park("delay", until=due_at)
    return Parked()
