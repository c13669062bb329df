"""Moves an instance's place in its process: the current task, and all that describes it."""

from collections.abc import Iterator
from datetime import UTC

from msgspec.structs import replace

from stepwell_engine.machine import holds, repair
from stepwell_engine.machine.outcomes import Failed
from stepwell_engine.machine.side_state import on_end_of
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.machine.upgrading.move import Move
from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    Delay,
    External,
    Fetch,
    Rules,
    Task,
)
from stepwell_schema.definition.model import event_of, join_of
from stepwell_schema.problems import did_you_mean
from stepwell_schema.values import dumps

_KINDS: dict[type, str] = {
    type(None): "no action",
    Fetch: "a fetch",
    Delay: "a delay",
    External: "an external action",
    Rules: "a rules action",
    Child: "a child",
    ChildList: "a child_list",
    ChildMap: "a child_map",
}


def kind_of_action(task: Task) -> str:
    return "a wait for an event" if event_of(task.action) else _KINDS[type(task.action)]


def find_task(move: Move, task: str, purpose: str = "") -> Task | None:
    """Return the new version's task for an old id, or note that there is none."""
    name = move.renamed(task)
    if found := move.new.all_tasks.get(name):
        return found
    old = move.old.all_tasks.get(task)
    if old and old.side and (owner := move.renamed(old.owner_id)) in move.new.tasks:
        move.refuse(f"has no {old.side} on task {dumps(owner)}{purpose}", task)
    else:
        name = move.renamed(old.owner_id) if old else name
        move.refuse(f"has no task {dumps(name)}{purpose}{did_you_mean(name, move.new.tasks)}", task)
    return None


def move_position(move: Move, *, in_window: bool) -> Task | None:
    """Put the instance at its task in the new version. Return that task, if it can take over.

    `in_window` says that the instance may have waited for a sibling before it began.
    """
    instance, old = move.instance, move.old.all_tasks[move.before.task]
    _move_timeout(move, in_window)
    if instance.ending and (at := instance.ending.stopped_at) and find_task(move, at.task):
        stopped_at = replace(at, task=move.renamed(at.task))
        instance.ending = replace(instance.ending, stopped_at=stopped_at)
    if (new := find_task(move, old.id)) is None:
        return None
    _place(move, new)
    runs_an_undo = instance.is_undoing and not instance.undoes_children
    if not ((move.goes_on or runs_an_undo) and _has_same_action(move, old, new)):
        return None
    _move_retries(move, old, new)
    _keep_only_once(move, old, new)
    _move_wait(move, new)
    _ask_anew_if_rate_changes(move, old, new)
    _hold_if_unknown(move, old, new)
    is_out = instance.wait or instance.phase == "answered" or instance.spawn_step is not None
    # A stop has decided already what it waits for.
    if is_out and instance.status != "cancelling":
        instance.risk = holds.risk_of(new) if isinstance(new.action, External) else None
        instance.risk = "undo" if new.undo else instance.risk
    return new


def move_to_start(move: Move) -> None:
    """Place a child that will begin afresh. The task that it was stopped at need not exist."""
    _place(move, move.new.tasks.get(move.renamed(move.before.task), move.new.first_task))


def move_on_end(move: Move) -> None:
    """Owe the new version's `on_end` for an ending that is still to come, or still to be told."""
    instance = move.instance
    has_ended = instance.status in SETTLED or bool(instance.ending and instance.ending.has_settled)
    is_owed = instance.on_end.is_owed if instance.on_end else not has_ended
    old, new = instance.on_end, on_end_of(move.new, is_owed=is_owed)
    instance.on_end = replace(new, told_failed_undo=old.told_failed_undo) if old and new else new


def _place(move: Move, task: Task) -> None:
    instance = move.instance
    # A step that is claimed was decided by the old version, and a message goes to one pool.
    if instance.claim or instance.pool != task.pool:
        instance.claim = None
        instance.step += 1
    instance.task, instance.pool = task.id, task.pool
    instance.lacks_config_since = None
    if instance.wait:
        instance.wait = replace(instance.wait, task=task.id)


def _ask_anew_if_rate_changes(move: Move, old: Task, new: Task) -> None:
    """Have a waiter come as a newcomer, and so bring the new version's rate to the queue."""
    limits = (task.rate_limit for task in (old, new))
    was, will_be = (limit and (limit.key.source, limit.spacing) for limit in limits)
    if move.instance.phase == "rate_limit" and was != will_be:
        move.instance.park("ready", until=move.transition.now)


