"""What a family's expressions say about its values: which ones matter, and what to try for them.

Values are known by their last name alone: `input.order.total` is `total`, and a task's result or
output has the task's id. Two values that share a name get each other's clues, which costs only
a few more tries.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from stepwell_engine.machine.actions.joins import members
from stepwell_schema.checker.actions import fields_of
from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    Definition,
    Delay,
    Fetch,
    Goto,
    Task,
    child_refs,
)
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.schemas import Schema, Shape, shapes_within
from stepwell_schema.values import Json, is_number

MAX_LITERALS = 60
"""For one name."""

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_USES = {
    ("add_time", 1): "duration",
    ("add_time", 2): "zone",
    ("parse_time", 0): "instant",
    ("parse_time", 1): "zone",
    ("format_time", 2): "zone",
    ("unix_ms", 0): "instant",
    ("number", 0): "numeral",
}
"""The kind of text that an argument of a function must be, by its position."""
_CAN_FAIL = {
    *[("add_time", 1), ("add_time", 2), ("parse_time", 1), ("format_time", 1), ("format_time", 2)],
    *[("chunk", 1), ("range", 0), ("round", 1), ("format_number", 1), ("slice", 1), ("slice", 2)],
    *[("split", 1), ("replace", 1), ("match", 1)],
}
"""The arguments that a function may refuse although their type is right."""


@dataclass(slots=True)
class Clue:
    literals: list[Json] = field(default_factory=list)
    """What the value is compared or combined with."""
    patterns: list[str] = field(default_factory=list)
    uses: set[str] = field(default_factory=set)
    """`ordered`, `computed`, or a kind of text such as `duration`."""

    def take_over(self, other: "Clue") -> bool:
        """Add what another clue says, and say whether any of it was new."""
        before = len(self.literals), len(self.patterns), len(self.uses)
        # By type too, since 1 equals True.
        literals = dict.fromkeys((type(one), one) for one in self.literals + other.literals)
        self.literals = [one for _, one in literals][:MAX_LITERALS]
        self.patterns = [*dict.fromkeys(self.patterns + other.patterns)][:MAX_LITERALS]
        self.uses = self.uses | other.uses
        return before != (len(self.literals), len(self.patterns), len(self.uses))


class _Parts(NamedTuple):
    """What an expression's value is made of."""

    names: frozenset[str] = frozenset()
    literals: tuple[Json, ...] = ()


def _joined(parts: Iterable[_Parts]) -> _Parts:
    listed = list(parts)
    names = frozenset(name for one in listed for name in one.names)
    return _Parts(names, tuple(literal for one in listed for literal in one.literals))


