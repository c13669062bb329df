"""Reads rule JSON into the model, and reports every problem."""

from collections.abc import Callable, Mapping
from typing import Any

from stepwell_engine.rules import custom
from stepwell_engine.rules.built_ins import BUILT_INS
from stepwell_engine.rules.fields import Fields, ReadOptions
from stepwell_engine.rules.limits import MAX_GROUP_DEPTH, MAX_RULES, MAX_STEPS, Limits
from stepwell_engine.rules.logic import log
from stepwell_engine.rules.model import ErrorContext, Function, Group, Loop, Rule, Task
from stepwell_engine.rules.paths import ROOTS, parse_path
from stepwell_engine.rules.values import safe_text
from stepwell_schema.problems import Problems, did_you_mean, path_text
from stepwell_schema.values import dumps

_NEWER_KEYS = ("for_each", "on_failure", "on_rejection")
_MAX_PROBLEMS = 1000


class _GiveUp(Exception):
    """The ruleset is too large, or too broken, to read on."""


class Reader:
    def __init__(self, functions: Mapping[str, Callable[..., Any]], options: ReadOptions) -> None:
        self._functions = functions
        self._options = options
        self._compiler = options.compiler
        self._stored = options.stored
        self._step_count = 0

    def rules(self, sources: Any, problems: Problems) -> tuple[Rule, ...]:
        """Read the rules, and return them in the order in which they run."""
        rules = []
        if type(sources) is not list:
            problems.add("must be a list of rules")
        elif not sources:
            problems.add("must have at least one rule", rule="min")
        elif len(sources) > MAX_RULES:
            problems.add(f"has more than the limit of {MAX_RULES} rules")
        else:
            try:
                for index, source in enumerate(sources):
                    fields = Fields(source, problems.at(index), self._options)
                    rules.append(self._rule(fields))
                    if not self._stored:
                        fields.refuse_near_misses()
            except _GiveUp as reason:
                problems.add(str(reason))
        return tuple(sorted(rules, key=lambda rule: rule.priority))

    def _rule(self, rule: Fields) -> Rule:
        rule_id = rule.name("id")
        rule.name("name")
        rule.refuse_newer(*_NEWER_KEYS)
        for key in ("description", "created_at", "updated_at"):
            rule.typed(key, str, None)
        rule.integer("version", None, least=0)
        if any(type(tag) is not str for tag in rule.typed("tags", list, None) or []):
            rule.refuse("tags", "must be a list of strings")
        return Rule(
            id=rule_id,
            priority=rule.integer("priority", 0, least=0) or 0,
            condition=rule.condition("rule"),
            continue_on_error=rule.flag("continue_on_error"),
            loop=None if rule.value("loop", None) is None else _loop(rule.child("loop")),
            channel=rule.typed("channel", str, "default"),
            active=rule.choice("status", ("active", "paused", "archived"), "active") == "active",
            buckets=None if rule.value("rollout", None) is None else _range(rule.child("rollout")),
            steps=self._steps(rule, {}, depth=0),
        )

    def _steps(
        self, parent: Fields, places: dict[str, Problems], depth: int
    ) -> tuple[Task | Group, ...]:
        if parent.value("tasks", None) == []:
            parent.refuse("tasks", "must have at least one task", rule="min")
        return tuple(self._step(step, places, depth) for step in parent.children("tasks"))

    def _step(self, step: Fields, places: dict[str, Problems], depth: int) -> Task | Group:
        self._step_count += 1
        if self._step_count > MAX_STEPS:
            raise _GiveUp(f"has more than the limit of {MAX_STEPS} tasks and groups")
        if len(step.problems.found) > _MAX_PROBLEMS:
            raise _GiveUp(f"has over {_MAX_PROBLEMS} problems, so the rest was not checked")
        step_id = step.name("id")
        if step_id and (first := places.setdefault(step_id, step.problems)) is not step.problems:
            step.refuse("id", f"{dumps(step_id[:100])} is also the id of {path_text(first.path)}")
        step.refuse_newer(*_NEWER_KEYS)
        step.typed("description", str, None)
        if "tasks" in step:
            return self._group(step, step_id, places, depth + 1)
        step.typed("name", str)
        return Task(
            id=step_id,
            condition=step.condition("task"),
            continue_on_error=step.flag("continue_on_error"),
            terminal=step.flag("terminal"),
            halt_on_failure=step.choice("halt_on", ("never", "failure"), "never") == "failure",
            function=self._function(step.child("function")),
        )

    def _group(
        self, group: Fields, group_id: str, places: dict[str, Problems], depth: int
    ) -> Group:
        group.typed("name", str, None)
        if "halt_on" in group:
            group.refuse("halt_on", "a group has no outcome to halt on; put it on a task")
        if depth == MAX_GROUP_DEPTH + 1:
            group.problems.add(f"groups nest deeper than the limit of {MAX_GROUP_DEPTH}")
        return Group(
            id=group_id,
            condition=group.condition("group"),
            terminal=group.flag("terminal"),
            steps=self._steps(group, places, depth),
        )

    def _function(self, call: Fields) -> Function:
        name = call.name("name")
        if name in BUILT_INS:
            return BUILT_INS[name](call.child("input"))
        config = call.value("input")
        subject = f"the function {dumps(name[:100])}"
        if name and name not in self._functions and not self._stored:
            advice = did_you_mean(name, [*BUILT_INS, *self._functions])
            call.refuse("name", f"{subject} is neither built in nor registered{advice}")
        if name not in self._functions or "input" not in call:
            return custom.unavailable("FUNCTION_NOT_FOUND", f"{subject} is not installed")
        try:
            return custom.bind(name, self._functions[name], config, self._compiler)
        except Exception as error:
            if self._stored:
                log.exception("%s refuses the input that a stored ruleset gives it", subject)
            else:
                call.refuse("input", f"{subject} refuses it: {safe_text(repr(error))[:500]}")
            return custom.unavailable("FUNCTION_ERROR", f"{subject} refuses its input; see the log")


