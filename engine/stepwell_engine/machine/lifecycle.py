"""How commands and relatives change one instance's status and phase."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from stepwell_engine.machine import ending, holds, slots, undo_stack
from stepwell_engine.machine.events import (
    Cancel,
    ChildSettled,
    DescendantFailed,
    Pause,
    Reopen,
    Restart,
    Resume,
    Supply,
    UndoAll,
)
from stepwell_engine.machine.state import UNSETTLED, Change, Instance, Status, Transition
from stepwell_engine.machine.undo_state import Ending
from stepwell_schema.time import time_text


class CameToRest:
    """No action is in flight at or below the instance any more."""


MOVES: Mapping[type, Mapping[Status, Status]] = {
    Pause: {"running": "pausing", "undoing": "pausing"},
    Resume: {"pausing": "running", "paused": "running"},
    Cancel: dict.fromkeys(UNSETTLED, "cancelling"),
    # The first failure is kept, and a cancel outranks it.
    DescendantFailed: {"running": "failing", "pausing": "failing", "paused": "failing"},
    Reopen: {"failed": "running", "failing": "running", "cancelled": "running"},
    CameToRest: {"pausing": "paused", "cancelling": "cancelled", "failing": "failed"},
}
"""The status diagram: for each event, the statuses that it acts on and where it takes them.

