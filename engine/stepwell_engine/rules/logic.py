"""JSONLogic, checked and compiled once."""

import logging
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from datalogic_py import DataLogicError, Engine, Rule

from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.limits import LimitExceeded, Limits
from stepwell_engine.rules.metering import metered
from stepwell_engine.rules.operators import BUILT_IN_OPERATORS
from stepwell_engine.rules.reads import Reads, reads_of, selector
from stepwell_engine.rules.results import Record
from stepwell_engine.rules.syntax import arguments_of, is_scalar, objects_in, operator_of
from stepwell_engine.rules.values import CONTAINER_BYTES, admit, copy_of, decode, encode
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import MAX_NESTING, dumps

log = logging.getLogger("stepwell.rules")

# The default adds families that would make operators of such keys as `shape`.
_FAMILIES = [
    "DateTime",
    "ExtString",
    "ExtArray",
    "ExtObject",
    "ExtControl",
    "ErrorHandling",
    "ExtMath",
]

# Only these can give a result that is far larger than what they read.
_GROWING = frozenset({"map", "reduce", "group_by"})

_MAX_DETAIL = 200
_SMALL_RESULT = 4096


class LogicError(RuleError):
    """An expression failed to evaluate."""

    def __init__(self, message: str) -> None:
        super().__init__("LOGIC_ERROR", message)


class Constant:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def evaluate(self, context: Record) -> Any:
        return copy_of(self.value)

    def holds(self, context: Record) -> bool:
        return self.value is True


class Computed:
    __slots__ = ("_limits", "_may_grow", "_rule", "_select", "_uses_secrets")

    def __init__(self, rule: Rule, reads: Reads, limits: Limits) -> None:
        facts = rule.facts()
        self._rule = rule
        self._select = selector(reads)
        self._limits = limits
        self._may_grow = not _GROWING.isdisjoint(facts["operators"])
        self._uses_secrets = "secret" in facts["custom_operators"]

    def evaluate(self, context: Record) -> Any:
        """A new value, which shares nothing with the context. Raises `LogicError`."""
        try:
            if not self._may_grow:
                return self._rule.evaluate(self._select(context))
            # As text, a result can be measured before it takes up memory as Python objects.
            text, _ = self._rule.evaluate_metered(self._select(context))
        except DataLogicError as error:
            raise self._failure(error) from None
        if len(text) > _SMALL_RESULT:
            self._check_size(text)
        try:
            return decode(text)
        except RecursionError:
            limit = self._limits.depth
            raise LimitExceeded(f"a value nests deeper than the limit of {limit} levels") from None

    def holds(self, context: Record) -> bool:
        try:
            return self.evaluate(context) is True
        except LogicError:
            return False

    def _check_size(self, text: str) -> None:
        containers = 0 if text[0] == '"' else text.count("{") + text.count("[")
        if len(text) + containers * CONTAINER_BYTES > (limit := self._limits.written_bytes):
            raise LimitExceeded(f"an expression gave more than the limit of {limit} bytes")

    def _failure(self, error: DataLogicError) -> BaseException:
        if error.error_type == "BudgetExceeded":
            limit = self._limits.ops_budget
            return LimitExceeded(f"an expression took more than the limit of {limit} operations")
        # datalogic's text may quote a value, and that value may be a secret.
        return LogicError(error.error_type if self._uses_secrets else str(error)[:_MAX_DETAIL])


Expression = Constant | Computed


class Compiler:
    """JSONLogic with one ruleset's operators, secrets and limits."""

    def __init__(
        self, operators: Mapping[str, Callable[..., Any]], secrets: Record, limits: Limits
    ) -> None:
        self._secrets = secrets
        self._limits = limits
        custom = {name: _over_json(name, operator) for name, operator in operators.items()}
        custom["secret"] = _over_json("secret", self.secret)
        self._custom = frozenset(custom)
        self._operators = BUILT_IN_OPERATORS | self._custom
        self._engine = Engine(
            templating=True,
            template_key_escape="$",
            config={"ops_budget": limits.ops_budget},
            families=_FAMILIES,
            custom_operators=custom,
        )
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
        for path, node in objects_in(logic):
            if operator_of(node, ["secret"]):
                self._check_secret(arguments_of(node), problems.at(*path), secrets_allowed)
            else:
                _check_keys(node, problems.at(*path))
        try:
            rule = self._engine.compile(metered(logic, self._operators, self._custom))
        except DataLogicError as error:
            problems.add(f"does not compile: {str(error)[:_MAX_DETAIL]}")
            return Constant(None)
        facts = rule.facts()
        if not facts["operators"] and not facts["custom_operators"]:
            return Constant(decode(rule.evaluate_str("null")))
        return Computed(rule, reads_of(rule, logic), self._limits)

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


def _check_keys(template: Record, problems: Problems) -> None:
    for key in template:
        if key.startswith("$") and not key.startswith("$$") and key[1:] in template:
            problems.add(f'{dumps(key)} and {dumps(key[1:])} are one key once "$" is stripped')


def _over_json(name: str, operator: Callable[..., Any]) -> Callable[[str], str]:
    """datalogic passes an operator JSON text, and would put an exception's text in its error."""

    def call(arguments: str) -> str:
        try:
            result = operator(*decode(arguments))
            if result is None and name == "secret":
                raise LookupError("the secret is not declared")
            return encode(admit(result, MAX_NESTING)).decode()
        except Exception:
            log.exception("the operator %s failed", name)
            raise RuntimeError("see the log") from None

    return call
