"""What an operator can do about a failure: retry it, supply its outcome, or abandon it."""

import dataclasses
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from stepwell_engine.errors import Conflict
from stepwell_engine.machine import ending, holds, people, undo_stack
from stepwell_engine.machine.events import Reopen, Restart, Supply, UndoAll
from stepwell_engine.machine.lifecycle import has_timed_out
from stepwell_engine.machine.lock_state import is_lacking
from stepwell_engine.machine.state import SETTLED, UNSETTLED, Instance, Status
from stepwell_engine.machine.tree import Tree, passes_failures_up
from stepwell_engine.principal import Principal
from stepwell_schema.definition import Definition
from stepwell_schema.values import dumps

BLOCKED: tuple[Status, ...] = ("failed", "failing", "cancelled")
"""The statuses of the instances that a repair may reopen."""

_FINISH_STOP = (
    "To finish stopping it, say what came of the task with `stepwell supply`, "
    "or use `stepwell abandon`"
)

DefinitionOf: TypeAlias = Callable[[Instance], Definition | None]


class NeedsForce(Conflict):
    """The repair would run an `only_once` task again."""


def retry(
    tree: Tree, top: Instance, definition_of: DefinitionOf, actor: str | None, *, force: bool
) -> None:
    """Reopen the top and its failed descendants. If undoing has begun, only that goes on.

    A timeout or a join's stop that was held sends the calls in doubt again, and then goes on.
    """
    if top.status not in ("failed", "failing"):
        raise Conflict(f"instance {top.id} is {top.status}; only a failed instance can be retried")
    above = _rejoin(tree, top)
    plan = _Plan(tree, top, tree.members(top.id, BLOCKED))
    if top.closed and _is_held_stop(top):
        if not (stuck := [one for one in plan.members if _has_failed_undo(one)]):
            raise Conflict(f"instance {top.id} was cancelled, and that is final. {_FINISH_STOP}")
        plan.choose({one.id for member in stuck for one in _line(tree, member, top)})
    else:
        plan.choose(None)
    if not force:
        plan.require_nothing_repeated(definition_of)
    plan.reopen(above)
    tree.log_request(top, "inst_retried", actor, force=force)


def supply(
    tree: Tree,
    target: Instance,
    answer: str,
    definition_of: DefinitionOf,
    by: Principal,
    *,
    reason: str,
    force: bool = False,
) -> None:
    """Give the target's current task an outcome, and reopen the ancestors that failed with it.

    Call `require_suppliable` first.
    """
    people.require_may_supply(definition_of(target), target.task, target.audience, by)
    if target.status in SETTLED:
        line = list(_line(tree, target, None))
        top = line[-1]
        above = _rejoin(tree, top)
        members = tree.members(top.id, {*BLOCKED, top.status})
        plan = _Plan(
            tree, top, [one for one in members if one.id == top.id or one.status in BLOCKED]
        )
        failed = [one for one in plan.children_of(target) if one.status != "cancelled"]
        # An undo that ran a child may be marked as done, however that child ended.
        if failed and not target.is_undoing:
            raise Conflict(
                f"instance {target.id} failed because its child {failed[0].id} did; "
                "supply the outcome of that child's task"
            )
        plan.choose({one.id for one in line}, supplied=target.id)
        if not force:
            plan.require_nothing_repeated(definition_of)
        plan.reopen(above)
    tree.tell(target, Supply(people.signed(answer, by)))
    tree.log_request(target, "outcome_supplied", by.actor, task=target.task, reason=reason)


