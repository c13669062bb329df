"""Operators that read the context: `var`, `val`, `exists`, `missing` and `missing_some`."""

from collections.abc import Sequence
from typing import Any

from stepwell_engine.rules.operators.calls import Call, Node, Operator, eager, literal
from stepwell_engine.rules.operators.scope import MISSING, Scope
from stepwell_engine.rules.values import is_number, whole_number

_MAX_INDEX_DIGITS = 19


def _index(key: str) -> Any:
    """The position in an array that a key names, or None."""
    return int(key) if key.isdigit() and key.isascii() and len(key) <= _MAX_INDEX_DIGITS else None


def _walk(value: Any, keys: Sequence[str]) -> Any:
    try:
        for key in keys:
            value = value[_index(key) if type(value) is list else key]
    except (LookupError, TypeError):
        return MISSING
    return value


def _find(scope: Scope, keys: Sequence[str]) -> Any:
    """The value at a path, which in a `reduce` may start with `current` or `accumulator`."""
    if scope.accumulator is not MISSING and keys:
        if keys[0] == "accumulator":
            return _walk(scope.accumulator, keys[1:])
        if keys[0] == "current":
            return _walk(scope.data, keys[1:])
    return _walk(scope.data, keys)


def _split(scope: Scope, path: str) -> list[str]:
    scope.spend(len(path) // 16)
    return path.split(".") if path else []


def _key(part: Any) -> str | None:
    if type(part) is str:
        return part
    index = whole_number(part)
    return None if index is None or index < 0 else str(index)


def _level(part: Any) -> int | None:
    """Return the 2 of `[2]`, the number of levels that a path climbs out of iterators."""
    level = whole_number(part[0]) if type(part) is list and len(part) == 1 else None
    return None if level is None else abs(level)


def _find_above(scope: Scope, level: int, keys: list[str]) -> Any:
    """Look up a path outside the current iterator.

    Each iterator is two levels: its item, and above that the item's `index` and `key`.
    """
    of_position = (level % 2 or not level) and keys in (["index"], ["key"])
    frame = (scope.data, scope.index, scope.key, None, scope.outer)
    for _ in range(level // 2 if of_position else (level + 1) // 2):
        if frame[4] is None:
            break
        frame = frame[4]
    data, index, key, *_ = frame
    if of_position:
        return index if keys == ["index"] else key
    return _walk(data, keys)


def _find_computed(scope: Scope, path: Any) -> Any:
    """Look up a computed path: a text with dots, an index, or an array of those."""
    if type(path) is str and type(scope.data) is dict and scope.accumulator is MISSING:
        scope.read(path)
        if path in scope.data:
            return scope.data[path]
    parts = path if type(path) is list else [] if path is None else [path]
    scope.spend(len(parts) // 4)
    level = _level(parts[0]) if len(parts) > 1 else None
    keys = []
    for part in parts if level is None else parts[1:]:
        if (key := _key(part)) is None:
            return MISSING
        keys += _split(scope, key)
    return _find(scope, keys) if level is None else _find_above(scope, level, keys)


def _fixed(keys: list[str], default: Node) -> Node:
    """Compile a read of a literal path. Most of what logic does is such reads."""
    cost = 1 + len(keys) // 8
    steps = [(key, _index(key)) for key in keys]
    rest = steps[1:]
    of_item, of_accumulator = keys[:1] == ["current"], keys[:1] == ["accumulator"]

    def through_objects(scope: Scope) -> Any:
        scope.left -= cost
        value = scope.data
        try:
            for key in keys:
                value = value[key]
        except (KeyError, TypeError):
            return default(scope)
        return value

    def through_anything(scope: Scope) -> Any:
        scope.left -= cost
        value, path = scope.data, steps
        if scope.accumulator is not MISSING:
            if of_item:
                path = rest
            elif of_accumulator:
                value, path = scope.accumulator, rest
        try:
            for key, index in path:
                value = value[index if type(value) is list else key]
        except (LookupError, TypeError):
            return default(scope)
        return value

    plain = not of_item and not of_accumulator and all(index is None for _, index in steps)
    return through_objects if plain else through_anything


def _computed(path: Node, default: Node) -> Node:
    def run(scope: Scope) -> Any:
        scope.left -= 1
        value = _find_computed(scope, path(scope))
        return default(scope) if value is MISSING else value

    return run


def _var(call: Call) -> Node:
    if not call.arguments or _level(call.arguments[0]) is not None:
        return _val(call)
    path = call.arguments[0]
    default = call.compile(call.arguments[1]) if len(call.arguments) > 1 else literal(None)
    if type(path) is str or is_number(path):
        return _fixed(str(path).split(".") if path != "" else [], default)
    return _computed(call.compile(path), default)


def _val(call: Call) -> Node:
    """Compile `val`, which takes a literal key whole, dots and all."""
    parts = call.arguments
    level = _level(parts[0]) if parts else None
    named = parts if level is None else parts[1:]
    keys = [key for part in named if (key := _key(part)) is not None]
    if len(keys) < len(named) or parts == [""]:
        return _computed(call.compile(parts[0] if len(parts) == 1 else parts), literal(None))
    if level is None:
        return _fixed(keys, literal(None))

    def run(scope: Scope) -> Any:
        scope.left -= 1 + len(keys) // 8
        value = _find_above(scope, level, keys)
        return None if value is MISSING else value

    return run


def _exists(scope: Scope, *parts: Any) -> bool:
    keys = parts[0] if len(parts) == 1 and type(parts[0]) is list else parts
    if parts and not keys:
        return False
    value = scope.data
    for key in keys:
        if type(key) is not str or type(value) is not dict:
            return False
        scope.spend(len(key) // 64 + 1)
        if key not in value:
            return False
        value = value[key]
    return True


def _absent(scope: Scope, paths: list[Any]) -> tuple[list[str], int]:
    """The paths that lead nowhere, and how many others there are."""
    scope.spend(len(paths))
    texts = [path for path in paths if type(path) is str]
    absent = [path for path in texts if _walk(scope.data, _split(scope, path)) is MISSING]
    return absent, len(texts) - len(absent)


def _missing(scope: Scope, *given: Any) -> list[str]:
    lists = (paths if type(paths) is list else [paths] for paths in given)
    return [path for paths in lists for path in _absent(scope, paths)[0]]


def _missing_some(scope: Scope, least: Any, paths: Any) -> list[str]:
    absent, present = _absent(scope, paths if type(paths) is list else [])
    return [] if present >= (least if is_number(least) else 1) else absent


OPERATORS: dict[str, Operator] = {
    "var": _var,
    "val": _val,
    "exists": eager(_exists, 0, None),
    "missing": eager(_missing, 0, None),
    "missing_some": eager(_missing_some, 2, 2, too_few=literal([])),
}
