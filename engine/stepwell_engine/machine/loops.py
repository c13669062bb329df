"""Slowing a loop that never waits, so that it cannot keep a worker and the database busy."""

from datetime import timedelta

from stepwell_engine.machine.run import Run

FREE_TASKS = 50_000
"""How many tasks in a row run at full speed, with no wait or call between them."""

_FIRST_REST = timedelta(milliseconds=1)
_LONGEST_REST = timedelta(milliseconds=10)
"""For each task of a step."""


def slow_if_spinning(run: Run) -> None:
    """Count a step's tasks if another step is to follow at once, and rest after too many."""
    instance, before = run.instance, run.before
    if instance.phase != "ready" or instance.due_at != run.now or instance.calls or before.calls:
        instance.spins = 0
        return
    tasks = instance.entries - before.entries
    instance.spins = before.spins + tasks
    if instance.spins <= FREE_TASKS or instance.status != "running":
        return
    if before.spins <= FREE_TASKS:
        message = f"over {FREE_TASKS:,} tasks have run with no wait or call between them"
        run.log("loop_slowed", message=message)
    rest = min(_FIRST_REST * (instance.spins // FREE_TASKS), _LONGEST_REST)
    instance.due_at = run.now + rest * tasks
