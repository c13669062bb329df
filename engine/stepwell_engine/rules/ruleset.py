"""A compiled list of rules."""

from collections.abc import Callable, Mapping
from typing import Any

from stepwell_engine.rules.limits import Limits
from stepwell_engine.rules.results import Result

_DEFAULT_LIMITS = Limits()


class Ruleset:
    def __init__(
        self,
        rules: object,
        *,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        operators: Mapping[str, Callable[..., Any]] | None = None,
        secrets: Mapping[str, Any] | None = None,
        error_context_path: str | None = None,
        error_context_limit: int = 32,
        limits: Limits = _DEFAULT_LIMITS,
    ) -> None:
        raise NotImplementedError

    def run(
        self,
        *,
        payload: object = None,
        data: object = None,
        metadata: object = None,
        channel: str | None = None,
        bucket: int | None = None,
        trace: bool = False,
    ) -> Result:
        raise NotImplementedError


def load_ruleset(
    rules: object, *, error_context_path: str | None, error_context_limit: int, limits: Limits
) -> Ruleset:
    raise NotImplementedError
