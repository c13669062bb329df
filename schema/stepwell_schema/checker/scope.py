"""The names that a template can read, and their types."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from stepwell_schema.checker import actions
from stepwell_schema.checker.flow import Edge, Flow, Known, output_bit
from stepwell_schema.checker.guards import Guards
from stepwell_schema.definition import Definition, External, Fetch, Rules, Task
from stepwell_schema.definition.model import Side, event_of
from stepwell_schema.expressions.nodes import ROOTS
from stepwell_schema.problems import did_you_mean
from stepwell_schema.schemas import Schema
from stepwell_schema.types import SchemaTypes
from stepwell_schema.types.algebra import literal, member_of, union
from stepwell_schema.types.model import (
    INTEGER,
    NEVER,
    NULL,
    SECRET,
    STRING,
    UNDECLARED,
    UNKNOWN,
    Member,
    Object,
    Type,
    array_of,
    flatten,
    object_of,
    record,
)
from stepwell_schema.values import dumps

_INSTANCE = record(
    id=STRING,
    root_id=STRING,
    process=STRING,
    version=INTEGER,
    started_at=INTEGER,
    scheduled_at=INTEGER | NULL,
)
_TASK = record(id=STRING, attempt=INTEGER, key=STRING)
_WAIT = record(count=INTEGER, token=STRING, url=STRING | SECRET)
END_STATUSES = ("completed", "raised", "failed", "cancelled")
_RULE_ERROR = record(
    code=STRING,
    message=STRING,
    path=STRING | NULL,
    workflow_id=STRING,
    task_id=STRING | NULL,
    timestamp=STRING,
)
_MAX_ROUTE_SHOWN = 7


class NotInScope(Exception):
    def __init__(self, message: str, advice: Callable[[], str] = str) -> None:
        self.message = message
        self.advice = advice


class World:
    """What all the templates of a definition share."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.schemas = SchemaTypes()
        self.guards = Guards()
        self.flow = Flow(definition, self.guards)
        self.outputs: dict[str, Type] = {}
        self.output: Type = NULL
        """Of the process, once that has been inferred."""
        self.patterns: set[str] = set()
        """The regular expressions that calls of `match` have, whose number is limited."""
        self._results: dict[str, Type] = {}
        self._caught: dict[Edge, set[Schema | None]] = {}

    def result_of(self, task: Task) -> Type:
        if task.id not in self._results:
            self._results[task.id] = actions.result_of(task.action, self.schemas)
        return self._results[task.id]

    def error_edges(self, task: Task) -> list[Edge]:
        return [edge for edge in self.flow.entering[task.id] if edge.rule is not None]

    def is_entered_normally(self, task: Task) -> bool:
        edges = self.flow.entering[task.id]
        return task is self.flow.first or any(edge.rule is None for edge in edges)

    def error_data(self, edges: Iterable[Edge]) -> Type | None:
        """None if no error that comes along these edges has any."""
        schemas: set[Schema | None] = set()
        for edge in edges:
            if edge not in self._caught and edge.rule is not None:
                self._caught[edge] = actions.payloads_caught(edge.source, edge.rule)
            schemas |= self._caught[edge]
        if not any(schemas):
            return None
        return union(self.schemas.of(schema) if schema else NULL for schema in schemas)

    def errors_at(self, terminal: Edge) -> list[Edge]:
        return [terminal] if terminal.rule is not None else self.error_edges(terminal.source)

    @cached_property
    def variables(self) -> Type:
        variables = self.definition.variables
        return _unset_as_null(self.schemas.of(variables.schema)) if variables else NEVER

    @cached_property
    def errors_at_ends(self) -> set[Edge]:
        return {edge for terminal in self.flow.terminals for edge in self.errors_at(terminal)}

    @cached_property
    def data_at_ends(self) -> bool:
        return self.error_data(self.errors_at_ends) is not None

    @cached_property
    def outputs_at_ends(self) -> int:
        possible = 0
        for edge in self.flow.terminals:
            possible |= self.flow.along(edge, self.flow.entry[edge.source.id]).possible
        return possible


