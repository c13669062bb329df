"""How instances take their definition's lock, wait for it, and give it back.

A driver saves its transitions, and last in the same transaction calls `follow` with the instances
that `concerns` picks and the new ones that have a lock. So no command or action has to remember
locks, and an instance that was made due without its lock is never seen so by a worker.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC
from typing import Protocol

from msgspec.structs import replace

from stepwell_engine.machine import lock_queue
from stepwell_engine.machine.events import Admitted
from stepwell_engine.machine.lock_queue import HandOver, Queue
from stepwell_engine.machine.lock_state import is_lacking
from stepwell_engine.machine.state import SETTLED, Instance, Transition
from stepwell_engine.machine.tree import Tree
from stepwell_schema.time import TimeError


class Queues(Protocol):
    """The stored locks. Each has an entry for every instance that holds it or waits for it.

    A holder has one of the lock's places, which its descendants share.
    """

    def open(self, digests: Collection[str]) -> None:
        """Keep everybody else from changing these locks until the transaction ends."""

    def remove(self, ids: Collection[str]) -> None:
        """Delete entries. A place that is shared stays taken until its last user has left."""

    def add(self, waiters: Sequence[Instance]) -> None:
        """Queue these in order, or note if they are paused. One with a place is to be told so."""

    def holders_above(self, parent_ids: Collection[str]) -> Mapping[tuple[str, str], str]:
        """Return, by one of these ids and a digest, an instance at or above it that has a place."""

    def share(self, holders: Mapping[str, str]) -> None:
        """Give each of these waiters a share in that holder's place."""

    def read(self, digests: Collection[str]) -> Sequence[Queue]: ...

    def grant(self, hand_overs: Sequence[HandOver]) -> None:
        """Give a place to each waiter that is admitted."""

    def take_untold(self, digests: Collection[str]) -> Sequence[Instance]:
        """Return those that have a place and do not know it yet. Some may be left for later."""


def concerns(transition: Transition) -> bool:
    """Whether the transition adds, changes or removes an entry of a lock."""
    before, after = transition.before, transition.instance
    if not is_lacking(after.lock):
        return False
    return not is_lacking(before.lock) or _needs_lock(before) or _needs_lock(after)


def _needs_lock(instance: Instance) -> bool:
    """Whether it has work to do. A stop or a failure that only has to settle waits for nobody."""
    if instance.status in SETTLED or instance.phase == "window":
        return False
    has_work = instance.unsettled_children > 0 or instance.resumes == "again"
    return has_work or instance.status not in ("cancelling", "failing")


def follow(tree: Tree, queues: Queues, changed: Sequence[Instance]) -> None:
    """Bring the locks in line with these instances as they are now, and hand free places over."""
    changed = [one for one in changed if is_lacking(one.lock)]
    if not changed:
        return
    digests = {one.lock.digest for one in changed if one.lock}
    waiters = [one for one in changed if _needs_lock(one)]
    leavers = [one for one in changed if not _needs_lock(one)]
    queues.open(digests)
    if leavers:
        queues.remove([one.id for one in leavers])
    if waiters:
        queues.add(waiters)
        _share_with_ancestors(queues, waiters)
    hand_over(tree, queues, digests)
    for waiter in map(tree.current, waiters):
        if is_lacking(waiter.lock):
            _wait(tree, waiter)
    for leaver in leavers:
        if leaver.phase == "lock":
            tree.tell(leaver, Admitted())


def _share_with_ancestors(queues: Queues, waiters: Sequence[Instance]) -> None:
    wanted = {
        one.id: (one.parent_id, one.lock.digest) for one in waiters if one.parent_id and one.lock
    }
    above = queues.holders_above({parent_id for parent_id, _ in wanted.values()}) if wanted else {}
    if holders := {id: above[pair] for id, pair in wanted.items() if pair in above}:
        queues.share(holders)


def hand_over(tree: Tree, queues: Queues, digests: Collection[str]) -> None:
    """Fill the free places of these locks, which are open, and let the new holders begin."""
    decided = map(lock_queue.hand_over, queues.read(digests))
    if hand_overs := [one for one in decided if one.admitted]:
        queues.grant(hand_overs)
    children: list[Instance] = []
    # A large command comes here in parts, so one that it has stopped may still be in the queue.
    # That one gives its place back when its own part comes.
    for instance in filter(_needs_lock, map(tree.current, queues.take_untold(digests))):
        change = tree.change(instance)
        holder = change.instance
        assert holder.lock, "only an instance with a lock has an entry"
        holder.lock = replace(holder.lock, is_held=True)
        if holder.phase == "lock":
            change.note("lock_acquired")
        if holder.due_at is None:
            tree.tell(holder, Admitted())
        if holder.unsettled_children:
            children += tree.admit_children(holder)
    follow(tree, queues, children)


def _wait(tree: Tree, waiter: Instance) -> None:
    assert waiter.lock, "it waits for that"
    timeout = waiter.lock.timeout
    if waiter.phase != "lock":
        change = tree.change(waiter)
        change.instance.park("lock")
        change.instance.claim = None
        change.note("lock_waiting")
    if timeout and waiter.times_out_at is None and waiter.status == "running":
        # A deadline past the end of the calendar is reported by the instance's first step.
        with suppress(TimeError):
            tree.change(waiter).instance.times_out_at = timeout.after(tree.now, UTC)
