"""The type of a template, and whether it is what its slot needs."""

from dataclasses import replace
from typing import NamedTuple

from stepwell_schema.checker import comments
from stepwell_schema.checker.advice import Advice
from stepwell_schema.checker.expressions import ExpressionChecker, Fault
from stepwell_schema.checker.scope import Scope
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.expressions.errors import excerpt
from stepwell_schema.problems import Path, path_text
from stepwell_schema.types.algebra import array_from, literal
from stepwell_schema.types.fit import ELEMENT, Misfit, misfit
from stepwell_schema.types.model import NEVER, SECRET, STRING, Member, Type, kinds_of, object_of

_MAX_MISMATCHES = 20
_TEXT_ADVICE = "; text with `${ }` is always a string, and `$: …` keeps the type"


class Finding(NamedTuple):
    path: Path
    message: str
    advice: Advice = str
    excerpt: str | None = None


class TemplateCheck:
    def __init__(self, template: Template, scope: Scope) -> None:
        self.findings: list[Finding] = []
        self.tests: dict[nodes.Expression, Finding | None] = {}
        """As in `ExpressionChecker`."""
        self._node = template.node
        self._scope = scope
        self._leaves: dict[nodes.TemplateNode, ExpressionChecker] = {}
        self._types: dict[nodes.TemplateNode, Type] = {}
        self.type = self._infer(template.node)

    def mismatch(
        self, wanted: Type, *, context: str = "", unknown_fits: bool = False
    ) -> list[Finding]:
        """Why it is not of the wanted type, told at each leaf that is to blame."""
        findings: list[Finding] = []
        type, blamed = self.type, set()
        while len(findings) < _MAX_MISMATCHES and (
            fault := misfit(type, wanted, unknown_fits=unknown_fits)
        ):
            node, below = self._node, fault.path
            while below and isinstance(node, nodes.ObjectTemplate) and below[0] in node.members:
                node, below = node.members[str(below[0])], below[1:]
            # A key that is not allowed at all stays a misfit, whatever it holds.
            if node in blamed:
                break
            findings.append(self._blame(node, replace(fault, path=below), context))
            blamed.add(node)
            type = self._without(self._node, blamed)
        return findings

    def _blame(self, node: nodes.TemplateNode, fault: Misfit, context: str) -> Finding:
        message = context + misfit_text(fault)
        if isinstance(node, nodes.TypedLeaf):
            advice = self._leaves[node].advice_on(node.expression, fault)
            place = excerpt(node.source, node.expression.position)
            return Finding(node.path, message, advice, place)
        if isinstance(node, nodes.ObjectTemplate | nodes.ArrayTemplate):
            return Finding(node.path, message)
        if isinstance(node, nodes.Constant):
            quoting = fault.found in ("boolean", "integer", "number") and "string" in kinds_of(
                fault.wanted
            )
            return Finding(node.path, message + "; put it in quotes" * quoting)
        return Finding(node.path, message + _TEXT_ADVICE * (fault.found == "string"))

    def _without(self, node: nodes.TemplateNode, blamed: set[nodes.TemplateNode]) -> Type:
        """Its type if the blamed parts were right."""
        if node in blamed:
            return NEVER
        if not isinstance(node, nodes.ObjectTemplate):
            return self._types[node]
        members = node.members.items()
        return object_of({key: Member(self._without(value, blamed)) for key, value in members})

    def _infer(self, node: nodes.TemplateNode) -> Type:
        type = self._types[node] = self._type_of(node)
        return type

    def _type_of(self, node: nodes.TemplateNode) -> Type:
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

        def in_scope(name: str) -> bool:
            is_root = name not in comments.ORDINARY_WORDS and self._scope.has(name)
            return is_root or name in checker.parameter_names

        def located(fault: Fault) -> Finding:
            place = excerpt(node.source, fault.position)
            return Finding(node.path, fault.message, fault.advice, place)

        divisions = [Fault(at, comments.MESSAGE, str) for at in comments.divisions(node, in_scope)]
        self.findings += map(located, checker.faults + divisions)
        self.tests |= {test: fault and located(fault) for test, fault in checker.tests.items()}
        return type | SECRET if checker.reads_secret else type


def misfit_text(fault: Misfit) -> str:
    if fault.path == (ELEMENT,):
        return f"each element {fault.message}"
    place = path_text(fault.path).replace(f"[{ELEMENT}]", "[…]")
    return f"`{place}` {fault.message}" if place else fault.message
