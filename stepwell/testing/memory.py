"""One tree of instances in memory, in the place of Postgres. It stores, and decides nothing."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from msgspec.structs import replace

from stepwell_engine.machine import slots, tree
from stepwell_engine.machine.actions.children import MAX_PAYLOAD_BYTES
from stepwell_engine.machine.creation import Placed, children_of
from stepwell_engine.machine.state import (
    SETTLED,
    ChildResult,
    Instance,
    NewInstance,
    Signal,
    Status,
    Transition,
)


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """All that is stored for one instance."""

    instance: Instance
    values: dict[str, str | None]
    path: list[str]
    children: "list[Node]" = field(default_factory=list)
    """Of its latest spawn."""
    window: "deque[Node]" = field(default_factory=deque)
    """Those of them that are in the phase `window`, in order."""
    signals: defaultdict[str, deque[Signal]] = field(default_factory=lambda: defaultdict(deque))
    claimed_at: datetime | None = None

    def oldest_signal(self, task: str) -> Signal | None:
        return next(iter(self.signals[task]), None)

    def child_results(self) -> list[ChildResult]:
        outputs = [child.values.get(slots.OUTPUT) or "null" for child in self.children]
        fits = sum(len(output.encode()) for output in outputs) <= MAX_PAYLOAD_BYTES
        results = []
        for child, output in zip(self.children, outputs, strict=True):
            one, marks = child.instance, child.values.get(slots.MARKS)
            ending = one.id, one.process, one.status, one.error_code, one.error
            results.append(ChildResult(*ending, output if fits else None, marks))
        return results


class Memory:
    def __init__(self, wake: Callable[[Node], None]) -> None:
        """`wake` is called with each node that needs a step at its due time."""
        self.nodes: dict[str, Node] = {}
        self._instances: dict[str, Instance] = {}
        self._wake = wake
        self._numbers, self._signal_ids = count(1), count(1)

    def start(self, new: NewInstance, now: datetime) -> Node:
        root_id = self._new_id()
        return self._insert(Placed(id=root_id, new=new, root_id=root_id), now)

    def claim(self, node: Node, step: int, now: datetime) -> bool:
        """Claim the step, unless the wake-up for it is stale."""
        instance = node.instance
        is_due = instance.step == step and instance.due_at is not None and instance.due_at <= now
        if not is_due or instance.claim or instance.status == "paused":
            return False
        self._put(node, replace(instance, claim="test"))
        node.claimed_at = now
        return True

    def grant(self, node: Node, worker: str, expires: datetime) -> None:
        """Give an outside worker a claim on the node's wait."""
        instance, wait = node.instance, node.instance.wait
        assert wait, "only a wait can be claimed"
        wait = replace(wait, claims=wait.claims + 1, claimed_by=worker, claim_expires=expires)
        due_at = min(expires, wait.deadline or expires)
        step = instance.step + (due_at != instance.due_at)
        self._put(node, replace(instance, wait=wait, due_at=due_at, step=step))

    def members(self, root: Node, statuses: Collection[Status]) -> list[Instance]:
        """Return the instances that have these statuses, parents before their children."""
        found = [root] if root.instance.status in statuses else []
        for node in found:
            found += [child for child in node.children if child.instance.status in statuses]
        return [node.instance for node in found]

    def save_step(self, transition: Transition) -> None:
        """Save a step, and what it does to the instance's relatives."""
        self.save([transition])
        instance, now = transition.instance, transition.now
        if instance.parent_id and instance.status in SETTLED:
            self.save(tree.tell_relatives([instance], self._instances, self._next_in_window, now))

    def save(self, transitions: Sequence[Transition]) -> None:
        for transition in transitions:
            instance = transition.instance
            node = self.nodes[instance.id]
            node.values |= transition.values
            for buffered in node.signals.values() if transition.used_signal else ():
                if buffered and buffered[0].id == transition.used_signal:
                    buffered.popleft()
            if transition.new_signal:
                task, answer = transition.new_signal
                node.signals[task].append(Signal(next(self._signal_ids), answer))
            if instance.phase == "window" and transition.before.phase != "window":
                self.nodes[instance.parent_id or ""].window.append(node)
            self._put(node, instance)
            if transition.spawn:
                placed = children_of(transition, self._new_id)
                node.children = [self._insert(child, transition.now) for child in placed]
                node.window = deque(one for one in node.children if one.instance.phase == "window")

    def _next_in_window(self, room: Mapping[str, int]) -> list[Instance]:
        windows = [(self.nodes[parent].window, most) for parent, most in room.items()]
        nodes = [each.popleft() for each, most in windows for _ in range(min(most, len(each)))]
        return [node.instance for node in nodes if node.instance.phase == "window"]

    def _insert(self, placed: Placed, now: datetime) -> Node:
        new = placed.new
        instance = Instance(
            id=placed.id,
            process=new.process,
            version=new.version,
            created_at=now,
            root_id=placed.root_id,
            parent_id=placed.parent_id,
            depth=placed.depth,
            position=placed.position,
            status=placed.status,
            task=new.task,
            phase=placed.phase,
            pool=new.pool,
            calls=new.calls,
            due_at=now if placed.is_due else None,
        )
        node = self.nodes[placed.id] = Node(instance, {**new.values}, [new.task])
        self._put(node, instance)
        return node

    def _put(self, node: Node, instance: Instance) -> None:
        node.instance = self._instances[instance.id] = instance
        if instance.due_at and not instance.claim:
            self._wake(node)

    def _new_id(self) -> str:
        return f"00000000-0000-7000-8000-{next(self._numbers):012x}"
