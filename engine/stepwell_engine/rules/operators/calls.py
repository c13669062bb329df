"""What an operator is given as it compiles, and how it fails as it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from stepwell_engine.rules.operators.scope import Scope

Node: TypeAlias = Callable[[Scope], Any]
"""Compiled logic. Its result may be part of the context or of the rule, so it is never changed."""


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: list[Any]
    """As they were written."""
    listed: bool
    """False for a single argument that was written without an array around it."""
    compile: Callable[[Any], Node]

    def nodes(self, most: int | None = None) -> list[Node]:
        return [self.compile(argument) for argument in self.arguments[:most]]


Operator: TypeAlias = Callable[[Call], Node]


class Failure(Exception):
    """An error that `try` can catch. Its last argument reads `thrown`."""

    def __init__(self, thrown: dict[str, Any], reason: str | None = None) -> None:
        self.thrown = thrown
        self.reason = reason
        """Never quotes a value. None if `thrown` says it all."""


def not_a_number(reason: str) -> Failure:
    return Failure({"type": "NaN"}, f"NaN: {reason}")


def invalid(name: str) -> Failure:
    return Failure({"type": "Invalid Arguments"}, f'Invalid Arguments for "{name}"')


def literal(value: Any) -> Node:
    return lambda scope: value


def failing(call: Call) -> Node:
    """Compile a call with the wrong arguments, which fails only if it is reached."""

    def run(scope: Scope) -> Any:
        scope.left -= 1
        raise invalid(call.name)

    return run


def eager(
    function: Callable[..., Any], least: int, most: int | None, *, too_few: Node | None = None
) -> Operator:
    """An operator that evaluates up to `most` arguments, and calls `function(scope, *values)`."""

    def operator(call: Call) -> Node:
        if len(call.arguments) < least:
            return too_few or failing(call)
        return applied(function, call.nodes(most))

    return operator


def applied(function: Callable[..., Any], nodes: list[Node]) -> Node:
    """Calls `function(scope, *values)`. One or two values are passed without building a list."""
    first, second, *_ = (*nodes, literal(None), literal(None))

    def one(scope: Scope) -> Any:
        scope.left -= 1
        return function(scope, first(scope))

    def two(scope: Scope) -> Any:
        scope.left -= 1
        return function(scope, first(scope), second(scope))

    def many(scope: Scope) -> Any:
        scope.spend(1 + len(nodes) // 4)
        return function(scope, *[node(scope) for node in nodes])

    return one if len(nodes) == 1 else two if len(nodes) == 2 else many