def require_suppliable(target: Instance, task: str, tree: Tree) -> None:
    name = f"instance {target.id}"
    if target.status in ("completed", "raised") or (
        target.status == "cancelled" and not target.hold
    ):
        raise Conflict(f"{name} is {target.status}, so no task of it needs an outcome")
    if task != target.task:
        raise Conflict(f"{name} is at task {dumps(target.task)}, not {dumps(task)}")
    if target.undoes_children:
        raise Conflict(f"{name} is undoing its children; supply the outcome of a child's undo")
    if target.status in SETTLED:
        return
    if target.in_flight or target.resumes:
        raise Conflict(f"the action of {name} is in flight; look again when it has ended")
    if target.wait and target.wait.is_claimed(tree.now):
        raise Conflict(f"the task is claimed by {dumps(target.wait.claimed_by)}, who may answer it")
    waits = target.phase in ("backoff", "rate_limit", "delay", "external")
    if not waits or target.status in ("cancelling", "failing"):
        raise Conflict(
            f"{name} has not failed, and does not wait for a backoff, a rate limit, a delay or "
            "an answer; `stepwell why` says what it does wait for"
        )


def abandon(
    tree: Tree, top: Instance, definition_of: DefinitionOf, actor: str | None, *, undo: bool
) -> None:
    """Give a failed tree up for good. Its pending undos run, unless `undo` is off."""
    if top.status != "failed" or (top.abandoned and not top.has_undos):
        state = "abandoned already" if top.status == "failed" else top.status
        raise Conflict(f"instance {top.id} is {state}; only a failed instance can be abandoned")
    stuck = [one for one in tree.members(top.id, BLOCKED) if _has_failed_undo(one)]
    for member in stuck if undo else ():
        if _would_repeat(member, definition_of):
            raise Conflict(f"{_repeat_refusal(member)}, or abandon without undoing")
        tree.change(member).instance.hold = None

    transition = tree.change(top)
    top = transition.instance
    top.abandoned = top.closed = True
    if top.ending and top.is_undoing and top.ending.status != "failed":
        top.ending = replace(top.ending, status="failed", code=top.error_code, error=top.error)
    if undo and top.has_undos:
        tree.tell(top, UndoAll())
    elif top.ending and top.is_undoing:
        top.ending = replace(top.ending, drops_undos=True)
        ending.next_undo(transition)
    else:
        undo_stack.drop(transition)
        top.ending = top.hold = None
    tree.log_request(top, "inst_abandoned", actor, undo=undo)


