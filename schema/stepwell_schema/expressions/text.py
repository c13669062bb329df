"""The two kinds of string in a template: a `$:` typed leaf, and text with `${ }` blocks."""

import re

from stepwell_schema.expressions import nodes
from stepwell_schema.expressions.lexer import Token, comments_in
from stepwell_schema.expressions.parser import parse
from stepwell_schema.problems import Path
from stepwell_schema.values import Json

_TYPED_LEAF = re.compile(r"\s*+\$:")
_MARKER = re.compile(r"\$[${]")


def is_typed_leaf(value: Json) -> bool:
    return isinstance(value, str) and _TYPED_LEAF.match(value) is not None


def has_interpolation(text: str) -> bool:
    """Whether the text has a `${` that is not escaped."""
    return _find_block(text, 0) is not None


def parse_string(source: str, path: Path) -> nodes.TemplateNode:
    """Read one string of a template, or raise `InvalidSyntax`."""
    if marker := _TYPED_LEAF.match(source):
        expression, _ = parse(source, marker.end())
        return nodes.TypedLeaf(path, source, expression)
    parts: list[str | nodes.Expression] = []
    position = 0
    while block := _find_block(source, position):
        expression, closer = parse(source, block.end(), in_block=True)
        parts += [source[position : block.start()].replace("$$", "$"), expression]
        position = closer + 1
    tail = source[position:].replace("$$", "$")
    if not parts:
        return nodes.Constant(path, tail)
    return nodes.Text(path, source, tuple(part for part in [*parts, tail] if part != ""))


def line_comments(leaf: nodes.TypedLeaf | nodes.Text) -> list[Token]:
    """The `//` comments in the expressions of a leaf."""
    source = leaf.source
    if "//" not in source:
        return []
    if isinstance(leaf, nodes.TypedLeaf):
        marker = _TYPED_LEAF.match(source)
        return comments_in(source, marker.end() if marker else 0, in_block=False)[0]
    comments, closer = [], 0
    while block := _find_block(source, closer):
        found, closer = comments_in(source, block.end(), in_block=True)
        comments += found
    return comments


def _find_block(text: str, start: int) -> re.Match[str] | None:
    return next((match for match in _MARKER.finditer(text, start) if match[0] == "${"), None)
