"""Turns a syntax tree into closures, and notes which parts of the scope they read."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from stepwell_schema.expressions import nodes, numbers, operators
from stepwell_schema.expressions.errors import EvaluationError, Fault, a_kind
from stepwell_schema.expressions.functions import FUNCTIONS, Callback
from stepwell_schema.expressions.runtime import (
    ELEMENT_BYTES,
    MEMBER_BYTES,
    Code,
    Evaluation,
    number_units,
)
from stepwell_schema.problems import Path, did_you_mean
from stepwell_schema.values import Json, is_number, scalar_text

Read: TypeAlias = tuple[str, str | None]
"""A root and its member, or None where any member may be read."""
_Argument: TypeAlias = Code | Callable[[Evaluation], Callback]

_CALL_UNITS = 5


class Compiler:
    def __init__(self, roots: Sequence[str] = nodes.ROOTS) -> None:
        self._roots = roots
        self.reads: set[Read] = set()
        self.unknown_names: set[str] = set()
        self.bare_reads: set[Read] = set()
        """The reads for which some place gives no default with `??`."""
        self._defaulted: set[nodes.Expression] = set()
        self._units = 0
        """The work of the expressions compiled so far, were every branch taken."""

    def template(self, node: nodes.TemplateNode) -> Code:
        match node:
            case nodes.Constant():
                return _constant(node.value)
            case nodes.TypedLeaf():
                return _leaf(node.path, self.expression(node.expression))
            case nodes.Text():
                parts = [
                    part if isinstance(part, str) else self.expression(part) for part in node.parts
                ]
                return _leaf(node.path, _text(parts))
            case nodes.Broken():
                return _leaf(node.path, _failure(node.message))
            case nodes.ArrayTemplate():
                return _array(list(map(self.template, node.items)))
            case nodes.ObjectTemplate():
                return _object(list(node.members), list(map(self.template, node.members.values())))

    def expression(self, node: nodes.Expression) -> Code:
        code = self.expression
        self._units += _CALL_UNITS if isinstance(node, nodes.Call) else 1
        match node:
            case nodes.Literal():
                return _constant(node.value)
            case nodes.Parameter(slot=slot):
                return lambda run: run.arguments[slot]
            case nodes.Name() | nodes.Member():
                return self._members(node)
            case nodes.Index(key=nodes.Literal(value=index, written_as_decimal=False)) if (
                type(index) is int
            ):
                return operators.element(code(node.target), index)
            case nodes.Index():
                return operators.computed_key(code(node.target), code(node.key))
            case nodes.Unary():
                return operators.unary(node.operator, code(node.operand))
            case nodes.Binary(left=left):
                self._note_default(node)
                is_sum = isinstance(left, nodes.Binary) and left.operator == "+"
                return operators.binary(
                    node.operator, code(left), code(node.right), left_is_sum=is_sum
                )
            case nodes.Conditional():
                return operators.conditional(
                    code(node.condition), code(node.then), code(node.otherwise)
                )
            case nodes.ArrayLiteral():
                return _array(list(map(code, node.items)))
            case nodes.ObjectLiteral():
                return _object(list(node.members), list(map(code, node.members.values())))
            case nodes.Call():
                return _call(node.function, list(map(self._argument, node.arguments)))

    def _note_default(self, node: nodes.Binary) -> None:
        if node.operator != "??":
            return
        # In `a ?? b ?? 0`, the last default serves both.
        if node in self._defaulted:
            self._defaulted |= {node.left, node.right}
        elif not (isinstance(node.right, nodes.Literal) and node.right.value is None):
            self._defaulted.add(node.left)

    def _members(self, node: nodes.Expression) -> Code:
        has_default = node in self._defaulted
        names: list[str] = []
        while isinstance(node, nodes.Member):
            names.insert(0, node.name)
            node = node.target
        self._units += len(names)
        if not isinstance(node, nodes.Name):
            code = self.expression(node)
            for name in names:
                code = operators.member(code, name)
            return code
        if node.name not in self._roots:
            self.unknown_names.add(node.name)
            return _failure(f"unknown name `{node.name}`{did_you_mean(node.name, self._roots)}")
        read = node.name, names[0] if names else None
        self.reads.add(read)
        if not (has_default and names):
            self.bare_reads.add(read)
        return operators.root_members(node.name, names)

    def _argument(self, node: nodes.Expression | nodes.Lambda) -> _Argument:
        if not isinstance(node, nodes.Lambda):
            return self.expression(node)
        # A body is paid for at each call, in one sum, so that its operators need not count.
        outside, self._units = self._units, 1
        body = self.expression(node.body)
        units, self._units = self._units, outside
        item_slot, index_slot = node.first_slot, node.first_slot + 1

        def callback(run: Evaluation, item: Json, index: int) -> Json:
            run.count_lambda_call(units)
            # Without a second parameter its slot is an inner lambda's, which sets it before use.
            run.arguments[item_slot] = item
            run.arguments[index_slot] = index
            return body(run)

        return lambda _: callback


def _constant(value: Json) -> Code:
    return lambda _: value


def _failure(message: str) -> Code:
    def fail(_: Evaluation) -> Json:
        raise Fault(message)

    return fail


def _leaf(path: Path, code: Code) -> Code:
    def evaluate(run: Evaluation) -> Json:
        try:
            return code(run)
        except Fault as fault:
            raise EvaluationError(path, str(fault)) from None

    return evaluate


def _text(parts: list[str | Code]) -> Code:
    def build(run: Evaluation) -> Json:
        pieces = []
        for part in parts:
            value = part if isinstance(part, str) else part(run)
            pieces.append(value if type(value) is str else _interpolated(run, value))
        return run.join(pieces)

    return build


def _interpolated(run: Evaluation, value: Json) -> str:
    if is_number(value):
        run.spend(number_units(numbers.checked(value)))
    text = scalar_text(value)
    if text is None:
        advice = "give it a default with `??`" if value is None else "use `$:` to pass it on whole"
        raise Fault(f"`${{ }}` cannot write {a_kind(value)} as text; {advice}")
    run.reserve(len(text))
    return text


def _array(items: list[Code]) -> Code:
    size_bytes = len(items) * ELEMENT_BYTES

    def build(run: Evaluation) -> Json:
        run.reserve(size_bytes)
        result = []
        for item in items:
            result.append(item(run))
        return result

    return build


def _object(keys: list[str], values: list[Code]) -> Code:
    members = list(zip(keys, values, strict=True))
    size_bytes = len(members) * MEMBER_BYTES

    def build(run: Evaluation) -> Json:
        run.reserve(size_bytes)
        result = {}
        for key, value in members:
            result[key] = value(run)
        return result

    return build


def _call(name: str, arguments: list[_Argument]) -> Code:
    evaluate = FUNCTIONS[name].evaluate
    return lambda run: evaluate(run, *[argument(run) for argument in arguments])
