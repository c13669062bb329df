"""Reading where control goes: a task's `switch`, and `goto`, `raise` and `panic`."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, read_fields, suggest
from stepwell_schema.definition.model import Arm, End, Goto, Route, Stop
from stepwell_schema.expressions import compile_expression, compile_template
from stepwell_schema.problems import Problems
from stepwell_schema.values import dumps

UNREADABLE_CODE = "engine.definition"

_CODE = re.compile(r"[a-z][a-z0-9_]*")
_ROUTE_KEYS = ("goto", "raise", "panic")


@dataclass(slots=True)
class Exits:
    """Where one task may lead, and where its routes turn out to lead as they are read."""

    task_ids: Collection[str]
    is_last: bool
    next_id: str | None
    """None after the last task, and before one that has no usable id."""
    targets: set[str] = field(default_factory=set)
    is_complete: bool = True
    """False if a route could not be read: it may have been meant for any task."""

    def lead_to(self, task_id: str) -> Goto:
        self.targets.add(task_id)
        return Goto(task_id)

    def unreadable(self, problems: Problems) -> Stop:
        """A route to stand in for a refused one, so that cases and rules keep their positions."""
        self.is_complete = False
        message = compile_template("the route could not be read", problems)
        return Stop("panic", UNREADABLE_CODE, message)


def read_switch(task: Fields, exits: Exits) -> tuple[Arm, ...]:
    shorthand = task.text("switch")
    if shorthand is not None:
        return (Arm(None, _read_goto(shorthand, exits, task.at("switch"), allow_next=True)),)
    cases = task.array("switch")
    arms = []
    for index, written in enumerate(cases):
        problems = task.at("switch", index)
        case = read_fields(written, keys.CASE, problems)
        if case is None:
            arms.append(Arm(None, exits.unreadable(problems)))
        else:
            arms.append(_read_case(case, exits, is_last=index == len(cases) - 1))
    return tuple(arms) or (Arm(None, exits.unreadable(task.at("switch"))),)


def read_route(fields: Fields, exits: Exits, *, allow_next: bool) -> Route | None:
    """The `goto`, `raise` or `panic` of a case or an on_error rule. None if it has none."""
    written = [key for key in _ROUTE_KEYS if key in fields.written]
    if len(written) > 1:
        fields.problems.add(f"takes only one of goto, raise and panic, not {' and '.join(written)}")
    if fields.has_unknown_key and not written:
        exits.is_complete = False
    goto = fields.text("goto")
    routes: list[Route | None] = [
        None if goto is None else _read_goto(goto, exits, fields.at("goto"), allow_next=allow_next),
        _read_stop(fields, "raise"),
        _read_stop(fields, "panic"),
    ]
    route = next(filter(None, routes), None)
    return exits.unreadable(fields.problems) if written and route is None else route


def check_code(code: str, problems: Problems) -> None:
    if not _CODE.fullmatch(code):
        problems.add(
            f"{dumps(code)} is not a valid code; write a lower-case letter, then lower-case"
            ' letters, digits or "_", as in "out_of_stock"'
        )


def _read_case(fields: Fields, exits: Exits, *, is_last: bool) -> Arm:
    if is_last and "case" in fields.written:
        fields.problems.add("the last case must be a catch-all; add one without `case` after it")
        exits.is_complete = False
    elif not is_last and fields.lacks("case"):
        fields.problems.add("only the last case can be a catch-all; give this one a `case`")
    text = fields.text("case")
    condition = None if text is None else compile_expression(text, fields.at("case"))
    if fields.lacks(*_ROUTE_KEYS):
        fields.problems.add("needs one of goto, raise and panic")
    route = read_route(fields, exits, allow_next=True)
    return Arm(condition, route or exits.unreadable(fields.problems))


def _read_goto(target: str, exits: Exits, problems: Problems, *, allow_next: bool) -> Route:
    if target == "end":
        return End()
    if target.startswith("$") and target[1:] in exits.task_ids:
        return exits.lead_to(target[1:])
    if target != "next":
        problems.add(_target_fault(target, exits, problems, allow_next=allow_next))
    elif not allow_next:
        problems.add('an on_error rule cannot go to "next"; name the task, as in "$id"')
    elif exits.is_last:
        problems.add('there is no "next" after the last task; write "end"')
    elif exits.next_id is not None:
        return exits.lead_to(exits.next_id)
    return exits.unreadable(problems)


def _target_fault(target: str, exits: Exits, problems: Problems, *, allow_next: bool) -> str:
    words = ("end", "next") if allow_next else ("end",)
    if target.startswith("$"):
        name = target[1:]
        advice = suggest(name, exits.task_ids, problems)
        if name in words:
            advice = f"; write {dumps(name)} without the $"
        return f"no task {dumps(name)}{advice}"
    if target in exits.task_ids:
        return f"{dumps(target)} is not a target; did you mean {dumps('$' + target)}?"
    advice = suggest(target, words, problems)
    advice = advice or f'; write {", ".join(map(dumps, words))} or "$" and the id of a task'
    return f"{dumps(target)} is not a target{advice}"


def _read_stop(route: Fields, kind: Literal["raise", "panic"]) -> Stop | None:
    if kind not in route.values:
        return None
    fields = read_fields(route.values[kind], keys.STOP, route.at(kind))
    if fields is None:
        return None
    code = fields.text("code")
    if code is not None:
        check_code(code, fields.at("code"))
    message = compile_template(fields.text("message") or "", fields.at("message"))
    return None if code is None else Stop(kind, code, message)
