"""Makes an expression pay, from its operations budget, for the values that it repeats.

To datalogic a second reference to a value costs one operation, whatever its size. So
`[accumulator, accumulator]` in a `reduce` builds 2^60 values within the budget, and writing them
out never ends, in native code that cannot be interrupted. Each reference that can repeat a value
is therefore wrapped in logic that yields the same value and costs one operation per 64 bytes.
Most expressions have no such reference, and are compiled as they are.
"""

from collections.abc import Container
from typing import Any

from stepwell_engine.rules.syntax import arguments_of, is_scalar, known_prefix, operator_of
from stepwell_engine.rules.values import encode

_CURRENT = {"var": "current"}
# `substr` charges for the whole text of its argument, and here always yields "", which is falsy.
_PAY = {"if": [{"substr": [_CURRENT, 0, 0]}, None, _CURRENT]}

_CHOOSERS = {"and", "or", "??", "try"}
_ITERATORS = {"map", "reduce", "filter", "sort", "group_by", "distinct", "all", "some", "none"}
_EXTRACTORS = {"slice", "keys", "values", "entries"}
# A body that is longer than this, in bytes, may repeat a large literal, so its result pays.
# `reduce` has more leeway, since paying for its accumulator on each turn is quadratic.
# `group_by` has none, since it gives each item back beside its key.
_FREE_BODY = {"map": 256, "group_by": 0, "sort": 256, "distinct": 256, "reduce": 16_384}
_MAX_FREE_REFERENCES = 256


def metered(logic: Any, operators: Container[str], custom: Container[str]) -> Any:
    return _Scope(operators, custom, iterates=False).rewrite(logic, kept=True)


def _paid(node: Any) -> Any:
    """`reduce` over one item names it, so that it is evaluated once, in its own scope."""
    return {"reduce": [[node], _PAY, None]}


class _Scope:
    """An expression or an iterator's body, in which one reference to each value is free."""

    def __init__(self, operators: Container[str], custom: Container[str], *, iterates: bool):
        self._operators = operators
        self._custom = custom
        self._iterates = iterates
        self._free: tuple[tuple[str, ...], ...] = ()

    def rewrite(self, node: Any, *, kept: bool) -> Any:
        """`kept` says whether the node's value may become part of a larger one."""
        if is_scalar(node):
            return node
        if type(node) is list:
            return [self.rewrite(member, kept=True) for member in node]
        operator = operator_of(node, self._operators)
        if operator is None:
            return {key: self.rewrite(member, kept=True) for key, member in node.items()}

        arguments = arguments_of(node)
        pays = False
        if operator in ("var", "val"):
            pays = kept and (self._reaches_out(node) or self._repeats(operator, arguments))
            arguments = self._each(arguments[:1], False) + self._each(arguments[1:], kept)
        elif operator in ("if", "?:"):
            last = len(arguments) - 1
            arguments = self._one_of(
                [(each, kept and (n % 2 == 1 or n == last)) for n, each in enumerate(arguments)]
            )
        elif operator in _CHOOSERS:
            arguments = self._one_of([(each, kept) for each in arguments])
        elif operator in ("switch", "match") and len(arguments) > 1 and type(arguments[1]) is list:
            arguments = self._switch(arguments, kept)
        elif arguments and (operator in _ITERATORS or operator in _EXTRACTORS):
            kept = kept and operator not in ("all", "some", "none")
            # A lookup in an outer table pays for what it finds, not for the table.
            pays = kept and self._reaches_out(arguments[0])
            source = self.rewrite(arguments[0], kept=kept and not pays)
            body = 2 if operator == "sort" else 1 if operator in _ITERATORS else None
            arguments = [source] + [
                self._body(operator, each) if n == body else self.rewrite(each, kept=kept)
                for n, each in enumerate(arguments[1:], 1)
            ]
        else:
            gathers = operator in ("merge", "throw", "switch", "match") or operator in self._custom
            arguments = self._each(arguments, gathers)
        call = {operator: arguments if type(node[operator]) is list else arguments[0]}
        return _paid(call) if pays else call

    def _each(self, nodes: list[Any], kept: bool) -> list[Any]:
        return [self.rewrite(node, kept=kept) for node in nodes]

    def _one_of(self, branches: list[tuple[Any, bool]]) -> list[Any]:
        """Only one branch becomes the result, so they do not repeat each other."""
        before, after, nodes = self._free, set(self._free), []
        for node, kept in branches:
            self._free = before
            nodes.append(self.rewrite(node, kept=kept))
            after.update(self._free[len(before) :])
        self._free = (*before, *after.difference(before))
        return nodes

    def _switch(self, arguments: list[Any], kept: bool) -> list[Any]:
        subject, cases, *default = arguments
        branches = self._one_of([(each, kept) for each in (*cases, *default)])
        return [self.rewrite(subject, kept=False), branches[: len(cases)], *branches[len(cases) :]]

    def _body(self, operator: str, node: Any) -> Any:
        kept = operator in _FREE_BODY
        body = _Scope(self._operators, self._custom, iterates=True).rewrite(node, kept=kept)
        return _paid(body) if kept and len(encode(node)) > _FREE_BODY[operator] else body

    def _reaches_out(self, node: Any) -> bool:
        """Whether it may read from outside the iterator, and so the same value on every turn."""
        return (
            self._iterates
            and operator_of(node, ("var", "val")) is not None
            and not all(map(is_scalar, arguments_of(node)[:1]))
        )

    def _repeats(self, operator: str, arguments: list[Any]) -> bool:
        # "01" and "1" name the same item of an array.
        path = tuple(key.lstrip("0") for key in known_prefix(operator, arguments))
        if len(self._free) >= _MAX_FREE_REFERENCES or any(
            path[: len(other)] == other[: len(path)] for other in self._free
        ):
            return True
        self._free += (path,)
        return False
