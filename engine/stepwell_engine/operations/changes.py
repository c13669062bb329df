"""Lock, decide, save, notify: the one way in which steps, commands and answers change instances."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import TypeVar

from stepwell_engine.counts import Counts
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid, NotFound
from stepwell_engine.ids import new_id
from stepwell_engine.machine import creation, following, locks, sleepers
from stepwell_engine.machine.creation import Placed
from stepwell_engine.machine.state import ACTIVE, SETTLED, Instance, Transition
from stepwell_engine.machine.tree import Part, Tree
from stepwell_engine.operations import growth
from stepwell_engine.store import (
    instances,
    rate_limits,
    rosters,
    side_runs,
    tree_locks,
    trees,
    undos,
    writer,
)
from stepwell_engine.store.database import Connection
from stepwell_engine.store.locks import StoredQueues
from stepwell_engine.tracing import MAX_SPANS_PER_COMMIT, Span
from stepwell_engine.wake_ups import WakeUp, offer_topics, settled_topic

T = TypeVar("T")

# The writer's plan may have been made while the table was small, and then be quadratic in its rows.
_ROWS_PER_STATEMENT = 500
_LOCK_ENTRIES_AT_ONCE, _MAX_LOCK_ENTRIES_PUT_OFF = 2000, 100_000
MAX_WAKE_UPS = 2000
"""Once a tree's changes have so many messages to send, the rest are left to the reconciler."""
_NO_HORIZON_MS = -(10**12)
SLOW_COMMAND_S = 0.25
_FIRST_BUSY_WAIT_S, _LONGEST_BUSY_WAIT_S = 0.01, 0.25


class _News:
    """What others are to be told after the commit. It keeps no transition that it need not."""

    def __init__(self, engine: Engine) -> None:
        self.wake_ups: list[WakeUp] = []
        self.long_logs: set[str] = set()
        """The instances whose logs are to be trimmed."""
        self.tracer = engine.tracer
        self.spans: list[Span] = []
        self._engine = engine
        self._counts = Counts()
        self._observed: list[Transition] = []
        self._offers: set[tuple[str, str]] = set()
        self._topics: list[str] = []

    def add(self, transitions: Sequence[Transition]) -> None:
        for transition in transitions:
            instance = transition.instance
            if instance.wait and not instance.wait.event and instance.status in ACTIVE:
                self._offers.add((instance.process, instance.wait.task))
            # Whoever waits for a cancelled child finds out by polling, which spares a huge message.
            elif instance.status in SETTLED and (transition.is_step or not instance.parent_id):
                self._topics.append(settled_topic(instance.id))
            if growth.is_trim_due(transition):
                self.long_logs.add(instance.owner_id)
            self._counts.transition(transition)
            if instance.trace and len(self.spans) < MAX_SPANS_PER_COMMIT:
                self.spans += self.tracer.spans_of(transition)
        if self._engine.observers:
            self._observed += transitions

    def tell(self) -> None:
        engine = self._engine
        engine.notifier.wake(self.wake_ups)
        engine.counts.put_back(self._counts.take())
        self.tracer.export(self.spans)
        for transition in self._observed:
            for observer in engine.observers:
                observer(transition)
        offered = {topic for offer in self._offers for topic in offer_topics(*offer)}
        engine.notifier.announce([*self._topics, *offered])


class _HeldLeases:
    """The leases on rows that a command has locked, which their workers cannot renew meanwhile."""

    def __init__(self) -> None:
        self.relatives: list[trees.LockedRelatives] = []
        self._began = time.monotonic()

    def are_overdue(self) -> bool:
        is_slow = time.monotonic() - self._began > SLOW_COMMAND_S
        return is_slow and any(one.claimed for one in self.relatives)

    def extend(self, connection: Connection) -> None:
        """Add the command's time to them, so that live workers do not lose their steps."""
        claimed = {id for one in self.relatives for id in one.claimed}
        tree_locks.extend_leases(connection, claimed, by_s=time.monotonic() - self._began)


