"""The type of a template, and whether it is what its slot needs."""

from typing import NamedTuple

from stepwell_schema.checker.expressions import Advice, ExpressionChecker
from stepwell_schema.checker.scope import Scope
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.expressions.errors import excerpt
from stepwell_schema.problems import Path, path_text
from stepwell_schema.types.algebra import array_from, literal
from stepwell_schema.types.fit import ELEMENT, Misfit, misfit
from stepwell_schema.types.model import NEVER, SECRET, STRING, Member, Type, object_of


class Finding(NamedTuple):
    path: Path
    message: str
    advice: Advice = str
    excerpt: str | None = None


class TemplateCheck:
    def __init__(self, template: Template, scope: Scope) -> None:
        self.findings: list[Finding] = []
        self._node = template.node
        self._scope = scope
        self._leaves: dict[nodes.TemplateNode, ExpressionChecker] = {}
        self.type = self._infer(template.node)

    def mismatch(self, wanted: Type, *, context: str = "") -> list[Finding]:
        """Why it is not of the wanted type, told at the leaf that is to blame."""
        if (fault := misfit(self.type, wanted)) is None:
            return []
        node, below = self._node, fault.path
        while below and isinstance(node, nodes.ObjectTemplate) and below[0] in node.members:
            node, below = node.members[str(below[0])], below[1:]
        message = context + misfit_text(Misfit(fault.message, below))
        if not isinstance(node, nodes.TypedLeaf):
            return [Finding(node.path, message)]
        is_null = fault.is_null and not below
        advice = self._leaves[node].null_advice(node.expression) if is_null else str
        return [Finding(node.path, message, advice, excerpt(node.source, node.expression.position))]

    def _infer(self, node: nodes.TemplateNode) -> Type:
        match node:
            case nodes.Constant():
                return literal(node.value)
            case nodes.Broken():
                return NEVER
            case nodes.ArrayTemplate():
                return array_from([self._infer(item) for item in node.items])
            case nodes.ObjectTemplate():
                members = node.members.items()
                return object_of({key: Member(self._infer(value)) for key, value in members})

        checker = self._leaves[node] = ExpressionChecker(self._scope)
        facts, type = self._scope.known.facts, STRING
        if isinstance(node, nodes.TypedLeaf):
            type = checker.infer(node.expression, facts)
        else:
            for part in node.parts:
                if not isinstance(part, str):
                    checker.interpolate(part, facts)
        self.findings += [
            Finding(node.path, message, advice, excerpt(node.source, position))
            for position, message, advice in checker.faults
        ]
        return type | SECRET if checker.reads_secret else type


def misfit_text(fault: Misfit) -> str:
    if fault.path == (ELEMENT,):
        return f"each element {fault.message}"
    place = path_text(fault.path).replace(f"[{ELEMENT}]", "[…]")
    return f"`{place}` {fault.message}" if place else fault.message
