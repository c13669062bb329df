"""A definition as nodes and edges, for whatever draws it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    Definition,
    Delay,
    End,
    External,
    Fetch,
    Goto,
    Route,
    Rules,
    Stop,
    Task,
    flow_order,
)
from stepwell_schema.definition.model import Side, event_of, join_of

_ACTION_KINDS: dict[type, str] = {
    Fetch: "fetch",
    Delay: "delay",
    Child: "child",
    ChildMap: "child_map",
    ChildList: "child_list",
    External: "external",
    Rules: "rules",
    type(None): "switch",
}


@dataclass(frozen=True, slots=True)
class Node:
    kind: str
    """`start`, the type of a task's action, `switch` without one, or `end`, `raise` or `panic`."""
    task: str | None = None
    """The task that it is, or that ends so. Tasks share no endings, which keeps edges short."""
    code: str = ""
    """Of a `raise` or a `panic`."""
    calls: str = ""
    """The process or ruleset that the action runs, if it is just one."""
    events: tuple[str, ...] = ()
    """The names of the events that it waits for. Its kind is then `event`."""
    assignee: str = ""
    """As it is written."""
    excludes: bool = False
    only_once: bool = False
    retries: bool = False
    sets: tuple[str, ...] = ()
    """The variables that the task sets."""
    commit: bool = False
    join: str = ""
    """Empty for the default."""

    @property
    def is_ending(self) -> bool:
        return self.kind in ("end", "raise", "panic")

    @property
    def is_task(self) -> bool:
        return self.task is not None and not self.is_ending

    @property
    def name(self) -> str:
        return str(self.task) if self.is_task else f"{self.kind} {self.code}".strip()

    @property
    def summary(self) -> str:
        """What a task does, in a few words."""
        notes = [f"for {self.assignee}"] * bool(self.assignee) + ["excludes"] * self.excludes
        notes += ["commit"] * self.commit + [f"join {self.join}"] * bool(self.join)
        notes += ["only once"] * self.only_once + ["retries"] * self.retries
        notes += [f"sets {', '.join(self.sets)}"] * bool(self.sets)
        subject = self.calls or " or ".join(self.events)
        return " · ".join([f"{self.kind} {subject}".strip(), *notes])


@dataclass(frozen=True, slots=True)
class Edge:
    """All the switch arms, or all the error rules, that lead from one node to another."""

    source: Node
    target: Node
    conditions: tuple[str, ...] = ()
    """The cases or error codes, of which any will do. Empty when a switch has no choice."""
    is_error: bool = False
    is_loop: bool = False
    side: Side | None = None
    """It is no route, but ties a task to its side task."""

    @property
    def label(self) -> str:
        if self.side:
            return self.side
        return ", ".join(self.conditions) if self.is_error else " or ".join(self.conditions)


@dataclass(frozen=True, slots=True)
class Flowchart:
    nodes: tuple[Node, ...]
    """The start, then the tasks as written, each followed by its side tasks, then the endings."""
    edges: tuple[Edge, ...]
    """But for loops, a node's incoming edges all come before its outgoing ones."""


def flowchart(definition: Definition) -> Flowchart:
    start = Node("start")
    tasks = {task.id: _node(task) for task in definition.all_tasks.values()}
    edges = [Edge(start, tasks[definition.first_task.id])]
    passed = set()
    for task in flow_order(definition, as_written=True):
        passed.add(tasks[task.id])
        conditions: dict[tuple[Node, bool], list[str]] = defaultdict(list)
        for route, is_error, texts in _routes(task):
            target = tasks[route.task] if isinstance(route, Goto) else _ending(task, route)
            conditions[target, is_error] += texts
        edges += (
            Edge(tasks[task.id], target, tuple(texts), is_error, is_loop=target in passed)
            for (target, is_error), texts in conditions.items()
        )
        for side_task in task.side_tasks:
            passed.add(tasks[side_task.id])
            edges.append(Edge(tasks[task.id], tasks[side_task.id], side=side_task.side))
    if on_end := definition.on_end:
        # It follows every ending, also those that are not drawn, so it is tied to the start.
        passed.add(tasks[on_end.id])
        edges.append(Edge(start, tasks[on_end.id], side=on_end.side))
    endings = dict.fromkeys(edge.target for edge in edges if edge.target.is_ending)
    reached = (node for node in tasks.values() if node in passed)
    return Flowchart((start, *reached, *endings), tuple(edges))


def _node(task: Task) -> Node:
    match task.action:
        case Child(process=called) | ChildList(process=called) | Rules(ruleset=called):
            calls = called.name
        case _:
            calls = ""
    # A side task has a rule whatever its action, but only a fetch gets the codes in it.
    retries = any(rule.retry for rule in task.on_error) and (task.calls or not task.side)
    join, event = join_of(task.action), event_of(task.action)
    return Node(
        "event" if event else _ACTION_KINDS[type(task.action)],
        task.id,
        calls=calls,
        events=event.names if event else (),
        assignee=_assignee(task.action) if isinstance(task.action, External) else "",
        excludes=isinstance(task.action, External) and task.action.exclude is not None,
        only_once=task.only_once,
        retries=retries,
        sets=task.assigned,
        commit=task.commit,
        join=join if join and join != "all" else "",
    )


def _assignee(action: External) -> str:
    source = action.assignee.source if action.assignee else []
    names = filter(None, source if isinstance(source, list) else [source])
    return " or ".join(str(name).strip().removeprefix("$:").strip() for name in names)


def _ending(task: Task, route: End | Stop) -> Node:
    return Node("end", task.id) if isinstance(route, End) else Node(route.kind, task.id, route.code)


def _routes(task: Task) -> Iterator[tuple[Route, bool, list[str]]]:
    for arm in task.switch:
        otherwise = ["otherwise"] if len(task.switch) > 1 else []
        yield arm.route, False, [str(arm.case.source)] if arm.case else otherwise
    for index, rule in enumerate(task.on_error):
        if rule.route:
            yield (
                rule.route,
                True,
                [*rule.patterns] or ["any other error" if index else "any error"],
            )
