"""The part of the context that an expression can read.

datalogic converts all the data it is given on every call, so it is given only that part.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

from datalogic_py import Rule

from stepwell_engine.rules.syntax import (
    arguments_of,
    known_prefix,
    objects_in,
    operator_of,
)

Reads: TypeAlias = "dict[str, Reads] | None"
"""A tree of keys, in which None stands for everything below."""

Selector: TypeAlias = Callable[[dict[str, Any]], dict[str, Any]]

_SELECTOR = """
def selector(context):
    try:
        return {display}
    except (KeyError, TypeError):
        return select(context, reads)
"""
# Past these, reading more than is needed costs less than picking it out.
_MAX_KEYS = 8
_MAX_PATHS = 1000

_READERS = ("var", "val", "exists", "missing", "missing_some")


def reads_of(rule: Rule, logic: Any) -> Reads:
    facts = rule.facts()
    paths = [tuple(path) for path in facts["reads"]]
    # `reads_complete` is also false for custom operators, but ours see only their arguments.
    if facts["computed_reads"]:
        paths += _computed_prefixes(logic) or [()]
    if len(paths) > _MAX_PATHS:
        return None
    tree: Any = {}
    # The longest go first, so that a path replaces those below it.
    for path in sorted((path[:_MAX_KEYS] for path in paths), key=len, reverse=True):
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
                arguments = arguments[1:]
            prefixes.append(known_prefix(operator, arguments))
    return prefixes


def _is_level(argument: Any) -> bool:
    """Whether it is the `[2]` by which `val` climbs out of an iterator."""
    return type(argument) is list and len(argument) == 1 and type(argument[0]) is int


def selector(reads: Reads) -> Selector:
    """A function that takes the named parts of a context. An array is taken whole."""
    if reads is None:
        return lambda context: context
    # One dict display is five times as fast as `_select`.
    namespace: dict[str, object] = {"select": _select, "reads": reads}
    exec(_SELECTOR.format(display=_display(reads, "context", namespace)), namespace)
    return cast(Selector, namespace["selector"])


def _display(reads: Reads, source: str, namespace: dict[str, object]) -> str:
    """Each key becomes a variable, so that no text of a rule is ever part of the code."""
    if reads is None:
        return source
    members = []
    for key, below in reads.items():
        namespace[name := f"key{len(namespace)}"] = key
        members.append(f"{name}: {_display(below, f'{source}[{name}]', namespace)}")
    return "{" + ", ".join(members) + "}"


def _select(source: dict[str, Any], reads: dict[str, Reads]) -> dict[str, Any]:
    """For a context in which a key is missing, or an array or a scalar is in the way."""
    part = {}
    for key, below in reads.items():
        if key in source:
            value = source[key]
            part[key] = value if below is None or type(value) is not dict else _select(value, below)
    return part