def _has_same_action(move: Move, old: Task, new: Task) -> bool:
    def differs(theirs: str, ours: str) -> bool:
        if theirs != ours:
            move.refuse(f"has {theirs} at task {dumps(new.id)}, in place of {ours}")
        return theirs != ours

    if differs(kind_of_action(new), kind_of_action(old)):
        return False
    return move.instance.spawn_step is None or not (
        differs(f"`join: {join_of(new.action)}`", f"`join: {join_of(old.action)}`")
        or differs(_children_text(new), _children_text(old))
    )


def _children_text(task: Task) -> str:
    match task.action:
        case ChildMap(children=children):
            named = {key: child.process.name for key, child in children.items()}
            return f"the children {dumps(named)}"
        case Child(process=process) | ChildList(process=process):
            return f"the child {dumps(process.name)}"
    return "no children"


def _move_retries(move: Move, old: Task, new: Task) -> None:
    """Each rule keeps the count of the one with the same codes. A new rule takes on the rest."""
    if (retries := move.instance.retries) is None:
        return
    spent: dict[frozenset[str], int] = {}
    for rule, count in zip(old.on_error, retries, strict=True):
        spent.setdefault(frozenset(rule.patterns), count)
    codes = [frozenset(rule.patterns) for rule in new.on_error]
    rest = sum(count for patterns, count in spent.items() if patterns not in codes)
    move.instance.retries = tuple(spent.get(patterns, rest) for patterns in codes) or None


def _keep_only_once(move: Move, old: Task, new: Task) -> None:
    instance, wait = move.instance, move.instance.wait
    is_attempted = (
        repair.may_have_acted(instance)
        or (instance.calls and instance.expiries > 0)
        or (wait is not None and wait.claimed_by is not None)
    )
    instance.keeps_only_once |= old.only_once and not new.only_once and is_attempted


def _move_wait(move: Move, new: Task) -> None:
    """Offer the task again after an expired claim only if both versions would."""
    instance, wait = move.instance, move.instance.wait
    if wait is None:
        return
    reclaimable = not new.only_once and (wait.reclaimable or wait.claimed_by is None)
    instance.wait = replace(wait, reclaimable=reclaimable)
    if wait.claim_expires and wait.reclaimable and not reclaimable and instance.phase == "external":
        instance.due_at = min(wait.claim_expires, wait.deadline or wait.claim_expires)
        instance.step += 1


def _hold_if_unknown(move: Move, old: Task, new: Task) -> None:
    """Record an unknown outcome that the old version, or the first release, had no reason to."""
    instance, hold = move.instance, move.instance.hold
    if instance.spawn_step is not None or instance.resumes == "supplied":
        return
    if hold and hold.reason != "asked":
        if new.undo:
            instance.hold = replace(hold, reason="undo")
        return
    for code in _failed_attempts(move, old):
        if any(holds.leaves_unknown(task, Failed(code, "")) for task in (old, new)):
            holds.note_unknown(instance, holds.risk_of(new) or holds.risk_of(old), code)
            return


def _failed_attempts(move: Move, old: Task) -> Iterator[str]:
    """Yield the codes of the attempts at the current task that no step has judged for a hold."""
    instance, was_judged = move.instance, holds.risk_of(old) is not None
    if instance.calls and instance.expiries:
        yield "only_once.interrupted"
    # The first release stored no holds, so only a hold shows that a step judged the failure.
    is_failed = instance.status == "failed" and repair.may_have_acted(instance)
    if is_failed and not (was_judged and instance.hold):
        yield instance.error_code or ""
    if not was_judged:
        yield from move.belongings.retried_codes


def _move_timeout(move: Move, in_window: bool) -> None:
    """Count the new version's timeout from the same start as the old one's."""
    instance, old, new = move.instance, move.old.timeout, move.new.timeout
    instance.lock = instance.lock and replace(instance.lock, timeout=new)
    if new is None or not move.goes_on:
        instance.times_out_at = None
    elif old and instance.times_out_at:
        began = instance.created_at
        instance.times_out_at += new.after(began, UTC) - old.after(began, UTC)
    elif not old and instance.phase != "window":
        # When a window let the instance begin is not stored.
        began = move.transition.now if in_window else instance.created_at
        instance.times_out_at = new.after(began, UTC)
