"""Custom functions that installed packages offer."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import entry_points
from types import MappingProxyType
from typing import Any

from stepwell_engine.errors import SetupError
from stepwell_engine.rules.built_ins import BUILT_INS

GROUP = "stepwell.rule_functions"


@cache
def installed_functions() -> Mapping[str, Callable[..., Any]]:
    """Import every installed custom function, or raise `SetupError`."""
    functions: dict[str, Callable[..., Any]] = {}
    origins: dict[str, str] = {}
    for entry in entry_points(group=GROUP):
        subject = f'the rule function "{entry.name}" ({entry.value})'
        if entry.name in BUILT_INS:
            raise SetupError(f"{subject} takes the name of a built-in; rename its entry point")
        if entry.name in origins:
            raise SetupError(
                f"{subject} has the same name as {origins[entry.name]}; "
                "rename or uninstall one of them"
            )
        try:
            function = entry.load()
        except Exception as error:
            raise SetupError(f"{subject} cannot be imported: {error!r}") from error
        if not callable(function):
            raise SetupError(f"{subject} is not callable")
        functions[entry.name], origins[entry.name] = function, entry.value
    return MappingProxyType(functions)
