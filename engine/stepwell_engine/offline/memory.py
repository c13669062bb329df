"""One tree of instances in memory, in the place of Postgres. It stores, and decides nothing."""

import dataclasses
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from heapq import heappop, heappush
from itertools import count

from msgspec.structs import replace

from stepwell_engine.machine import following, locks, sleepers, slots
from stepwell_engine.machine.actions.joins import MAX_PAYLOAD_BYTES
from stepwell_engine.machine.creation import Placed, as_root, children_of
from stepwell_engine.machine.state import (
    SETTLED,
    ChildResult,
    Instance,
    NewInstance,
    NewSideRun,
    Signal,
    Status,
    Transition,
)
from stepwell_engine.machine.tree import Tree
from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.offline.locks import MemoryQueues
from stepwell_engine.offline.results import Failure
from stepwell_engine.offline.timetable import Plan, Timetable


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """All that is stored for one instance."""

    instance: Instance
    values: dict[str, str | None]
    path: list[str]
    spawns: "dict[int | None, list[Node]]" = field(default_factory=dict)
    """Its children, by the step that spawned them."""
    window: list[int] = field(default_factory=list)
    """A heap of the positions of the current children that were put in the phase `window`."""
    undos: dict[int, Undo] = field(default_factory=dict)
    signals: defaultdict[str, deque[Signal]] = field(default_factory=lambda: defaultdict(deque))
    claimed_at: datetime | None = None
    side_run: "Node | None" = None
    """The outermost side run that it is, or is below."""
    number: int = 0
    """Counts the instances of its process from 0. A side run has its owner's."""
    plan: Plan = field(default_factory=Plan)
    steps_taken: int = 0
    """How many of the plan's steps."""

    def copy(self) -> "Node":
        """Return a copy that still points to this one's relatives."""
        signals = defaultdict(deque, {task: one.copy() for task, one in self.signals.items()})
        return dataclasses.replace(
            self,
            values={**self.values},
            path=[*self.path],
            window=[*self.window],
            undos={**self.undos},
            signals=signals,
        )

    def is_claimable(self, step: int, now: datetime) -> bool:
        """Whether a wake-up for this step is not stale."""
        instance = self.instance
        is_due = instance.step == step and instance.due_at is not None and instance.due_at <= now
        return is_due and not instance.claim and instance.status != "paused"

    @property
    def next_step_at(self) -> datetime | None:
        """The plan's time for its next step that does work. A rate limit's wait is part of one."""
        has_more = self.steps_taken < len(self.plan.steps) and self.instance.phase != "rate_limit"
        return self.plan.steps[self.steps_taken] if has_more else None

    @property
    def children(self) -> "list[Node]":
        """The children of its current task."""
        return self.spawns.get(self.instance.spawn_step, [])

    @property
    def only_reminds(self) -> bool:
        """Whether it is part of the reminders of a wait that has not ended."""
        run = self.side_run and self.side_run.instance
        return bool(run and run.side and run.task != "on_end" and not run.side.is_stopped)

    def oldest_signal(self, task: str) -> Signal | None:
        return next(iter(self.signals[task]), None)

    def child_results(self) -> list[ChildResult]:
        outputs = [child.values.get(slots.OUTPUT) or "null" for child in self.children]
        fits = sum(len(output.encode()) for output in outputs) <= MAX_PAYLOAD_BYTES
        results = []
        for child, output in zip(self.children, outputs, strict=True):
            one, marks = child.instance, child.values.get(slots.MARKS)
            code, error = one.error_code, one.error
            if one.ending and not code:
                code, error = one.ending.code, one.ending.error
            status: Status = "failed" if one.apart else one.status
            results.append(
                ChildResult(
                    one.id, one.process, status, code, error, output if fits else None, marks
                )
            )
        return results


