"""The routes between tasks, and what is known on each: outputs that are set, and facts.

A set of outputs is an integer, with a bit for each task's index. Nothing here recurses over tasks.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from stepwell_schema.checker.guards import Facts, Guards
from stepwell_schema.definition import Definition, End, Goto, Route, Task, flow_order
from stepwell_schema.expressions import nodes


class Known(NamedTuple):
    certain: int
    possible: int
    facts: Facts


@dataclass(frozen=True, slots=True, eq=False)
class Edge:
    source: Task
    route: Route
    rule: int | None
    """Which `on_error` rule it belongs to, or None on a switch."""
    before: Facts = 0
    """What the earlier cases prove by being false."""
    proved: Facts = 0
    """That, and what its own case proves."""

    @property
    def sets_output(self) -> bool:
        return self.rule is None and self.source.output is not None


def output_bit(task: Task) -> int:
    return 1 << task.index


class Flow:
    def __init__(self, definition: Definition, guards: Guards) -> None:
        self._tasks = definition.tasks
        self._guards = guards
        self.first = definition.first_task
        self.leaving = {task.id: list(self._edges_of(task)) for task in self._tasks.values()}
        self.order = flow_order(definition)
        self.entering: dict[str, list[Edge]] = defaultdict(list)
        self.terminals: list[Edge] = []
        for task in self.order:
            for edge in self.leaving[task.id]:
                if isinstance(edge.route, Goto):
                    self.entering[edge.route.task].append(edge)
                elif isinstance(edge.route, End):
                    self.terminals.append(edge)
        self.entry = self._solve(self._possible())

    def after_output(self, task: Task, known: Known) -> Known:
        if task.output is None:
            return known
        bit = output_bit(task)
        facts = known.facts & ~self._guards.on_output(task.id)
        return Known(known.certain | bit, known.possible | bit, facts)

    def before_switch(self, task: Task, known: Known) -> Known:
        """Return what is known once the task's `output` and `set` have run."""
        after = self.after_output(task, known)
        for name in task.assigned:
            after = after._replace(facts=after.facts & ~self._guards.on_variable(name))
        return after

    def along(self, edge: Edge, known: Known) -> Known:
        """From what is known on entry to its source."""
        if edge.rule is not None:
            return known
        after = self.before_switch(edge.source, known)
        return after._replace(facts=after.facts | (edge.proved & ~self._guards.passing))

    def route_without(self, skipped: Task, goal: Task) -> list[str]:
        """The shortest way to `goal` on which `skipped` sets no output."""
        came_from: dict[str, str | None] = {self.first.id: None}
        queue = deque([self.first.id])
        while queue and goal.id not in came_from:
            for edge in self.leaving[queue.popleft()]:
                blocked = edge.source is skipped and edge.sets_output
                if (
                    isinstance(edge.route, Goto)
                    and edge.route.task not in came_from
                    and not blocked
                ):
                    came_from[edge.route.task] = edge.source.id
                    queue.append(edge.route.task)
        route = [goal.id]
        while (before := came_from.get(route[-1])) is not None:
            route.append(before)
        return route[::-1]

    def _edges_of(self, task: Task) -> Iterator[Edge]:
        before = 0
        for arm in task.switch:
            when_true = when_false = 0
            if arm.case and isinstance(arm.case.node, nodes.TypedLeaf):
                when_true, when_false = self._guards.proved(arm.case.node.expression, task.id)
            yield Edge(task, arm.route, None, before, before | when_true)
            before |= when_false
        for index, rule in enumerate(task.on_error):
            if rule.route:
                yield Edge(task, rule.route, index)

    def _next(self, task: Task) -> Iterator[tuple[Edge, Task]]:
        for edge in self.leaving[task.id]:
            if isinstance(edge.route, Goto):
                yield edge, self._tasks[edge.route.task]

    def _possible(self) -> dict[str, int]:
        """All the tasks of a loop can see the same outputs, so each loop is settled at once."""
        possible: dict[str, int] = {}
        for head in self.order:
            if head.id in possible:
                continue
            # In this order, whatever leads here and is not yet settled lies on a loop with it.
            loop, pending, outputs = {head.id}, [head.id], 0
            while pending:
                for edge in self.entering[pending.pop()]:
                    source = edge.source
                    outputs |= possible.get(source.id, 0) | (edge.sets_output << source.index)
                    if source.id not in possible and source.id not in loop:
                        loop.add(source.id)
                        pending.append(source.id)
            possible |= dict.fromkeys(loop, outputs)
        return possible

    def _solve(self, possible: dict[str, int]) -> dict[str, Known]:
        """Keep on entry to each task only what holds on every edge into it."""
        rank = {task.id: position for position, task in enumerate(self.order)}
        entry = {self.first.id: Known(0, possible[self.first.id], 0)}
        pending, queued = [0], {0}
        while pending:
            queued.remove(position := heapq.heappop(pending))
            task = self.order[position]
            for edge, target in self._next(task):
                new = self.along(edge, entry[task.id])
                old = entry.get(target.id, new)
                met = Known(old.certain & new.certain, possible[target.id], old.facts & new.facts)
                if met != entry.get(target.id):
                    entry[target.id] = met
                    if rank[target.id] not in queued:
                        queued.add(rank[target.id])
                        heapq.heappush(pending, rank[target.id])
        return entry
