"""Reads the fields of one object of a ruleset. It reports each fault and carries on."""

from collections.abc import Iterator, Sequence
from typing import Any

from stepwell_engine.rules.logic import Compiler, Constant, Expression
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import dumps

REQUIRED: Any = object()

_KINDS = {
    type(None): "null",
    bool: "true or false",
    int: "an integer",
    float: "a floating-point number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class Fields:
    """A faulty field reads as a stand-in. A field whose default is None may also be null."""

    def __init__(self, source: Any, problems: Problems, compiler: Compiler) -> None:
        if type(source) is not dict:
            problems.add(f"must be an object, not {_KINDS[type(source)]}")
            # Nobody needs to hear that its fields are missing too.
            source, problems = {}, Problems()
        self.source: dict[str, Any] = source
        self.problems = problems
        self._compiler = compiler

    def __contains__(self, key: str) -> bool:
        return key in self.source

    def refuse(self, key: str, message: str, *, rule: str | None = None) -> None:
        self.problems.at(key).add(message, rule=rule)

    def refuse_newer(self, *keys: str) -> None:
        for key in keys:
            if key in self.source:
                self.refuse(key, "is newer than dataflow-rs 3.13, and is not safe to ignore")

    def value(self, key: str, default: Any = REQUIRED) -> Any:
        if key in self.source:
            return self.source[key]
        if default is not REQUIRED:
            return default
        near = did_you_mean(key, self.source).removeprefix("; did you mean ").removesuffix("?")
        advice = f'; did you mean "{key}" where you wrote {near}?' if near else ""
        self.refuse(key, f"is required{advice}", rule="required")
        return None

    def typed(self, key: str, kind: type, default: Any = REQUIRED) -> Any:
        """None if it is faulty."""
        value = self.value(key, default)
        if type(value) is kind or key not in self.source or (value is None and default is None):
            return value
        self.refuse(key, f"must be {_KINDS[kind]}, not {_KINDS[type(value)]}")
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
            return Fields(source or {}, Problems(), self._compiler)
        return Fields(source, self.problems.at(key), self._compiler)

    def children(self, key: str) -> Iterator["Fields"]:
        for index, source in enumerate(self.typed(key, list) or []):
            yield Fields(source, self.problems.at(key, index), self._compiler)

    def logic(self, key: str, default: Any = REQUIRED, *, secrets: bool = False) -> Expression:
        logic = self.value(key, default)
        return self._compiler.compile(logic, self.problems.at(key), secrets_allowed=secrets)

    def condition(self) -> Expression | None:
        """None if it always holds."""
        condition = self.logic("condition", True, secrets=True)
        return None if isinstance(condition, Constant) and condition.value is True else condition