class Clues:
    """A name *decides* if its value can choose a route, or make an expression fail."""

    def __init__(self, family: Sequence[Definition], always: Sequence[Template] = ()) -> None:
        self.headers: set[str] = set()
        """The response headers that are read."""
        self._family = {one.name: one for one in family}
        self._direct: defaultdict[str, Clue] = defaultdict(Clue)
        self._sources: defaultdict[str, set[str]] = defaultdict(set)
        """The names from which each name's value is made."""
        self._deciding: set[str] = set()
        self._task_id = ""
        self._at_task: dict[tuple[str, str], set[str]] = {}
        self._at_spawn: dict[tuple[str, str], set[str]] = {}
        self._by_tree: dict[str, set[str]] = {}
        self._from_task: dict[tuple[str, str, bool], frozenset[str]] = {}
        for definition in family:
            self._read_definition(definition)
        self._deciding = at_end = set()
        for template in always:
            self._decide(template)
        for definition in family:
            for task in definition.all_tasks.values():
                at_end |= self._with_children(definition, task) if task.side else set()
        self.at_end = self._closure(at_end)
        """The names that decide in a side task or in `always`, so even after the last task."""
        self.deciding = self._closure(
            at_end.union(*self._at_task.values(), *self._at_spawn.values())
        )
        self._merged = self._passed_to_sources()

    def of(self, name: str) -> Clue:
        return self._merged.get(name) or Clue()

    def deciding_from(self, process: str, task_id: str, has_spawned: bool) -> frozenset[str]:
        """Return the names that may still decide something, once an instance is at this task."""
        key, definition = (process, task_id, has_spawned), self._family[process]
        if key not in self._from_task:
            names, reached = set(self.at_end), []
            if task := definition.tasks.get(task_id):
                names |= self._at_task[process, task_id]
                reached = [*_onward(task)] if has_spawned else [task_id]
            seen = set(reached)
            for task in (definition.tasks[one] for one in reached):
                names |= self._with_children(definition, task)
                reached += _onward(task) - seen
                seen |= _onward(task)
            self._from_task[key] = self._closure(names)
        return self._from_task[key]

    def _with_children(self, definition: Definition, task: Task) -> set[str]:
        names = self._at_task[definition.name, task.id] | self._at_spawn[definition.name, task.id]
        if not isinstance(task.action, Child | ChildMap | ChildList):
            return names
        children = dict.fromkeys(one.process.name for one in members(task.action, 1))
        return names.union(*map(self._in_tree, children))

    def _in_tree(self, process: str) -> set[str]:
        """Return the names that decide anywhere in a process or below it."""
        if process not in self._by_tree:
            below = [process]
            for name in below:
                below += {ref.name for _, ref in child_refs(self._family[name])}.difference(below)
            tree = set(below)
            places = chain(self._at_task.items(), self._at_spawn.items())
            found = (names for (owner, _), names in places if owner in tree)
            self._by_tree[process] = set[str]().union(*found)
        return self._by_tree[process]

    def _closure(self, names: Iterable[str]) -> frozenset[str]:
        found = set(names)
        waiting = list(found)
        while waiting:
            new = self._sources.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return frozenset(found)

    def _passed_to_sources(self) -> dict[str, Clue]:
        """Give each name the clues of all the names that are made from it."""
        merged: defaultdict[str, Clue] = defaultdict(Clue)
        waiting = deque(sorted(self._direct.items()))
        while waiting:
            name, clue = waiting.popleft()
            if merged[name].take_over(clue):
                waiting += ((one, merged[name]) for one in sorted(self._sources.get(name, ())))
        return merged

    # Definitions

    def _read_definition(self, definition: Definition) -> None:
        self._deciding = in_output = set[str]()
        self._flow(definition.output, "output")
        for task in definition.all_tasks.values():
            self._deciding = self._at_task[definition.name, task.id] = set(in_output)
            self._task_id = task.owner_id
            for template, _ in fields_of(task):
                self._template(template.node)
            self._flow(task.output, task.id)
            self._flow(task.assignments, "vars")
            if task.assignments and definition.variables:
                self._read_limits(definition.variables.schema, "vars")
            for condition in (task.when, *(arm.case for arm in task.switch)):
                self._decide(condition)
            for retry in (rule.retry for rule in task.on_error if rule.retry):
                for option in (retry.attempts, retry.delay_ms, retry.factor, retry.max_delay_ms):
                    self._decide(option, "computed")
            delay = task.action.timer if isinstance(task.action, Delay) else None
            for timer in filter(None, (task.timeout, delay)):
                self._decide(timer.value, timer.kind)
                self._decide(timer.zone, "zone")
            if isinstance(task.action, Fetch):
                self._read_fetch(task.action)
            self._deciding = self._at_spawn[definition.name, task.id] = set()
            self._read_spawn(task)

    def _read_fetch(self, action: Fetch) -> None:
        self._decide(action.accepted_status)
        if action.method:
            self._use(self._template(action.method.node), "method")
        for url in (action.url, action.auth and action.auth.values.get("token_url")):
            if url and isinstance(url.node, nodes.TypedLeaf):
                self._use(self._template(url.node), "url")
            elif url and isinstance(url.node, nodes.Text):
                start = next(filter(None, url.node.parts))
                if not isinstance(start, str):
                    self._use(self._expression(start, {}), "url")

    def _read_spawn(self, task: Task) -> None:
        action = task.action
        if isinstance(action, ChildList):
            self._decide(action.concurrency, "computed")
            self._decide(action.over)
            self._read_child(action.process.name, action.over, task.id)
        elif isinstance(action, ChildMap):
            self._decide(action.concurrency, "computed")
            for key, child in action.children.items():
                self._read_child(child.process.name, child.input, key)
        elif isinstance(action, Child):
            self._read_child(action.process.name, action.input, task.id)

    def _read_child(self, process: str, given: Template | None, result: str) -> None:
        self._flow(given, "input")
        self._sources[result].add("output")
        if schema := self._family[process].input_schema:
            self._read_limits(schema, "input")
        if lock := self._family[process].lock:
            self._decide(lock.key, "computed")

    def _read_limits(self, schema: Schema, name: str) -> None:
        """Note the limits that computed values must keep, and that the checker cannot prove."""
        named = [(name, schema.node)]
        named += [one for shape in shapes_within(schema.node) for one in shape.properties.items()]
        for key, node in named:
            if isinstance(node, Shape) and node.assertions.keywords:
                limits: list[Any] = [v for one in node.assertions.keywords for v in one.values()]
                self._deciding.add(key)
                self._direct[key].literals += filter(is_number, limits)
                self._direct[key].uses |= {"ordered", "computed"}

    def _flow(self, template: Template | None, name: str) -> None:
        if template:
            self._sources[name] |= self._template(template.node).names

    def _decide(self, template: object, use: str | None = None) -> None:
        if isinstance(template, Template):
            parts = self._template(template.node)
            self._deciding |= parts.names
            self._use(parts, *filter(None, [use]))

    def _use(self, parts: _Parts, *uses: str, literals: Sequence[Json] = ()) -> None:
        for name in parts.names:
            self._direct[name].uses.update(uses)
            self._direct[name].literals += literals

    # Expressions

    def _template(self, node: nodes.TemplateNode) -> _Parts:
        match node:
            case nodes.TypedLeaf():
                return self._expression(node.expression, {})
            case nodes.Text():
                blocks = (one for one in node.parts if not isinstance(one, str))
                return _joined(self._expression(one, {}) for one in blocks)
            case nodes.ArrayTemplate():
                return _joined(map(self._template, node.items))
            case nodes.ObjectTemplate():
                for key, member in node.members.items():
                    self._sources[key] |= self._template(member).names
        return _Parts()

    def _expression(self, node: nodes.Expression, bound: Mapping[str, _Parts]) -> _Parts:
        match node:
            case nodes.Literal():
                return _Parts(literals=(node.value,))
            case nodes.Name():
                return _Parts(frozenset([node.name]))
            case nodes.Parameter():
                return bound.get(node.name, _Parts())
            case nodes.Member():
                return self._member(node, bound)
            case nodes.Index():
                target, key = (self._expression(one, bound) for one in (node.target, node.key))
                self._use(target, literals=key.literals)
                self._use(key, "computed")
                return _Parts(target.names | key.names)
            case nodes.Unary():
                names, literals = self._expression(node.operand, bound)
                return _Parts(names, (*literals, *(-one for one in literals if is_number(one))))
            case nodes.Binary():
                return self._binary(node, bound)
            case nodes.Conditional():
                condition = self._expression(node.condition, bound)
                self._deciding |= condition.names
                return _joined(self._expression(one, bound) for one in (node.then, node.otherwise))
            case nodes.ArrayLiteral():
                return _joined(self._expression(one, bound) for one in node.items)
            case nodes.ObjectLiteral():
                for name, member in node.members.items():
                    self._sources[name] |= self._expression(member, bound).names
                return _Parts()
            case nodes.Call():
                return self._call(node, bound)

    def _member(self, node: nodes.Member, bound: Mapping[str, _Parts]) -> _Parts:
        target, name = node.target, node.name
        whole = self._expression(target, bound)
        if isinstance(target, nodes.Name):
            if target.name == "self" and name in ("result", "output", "previous"):
                name = self._task_id
        elif isinstance(target, nodes.Member):
            self.headers |= {name} if target.name == "headers" else set()
        elif not isinstance(target, nodes.Parameter):
            self._sources[name] |= whole.names
        return _Parts(frozenset([name]))

    def _binary(self, node: nodes.Binary, bound: Mapping[str, _Parts]) -> _Parts:
        left, right = (self._expression(one, bound) for one in (node.left, node.right))
        both = _joined([left, right])
        if node.operator in ("&&", "||"):
            return _Parts(both.names)
        if node.operator == "??":
            return both
        if node.operator in _COMPARISONS:
            uses = ["ordered"] * (node.operator not in ("==", "!="))
            uses += ["computed"] * bool(left.names and right.names)
            self._use(both, *uses, literals=[*both.literals, *_solutions(node, both.literals)])
            return _Parts(both.names)
        self._use(both, "computed")
        if node.operator in ("/", "%"):
            self._deciding |= right.names
            self._use(right, literals=right.literals)
        return both

    def _call(self, node: nodes.Call, bound: Mapping[str, _Parts]) -> _Parts:
        arguments: list[_Parts] = []
        for position, argument in enumerate(node.arguments):
            if isinstance(argument, nodes.Lambda):
                elements = dict(zip(argument.parameters[:1], arguments, strict=False))
                arguments.append(self._expression(argument.body, {**bound, **elements}))
                continue
            arguments.append(parts := self._expression(argument, bound))
            self._use(parts, _USES.get((node.function, position), "computed"))
            if (node.function, position) in _CAN_FAIL:
                self._deciding |= parts.names
        everything = _joined(arguments)
        if node.function == "match":
            for name in arguments[0].names:
                self._direct[name].patterns += map(str, everything.literals)
        elif node.function in ("contains", "starts_with", "ends_with", "split"):
            self._use(everything, literals=everything.literals)
        return everything


def _onward(task: Task) -> set[str]:
    routes = [one.route for one in task.switch] + [one.route for one in task.on_error]
    return {route.task for route in routes if isinstance(route, Goto)}


def _solutions(comparison: nodes.Binary, literals: Sequence[Json]) -> list[Json]:
    """Return the values at which a comparison such as `x / 100 > 5` or `x - 3 == 7` may turn."""
    numbers: list[Any] = [one for one in literals if is_number(one)]
    sides = (comparison.left, comparison.right)
    if len(numbers) != 2 or not any(isinstance(one, nodes.Binary) for one in sides):
        return []
    small, large = sorted(numbers, key=abs)
    if abs(large) > 10**15:
        return []
    return [large + small, large - small, large * small, *([large // small] if small else [])]
