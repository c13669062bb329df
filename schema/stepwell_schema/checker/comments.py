"""Finds a `//` comment that was meant as a division."""

from collections.abc import Callable, Iterator

from stepwell_schema.expressions import nodes
from stepwell_schema.expressions.errors import InvalidSyntax
from stepwell_schema.expressions.parser import parse
from stepwell_schema.expressions.text import line_comments
from stepwell_schema.values import is_number

MESSAGE = (
    "`//` starts a comment, and does not divide; write `a / b`, or `floor(a / b)` for a whole "
    "number, or put the comment in `/* */`"
)
ORDINARY_WORDS = ("now", "task")
"""Roots that are far likelier to be the text of a comment than a divisor."""


def divisions(leaf: nodes.TypedLeaf | nodes.Text, in_scope: Callable[[str], bool]) -> Iterator[int]:
    """The position of each comment whose text is arithmetic or a name in scope."""
    for comment in line_comments(leaf):
        try:
            expression, _ = parse(comment.text)
        except InvalidSyntax:
            continue
        names = (node.name for node in _walk(expression) if isinstance(node, nodes.Name))
        if _could_be_divisor(expression) and all(map(in_scope, names)):
            yield comment.position


def _could_be_divisor(node: nodes.Expression) -> bool:
    """Only the first operand counts, as in `n // 2 == 0`."""
    while isinstance(node, nodes.Binary | nodes.Conditional):
        node = node.left if isinstance(node, nodes.Binary) else node.condition
    match node:
        case nodes.Literal():
            return is_number(node.value)
        case nodes.Unary():
            return node.operator != "!"
    return not isinstance(node, nodes.ArrayLiteral | nodes.ObjectLiteral)


def _walk(root: nodes.Expression) -> Iterator[nodes.Expression]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        match node:
            case nodes.Member():
                waiting.append(node.target)
            case nodes.Index():
                waiting += [node.target, node.key]
            case nodes.Unary():
                waiting.append(node.operand)
            case nodes.Binary():
                waiting += [node.left, node.right]
            case nodes.Conditional():
                waiting += [node.condition, node.then, node.otherwise]
            case nodes.ArrayLiteral():
                waiting += node.items
            case nodes.ObjectLiteral():
                waiting += node.members.values()
            case nodes.Call():
                waiting += [a.body if isinstance(a, nodes.Lambda) else a for a in node.arguments]
