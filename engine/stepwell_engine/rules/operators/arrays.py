"""Operators on arrays and objects. An object's members are taken in the order of their keys."""

from collections.abc import Callable, Hashable
from decimal import Decimal
from itertools import compress
from typing import Any

from stepwell_engine.rules.operators.calls import (
    Call,
    Node,
    Operator,
    applied,
    eager,
    failing,
    invalid,
    literal,
    not_a_number,
)
from stepwell_engine.rules.operators.comparison import same
from stepwell_engine.rules.operators.scope import Scope
from stepwell_engine.rules.operators.times import time_of
from stepwell_engine.rules.values import exact, is_number, kind_of, whole_number

_RANKS = {"null": 0, "boolean": 1, "number": 2, "string": 3, "array": 4, "object": 5}


def _results(scope: Scope, source: Any, body: Node, until: bool | None = None) -> list[Any]:
    """The body's result for each item, up to the first whose truth is `until`."""
    keys = sorted(source) if type(source) is dict else None
    scope.left -= len(source)
    scope.enter()
    results = []
    for index, item in enumerate(source if keys is None else map(source.get, keys)):
        scope.data, scope.index = item, index
        if scope.left < 0:
            scope.run_out()
        if keys:
            scope.key = keys[index]
        results.append(result := body(scope))
        if until is not None and (not result) is not until:
            break
    scope.leave()
    return results


def _iterator(function: Callable[[Scope, Any, Node], Any]) -> Operator:
    """An operator of a source and a body. `function` gets an empty array for a null source."""

    def operator(call: Call) -> Node:
        if len(call.arguments) != 2:
            return failing(call)
        source, body = call.nodes()

        def run(scope: Scope) -> Any:
            scope.left -= 1
            items = source(scope)
            return function(scope, [] if items is None else items, body)

        return run

    return operator


def _map(scope: Scope, source: Any, body: Node) -> list[Any]:
    return _results(scope, source if type(source) in (list, dict) else [source], body)


def _filter(scope: Scope, source: Any, body: Node) -> Any:
    if type(source) not in (list, dict):
        raise invalid("filter")
    results = _results(scope, source, body)
    if type(source) is dict:
        return {key: source[key] for key in compress(sorted(source), results)}
    return list(compress(source, results))


def _last_holds(scope: Scope, source: Any, body: Node, until: bool) -> bool:
    """Whether the last item tried satisfies the body. With no items, it is false."""
    if type(source) not in (list, dict) or not source:
        return False
    return bool(_results(scope, source, body, until)[-1])


def _reduce(call: Call) -> Node:
    if len(call.arguments) not in (2, 3):
        return failing(call)
    source, body, initial = (*call.nodes(), literal(None))[:3]

    def run(scope: Scope) -> Any:
        accumulator, items = initial(scope), source(scope)
        if type(items) is not list:
            items = [items[key] for key in sorted(items)] if type(items) is dict else ()
        scope.spend(1 + len(items))
        scope.enter()
        for item in items:
            scope.data, scope.accumulator = item, accumulator
            accumulator = body(scope)
            if scope.left < 0:
                scope.run_out()
        scope.leave()
        return accumulator

    return run


def _sort_key(value: Any) -> tuple[int, Any]:
    rank = _RANKS[kind_of(value)]
    return rank, exact(value) if is_number(value) else value if type(value) in (str, bool) else 0


