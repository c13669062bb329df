"""The locks of an offline run, kept as `stepwell_engine.store.locks` keeps them in Postgres."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import islice

from stepwell_engine.machine.lock_queue import HandOver, Queue, Waiter
from stepwell_engine.machine.state import Instance
from stepwell_schema.definition import PRIORITIES, Priority


@dataclass(slots=True, eq=False)
class _Place:
    """What a holder shares with its descendants."""

    limit: int
    users: int = 1


@dataclass(slots=True)
class _Lock:
    waiters: defaultdict[Priority, dict[str, Waiter]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    places: list[_Place] = field(default_factory=list)
    passes: dict[Priority, int] = field(default_factory=dict)
    untold: set[str] = field(default_factory=set)


class MemoryQueues:
    def __init__(self, instance: Callable[[str], Instance]) -> None:
        self._instance = instance
        self._locks: defaultdict[str, _Lock] = defaultdict(_Lock)
        self._places: dict[str, _Place] = {}

    def copy(self, instance: Callable[[str], Instance]) -> "MemoryQueues":
        twin = MemoryQueues(instance)
        if self._locks:
            twin._locks, twin._places = deepcopy((self._locks, self._places))
        return twin

    def _digest_of(self, instance_id: str) -> str:
        lock = self._instance(instance_id).lock
        assert lock, "only an instance with a lock has an entry"
        return lock.digest

    def _leave_queue(self, instance_id: str) -> Waiter | None:
        waiters = self._locks[self._digest_of(instance_id)].waiters
        return waiters[self._instance(instance_id).priority].pop(instance_id, None)

    def _give(self, instance_id: str, place: _Place) -> None:
        self._places[instance_id] = place
        self._locks[self._digest_of(instance_id)].untold.add(instance_id)

    def open(self, digests: Collection[str]) -> None:
        """Forget the passes of a lock that has fallen out of use."""
        for lock in (self._locks[digest] for digest in digests):
            if not (lock.places or any(lock.waiters.values())):
                lock.passes = {}

    def remove(self, ids: Collection[str]) -> None:
        for id in ids:
            self._leave_queue(id)
            if place := self._places.pop(id, None):
                place.users -= 1
                if not place.users:
                    self._locks[self._digest_of(id)].places.remove(place)

    def add(self, waiters: Sequence[Instance]) -> None:
        for one in waiters:
            if place := self._places.get(one.id):
                self._give(one.id, place)
            elif one.lock:
                waiter = Waiter(one.id, one.priority, one.lock.limit)
                self._locks[one.lock.digest].waiters[one.priority][one.id] = waiter

    def holders_above(self, parent_ids: Collection[str]) -> dict[tuple[str, str], str]:
        found = {}
        for parent_id in parent_ids:
            above: str | None = parent_id
            while above:
                if above in self._places:
                    found[parent_id, self._digest_of(above)] = above
                above = self._instance(above).parent_id
        return found

    def share(self, holders: Mapping[str, str]) -> None:
        for id, holder in holders.items():
            if self._leave_queue(id):
                self._places[holder].users += 1
                self._give(id, self._places[holder])

    def read(self, digests: Collection[str]) -> list[Queue]:
        return [self._queue(digest, self._locks[digest]) for digest in digests]

    def _queue(self, digest: str, lock: _Lock) -> Queue:
        waiters: list[Waiter] = []
        for level in PRIORITIES:
            line = lock.waiters[level].values()
            awake = (one for one in line if self._instance(one.id).status != "paused")
            if first := next(awake, None):
                waiters += [first, *islice(awake, first.limit)]
        limit = min((place.limit for place in lock.places), default=None)
        return Queue(digest, len(lock.places), limit, lock.passes, waiters)

    def grant(self, hand_overs: Sequence[HandOver]) -> None:
        for digest, admitted, passes in hand_overs:
            self._locks[digest].passes = passes
            for waiter in filter(None, map(self._leave_queue, admitted)):
                self._give(waiter.id, place := _Place(waiter.limit))
                self._locks[digest].places.append(place)

    def take_untold(self, digests: Collection[str]) -> list[Instance]:
        untold = [self._instance(id) for digest in digests for id in self._locks[digest].untold]
        for digest in digests:
            self._locks[digest].untold.clear()
        return sorted(untold, key=lambda one: (one.depth, one.id))
