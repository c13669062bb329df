"""Reads the fields of one object of a ruleset. It reports each fault and carries on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from stepwell_engine.rules.conditions import Condition, describe
from stepwell_engine.rules.logic import Compiler, Constant, Expression
from stepwell_engine.rules.logic_checks import Use, check_logic
from stepwell_schema.fields import wrong_kind
from stepwell_schema.hints import word_for
from stepwell_schema.near_miss import near_miss, nearest
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import dumps

REQUIRED: Any = object()

_KINDS = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The settings with which every object of one ruleset is read."""

    compiler: Compiler
    operators: frozenset[str]
    """The built-in and custom names."""
    stored: bool
    """The ruleset was accepted once and must load, so likely slips are not refused."""


class Fields:
    """One object of a ruleset, read a field at a time.

    A faulty field is reported and reads as a placeholder. One whose default is None may be null.
    """

    def __init__(self, source: Any, problems: Problems, options: ReadOptions) -> None:
        if type(source) is not dict:
            problems.add(wrong_kind(source, ["object"]))
            # Nobody needs to hear that its fields are missing too.
            source, problems = {}, Problems()
        self.source: dict[str, Any] = source
        self.problems = problems
        self.stored = options.stored
        self._options = options
        self._known_keys: list[str] = []
        self._children: list[Fields] = []

    def __contains__(self, key: str) -> bool:
        return key in self.source

    def refuse(self, key: str, message: str, *, rule: str | None = None) -> None:
        self.problems.at(key).add(message, rule=rule)

    def refuse_newer(self, *keys: str) -> None:
        self._known_keys += keys
        for key in keys:
            if key in self.source:
                self.refuse(key, "is newer than dataflow-rs 3.13, and is not safe to ignore")

    def refuse_near_misses(self) -> None:
        """Refuse each unread key, here or below, that is a slip for one that was looked for."""
        unread = self.source.keys() - self._known_keys
        # Any other foreign word may be the author's own note, but ignoring a guard does harm.
        guards = {"condition"}.intersection(self._known_keys)
        for key in sorted(unread):
            if meant := word_for(key, guards) or near_miss(key, self._known_keys):
                self.refuse(key, f"is not a known key; did you mean {dumps(meant)}?")
        for child in self._children:
            child.refuse_near_misses()

    def value(self, key: str, default: Any = REQUIRED) -> Any:
        self._known_keys.append(key)
        if key in self.source:
            return self.source[key]
        if default is not REQUIRED:
            return default
        # The advice below covers a slip for this key.
        self._known_keys = [known for known in self._known_keys if known != key]
        unread = [written for written in self.source if written not in self._known_keys]
        # A rule has both an `id` and a `name`, so neither is another word for the other.
        others = (one for one in unread if one not in ("id", "name") and word_for(one, [key]))
        near = nearest(key, unread) or next(others, None)
        advice = f'; did you mean "{key}" where you wrote {dumps(near)}?' if near else ""
        self.refuse(key, f"is required{advice}", rule="required")
        return None

    def typed(self, key: str, kind: type, default: Any = REQUIRED) -> Any:
        """Return the field's value, or report it and return None if it has another type."""
        value = self.value(key, default)
        if type(value) is kind or key not in self.source or (value is None and default is None):
            return value
        self.refuse(key, wrong_kind(value, [_KINDS[kind]]))
        return None

    def name(self, key: str) -> str:
        value = self.typed(key, str)
        if value == "":
            self.refuse(key, "must not be empty", rule="min")
        return value or ""

    def flag(self, key: str) -> bool:
        return bool(self.typed(key, bool, False))

    def integer(self, key: str, default: Any = REQUIRED, *, least: int | None = None) -> int | None:
        value: int | None = self.typed(key, int, default)
        if value is not None and least is not None and value < least:
            self.refuse(key, f"must be at least {least}")
        elif value is not None and not -(2**63) <= value < 2**63:
            self.refuse(key, "must be an integer of at most 64 bits")
        return value

    def choice(self, key: str, choices: Sequence[str], default: str) -> str:
        value: str | None = self.typed(key, str, default)
        if value is not None and value in choices:
            return value
        if value is not None:
            advice = did_you_mean(value.lower(), choices)
            self.refuse(key, f"must be one of {', '.join(map(dumps, choices))}{advice}")
        return default

    def child(self, key: str, default: Any = REQUIRED) -> "Fields":
        source = self.value(key, default)
        if key not in self.source:
            return Fields(source or {}, Problems(), self._options)
        return self._child(source, self.problems.at(key))

    def children(self, key: str) -> Iterator["Fields"]:
        for index, source in enumerate(self.typed(key, list) or []):
            yield self._child(source, self.problems.at(key, index))

    def _child(self, source: Any, problems: Problems) -> "Fields":
        self._children.append(child := Fields(source, problems, self._options))
        return child

    def logic(self, key: str, default: Any = REQUIRED, *, use: Use = Use.DATA) -> Expression:
        logic, problems = self.value(key, default), self.problems.at(key)
        if not self.stored:
            check_logic(logic, use, self._options.operators, problems)
        # Only a test may read a secret, since its value is never recorded.
        return self._options.compiler.compile(logic, problems, secrets_allowed=use is Use.TEST)

    def condition(self, owner: str, default: Any = True) -> Condition | None:
        """Compile the condition, or return None if it always holds. Errors call this `owner`."""
        expression = self.logic("condition", default, use=Use.TEST)
        if isinstance(expression, Constant) and expression.value is True:
            return None
        return Condition(expression, describe(owner, self.source.get("condition")))
