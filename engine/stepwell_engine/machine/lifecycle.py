"""How commands and relatives change one instance's status and phase."""

from collections.abc import Mapping

from stepwell_engine.machine import slots
from stepwell_engine.machine.ending import end
from stepwell_engine.machine.events import Cancel, DescendantFailed, Pause, Resume, Retry
from stepwell_engine.machine.log import Log
from stepwell_engine.machine.state import UNSETTLED, Instance, Status, Transition


class CameToRest:
    """No action is in flight at or below the instance any more."""


MOVES: Mapping[type, Mapping[Status, Status]] = {
    Pause: {"running": "pausing"},
    Resume: {"pausing": "running", "paused": "running"},
    Cancel: dict.fromkeys(UNSETTLED, "cancelling"),
    # The first failure is kept, and a cancel outranks it.
    DescendantFailed: {"running": "failing", "pausing": "failing", "paused": "failing"},
    Retry: {"failed": "running"},
    CameToRest: {"pausing": "paused", "cancelling": "cancelled", "failing": "failed"},
}
"""The status diagram: for each event, the statuses that it acts on and where it takes them.

Besides these, an instance's own step can end it as `completed`, `raised` or `failed`.
"""


def pause(transition: Transition) -> None:
    instance = transition.instance
    instance.status = MOVES[Pause][instance.status]
    if instance.in_flight:
        transition.note("inst_pausing")
    else:
        come_to_rest(instance, transition.note)


def resume(transition: Transition) -> None:
    transition.instance.status = MOVES[Resume][transition.instance.status]
    transition.note("inst_resumed")


def cancel(transition: Transition, command: Cancel) -> None:
    instance = transition.instance
    instance.status = MOVES[Cancel][instance.status]
    instance.error_code = instance.error = None
    instance.unsettled_children = command.busy_children
    instance.closed = instance.parent_id is None
    if not (instance.in_flight or command.busy_children):
        come_to_rest(instance, transition.note)
    elif transition.before.status != "cancelling":
        transition.note("inst_cancelling")


def retry(transition: Transition, command: Retry) -> None:
    instance = transition.instance
    instance.status = MOVES[Retry][instance.status]
    instance.error_code = instance.error = None
    instance.unsettled_children = command.failed_children
    instance.step += 1
    transition.values[slots.FINAL_ERROR] = "null"
    if command.behind_window:
        instance.park("window")
    else:
        admit(transition)


def admit(transition: Transition) -> None:
    """Let the instance begin. After a retry it may have children to wait for first."""
    if transition.instance.unsettled_children:
        transition.instance.park("waiting")
    else:
        transition.instance.park("ready", until=transition.now)


def count_settled_child(transition: Transition) -> None:
    """Take one child off the count, and wake the instance if that was the last."""
    instance = transition.instance
    instance.unsettled_children -= 1
    if not instance.unsettled_children:
        instance.park("collecting", until=transition.now)
        instance.step += 1


def begin_failing(transition: Transition, event: DescendantFailed) -> None:
    instance, cause = transition.instance, event.descendant
    instance.status = MOVES[DescendantFailed][instance.status]
    instance.error_code, instance.error = cause.error_code, cause.error


def come_to_rest(instance: Instance, log: Log) -> None:
    """Complete a pause, cancel or failure that was waiting for work under way."""
    # This voids any claim, which is safe: a step that calls nothing has no effect until saved.
    instance.claim = None
    match MOVES[CameToRest].get(instance.status):
        case "paused":
            instance.status = "paused"
            log("inst_paused")
        case "cancelled":
            end(instance, "cancelled", log)
            log("inst_cancelled")
        case "failed":
            end(instance, "failed", log, instance.error_code, instance.error)
            log("inst_settled")
