"""Subschemas as they are written, and where the `$ref` of each leads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import Json, dumps
from stepwell_schema.work import Meter

# What a pointer may begin with, before the name of one of the `$defs`.
_NAME_PREFIXES = (["$defs"], ["components", "schemas"], ["definitions"])
_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_SUGGESTED_NAME_STEPS = 5


@dataclass(eq=False, repr=False, slots=True)
class Written:
    """One subschema, at its place in the document."""

    document: Json
    problems: Problems
    is_shared: bool
    """Whether it lies in the definition's top-level `$defs`."""
    is_condition: bool = False
    """Whether it lies under `if`, `then`, `else` or `contains`."""
    keywords: dict[str, Any] = field(default_factory=dict)
    """The valid ones, without annotations, and with a `Written` in place of each subschema."""
    children: dict[tuple[str, ...], "Written"] = field(default_factory=dict)
    """By the keys of a pointer from here."""
    target: "Written | None" = None
    """What its `$ref` leads to."""


@dataclass(slots=True)
class Scope:
    """What a `$ref` can name."""

    root: Written | None = None
    """Where a pointer begins. The shared scope has none."""
    defs: dict[str, Written] = field(default_factory=dict)
    anchors: dict[str, Written] = field(default_factory=dict)


def pointer_keys(ref: str) -> list[str] | None:
    """The keys of a local JSON pointer, or None for any other kind of reference."""
    start, *keys = ref.split("/")
    if start != "#":
        return None
    return [unquote(key).replace("~1", "/").replace("~0", "~") for key in keys]


def resolve(written: Written, scopes: Sequence[Scope], budget: Meter) -> Written | None:
    """The target of its `$ref`, sought in the nearest scope first. Reports it if there is none."""
    ref: str = written.keywords["$ref"]
    problems, unresolved = written.problems.at("$ref"), f"{dumps(ref)} does not resolve"
    keys = pointer_keys(ref)
    if keys is None and (not ref.startswith("#") or "/" in ref):
        problems.add(f'{unresolved}: nothing is fetched, so write "#/$defs/NAME" or the like')
        return None
    # How far each attempt got: the name that it lacked, and those that it could have had.
    ends: list[tuple[str, Iterator[str]]] = []
    for scope in scopes:
        if keys is None:
            if ref[1:] in scope.anchors:
                return scope.anchors[ref[1:]]
            ends.append((ref[1:], iter(scope.anchors)))
            continue
        starts = [(scope.root, keys)] if scope.root else []
        for prefix in _NAME_PREFIXES:
            if keys[: len(prefix)] == prefix and keys != prefix:
                name, *rest = keys[len(prefix) :]
                if name in scope.defs:
                    starts.append((scope.defs[name], rest))
                else:
                    ends.append((name, iter(scope.defs)))
        for start, path in starts:
            reached, left = _follow(start, path)
            if not left:
                return reached
            if len(left) > 1:
                ends.append((left[1], _names_under(reached, left[0])))
    problems.add(unresolved + _nearest_name(ends, budget))
    return None


def _follow(written: Written, keys: list[str]) -> tuple[Written, list[str]]:
    """The last subschema on the way, and the keys that lead nowhere from it."""
    at = 0
    while at < len(keys):
        if child := written.children.get((keys[at],)):
            written, at = child, at + 1
        elif child := written.children.get(tuple(keys[at : at + 2])):
            written, at = child, at + 2
        else:
            break
    return written, keys[at:]


def _names_under(written: Written, keyword: str) -> Iterator[str]:
    return (str(keys[-1]) for keys in written.children if keys[0] == keyword)


def _nearest_name(ends: list[tuple[str, Iterator[str]]], budget: Meter) -> str:
    for name, names in [] if budget.is_spent else ends:
        known = list(names)
        if budget.try_spend(_SUGGESTED_NAME_STEPS * len(known)) and (
            hint := did_you_mean(name, known)
        ):
            return hint
    return ""


def _same_value(written: Written) -> Iterator[Written]:
    """The subschemas that apply to the very value that this one does."""
    yield from (child for keys, child in written.children.items() if keys[0] in _SAME_VALUE)
    if written.target:
        yield written.target


def cut_cycles(subschemas: list[Written], budget: Meter) -> None:
    """Refuse each `$ref` that leads back to itself without entering a property or element."""
    finished: set[Written] = set()
    for start in subschemas:
        # The keys are the route from `start`. A chain of references is too long to recurse on.
        route = {start: _same_value(start)}
        while route:
            current = next(reversed(route))
            following = next(route[current], None)
            if following is None:
                finished.add(current)
                route.popitem()
            elif following in route:
                if budget.try_spend(len(route)):
                    _cut_last_ref([*route, following])
            elif following not in finished:
                route[following] = _same_value(following)


def _cut_last_ref(route: list[Written]) -> None:
    for index in reversed(range(route.index(route[-1]), len(route) - 1)):
        written = route[index]
        if written.target is route[index + 1]:
            written.target = None
            written.problems.at("$ref").add(
                f"{dumps(written.keywords['$ref'])} leads back to itself; a cycle must pass "
                "through a property or an array element"
            )
            return