class _Plan:
    """Chooses the members that a repair reopens, checks that it may, and reopens them."""

    def __init__(self, tree: Tree, top: Instance, members: Sequence[Instance]) -> None:
        self.members = members
        self._tree = tree
        self._top = top
        self._children: defaultdict[str | None, list[Instance]] = defaultdict(list)
        for member in sorted(members, key=lambda member: member.position or 0):
            self._children[member.parent_id].append(member)
        self._chosen: dict[str, Instance] = {}
        """Parents come before their children."""
        self._afresh: set[str] = set()
        self._stopping: set[str | None] = set()
        self._supplied: str | None = None

    def children_of(self, parent: Instance) -> list[Instance]:
        """Return the blocked children that still matter to the parent."""
        children = self._children[parent.id]
        if parent.undoes_children:
            return [child for child in children if child.is_undoing]
        return [child for child in children if not _does_without(parent, child)]

    def choose(self, only: Collection[str] | None, supplied: str | None = None) -> None:
        """Choose the failed members, or `only` those, and the ones that were stopped for them."""
        self._supplied = supplied
        pending = [self._top]
        for member in self._tree.paced(pending):
            self._chosen[member.id] = member
            if member.id in self._afresh:
                continue
            self._require_open(member)
            if self._goes_on_stopping(member):
                self._stopping.add(member.id)
            if member.id == supplied:
                continue
            if member.id in self._stopping and member.is_in_doubt and not member.calls:
                raise Conflict(f"instance {member.id} was stopped while claimed. {_FINISH_STOP}")
            children = self.children_of(member)
            if only is not None:
                chosen = [child for child in children if child.id in only]
            elif member.id in self._stopping:
                chosen = [child for child in children if child.hold]
            else:
                chosen = [child for child in children if not _was_stopped(member, child)]
            pending += chosen
            chosen_ids = {child.id for child in chosen}
            left = [child for child in children if child.id not in chosen_ids]
            if member.id not in self._stopping and all(_was_stopped(member, one) for one in left):
                pending += left if self._restarts_children(member) else []
                self._afresh |= {one.id for one in left if begins_afresh(one)}

    def _restarts_children(self, parent: Instance) -> bool:
        join = parent.joining
        if join and join.kind == "fail_fast" and join.decided_by is not None:
            for one in self._tree.members(parent.id, UNSETTLED):
                if one.parent_id == parent.id and one.ending and one.ending.status == "cancelled":
                    raise Conflict(
                        f"instance {parent.id} is still stopping and undoing its children; "
                        "try again when it has failed"
                    )
        return not (parent.is_undoing or has_winner(parent) or _has_raise(parent))

    def _goes_on_stopping(self, member: Instance) -> bool:
        """Whether it is part of a stop that was held. One that a join stopped goes on instead."""
        if member.is_undoing:
            return False
        if member.parent_id in self._stopping or member.status == "cancelling":
            return True
        if member is self._top:
            return member.ending is not None
        parent = self._chosen[member.parent_id or ""]
        stays_stopped = _has_raise(parent) and member.ending is not None
        return has_timed_out(member) or has_winner(parent) or stays_stopped

    def _require_open(self, member: Instance) -> None:
        if member.closed and not member.ending:
            if member.undos and member.undos.done and not member.abandoned:
                raise Conflict(
                    f"instance {member.id} was undone, and that is final; to try again, start a"
                    " new instance"
                )
            state = "abandoned" if member.abandoned else "cancelled or undone, or is being deleted"
            raise Conflict(f"instance {member.id} was {state}, and that is final")

    def require_nothing_repeated(self, definition_of: DefinitionOf) -> None:
        """Raise `NeedsForce` if an `only_once` task that may have taken effect would run again."""
        for member in self._tree.paced(self._chosen.values()):
            if member.id in self._afresh:
                if member.acted:
                    raise NeedsForce(
                        f"instance {member.id} was stopped and would begin afresh, which repeats "
                        "work that is only_once or committed; to do that all the same, use force"
                    )
            elif member.id in self._stopping and not member.is_in_doubt:
                continue
            elif member.id != self._supplied and _would_repeat(member, definition_of):
                raise NeedsForce(f"{_repeat_refusal(member)} to run it again all the same")

    def reopen(self, above: Instance | None) -> None:
        """Reopen the chosen members. `above` is a parent that is to wait for the top again."""
        tree, commands = self._tree, self._commands()
        room: dict[str | None, int] = {}
        if above:
            tree.change(self._top).instance.apart = False
            free = (above.concurrency or above.children) - above.unsettled_children
            room[above.id] = 0 if is_lacking(above.lock) else free
            tree.tell(above, Reopen(children=1))
        for member in self._chosen.values():
            parent_id, command = member.parent_id, commands[member.id]
            if member.status in SETTLED and parent_id in room:
                room[parent_id] -= 1
                command = dataclasses.replace(command, behind_window=room[parent_id] < 0)
            is_behind = command.behind_window or member.phase == "window" or is_lacking(member.lock)
            window = member.concurrency or member.unsettled_children + command.children
            room[member.id] = 0 if is_behind else window - member.unsettled_children
            if member.id in self._afresh:
                tree.tell(member, Restart(command.behind_window))
            else:
                tree.tell(member, command)

    def _commands(self) -> Mapping[str, Reopen]:
        """Work out from the leaves up what each chosen member waits for, and still fails with."""
        commands: dict[str, Reopen] = {}
        for member in self._tree.paced(reversed(self._chosen.values())):
            is_leaf = member.id in self._afresh or member.id == self._supplied
            children = [] if is_leaf else self.children_of(member)
            chosen = [child for child in children if child.id in self._chosen]
            left = [child for child in children if child.id not in self._chosen]
            causes = [
                *(child for child in left if child.status != "cancelled"),
                *filter(None, (commands[child.id].still_failed for child in chosen)),
            ]
            commands[member.id] = Reopen(
                children=sum(child.status in SETTLED for child in chosen),
                is_stopping=member.id in self._stopping,
                restarts_children=bool(chosen) and not left and not _has_raise(member),
                still_failed=causes[0] if causes and passes_failures_up(member) else None,
                hold=holds.strongest(child.hold for child in left),
            )
        return commands


