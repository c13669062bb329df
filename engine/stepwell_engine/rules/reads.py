"""The part of the context that an expression can read.

datalogic converts all the data it is given on every call, so it is given only that part.
"""

from typing import Any, TypeAlias

from datalogic_py import Rule

from stepwell_engine.rules.limits import MAX_DEPTH
from stepwell_engine.rules.syntax import (
    arguments_of,
    is_scalar,
    known_prefix,
    objects_in,
    operator_of,
)

Reads: TypeAlias = "dict[str, Reads] | None"
"""A tree of keys, in which None stands for everything below."""

_READERS = ("var", "val", "exists", "missing", "missing_some")


def reads_of(rule: Rule, logic: Any) -> Reads:
    facts = rule.facts()
    paths = [tuple(path) for path in facts["reads"]]
    # `reads_complete` is also false for custom operators, but ours see only their arguments.
    if facts["computed_reads"]:
        paths += _computed_prefixes(logic) or [()]
    tree: Any = {}
    # The longest go first, so that a path replaces those below it.
    for path in sorted((path[:MAX_DEPTH] for path in paths), key=len, reverse=True):
        if not path:
            return None
        branch = tree
        for key in path[:-1]:
            branch = branch.setdefault(key, {})
        branch[path[-1]] = None
    reads: Reads = tree
    return reads


def _computed_prefixes(logic: Any) -> list[tuple[str, ...]]:
    prefixes = []
    for _, node in objects_in(logic):
        if operator := operator_of(node, _READERS):
            arguments = arguments_of(node)
            if operator == "val" and arguments and _is_level(arguments[0]):
                prefixes.append(known_prefix(operator, arguments[1:]))
            elif not all(map(is_scalar, arguments)):
                prefixes.append(known_prefix(operator, arguments))
    return prefixes


def _is_level(argument: Any) -> bool:
    """Whether it is the `[2]` by which `val` climbs out of an iterator."""
    return type(argument) is list and len(argument) == 1 and type(argument[0]) is int


def select(source: dict[str, Any], reads: dict[str, Reads]) -> dict[str, Any]:
    """The named parts of an object. An array is taken whole."""
    part = {}
    for key, below in reads.items():
        if key in source:
            value = source[key]
            part[key] = value if below is None or type(value) is not dict else select(value, below)
    return part
