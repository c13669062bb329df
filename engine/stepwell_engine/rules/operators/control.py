"""Operators that choose what to evaluate: logic, branches and errors."""

from typing import Any

from stepwell_engine.rules.operators.calls import (
    Call,
    Failure,
    Node,
    Operator,
    eager,
    failing,
    literal,
)
from stepwell_engine.rules.operators.comparison import same
from stepwell_engine.rules.operators.scope import Scope
from stepwell_engine.rules.operators.times import time_of
from stepwell_engine.rules.values import kind_of


def _and_or(call: Call) -> Node:
    if not call.listed:
        return failing(call)
    nodes, goes_on_if_false = call.nodes(), call.name == "or"

    def run(scope: Scope) -> Any:
        value = None
        for node in nodes:
            scope.left -= 1
            value = node(scope)
            if (not value) is not goes_on_if_false:
                break
        return value

    return run


def _coalesce(call: Call) -> Node:
    nodes = call.nodes()

    def run(scope: Scope) -> Any:
        for node in nodes:
            scope.left -= 1
            if (value := node(scope)) is not None:
                return value
        return None

    return run


def _if(call: Call) -> Node:
    if not call.listed:
        return failing(call)
    nodes = call.nodes()
    otherwise = nodes.pop() if len(nodes) % 2 else literal(None)
    branches = list(zip(nodes[::2], nodes[1::2], strict=True))

    def run(scope: Scope) -> Any:
        for condition, then in branches:
            scope.left -= 1
            if condition(scope):
                return then(scope)
        return otherwise(scope)

    return run


def _switch(call: Call) -> Node:
    if len(call.arguments) < 2:
        return literal(None)
    subject, pairs, default = (*call.arguments, None)[:3]
    subject, default = call.compile(subject), call.compile(default)
    cases = [
        (call.compile(pair[0]), call.compile(pair[1]))
        for pair in (pairs if type(pairs) is list else [])
        if type(pair) is list and len(pair) > 1
    ]

    def run(scope: Scope) -> Any:
        value = subject(scope)
        for count, (case, then) in enumerate(cases):
            if same(scope, value, case(scope)):
                scope.left -= 1 + count // 4
                return then(scope)
        scope.left -= 1 + len(cases) // 4
        return default(scope)

    return run


def _try(call: Call) -> Node:
    *attempts, last = call.nodes() or [literal(None)]
    if not attempts:
        return last

    def run(scope: Scope) -> Any:
        outer = scope.outer
        for attempt in attempts:
            scope.spend(1)
            try:
                return attempt(scope)
            except Failure as failure:
                thrown = failure.thrown
                while scope.outer is not outer:
                    scope.leave()
        scope.enter(thrown)
        value = last(scope)
        scope.leave()
        return value

    return run


def _throw(scope: Scope, value: Any = None) -> None:
    if type(value) is not dict:
        value = {"type": value if type(value) is str else kind_of(value)}
    raise Failure(value)


def _type(scope: Scope, value: Any = None) -> str:
    time = time_of(value)
    return time.kind if time else kind_of(value)


OPERATORS: dict[str, Operator] = {
    "!": eager(lambda scope, value=None: not value, 0, 1),
    "!!": eager(lambda scope, value=None: bool(value), 0, 1),
    "and": _and_or,
    "or": _and_or,
    "??": _coalesce,
    "if": _if,
    "?:": _if,
    "switch": _switch,
    "match": _switch,
    "try": _try,
    "throw": eager(_throw, 0, 1),
    "type": eager(_type, 0, 1),
}
