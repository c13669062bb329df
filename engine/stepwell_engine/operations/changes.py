"""Lock, decide, save, notify: the one way in which steps, commands and answers change instances."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from stepwell_engine.engine import Engine
from stepwell_engine.errors import NotFound
from stepwell_engine.ids import new_id
from stepwell_engine.machine import creation, following
from stepwell_engine.machine.state import ACTIVE, SETTLED, Instance, Transition
from stepwell_engine.machine.tree import Tree
from stepwell_engine.store import instances, rate_limits, side_runs, trees, undos, writer
from stepwell_engine.store.database import Connection
from stepwell_engine.wake_ups import WakeUp, offer_topics, settled_topic

T = TypeVar("T")

# The writer's plan may have been made while the table was small, and then be quadratic in its rows.
_ROWS_PER_STATEMENT = 500


class Changes:
    """Saves transitions, and remembers them so that others can be told after the commit."""

    def __init__(self, connection: Connection, horizon_ms: int) -> None:
        self.connection = connection
        self._horizon_ms = horizon_ms
        self._saved: list[Transition] = []
        self._wake_ups: list[WakeUp] = []

    def save(self, transitions: Sequence[Transition]) -> list[Transition]:
        """Save those whose instance has not changed since it was read, and return them."""
        if not transitions:
            return []
        saved, wake_ups = writer.save(self.connection, transitions, horizon_ms=self._horizon_ms)
        self._saved += saved
        self._wake_ups += wake_ups
        if children := [child for one in saved for child in creation.children_of(one, new_id)]:
            self._wake_ups += instances.insert(self.connection, children)
        if begun := [one.side_run for one in saved if one.side_run]:
            self._wake_ups += side_runs.insert(self.connection, begun)
        return saved

    def save_with_relatives(self, transitions: Sequence[Transition]) -> list[Transition]:
        """Save steps, and with them all that they do to their instances' relatives."""
        connection = self.connection
        opening = [one.instance for one in transitions if one.spawn or one.undoes_children]
        if opening:
            trees.share(connection, {parent.root_id for parent in opening})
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
            locked, now = instances.read(connection, above | undoing)
            tree = Tree(trees.LockedRelatives(connection, locked, has_tree_lock=False), now)
            tree.follow(followed)
            self.save_tree(tree)
        return saved

    def lock_tree(self, instance: Instance, *, with_unsettled: bool = False) -> Tree:
        """Lock an instance and its ancestors for a command. The tree locks more when needed.

        A command that needs all of a root's unsettled members saves two statements by saying so.
        """
        connection = self.connection
        trees.lock_tree(connection, instance.root_id)
        if with_unsettled and not instance.parent_id:
            relatives = trees.LockedRelatives(connection, [], has_tree_lock=True)
            if read_at := relatives.load_unsettled(instance.id):
                return Tree(relatives, read_at)
        line = [instance.id]
        if instance.parent_id:
            line = trees.line_upward(connection, instance.id, to_root=True)
        instances.lock(connection, line)
        locked, now = instances.read(connection, line)
        if len(locked) < len(line) or not line:
            raise NotFound(f"instance {instance.id} has just been deleted")
        return Tree(trees.LockedRelatives(connection, locked, has_tree_lock=True), now)

    def save_tree(self, tree: Tree) -> None:
        """Save all that was decided for a tree whose instances are locked."""
        transitions = tree.transitions
        for start in range(0, len(transitions), _ROWS_PER_STATEMENT):
            chunk = transitions[start : start + _ROWS_PER_STATEMENT]
            if len(self.save(chunk)) < len(chunk):
                raise RuntimeError("an instance changed while it was locked")
        self._drop_undos_below(transitions)
        # Free the turns that stopped instances had reserved.
        left = (one.before.rate_key for one in transitions if one.instance.rate_key is None)
        if keys := set(filter(None, left)):
            rate_limits.shorten_queues(self.connection, keys)

    def _drop_undos_below(self, transitions: Sequence[Transition]) -> None:
        steps = {one.instance.id: one.drops_children_from for one in transitions}
        if dropping := {id: step for id, step in steps.items() if step is not None}:
            undos.drop_below(self.connection, dropping)

    def follow_side_runs(self) -> None:
        """Begin, pause, resume and stop side runs, as all that has been saved calls for."""
        connection, seen = self.connection, 0
        # Stopping a reminder's child may end a wait or an instance in turn.
        while followed := [one for one in self._saved[seen:] if following.concerns(one)]:
            seen = len(self._saved)
            if ids := set(following.to_read(followed)):
                instances.lock(connection, ids)
                locked, now = instances.read(connection, ids)
                tree = Tree(trees.LockedRelatives(connection, locked, has_tree_lock=False), now)
                following.follow(tree, followed, partial(side_runs.owing_below, connection))
                self.save_tree(tree)

    def notify(self, engine: Engine) -> None:
        engine.notifier.wake(self._wake_ups)
        offers, topics = set(), []
        for transition in self._saved:
            instance = transition.instance
            if instance.wait and not instance.wait.event and instance.status in ACTIVE:
                offers.add((instance.process, instance.wait.task))
            # Whoever waits for a cancelled child finds out by polling, which spares a huge message.
            elif instance.status in SETTLED and (transition.is_step or not instance.parent_id):
                topics.append(settled_topic(instance.id))
            engine.observe(transition)
        engine.notifier.announce([*topics, *{t for offer in offers for t in offer_topics(*offer)}])


def commit(
    engine: Engine, work: Callable[[Changes], T], *, horizon_ms: int = 0, atomic: bool = True
) -> T:
    """Run `work` in a transaction, then send the messages for what it saved.

    A message is sent for what falls due within the horizon; the rest is left to the reconciler.
    Work that is a single statement need not be `atomic`.
    """

    def attempt(connection: Connection) -> tuple[Changes, T]:
        changes = Changes(connection, horizon_ms)
        result = work(changes)
        changes.follow_side_runs()
        return changes, result

    if atomic:
        changes, result = engine.database.transaction(attempt)
    else:
        with engine.database.connection() as connection:
            changes, result = attempt(connection)
    changes.notify(engine)
    return result