Besides these, an instance's own step can end it as `completed`, `raised` or `failed`. Any ending
may pass through `undoing`, which from then on takes the place of `running`.
"""


def pause(transition: Transition) -> None:
    instance = transition.instance
    instance.status = MOVES[Pause][instance.status]
    if instance.in_flight:
        transition.note("inst_pausing")
    else:
        come_to_rest(transition)


def resume(transition: Transition) -> None:
    instance = transition.instance
    instance.status = "undoing" if instance.is_undoing else MOVES[Resume][instance.status]
    transition.note("inst_resumed")


# Stopping


def cancel(transition: Transition, command: Cancel) -> None:
    """Stop the instance. Its children have been told first, and counted off if they could stop."""
    instance = transition.instance
    instance.ending = instance.ending or command.ending
    if instance.ending and command.drops_undos:
        instance.ending = replace(instance.ending, drops_undos=True)
    if instance.is_undoing:
        instance.status = "undoing"
        if command.drops_undos and not (instance.in_flight or instance.unsettled_children):
            ending.next_undo(transition)
        return

    was_cancelling = instance.status == "cancelling"
    instance.status = MOVES[Cancel][instance.status]
    instance.error_code = instance.error = None
    # With nothing to undo, it makes no difference whether the task takes effect.
    keeps_answer = instance.phase == "answered" and not command.is_final
    is_moot = instance.risk == "only_once" and not (command.any_undos or keeps_answer)
    if command.drops_undos or is_moot:
        holds.note_unanswered_claim(instance)
        instance.risk = None
    if not (instance.in_flight or instance.unsettled_children or awaits_outcome(transition)):
        come_to_rest(transition)
        return
    if not was_cancelling:
        transition.note("inst_cancelling")
    if instance.phase == "window" and not instance.unsettled_children:
        admit(transition)


def awaits_outcome(change: Change) -> bool:
    """Whether a stop has to wait for an outcome that has not been routed yet, or may still come."""
    instance = change.instance
    if instance.resumes in ("supplied", "again"):
        return True
    if instance.risk is None:
        return False
    if instance.phase == "collecting":
        return instance.hold is None or instance.hold.reason == "asked"
    is_claimed = instance.wait is not None and instance.wait.is_claimed(change.now)
    return is_claimed or instance.phase == "answered"


def come_to_rest(change: Change) -> None:
    """Complete a pause, cancel or failure that was waiting for work under way."""
    instance = change.instance
    # This voids any claim, which is safe: a step that calls nothing has no effect until saved.
    instance.claim = None
    match MOVES[CameToRest].get(instance.status):
        case "cancelled":
            holds.note_unanswered_claim(instance)
            event = "inst_timed_out" if has_timed_out(instance) else "inst_cancelled"
            ending.end(change, "cancelled", log=partial(change.note, event))
        case "failed":
            log = partial(change.note, "inst_settled")
            ending.end(change, "failed", instance.error_code, instance.error, log=log)
        case "paused":
            instance.status = "paused"
            change.note("inst_paused")


def has_timed_out(instance: Instance) -> bool:
    """Whether the instance is being stopped, or is held, because its own timeout has passed."""
    return instance.ending is not None and instance.ending.code == ending.TIMED_OUT


def timeout_ending(deadline: datetime) -> Ending:
    error = f"the instance did not end by its timeout, at {time_text(deadline)}"
    return Ending(status="failed", code=ending.TIMED_OUT, error=error)


# Relatives


def admit(transition: Transition) -> None:
    """Let the instance begin. After a retry it may have children to wait for first."""
    if transition.instance.unsettled_children:
        transition.instance.park("waiting")
    else:
        transition.instance.park("ready", until=transition.now)


def count_settled_child(transition: Transition, event: ChildSettled) -> None:
    """Take one child off the count, with what it leaves behind, and wake the parent at the last."""
    instance, child = transition.instance, event.child
    instance.acted |= child.acted
    if not child.apart:
        holds.add_from_child(instance, child.hold)
        if child.has_undos and not instance.is_undoing:
            undo_stack.push_children(transition)
    instance.unsettled_children -= 1
    if not instance.unsettled_children:
        instance.park("collecting", until=transition.now)
        instance.step += 1


def begin_failing(transition: Transition, event: DescendantFailed) -> None:
    instance, cause = transition.instance, event.descendant
    instance.status = MOVES[DescendantFailed][instance.status]
    instance.error_code, instance.error = cause.error_code, cause.error


def undo_all(transition: Transition, command: UndoAll) -> None:
    """Open a settled instance again to run its pending undos, or to go on with them."""
    instance = transition.instance
    if instance.is_undoing:
        reopen(transition, Reopen(behind_window=command.behind_window))
        return
    assert instance.status in ("completed", "failed", "cancelled"), "a raise leaves no undos"
    status, code, error = instance.status, instance.error_code, instance.error
    ending.begin_undoing(
        transition, Ending(status=status, code=code, error=error, has_settled=True)
    )
    if command.behind_window:
        instance.park("window")


# Repairs


def reopen(transition: Transition, command: Reopen) -> None:
    """Let a failed or stopped instance go on, or one whose settled children are going on."""
    instance, cause = transition.instance, command.still_failed
    was_live = instance.status not in MOVES[Reopen]
    was_settled = instance.status not in UNSETTLED
    if instance.status == "cancelled":
        instance.wait = None
    if instance.error_code == ending.TIMED_OUT and not command.is_stopping:
        instance.times_out_at = None

    if instance.is_undoing:
        instance.status = instance.status if was_live else "undoing"
    elif command.is_stopping or instance.status == "cancelling":
        instance.status = "cancelling"
    elif cause:
        instance.status, instance.ending = "failing", None
    elif not was_live:
        instance.status, instance.ending = MOVES[Reopen][instance.status], None
    failure = cause if instance.status == "failing" else None
    instance.error_code = failure.error_code if failure else None
    instance.error = failure.error if failure else None

    # What is unknown about the instance's own action stays unknown. The rest is told afresh.
    if instance.spawn_step is not None or (instance.hold and instance.hold.reason == "asked"):
        instance.hold = None
        holds.add_from_child(instance, command.hold)
    elif command.is_stopping and instance.is_in_doubt:
        instance.resumes = "again"
    if command.restarts_children and instance.joining and instance.joining.kind == "fail_fast":
        instance.joining = replace(instance.joining, decided_by=None)
    instance.unsettled_children += command.children
    instance.keeps_only_once = False
    instance.claim = None
    instance.step += 1
    if was_settled and not instance.is_undoing:
        transition.values[slots.FINAL_ERROR] = "null"
    if command.behind_window or (instance.phase == "window" and not was_settled):
        instance.park("window")
    else:
        admit(transition)


def restart(transition: Transition, command: Restart) -> None:
    """Have a stopped child begin again from its first task. Its own step clears its values."""
    instance = transition.instance
    instance.spawn_step = instance.hold = instance.risk = instance.times_out_at = None
    reopen(transition, Reopen(behind_window=command.behind_window))
    instance.resumes, instance.calls = "afresh", False
    instance.closed = instance.acted = False


def supply(transition: Transition, command: Supply) -> None:
    """Store an outcome for the current task, and wake the instance to route it."""
    instance = transition.instance
    transition.values[slots.ANSWER] = command.answer
    instance.resumes = "supplied"
    instance.wait = instance.hold = instance.claim = instance.risk = None
    instance.step += 1
    if instance.phase != "window":
        instance.park("ready", until=transition.now)