class Memory:
    def __init__(self, wake: Callable[[Node], None], timetable: Timetable | None = None) -> None:
        """`wake` is called with each node that needs a step at its due time, that sleeps in a
        rate limit's queue, or whose timeout has begun while it waits for a lock."""
        self.nodes: dict[str, Node] = {}
        self._wake = wake
        self._timetable = timetable or {}
        self._started: Counter[str] = Counter()
        self._ids_given = 0
        self._signal_ids = count(1)
        self._queues = MemoryQueues(self.instance)
        self._lock_concerns: list[str] = []
        """The instances whose entry in a lock has yet to be brought up to date."""

    def copy(self, wake: Callable[[Node], None], *, shares: Callable[[Node], bool]) -> "Memory":
        """Return a memory that changes by itself. `shares` picks the nodes that never will."""
        twin = Memory(wake, self._timetable)
        twin._started, twin._ids_given = self._started.copy(), self._ids_given
        twin._signal_ids = self._signal_ids
        twin._queues = self._queues.copy(twin.instance)
        nodes = twin.nodes = {
            id: node if shares(node) else node.copy() for id, node in self.nodes.items()
        }
        for id, node in nodes.items():
            if node is not self.nodes[id]:
                node.side_run = node.side_run and nodes[node.side_run.instance.id]
                node.spawns = {
                    step: [nodes[child.instance.id] for child in children]
                    for step, children in node.spawns.items()
                }
        return twin

    def start(self, new: NewInstance, now: datetime) -> Node:
        root = self._insert(as_root(self._new_id(), new), now)
        self._follow_locks(now)
        return root

    def claim(self, node: Node, step: int, now: datetime) -> bool:
        """Claim the step, unless the wake-up for it is stale."""
        if not node.is_claimable(step, now):
            return False
        self._put(node, replace(node.instance, claim="test"))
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

    def instances_of(self, process: str) -> list[Node]:
        found = (node for node in self.nodes.values() if node.instance.process == process)
        return [node for node in found if not node.instance.side]

    def sending(self, owner: Instance, task: str) -> Instance | None:
        """Return the owner's oldest side run that has a round of this task under way."""
        runs = [
            (one.side.is_stopped, one)
            for one in (node.instance for node in self.nodes.values())
            if one.side and one.side.is_sending and one.status not in SETTLED
            if (one.parent_id, one.task) == (owner.id, task)
        ]
        return min(runs, key=lambda pair: pair[0])[1] if runs else None

    def may_be_stopped(self, instance: Instance) -> bool:
        """Whether a definition's timeout or a join may end its wait. Neither stops an undo."""
        line = [instance]
        while not line[-1].is_top:
            line.append(self.instance(line[-1].parent_id or ""))
        for one in line:
            if one.is_undoing:
                return False
            if one.times_out_at or (one.joining and one.joining.kind != "settled"):
                return True
        return False

    # What a `Tree` reads

    def instance(self, instance_id: str) -> Instance:
        return self.nodes[instance_id].instance

    def members(self, top_id: str, statuses: Collection[Status]) -> list[Instance]:
        top = self.nodes[top_id]
        found = [top] if top.instance.status in statuses else []
        for node in found:
            children = (child for child in node.children if not child.instance.apart)
            found += [child for child in children if child.instance.status in statuses]
        return [node.instance for node in found]

    def next_in_window(self, room: Mapping[str, int]) -> list[Instance]:
        found: list[Instance] = []
        for parent_id, most in room.items():
            parent, waiting = self.nodes[parent_id], dict[int, Instance]()
            while parent.window and len(waiting) < most:
                position = heappop(parent.window)
                # The heap may still name children that have since been stopped.
                for child in parent.children[position : position + 1]:
                    if child.instance.phase == "window":
                        waiting[position] = child.instance
            found += waiting.values()
        return found

    def children_with_undos(self, parent: Instance) -> list[Instance]:
        children = (child.instance for child in self.nodes[parent.id].children)
        return [child for child in children if child.has_undos and not child.apart]

    # Saving

    def save_step(self, transition: Transition) -> None:
        """Save a step, and what it does to the instance's relatives."""
        self._write([transition])
        tree = Tree(self, transition.now)
        if transition.concerns_relatives:
            tree.follow([transition])
            self._write(tree.transitions)
        self._follow_side_runs([transition, *tree.transitions])
        self._follow_locks(transition.now)

    def save(self, transitions: Sequence[Transition]) -> None:
        self._write(transitions)
        self._follow_side_runs(transitions)
        if transitions:
            self._follow_locks(transitions[0].now)

    def _follow_locks(self, now: datetime) -> None:
        if not self._lock_concerns:
            return
        tree = Tree(self, now)
        locks.follow(tree, self._queues, [*map(self.instance, dict.fromkeys(self._lock_concerns))])
        self._write(tree.transitions)
        self._lock_concerns = []
        for one in tree.transitions:
            if one.instance.times_out_at != one.before.times_out_at:
                self._wake(self.nodes[one.instance.id])

    def _follow_side_runs(self, saved: Sequence[Transition]) -> None:
        while followed := [one for one in saved if following.concerns(one)]:
            tree = Tree(self, followed[0].now)
            following.follow(tree, followed, self._owing_below)
            self._write(saved := tree.transitions)

    def _owing_below(self, top: Instance) -> list[Instance]:
        found = [self.nodes[top.id]]
        for node in found:
            spawns = node.spawns.values() if node.instance.owes_below else ()
            found += [child for spawn in spawns for child in spawn if not child.instance.apart]
        below = (node.instance for node in found[1:] if node.instance.status in SETTLED)
        return [one for one in below if one.on_end and one.on_end.is_owed]

    def _write(self, transitions: Sequence[Transition]) -> None:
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
            node.undos |= transition.new_undos
            while len(node.undos) > (instance.undos.depth if instance.undos else 0):
                del node.undos[len(node.undos)]
            self._put(node, instance)
            if locks.concerns(transition):
                self._lock_concerns.append(instance.id)
            if transition.spawn:
                placed = children_of(transition, self._new_id)
                children = [self._insert(child, transition.now) for child in placed]
                node.spawns[instance.spawn_step] = children
            if transition.side_run:
                self._insert_side_run(node, transition.side_run)
        for transition in transitions:
            self._drop_undos_below(
                self.nodes[transition.instance.id], transition.drops_children_from
            )

    def _drop_undos_below(self, top: Node, first_step: int | None) -> None:
        pending = [(top, first_step)]
        for node, first in pending:
            steps = [step for step in node.spawns if first is not None and (step or 0) >= first]
            for child in (child for step in steps for child in node.spawns[step]):
                if (undos := child.instance.undos) and undos.newest and not child.instance.apart:
                    pending.append((child, undos.children_from))
                    dropped = replace(undos, newest=None, pending=0, children_from=None)
                    child.instance, child.undos = replace(child.instance, undos=dropped), {}

    def _insert(self, placed: Placed, now: datetime) -> Node:
        new = placed.new
        number = self._started[new.process]
        self._started[new.process] += 1
        plan = self._timetable.get((new.process, number)) or Plan()
        id = plan.id or placed.id
        if id in self.nodes:
            raise Failure(f"two instances have the id {id}; give another under `instances`")
        instance = Instance(
            id=id,
            process=new.process,
            version=plan.version or new.version,
            created_at=now,
            root_id=placed.root_id if placed.parent_id else id,
            root_process=placed.root_process,
            parent_id=placed.parent_id,
            depth=placed.depth,
            parent_step=placed.parent_step,
            position=placed.position,
            scheduled_at=new.scheduled_at,
            on_end=new.on_end,
            priority=new.priority,
            lock=new.lock,
            status=placed.status,
            task=new.task,
            phase=placed.phase,
            pool=new.pool,
            calls=new.calls,
            due_at=now if placed.is_due else None,
        )
        node = self.nodes[id] = Node(instance, {**new.values}, [new.task], number=number, plan=plan)
        node.side_run = self.nodes[placed.parent_id].side_run if placed.parent_id else None
        self._put(node, instance)
        if new.lock and placed.phase != "window":
            self._lock_concerns.append(id)
        return node

    def _insert_side_run(self, owner: Node, new: NewSideRun) -> None:
        copied = {slot: owner.values[slot] for slot in new.copies if slot in owner.values}
        node = Node(new.instance, copied | new.values, [new.instance.task], number=owner.number)
        self.nodes[new.instance.id], node.side_run = node, owner.side_run or node
        self._put(node, new.instance)

    def _put(self, node: Node, instance: Instance) -> None:
        before, node.instance = node.instance, instance
        if instance.phase == "window" and (before is instance or before.phase != "window"):
            heappush(self.nodes[instance.parent_id or ""].window, instance.position or 0)
        if (instance.due_at and not instance.claim) or sleepers.is_asleep(instance):
            self._wake(node)

    def _new_id(self) -> str:
        self._ids_given += 1
        return f"00000000-0000-7000-8000-{self._ids_given:012x}"
