"""JSONLogic, checked and compiled once."""

import logging
from collections.abc import Callable, Container, Mapping
from functools import lru_cache
from typing import Any

from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.limits import Limits
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.operators import OPERATORS
from stepwell_engine.rules.operators.calls import Call, Failure, Node, Operator, eager, literal
from stepwell_engine.rules.operators.scope import Scope
from stepwell_engine.rules.results import Record
from stepwell_engine.rules.syntax import (
    arguments_of,
    is_escaped,
    is_scalar,
    objects_in,
    operator_of,
)
from stepwell_engine.rules.values import checked_copy, copy_of, decode, encode
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import MAX_NESTING, dumps

log = logging.getLogger("stepwell.rules")

_MAX_DETAIL = 200


class LogicError(RuleError):
    """An expression failed to evaluate."""

    def __init__(self, message: str) -> None:
        super().__init__("LOGIC_ERROR", message)


class Constant:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def evaluate(self, message: Message) -> Any:
        return copy_of(self.value)


class Computed:
    __slots__ = ("_node", "_uses_secrets")

    def __init__(self, node: Node, *, uses_secrets: bool) -> None:
        self._node = node
        self._uses_secrets = uses_secrets

    def evaluate(self, message: Message) -> Any:
        """Return a new value, which shares nothing with the context. Raises `LogicError`."""
        scope = Scope(message)
        try:
            try:
                value = self._node(scope)
            except Failure as failure:
                scope.spend(0)
                raise LogicError(failure.reason or self._thrown(scope, failure)) from None
            if scope.left < 0:
                scope.run_out()
            return scope.result(value) if type(value) in (dict, list) else value
        except RecursionError:
            raise message.too_deep() from None

    def _thrown(self, scope: Scope, failure: Failure) -> str:
        if self._uses_secrets:  # What was thrown may quote one.
            return "Thrown"
        return f"Thrown: {encode(scope.result(failure.thrown)).decode()}"[:_MAX_DETAIL]


Expression = Constant | Computed


class Compiler:
    """Compiles JSONLogic with one ruleset's operators, secrets and limits."""

    def __init__(
        self, operators: Mapping[str, Callable[..., Any]], secrets: Record, limits: Limits
    ) -> None:
        self._secrets = secrets
        self._blank = Message(None, {}, "", limits)  # For logic that calls nothing.
        self._operators = OPERATORS | {
            name: _custom(name, operator)
            for name, operator in {**operators, "secret": self.secret}.items()
        }
        self.compile_cached = lru_cache(maxsize=4096)(self._compile_text)

    def secret(self, name: str) -> Any:
        """A copy of the secret with this dotted name, or None."""
        if name in self._secrets:
            return copy_of(self._secrets[name])
        value: Any = self._secrets
        for key in name.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return copy_of(value)

    def compile(self, logic: Any, problems: Problems, *, secrets_allowed: bool) -> Expression:
        if is_scalar(logic):
            return Constant(logic)
        for path, part in objects_in(logic):
            if operator_of(part, ["secret"]):
                self._check_secret(arguments_of(part), problems.at(*path), secrets_allowed)
            else:
                _check_keys(part, self._operators, problems.at(*path))
        builder = _Builder(self._operators, self._blank)
        node = builder.build(logic)
        if not builder.calls:
            return Constant(node(Scope(self._blank)))
        return Computed(node, uses_secrets="secret" in builder.calls)

    def _compile_text(self, text: bytes) -> Expression:
        problems = Problems()
        expression = self.compile(decode(text), problems, secrets_allowed=True)
        if problems.found:
            raise LogicError(str(problems.found[0]))
        return expression

    def _check_secret(self, arguments: list[Any], problems: Problems, allowed: bool) -> None:
        name = arguments[0] if len(arguments) == 1 else None
        if not allowed:
            problems.add(
                "a secret cannot be read here, where its value would be recorded; "
                'for a key of that name, write "$secret"'
            )
        elif type(name) is str:
            if self.secret(name) is None:
                advice = did_you_mean(name, self._secrets)
                problems.add(f"the secret {dumps(name[:100])} is not declared{advice}")
        elif type(name) is not dict:
            problems.add('"secret" takes one name')


class _Builder:
    """Compiles one expression."""

    def __init__(self, operators: Mapping[str, Operator], blank: Message) -> None:
        self._operators = operators
        self._blank = blank
        self.calls: list[str] = []
        """The operator of each call so far."""

    def build(self, logic: Any) -> Node:
        if is_scalar(logic):
            return literal(logic)
        if (name := operator_of(logic, self._operators)) is not None:
            self.calls.append(name)
            listed = type(logic[name]) is list
            return self._operators[name](Call(name, arguments_of(logic), listed, self.build))
        before = len(self.calls)
        node = self._array(logic) if type(logic) is list else self._object(logic)
        return node if len(self.calls) > before else literal(node(Scope(self._blank)))

    def _array(self, logic: list[Any]) -> Node:
        members = list(map(self.build, logic))
        cost = 1 + len(members) // 4

        def run(scope: Scope) -> list[Any]:
            scope.left -= cost
            return [member(scope) for member in members]

        return run

    def _object(self, logic: Record) -> Node:
        members = [
            (_unescaped(key, self._operators), self.build(logic[key])) for key in sorted(logic)
        ]
        cost = 2 + len(members) // 4

        def run(scope: Scope) -> Record:
            scope.left -= cost
            return {key: member(scope) for key, member in members}

        return run


def _unescaped(key: str, operators: Container[str]) -> str:
    return key[1:] if is_escaped(key, operators) else key


def _check_keys(template: Record, operators: Container[str], problems: Problems) -> None:
    for key in template:
        plain = _unescaped(key, operators)
        if plain != key and plain in template and plain[:1] != "$":
            problems.add(f'{dumps(key)} and {dumps(plain)} are one key once "$" is stripped')


def _custom(name: str, function: Callable[..., Any]) -> Operator:
    """Make an operator of a user's function.

    The function gets copies of its arguments, and its exceptions are shown only in the log.
    """

    def apply(scope: Scope, *values: Any) -> Any:
        arguments = scope.copy(list(values))
        try:
            result = function(*arguments)
            if result is None and name == "secret":
                raise LookupError("the secret is not declared")
            result = checked_copy(result, MAX_NESTING)
        except Exception:
            log.exception("the operator %s failed", name)
            reason = f"the operator {dumps(name)} failed; see the log"
            raise Failure({"type": reason}, reason) from None
        return scope.copy(result)

    return eager(apply, 0, None)
