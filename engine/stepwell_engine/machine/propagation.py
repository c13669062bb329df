"""How marks pass through a template, from what it reads to what it gives."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TypeAlias

from stepwell_engine.machine.marks import (
    ELEMENTS,
    Marks,
    member,
    of_elements,
    of_members,
    secret_values,
    union,
)
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.values import Json

MAX_PARAMETER_MARKS = 10_000
"""A lambda's parameter with more is secret as a whole. Nested lambdas could double them forever."""

_ENCODINGS = ("base64", "from_base64", "sha256", "hmac_sha256")
_Leaf: TypeAlias = nodes.Text | nodes.TypedLeaf


class Propagation:
    """Works out marks from those of the roots, without looking at any value."""

    def __init__(self, roots: Mapping[str, Marks]) -> None:
        self._roots = roots
        self._parameters: dict[int, Marks] = {}
        self._read_secret = False

    def template(self, node: nodes.TemplateNode, *, exact: bool = False) -> Marks:
        """An expression that reads a secret is secret as a whole, unless `exact` is asked for."""
        match node:
            case nodes.Constant() | nodes.Broken():
                return False
            case nodes.ArrayTemplate():
                return of_elements([self.template(item, exact=exact) for item in node.items])
            case nodes.ObjectTemplate():
                members = node.members.items()
                return of_members({key: self.template(one, exact=exact) for key, one in members})
            case nodes.Text():
                return any(self._of(part) for part in node.parts if not isinstance(part, str))
            case nodes.TypedLeaf():
                self._read_secret = False
                marks = self._of(node.expression)
                return (self._read_secret and not exact) or marks

    def secrets(self, node: nodes.TemplateNode, value: Json) -> "Iterator[Json | Template]":
        """The secrets in a template's value. For text, the blocks that give them.

        The rest of a text is left out, so that `Key ${ config.key }` can read `Key ***`.
        """
        match node, value:
            case nodes.ArrayTemplate(items=items), list(values):
                for item, inner in zip(items, values, strict=True):
                    yield from self.secrets(item, inner)
            case nodes.ObjectTemplate(members=members), dict(by_key):
                for key, inner in by_key.items():
                    yield from self.secrets(members[key], inner)
            case nodes.Text() as text, _:
                for part in text.parts:
                    if not isinstance(part, str) and self._of(part):
                        yield _block(text, part)
                        yield from self._joined_calls(text, part)
            case _:
                yield from secret_values(self.template(node, exact=True), value)
                if isinstance(node, nodes.TypedLeaf) and isinstance(value, str):
                    yield from self._joined_calls(node, node.expression)

    def _joined_calls(self, leaf: _Leaf, node: nodes.Expression) -> Iterator[Template]:
        """The secret encodings that `+` joins, as in `"Basic " + base64(config.key)`.

        A remote may quote that part alone, in which the secret itself cannot be found.
        """
        if isinstance(node, nodes.Binary) and node.operator == "+":
            for side in (node.left, node.right):
                if isinstance(side, nodes.Call) and side.function in _ENCODINGS and self._of(side):
                    yield _block(leaf, side)
                yield from self._joined_calls(leaf, side)

    def _of(self, node: nodes.Expression) -> Marks:
        marks: Marks
        match node:
            case nodes.Literal():
                marks = False
            case nodes.Name():
                marks = self._roots.get(node.name, False)
            case nodes.Parameter():
                marks = self._parameters[node.slot]
            case nodes.Member():
                marks = member(self._of(node.target), node.name)
            case nodes.Index():
                target = self._of(node.target)
                any_part = union(target.values()) if isinstance(target, dict) else target
                marks = bool(self._of(node.key)) or any_part
            case nodes.Unary():
                marks = bool(self._of(node.operand))
            case nodes.Binary():
                marks = union([self._of(node.left), self._of(node.right)])
                # An object's secret members have no say in whether it equals a literal.
                with_literal = nodes.Literal in (type(node.left), type(node.right))
                if node.operator != "??":
                    marks = marks is True if with_literal else bool(marks)
            case nodes.Conditional():
                either = union([self._of(node.then), self._of(node.otherwise)])
                marks = bool(self._of(node.condition)) or either
            case nodes.ArrayLiteral():
                marks = of_elements([self._of(item) for item in node.items])
            case nodes.ObjectLiteral():
                marks = of_members({key: self._of(one) for key, one in node.members.items()})
            case nodes.Call():
                marks = self._call(node)
        self._read_secret |= marks is True
        return marks

    def _call(self, node: nodes.Call) -> Marks:
        given: list[Marks] = []
        for argument in node.arguments:
            if isinstance(argument, nodes.Lambda):
                item, slot = member(given[0], ELEMENTS), argument.first_slot
                self._parameters |= {slot: _is_large(item) or item, slot + 1: False}
            given.append(
                self._of(argument.body if isinstance(argument, nodes.Lambda) else argument)
            )
        match node.function, given:
            case "map", [False | dict(), body]:
                return of_elements([body])
            case "filter" | "sort" | "slice", [array, *others] if not any(others):
                return array
            case ("first" | "last", [array]) | ("find", [array, False]):
                return member(array, ELEMENTS)
            case "concat" | "merge", _:
                return union(given)
            case "chunk", [dict() as array, False]:
                return of_elements([array])
            case "flatten", [arrays]:
                return member(arrays, ELEMENTS)
            case ("len" | "keys", [dict()]) | ("any" | "all", [dict(), False]):
                return False
        # The safe answer, which a new function gets too.
        return any(given)


@lru_cache(maxsize=4096)
def _block(text: _Leaf, expression: nodes.Expression) -> Template:
    return Template(text.source, nodes.TypedLeaf(text.path, text.source, expression))


def _is_large(marks: Marks) -> bool:
    seen = [marks]
    for one in seen:
        seen += one.values() if isinstance(one, dict) else ()
        if len(seen) > MAX_PARAMETER_MARKS:
            return True
    return False
