"""A text template taken apart, so that each `${ }` can be escaped for the place where it falls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, cast

from stepwell_schema.expressions import nodes
from stepwell_schema.expressions.compiler import Compiler
from stepwell_schema.expressions.templates import Template
from stepwell_schema.values import Json

Kind = Literal["literal", "config", "urlencoded", "value"]


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    kind: Kind
    """`config` is a block that reads only config, and `urlencoded` one that `urlencode` made."""


def evaluate_pieces(template: Template, evaluate: Callable[[Template], Json]) -> list[Piece] | None:
    """The pieces that make up the template's text, or None if it is not text with a `${ }`."""
    if not isinstance(template.node, nodes.Text):
        return None
    parts, kinds = _split(template.node)
    return list(map(Piece, cast(list[str], evaluate(parts)), kinds))


def kinds_of_pieces(template: Template) -> list[Kind]:
    """Empty if the template is not text with a `${ }`."""
    return _split(template.node)[1] if isinstance(template.node, nodes.Text) else []


@lru_cache(maxsize=1024)
def _split(text: nodes.Text) -> tuple[Template, list[Kind]]:
    """A template for the array of the parts, and the kind of each."""
    parts = tuple(nodes.Text(text.path, text.source, (part,)) for part in text.parts)
    return Template(text.source, nodes.ArrayTemplate(text.path, parts)), [*map(_kind, text.parts)]


def _kind(part: str | nodes.Expression) -> Kind:
    if isinstance(part, str):
        return "literal"
    sources = _sources(part)
    if "urlencoded" in sources and "value" not in sources:
        return "urlencoded"
    return "config" if _reads_only_config(part) else "value"


def _sources(expression: nodes.Expression) -> set[Kind]:
    """Where the text of an expression comes from, as in `"&q=" + urlencode(input.q)`."""
    match expression:
        case nodes.Literal():
            return {"literal"}
        case nodes.Call(function="urlencode"):
            return {"urlencoded"}
        case nodes.Conditional(then=left, otherwise=right):
            return _sources(left) | _sources(right)
        case nodes.Binary(operator="+" | "??", left=left, right=right):
            return _sources(left) | _sources(right)
        case nodes.Call(
            function="join",
            arguments=(nodes.Call(function="map", arguments=(_, nodes.Lambda() as each)), between),
        ) if not isinstance(between, nodes.Lambda):
            # The lambda may mix config with the element, which can be anything.
            inner: set[Kind] = {"value" if k == "config" else k for k in _sources(each.body)}
            return inner | _sources(between)
    return {"config" if _reads_only_config(expression) else "value"}


def _reads_only_config(expression: nodes.Expression) -> bool:
    compiler = Compiler()
    compiler.expression(expression)
    return {root for root, _ in compiler.reads} == {"config"}