@dataclass(frozen=True, slots=True)
class Scope:
    world: World
    task: Task
    known: Known
    sees_result: bool = field(default=False, kw_only=True)
    sees_output: bool = field(default=False, kw_only=True)
    in_switch: bool = field(default=False, kw_only=True)
    caught: Edge | None = field(default=None, kw_only=True)
    """The rule whose error has just been caught."""
    at_end: bool = field(default=False, kw_only=True)
    """It is the process output, at one of the terminals."""
    side: Side | None = field(default=None, kw_only=True)

    @property
    def own(self) -> str | None:
        """The task whose output `self.output` is."""
        return self.task.id if self.sees_output else None

    def root(self, name: str) -> Type:
        definition = self.world.definition
        match name:
            case "outputs" | "vars" | "error" if self.side == "on_end":
                raise _not_at_end(name)
            case "wait" if self.side == "notify":
                return _WAIT
            case "ending" if self.side == "on_end":
                text, output = STRING | NULL, self.world.output | NULL
                return record(
                    status=union(map(literal, END_STATUSES)),
                    error_code=text,
                    error=text,
                    output=output,
                )
            case "wait" | "ending":
                place = "a task's `notify`" if name == "wait" else "`on_end`"
                message = f"`{name}` can be read only in {place}"
                raise NotInScope(message, lambda: self._declared_as(name))
            case "input" if definition.input_schema:
                return self.world.schemas.of(definition.input_schema)
            case "config" if definition.config:
                return _unset_as_null(self.world.schemas.of(definition.config.schema))
            case "vars" if definition.variables:
                return self.world.variables
            case "input" | "config" | "vars":
                raise NotInScope(f"`{name}` is not declared; add `{name}_schema` to the definition")
            case "instance":
                return _INSTANCE
            case "now":
                return INTEGER
            case "task":
                return _TASK
            case "error":
                return self._error()
            case "outputs":
                return object_of(self._outputs())
            case "self":
                return record(**{member: self.of_self(member) for member in self._members()})
        raise NotInScope(f"unknown name `{name}`", lambda: self._meant_by(name))

    def has(self, name: str) -> bool:
        """Whether it is a root that can be read here."""
        if name == "self":
            return self.sees_result
        try:
            self.root(name)
        except NotInScope:
            return False
        return True

    def _meant_by(self, name: str) -> str:
        near = self._declared_as(name) or did_you_mean(name, ROOTS)
        return near or f"; text needs quotes, as in {dumps(name)}"

    def _declared_as(self, name: str) -> str:
        schema = self.world.definition.input_schema
        arms = flatten(self.world.schemas.of(schema)) if schema else NEVER
        if any(isinstance(arm, Object) and name in arm.members for arm in arms):
            return f"; did you mean `input.{name}`?"
        if (variables := self.world.definition.variables) and name in variables.initial:
            return f"; did you mean `vars.{name}`?"
        return f"; did you mean `outputs.{name}`?" if name in self.world.outputs else ""

    # outputs

    def output(self, name: str) -> Type:
        if self.side == "on_end":
            raise _not_at_end("outputs")
        task = self.world.definition.tasks.get(name)
        if task is None:
            known = self.world.definition.tasks
            raise NotInScope(f"there is no task {dumps(name)}", lambda: did_you_mean(name, known))
        if task.output is None:
            raise NotInScope(
                f"task {dumps(name)} exports nothing; give it an `output` or a `result_schema`"
            )
        bit = output_bit(task)
        if self.known.possible & bit:
            return self.world.outputs[name] | (NEVER if self.known.certain & bit else NULL)
        if self.at_end and self.world.outputs_at_ends & bit:
            return NULL
        raise NotInScope(f"task {dumps(name)} sets its output on no route that leads here")

    def _outputs(self) -> dict[str, Member]:
        return {
            task.id: Member(
                self.world.outputs[task.id], bool(self.known.certain & output_bit(task))
            )
            for task in self.world.flow.order
            if self.known.possible & output_bit(task)
        }

    def why_unset(self, name: str) -> str | None:
        flow, task = self.world.flow, self.world.definition.tasks[name]
        if self.known.certain & output_bit(task):
            return None
        route = flow.route_without(task, self.task) + ["end"] * self.at_end
        if task is self.task and not self.at_end:
            return f"{dumps(name)} has no output before its first pass"
        fate = "fails" if name in route else "is skipped"
        if len(route) > _MAX_ROUTE_SHOWN:
            route = [*route[:2], "…", *route[3 - _MAX_ROUTE_SHOWN :]]
        return f"{dumps(name)} {fate} on the route {' → '.join(route)}"

    def why_variable_is_null(self, name: str) -> str | None:
        variables = self.world.definition.variables
        has_default = variables and name in variables.defaults
        return None if has_default else f"{dumps(name)} has no `default` in `vars_schema`"

    # self

    def _members(self) -> list[str]:
        if not self.sees_result:
            raise NotInScope(
                "`self` can be read only in a task's `output`, `set`, `switch` and `undo`"
            )
        names = ["result", "previous"]
        names += ["status", "headers"] * isinstance(self.task.action, Fetch)
        names += ["errors"] * isinstance(self.task.action, Rules)
        names += ["actor"] * isinstance(self.task.action, External)
        names += ["event"] * bool(event_of(self.task.action))
        return names + ["output"] * (self.sees_output and self.task.output is not None)

    def of_self(self, name: str) -> Type:
        members, task = self._members(), self.task
        if name not in members:
            reasons = {
                "output": ", since only the `set` and `switch` of a task with an output see that",
                "status": ", since only a fetch has that",
                "headers": ", since only a fetch has that",
                "errors": ", since only a `rules` task has that",
                "actor": ", since only an external task has that",
                "event": ", since only an external task with an `event` has that",
            }
            advice = reasons.get(name) or did_you_mean(name, members)
            raise NotInScope(f"`self` has no {dumps(name)} here{advice}")
        match name:
            case "status":
                return INTEGER
            case "headers":
                return actions.STRING_MAP
            case "errors":
                return array_of(_RULE_ERROR)
            case "actor":
                return STRING | NULL
            case "event" if event := event_of(task.action):
                return union(map(literal, event.names))
            case "output":
                return self.world.outputs[task.id]
            case "previous":
                again = self.world.flow.entry[task.id].possible & output_bit(task)
                return self.world.outputs[task.id] | NULL if again else NULL
        result = self.world.result_of(task)
        if result != UNDECLARED or self.in_switch:
            return result
        if isinstance(task.action, External):
            return UNKNOWN
        raise NotInScope(
            "the result is not declared, so only the `switch` can read it; "
            "add a `result_schema`, which may be `{}` to pass it on whole"
        )

    # error

    def _error(self) -> Type:
        world = self.world
        edges = [self.caught] if self.caught else world.error_edges(self.task)
        if not edges:
            if self.at_end and world.errors_at_ends:
                return NULL
            raise NotInScope(
                "`error` can be read only in a task that an `on_error` rule routes to; "
                "carry what later tasks need in that task's `output`"
            )
        members = dict.fromkeys(["code", "message", "task"], Member(STRING))
        members["child_key"] = Member(STRING, present=False)
        members["child_index"] = Member(INTEGER, present=False)
        if (data := world.error_data(edges)) is not None:
            members["data"] = Member(data, present=not data >= NULL)
        elif self.at_end and world.data_at_ends:
            members["data"] = Member(NEVER, present=False)
        always = self.caught or not world.is_entered_normally(self.task)
        return object_of(members) | (NEVER if always else NULL)


def _not_at_end(name: str) -> NotInScope:
    return NotInScope(
        f"`on_end` cannot read `{name}`; it has `input`, `config`, `instance` and `ending`, "
        "so put what it needs in the definition's `output`"
    )


def _unset_as_null(config: Type) -> Type:
    """A variable that is not set is there all the same, as null."""
    objects = [arm for arm in flatten(config) if isinstance(arm, Object)]
    marks = flatten(config).difference(objects)
    return marks.union(
        *(object_of({key: Member(member_of(arm, key)) for key in arm.members}) for arm in objects)
    )