class Changes:
    """Saves transitions, and remembers what others must be told after the commit."""

    def __init__(
        self, connection: Connection, horizon_ms: int, news: _News, leases: _HeldLeases
    ) -> None:
        self.connection = connection
        self._horizon_ms = horizon_ms
        self._news = news
        self._saved: list[Transition] = []
        """Those that have not been followed up yet."""
        self._lock_digests: dict[str, str] = {}
        """By the ids of the instances whose entry in a lock has yet to be brought up to date."""
        self._slept_on: set[str] = set()
        """The rate limits that have gained sleepers."""
        self._has_tree_lock = False
        self._leases = leases

    def insert(self, placed: Sequence[Placed]) -> None:
        """Store new instances."""
        placed, spans = self._news.tracer.start(placed)
        self._news.spans += spans
        self._news.wake_ups += instances.insert(self.connection, placed)
        self._lock_digests |= {
            one.id: one.new.lock.digest for one in placed if one.new.lock and one.phase != "window"
        }

    def save(self, transitions: Sequence[Transition]) -> list[Transition]:
        """Save those whose instance has not changed since it was read, and return them."""
        if not transitions:
            return []
        for transition in transitions:
            self._news.tracer.follow(transition)
        saved, wake_ups = writer.save(self.connection, transitions, horizon_ms=self._horizon_ms)
        self._saved += saved
        concerned = (one.instance for one in saved if locks.concerns(one))
        self._lock_digests |= {one.id: one.lock.digest for one in concerned if one.lock}
        self._slept_on.update(
            one.instance.rate_key or "" for one in saved if sleepers.falls_asleep(one)
        )
        self._news.wake_ups += wake_ups
        if children := [child for one in saved for child in creation.children_of(one, new_id)]:
            self.insert(children)
        if begun := [one.side_run for one in saved if one.side_run]:
            self._news.wake_ups += side_runs.insert(self.connection, begun)
        return saved

    def save_with_relatives(self, transitions: Sequence[Transition]) -> list[Transition]:
        """Save steps, and with them all that they do to their instances' relatives."""
        connection = self.connection
        opening = [one.instance for one in transitions if one.spawn or one.undoes_children]
        if opening:
            tree_locks.share(connection, {parent.root_id for parent in opening})
            transitions = growth.refuse_spawns_without_room(connection, transitions)
        ending = [one.instance for one in transitions if one.settles_a_child]
        above = {child.parent_id for child in ending if child.parent_id}
        for parent_id in {child.parent_id for child in ending if child.status == "failed"}:
            above.update(trees.line_upward(connection, parent_id or "", to_root=False))
        ids = above.union(one.instance.id for one in transitions)
        trees.lock_with_losers(connection, ids, ending)

        saved = self.save(transitions)
        self._drop_undos_below(saved)
        if followed := [one for one in saved if one.settles_a_child or one.undoes_children]:
            # Read again, for the revisions that saving has given them.
            undoing = {one.instance.id for one in followed if one.undoes_children}
            tree = self._tree_of(above | undoing, has_tree_lock=self._has_tree_lock)
            tree.follow(followed)
            self.save_tree(tree)
        return saved

    def try_mark_busy(self, root_id: str) -> bool:
        """Lock a large tree for a step. Return False if it is busy already."""
        self._has_tree_lock = tree_locks.try_mark_busy(self.connection, root_id)
        return self._has_tree_lock

    def lock_tree(self, instance: Instance, *, with_unsettled: bool = False) -> Tree:
        """Lock an instance and its ancestors for a command. The tree locks more when needed.

        A command that needs all of a root's unsettled members saves two statements by saying so.
        """
        connection, roster = self.connection, None
        tree_locks.lock_for_command(connection, instance)
        if with_unsettled and not instance.parent_id:
            roster = rosters.lock_unsettled(connection, instance.id)
        if roster and roster.parts:
            ids = list(roster.part(0)) if roster.parts == 1 else [instance.id]
        else:
            ids = [instance.id]
            if instance.parent_id:
                ids = trees.line_upward(connection, instance.id, to_root=True)
            instances.lock(connection, ids)
        locked, now = instances.read(connection, ids)
        if len(locked) < len(ids) or not ids:
            raise NotFound(f"instance {instance.id} has just been deleted")

        def parts(top_id: str) -> Iterator[Part]:
            is_locked = roster is not None and top_id == instance.id
            members = roster if roster and is_locked else rosters.lock_unsettled(connection, top_id)
            return self._parts(tree, relatives, members)

        relatives = trees.LockedRelatives(connection, locked, has_tree_lock=True)
        self._leases.relatives.append(relatives)
        tree = Tree(relatives, now, parts, rest=_rest)
        return tree

    def _parts(
        self, tree: Tree, relatives: trees.LockedRelatives, roster: rosters.Roster
    ) -> Iterator[Part]:
        """Read the parts from the leaves up, saving what was decided for one before the next."""
        if roster.parts == 1:
            yield Part.whole(relatives.load(roster.part(0)))
            return
        for number in reversed(range(roster.parts)):
            entries = roster.part(number)
            members = [one for one in relatives.load(entries) if one.status not in SETTLED]
            if number:
                relatives.load({one.parent_id for one in members if one.parent_id})
            yield Part(members, {id for id in entries if entries[id]}, roster.any_undos)
            if number:
                self.save_tree(tree)
                self.follow_up(is_last=False)
                tree.forget()
                relatives.forget()

    def save_tree(self, tree: Tree) -> None:
        """Save all that was decided for a tree whose instances are locked."""
        transitions = tree.transitions
        for start in range(0, len(transitions), _ROWS_PER_STATEMENT):
            if len(self._news.wake_ups) >= MAX_WAKE_UPS:
                self._horizon_ms = _NO_HORIZON_MS
            chunk = transitions[start : start + _ROWS_PER_STATEMENT]
            if len(self.save(chunk)) < len(chunk):
                raise RuntimeError("an instance changed while it was locked")
        self._drop_undos_below(transitions)

    def _drop_undos_below(self, transitions: Sequence[Transition]) -> None:
        steps = {one.instance.id: one.drops_children_from for one in transitions}
        if dropping := {id: step for id, step in steps.items() if step is not None}:
            undos.drop_below(self.connection, dropping)

    def follow_up(self, *, is_last: bool = True) -> None:
        """Do what all that has been saved calls for, and then forget it."""
        self.follow_side_runs()
        # Locks come as late as memory allows, since other transactions wait for those opened.
        if is_last or len(self._lock_digests) > _MAX_LOCK_ENTRIES_PUT_OFF:
            self._follow_locks()
        self._news.add(self._saved)
        self._saved = []

    def _follow_locks(self) -> None:
        """Queue the instances that need their lock, and hand over those that were given back."""
        # All transactions take locks in the order of their digests.
        ids = sorted(self._lock_digests, key=self._lock_digests.__getitem__)
        for start in range(0, len(ids), _LOCK_ENTRIES_AT_ONCE):
            chunk, queues = (
                ids[start : start + _LOCK_ENTRIES_AT_ONCE],
                StoredQueues(self.connection),
            )
            tree = self._tree_of(chunk)
            locks.follow(tree, queues, [tree.get(id) for id in chunk])
            self.save_tree(tree)
            queues.close()
        self._lock_digests = {}

    def hand_over(self, queues: StoredQueues, digests: Sequence[str]) -> None:
        """Fill the free places of locks that the caller has opened."""
        tree = self._tree_of([])
        locks.hand_over(tree, queues, digests)
        self.save_tree(tree)
        queues.close()
        self._lock_digests = {}

    def _tree_of(self, locked_ids: Collection[str], *, has_tree_lock: bool = False) -> Tree:
        locked, now = instances.read(self.connection, locked_ids)
        relatives = trees.LockedRelatives(self.connection, locked, has_tree_lock=has_tree_lock)
        if has_tree_lock:
            self._leases.relatives.append(relatives)
        return Tree(relatives, now, rest=_rest)

    def note_sleepers(self) -> None:
        """Tell rate limits of their new sleepers. It locks them, so it comes late."""
        if self._slept_on:
            rate_limits.note_sleepers(self.connection, self._slept_on)

    def follow_side_runs(self) -> None:
        """Begin, pause, resume and stop side runs, as all that has been saved calls for."""
        connection, seen = self.connection, 0
        # Stopping a reminder's child may end a wait or an instance in turn.
        while followed := [one for one in self._saved[seen:] if following.concerns(one)]:
            seen = len(self._saved)
            if ids := set(following.to_read(followed)):
                instances.lock(connection, ids)
                tree = self._tree_of(ids)
                following.follow(tree, followed, partial(side_runs.owing_below, connection))
                self.save_tree(tree)


