"""The instances that sleep in a rate limit's queue, and which of them is called next."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime

from stepwell_engine.machine.pacing import Deferred, RateQueue
from stepwell_engine.machine.state import Instance, Transition
from stepwell_schema.definition import PRIORITIES, Priority

_FAVOURED: dict[int, Priority] = {4: "normal", 8: "normal", 9: "low"}
_ROUND = 10
"""Of so many turns that several priorities want, these go to a lower one, so that none starves."""


def is_asleep(instance: Instance) -> bool:
    """Whether the instance waits to be called. One that is paused keeps its place meanwhile."""
    return instance.rate_key is not None and instance.due_at is None and instance.status != "paused"


def falls_asleep(transition: Transition) -> bool:
    return is_asleep(transition.instance) and not is_asleep(transition.before)


def wait(instance: Instance, deferred: Deferred) -> None:
    instance.park("rate_limit", until=deferred.until)
    instance.rate_key, instance.ticket = deferred.key, deferred.ticket


def call(
    queue: RateQueue, first: Iterable[Instance], turns: int, now: datetime
) -> list[Transition]:
    """Give out so many turns. `first` has at least that many of each priority, or all."""
    levels: dict[Priority, deque[Instance]] = {priority: deque() for priority in PRIORITIES}
    for sleeper in sorted(first, key=lambda one: (one.ticket, one.id)):
        levels[sleeper.priority].append(sleeper)
    called: list[Transition] = []
    while len(called) < turns and (wanting := [level for level in levels if levels[level]]):
        favoured = _FAVOURED.get(queue.contested)
        level = favoured if favoured in wanting else wanting[0]
        queue.contested = (queue.contested + 1) % _ROUND if len(wanting) > 1 else 0
        called.append(Transition.begin(levels[level].popleft(), now))
        wait(called[-1].instance, queue.call(now))
    return called
