"""Lock, decide, save, notify: the one way in which steps, commands and answers change instances."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from stepwell_engine.engine import Engine
from stepwell_engine.ids import new_id
from stepwell_engine.machine import creation, tree
from stepwell_engine.machine.state import SETTLED, Transition
from stepwell_engine.store import instances, rate_limits, trees, writer
from stepwell_engine.store.database import Connection
from stepwell_engine.wake_ups import WakeUp, offer_topics, settled_topic

T = TypeVar("T")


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
        return saved

    def save_with_relatives(self, transitions: Sequence[Transition]) -> list[Transition]:
        """As `save`, for transitions that spawn children or settle one."""
        connection = self.connection
        if spawning := {one.instance.root_id for one in transitions if one.spawn}:
            trees.share(connection, spawning)
        ending = [one.instance for one in transitions if settles_a_child(one)]
        above = {child.parent_id for child in ending if child.parent_id}
        for parent_id in {child.parent_id for child in ending if child.status == "failed"}:
            above.update(trees.ancestors_not_failing(connection, parent_id or ""))
        instances.lock(connection, above.union(one.instance.id for one in transitions))

        saved = self.save(transitions)
        if settled := [one.instance for one in saved if settles_a_child(one)]:
            found = instances.read(connection, above)
            ancestors = {instance.id: instance for instance in found.instances}
            next_in_window = partial(trees.lock_next_in_window, connection)
            self.save(tree.tell_relatives(settled, ancestors, next_in_window, found.now))
        return saved

    def shorten_rate_limit_queues(self) -> None:
        """Free the turns that cancelled instances had reserved."""
        cancelled = (one for one in self._saved if one.instance.status == "cancelled")
        if queues := {one.before.rate_key for one in cancelled if one.before.rate_key}:
            rate_limits.shorten_queues(self.connection, queues)

    def notify(self, engine: Engine) -> None:
        engine.notifier.wake(self._wake_ups)
        offers, topics = set(), []
        for transition in self._saved:
            instance = transition.instance
            if instance.wait and instance.status == "running":
                offers.add((instance.process, instance.wait.task))
            # Whoever waits for a cancelled child finds out by polling, which spares a huge message.
            elif instance.status in SETTLED and (transition.is_step or not instance.parent_id):
                topics.append(settled_topic(instance.id))
            engine.observe(transition)
        engine.notifier.announce([*topics, *{t for offer in offers for t in offer_topics(*offer)}])


def settles_a_child(transition: Transition) -> bool:
    return transition.instance.parent_id is not None and transition.instance.status in SETTLED


def commit(
    engine: Engine, work: Callable[[Changes], T], *, horizon_ms: int = 0, atomic: bool = True
) -> T:
    """Run `work` in a transaction, then send the messages for what it saved.

    A message is sent for what falls due within the horizon; the rest is left to the reconciler.
    Work that is a single statement need not be `atomic`.
    """

    def attempt(connection: Connection) -> tuple[Changes, T]:
        changes = Changes(connection, horizon_ms)
        return changes, work(changes)

    if atomic:
        changes, result = engine.database.transaction(attempt)
    else:
        with engine.database.connection() as connection:
            changes, result = attempt(connection)
    changes.notify(engine)
    return result
