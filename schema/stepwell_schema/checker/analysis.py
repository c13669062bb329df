"""Checking a whole definition: every slot, the process output, and the fit of its children."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from weakref import WeakKeyDictionary

from stepwell_schema.checker import actions, variables
from stepwell_schema.checker.credential_paths import ValuePath, credential_paths, paths_into
from stepwell_schema.checker.flow import Known, output_bit
from stepwell_schema.checker.outputs import infer_outputs, output_scope
from stepwell_schema.checker.scope import Scope, World
from stepwell_schema.checker.templates import Finding, TemplateCheck, misfit_text
from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    ChildRef,
    Definition,
    External,
    Fetch,
    Stop,
    Task,
)
from stepwell_schema.definition.bodies import FORM_BODY_FAULT, is_form
from stepwell_schema.definition.people import SECRET_NAME
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.labels import SECRET_LABEL
from stepwell_schema.problems import Path, Problem
from stepwell_schema.schemas import Schema
from stepwell_schema.types import SchemaTypes
from stepwell_schema.types.algebra import union
from stepwell_schema.types.fit import misfit
from stepwell_schema.types.model import (
    BOOLEAN,
    INTEGER,
    NEVER,
    NULL,
    SCALAR,
    STRING,
    UNKNOWN,
    Type,
    array_of,
    holds_secret,
    kinds_of,
    object_of,
)
from stepwell_schema.values import dumps

_MAX_ADVISED = 100


@dataclass(frozen=True, slots=True)
class Inference:
    problems: list[Problem]
    outputs: Mapping[str, Type]
    """Of each task that exports one."""
    output: Type | None
    _templates: Mapping[Template, Type]
    _schemas: SchemaTypes

    def type_of(self, template: Template) -> Type:
        """Empty for a template that no route reaches."""
        return self._templates.get(template, NEVER)

    def type_of_schema(self, schema: Schema) -> Type:
        return self._schemas.of(schema)


_inferred: WeakKeyDictionary[Definition, Inference] = WeakKeyDictionary()


def infer(definition: Definition) -> Inference:
    return _inferred.get(definition) or _Analysis(definition).inference


def check_types(
    definition: Definition, find: Callable[[ChildRef], Definition | None]
) -> list[Problem]:
    """`find` gives the version that a child resolves to. One that it lacks is passed over."""
    analysis = _Analysis(definition)
    itself = ChildRef(definition.name, 0)
    find_once = cache(lambda ref: definition if ref == itself else find(ref))
    findings = []
    reached = [one for task in analysis.world.flow.order for one in (task, *task.side_tasks)]
    for path, child in chain(*map(_children_of, filter(None, [*reached, definition.on_end]))):
        if found := find_once(child.process):
            findings += analysis.fit(path, child, found)
    return analysis.inference.problems + analysis.problems(findings)


def _children_of(task: Task) -> Iterator[tuple[Path, Child | ChildList]]:
    path: Path = (*task.path, "action")
    if isinstance(task.action, (Child, ChildList)):
        yield path, task.action
    elif isinstance(task.action, ChildMap):
        for key, child in task.action.children.items():
            yield (*path, "children", key), child


class _Analysis:
    def __init__(self, definition: Definition) -> None:
        self.world = world = World(definition)
        self._checks: dict[Template, TemplateCheck] = {}
        self._tests: dict[nodes.Expression, Finding | None] = {}
        self._findings = infer_outputs(world)
        for task in world.flow.order:
            self._check_task(task)
        if definition.labels:
            self._check_labels(definition)
        if definition.lock:
            at_start = Scope(world, world.flow.first, Known(0, 0, 0))
            self._check(definition.lock.key, at_start, STRING | INTEGER)
        output = None
        if definition.output:
            output = world.output = self._check_output(definition.output)
        if definition.on_end:
            self._check_on_end(definition.on_end)
        types = {template: check.type for template, check in self._checks.items()}
        if definition.output:
            types[definition.output] = world.output
        problems = self.problems([*self._findings, *filter(None, self._tests.values())])
        self.inference = Inference(problems, world.outputs, output, types, world.schemas)
        _inferred[definition] = self.inference

    def _check(self, template: Template, scope: Scope, wanted: Type = UNKNOWN) -> Type:
        check = self._checks[template] = TemplateCheck(template, scope)
        # The rules engine checks its message itself, so what is unknown here can wait until then.
        lenient = wanted is actions.RULES_MESSAGE
        self._findings += check.findings + check.mismatch(wanted, unknown_fits=lenient)
        for test, finding in check.tests.items():
            # The process output is checked at each end, and a test need only hold at one.
            self._tests[test] = self._tests.get(test, finding) and finding
        return check.type

    def _check_task(self, task: Task) -> None:
        world, flow = self.world, self.world.flow
        entry = flow.entry[task.id]
        self._check_action(task, Scope(world, task, entry))
        if task.notify:
            self._check_action(task.notify, Scope(world, task, entry, side="notify"))
        if task.output:
            self._check(task.output, output_scope(world, task))

        if task.assignments:
            self._check_set(task, task.assignments)

        after = flow.before_switch(task, entry)
        switch = Scope(world, task, after, sees_result=True, sees_output=True, in_switch=True)
        if task.undo:
            self._check_action(task.undo, switch)

        def knowing(facts: int) -> Scope:
            return replace(switch, known=after._replace(facts=after.facts | facts))

        edges = flow.leaving[task.id]
        for arm, edge in zip(task.switch, edges, strict=False):
            if arm.case:
                self._check(arm.case, knowing(edge.before), BOOLEAN)
        for edge in edges:
            if isinstance(edge.route, Stop):
                in_rule = Scope(world, task, entry, caught=edge)
                scope = knowing(edge.proved) if edge.rule is None else in_rule
                self._check(edge.route.message, scope, STRING)

    def _check_action(self, task: Task, scope: Scope) -> None:
        for template, wanted in actions.fields_of(task):
            self._check(template, scope, wanted)
        if isinstance(task.action, Fetch):
            self._check_form(task.action)
        for template in task.action.people if isinstance(task.action, External) else ():
            if self._is_secret(template):
                self._findings.append(Finding(template.path, SECRET_NAME))

    def _check_on_end(self, task: Task) -> None:
        scope = Scope(self.world, self.world.flow.first, Known(0, 0, 0), side="on_end")
        if task.when:
            self._check(task.when, scope, BOOLEAN)
        self._check_action(task, scope)

    def _check_form(self, action: Fetch) -> None:
        """The reader has refused a body that is written out as an object; this one is computed."""
        body, headers = action.body, action.headers
        if body and headers and isinstance(body.node, nodes.TypedLeaf) and is_form(headers.source):
            kinds = kinds_of(self._checks[body].type) - {"null"}
            if kinds and kinds <= {"array", "object"}:
                self._findings.append(Finding(body.path, FORM_BODY_FAULT))

    def _check_set(self, task: Task, template: Template) -> None:
        world = self.world
        known = world.flow.after_output(task, world.flow.entry[task.id])
        scope = Scope(world, task, known, sees_result=True, sees_output=True)
        wanted = variables.assignable(world.variables, template) if world.variables else UNKNOWN
        self._check(template, scope, wanted)
        self._findings += variables.undeclared_names(task, world.definition.variables)

    def _check_labels(self, definition: Definition) -> None:
        scope = Scope(self.world, self.world.flow.first, Known(0, 0, 0))
        for template in definition.labels.values():
            self._check(template, scope, SCALAR | NULL)
            if self._is_secret(template):
                self._findings.append(Finding(template.path, SECRET_LABEL))

    def _is_secret(self, checked: Template) -> bool:
        is_credential = not self._credentials.isdisjoint(paths_into(checked.node, ()))
        return is_credential or holds_secret(self._checks[checked].type)

    @cached_property
    def _credentials(self) -> set[ValuePath]:
        return {path for _, path in credential_paths(self.world.definition) if path[0] != "self"}

    def _check_output(self, template: Template) -> Type:
        flow, types = self.world.flow, []
        for edge in flow.terminals:
            known = flow.along(edge, flow.entry[edge.source.id])
            caught = None if edge.rule is None else edge
            scope = Scope(self.world, edge.source, known, caught=caught, at_end=True)
            types.append(self._check(template, scope))
        if not flow.terminals:
            # It never runs, but a mistake in it should not wait for the day that it does.
            every = sum(output_bit(task) for task in flow.order if task.output)
            self._check(
                template, Scope(self.world, flow.first, Known(every, every, 0), at_end=True)
            )
        return union(types)

    def fit(self, path: Path, child: Child | ChildList, found: Definition) -> list[Finding]:
        theirs, name = infer(found), dumps(found.name)
        findings = []
        if found.input_schema:
            wanted = theirs.type_of_schema(found.input_schema)
            context = f"does not fit the `input_schema` of {name}: "
            if isinstance(child, ChildList):
                # An `over` that is no array at all has been reported already.
                if not (over := self._checks[child.over]).mismatch(array_of(UNKNOWN)):
                    findings += over.mismatch(array_of(wanted), context=context)
            elif child.input:
                findings += self._checks[child.input].mismatch(wanted, context=context)
            elif fault := misfit(object_of({}), wanted):
                findings.append(
                    Finding(path, f"the default input, `{{}}`, {context}{fault.message}")
                )
        if child.result_schema and theirs.output is not None:
            wanted = self.world.schemas.of(child.result_schema)
            if fault := misfit(theirs.output, wanted, unknown_fits=True):
                message = f"the output of {name} does not fit: {misfit_text(fault)}"
                findings.append(Finding((*path, "result_schema"), message))
        return findings

    def problems(self, findings: list[Finding]) -> list[Problem]:
        """In the order written, and each once, though several terminals may show it."""
        ids = {task.index: task.id for task in self.world.definition.tasks.values()}
        distinct = {(each.path, each.message, each.excerpt): each for each in findings}
        ordered = sorted(distinct.values(), key=lambda each: _rank(each.path))
        return [
            Problem(
                each.path,
                each.message + (each.advice() if count < _MAX_ADVISED else ""),
                ids.get(_rank(each.path)),
                excerpt=each.excerpt,
            )
            for count, each in enumerate(ordered)
        ]


def _rank(path: Path) -> int:
    """The index of the task that it lies in. The process output comes after them all."""
    return int(path[1]) if path[:1] == ("tasks",) else 2**31