def blocks_up_to(tree: Tree, instance: Instance) -> Instance | None:
    """Return the highest instance that a repair of this one reaches, or None if it is too late."""
    try:
        *_, highest = _line(tree, instance, None)
    except Conflict:
        return None
    return highest


def _line(tree: Tree, instance: Instance, top: Instance | None) -> Iterator[Instance]:
    """Yield the instance and the ancestors that are blocked with it, and the first that is not."""
    yield instance
    while (
        instance.status in BLOCKED and not instance.is_top and not (top and instance.id == top.id)
    ):
        parent = tree.get(instance.parent_id or "")
        has_ended = parent.status in ("completed", "raised") or _does_without(parent, instance)
        is_undone = parent.undoes_children and not instance.is_undoing
        if parent.spawn_step != instance.parent_step or has_ended or is_undone:
            raise Conflict(f"the parent of instance {instance.id} has gone on without it")
        yield (instance := parent)


def _rejoin(tree: Tree, top: Instance) -> Instance | None:
    """Return the parent of a child that was set apart, if it has yet to report on that child."""
    if not (top.apart and top.status in SETTLED):
        return None
    parent = tree.get(top.parent_id or "")
    is_open = parent.status in ("running", "paused") and parent.spawn_step == top.parent_step
    return parent if is_open and parent.joining and parent.joining.kind == "settled" else None


def _was_stopped(parent: Instance, child: Instance) -> bool:
    """Whether a stop ended the child. Its last call may have failed while it was being stopped."""
    join = parent.joining
    is_other = join is not None and join.decided_by not in (None, child.position)
    return child.status == "cancelled" or (is_other and child.closed and not child.ending)


def _does_without(parent: Instance, child: Instance) -> bool:
    """Whether the parent's join has no more need of a child that failed or was stopped."""
    if parent.joining is None or child.hold:
        return False
    is_reported = parent.status in SETTLED and child.status == "failed"
    return has_winner(parent) or (parent.joining.kind == "settled" and is_reported)


def has_winner(parent: Instance) -> bool:
    join = parent.joining
    return join is not None and join.kind == "first" and join.decided_by is not None


def _has_raise(parent: Instance) -> bool:
    return parent.joining is not None and parent.joining.has_raise


def _is_held_stop(instance: Instance) -> bool:
    return instance.ending is not None and not instance.is_undoing


def _has_failed_undo(instance: Instance) -> bool:
    return instance.status == "failed" and instance.is_undoing


def begins_afresh(stopped: Instance) -> bool:
    """Whether a stopped child starts over. One whose work still stands goes on where it was."""
    return stopped.closed or not (stopped.acted or stopped.has_undos or stopped.hold)


def may_have_acted(member: Instance) -> bool:
    """Whether reopening the member would repeat an action that may have taken effect."""
    # A task with children only looks again at those that it has.
    if member.spawn_step is not None:
        return False
    if member.status == "cancelled" or _is_held_stop(member):
        return member.hold is not None
    return member.status == "failed" and not member.repeatable


def _would_repeat(member: Instance, definition_of: DefinitionOf) -> bool:
    if not may_have_acted(member):
        return False
    definition = definition_of(member)
    return member.keeps_only_once or (
        definition is not None and definition.all_tasks[member.task].only_once
    )


def _repeat_refusal(member: Instance) -> str:
    command = f"stepwell supply {member.id} {shlex.quote(member.task)}"
    if member.hold and member.hold.reason != "asked":
        advice = "may have taken effect. Find out, and say what happened"
    else:
        advice = f"has had its attempt, which led to {member.error_code}. If it took effect, say so"
    return (
        f"task {dumps(member.task)} of instance {member.id} is only_once, and {advice} "
        f"with `{command}`; or retry with force"
    )
