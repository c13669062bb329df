"""The one place where an instance ends, and where it is decided that its undos run first.

A raise is undone at once. A failure or a stop first comes to rest at its top: the root, or the
instance that was stopped. Until then the instances below settle and keep their undos. The top then
holds, or undoes from the top down, opening again each descendant that has something to undo.
"""

from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from stepwell_engine.machine import holds, undo_stack
from stepwell_engine.machine.state import Change, Instance
from stepwell_engine.machine.undo_state import Ending, Hold, StoppedAt
from stepwell_schema.values import dumps

UNDO_FAILED = "undo.failed"
TIMED_OUT = "instance.timeout"

Settled = Literal["completed", "raised", "failed", "cancelled"]


def end(
    change: Change,
    status: Settled,
    code: str | None = None,
    error: str | None = None,
    *,
    log: Callable[[], None],
) -> None:
    """Settle the instance, or begin the undoing after which it settles. `log` records the cause."""
    instance, stop = change.instance, change.instance.ending
    if instance.is_undoing:
        fail_undo(change, f"the undo {dumps(instance.task)} failed with {code}: {error}")
        return
    _log_unread_signals(change)
    log()
    drops = bool(stop and stop.drops_undos)
    if drops or (status == "completed" and instance.is_top):
        undo_stack.drop(change)
    if drops or status in ("completed", "raised"):
        instance.hold = None
    elif code and code.startswith("engine."):
        holds.add(instance, Hold("asked", code, f"instance {instance.id} failed with {code}"))

    ending = (
        stop if stop and status == "cancelled" else Ending(status=status, code=code, error=error)
    )
    decides_here = status == "raised" or stop is not None or instance.is_top
    if status == "completed":
        _settle(instance, ending)
    elif holds.is_held(instance, by_cancel=ending.status == "cancelled") and decides_here:
        _hold(change, ending, is_stop=status == "cancelled")
        instance.ending = stop
    elif status == "cancelled" and instance.hold and instance.hold.reason == "undo":
        _hold(change, ending, is_stop=True)
    elif decides_here and instance.has_undos:
        begin_undoing(change, ending)
    else:
        _settle(instance, ending)


def _hold(change: Change, ending: Ending, *, is_stop: bool) -> None:
    instance, hold = change.instance, change.instance.hold
    assert hold, "only an instance with a hold is held"
    if hold.code == UNDO_FAILED != ending.code:
        ending = _failed_undo(hold.message, ending)
    elif is_stop and ending.code == TIMED_OUT:
        ending = replace(ending, error=f"{ending.error}, and {hold.message}")
    elif is_stop:
        error = f"it was cancelled, but {hold.message}"
        ending = Ending(status="failed", code=hold.code, error=error)
    if instance.has_undos:
        change.note("undos_held", message=hold.message)
    _settle(instance, ending)


def _settle(instance: Instance, ending: Ending) -> None:
    instance.status, instance.error_code = ending.status, ending.code
    instance.error, instance.ending = ending.error, None
    instance.park("ready")
    instance.lock = instance.lock and replace(instance.lock, is_held=False)
    instance.unsettled_children = 0
    instance.claim = instance.lacks_config_since = instance.resumes = None
    # A claimed wait outlives a cancel, so that its holder is told at the next renewal.
    if not (ending.status == "cancelled" and instance.wait and instance.wait.claimed_by):
        instance.wait = None


def _log_unread_signals(change: Change) -> None:
    if unread := change.instance.signals:
        listed = ", ".join(f"{unread[task]} for {dumps(task)}" for task in sorted(unread))
        change.note("signals_unread", message=listed, meta={"signals": {**unread}})


# Undoing


def begin_undoing(change: Change, ending: Ending) -> None:
    """Turn to the newest pending undo. After the last one the instance ends with `ending`."""
    instance = change.instance
    change.note("inst_undoing", message=f"before it ends {_described(ending)}")
    stopped_at = StoppedAt(instance.task, instance.spawn_step, instance.children, instance.joining)
    instance.ending = replace(ending, stopped_at=stopped_at)
    instance.status = "pausing" if instance.status == "pausing" else "undoing"
    instance.error_code = instance.error = None
    instance.claim = instance.lacks_config_since = None
    instance.step += 1
    next_undo(change)


def next_undo(change: Change) -> None:
    """Make the newest pending undo the current task, or end the instance if none is left."""
    instance, ending = change.instance, change.instance.ending
    assert ending and ending.stopped_at, "the instance is undoing"
    if ending.drops_undos:
        undo_stack.drop(change)
    instance.hold = instance.wait = instance.risk = instance.resumes = instance.joining = None
    undo = instance.undos.newest if instance.undos else None
    if undo is None:
        finish_undoing(change)
        return
    instance.task, instance.pool, instance.calls = undo.task, undo.pool, undo.calls
    instance.spawn_step, instance.concurrency = undo.spawn_step, undo.concurrency
    instance.unsettled_children = instance.expiries = 0
    instance.audience = None
    instance.keeps_only_once = False
    if undo.spawn_step is None:
        instance.closed = True
        instance.entries += 1
        instance.retry_count, instance.retries = 0, None
    instance.park("ready", until=change.now)


def finish_undoing(change: Change) -> None:
    """End the instance as it would have, had there been nothing to undo."""
    instance, ending = change.instance, change.instance.ending
    assert ending and ending.stopped_at, "the instance is undoing"
    at = ending.stopped_at
    instance.task, instance.spawn_step, instance.children = at.task, at.spawn_step, at.children
    instance.joining = at.joining
    instance.hold = instance.wait = None
    change.note("undos_dropped" if ending.drops_undos else "inst_undone")
    _settle(instance, ending)


def fail_undo(change: Change, cause: str) -> None:
    """Stop the undoing. The instance keeps its place and its ending, for a repair to go on from."""
    instance, ending = change.instance, change.instance.ending
    assert ending, "the instance is undoing"
    if ending.drops_undos:
        next_undo(change)
        return
    instance.hold = Hold("undo", UNDO_FAILED, cause)
    failure = _failed_undo(cause, ending)
    change.note("undo_failed", code=UNDO_FAILED, message=failure.error)
    _settle(instance, failure)
    instance.ending = ending


def _failed_undo(cause: str, ending: Ending) -> Ending:
    error = f"{cause}; the instance was to end {_described(ending)}"
    return Ending(status="failed", code=UNDO_FAILED, error=error)


def _described(ending: Ending) -> str:
    return f"{ending.status} with {ending.code}" if ending.code else ending.status