def _sort(call: Call) -> Node:
    if not call.arguments or call.arguments[0] is None:
        return failing(call)
    nodes = call.nodes(3)

    def run(scope: Scope) -> Any:
        if (items := nodes[0](scope)) is None or items == []:
            return items
        if type(items) is not list:
            raise invalid("sort")
        rounds = (len(items) - 1).bit_length()
        scope.spend(1 + len(items) * rounds)
        descending = len(nodes) > 1 and nodes[1](scope) is False
        values = _results(scope, items, nodes[2]) if len(nodes) > 2 else items
        scope.spend(rounds * sum(len(value) for value in values if type(value) is str) // 4096)
        keys: list[Any] = []
        for value in values:  # Times sort as instants, but only if all the values are times.
            if not (time := time_of(value)) or time.kind != "datetime":
                keys = list(map(_sort_key, values))
                break
            keys.append(time)
        order = sorted(range(len(items)), key=keys.__getitem__, reverse=descending)
        return [items[index] for index in order]

    return run


def _groups(name: str, scope: Scope, source: Any, body: Node) -> list[dict[str, Any]]:
    """The items by the body's result for them, in the order of first appearance."""
    if type(source) is not list:
        raise invalid(name)
    groups, buckets = [], dict[Hashable, list[dict[str, Any]]]()
    for item, key in zip(source, _results(scope, source, body), strict=True):
        bucket = buckets.setdefault(time_of(key) or _bucket(scope, key), [])
        for group in bucket:
            scope.spend(1)
            if same(scope, group["key"], key):
                group["items"].append(item)
                break
        else:
            scope.spend(2)
            bucket.append({"key": key, "items": [item]})
            groups.append(bucket[-1])
    return groups


def _bucket(scope: Scope, key: Any) -> Hashable:
    """Return a hash key that is equal for equal values.

    It is never the number itself, whose hash a sender could choose to force collisions.
    """
    if type(key) is str:
        scope.read(key)
        return key
    return (f"{Decimal(exact(key)):.30e}" if key and is_number(key) else None,)


def _group_by(call: Call) -> Node:
    if len(call.arguments) < 2:
        return failing(call)
    source, body = call.nodes(2)
    return applied(
        lambda scope, items: [] if items is None else _groups("group_by", scope, items, body),
        [source],
    )


def _distinct(call: Call) -> Node:
    if not call.arguments:
        return failing(call)
    source, body = (*call.nodes(2), lambda scope: scope.data)[:2]

    def distinct(scope: Scope, items: Any) -> list[Any]:
        groups = [] if items is None else _groups("distinct", scope, items, body)
        return [group["items"][0] for group in groups]

    return applied(distinct, [source])


def _merge(scope: Scope, *values: Any) -> list[Any]:
    merged: list[Any] = []
    for value in values:
        if type(value) is list:
            scope.spend(len(value))
            merged += [item for item in value if item is not None]
        elif value is not None:
            merged.append(value)
    return merged


def _slice(scope: Scope, source: Any, *given: Any) -> Any:
    if source is None:
        return None
    if any(bound is not None and whole_number(bound) is None for bound in given):
        raise not_a_number('"slice" takes whole numbers')
    start, end, step = map(whole_number, (*given, None, None, None)[:3])
    if step == 0 or type(source) not in (list, str):
        raise invalid("slice")
    if start is not None:
        start = max(start, -len(source))
    size = len(range(*slice(start, end, step).indices(len(source))))
    scope.spend(size // (64 if type(source) is str else 8))
    return source[start:end:step]


def _in(scope: Scope, needle: Any, haystack: Any) -> bool:
    if type(haystack) is str and type(needle) is str:
        scope.read(haystack)
        return needle in haystack
    if type(haystack) is not list:
        return False
    scope.spend(len(haystack))
    if type(needle) is str and len(needle) < 256 and not time_of(needle):
        return needle in haystack
    return any(same(scope, needle, item) for item in haystack)


def _length(call: Call) -> Node:
    def length(scope: Scope, value: Any) -> int:
        if type(value) not in (list, str):
            raise invalid("length")
        return len(value)

    return applied(length, call.nodes()) if len(call.arguments) == 1 else failing(call)


def _members(name: str, listed: Callable[[dict[str, Any]], list[Any]]) -> Operator:
    def members(scope: Scope, value: Any) -> list[Any]:
        if value is None:
            return []
        if type(value) is not dict:
            raise invalid(name)
        scope.spend(len(value))
        return listed({key: value[key] for key in sorted(value)})

    return eager(members, 1, 1)


OPERATORS: dict[str, Operator] = {
    "map": _iterator(_map),
    "filter": _iterator(_filter),
    "all": _iterator(lambda scope, source, body: _last_holds(scope, source, body, False)),
    "some": _iterator(lambda scope, source, body: _last_holds(scope, source, body, True)),
    "none": _iterator(lambda scope, source, body: not _last_holds(scope, source, body, True)),
    "reduce": _reduce,
    "sort": _sort,
    "group_by": _group_by,
    "distinct": _distinct,
    "merge": eager(_merge, 0, None),
    "slice": eager(_slice, 1, 4),
    "in": eager(_in, 2, 2, too_few=literal(False)),
    "length": _length,
    "keys": _members("keys", list),
    "values": _members("values", lambda value: list(value.values())),
    "entries": _members("entries", lambda value: [{"key": k, "value": value[k]} for k in value]),
}