def _loop(loop: Fields) -> Loop:
    loop.refuse_newer("over", "as", "setup", "scratch")
    init, end = loop.integer("init", 0), loop.integer("max")
    if init is not None and end is not None and end <= init:
        loop.refuse("max", f"must be greater than init, which is {init}")
    counter = loop.typed("counter", str, None)
    if counter is not None and "" in counter.split("."):
        loop.refuse("counter", "must not be empty or have an empty segment")
    return Loop(
        init=init or 0,
        max=end or 0,
        increment=loop.integer("increment", 1, least=1) or 1,
        counter=parse_path(f"temp_data.{counter}") if counter else None,
    )


def _range(rollout: Fields) -> range:
    start, end = (rollout.integer(key, least=0) or 0 for key in ("bucket_start", "bucket_end"))
    return range(start, end)


def read_error_context(
    path: object, limit: object, limits: Limits, problems: Problems
) -> ErrorContext | None:
    if type(limit) is not int or not 1 <= limit < 2**63:
        problems.at("error_context_limit").add("must be a 64-bit integer of at least 1")
        limit = 1
    if path is None:
        return None
    problems = problems.at("error_context_path")
    if not isinstance(path, str) or safe_text(path) != path:
        problems.add("must be a string, with no lone surrogate")
        return None
    keys = tuple(key for key, _ in parse_path(path).segments)
    if len(keys) < 2 or keys[0] not in ROOTS or "" in keys:
        problems.add('must be below data, metadata or temp_data, such as "metadata.errors"')
    elif keys[:2] == ("metadata", "progress"):
        problems.add("must not be at or below metadata.progress, which every task replaces")
    elif len(keys) >= limits.depth:
        problems.add(f"nests deeper than the limit of {limits.depth} levels")
    return ErrorContext(keys, limit)