def _rest() -> None:
    """Let the server's other work run."""
    time.sleep(0.001)


def commit(
    engine: Engine, work: Callable[[Changes], T], *, horizon_ms: int = 0, atomic: bool = True
) -> T:
    """Run `work` in a transaction, then send the messages for what it saved.

    A message is sent for what falls due within the horizon; the rest is left to the reconciler.
    Work that is a single statement need not be `atomic`. Work that finds its tree busy is run again
    later, and holds no connection meanwhile.
    """

    def attempt(leases: _HeldLeases, connection: Connection) -> tuple[_News, T]:
        news = _News(engine)
        changes = Changes(connection, horizon_ms, news, leases)
        result = work(changes)
        changes.follow_up()
        changes.note_sleepers()
        if leases.are_overdue():
            leases.extend(connection)
        return news, result

    def attempt_atomically() -> tuple[_News, T]:
        leases = _HeldLeases()
        try:
            return engine.database.transaction(partial(attempt, leases))
        except (Conflict, Invalid):
            # A command that is refused may have had its tree locked for just as long.
            if leases.are_overdue():
                with engine.database.connection() as connection:
                    leases.extend(connection)
            raise

    if atomic:
        news, result = when_not_busy(attempt_atomically)
    else:
        with engine.database.connection() as connection:
            news, result = attempt(_HeldLeases(), connection)
    news.tell()
    if news.long_logs:
        growth.trim_logs(engine, news.long_logs)
    return result


def when_not_busy(attempt: Callable[[], T]) -> T:
    """Call `attempt` until no command on a large tree is in its way."""
    wait_s = _FIRST_BUSY_WAIT_S
    while True:
        try:
            return attempt()
        except tree_locks.TreeBusy:
            time.sleep(wait_s)
            wait_s = min(wait_s * 2, _LONGEST_BUSY_WAIT_S)
