"""What the machine asks of the rules engine, and what it hears back."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from stepwell_engine.rules import InvalidMessage, Ruleset
from stepwell_schema.values import Json, dumps, loads


@dataclass(frozen=True, slots=True)
class RuleRun:
    name: str
    version: int
    message: Mapping[str, Any]
    """The keyword arguments of `Ruleset.run`."""
    bucket: int = 0
    """The rollout bucket to use if the message gives none."""
    now: datetime | None = None
    """The process's clock. Without it, the system's clock is read."""


@dataclass(frozen=True, slots=True)
class RulesRan:
    outcome: str
    data: Json
    errors: Sequence[Mapping[str, Json]] = ()
    """All its errors, as `Result.errors` has them."""
    causes: Sequence[tuple[str, str]] = ()
    """The code and message of each error that decided the outcome."""


@dataclass(frozen=True, slots=True)
class RulesNotRun:
    reason: Literal["no ruleset", "bad message"]
    detail: str = ""


def bucket_of(root_id: str) -> int:
    """Return a tree's rollout bucket. Changing this would move live trees to other variants."""
    return int.from_bytes(hashlib.sha256(root_id.encode()).digest()[:8]) % 100


def perform(ruleset: Ruleset | None, run: RuleRun) -> RulesRan | RulesNotRun:
    """Run the ruleset. This may take long or block, so a worker calls it off its event loop."""
    if ruleset is None:
        return RulesNotRun("no ruleset")
    message = dict(run.message)
    if message.get("bucket") is None:
        message["bucket"] = run.bucket
    try:
        result = ruleset.run(**message, now=run.now)
    except InvalidMessage as error:
        return RulesNotRun("bad message", str(error))
    return RulesRan(
        result.outcome,
        # Through text, which makes each float the shortest decimal that stands for it.
        loads(dumps(result.data)) if result.outcome == "ok" else None,
        errors=result.errors,
        causes=[(error["code"], error["message"]) for error in result.causes],
    )
