"""What the machine asks of the rules engine, and what it hears back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from stepwell_engine.rules import InvalidMessage, Ruleset
from stepwell_schema.values import Json, dumps, loads


@dataclass(frozen=True, slots=True)
class RuleRun:
    name: str
    version: int
    message: Mapping[str, Any]
    """The keyword arguments of `Ruleset.run`."""


@dataclass(frozen=True, slots=True)
class RulesRan:
    outcome: str
    data: Json
    codes: Sequence[str] = ()
    """Of all its errors."""
    causes: Sequence[tuple[str, str]] = ()
    """The code and message of each error that decided the outcome."""


@dataclass(frozen=True, slots=True)
class RulesNotRun:
    reason: Literal["no ruleset", "bad message"]
    detail: str = ""


def perform(ruleset: Ruleset | None, run: RuleRun) -> RulesRan | RulesNotRun:
    """A driver calls this where it may take long, and where custom functions may block."""
    if ruleset is None:
        return RulesNotRun("no ruleset")
    try:
        result = ruleset.run(**run.message)
    except InvalidMessage as error:
        return RulesNotRun("bad message", str(error))
    return RulesRan(
        result.outcome,
        # Through text, which makes each float the shortest decimal that stands for it.
        loads(dumps(result.data)) if result.outcome == "ok" else None,
        codes=list(dict.fromkeys(error["code"] for error in result.errors)),
        causes=[(error["code"], error["message"]) for error in result.causes],
    )
